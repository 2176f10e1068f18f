"""The form fields for a scenario's `consent` and `questions`."""

from itertools import zip_longest
from typing import Any

from django import forms
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _
from pydantic import ValidationError

from scenarios.fields import WordingField, WordingValue, halves_of, posted_rows, wording_from
from scenarios.models import Scenario
from scenarios.question_shapes import Question
from scenarios.shapes import cause_of, in_language
from scenarios.tasktypes.scales import tidy

COLUMNS = ("id", "label", "label-de", "type", "options", "options-de", "min", "max")
TYPES = {
    "choice": _("Choice"),
    "number": pgettext_lazy("type of question", "Number"),
    "text": _("Short text"),
}
Row = dict[str, str]


class QuestionsWidget(forms.Widget):
    template_name = "scenarios/widgets/questions.html"
    use_fieldset = True

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[Row]:
        return posted_rows(data, name, COLUMNS)

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        rows = [{column.replace("-", "_"): text for column, text in row.items()} for row in value or ()]
        return super().get_context(name, value, attrs) | {"rows": rows, "blank": {}, "types": TYPES}


class QuestionsField(forms.Field):
    """Edits the questions. A stored question keeps its id, and therefore its answers."""

    widget = QuestionsWidget

    def __init__(self, stored: list[dict[str, Any]], **options: Any) -> None:
        super().__init__(initial=list(map(_row_of, stored)), required=False, **options)
        self.stored = {question["id"]: question for question in stored}

    def to_python(self, value: Any) -> list[dict[str, Any]]:
        typed = ("id", "label", "label-de", "options", "options-de")
        rows = [row for row in value if any(row[column].strip() for column in typed)]
        return [self._question(number, row) for number, row in enumerate(rows, start=1)]

    def _question(self, number: int, row: Row) -> dict[str, Any]:
        stored = self.stored.get(row["id"], {})
        subject = gettext("Question %(number)d") % {"number": number}
        text = wording_from({"en": row["label"], "de": row["label-de"]}, stored.get("text"))
        question: dict[str, Any] = {"id": row["id"] or None, "text": text, "type": row["type"]}
        # The inputs of the other types are hidden, and may still hold something.
        if row["type"] == "choice":
            question["options"] = _options(subject, row, stored)
        if row["type"] == "number":
            question |= {bound: row[bound].strip().replace(",", ".") or None for bound in ("min", "max")}
        try:
            return Question.model_validate(question).model_dump(exclude_none=True)
        except ValidationError as error:
            details = error.errors()[0]
            parts = {"min": _("Minimum"), "max": _("Maximum"), "options": _("Options"), "type": _("Kind")}
            if details["loc"] and (part := parts.get(str(details["loc"][0]))):
                subject = f"{subject}: {part}"
            raise forms.ValidationError(f"{subject} {cause_of(details)}.") from None


def _options(subject: str, row: Row, stored: dict[str, Any]) -> list[WordingValue]:
    english, german = (_lines(row[column]) for column in ("options", "options-de"))
    if stored.get("options"):
        shown = _row_of(stored)
        if (english, german) == (_lines(shown["options"]), _lines(shown["options-de"])):
            return stored["options"]
    if english and german and len(english) != len(german):
        cause = gettext("%(question)s needs as many German options as others, or none.")
        raise forms.ValidationError(cause % {"question": subject})
    known = {in_language(option, "en"): option for option in stored.get("options", ())}
    return [
        wording_from({"en": en, "de": de}, known.get(en or de))
        for en, de in zip_longest(english, german, fillvalue="")
    ]


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _row_of(question: dict[str, Any]) -> Row:
    text, options = halves_of(question["text"]), question.get("options", ())

    def listed(language: str) -> str:
        """Fills gaps from another language, so that the lines of both inputs belong together."""
        has_any = any(halves_of(option)[language] for option in options)
        return "\n".join(in_language(option, language) for option in options) if has_any else ""

    return {
        "id": question["id"],
        "label": text["en"],
        "label-de": text["de"],
        "type": question["type"],
        "options": listed("en"),
        "options-de": listed("de"),
        **{bound: str(tidy(question[bound])) if bound in question else "" for bound in ("min", "max")},
    }


def consent_field() -> WordingField:
    return WordingField(
        label=_("Consent text"),
        rows=6,
        help_text=_(
            "Assessors get no items until they have agreed to this text. You can use Markdown. "
            "Leave empty to ask for no consent."
        ),
    )


class ConsentFields(forms.Form):
    consent = consent_field()

    def show_consent(self, scenario: Scenario) -> None:
        self.fields["consent"].initial = scenario.consent
        self.fields["questions"] = QuestionsField(
            scenario.questions or [],
            label=_("Questions about the rater"),
            help_text=_("They are asked once, before the first item. Each one can be skipped."),
        )

    def consent_settings(self) -> dict[str, Any]:
        """A script that posts the form without these fields does not remove the consent text."""
        if "consent" not in self.data:
            return {}
        return {name: self.cleaned_data[name] or None for name in ("consent", "questions")}
