"""The page behind the gear."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from scenarios import limits
from scenarios.access import authorise
from scenarios.document import distribution_of, settings_of
from scenarios.fields import GuardedForm, MomentField, TimedForm, WordingField
from scenarios.grants import Can
from scenarios.lifecycle import change_settings
from scenarios.models import Order, Scenario, Status, Visibility
from scenarios.pages import page, posted, refusal_in, render_tab

USUAL_RATERS_PER_ITEM = 2


class SettingsForm(GuardedForm, TimedForm):
    name = forms.CharField(label=_("Name"), max_length=limits.NAME_CHARACTERS)
    description = WordingField(
        label=_("Description"), rows=2, help_text=_("Shown on the card, also to invited people.")
    )
    instructions = WordingField(
        label=_("Instructions for raters"), rows=6, help_text=_("Markdown works here.")
    )
    starts_at = MomentField(label=_("Start"), required=False)
    ends_at = MomentField(label=_("End"), required=False)
    status = forms.ChoiceField(
        label=_("Status"),
        choices=[("", _("Automatic: follows the data and the dates")), *Status.choices],
        required=False,
        help_text=_("Any fixed status but Evaluating closes voting. Archived also stops imports."),
    )
    visibility = forms.ChoiceField(label=_("Visibility"), choices=Visibility.choices)
    mode = forms.ChoiceField(
        label=_("Distribution"),
        choices=[
            ("all", _("Everyone rates everything")),
            ("overlap", _("Each item goes to some of the raters")),
        ],
        widget=forms.RadioSelect,
    )
    raters_per_item = forms.IntegerField(
        label=_("Raters per item"), min_value=1, max_value=limits.RATERS_PER_ITEM, required=False
    )
    common_items = forms.IntegerField(
        label=_("Common items"),
        min_value=0,
        max_value=limits.UNITS_PER_SCENARIO,
        required=False,
        help_text=_("So many of the first items go to everyone."),
    )
    order = forms.ChoiceField(label=_("Order"), choices=Order.choices)

    def __init__(self, data: QueryDict | None, scenario: Scenario) -> None:
        super().__init__(data)
        stored: dict[str, Any] = settings_of(scenario) | {"status": scenario.fixed_status}
        self.start_from(stored)
        self.has_german = '"de":' in json.dumps(stored, default=str)
        stored |= {"raters_per_item": USUAL_RATERS_PER_ITEM, "common_items": 0, **stored["distribution"]}
        for name in self.fields.keys() & stored.keys():
            self.fields[name].initial = stored[name]
        config_fields = scenario.task.config_fields()
        self.config_keys = list(config_fields)
        self.fields |= config_fields

    def config(self) -> list[forms.BoundField]:
        return [self[key] for key in self.config_keys]

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("mode") == "overlap" and data.get("raters_per_item", 0) is None:
            self.add_error("raters_per_item", self.fields["raters_per_item"].error_messages["required"])
        if data.get("starts_at") and data.get("ends_at") and data["ends_at"] <= data["starts_at"]:
            self.add_error("ends_at", _("The end must be later than the start."))
        super().clean()

    def changes(self) -> dict[str, Any]:
        data = self.cleaned_data
        as_they_are = ("name", "description", "instructions", "starts_at", "ends_at", "visibility", "order")
        raters_per_item = data["raters_per_item"] if data["mode"] == "overlap" else None
        return {name: data[name] for name in as_they_are} | {
            "status": data["status"] or None,
            "distribution": distribution_of(raters_per_item, data["common_items"]),
            "config": {key: data[key] for key in self.config_keys},
        }


@page
def settings(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT if request.method == "POST" else Can.VIEW_RESULTS)
    form = SettingsForm(posted(request), access.scenario)
    if form.is_valid():
        with refusal_in(form):
            change_settings(access, form.changes(), set())
            messages.success(request, _("Saved."))
            return redirect("settings", scenario_id)
    return render_tab(request, access, "workspace/settings.html", {"form": form})
