"""The form for a generation's prompts, models and call settings."""

from itertools import count
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from pydantic import ValidationError

from copilot.forms import model_choices
from scenarios.access import User
from scenarios.fields import PlainForm, posted_rows
from scenarios.generation_shapes import GenerationPrompt, GenerationSettings
from scenarios.guarded_forms import GuardedForm
from scenarios.prompt_shapes import HIGHEST_TEMPERATURE
from scenarios.shapes import cause_of

# A row's id is the name that its prompt had when the page was opened.
COLUMNS = ("id", "name", "text")
FIRST_PROMPT = {"id": "", "name": "", "text": "{text}"}
FOLDED = ("temperature", "seed", "token_limit")


class PromptsWidget(forms.Widget):
    template_name = "copilot/generation/prompts_widget.html"
    use_fieldset = True

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[dict[str, str]]:
        return posted_rows(data, name, COLUMNS)

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        return super().get_context(name, value, attrs) | {"rows": value or [FIRST_PROMPT], "blank": {}}


def _as_typed(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


class PromptsField(forms.Field):
    widget = PromptsWidget

    def __init__(self, stored: list[GenerationPrompt], **options: Any) -> None:
        super().__init__(initial=[{"id": one.name, **one.model_dump()} for one in stored], **options)
        # A browser changes line breaks. That must not make another system of a prompt that was left alone.
        self.stored_texts = {_as_typed(one.text): one.text for one in stored}

    def to_python(self, value: Any) -> list[dict[str, str]]:
        rows = [row for row in value if row["name"].strip() or row["text"].strip()]
        taken = {row["name"].strip() for row in rows}
        free_names = (name for number in count(1) if (name := f"Prompt {number}") not in taken)
        return [
            self._prompt(number, row["name"].strip() or next(free_names), _as_typed(row["text"]))
            for number, row in enumerate(rows, start=1)
        ]

    def _prompt(self, number: int, name: str, text: str) -> dict[str, str]:
        try:
            return GenerationPrompt(name=name, text=self.stored_texts.get(text, text)).model_dump()
        except ValidationError as error:
            details = error.errors()[0]
            subject = (
                gettext("The name of prompt %(number)d")
                if details["loc"] == ("name",)
                else gettext("The text of prompt %(number)d")
            )
            raise forms.ValidationError(f"{subject % {'number': number}} {cause_of(details)}.") from None


class SetUpForm(GuardedForm, PlainForm):
    models = forms.MultipleChoiceField(label=_("Models"), widget=forms.CheckboxSelectMultiple, required=False)
    temperature = forms.FloatField(
        label=_("Temperature"),
        required=False,
        min_value=0,
        max_value=HIGHEST_TEMPERATURE,
        help_text=_("Empty means 0. Higher values give more varied answers."),
    )
    seed = forms.IntegerField(
        label=_("Seed"),
        required=False,
        min_value=0,
        max_value=2**31 - 1,
        help_text=_("Makes answers repeatable, if the provider supports it."),
    )
    token_limit = forms.IntegerField(
        label=_("Token limit of an answer"),
        required=False,
        min_value=16,
        max_value=200_000,
        help_text=_("Raise it if answers are cut off."),
    )

    def __init__(self, data: Any, stored: GenerationSettings, user: User) -> None:
        super().__init__(data, initial=stored.model_dump(include={"models", *FOLDED}))
        self.stored = stored
        self.fields["models"].choices = model_choices(stored.models, user=user)  # type: ignore[attr-defined]
        self.fields["prompts"] = PromptsField(stored.prompts, label=_("Prompts"), required=False)

    def folded(self) -> list[forms.BoundField]:
        return [self[name] for name in FOLDED]

    def is_unfolded(self) -> bool:
        return any(field.errors or field.value() not in (None, "") for field in self.folded())

    def changes(self) -> dict[str, Any]:
        """Returns the keys of `generate`. The stored models keep their order."""
        data = self.cleaned_data
        models = [
            name for name in dict.fromkeys(self.stored.models + data["models"]) if name in data["models"]
        ]
        return {"models": models} | {name: data[name] for name in ("prompts", *FOLDED)}
