"""The views of the wizard's five steps. Each saves the user's entries before it validates them."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.clickjacking import xframe_options_sameorigin

from labeling.codebook.files.plan import speaker_warnings
from labeling.importing.drafts import storage
from labeling.importing.drafts.forms import ENDINGS, CuttingForm
from labeling.importing.drafts.speakers import ROLE_PREFIX
from labeling.importing.readers.item_columns import Field
from labeling.models import Draft
from labeling.views.imports import columns_context, import_in_task
from labeling.views.trial import trial_page
from llars.workspace.inviting import site_address
from llars.workspace.wizard import creating, lists, saving
from llars.workspace.wizard.state import STEPS, Wizard
from scenarios.access import check_is_researcher
from scenarios.background.views import response_for
from scenarios.digests import digest_of
from scenarios.fields import halves_of
from scenarios.models import Scenario
from scenarios.pages import View, page, read_only_page, refusal_as_message
from scenarios.tasktypes.codebook_outline import Branch, outline_of

NAMES = (_("Data"), _("Type"), _("Configuration"), _("Team"), _("Summary"))
# The titles of the inputs that are not fields of a form.
OTHER_TITLES = {
    saving.WHOLE: _("Configuration"),
    "type": _("Type"),
    "sheet": _("Sheet"),
    "shown_sheet": _("Sheet"),
    "separator": _("Separator"),
    "header_row": _("Header row"),
    "read_as": _("Read the files as"),
    "role:*": _("Everyone without a role"),
    "pasted": _("Paste a list"),
    "case_column": _("Column that the models answer"),
    "generating_models": _("Models that answer the cases"),
}
LABELS_IN_A_FORM = 15
Step = Callable[[HttpRequest, Wizard], dict[str, Any] | HttpResponse]


def wizard_draft(request: HttpRequest, draft_id: int) -> Draft:
    check_is_researcher(request.user)
    draft = storage.own_draft(request.user, draft_id, Draft.Kind.ITEMS)
    if draft.scenario_id and not draft.is_finished:
        raise storage.no_such_draft()
    return draft


def frame(draft: Draft | None, name: str) -> dict[str, Any]:
    number = STEPS.index(name)
    return {
        "draft": draft,
        "steps": list(zip(STEPS, NAMES, strict=True)),
        "step": name,
        "step_name": NAMES[number],
        "previous": STEPS[number - 1] if number else None,
        "following": STEPS[number + 1] if name != STEPS[-1] else None,
    }


def step(name: str) -> Callable[[Step], View]:
    def decorate(view: Step) -> View:
        @page
        @wraps(view)
        def handle(request: HttpRequest, draft_id: int) -> HttpResponse:
            draft = wizard_draft(request, draft_id)
            if response := _redirect_if_sent(request, draft):
                return response
            is_autosave = bool(request.headers.get("HX-Request")) and name != STEPS[-1]
            clash = _save(request, draft, name)
            context = frame(draft, name) | {"page": saving.Page.new(draft)}
            if clash.fields:
                # The page keeps showing the user's input, although the draft does not have it.
                draft.typed |= clash.wanted
                context |= _clash_context(request, Wizard(draft), name, clash)
                if is_autosave:
                    return render(request, "workspace/wizard/clash.html", context, status=409)
            if (open_step := Wizard(draft).first_open_step(until=name)) != name:
                return HttpResponse(status=204) if is_autosave else redirect(f"wizard-{open_step}", draft_id)
            wizard = Wizard(draft)
            if name == "task" and not clash.fields and (response := _replace_config(request, wizard)):
                return response
            if isinstance(own := view(request, wizard), HttpResponse):
                return own
            target = "codebook" if "use_sheet" in request.POST else request.POST.get("go")
            if target in (*STEPS, "codebook") and not clash.fields:
                return redirect(f"wizard-{target}", draft_id)
            template = f"workspace/wizard/{name}{'_outcome' if is_autosave else ''}.html"
            return render(request, template, context | own | {"wizard": wizard})

        return handle

    return decorate


def _redirect_if_sent(request: HttpRequest, draft: Draft) -> HttpResponse | None:
    if running := storage.running_task(draft):
        return response_for(request, running)
    created = draft.scenario_id if draft.is_finished else None
    return redirect(creating.first_page(created)) if created else None


def _save(request: HttpRequest, draft: Draft, name: str) -> saving.Clash:
    # The page that asks before replacing the configuration sends none of the step's fields.
    if request.method != "POST" or name == "summary" or "replace" in request.POST:
        return saving.Clash()
    if name == "task":
        return saving.save_task(draft, request.POST, Wizard(draft).type_key)
    return saving.save_form(draft, request.POST, "columns" if name == "data" else name)


def _clash_context(request: HttpRequest, wizard: Wizard, name: str, clash: saving.Clash) -> dict[str, Any]:
    if name == "task":
        fields = wizard.task_form.fields | wizard.about.fields
    else:
        fields = wizard.team.fields | wizard.pairs.fields if name == "team" else CuttingForm.base_fields
    titles = OTHER_TITLES | {key: field.label for key, field in fields.items()}
    shown = {
        "titles": [
            str(titles.get(one, one.removeprefix(storage.COLUMN_PREFIX).removeprefix(ROLE_PREFIX)))
            for one in clash.fields
        ],
        "changed": json.dumps(clash.fields),
        "revision": saving.revision_of(wizard.draft),
    }
    return {"clash": shown, "page": saving.Page.that_sent(request.POST, wizard.draft)}


def _replace_config(request: HttpRequest, wizard: Wizard) -> HttpResponse | None:
    """Applies the preset or the list that the user chose. If that would lose their work, it asks first."""
    with refusal_as_message(request):
        if (config := lists.config_asked_for(wizard, request.POST)) is None:
            return None
        new = wizard.task_type(config)
        losses = lists.losses(wizard, new)
        # Asks again if another tab has added to the losses since they were shown.
        digest = digest_of(losses)
        if losses and request.POST.get("replace") != digest:
            preset = lists.preset_asked_for(wizard, request.POST)
            asked = {name: request.POST[name] for name in lists.ASKING if name in request.POST}
            context = {"losses": losses, "digest": digest, "asked": asked, "preset": preset and preset.name}
            return render(request, "workspace/wizard/replace.html", context)
        saving.start_over(wizard.draft, wizard.type_key, new.config.model_dump(mode="json"))
    return redirect("wizard-task", wizard.draft.pk)


@step("data")
def data(request: HttpRequest, wizard: Wizard) -> dict[str, Any]:
    return columns_context(wizard.draft, wizard.data) | {"endings": ENDINGS}


@step("type")
def type_(request: HttpRequest, wizard: Wizard) -> dict[str, Any]:
    return {
        "cutting": wizard.cutting_form,
        "cut": wizard.items,
        "look": wizard.items,
        "left_out": wizard.items.warnings - wizard.data.warnings,
    }


@step("task")
def task(request: HttpRequest, wizard: Wizard) -> dict[str, Any]:
    return {
        "tree": None if "edit_labels" in request.POST else _tree_instead_of_form(wizard),
        "speaker_warnings": list(speaker_warnings(wizard.task, wizard.items.labeled_roles)),
        "form": wizard.task_form,
        "about": wizard.about,
        "has_instructions": any(halves_of(wizard.about["instructions"].value()).values()),
        "pasted": wizard.about.data.get("pasted", ""),
        "likely_list": next(
            (one.name for one in wizard.data.column_list() if one.field == Field.GROUND_TRUTH), None
        ),
        "lists": lists.columns_with_lists(wizard),
        "truth_warnings": wizard.truth_warnings(),
        "unmatched_truths": Truncator(", ".join(lists.unmatched_truths(wizard))).chars(300),
    }


def _tree_instead_of_form(wizard: Wizard) -> Branch | None:
    codebook = wizard.task.codebook
    is_large = codebook and (codebook.groups or len(codebook.labels) > LABELS_IN_A_FORM)
    return outline_of(codebook) if codebook and is_large and not wizard.task_form.errors else None


@step("team")
def team(request: HttpRequest, wizard: Wizard) -> dict[str, Any]:
    wizard.pairs.raters = wizard.team.raters_of_an_item()
    return {"form": wizard.team, "pairs": wizard.pairs}


@step("summary")
def summary(request: HttpRequest, wizard: Wizard) -> dict[str, Any] | HttpResponse:
    if "create" in request.POST:
        arguments = {"site": site_address(request)}
        look = wizard.items
        if wizard.systems and not wizard.offer.generates:
            # A small file can give many pairs.
            look = replace(look, counts=look.counts | Counter(units=wizard.team.frame.units))
        return import_in_task(request, "create_from_draft", wizard.draft, look, arguments)
    return creating.summary_of(wizard)


@read_only_page
@xframe_options_sameorigin
def preview(request: HttpRequest, draft_id: int) -> HttpResponse:
    wizard = Wizard(wizard_draft(request, draft_id))
    if (first := wizard.first_item()) is None or wizard.task_form.errors or wizard.task_form.unsuited():
        return render(request, "workspace/wizard/no_preview.html", {"has_items": first})
    wizard.about.is_valid()
    about = getattr(wizard.about, "cleaned_data", {})
    scenario = Scenario(type=wizard.type_key, config=wizard.task.config.model_dump(mode="json"), **about)
    return trial_page(request, scenario, first)
