"""Writes a sheet as a file, piece by piece."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from types import NoneType
from typing import Any, NamedTuple

from evaluation.exports.sheets import Row, Sheet, to_json
from evaluation.exports.workbook import as_workbook
from labeling.spreadsheets import guard_cell

ROWS_PER_PIECE = 250
_NEEDS_QUOTES = re.compile('[",\r\n]')


def as_csv(sheet: Sheet) -> Iterator[bytes]:
    # Without the BOM, Excel does not take the file for UTF-8.
    yield _csv_lines([map(_csv_cell, sheet.columns)]).encode("utf-8-sig")
    for piece in _pieces(sheet):
        columns = zip(*map(dict.values, piece), strict=True)
        yield _csv_lines(zip(*map(_csv_column, columns), strict=True)).encode()


def as_json(sheet: Sheet) -> Iterator[bytes]:
    yield b"["
    for number, piece in enumerate(_pieces(sheet)):
        yield (("," if number else "") + "\n" + ",\n".join(map(to_json, piece))).encode()
    yield b"\n]\n"


def as_json_lines(sheet: Sheet) -> Iterator[bytes]:
    for piece in _pieces(sheet):
        yield "".join(f"{to_json(row)}\n" for row in piece).encode()


class Format(NamedTuple):
    label: str
    content_type: str
    # One that refuses does so before its first piece.
    write: Callable[[Sheet], Iterator[bytes]]
    is_text: bool = True


FORMATS = {
    "csv": Format("CSV", "text/csv; charset=utf-8", as_csv),
    "xlsx": Format(
        "Excel (XLSX)",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        as_workbook,
        is_text=False,
    ),
    "json": Format("JSON", "application/json", as_json),
    "jsonl": Format("JSON Lines", "application/jsonl", as_json_lines),
}


def _pieces(sheet: Sheet) -> Iterator[list[Row]]:
    rows = sheet.rows()
    while piece := list(islice(rows, ROWS_PER_PIECE)):
        yield piece


def _csv_lines(rows: Iterable[Iterable[str]]) -> str:
    return "\r\n".join(map(",".join, rows)) + "\r\n"


def _csv_column(values: Sequence[Any]) -> Iterable[str]:
    """Most columns repeat a few values. Wording each once takes a fraction of the csv module's time."""
    kinds = set(map(type, values)) - {NoneType}
    # A list is no key, and 1, 1.0 and True are the same one.
    if len(kinds) > 1 or kinds & {list, dict}:
        return map(_csv_cell, values)
    cells = {value: _csv_cell(value) for value in set(values)}
    return map(cells.__getitem__, values)


def _csv_cell(value: Any) -> str:
    if value is None:
        return ""
    if type(value) in (int, float):
        return str(value)
    text = guard_cell(value) if isinstance(value, str) else to_json(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
