"""Reads a user's choices of sheet, separator, header row and columns from the preview's form."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from labeling.importing.drafts.storage import COLUMN_PREFIX
from labeling.importing.readers.archives import kind_of_zip
from labeling.importing.readers.formats import is_workbook
from labeling.importing.readers.item_fields import Field
from labeling.importing.readers.item_files import Choices
from labeling.importing.readers.table import SEPARATOR_NAMES, Table
from labeling.importing.readers.workbooks import sheets_in
from scenarios.errors import Refusal
from scenarios.shapes import Warnings

TABLE_ENDINGS = ".csv,.tsv,.txt,.xlsx,.json,.jsonl"
SEPARATOR_WORDS = {
    "comma": _("Comma"),
    "semicolon": _("Semicolon"),
    "tab": _("Tab"),
    "bar": _("Vertical bar"),
}


@dataclass
class TablePreview:
    """What the previews of votes, metadata and studies show of how their tables were read."""

    sheets: list[str] = field(default_factory=list)
    # As they were found.
    separator: str = ""
    header_row: int = 0
    is_keyed: bool = False
    warnings: Warnings = field(default_factory=set)
    faults: list[str] = field(default_factory=list)

    def note_sheets(self, data: bytes) -> None:
        if is_workbook(data) and kind_of_zip(data) != "archive":
            self.sheets += [sheet for sheet in sheets_in(data) if sheet not in self.sheets]

    def note_table(self, table: Table) -> None:
        self.is_keyed, self.separator, self.header_row = table.is_keyed, table.separator, table.header_row

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.faults = refusal.lines()


def first_values(cells: Iterable[str]) -> list[str]:
    """Returns the first different values of a column, each shortened to one line."""
    filled = [cell for cell in dict.fromkeys(cells) if cell.strip()]
    return [Truncator(" ".join(cell[:400].split())).chars(90) for cell in filled[:3]]


def has_another_sheet(typed: Any) -> bool:
    """Returns whether the user chose another sheet than the page showed."""
    return typed.get("shown_sheet", sheet := typed.get("sheet", "")) != sheet


def columns_in(typed: Any) -> list[tuple[str, str]]:
    """Returns pairs of what a column contains, and its name. They do not apply to another sheet."""
    return [
        (part, name.removeprefix(COLUMN_PREFIX))
        for name, part in (() if has_another_sheet(typed) else typed.items())
        if name.startswith(COLUMN_PREFIX) and part
    ]


def choices_in(typed: Any) -> Choices:
    sheet = typed.get("sheet", "")
    if has_another_sheet(typed):
        return Choices(sheet=sheet, guess=True)
    columns = [(Field(part), name) for part, name in columns_in(typed) if part in [*Field]]
    separator, row = SEPARATOR_NAMES.get(typed.get("separator", ""), ""), typed.get("header_row", "")
    header_row = int(row) if row.isdecimal() and len(row) < 10 else 0
    has_header = "no_header" not in typed
    return Choices(columns, sheet, has_header, guess=True, separator=separator, header_row=header_row)


def table_controls(typed: Any) -> dict[str, Any]:
    """Returns what the template needs to show the choices that are in effect."""
    return {
        "choices": choices_in(typed or {}),
        "separators": [(name, SEPARATOR_WORDS[name], one) for name, one in SEPARATOR_NAMES.items()],
    }
