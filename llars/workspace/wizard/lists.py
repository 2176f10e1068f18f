"""Fills a task's config from a preset, a pasted list or a column of the data, and says what that loses."""

import re
from typing import Any

from django.forms import BoundField
from django.http import QueryDict
from django.utils.translation import gettext as _

from labeling.importing.readers.item_columns import Field
from labeling.importing.vote_cells import match
from llars.workspace.wizard.forms import labels_with_more
from llars.workspace.wizard.state import Wizard
from scenarios.errors import InvalidInput, Refusal
from scenarios.fields import WordingField, halves_of
from scenarios.tasktypes.base import Config, Preset, TaskType
from scenarios.tasktypes.entry_editor import COLUMNS, EntriesField

BULLET = re.compile(r"^\s*([-*•–]|[0-9]{1,3}[.)])\s+")
NO_LISTS = (Field.ID, Field.MESSAGE_ID, Field.TIMESTAMP, Field.ROLE)
# The inputs with which a page asks for another config.
ASKING = ("preset", "use_pasted", "pasted", "go", "use_column", "list_column", "name_column")
TEXTS = ("label", "label-de", "description", "description-de")


def preset_asked_for(wizard: Wizard, posted: QueryDict) -> Preset | None:
    presets = {str(number): preset for number, preset in enumerate(wizard.task_type.presets)}
    return presets.get(posted.get("preset", ""))


def config_asked_for(wizard: Wizard, posted: QueryDict) -> Config | None:
    if preset := preset_asked_for(wizard, posted):
        return wizard.fitted(preset.config)
    if "use_pasted" in posted or ("go" in posted and posted.get("pasted", "").strip()):
        return wizard.task.with_list(pasted_entries(posted.get("pasted", "")))
    if "use_column" in posted:
        rows, names = wizard.items.lists.get(posted.get("list_column", ""), {}), posted.get("name_column", "")
        entries = [{"id": value, "description": rows[value].get(names) or None} for value in sorted(rows)]
        return wizard.task.with_list(_require_entries(entries))
    return None


def losses(wizard: Wizard, new: TaskType) -> list[str]:
    """Names the entries and settings that `new` would replace, unless a click can bring them back."""
    presets = [
        one for preset in wizard.task_type.presets for one in (preset.config, wizard.fitted(preset.config))
    ]
    others = [task.config_fields() for task in (new, *map(wizard.task_type, presets))]
    lost = []
    for field in wizard.task_form:
        at_hand = [fields[field.name].initial for fields in others if field.name in fields]
        if isinstance(field.field, EntriesField):
            names = _rows_lost(field, [row for rows in at_hand for row in rows])
            lost += [f"{field.label}: {', '.join(names)}"] if names else []
        elif all(_differs(field, value) for value in at_hand):
            lost.append(_("Your setting for “%(name)s”") % {"name": field.label})
    kept = {label.id: label for label in labels_with_more(new)}
    if names := [label.name for label in labels_with_more(wizard.task) if kept.get(label.id) != label]:
        lost.append(_("The groups, speakers and examples of: %(names)s") % {"names": ", ".join(names)})
    return lost


def _differs(field: BoundField, other: Any) -> bool:
    if isinstance(field.field, WordingField):
        own, others = ([text.split() for text in halves_of(one).values()] for one in (field.value(), other))
        return own != others
    return field.field.has_changed(other, field.value())


def _rows_lost(field: BoundField, at_hand: list[dict[str, str]]) -> list[str]:
    from_a_column = [row for row in field.initial if not any(row[column] for column in TEXTS)]
    kept = {_content_of(row) for row in (*at_hand, *from_a_column, dict.fromkeys(COLUMNS, ""))}
    return [
        row["label"] or row["label-de"] or row["id"] or row["description"] or row["description-de"]
        for row in field.value()
        if _content_of(row) not in kept
    ]


def _content_of(row: dict[str, str]) -> tuple[str | bool, ...]:
    """Returns what was typed into a row. The colour is left out, as it follows from the position."""
    texts = (row[column] for column in ("id", *TEXTS, "weight", "scale"))
    return (*(" ".join(text.split()) for text in texts), row["kind"] == "flag")


def unmatched_truths(wizard: Wizard) -> list[str]:
    """Returns the ground truth values that no label stands for, if an item gets exactly one label."""
    dimension = wizard.task.dimensions()[0]
    if wizard.task.has_candidates or dimension.level != "nominal":
        return []
    names, unmatched = {str(one.id): one.name for one in dimension.categories}, []
    for truth in filter(None, wizard.truths):
        try:
            match(truth, names, "")
        except Refusal:
            unmatched.append(truth)
    return unmatched


def columns_with_lists(wizard: Wizard) -> list[str]:
    unlikely = {one.name for one in wizard.data.column_list() if one.field in NO_LISTS}
    return [name for name in wizard.items.lists if name not in unlikely]


def pasted_entries(text: str) -> list[Config]:
    """Parses a pasted list that has one entry per line, or all entries on one line with commas.

    A tab or a colon separates an entry's name from its description.
    """
    lines = [BULLET.sub("", line).strip() for line in text.splitlines() if line.strip()]
    if len(lines) == 1 and ": " not in lines[0]:
        lines = [part.strip() for part in re.split(r"[,;\t]", lines[0]) if part.strip()]
    parts = ([*re.split(r"\t+|: ", line, maxsplit=1), ""] for line in lines)
    return _require_entries(
        [
            {"id": name.strip(), "label": name.strip(), "description": description.strip() or None}
            for name, description, *_rest in parts
        ]
    )


def _require_entries(entries: list[Config]) -> list[Config]:
    if not entries:
        raise InvalidInput(_("The list is empty."))
    return entries
