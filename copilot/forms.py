"""The forms for a scenario's co-pilot and prompt. The wizard also uses the co-pilot form."""

from collections.abc import Collection
from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from copilot import connections
from copilot.models import Connection
from copilot.prompts.spec import default_template
from scenarios import limits
from scenarios.access import User
from scenarios.fields import PlainForm
from scenarios.guarded_forms import GuardedForm
from scenarios.models import Scenario
from scenarios.tasktypes.prompting import Copilot, Prompting

USUAL_CONTROL_PERCENT = 20


def with_host(connection: Connection) -> str:
    return f"{connection.name} · {connection.model} · {connection.host}"


def model_choices(also: Collection[str] = (), *, user: User = None) -> list[tuple[str, str]]:
    """Returns the available connections as choices, plus the names in `also` that are no longer available."""
    offered = {connection.name: with_host(connection) for connection in connections.offered(user)}
    return list((offered | {name: name for name in also if name not in offered}).items())


class CopilotForm(PlainForm):
    def offer_copilot(self, stored: Copilot | None, *, is_frozen: bool = False, user: User = None) -> None:
        chosen = stored.model if stored and stored.enabled else None
        was_set_up = stored and (stored.model or is_frozen)
        self.fields["copilot_model"] = forms.ChoiceField(
            label=_("Model that suggests labels"),
            choices=[("", _("No co-pilot")), *model_choices([chosen] if chosen else [], user=user)],
            required=False,
            initial=chosen,
        )
        self.fields["control_percent"] = forms.DecimalField(
            label=_("Hidden control group, in percent"),
            min_value=0,
            max_value=50,
            required=False,
            disabled=is_frozen,
            initial=f"{100 * stored.hidden_control_ratio:g}"
            if stored and was_set_up
            else USUAL_CONTROL_PERCENT,
            help_text=_("The percentage can no longer be changed, because raters have already started.")
            if is_frozen
            else _(
                "This share of the units gets no suggestion, so that you can measure how much suggestions "
                "influence raters. The percentage cannot be changed once raters start."
            ),
        )
        self.fields["second_choice"] = forms.BooleanField(
            label=_("Also show the model’s second choice"),
            required=False,
            initial=bool(stored and stored.top_k > 1),
        )

    def clean_control_percent(self) -> Decimal | None:
        percent = self.cleaned_data["control_percent"]
        if percent is None and self.cleaned_data.get("copilot_model"):
            raise forms.ValidationError(_("Enter a percentage. For no control group, enter 0."))
        return percent

    def copilot(self) -> dict[str, Any]:
        """Returns the form's values as keys of `config.copilot`."""
        data = self.cleaned_data
        if not data.get("copilot_model"):
            return {"enabled": False}
        chosen = {"enabled": True, "model": data["copilot_model"], "top_k": 1 + data["second_choice"]}
        ratio = {"hidden_control_ratio": float(data["control_percent"] / 100)}
        return chosen if self.fields["control_percent"].disabled else chosen | ratio


class CopilotSettingsForm(GuardedForm, CopilotForm):
    """The co-pilot form of a stored scenario."""


def _text_field(label: Any, help_text: Any, rows: int) -> forms.CharField:
    return forms.CharField(
        label=label,
        help_text=help_text,
        required=False,
        max_length=limits.PROMPT_CHARACTERS,
        widget=forms.Textarea({"rows": rows}),
    )


class PromptForm(GuardedForm, PlainForm):
    prompt = _text_field(
        _("Prompt"),
        _(
            "Placeholders: {context} is everything that a rater sees of the item, {text} is only the text "
            "to be judged, {codebook} lists the possible answers with their descriptions, and "
            "{instructions} inserts the instructions for raters. Leave empty to use the default prompt."
        ),
        10,
    )
    codebook = _text_field(
        _("Codebook"),
        _(
            "Additional rules and examples for the models. "
            "In the prompt, they come after the list of possible answers."
        ),
        5,
    )
    sample = forms.IntegerField(widget=forms.HiddenInput, required=False, min_value=0)

    def __init__(self, data: Any, scenario: Scenario) -> None:
        stored, self.default = scenario.task.prompting or Prompting(), default_template(scenario.task)
        super().__init__(data, initial={"prompt": stored.prompt or self.default, "codebook": stored.codebook})
        self.stored = stored
        self.fields["model"] = forms.ChoiceField(label=_("Model"), choices=model_choices(), required=False)
        self.initial["model"] = next(iter(scenario.model_names), None)

    def prompting(self) -> Prompting:
        """Returns the prompt that was entered if it is valid, and the stored one otherwise."""
        if not self.is_bound or self.errors.keys() & {"prompt", "codebook"}:
            return self.stored
        typed = Prompting(prompt=self.cleaned_data["prompt"], codebook=self.cleaned_data["codebook"])
        return typed.model_copy(update={"prompt": None}) if typed.prompt == self.default else typed
