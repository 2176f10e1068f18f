"""Brings a coders' sheet into the usual shape: a header, and then a row for each item."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from string import ascii_uppercase

from django.utils.translation import gettext as _

from labeling.importing.readers.rater_columns import is_missing
from labeling.importing.readers.studies.roles import ID_NAMES, RATER_NAMES, TEXT_NAMES
from labeling.importing.readers.table import SAMPLE_ROWS, Hints, Record, Table, column_names, plain
from labeling.names import listed
from scenarios.shapes import Warnings

ROWS_OF_RATERS = frozenset((*RATER_NAMES, "raters", "coders", "observer", "observers"))
SUMMARY_NAMES = frozenset(
    "total totals sum count mean average avg median sd agreement kappa alpha "  # noqa: SIM905
    "gesamt summe anzahl mittelwert durchschnitt übereinstimmung".split()
)


def has_no_header(table: Table) -> bool:
    """Returns whether each column's name is also one of its answers."""
    names = [column.removesuffix(f" (#{place})") for place, column in enumerate(table.columns, start=1)]
    if table.is_keyed or len(names) < 2 or _count_the_raters(names):
        return False
    cells = {cell.strip() for column in table.sample().values() for cell in column}
    given = [name for name in names if not (name.startswith("#") or is_missing(name))]
    return bool(given) and cells.issuperset(given) and not any(map(_is_known_name, given))


def _count_the_raters(names: list[str]) -> bool:
    """Raters may be named 1, 2, 3 or A, B, C. After a nameless column of ids, pandas counts from 0."""
    has_ids = names[0] == "#1" and len(names) > 2
    raters = names[1:] if has_ids else names
    numbers = ([*map(str, range(start, start + len(raters)))] for start in ((0, 1) if has_ids else (1,)))
    return raters in (*numbers, [*ascii_uppercase[: len(raters)]])


def _is_known_name(name: str) -> bool:
    return plain(name) in (*ID_NAMES, *TEXT_NAMES, *ROWS_OF_RATERS) and plain(name) != "no"


def with_a_row_for_each_item(table: Table, hints: Hints, warnings: Warnings) -> Table:
    """Turns a sheet that has a row for each rater and a column for each item, as in textbooks."""
    first, *others = table.columns
    if table.is_keyed or plain(first) not in ROWS_OF_RATERS or any(map(_is_known_name, others)):
        return table
    rows = [cells for _number, cells in islice(table.rows(), SAMPLE_ROWS + 1)]
    raters = [cells[0] for cells in rows]
    if not 1 < len(set(raters)) == len(rows) <= min(len(others), SAMPLE_ROWS):
        return table
    warnings.add(_("Each row was read as a rater, and each column as an item."))

    def records() -> Iterator[Record]:
        for place, item in enumerate(others, start=1):
            yield place + 1, [item, *(cells[place] for cells in rows)]

    columns = column_names(["id", *raters], hints)
    return replace(table, columns=columns, records=records, most_rows=len(others))


def without_summary_rows(table: Table, warnings: Warnings) -> Table:
    """Leaves out the last rows if they are named like `Total` or `Mean`, and have figures of their own."""

    def records() -> Iterator[Record]:
        held: list[Record] = []
        answers: set[str] = set()
        # A name that comes twice is no summary. "SD" can be a rater's initials.
        unused = set(SUMMARY_NAMES)
        for count, record in enumerate(table.records()):
            first, *others = record[1] or [""]
            name = plain(first).rstrip(":")
            is_named = count and name in unused
            unused.discard(name)
            if is_named and any(re.search("[0-9]", cell) for cell in {*others} - answers):
                held.append(record)
            elif "".join(record[1]).strip():
                yield from chain(held, [record])
                held.clear()
                if len(answers) < 10_000:
                    answers.update(others)
        if held:
            words = _("These last rows sum up the sheet, and were left out: %(names)s.")
            warnings.add(words % {"names": listed(cells[0] for _number, cells in held)})

    return table if table.is_keyed else replace(table, records=records)
