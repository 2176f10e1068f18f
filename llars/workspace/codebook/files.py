"""The pages that import, export and print the codebook."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from labeling.codebook.changes import codebook_of
from labeling.codebook.files.drafts import CodebookPreview
from labeling.codebook.files.importing import preview_entries, store_entries
from labeling.codebook.files.writing import CodebookExport
from labeling.guidelines.versions import versions_of
from labeling.importing.drafts import storage
from labeling.importing.drafts.table_choices import TABLE_ENDINGS
from labeling.models import Draft
from labeling.views.imports import say_if_imported
from scenarios.access import authorise
from scenarios.db.transactions import write_transaction
from scenarios.grants import Can
from scenarios.pages import page, read_only_page, refusal_as_message, render_tab
from scenarios.shapes import parse
from scenarios.tasktypes.codebook_outline import outline_of


@page
def upload(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    codebook_of(access.scenario)
    if files := request.FILES.getlist("file"):
        with refusal_as_message(request):
            draft = storage.new_draft(request.user, files[:1], access.scenario, Draft.Kind.CODEBOOK)
            return redirect("codebook-preview", scenario_id, draft.pk)
    return render_tab(request, access, "workspace/codebook/files/upload.html", {"endings": TABLE_ENDINGS})


def preview_for(request: HttpRequest, draft: Draft) -> CodebookPreview | None:
    """Stores the form's input, or discards the upload. Returns None if the upload no longer waits."""
    say_if_imported(request, draft)
    if "discard" in request.POST and not draft.is_finished:
        storage.discard_draft(draft)
    if draft.pk is None or draft.is_finished:
        return None
    if request.method == "POST":
        storage.remember(draft, {"codebook": request.POST})
    return CodebookPreview(typed={name: one[-1] for name, one in draft.typed.get("codebook", {}).items()})


def finish(draft: Draft) -> None:
    """Keeps the draft without its file, to recognise a form that is sent again."""
    with write_transaction():
        Draft.objects.filter(pk=draft.pk).update(is_finished=True, typed={})
    storage.remove_files(list(draft.files.all()))


@page
def preview(request: HttpRequest, scenario_id: int, draft_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    draft = storage.own_draft(request.user, draft_id, Draft.Kind.CODEBOOK)
    if draft.scenario != access.scenario:
        raise storage.no_such_draft()
    if (look := preview_for(request, draft)) is None:
        return redirect("codebook", scenario_id)

    context: dict[str, Any] = {"upload": draft}
    with look.noting_faults():
        entries = look.read(draft)
        if "import" in request.POST:
            with refusal_as_message(request):
                plan = store_entries(access, entries, look.choices, set(), request.POST.get("digest", ""))
                finish(draft)
                words = _(
                    "The codebook was imported. "
                    "New labels: %(created)d. Changed: %(changed)d. Removed: %(removed)d."
                )
                messages.success(request, words % plan.counts())
                return redirect("codebook", scenario_id)
        plan = preview_entries(access.scenario, entries, look.choices, look.warnings)
        context |= {"plan": plan, "tree": outline_of(plan.after)}
    if "import" in request.POST:
        if look.faults:
            messages.error(request, _("Nothing was imported, because of the errors below."))
        return redirect(request.path)
    if request.headers.get("HX-Request"):
        return render(request, "workspace/codebook/files/outcome.html", context | look.context())
    return render_tab(request, access, "workspace/codebook/files/preview.html", context | look.context())


@read_only_page
def export(request: HttpRequest, scenario_id: int) -> HttpResponse:
    scenario = authorise(request.user, scenario_id, Can.VIEW_RESULTS).scenario
    with refusal_as_message(request):
        return parse(CodebookExport, request.GET.dict()).download(scenario)
    return redirect("codebook", scenario_id)


@read_only_page
def printable(request: HttpRequest, scenario_id: int) -> HttpResponse:
    scenario = authorise(request.user, scenario_id, Can.VIEW_RESULTS).scenario
    codebook = codebook_of(scenario)
    tree = outline_of(codebook, codebook.offered())
    context = {
        "scenario": scenario,
        "version": versions_of(scenario)[-1],
        "count": tree.count,
        "branches": list(tree.flattened()),
        "retired": [(one, codebook.labels.get(codebook.merges.get(one.id, ""))) for one in codebook.ended],
    }
    return render(request, "workspace/codebook/files/print.html", context)
