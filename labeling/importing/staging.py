"""Writes items and raters where no scenario sees them, in short transactions, so that raters keep saving."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import connection
from django.utils import timezone

from labeling.importing.item_shapes import ItemShape
from labeling.models import ImportBatch, Item, Message, Unit
from scenarios.transactions import write_transaction

ROWS_PER_TRANSACTION = 2_000
PAUSE_SHARE = 0.3
ITEMS_PER_SWEEP = 100
ABANDONED_AFTER = timedelta(hours=1)


@contextmanager
def staged(items: Sequence[ItemShape] = ()) -> Iterator[ImportBatch]:
    """Whatever the block does not publish is removed."""
    sweep_abandoned_imports()
    with write_transaction():
        batch = ImportBatch.objects.create()
    try:
        for chunk in _chunks(items):
            with one_step(batch):
                _write(batch, chunk)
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
        "form": item.content.form,
        "text": item.content.text,
        "reference": item.reference and item.reference.model_dump(exclude_none=True),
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
        rows += 1 + len(item.content.messages) + item.unit_count()
        if rows >= ROWS_PER_TRANSACTION:
            yield chunk
            chunk, rows = {}, 0
    if chunk:
        yield chunk


def _write(batch: ImportBatch, shapes: dict[int, ItemShape]) -> None:
    items = Item.objects.bulk_create(
        Item(batch_id=batch.pk, position=position, **fields_of(shape)) for position, shape in shapes.items()
    )
    given = [
        (item, index, message)
        for item in items
        for index, message in enumerate(shapes[item.position].content.messages)
    ]
    messages = Message.objects.bulk_create(
        Message(
            item_id=item.pk,
            index=index,
            role=message.role,
            content=message.content,
            labelable=bool(message.labelable),
            external_id=message.message_id,
            timestamp=message.timestamp,
        )
        for item, index, message in given
    )
    units = [Unit(item_id=item.pk) for item in items if not shapes[item.position].span_count()]
    units += [
        Unit(item_id=item.pk, message_id=stored.pk, span_id=span.span_id, start=span.start, end=span.end)
        for stored, (item, _index, message) in zip(messages, given, strict=True)
        for span in message.spans or ()
    ]
    Unit.objects.bulk_create(units)
