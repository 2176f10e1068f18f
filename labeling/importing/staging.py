"""Writes items and raters where no scenario sees them, in short transactions, so that raters keep saving."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import connection, models
from django.utils import timezone

from labeling.importing.item_shapes import ItemShape
from labeling.models import Candidate, ImportBatch, Item, Message, Unit
from scenarios.transactions import write_transaction

ROWS_PER_TRANSACTION = 4_000
PAUSE_SHARE = 0.3
ITEMS_PER_SWEEP = 100
ABANDONED_AFTER = timedelta(hours=1)

# Told how many are stored, and of how many.
Reporter = Callable[[int, int], None]


@contextmanager
def staged(items: Sequence[ItemShape] = (), report: Reporter | None = None) -> Iterator[ImportBatch]:
    """Whatever the block does not publish is removed."""
    sweep_abandoned_imports()
    with write_transaction():
        batch = ImportBatch.objects.create()
    try:
        for chunk in _chunks(items):
            with one_step(batch):
                _write(batch, chunk)
                if report:
                    report(max(chunk) + 1, len(items))
        yield batch
    finally:
        discard(batch)


@contextmanager
def one_step(batch: ImportBatch) -> Iterator[None]:
    start = time.monotonic()
    with write_transaction():
        yield
        batch.save(force_update=True)
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        # A writer in another process polls for the lock, and has to find it free.
        time.sleep(PAUSE_SHARE * (time.monotonic() - start))


def sweep_abandoned_imports() -> None:
    for batch in ImportBatch.objects.filter(touched_at__lt=timezone.now() - ABANDONED_AFTER):
        discard(batch)


def fields_of(item: ItemShape) -> dict[str, Any]:
    return {
        "external_id": item.id,
        "label": item.label,
        "form": item.content.form.value,
        "text": item.content.text,
        "reference": item.reference and item.reference.as_written(),
        "source": item.source and item.source.model_dump(exclude_none=True),
        "ground_truth": item.ground_truth,
        "metadata": item.metadata,
        "fingerprint": item.fingerprint(),
        "unit_count": item.unit_count(),
    }


def discard(batch: ImportBatch) -> None:
    while ids := list(batch.items.values_list("pk", flat=True)[:ITEMS_PER_SWEEP]):
        with write_transaction():
            batch.items.filter(pk__in=ids).delete()
    for rater in batch.raters.all():
        with write_transaction():
            rater.delete()
    with write_transaction():
        batch.delete()


def _chunks(items: Sequence[ItemShape]) -> Iterator[dict[int, ItemShape]]:
    chunk: dict[int, ItemShape] = {}
    rows = 0
    for position, item in enumerate(items):
        chunk[position] = item
        rows += 1 + len(item.content.messages) + len(item.candidates or ()) + item.unit_count()
        if rows >= ROWS_PER_TRANSACTION:
            yield chunk
            chunk, rows = {}, 0
    if chunk:
        yield chunk


def candidate_fields(item: ItemShape) -> list[dict[str, Any]]:
    return [
        {
            "index": index,
            "external_id": one.id,
            "group": one.group or "",
            "source": one.source and one.source.model_dump(exclude_none=True),
            "content": one.content.as_written(),
        }
        for index, one in enumerate(item.candidates or ())
    ]


def _write(batch: ImportBatch, shapes: dict[int, ItemShape]) -> None:
    # Keys only grow, so these two find what this step has written, without a search.
    last = {
        model: model.objects.aggregate(last=models.Max("pk", default=0))["last"] for model in (Item, Message)
    }
    _insert(
        Item,
        [{"batch": batch.pk, "position": n, "version": 0, **fields_of(shape)} for n, shape in shapes.items()],
    )
    written = Item.objects.filter(pk__gt=last[Item], batch=batch).values_list("pk", "position")
    items = {pk: shapes[position] for pk, position in sorted(written)}
    _insert(
        Candidate, [{"item": pk, **one} for pk, shape in items.items() for one in candidate_fields(shape)]
    )
    messages = [
        {
            "item": pk,
            "index": index,
            "role": message.role,
            "content": message.content,
            "labelable": bool(message.labelable),
            "external_id": message.message_id,
            "timestamp": message.timestamp,
        }
        for pk, shape in items.items()
        for index, message in enumerate(shape.content.messages)
    ]
    _insert(Message, messages)
    _insert(Unit, [{"item": pk, "span_id": ""} for pk, shape in items.items() if not shape.span_count()])
    stored = Message.objects.filter(pk__gt=last[Message], item__batch=batch).values_list(
        "pk", "item", "index"
    )
    spans = [
        {"item": item, "message": pk, "span_id": span.span_id, "start": span.start, "end": span.end}
        for pk, item, index in sorted(stored if messages else ())
        for span in items[item].content.messages[index].spans or ()
    ]
    _insert(Unit, spans)


def _insert(model: type[models.Model], rows: list[dict[str, Any]]) -> None:
    """Several times as fast as `bulk_create`, which builds an object and an expression for each value."""
    if not rows:
        return
    fields: list[Any] = [model._meta.get_field(name) for name in rows[0]]
    for name in [field.name for field in fields if isinstance(field, models.JSONField)]:
        for row in rows:
            row[name] = None if row[name] is None else json.dumps(row[name])
    quote = connection.ops.quote_name
    columns, marks = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        statement = f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({marks})"
        cursor.executemany(statement, [tuple(row.values()) for row in rows])
