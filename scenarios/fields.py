"""Form fields that produce values for the scenario document, so that nobody has to write JSON."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.utils import timezone

from scenarios import limits
from scenarios.guarded_forms import GuardedForm as GuardedForm  # Released under this path.

WordingValue = str | dict[str, str]


def posted_rows(data: Any, name: str, columns: Sequence[str]) -> list[dict[str, str]]:
    """Reads the rows of a list editor, each of whose inputs is named `NAME-COLUMN`."""
    by_column = [data.getlist(f"{name}-{column}") for column in columns]
    return [dict(zip(columns, row, strict=True)) for row in zip_longest(*by_column, fillvalue="")]


def halves_of(wording: WordingValue | None) -> dict[str, str]:
    """Returns the texts for the form's two inputs: the default text and the German one."""
    texts = wording if isinstance(wording, dict) else {"en": wording or ""}
    return {"en": texts.get("en", ""), "de": texts.get("de", "")}


def wording_from(halves: Mapping[str, str], stored: WordingValue | None) -> WordingValue:
    """Builds a wording from the two inputs. Stored texts in other languages are kept."""
    typed = {language: text.replace("\r\n", "\n").strip() for language, text in halves.items()}
    if typed == halves_of(stored):
        return stored or ""
    texts = (stored if isinstance(stored, dict) else {}) | typed
    texts = {language: text for language, text in texts.items() if text}
    return texts.get("en", "") if texts.keys() <= {"en"} else texts


class WordingWidget(forms.Widget):
    template_name = "scenarios/widgets/wording.html"

    def format_value(self, value: Any) -> Any:
        return halves_of(value)

    def value_from_datadict(self, data: Any, files: Any, name: str) -> dict[str, str]:
        return {"en": data.get(name, ""), "de": data.get(f"{name}-de", "")}


class WordingField(forms.Field):
    """A text with an optional German translation. Pass the stored value as `initial`."""

    def __init__(self, *, rows: int, **options: Any) -> None:
        super().__init__(required=False, widget=WordingWidget({"rows": rows}), **options)

    def to_python(self, value: Any) -> WordingValue:
        return wording_from(value, self.initial)


class MomentField(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")

    def to_python(self, value: Any) -> Any:
        moment = super().to_python(value)
        # The input shows no seconds, so missing seconds do not count as a change.
        if moment and self.initial and moment == self.initial.replace(second=0, microsecond=0):
            return self.initial
        if moment and moment.year not in limits.YEARS:
            raise forms.ValidationError(self.error_messages["invalid"], code="invalid")
        return moment


class RowsField(forms.ModelMultipleChoiceField):
    """A choice of several model rows, which treats an id too large for the database as invalid input."""

    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except OverflowError:
            raise forms.ValidationError(self.error_messages["invalid_list"], code="invalid_list") from None


class PlainForm(forms.Form):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **{"label_suffix": "", **options})


class TimedForm(PlainForm):
    """A form that parses times in the time zone it showed them in, even if the browser's zone changes."""

    zone = forms.CharField(
        widget=forms.HiddenInput, required=False, initial=timezone.get_current_timezone_name
    )

    def full_clean(self) -> None:
        with timezone.override(zone_named(self.data.get("zone", "")) or timezone.get_current_timezone()):
            super().full_clean()


def zone_named(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None
