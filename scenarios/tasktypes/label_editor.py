"""The list of labels as a form field. A stored label keeps its id, and so its votes."""

from itertools import zip_longest
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from scenarios.fields import halves_of, wording_from
from scenarios.tasktypes.labels import PALETTE, default_color

COLUMNS = ("id", "label", "label-de", "description", "description-de", "color", "kind")


class LabelsWidget(forms.Widget):
    template_name = "scenarios/widgets/labels.html"
    use_fieldset = True
    stored_ids: frozenset[str] = frozenset()

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[dict[str, Any]]:
        columns = [data.getlist(f"{name}-{column}") for column in COLUMNS]
        return [
            {
                "id": id_,
                "label": {"en": label, "de": label_de},
                "description": {"en": description, "de": description_de},
                "color": color,
                "flag": kind == "flag",
            }
            for id_, label, label_de, description, description_de, color, kind in zip_longest(
                *columns, fillvalue=""
            )
        ]

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        rows = [self._row(position, label) for position, label in enumerate(value or ())]
        blank = {"color": PALETTE[0], "is_new": True}
        return super().get_context(name, value, attrs) | {"rows": rows, "blank": blank, "palette": PALETTE}

    def _row(self, position: int, label: dict[str, Any]) -> dict[str, Any]:
        color = label["color"] or default_color(position, label["flag"])
        return label | {
            "label": halves_of(label["label"]),
            "description": halves_of(label["description"]),
            "color": _in_six_digits(color),
            "is_new": label["id"] not in self.stored_ids,
        }


class LabelsField(forms.Field):
    widget = LabelsWidget

    def __init__(self, stored: list[dict[str, Any]]) -> None:
        super().__init__(
            label=_("Labels"),
            help_text=_(
                "Renaming a label keeps its votes. One that has votes cannot be removed. "
                "A flag reports a problem, and counts in no figure."
            ),
            initial=stored,
            error_messages={"required": _("There must be at least one label.")},
        )
        self.stored = {label["id"]: label for label in stored}
        self.widget.stored_ids = frozenset(self.stored)

    def to_python(self, value: Any) -> list[dict[str, Any]]:
        filled = [
            row for row in value if row["id"] or any((*row["label"].values(), *row["description"].values()))
        ]
        labels = [self._label(position, row) for position, row in enumerate(filled)]
        if not all(label["id"] for label in labels):
            raise forms.ValidationError(_("A new label needs a name."))
        return labels

    def _label(self, position: int, row: dict[str, Any]) -> dict[str, Any]:
        stored = self.stored.get(row["id"], {})
        typed_ids = (row["id"], *row["label"].values())
        shown = _in_six_digits(stored.get("color") or default_color(position, row["flag"]))
        return row | {
            "id": stored.get("id") or next(filter(None, map(str.strip, typed_ids)), ""),
            "label": wording_from(row["label"], stored.get("label")),
            "description": wording_from(row["description"], stored.get("description")) or None,
            "color": stored.get("color") if row["color"] in ("", shown) else row["color"],
        }


def _in_six_digits(color: str) -> str:
    """The only spelling that a colour control takes."""
    return ("#" + "".join(2 * digit for digit in color[1:]) if len(color) == 4 else color).lower()
