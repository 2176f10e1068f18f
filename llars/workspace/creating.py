"""New scenario: a short form, or a scenario document."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from labeling.importing.scenario import create_scenario
from scenarios import limits
from scenarios.access import User, check_is_researcher
from scenarios.fields import PlainForm
from scenarios.files import read_upload
from scenarios.pages import page, refusal_in
from scenarios.shapes import Warnings
from scenarios.tasktypes import TASK_TYPES


class ShortForm(PlainForm):
    name = forms.CharField(label=_("Name"), max_length=limits.NAME_CHARACTERS)
    type = forms.ChoiceField(
        label=_("Type"),
        choices=[(key, task.name) for key, task in TASK_TYPES.items()],
        initial="conversation_labeling",
        help_text=_("Conversation labeling gives each span a label. Labeling gives one to each whole item."),
    )
    config = forms.CharField(
        label=_("Labels"),
        widget=forms.Textarea({"rows": 5}),
        help_text=_("One on each line. Descriptions and colours follow in the settings."),
    )
    rates_too = forms.BooleanField(label=_("I rate too"), required=False, initial=True)

    def document(self, owner: User) -> Any:
        data = self.cleaned_data
        names = filter(None, map(str.strip, data["config"].splitlines()))
        return {
            "name": data["name"],
            "type": data["type"],
            "config": {"labels": [{"id": name, "label": name} for name in names]},
            "members": [{"username": owner.get_username()}] if data["rates_too"] else [],
        }


class DocumentForm(PlainForm):
    file = forms.FileField(label=_("Scenario document"), widget=forms.FileInput({"accept": ".json"}))

    def document(self, owner: User) -> Any:
        return read_upload(self.cleaned_data["file"])


@page
def new_scenario(request: HttpRequest) -> HttpResponse:
    check_is_researcher(request.user)
    kinds: dict[str, type[ShortForm | DocumentForm]] = {"short": ShortForm, "document": DocumentForm}
    context = {name: kind() for name, kind in kinds.items()}
    if (name := request.POST.get("form", "")) in kinds:
        form = context[name] = kinds[name](request.POST, request.FILES)
        warnings: Warnings = set()
        scenario = None
        if form.is_valid():
            with refusal_in(form):
                scenario = create_scenario(form.document(request.user), request.user, warnings)
        for warning in sorted(warnings):
            messages.warning(request, warning)
        if scenario:
            return redirect("workspace", scenario.pk)
    return render(request, "workspace/new.html", context)
