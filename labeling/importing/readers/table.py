"""A table of text cells, and the search for its header row."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice, zip_longest
from statistics import median_low
from typing import Any, Self

from django.utils.translation import gettext as _

from scenarios import limits
from scenarios.errors import Fault, InvalidInput, TooLarge
from scenarios.files import UNSTORABLE
from scenarios.shapes import Warnings

# A row's number, as a spreadsheet shows it, and its cells.
Record = tuple[int, list[str]]
Records = Callable[[], Iterator[Record]]

ROWS_ABOVE_THE_HEADER = 30
SAMPLE_ROWS = 60
SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}


@dataclass(frozen=True)
class ReadingChoices:
    """What a user can choose about any table. A reader adds its own choices in a subclass."""

    # Pairs of what a column contains, and its name.
    columns: Sequence[tuple[str, str]] = ()
    sheet: str = ""
    separator: str = ""
    header_row: int = 0

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """Picks the choices from the options of a command, route or task. A separator may be named."""
        choices = cls(**{one.name: arguments[one.name] for one in fields(cls) if arguments.get(one.name)})
        return replace(choices, separator=SEPARATOR_NAMES.get(choices.separator, choices.separator))


class Nested(str):
    """A cell of a JSON row that contains a list or an object, and must not be mistaken for text."""


def value_of(cell: Any) -> Any:
    return json.loads(cell) if isinstance(cell, Nested) else cell


def as_cell(value: Any) -> str:
    """Returns the cell for a JSON value."""
    if value is None or isinstance(value, str):
        return value or ""
    return (Nested if isinstance(value, list | dict) else str)(json.dumps(value, ensure_ascii=False))


@dataclass(frozen=True)
class Table:
    columns: list[str]
    # Reads the rows again on each call, so that they can be counted before they are held in memory.
    records: Records
    # An upper bound on the number of rows that is cheap to compute.
    most_rows: int
    # Whether cells may start with an apostrophe that keeps a spreadsheet from running them as formulas.
    is_guarded: bool = False
    # Whether the columns are the keys of JSON objects, so that there is no header row.
    is_keyed: bool = False
    # The columns that are paths into other columns of JSON objects.
    paths: Sequence[str] = ()
    # How the file was read. Only CSV has a separator, and a table without a header has row 0.
    separator: str = ""
    header_row: int = 0

    def column_named(self, name: str) -> str | None:
        """Returns the column that a user means: by its name in any letter case, or by its place, as in #2."""
        by_name = {plain(column): column for column in self.columns}
        by_place = {f"#{place}": column for place, column in enumerate(self.columns, start=1)}
        return (by_place | by_name).get(plain(name))

    def rows(self) -> Iterator[Record]:
        """Yields the rows that are not empty, each as wide as the header."""
        width, filled, faults = len(self.columns), 0, []
        for count, (number, cells) in enumerate(self.records()):
            check_rows(count)
            if len(cells) > width and "".join(cells[width:]).strip():
                cause = _(
                    "Row %(row)d has more cells than the header. "
                    "Put quotation marks around each text that contains the separator."
                )
                faults.append(Fault("file", cause % {"row": number}))
            elif UNSTORABLE.search(whole := "".join(cells)):
                faults.append(Fault("file", _("Row %(row)d contains a NUL character.") % {"row": number}))
            elif whole.strip():
                check_cells(width * (filled := filled + 1))
                yield number, cells if len(cells) == width else (cells + [""] * width)[:width]
            if len(faults) > limits.FAULTS_COUNTED:
                break
        if faults:
            raise InvalidInput.of(faults)

    def sample(self, size: int = SAMPLE_ROWS) -> dict[str, list[str]]:
        """Returns the cells of the first rows, by column. Only `rows` reports faults."""
        filled = (cells for _number, cells in self.records() if "".join(cells).strip())
        by_column = zip_longest(*islice(filled, size), fillvalue="")
        return {column: list(next(by_column, ())) for column in self.columns}


@dataclass(frozen=True)
class Hints:
    # Column names, normalised by `plain`, by which the header row is recognised. In JSON, each of them that
    # is a dotted path becomes a column.
    known: Collection[str]
    sheet: str = ""
    has_header: bool = True
    # The separator of a CSV file, and the number of the row at which the table starts. Detected if not given.
    separator: str = ""
    header_row: int = 0
    # Whether the nested keys of JSON objects become columns too, for a user to choose from.
    offers_nested_keys: bool = False

    def known_in(self, cells: Sequence[str]) -> int:
        return len(
            {
                plain(cell)
                for cell in cells
                if len(cell) <= limits.NAME_CHARACTERS and plain(cell) in self.known
            }
        )


def plain(column: str) -> str:
    return re.sub(r"[\s_-]+", "_", column.strip().casefold())


def check_rows(count: int) -> None:
    if count > limits.TABLE_ROWS:
        cause = _("The table has more than %(limit)s rows. Divide it into several files.")
        raise TooLarge(cause % {"limit": f"{limits.TABLE_ROWS:,}"}, field="file")


def check_cells(count: int) -> None:
    if count > limits.TABLE_CELLS:
        cause = _("The table has more than %(limit)s cells. Divide it into several files.")
        raise TooLarge(cause % {"limit": f"{limits.TABLE_CELLS:,}"}, field="file")


def check_columns(count: int) -> None:
    if count > limits.COLUMNS:
        raise TooLarge(
            _("The table has more than %(limit)d columns.") % {"limit": limits.COLUMNS}, field="file"
        )


def first_records(records: Iterator[Record], start: int = 0) -> list[Record]:
    filled = (record for record in records if record[0] >= start and "".join(record[1]).strip())
    return list(islice(filled, SAMPLE_ROWS))


def header_among(first: Sequence[Record], hints: Hints) -> Record:
    """Returns the first row with two known column names or, failing that, with most of its cells filled."""
    if hints.header_row or not hints.has_header:
        return first[0]
    above = first[:ROWS_ABOVE_THE_HEADER]
    usual = median_low(_filled(cells) for _number, cells in first[-ROWS_ABOVE_THE_HEADER:] if cells)
    usual = max(usual, _filled(first[-1][1]) if len(first) <= ROWS_ABOVE_THE_HEADER else 0)
    named = (record for record in above if hints.known_in(record[1]) >= min(2, usual))
    # A header with a known name may have unnamed columns, such as the index that pandas writes.
    wide = (
        record for record in above if _filled(record[1]) >= max(2, 0.6 * usual) or hints.known_in(record[1])
    )
    return next(named, None) or next(wide if usual > 1 else iter(()), first[0])


def table_of(
    records: Records, first: Sequence[Record], most_rows: int, hints: Hints, warnings: Warnings
) -> Table:
    """Returns the table. `first` has its first records, from the row that the hints name."""
    if hints.header_row and not (first and first[0][0] == hints.header_row):
        cause = _("Row %(row)d is empty, so the table cannot start there. Choose another header row.")
        raise InvalidInput(cause % {"row": hints.header_row}, field="file")
    if not first:
        raise InvalidInput(_("The file is empty."), field="file")
    number, names = header_among(first, hints)
    if first[0][0] < number:
        warnings.add(_("The header is in row %(row)d. The rows above it were not read.") % {"row": number})
    if hints.has_header:
        end = _end_of_header(number, names, first, warnings)
    else:
        end, number, names = number - 1, 0, [""] * len(names)

    def below() -> Iterator[Record]:
        for record in records():
            if record[0] > end and record[1] == names and hints.known_in(names):
                warnings.add(_("Rows that repeat the header were left out."))
            elif record[0] > end:
                yield record

    return Table(column_names(names, hints), below, most_rows, header_row=number)


def _end_of_header(number: int, names: list[str], first: Sequence[Record], warnings: Warnings) -> int:
    """Returns the header's last row. Qualtrics adds a row of questions and, in CSV, a row of import ids."""
    below = [record for record in first if record[0] > number][:2]
    ends = [row for row, cells in below if any(cell.startswith('{"ImportId"') for cell in cells)]
    if not ends and "responseid" in (keys := [*map(plain, names)]):
        place = keys.index("responseid")
        is_response = ["".join(cells[place : place + 1]).startswith("R_") for _row, cells in below]
        ends = [below[0][0]] if is_response == [False, True] else []
    if ends:
        words = _(
            "The header of this Qualtrics export ends in row %(row)d. Only the rows below it were read."
        )
        warnings.add(words % {"row": ends[-1]})
    return max(ends, default=number)


def column_names(header: Sequence[str], hints: Hints) -> list[str]:
    check_columns(len(header))
    names: list[str] = []
    seen: Counter[str] = Counter()
    for position, given in enumerate(header, start=1):
        name = " ".join(UNSTORABLE.sub("", given).split())[: limits.NAME_CHARACTERS - 9] or f"#{position}"
        seen[plain(name)] += 1
        if seen[plain(name)] > 1 and plain(name) in hints.known:
            raise InvalidInput(_("The table has the column %(name)s twice.") % {"name": name}, field="file")
        names.append(name if seen[plain(name)] == 1 else f"{name} (#{position})")
    return names


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
