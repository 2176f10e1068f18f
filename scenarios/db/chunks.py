"""Divides long work into the parts that one short transaction can write."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db.models import QuerySet

Entry = TypeVar("Entry")


def batched(entries: Iterable[Entry], size: int) -> Iterator[list[Entry]]:
    """Works like `itertools.batched` of Python 3.12, but yields lists."""
    rest = iter(entries)
    while batch := list(islice(rest, size)):
        yield batch


def in_chunks(entries: Iterable[Entry], rows_of: Callable[[Entry], int], limit: int) -> Iterator[list[Entry]]:
    """Yields the entries in order. A list ends with the entry that brings its rows to the limit."""
    chunk: list[Entry] = []
    rows = 0
    for entry in entries:
        chunk.append(entry)
        rows += rows_of(entry)
        if rows >= limit:
            yield chunk
            chunk, rows = [], 0
    if chunk:
        yield chunk


def with_keys(rows: QuerySet[Any], keys: Sequence[int], limit: int) -> Iterator[QuerySet[Any]]:
    """Yields the rows with these primary keys, in queries of up to `limit` keys."""
    return (rows.filter(pk__in=batch) for batch in batched(keys, limit))
