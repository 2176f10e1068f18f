"""Reads and writes thousands of rows at once, without model instances.

The objects to write need only have the fields as attributes. Like `scenarios.db.statements`, the writers fall
back to the ORM if `is_supported` is false.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from operator import attrgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models

from scenarios.db.chunks import batched
from scenarios.db.statements import ROWS_PER_INSERT, execute, is_supported

# The values of all rows, by column name.
Columns = dict[str, list[Any]]


def insert_many(model: type[models.Model], objects: Sequence[Any]) -> None:
    """Inserts a row for each object, in order. It sets no primary keys, and applies no defaults."""
    if not objects:
        return
    database, table = connections[DEFAULT_DB_ALIAS], model._meta.db_table
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    if not is_supported(database):
        model._base_manager.bulk_create(_instances(model, fields, objects), batch_size=ROWS_PER_INSERT)
        return
    columns = _columns(fields, objects)
    if len(objects) == 1:
        marks = ", ".join(["%s"] * len(columns))
        execute(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", _first_row(columns))
        return
    with database.cursor() as cursor:
        if database.vendor == "postgresql" and len(objects) >= ROWS_PER_INSERT:
            filled = {name: values for name, values in columns.items() if values.count(None) < len(values)}
            statement = f"COPY {table} ({', '.join(filled)}) FROM STDIN"
            with database.wrap_database_errors, cursor.copy(statement) as copy:
                for row in zip(*filled.values(), strict=True):
                    copy.write_row(row)
        elif database.vendor == "postgresql":
            # COPY needs a second round trip, which only pays for many rows.
            marks = ", ".join([f"({', '.join(['%s'] * len(columns))})"] * len(objects))
            values = list(chain.from_iterable(zip(*columns.values(), strict=True)))
            cursor.execute(f"INSERT INTO {table} ({', '.join(columns)}) VALUES {marks}", values)
        else:
            for cells, source, values in _as_values(columns):
                target = f"{table} ({', '.join(columns)})"
                cursor.execute(f"INSERT INTO {target} SELECT {', '.join(cells)} FROM {source}", values)


def update_many(model: type[models.Model], objects: Sequence[Any], names: Sequence[str]) -> None:
    """Writes the named fields of each object to the row with its `id`, like `bulk_update`."""
    if not (objects and names):
        return
    database, table = connections[DEFAULT_DB_ALIAS], model._meta.db_table
    fields: list[Any] = [model._meta.get_field(name) for name in (*names, "id")]
    if not is_supported(database):
        model._base_manager.bulk_update(_instances(model, fields, objects), names, batch_size=ROWS_PER_INSERT)
        return
    columns = _columns(fields, objects)

    def statement(cells: list[str], source: str = "") -> str:
        changes = ", ".join(f"{name} = {cell}" for name, cell in zip(columns, cells[:-1], strict=False))
        return f"UPDATE {table} SET {changes} {source and 'FROM ' + source} WHERE id = {cells[-1]}"

    if len(objects) == 1:
        execute(statement(["%s"] * len(columns)), _first_row(columns))
        return
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            cells = [f"(cells->>{n})::{field.cast_db_type(database)}" for n, field in enumerate(fields)]
            rows = json.dumps(list(zip(*columns.values(), strict=True)))
            cursor.execute(statement(cells, "jsonb_array_elements(%s::jsonb) AS cells"), [rows])
        else:
            for cells, source, values in _as_values(columns):
                cursor.execute(statement(cells, source), values)


def select_many(model: type[models.Model], names: Sequence[str], source: str) -> Iterator[tuple[Any, ...]]:
    """Returns the named fields of the rows of `source`, which is the SQL that follows FROM.

    Equal JSON values are one object, so they must not be changed in place.
    """
    database = connections[DEFAULT_DB_ALIAS]
    fields: list[Any] = [model._meta.get_field(name) for name in names]

    def moment_in(text: str) -> datetime:
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=database.timezone)

    by_type: dict[type, Callable[[str], Any]] = {
        models.JSONField: json.loads,
        models.DateTimeField: moment_in,
    }
    decoders = [by_type.get(type(field)) for field in fields]
    cells = [
        f'CAST("{field.column}" AS TEXT)' if decode else f'"{field.column}"'
        for field, decode in zip(fields, decoders, strict=True)
    ]
    with database.cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(cells)} FROM {source}")
        columns = zip(*cursor.fetchall(), strict=True)
    decoded = [
        _converted(values, values, decode) if decode else values
        for values, decode in zip(columns, decoders, strict=False)
    ]
    return zip(*decoded, strict=True)


def update_statistics(model: type[models.Model]) -> None:
    """Tells PostgreSQL's planner about many changed rows. It would join them in quadratic time otherwise."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.vendor == "postgresql":
        # A transaction keeps its locks while it waits, which could deadlock.
        options = "(SKIP_LOCKED)" if database.in_atomic_block else ""
        with database.cursor() as cursor:
            cursor.execute(f"ANALYZE {options} {model._meta.db_table}")


def pairs_table(pairs: Iterable[tuple[int, int]]) -> str:
    """Returns SQL for a table `pairs` of at least one row, whose columns are `column1` and `column2`."""
    return f"(VALUES {', '.join(f'({one:d}, {other:d})' for one, other in pairs)}) AS pairs"


def _columns(fields: Sequence[Any], objects: Sequence[Any]) -> Columns:
    adapt, columns = connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value, {}
    for field in fields:
        values = list(map(attrgetter(field.attname), objects))
        if isinstance(field, models.JSONField):
            values = _converted(values, list(map(id, values)), json.dumps)
        elif isinstance(field, models.DateTimeField):
            values = _converted(values, values, lambda moment: str(adapt(moment)))
        columns[f'"{field.column}"'] = values
    return columns


def _converted(values: Sequence[Any], keys: Sequence[Any], convert: Callable[[Any], Any]) -> list[Any]:
    """Converts the values with the same key once, because many rows share an answer or a time."""
    distinct = dict(zip(keys, values, strict=True))
    results = {key: None if value is None else convert(value) for key, value in distinct.items()}
    return list(map(results.__getitem__, keys))


def _as_values(columns: Columns) -> Iterator[tuple[list[str], str, list[Any]]]:
    """Yields, for some rows at a time, SQL for each column, a VALUES table, and the parameters of both.

    Binding is the slow part on SQLite, so a value that all rows share is bound once.
    """
    cells, shared, varying = [], [], []
    for place, values in enumerate(columns.values(), start=1):
        # The last column is always in the table, which needs one.
        if place < len(columns) and values.count(values[0]) == len(values):
            shared.append(values[0])
            cells.append("%s")
        else:
            varying.append(values)
            cells.append(f"column{len(varying)}")
    rows = list(zip(*varying, strict=True))
    marks = f"({', '.join(['%s'] * len(varying))})"
    for batch in batched(rows, ROWS_PER_INSERT):
        yield cells, f"(VALUES {', '.join([marks] * len(batch))})", [*shared, *chain.from_iterable(batch)]


def _first_row(columns: Columns) -> list[Any]:
    return [values[0] for values in columns.values()]


def _instances(model: type[models.Model], fields: Sequence[Any], objects: Sequence[Any]) -> list[Any]:
    return [model(**{field.attname: getattr(one, field.attname) for field in fields}) for one in objects]
