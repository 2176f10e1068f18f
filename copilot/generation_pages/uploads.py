"""Uploading cases: the preview of a file's columns, and the background task that stores them."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from copilot.generation.filling import placeholders_of
from copilot.generation.setup import store_cases
from copilot.models import Case
from labeling.importing.drafts import storage
from labeling.importing.drafts.forms import PARTS
from labeling.importing.drafts.preview import Look, items_of
from labeling.importing.generation_cases import case_document
from labeling.importing.item_shapes import ItemShape
from labeling.importing.readers.case_columns import CASE_FIELDS
from labeling.importing.readers.item_fields import Field
from labeling.models import Draft
from labeling.views.imports import columns_context, import_in_task, leave_preview
from scenarios.access import authorise
from scenarios.background.kinds import Kind, access_of, register
from scenarios.background.steps import Reporter, store_result
from scenarios.db.transactions import write_transaction
from scenarios.errors import InvalidInput, Refusal
from scenarios.grants import Can
from scenarios.models import BackgroundTask, Scenario
from scenarios.pages import action, page, refusal_as_message, render_tab

IMPORTING = "import_cases"
CASE_PARTS = {field: words for field, words in PARTS if field in CASE_FIELDS} | {
    Field.ID: gettext_lazy("Id of the case"),
    Field.METADATA: gettext_lazy("Metadata, which prompts can use"),
}


@action
def upload(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    if files := storage.uploaded_files(request):
        with refusal_as_message(request):
            draft = storage.new_draft(request.user, files, access.scenario, Draft.Kind.CASES)
            return redirect("copilot:import-cases", scenario_id, draft.pk)
    return redirect("copilot:generation", scenario_id)


@page
def confirm(request: HttpRequest, scenario_id: int, draft_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    draft = storage.own_draft(request.user, draft_id, Draft.Kind.CASES)
    if response := leave_preview(request, access.scenario, draft, back="copilot:generation"):
        return response
    if request.method == "POST":
        storage.remember(draft, {"columns": request.POST})
    look = Look()
    try:
        found = _preview(access.scenario, draft, look)
    except Refusal as refusal:
        found, look.faults = {}, refusal.lines()
    if "import" in request.POST and found:
        return import_in_task(request, IMPORTING, draft, look, {})
    context = columns_context(draft, look) | found | {"parts": list(CASE_PARTS.items())}
    if request.headers.get("HX-Request"):
        return render(request, "copilot/generation/upload_outcome.html", context)
    return render_tab(request, access, "copilot/generation/upload.html", context)


def _cases_in(draft: Draft, look: Look) -> list[ItemShape]:
    if cases := items_of(draft, None, None, look):
        return cases
    raise InvalidInput(_("The upload has no cases."), field="file")


def _preview(scenario: Scenario, draft: Draft, look: Look) -> dict[str, Any]:
    shapes = _cases_in(draft, look)
    counts = store_cases(scenario, shapes, look.warnings, dry_run=True)
    cases = (Case(external_id=one.id, document=case_document(one, set())) for one in shapes)
    first = Case(external_id=shapes[0].id, document=case_document(shapes[0], set()))
    return {"counts": counts, "first": first, "placeholders": placeholders_of(cases)}


def _import_cases(task: BackgroundTask, report: Reporter) -> dict[str, Any]:
    if "result" not in task.checkpoint:
        scenario, draft = access_of(task, Can.EDIT).scenario, storage.draft_of(task)
        cases = _cases_in(draft, Look())
        with write_transaction():
            counts = store_cases(scenario, cases, set())
            storage.finish(draft, scenario)
            store_result(task, counts)
    storage.remove_files_of(task)
    return task.checkpoint["result"]


def _next_page(task: BackgroundTask) -> str:
    if task.scenario_id is None:
        return ""
    if task.state == BackgroundTask.State.FAILED and storage.has_draft(task):
        return reverse("copilot:import-cases", args=[task.scenario_id, task.arguments["draft"]])
    return reverse("copilot:generation", args=[task.scenario_id])


def register_task() -> None:
    done = gettext_lazy("Imported. New cases: %(created)d, replaced: %(replaced)d, unchanged: %(unchanged)d.")
    register(IMPORTING, _import_cases, Kind(gettext_lazy("Importing cases"), done, _next_page))
