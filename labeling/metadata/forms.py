"""The form that edits one item's metadata as rows of a key and a value."""

import json
from typing import Any

from django import forms
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from labeling.metadata.filters import NUMBER
from labeling.metadata.values import Update, entries_of, in_words
from labeling.models import Item
from scenarios import limits
from scenarios.files import UNSTORABLE
from scenarios.guarded_forms import GuardedForm

PARTS = ("id", "name", "value")
EDITED_CHARACTERS = 10_000
SHOWN_CHARACTERS = 500
Row = dict[str, str]


def _is_fixed(value: Any) -> bool:
    """Says whether the value can only be renamed or removed, because no text box could give it back."""
    return isinstance(value, list | dict) or len(in_words(value)) > EDITED_CHARACTERS


def _row(key: str, value: Any) -> Row:
    text = Truncator(in_words(value)).chars(SHOWN_CHARACTERS) if _is_fixed(value) else in_words(value)
    # The id is in JSON, because browsers change the line breaks in a field.
    return {"id": json.dumps(key), "name": " ".join(key.split()), "value": _tidy(text)}


def _tidy(text: str) -> str:
    return UNSTORABLE.sub("", text).replace("\r\n", "\n").replace("\r", "\n").strip()


class MetadataWidget(forms.Widget):
    template_name = "labeling/metadata/entries.html"
    use_fieldset = True
    fixed: frozenset[str] = frozenset()

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        rows = value or [dict.fromkeys(PARTS, "")]
        return super().get_context(name, None, attrs) | {"rows": rows, "fixed": self.fixed}

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[Row] | None:
        """Returns None if the form had no such editor, which is not the same as an editor without rows."""
        if name not in data:
            return None
        columns = [data.getlist(f"{name}-{part}") for part in PARTS]
        rows = [dict(zip(PARTS, map(_tidy, cells), strict=True)) for cells in zip(*columns, strict=False)]
        return [row for row in rows if row["name"] or row["value"] or row["id"]]


class MetadataField(forms.Field):
    """Cleans to the keys that the user changed, with None for a key that is removed."""

    widget = MetadataWidget

    def show(self, metadata: Any) -> None:
        self.stored = entries_of(metadata)
        self.initial = [_row(key, value) for key, value in self.stored.items()]
        self.widget.fixed = frozenset(json.dumps(key) for key, one in self.stored.items() if _is_fixed(one))

    def clean(self, value: list[Row] | None) -> dict[str, Any]:
        if value is None:
            return {}
        entries: dict[str, Any] = {}
        for key, one in filter(None, map(self._entry, value)):
            if key in entries:
                raise forms.ValidationError(_("The key “%(key)s” is there twice. Remove one.") % {"key": key})
            entries[key] = one
        changed = {key: one for key, one in entries.items() if one is not self.stored.get(key)}
        return {key: None for key in self.stored if key not in entries} | changed

    def _entry(self, row: Row) -> tuple[str, Any] | None:
        shown = next((one for one in self.initial if one["id"] == row["id"]), None)
        key, text = row["name"], row["value"]
        old = self.stored[json.loads(shown["id"])] if shown else None
        if shown and key == shown["name"]:
            key = json.loads(shown["id"])
        elif text and not key:
            raise forms.ValidationError(_("Enter a key for the value “%(value)s”.") % {"value": text[:80]})
        elif len(key) > limits.NAME_CHARACTERS:
            cause = _("A key can have at most %(limit)d characters.")
            raise forms.ValidationError(cause % {"limit": limits.NAME_CHARACTERS})
        if shown and text == shown["value"]:
            return key, old
        if not (text or shown):
            raise forms.ValidationError(_("Enter a value for the key “%(key)s”.") % {"key": key})
        return (key, _of_the_same_type(text, old)) if text else None


def _of_the_same_type(text: str, old: Any) -> Any:
    if isinstance(old, bool):
        return json.loads(text) if text in ("true", "false") else text
    return json.loads(text) if isinstance(old, int | float) and NUMBER.fullmatch(text) else text


class MetadataForm(GuardedForm):
    """Call `show` with the stored item before the form is used."""

    entries = MetadataField(label=_("Metadata"), required=False)
    cluster = forms.CharField(
        label=_("Cluster"),
        required=False,
        max_length=limits.NAME_CHARACTERS,
        help_text=_("A name that items of the same prompt or source text share."),
    )

    def show(self, item: Item) -> None:
        self.fields["entries"].show(item.metadata)  # type: ignore[attr-defined]
        self.fields["cluster"].initial = item.cluster

    def update(self) -> Update:
        is_changed = "cluster" in self.data and self.cleaned_data["cluster"] != self["cluster"].initial
        return Update(self.cleaned_data["entries"], self.cleaned_data["cluster"] if is_changed else None)
