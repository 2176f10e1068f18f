"""Reads an uploaded codebook with the choices of the preview's form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from labeling.codebook.files.columns import PARTS, CodebookChoices, CodebookTable
from labeling.codebook.files.rows import FileEntry, entries_in
from labeling.importing.drafts.storage import first_upload_of
from labeling.importing.drafts.table_choices import (
    TablePreview,
    choices_in,
    columns_in,
    first_values,
    table_controls,
)
from labeling.models import Draft


@dataclass
class CodebookPreview(TablePreview):
    typed: Mapping[str, str] = field(default_factory=dict)
    # For each column: its name, what it is read as, and its first values.
    columns: list[tuple[str, str, str]] = field(default_factory=list)
    has_empty_groups: bool = False
    names_end_paths: bool = False
    is_read: bool = False

    @property
    def clashes(self) -> bool:
        """Says whether a valid table does not fit the stored labels. Removing some of them may help."""
        return self.is_read and bool(self.faults)

    @property
    def choices(self) -> CodebookChoices:
        table, empty_group = choices_in(self.typed), self.typed.get("empty_group", "")
        return CodebookChoices(
            sheet=table.sheet,
            separator=table.separator,
            header_row=table.header_row,
            empty_group=empty_group if empty_group in ("above", "none") else "",
            clear_empty="clear_empty" in self.typed,
            remove_unused="remove_unused" in self.typed,
        )

    def read(self, draft: Draft) -> list[FileEntry]:
        """Fills the preview along the way, so that it can be shown if reading fails."""
        self.note_sheets(data := first_upload_of(draft).read())
        table = CodebookTable(data, self.choices, self.warnings)
        self.note_table(table.table)
        # Another header row has other columns.
        chosen = [(part, name) for part, name in columns_in(self.typed) if name in table.table.columns]
        table.choose(chosen)
        for name in table.table.columns:
            values = first_values(table.values(name))
            if values or not name.startswith("#"):
                self.columns.append((name, table.parts[name], " · ".join(values)))
        self.has_empty_groups = any(len(table.values(one)) < len(table.rows) for one in table.named("group"))
        self.names_end_paths = table.names_end_paths
        entries = entries_in(table, self.choices.empty_group, self.warnings)
        self.is_read = True
        return entries

    def context(self) -> dict[str, Any]:
        parts = PARTS | {part: part for _name, part, _values in self.columns if part not in PARTS}
        return {"look": self, "parts": list(parts.items())} | table_controls(self.typed)
