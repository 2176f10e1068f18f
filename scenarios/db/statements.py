"""Faster versions of the queries that run whenever a vote is saved.

The ORM needs more time to build such a query than the database needs to run it. Each function falls back to
the ORM if `is_supported` is false, and gives the same result either way.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import Any, Generic, ParamSpec, TypeVar

import django
from django.db import DEFAULT_DB_ALIAS, connections, models

from scenarios.db.chunks import batched

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")

LARGEST = models.BigIntegerField.MAX_BIGINT
ROWS_PER_INSERT = 250
_ROWS_PER_PREPARED_INSERT = 3
# The versions whose internals `scenarios.db.compiled` has been tested with.
TESTED_DJANGO_VERSIONS = {(5, 2)}
_DRIVERS = {"sqlite3.dbapi2", "psycopg"}


def is_supported(database: Any) -> bool:
    """Whether the faster queries can be used.

    They need a tested Django version, psycopg 3 or SQLite as the driver, and RETURNING (since SQLite 3.35).
    """
    return (
        django.VERSION[:2] in TESTED_DJANGO_VERSIONS
        and database.Database.__name__ in _DRIVERS
        and database.features.can_return_rows_from_bulk_insert
    )


class prepared(Generic[Arguments, Row]):
    """Decorates a function that builds a queryset of models or of tuples. Calling it returns the rows.

    The compiled query is reused without calling the function again, so the function must use its arguments
    only in filters. An argument is a number, a text, a time, or a model instance, whose primary key is used.
    """

    def __init__(self, build: Callable[Arguments, "models.QuerySet[Any, Row]"]) -> None:
        self.build: Callable[..., Any] = build

    def __call__(self, *arguments: Arguments.args, **_none: Arguments.kwargs) -> list[Row]:
        # Such a number comes from a URL. No row has it as its key, and SQLite would raise an error.
        if any(isinstance(one, int) and abs(one) > LARGEST for one in arguments):
            return []
        database = connections[DEFAULT_DB_ALIAS]
        if not is_supported(database):
            return list(self.build(*(one.pk if isinstance(one, models.Model) else one for one in arguments)))
        # A compiled query belongs to its connection, and each thread has its own connection.
        queries = vars(database).setdefault("compiled_queries", {})
        if self not in queries:
            from scenarios.db.compiled import CompiledQuery  # This may fail on an untested Django.

            queries[self] = CompiledQuery(self.build, len(arguments), database)
        return queries[self].run([_value_of(one, database) for one in arguments])

    def first(self, *arguments: Arguments.args, **_none: Arguments.kwargs) -> Row | None:
        return next(iter(self(*arguments, **_none)), None)


def update(instance: models.Model, *names: str) -> None:
    """Writes the named fields, like `save(update_fields=names)` but without signals."""
    database, meta = connections[DEFAULT_DB_ALIAS], instance._meta
    fields: list[Any] = [meta.get_field(name) for name in names]
    if not is_supported(database):
        stored = type(instance)._base_manager.filter(pk=instance.pk)
        stored.update(**{field.attname: getattr(instance, field.attname) for field in fields})
        return
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    values = [field.get_db_prep_save(getattr(instance, field.attname), database) for field in fields]
    execute(f'UPDATE "{meta.db_table}" SET {changes} WHERE "{meta.pk.column}" = %s', [*values, instance.pk])


def execute(sql: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Runs a statement that is run often, and returns its rows. `sql` must not vary with the data."""
    database = connections[DEFAULT_DB_ALIAS]
    if not is_supported(database):
        with database.cursor() as cursor:
            cursor.execute(sql, values)
            return cursor.fetchall() if cursor.description else []
    from scenarios.db import compiled

    return compiled.execute(database, sql, values)


def insert(instances: Sequence[models.Model]) -> None:
    """Inserts instances of one model, like `bulk_create`, and sets their primary keys on every database."""
    if not instances:
        return
    database, model = connections[DEFAULT_DB_ALIAS], type(instances[0])
    if not is_supported(database):
        if database.features.can_return_rows_from_bulk_insert:
            model._base_manager.bulk_create(instances, batch_size=ROWS_PER_INSERT)
        else:
            for instance in instances:
                instance.save(force_insert=True)
        return
    fields = _fields_without_the_key(model)
    rows = [
        [field.get_db_prep_save(field.pre_save(one, True), database) for field in fields] for one in instances
    ]
    for instance, key in zip(instances, _insert_returning_keys(model, fields, rows), strict=True):
        instance.pk, instance._state.adding, instance._state.db = key, False, database.alias


def insert_rows(model: type[models.Model], rows: Sequence[dict[str, Any]]) -> list[int]:
    """Inserts rows without building instances, and returns their primary keys.

    Every row has the same field names in the same order, and holds only texts, numbers and JSON.
    """
    fields: list[Any] = [model._meta.get_field(name) for name in rows[0]] if rows else []
    values = [list(row.values()) for row in rows]
    if not is_supported(connections[DEFAULT_DB_ALIAS]):
        names = [field.attname for field in fields]
        instances = [model(**dict(zip(names, row, strict=True))) for row in values]
        insert(instances)
        return [instance.pk for instance in instances]
    for position in [n for n, field in enumerate(fields) if isinstance(field, models.JSONField)]:
        for row in values:
            row[position] = None if row[position] is None else json.dumps(row[position])
    return list(_insert_returning_keys(model, fields, values))


def _insert_returning_keys(
    model: type[models.Model], fields: Sequence[Any], rows: Sequence[list[Any]]
) -> Iterator[int]:
    columns, marks = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    for batch in batched(rows, ROWS_PER_INSERT):
        values = ", ".join([f"({marks})"] * len(batch))
        statement = f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES {values} RETURNING id'
        parameters = [value for row in batch for value in row]
        if len(batch) <= _ROWS_PER_PREPARED_INSERT:
            keys = execute(statement, parameters)
        else:
            with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
                cursor.execute(statement, parameters)
                keys = cursor.fetchall()
        # Keys rise with the rows, but SQLite may return them in any order.
        yield from sorted(key for (key,) in keys)


@cache
def _fields_without_the_key(model: type[models.Model]) -> list[Any]:
    return [field for field in model._meta.concrete_fields if not field.primary_key]


def _value_of(argument: Any, database: Any) -> Any:
    if isinstance(argument, models.Model):
        return argument._meta.pk.get_db_prep_value(argument.pk, database)
    return database.ops.adapt_datetimefield_value(argument) if isinstance(argument, datetime) else argument
