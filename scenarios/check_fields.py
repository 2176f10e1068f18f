"""The form fields for a scenario's `checks` setting, which the settings page and the admin share."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from scenarios import limits
from scenarios.models import Scenario

# The keys of the setting, by field.
KEYS = {"check_every": "every", "allowed_failures": "allowed_failures", "check_tolerance": "tolerance"}


class CheckFields(forms.Form):
    check_every = forms.IntegerField(
        label=_("Items per check"),
        min_value=1,
        max_value=limits.UNITS_PER_SCENARIO,
        required=False,
        help_text=_("With 20, each rater gets one check for every 20 items. Leave empty for no checks."),
    )
    allowed_failures = forms.IntegerField(
        label=_("Allowed failures"),
        min_value=0,
        max_value=limits.UNITS_PER_SCENARIO,
        required=False,
        help_text=_("A rater who fails more checks than this is paused. Leave empty to pause nobody."),
    )
    check_tolerance = forms.FloatField(
        label=_("Tolerance on a scale"),
        min_value=0,
        required=False,
        help_text=_("How far a score may be from the known answer. Leave empty for one step."),
    )

    def show_checks(self, scenario: Scenario) -> None:
        for name in KEYS.keys() & self.fields.keys():
            self.fields[name].initial = (scenario.checks or {}).get(KEYS[name])

    def checks(self) -> dict[str, Any] | None:
        given = {key: self.cleaned_data.get(name) for name, key in KEYS.items()}
        return given if given["every"] else None

    def clean_allowed_failures(self) -> int | None:
        """Emptying the first field turns checks off. If they were off, the user has forgotten it."""
        allowed = self.cleaned_data["allowed_failures"]
        is_off = self.cleaned_data.get("check_every", 1) is None and not self.fields["check_every"].initial
        if allowed is not None and is_off:
            raise forms.ValidationError(_("Also enter the items per check, or raters get no checks."))
        return allowed
