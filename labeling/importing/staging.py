"""Stages an import: writes items and raters without a scenario, so that no query sees them yet.

The transactions are short, so that raters can keep saving.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from labeling.importing.item_shapes import ItemShape
from labeling.models import Candidate, ImportBatch, Item, Message, Unit
from scenarios.background import steps
from scenarios.background.steps import Reporter, step
from scenarios.db.bulk import update_statistics
from scenarios.db.chunks import in_chunks
from scenarios.db.deleting import delete_in_steps
from scenarios.db.statements import insert_rows
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict
from scenarios.models import BackgroundTask, Scenario

ROWS_PER_TRANSACTION = 4_000
# The first steps need no pause, because together they take at most half a second.
STEPS_WITHOUT_PAUSE = 3
ITEMS_THAT_OUTDATE_STATISTICS = 500
ABANDONED_AFTER = timedelta(hours=1)
# The `touched_at` of a batch whose rows are being deleted.
GIVEN_UP = datetime(2000, 1, 1, tzinfo=UTC)
# The kind of task that moves a large batch into its scenario.
PUBLISHING = "publish_items"
# Released names that LLARS no longer uses.
PAUSE_SHARE, ITEMS_PER_SWEEP = steps.PAUSE_SHARE, 100


@contextmanager
def staged(
    items: Sequence[ItemShape] = (), report: Reporter | None = None, *, mix_keys: bool = False
) -> Iterator[ImportBatch]:
    """Stages the items. Whatever the `with` block does not publish is deleted afterwards.

    With `mix_keys`, or a check among them, they are written in a random order. Raters are sent the primary
    keys of items and units, which then say nothing about the place in the file.
    """
    entries, written = list(enumerate(items)), 0
    if mix_keys or any(item.check for item in items):
        random.SystemRandom().shuffle(entries)
    sweep_abandoned_imports()
    with write_transaction():
        batch = ImportBatch.objects.create()
    try:
        chunks = in_chunks(entries, lambda entry: _rows_of(entry[1]), ROWS_PER_TRANSACTION)
        for number, chunk in enumerate(map(dict, chunks)):
            with one_step(batch, pauses=number >= STEPS_WITHOUT_PAUSE):
                _write(batch, chunk)
            if report:
                report(written := written + len(chunk), len(items))
        if is_large := len(items) >= ITEMS_THAT_OUTDATE_STATISTICS:
            update_statistics(Item)
        yield batch
        if is_large:
            update_statistics(Item)
    finally:
        if batch.pk not in batches_being_published():
            discard(batch)


@contextmanager
def one_step(batch: ImportBatch, *, pauses: bool = True) -> Iterator[None]:
    with step(pauses=pauses):
        yield
        keep_alive(batch)


def keep_alive(batch: ImportBatch) -> None:
    """Protects the batch from the sweep. Refuses if that has begun, as after a computer's standby."""
    if not ImportBatch.objects.filter(pk=batch.pk, touched_at__gt=GIVEN_UP).update(touched_at=timezone.now()):
        raise Conflict(_("The import was interrupted for too long, and was given up. Import the file again."))


def batches_being_published(scenario: Scenario | None = None) -> list[int]:
    tasks = BackgroundTask.objects.filter(kind=PUBLISHING, ended_at=None)
    tasks = tasks.filter(scenario=scenario) if scenario else tasks
    return [task.arguments["batch"] for task in tasks if not task.checkpoint.get("is_published")]


def sweep_abandoned_imports() -> None:
    old = ImportBatch.objects.filter(touched_at__lt=timezone.now() - ABANDONED_AFTER)
    for batch in old.exclude(pk__in=batches_being_published()):
        with write_transaction():
            is_given_up = old.filter(pk=batch.pk).update(touched_at=GIVEN_UP)
        if is_given_up:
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
        "explanation": item.explanation or "",
        "is_check": bool(item.check),
        "metadata": item.metadata,
        "cluster": item.cluster or "",
        "imported_metadata": None,
        "fingerprint": item.fingerprint(),
        "unit_count": item.unit_count(),
        "cut": item.cut,
    }


def discard(batch: ImportBatch) -> None:
    batches = ImportBatch.objects.filter(pk=batch.pk)
    if batch.items.exists() or batch.raters.exists():
        delete_in_steps(batches)
    else:
        with write_transaction():
            batches.delete()


def _rows_of(item: ItemShape) -> int:
    return 1 + len(item.content.messages) + len(item.candidates or ()) + item.unit_count()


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
    rows = [
        {"batch": batch.pk, "position": n, "version": 0, **fields_of(shape)} for n, shape in shapes.items()
    ]
    items = list(zip(insert_rows(Item, rows), shapes.values(), strict=True))
    insert_rows(Candidate, [{"item": pk, **one} for pk, shape in items for one in candidate_fields(shape)])
    messages = [(pk, index, one) for pk, shape in items for index, one in enumerate(shape.content.messages)]
    rows = [
        {
            "item": pk,
            "index": index,
            "role": message.role,
            "content": message.content,
            "labelable": bool(message.labelable),
            "external_id": message.message_id,
            "timestamp": message.timestamp,
        }
        for pk, index, message in messages
    ]
    spans = [
        (item, pk, span)
        for pk, (item, _index, message) in zip(insert_rows(Message, rows), messages, strict=True)
        for span in message.spans or ()
    ]
    rows = [
        {"item": item, "message": pk, "span_id": span.span_id, "start": span.start, "end": span.end}
        for item, pk, span in spans
    ]
    # Most imports have no known answers, and are faster without these columns.
    if any(span.ground_truth is not None or span.explanation for _item, _pk, span in spans):
        for row, (_item, _pk, span) in zip(rows, spans, strict=True):
            row.update(ground_truth=span.ground_truth, explanation=span.explanation or "")
    insert_rows(Unit, [{"item": pk, "span_id": ""} for pk, shape in items if not shape.span_count()])
    insert_rows(Unit, rows)
