"""The history table: each change to a vote or a span, and each refused decision, in the order of arrival."""

from array import array
from collections.abc import Iterator, Sequence
from heapq import merge

from django.db.models import Exists, OuterRef, Q

from evaluation.exports.sheets import Row, iso
from evaluation.exports.source import Source
from evaluation.models import RulingChange
from evaluation.pseudonyms import pseudonyms_for
from labeling.models import Message, RetiredUnit, Revision, SpanChange, Unit
from scenarios.db.chunks import with_keys

COLUMNS = (
    "scenario_id", "item_id", "rater", "rater_kind", "event", "reason", "value", "confidence", "note",
    "time_ms", "decided_at", "received_at", "text", "span_id", "new_span_ids",
)  # fmt: skip
COPIED = ("event", "reason", "value", "confidence", "note", "time_ms", "decided_at", "received_at")
ROWS_PER_QUERY = 900


def history_rows(source: Source) -> Iterator[Row]:
    empty = dict.fromkeys(COLUMNS) | {"scenario_id": source.scenario.pk}
    for row in merge(_span_changes(source), _revisions(source), key=lambda row: row["received_at"]):
        yield empty | row | {"received_at": iso(row["received_at"])}


def _revisions(source: Source) -> Iterator[Row]:
    selected = Revision.objects.filter(rater__in=list(source.raters))
    if source.selection.copilot:
        # The co-pilot group is known only for a vote that still exists.
        selected = selected.filter(
            Exists(source.votes.filter(unit=OuterRef("unit_key"), rater=OuterRef("rater")))
        )
    if source.phase:
        gone = source.scenario.retired_units.filter(item_external_id__in=source.items.values("external_id"))
        present = Unit.objects.filter(item__in=source.items)
        selected = selected.filter(Q(unit_key__in=present.values("pk")) | Q(unit_key__in=gone.values("pk")))
    elif (left_out := source.study.left_out) is not None:
        gone = source.scenario.retired_units.filter(item_external_id__in=left_out.values("external_id"))
        selected = selected.exclude(unit_key__in=Unit.objects.filter(item__in=left_out).values("pk"))
        selected = selected.exclude(unit_key__in=gone.values("pk"))
    keys = array("q", selected.values_list("pk", flat=True).iterator())
    for batch in with_keys(Revision.objects.all(), keys, ROWS_PER_QUERY):
        revisions = list(batch.values_list("rater", "unit_key", *COPIED))
        source.advance(len(revisions) / len(keys))
        units = unit_columns({unit_key for _rater, unit_key, *_copied in revisions})
        for rater_id, unit_key, *copied in revisions:
            rater, row = source.raters[rater_id], dict(zip(COPIED, copied, strict=True))
            row |= {"reason": row["reason"] or None, "decided_at": iso(row["decided_at"])}
            yield row | {"rater": rater.name, "rater_kind": rater.kind} | units[unit_key]


def _span_changes(source: Source) -> Iterator[Row]:
    """Yields a row for each span that was split or merged.

    Only people make these changes, and a change belongs to neither co-pilot group.
    """
    if source.selection.raters == "llm" or source.selection.copilot:
        return
    changes = list(source.scenario.span_changes.order_by("pk").prefetch_related("retired_units"))
    names = names_of_authors(source, changes, "M")
    in_phase = set(source.items.values_list("pk", flat=True)) if source.phase else None
    left_out = (
        set() if source.study.left_out is None else set(source.study.left_out.values_list("pk", flat=True))
    )
    for change, name in zip(changes, names, strict=True):
        if change.item_id in left_out or (in_phase is not None and change.item_id not in in_phase):
            continue
        for unit in sorted(change.retired_units.all(), key=lambda unit: unit.start or 0):
            yield _retired_columns(unit) | {
                "rater": name,
                "event": unit.cause,
                "received_at": change.created_at,
                "new_span_ids": [span["span_id"] for span in change.spans],
            }


def names_of_authors(source: Source, changes: Sequence[SpanChange | RulingChange], letter: str) -> list[str]:
    """Returns the name or pseudonym of each change's author.

    For a manager who is not a rater, the pseudonym is derived from `letter` and their first change.
    """
    if not source.pseudonyms:
        return [one.user_name for one in changes]
    people = list(source.scenario.raters.filter(pk__in=list(source.names), kind="human"))
    by_account = {rater.user_id: source.names[rater.pk] for rater in people}
    by_name = {rater.name: source.names[rater.pk] for rater in people}
    first_changes = {change.user_name: change.pk for change in reversed(changes)}
    managers = pseudonyms_for(source.scenario, letter, list(first_changes.values()))
    return [
        # If the account was deleted, only its name is known.
        (by_account.get(change.user_id) if change.user_id else by_name.get(change.user_name))
        or managers[first_changes[change.user_name]]
        for change in changes
    ]


def _retired_columns(unit: RetiredUnit) -> Row:
    return {"item_id": unit.item_external_id, "span_id": unit.span_id or None, "text": unit.text or None}


def unit_columns(keys: set[int]) -> dict[int, Row]:
    units = Unit.objects.filter(pk__in=keys)
    # Loaded separately from the units, since many units may share one long message.
    contents = dict(Message.objects.filter(pk__in=units.values("message")).values_list("pk", "content"))
    rows = units.values_list("pk", "item__external_id", "span_id", "message", "start", "end")
    columns: dict[int, Row] = {
        pk: {"item_id": item, "span_id": span or None, "text": contents.get(message, "")[start:end] or None}
        for pk, item, span, message, start, end in rows
    }
    return columns | {unit.pk: _retired_columns(unit) for unit in RetiredUnit.objects.filter(pk__in=keys)}
