"""Reads a list of JSON objects as a table. Its columns are their keys, and paths into them."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from labeling.importing.readers.json_paths import Steps, nested_keys, steps_of, value_at
from labeling.importing.readers.table import SAMPLE_ROWS, Hints, Record, Table, as_cell, column_names, plain
from scenarios import limits
from scenarios.errors import InvalidInput

PATHS_OFFERED = 40


def table_of_objects(objects: Any, hints: Hints) -> Table:
    objects = [objects] if isinstance(objects, dict) else objects
    if not all(isinstance(row, dict) for row in objects):
        raise InvalidInput(_("Expected a list of rows, in which each row is a JSON object."), field="file")
    keys = list(dict.fromkeys(key for row in objects for key in row))
    paths = _paths(objects, keys, hints)

    def records() -> Iterator[Record]:
        for number, row in enumerate(objects, start=1):
            cells = [as_cell(row.get(key)) for key in keys]
            yield number, cells + [as_cell(value_at(row, steps)) for steps in paths.values()]

    names = column_names([*keys, *paths], hints)
    return Table(names, records, len(objects), is_keyed=True, paths=names[len(keys) :])


def _paths(objects: list[dict[str, Any]], keys: list[str], hints: Hints) -> dict[str, Steps]:
    """Returns the paths that the hints name or ask to be offered, by the names of their columns."""
    taken = {plain(key) for key in keys}
    starts = tuple(f"{key}." for key in taken)
    found = [steps_of(name, objects) for name in sorted({*hints.known} - taken) if name.startswith(starts)]
    if hints.offers_nested_keys:
        offered = dict.fromkeys(steps for row in objects[:SAMPLE_ROWS] for steps in nested_keys(row))
        found[:0] = islice(offered, max(0, min(PATHS_OFFERED, limits.COLUMNS - len(keys))))
    paths = {}
    for steps in filter(None, found):
        if plain(name := ".".join(map(str, steps))) not in taken:
            taken.add(plain(name))
            paths[name] = steps
    return paths
