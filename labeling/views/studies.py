"""The pages on which a researcher uploads a finished study, checks its preview, and imports it."""

from collections import Counter
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from labeling.importing import finished_study
from labeling.importing.background import UPLOAD_BYTES_AT_ONCE
from labeling.importing.drafts import storage
from labeling.importing.drafts.table_choices import (
    TABLE_ENDINGS,
    TablePreview,
    choices_in,
    columns_in,
    has_another_sheet,
    table_controls,
)
from labeling.importing.readers.archives import kind_of_zip, unpacked_size
from labeling.importing.readers.studies.codes import entries_in
from labeling.importing.readers.studies.export import Kind, Role
from labeling.importing.readers.studies.roles import short_name
from labeling.importing.readers.studies.study import Study, StudyChoices
from labeling.models import Draft
from labeling.views.imports import say_if_imported, start_import
from scenarios.access import check_is_researcher
from scenarios.background.views import response_for
from scenarios.errors import InvalidInput, Refusal
from scenarios.pages import page, refusal_as_message

# The key in `Draft.typed` that holds the preview's form.
FORM = "study"
ENDINGS = f"{TABLE_ENDINGS},.zip"
NAMES_SHOWN, FAULTS_SHOWN = 30, 20


@page
def upload(request: HttpRequest) -> HttpResponse:
    check_is_researcher(request.user)
    if file := request.FILES.get("file"):
        with refusal_as_message(request):
            draft = storage.new_draft(request.user, [file], kind=Draft.Kind.STUDY)
            return redirect("labeling:study-preview", draft.pk)
    drafts = storage.drafts_without_scenario(request.user, Draft.Kind.STUDY)
    context = {"endings": ENDINGS, "drafts": drafts.prefetch_related("files")}
    return render(request, "labeling/studies/upload.html", context)


@page
def preview(request: HttpRequest, draft_id: int) -> HttpResponse:
    check_is_researcher(request.user)
    draft = storage.own_draft(request.user, draft_id, Draft.Kind.STUDY)
    if draft.is_finished and draft.scenario_id:
        say_if_imported(request, draft)
        return redirect(finished_study.evaluation_of(draft.scenario_id))
    if task := storage.running_task(draft):
        return response_for(request, task)
    if "discard" in request.POST:
        storage.discard_draft(draft)
        messages.success(request, _("The draft was discarded."))
        return redirect("labeling:import-study")
    if request.POST:
        storage.remember(draft, {FORM: request.POST})
    typed, file = storage.typed_in(draft, FORM) or {}, storage.first_upload_of(draft)
    choices, data = _choices_in(typed), file.read()
    is_large, is_confirmed = _size_of(data) > UPLOAD_BYTES_AT_ONCE, "import" in request.POST
    if is_confirmed and _has_other_columns(typed):
        messages.warning(request, _("Nothing was imported yet. Check the new preview, and then import."))
        is_confirmed = False
    look = TablePreview()
    # A large file's faults are found by its task, so that the page answers at once.
    context = {} if is_large and is_confirmed else _preview_of(file.name, data, choices, look)
    if is_confirmed and not look.faults:
        arguments = finished_study.task_arguments(file.name, choices)
        return start_import(request, finished_study.KIND, draft, arguments, is_large=is_large)
    context |= {"draft": draft, "look": look, "layout": _layout_in(typed)} | table_controls(typed)
    if request.headers.get("HX-Request"):
        return render(request, "labeling/studies/outcome.html", context)
    return render(request, "labeling/studies/preview.html", context)


def _layout_in(typed: Any) -> str:
    table = choices_in(typed)
    return f"{ord(table.separator or ' ')}/{table.header_row}"


def _has_other_columns(typed: Any) -> bool:
    """Returns whether the user chose another sheet, separator or header row than the page showed."""
    return has_another_sheet(typed) or typed.get("shown_layout", layout := _layout_in(typed)) != layout


def _choices_in(typed: Any) -> StudyChoices:
    """Reads the form. What it shows as a guess is sent empty, so that it follows the other choices."""
    table = choices_in(typed)
    choices = StudyChoices(
        name=typed.get("name", ""), sheet=table.sheet, separator=table.separator, header_row=table.header_row
    )
    if _has_other_columns(typed):
        return choices
    choices.columns = columns_in(typed)
    choices.question = typed.get("question", "")
    if choices.question == typed.get("shown_question", "") and typed.get("answers") in Kind.values:
        choices.answers = Kind(typed["answers"])
    choices.missing = ";".join(name.removeprefix("missing:") for name in typed if name.startswith("missing:"))
    choices.order = typed.get("order", "") if choices.answers == Kind.SCALE else ""
    return choices


def _preview_of(name: str, data: bytes, choices: StudyChoices, look: TablePreview) -> dict[str, Any]:
    study, context = Study(choices, set()), {}
    with look.noting_faults():
        look.note_sheets(data)
        try:
            study.read(name, data)
        except InvalidInput as refusal:
            # The column of the chosen question has been given another role.
            if [fault.field for fault in refusal.faults] != ["question"]:
                raise
            return _preview_of(name, data, choices.model_copy(update={"question": "", "answers": None}), look)
        context = _contents_of(study, finished_study.checked(study, name)[0].scenario.task.dimensions())
    look.faults = [*map(finished_study.without_options, look.faults[: FAULTS_SHOWN + 1])]
    if study.export:
        look.note_table(study.export.table)
    return context | {
        "study": study,
        "name": choices.name or finished_study.name_for(name),
        "warnings": sorted(map(finished_study.without_options, study.warnings)),
        "kinds": Kind.choices,
        "roles": Role.choices,
        "question": study.choices.question or (study.questions[0].name if study.questions else ""),
        "questions": [
            (one.name, short_name(one.name)) for one in study.questions if study.questions != study.taken
        ],
        "is_ambiguous": not choices.answers and any(one.could_be_either for one in study.taken),
        "missing": [(one, one in entries_in(choices.missing)) for one in sorted(study.likely_missing)],
        "words": [str(cell)[:100] for one in study.taken for cell in one.cells][:NAMES_SHOWN],
        "columns": [
            (column, role, [cell[:100] for cell in [*dict.fromkeys(study.examples[column])][:4]])
            for column, role in study.roles.items()
        ],
    }


def _contents_of(study: Study, dimensions: list[Any]) -> dict[str, Any]:
    labels = Counter(label for labels in study.votes.get("", {}).values() for label in labels)
    raters = study.votes_by_rater
    return {
        "counts": {"items": len(study.found.items), "raters": len(raters), "votes": raters.total()},
        "raters": sorted(raters.items())[:NAMES_SHOWN],
        "more_raters": max(0, len(raters) - NAMES_SHOWN),
        "labels": [(one, labels[one]) for one in study.config.get("labels", ())[:NAMES_SHOWN]],
        "more_labels": max(0, len(labels) - NAMES_SHOWN),
        "scales": [
            (one.name, one.categories[0].name, one.categories[-1].name) for one in dimensions if one.is_scale
        ],
        "first_text": next(iter(study.found.items.values()))["content"][:300],
    }


def _size_of(data: bytes) -> int:
    with suppress(Refusal):  # The preview reports it.
        if kind_of_zip(data) == "archive":
            return unpacked_size(data)
    return len(data)
