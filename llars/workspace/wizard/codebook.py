"""The wizard's pages that take the codebook from a spreadsheet."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from labeling.codebook.files.cells import key_of
from labeling.codebook.files.drafts import CodebookPreview
from labeling.codebook.files.plan import Plan, plan_for
from labeling.codebook.files.rows import FileEntry
from labeling.importing.drafts import storage
from labeling.importing.drafts.table_choices import TABLE_ENDINGS
from labeling.models import Draft
from llars.workspace.codebook.files import finish, preview_for
from llars.workspace.wizard import lists, saving
from llars.workspace.wizard.state import Wizard
from llars.workspace.wizard.steps import wizard_draft
from scenarios import limits
from scenarios.digests import digest_of
from scenarios.pages import page, refusal_as_message
from scenarios.tasktypes.codebook import Codebook
from scenarios.tasktypes.codebook_outline import outline_of


def _wizard_with_a_codebook(request: HttpRequest, draft_id: int) -> Wizard | None:
    wizard = Wizard(wizard_draft(request, draft_id))
    is_open = not (wizard.draft.is_finished or storage.is_running(wizard.draft))
    return (
        wizard
        if is_open and wizard.first_open_step(until="task") == "task" and wizard.task.codebook
        else None
    )


@page
def upload(request: HttpRequest, draft_id: int) -> HttpResponse:
    if not _wizard_with_a_codebook(request, draft_id):
        return redirect("wizard-task", draft_id)
    if files := request.FILES.getlist("file"):
        with refusal_as_message(request):
            file = storage.new_draft(request.user, files[:1], kind=Draft.Kind.CODEBOOK)
            return redirect("wizard-codebook-preview", draft_id, file.pk)
    return render(
        request, "workspace/wizard/codebook_upload.html", {"draft_id": draft_id, "endings": TABLE_ENDINGS}
    )


@page
def preview(request: HttpRequest, draft_id: int, upload_id: int) -> HttpResponse:
    if not (wizard := _wizard_with_a_codebook(request, draft_id)):
        return redirect("wizard-task", draft_id)
    file = storage.own_draft(request.user, upload_id, Draft.Kind.CODEBOOK)
    if file.scenario_id:
        raise storage.no_such_draft()
    if (look := preview_for(request, file)) is None:
        return redirect("wizard-task", draft_id)

    context: dict[str, Any] = {"upload": file, "is_new": True}
    with look.noting_faults():
        plan = _plan(wizard, look.read(file), look)
        losses = lists.losses(wizard, plan.task)
        digest = digest_of(plan.digest, losses)
        if "import" in request.POST and request.POST.get("digest") == digest:
            saving.start_over(wizard.draft, wizard.type_key, plan.task.config_for_raters(), keeps_ids=True)
            finish(file)
            return redirect("wizard-task", draft_id)
        context |= {"plan": plan, "tree": outline_of(plan.after), "losses": losses, "digest": digest}
    if "import" in request.POST:
        if look.faults:
            messages.error(request, _("Nothing was imported, because of the errors below."))
        else:
            messages.warning(request, _("Nothing was imported yet. Check the new preview, and then import."))
        return redirect(request.path)
    is_autosave = request.headers.get("HX-Request")
    template = "codebook/files/outcome.html" if is_autosave else "wizard/codebook_preview.html"
    return render(request, f"workspace/{template}", context | look.context())


def _plan(wizard: Wizard, entries: list[FileEntry], look: CodebookPreview) -> Plan:
    """The table replaces the labels. Like a pasted list, it keeps the flags, unless it has its own."""
    named = {key_of(name) for entry in entries for name in (entry.id, entry.name)}
    has_flags = any(entry.values.get("flag") for entry in entries)
    flags = [
        label.model_copy(update={"group": None, "merged_into": None})
        for label in wizard.task.config.labels
        if label.flag and not has_flags and (key_of(label.id) in named or key_of(label.name) not in named)
    ]
    flags = flags[: limits.LABELS - sum(not entry.is_group for entry in entries)]
    speakers = wizard.items.labeled_roles
    wanted = {key_of(name) for entry in entries for name in entry.values.get("speakers", ())}
    wanted -= {*map(key_of, speakers)}
    if wizard.cutting and (unticked := [name for name in wizard.data.speakers if key_of(name) in wanted]):
        words = _("To label the messages of these speakers too, tick them in the step Type: %(speakers)s.")
        look.warnings.add(words % {"speakers": ", ".join(unticked)})
    return plan_for(wizard.task, Codebook(flags, []), entries, look.choices, look.warnings, speakers=speakers)
