"""CSV and TSV."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace

from django.utils.translation import gettext as _

from labeling.reading.table import Hints, Record, Table, first_records, header_among, table_of
from scenarios import limits
from scenarios.errors import InvalidInput
from scenarios.shapes import Warnings

SEPARATORS = ",;\t|"
SAMPLE_CHARACTERS = 3 * limits.TEXT_CHARACTERS

csv.field_size_limit(limits.FILE_BYTES)


def read_delimited(text: str, hints: Hints, warnings: Warnings) -> Table:
    start = text[:SAMPLE_CHARACTERS]
    samples = {
        one: first_records(enumerate(csv.reader(_lines(start), delimiter=one), 1)) for one in SEPARATORS
    }
    separator = max(SEPARATORS, key=lambda one: _fit(samples[one], hints))
    most_rows = max(text.count("\n"), text.count("\r")) + 1
    table = table_of(lambda: _records(text, separator), samples[separator], most_rows, hints, warnings)
    return replace(table, is_guarded=True)


def _fit(first: list[Record], hints: Hints) -> tuple[float, ...]:
    """The right separator gives known names, and rows as wide as their header."""
    if not first:
        return ()
    number, header = header_among(first, hints)
    below = [len(cells) for row, cells in first if row > number]
    even = sum(width == len(header) for width in below) / len(below) if below else 0
    # In a single column, any separator that the texts lack will do.
    return hints.known_in(header), len(header) > 1 and even > 0.5, number == first[0][0], even, len(header)


def _lines(text: str) -> Iterator[str]:
    # io.StringIO would keep four bytes for each character.
    return io.TextIOWrapper(
        io.BytesIO(text.encode(errors="surrogatepass")), "utf-8", "surrogatepass", newline=""
    )


def _records(text: str, separator: str) -> Iterator[Record]:
    number = 0
    try:
        for number, cells in enumerate(csv.reader(_lines(text), delimiter=separator, strict=True), start=1):
            yield number, cells
    except csv.Error as error:
        raise InvalidInput(
            _("Row %(row)d has a quotation mark that is not closed or not doubled.") % {"row": number + 1},
            field="file",
        ) from error
