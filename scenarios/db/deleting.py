"""Deletes many rows without holding a lock for long."""

from array import array
from collections.abc import Iterator
from typing import Any

from django.db import connection, models
from django.db.models.expressions import RawSQL
from django.db.models.signals import post_delete, pre_delete

from scenarios.background.steps import Reporter, step
from scenarios.db.chunks import batched

ROWS_PER_STEP = 3_000


def delete_in_steps(*tables: models.QuerySet[Any], report: Reporter | None = None) -> None:
    """Deletes the rows and all that cascades from them. After a crash, a second call deletes the rest.

    Dependent rows go first, so a step is short however many of them one row has.
    """
    done, total = 0, sum(rows.count() for rows in tables) if report else 0
    for rows in tables:
        for count in _steps(rows):
            if report:
                report(min(done := done + count, total), total)


def _steps(rows: models.QuerySet[Any], *above: type[models.Model]) -> Iterator[int]:
    """Deletes the rows, and yields after each step how many of them it deleted, without dependent rows."""
    keys = array("q", rows.order_by().values_list("pk", flat=True).iterator())
    for chunk in batched(keys, ROWS_PER_STEP):
        # The queries list the keys, because PostgreSQL plans joins badly while its statistics are outdated.
        # The ORM would prepare each key again for each table.
        listed = RawSQL(",".join(map(str, chunk)), [])
        for dependent in _cascading_from(listed, rows.model):
            # Rows in a cycle, or with other kinds of keys, are deleted with the rows that they refer to.
            model = dependent.model
            if model not in (rows.model, *above) and isinstance(model._meta.pk, models.IntegerField):
                yield from _steps(dependent, rows.model, *above)
        with step():
            delete_at_once(rows.model._base_manager.filter(pk__in=listed))
        yield 0 if above else len(chunk)


def _cascading_from(keys: Any, model: type[models.Model]) -> Iterator[models.QuerySet[Any]]:
    for one in _relations_to(model):
        if one.on_delete is models.CASCADE:
            yield one.related_model._base_manager.filter(**{f"{one.field.name}__in": keys})


def delete_at_once(rows: models.QuerySet[Any]) -> None:
    """Works like `rows.delete()`, but reads no rows into Python unless a signal or a relation needs them.

    The filter of `rows` must not depend on the rows that refer to them.
    """
    meta = rows.model._meta
    relations = _relations_to(rows.model)
    is_plain = all(
        one.on_delete in (models.CASCADE, models.SET_NULL) and one.related_model is not rows.model
        for one in relations
    )
    has_receivers = pre_delete.has_listeners(rows.model) or post_delete.has_listeners(rows.model)
    if has_receivers or meta.private_fields or meta.parents or not is_plain:
        rows.delete()
        return
    for one in relations:
        referring = one.related_model._base_manager.filter(**{f"{one.field.name}__in": rows})
        if one.on_delete is models.CASCADE:
            delete_at_once(referring)
        else:
            referring.update(**{one.field.name: None})
    keys, parameters = rows.order_by().values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f'DELETE FROM "{meta.db_table}" WHERE "{meta.pk.column}" IN ({keys})', parameters)


def _relations_to(model: type[models.Model]) -> list[Any]:
    fields = model._meta.get_fields(include_hidden=True)
    return [one for one in fields if isinstance(one, models.ManyToOneRel)]
