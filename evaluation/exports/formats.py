"""Writes rows as a file, piece by piece."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from labeling.spreadsheets import guard_cell

Rows = Iterable[dict[str, Any]]
ROWS_PER_PIECE = 500


def as_csv(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    # Without the BOM, Excel does not take the file for UTF-8.
    yield "\ufeff" + _csv_lines([columns])
    for piece in _pieces(rows):
        yield _csv_lines([_csv_cell(row[column]) for column in columns] for row in piece)


def as_json(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    yield "["
    for number, piece in enumerate(_pieces(rows)):
        yield ("," if number else "") + "\n" + ",\n".join(map(_json, piece))
    yield "\n]\n"


def as_json_lines(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    for piece in _pieces(rows):
        yield "".join(f"{_json(row)}\n" for row in piece)


class Format(NamedTuple):
    content_type: str
    write: Callable[[Sequence[str], Rows], Iterator[str]]


FORMATS = {
    "csv": Format("text/csv; charset=utf-8", as_csv),
    "json": Format("application/json", as_json),
    "jsonl": Format("application/jsonl", as_json_lines),
}


def _pieces(rows: Rows) -> Iterator[list[dict[str, Any]]]:
    remaining = iter(rows)
    while piece := list(islice(remaining, ROWS_PER_PIECE)):
        yield piece


def _iso(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


_json = json.JSONEncoder(ensure_ascii=False, default=_iso).encode


def _csv_lines(rows: Iterable[Sequence[str]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


def _csv_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return guard_cell(value)
    return _iso(value) if isinstance(value, datetime) else _json(value)
