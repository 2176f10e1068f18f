"""The table into which each reader turns its tool's export."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from labeling.importing.readers.table import (
    Record,
    Table,
    as_cell,
    check_columns,
    check_rows,
)


class Role(TextChoices):
    """What a column contains. The values are the fields of `--map`."""

    ID = "id", _("Id of the item")
    TEXT = "text", _("Text")
    VOTES = "votes", _("One rater’s answers")
    RATER = "rater", _("The rater’s name")
    VALUE = "value", _("Answers to one question")
    DIMENSION = "dimension", _("The question’s name")
    RATER_KIND = "rater_kind", _("Person or model")
    CLUSTER = "cluster", _("Cluster")
    METADATA = "metadata", _("Metadata")
    IGNORE = "ignore", _("Leave out")


class Kind(TextChoices):
    CATEGORIES = "categories", _("Categories: one label for each item, in no order")
    SEVERAL = "several", _("Several labels for each item")
    SCALE = "scale", _("A scale: numbers, of which close ones agree more than distant ones")


class LeftOut(TextChoices):
    SKIPPED = "skipped", _("Skipped or cancelled annotations that were left out: %(count)d.")
    REJECTED = "rejected", _("Rejected assignments that were left out: %(count)d.")
    EMPTY = "empty", _("Rows that were left out because they have no answer: %(count)d.")
    MISSING = "missing", _("Cells that stand for a missing answer, and were read as no vote: %(count)d.")
    REPEATED = "repeated", _("Answers that were left out because the rater answered again: %(count)d.")
    DRAFTS = "drafts", _("Drafts that were left out because they were never submitted: %(count)d.")
    PREDICTIONS = (
        "predictions",
        _("Predictions that were left out, as they are no person’s votes: %(count)d."),
    )
    FREE_TEXT = "free_text", _("Answers in free text that were left out: %(count)d.")
    REGIONS = (
        "regions",
        _("Answers that were left out because they mark regions, such as spans or boxes: %(count)d."),
    )


class Tool(StrEnum):
    LABEL_STUDIO = "Label Studio"
    DOCCANO = "doccano"
    MECHANICAL_TURK = "Mechanical Turk"
    LLARS = "LLARS"


Roles = dict[str, Role]


@dataclass
class Export:
    """A table whose cells hold a text, or a list of labels as `Nested`."""

    table: Table
    # None for a sheet that people have typed, in which spellings vary and `NA` is no label.
    tool: Tool | None = None
    # The roles that the format decides. The other columns are guessed.
    roles: Roles = field(default_factory=dict)
    # What the format says about the answers in a column.
    kinds: dict[str, Kind] = field(default_factory=dict)
    left_out: Counter[LeftOut] = field(default_factory=Counter)


def table_of_rows(rows: Sequence[tuple[int, Mapping[str, Any]]]) -> Table:
    """Makes a table of rows that have their number in the file, and any JSON values by column."""
    check_rows(len(rows))
    columns = list(dict.fromkeys(column for _number, row in rows for column in row))
    check_columns(len(columns))

    def records() -> Iterator[Record]:
        return ((number, [as_cell(row.get(column)) for column in columns]) for number, row in rows)

    return Table(columns, records, len(rows), is_keyed=True)


def rows_by_name(table: Table) -> Iterator[tuple[int, dict[str, str]]]:
    return ((number, dict(zip(table.columns, cells, strict=True))) for number, cells in table.rows())


def parsed(cell: str) -> Any:
    """Returns the list or object that a tool has written into a cell, or else the cell's text."""
    if not cell.startswith(("[", "{")):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return cell
