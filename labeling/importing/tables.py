"""Reads a table from CSV, JSON or JSON Lines into rows of text under known field names."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from labeling.spreadsheets import unguard_cell
from scenarios import limits
from scenarios.errors import Fault, InvalidInput
from scenarios.files import UNSTORABLE, decode, parse_json
from scenarios.shapes import Warnings

SEPARATORS = ",;\t|"
ROWS_ABOVE_THE_HEADER = 30

csv.field_size_limit(limits.FILE_BYTES)


@dataclass(frozen=True)
class Row:
    # As a spreadsheet counts it.
    number: int
    cells: dict[str, str]

    def __getitem__(self, field: str) -> str:
        return self.cells.get(field, "")


@dataclass(frozen=True)
class Layout:
    """The fields that a table must and may have, and the columns that the user named for them."""

    required: Sequence[str]
    optional: Sequence[str]
    mapping: Mapping[str, str]
    # Columns that are left unread without a warning.
    familiar: Sequence[str] = ()

    def __post_init__(self) -> None:
        fields = [*self.required, *self.optional]
        for field in self.mapping.keys() - fields:
            raise InvalidInput(
                _("“%(field)s” is not a field. The fields are %(fields)s.")
                % {"field": field, "fields": ", ".join(fields)}
            )

    def field_by_column(self) -> dict[str, str]:
        unmapped = {field: field for field in (*self.required, *self.optional) if field not in self.mapping}
        return unmapped | {_plain(column): field for field, column in self.mapping.items()}

    def missing_from(self, header: Iterable[str]) -> list[str]:
        by_column = self.field_by_column()
        found = {by_column.get(_plain(column)) for column in header}
        needed = dict.fromkeys([*self.required, *self.mapping])
        return [self.mapping.get(field, field) for field in needed if field not in found]


def read_table(data: bytes, layout: Layout, warnings: Warnings) -> list[Row]:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InvalidInput(_("This is a workbook or an archive. Save the table as CSV."), field="file")
    text = decode(data, warnings)
    if re.match(r'\s*(\[\s*[{\]]|\{\s*")', text):
        header, records = _json_records(text)
    else:
        header, records = _csv_records(text, layout, warnings)
    fields = _fields_of(header, layout, warnings) if header else []
    rows, faults = [], []
    for number, cells in records:
        if "".join(cells[len(header) :]).strip():
            cause = _("Row %(row)d has more cells than the header. Quote each text that holds the separator.")
            faults.append(Fault("file", cause % {"row": number}))
        elif UNSTORABLE.search("".join(cells)):
            faults.append(Fault("file", _("Row %(row)d holds a NUL character.") % {"row": number}))
        elif "".join(cells).strip():
            rows.append(
                Row(number, {field: cell for field, cell in zip(fields, cells, strict=False) if field})
            )
    if faults:
        raise InvalidInput.of(faults)
    return rows


def _plain(column: str) -> str:
    return re.sub(r"[\s_-]+", "_", column.strip().casefold())


def _fields_of(header: Sequence[str], layout: Layout, warnings: Warnings) -> list[str | None]:
    if missing := layout.missing_from(header):
        raise InvalidInput(
            _(
                "The table has no column %(missing)s. Its columns are: %(found)s. "
                "Rename them, or use --map FIELD=COLUMN."
            )
            % {"missing": ", ".join(missing), "found": ", ".join(header)[:500]},
            field="file",
        )
    by_column = layout.field_by_column()
    fields = [by_column.get(_plain(column)) for column in header]
    for field, count in Counter(filter(None, fields)).items():
        if count > 1:
            raise InvalidInput(_("The table has the column %(name)s twice.") % {"name": field}, field="file")
    unread = [column for column, field in zip(header, fields, strict=True) if column.strip() and not field]
    if unread := [column for column in unread if column not in layout.familiar]:
        warnings.add(_("These columns were not read: %(columns)s.") % {"columns": ", ".join(unread)})
    return fields


def _csv_records(
    text: str, layout: Layout, warnings: Warnings
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header is the first row with all the needed columns, under whichever separator gives them."""
    candidates = [
        (len(layout.missing_from(cells)), number, -len(cells), separator, cells)
        for separator in SEPARATORS
        for number, cells in enumerate(islice(_reader(text, separator), ROWS_ABOVE_THE_HEADER), start=1)
        if any(cell.strip() for cell in cells)
    ]
    if not candidates:
        raise InvalidInput(_("The file is empty."), field="file")
    _missing, number, _width, separator, header = min(candidates)
    if any(above[1] < number for above in candidates):
        warnings.add(_("The header is in row %(row)d. What stands above it was not read.") % {"row": number})
    return header, islice(_numbered(_reader(text, separator, strict=True)), number, None)


def _reader(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict)


def _numbered(reader: Iterator[list[str]]) -> Iterator[tuple[int, list[str]]]:
    number = 0
    try:
        for number, cells in enumerate(reader, start=1):
            yield number, [unguard_cell(cell) for cell in cells]
    except csv.Error as error:
        raise InvalidInput(
            _("Row %(row)d has a quotation mark that is not closed or not doubled.") % {"row": number + 1},
            field="file",
        ) from error


def _json_records(text: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    if text.lstrip().startswith("["):
        objects = parse_json(text)
    else:
        objects = [
            _json_line(line, number) for number, line in enumerate(text.split("\n"), start=1) if line.strip()
        ]
    if not all(isinstance(row, dict) for row in objects):
        raise InvalidInput(_("Expected a list of rows, each a JSON object."), field="file")
    header = list(dict.fromkeys(key for row in objects for key in row))
    return header, enumerate(([_as_text(row.get(key)) for key in header] for row in objects), start=1)


def _json_line(line: str, number: int) -> Any:
    try:
        return parse_json(line)
    except InvalidInput as refusal:
        raise InvalidInput(
            _("Row %(row)s: %(cause)s") % {"row": number, "cause": refusal}, field="file"
        ) from refusal


def _as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)
