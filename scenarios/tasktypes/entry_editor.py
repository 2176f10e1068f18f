"""A form field for editing a list in a config. A stored entry keeps its id, and therefore its votes."""

import re
from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from scenarios.fields import halves_of, posted_rows, wording_from
from scenarios.tasktypes.labels import PALETTE, default_color
from scenarios.tasktypes.names import repeated_names
from scenarios.tasktypes.scales import tidy

COLUMNS = ("id", "label", "label-de", "description", "description-de", "color", "kind", "weight", "scale")
_COLUMN_OF_EXTRA = {"color": "color", "flag": "kind", "weight": "weight", "scale": "scale"}
NUMBER = r"\s*(-?[0-9]{1,10}(?:[.,][0-9]+)?)\s*"


class EntriesWidget(forms.Widget):
    template_name = "scenarios/widgets/entries.html"
    use_fieldset = True
    fixed_ids: frozenset[str] = frozenset()
    # The ids that nothing refers to. Renaming such an entry also gives it a new id.
    unused_ids: frozenset[str] = frozenset()
    extras: Sequence[str] = ()
    # Rows that are put back at their positions if the user removed them.
    restored: Sequence[dict[str, str]] = ()

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[dict[str, Any]]:
        return posted_rows(data, name, COLUMNS)

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        value = list(value or ())
        for position, row in enumerate(self.restored):
            if all(row["id"] != kept["id"] for kept in value):
                value.insert(position, row)
        rows = [
            {column.replace("-", "_"): text for column, text in row.items()}
            | {"is_fixed": row["id"] in self.fixed_ids, "is_unused": row["id"] in self.unused_ids}
            for row in value
        ]
        more = {"rows": rows, "blank": {"color": PALETTE[0]}, "palette": PALETTE, "extras": self.extras}
        return super().get_context(name, value, attrs) | more


class EntriesField(forms.Field):
    """Edits a list of entries. `extras` names an entry's keys other than id, name and description."""

    widget = EntriesWidget

    def __init__(self, stored: list[dict[str, Any]], extras: Sequence[str], **options: Any) -> None:
        # The initial rows hold what an untouched page submits, and so nothing for inputs that it lacks.
        absent = {column: "" for extra, column in _COLUMN_OF_EXTRA.items() if extra not in extras}
        rows = [_form_row(position, entry) | absent for position, entry in enumerate(stored)]
        super().__init__(
            initial=rows, error_messages={"required": _("The list needs at least one entry.")}, **options
        )
        self.stored = {entry["id"]: entry for entry in stored}
        self.widget.fixed_ids, self.widget.extras = frozenset(self.stored), extras
        # Entries that are stored with the same name may keep it.
        self.named_before = stored

    def to_python(self, value: Any) -> list[dict[str, Any]]:
        filled = [row for row in value if any(row[column].strip() for column in COLUMNS[:5])]
        entries = [self._entry(position, row) for position, row in enumerate(filled)]
        if not all(entry["id"] for entry in entries):
            raise forms.ValidationError(_("A new entry needs a name."))
        return entries

    def validate(self, value: list[dict[str, Any]]) -> None:
        super().validate(value)
        if causes := repeated_names(value, self.named_before):
            raise forms.ValidationError(causes)

    def _entry(self, position: int, row: dict[str, str]) -> dict[str, Any]:
        stored = self.stored.get(row["id"], {})
        typed_ids = (row[column].strip() for column in ("id", "label", "label-de"))
        wordings = {
            key: wording_from({"en": row[key], "de": row[f"{key}-de"]}, stored.get(key))
            for key in ("label", "description")
        }
        shown = color_shown(position, stored.get("color"), row["kind"] == "flag")
        extras = {
            "color": stored.get("color") if row["color"] in ("", shown) else row["color"],
            "flag": row["kind"] == "flag",
            "weight": row["weight"].strip().replace(",", ".") or 1,
            "scale": _parse_scale(row["scale"], stored.get("scale")),
        }
        return stored | {
            "id": stored.get("id") or next(filter(None, typed_ids), ""),
            "label": wordings["label"],
            "description": wordings["description"] or None,
            **{key: extras[key] for key in self.widget.extras},
        }


def _form_row(position: int, entry: dict[str, Any]) -> dict[str, str]:
    label, description = halves_of(entry["label"]), halves_of(entry["description"])
    return {
        "id": entry["id"],
        "label": label["en"],
        "label-de": label["de"],
        "description": description["en"],
        "description-de": description["de"],
        "color": color_shown(position, entry["color"], entry.get("flag", False)),
        "kind": "flag" if entry.get("flag") else "category",
        "weight": "" if entry.get("weight", 1) == 1 else str(tidy(entry["weight"])),
        "scale": _format_scale(entry.get("scale")),
    }


def color_shown(position: int, color: str | None, is_flag: bool) -> str:
    """Returns the colour with six hex digits, the only format that a colour input accepts."""
    color = color or default_color(position, is_flag)
    return ("#" + "".join(2 * digit for digit in color[1:]) if len(color) == 4 else color).lower()


def _format_scale(scale: dict[str, Any] | None) -> str:
    if scale is None:
        return ""
    low, high, step = (tidy(scale[key]) for key in ("min", "max", "step"))
    return f"{low}{'..' if low < 0 else '-'}{high}" + ("" if step == 1 else f"/{step}")


def _parse_scale(typed: str, stored: dict[str, Any] | None) -> dict[str, Any] | None:
    """Parses a scale such as "1-5/0.5".

    The form has no input for the names of the points, so they are kept only while the scale is unchanged.
    """
    if typed.strip() in ("", _format_scale(stored)):
        return stored if typed.strip() else None
    match = re.fullmatch(f"{NUMBER}(?:-|–|to|bis|[.][.]){NUMBER}(?:/{NUMBER})?", typed)
    if match is None:
        raise forms.ValidationError(f"{typed}: " + _("Write a scale as 0-100, or as 1-5/0.5 for half steps."))
    numbers = (float(number.replace(",", ".")) for number in match.groups("1"))
    return dict(zip(("min", "max", "step"), numbers, strict=True))
