"""The history table: each change to a vote or a span, and each refused decision, in the order of arrival."""

from collections.abc import Iterator, Sequence
from heapq import merge
from typing import Any

from evaluation.selection import Selection
from labeling.models import Rater, RetiredUnit, Revision, Unit
from scenarios.models import Scenario

COLUMNS = (
    "scenario_id", "item_id", "rater", "rater_kind", "event", "reason", "value", "confidence", "note",
    "time_ms", "decided_at", "received_at", "text", "span_id", "new_span_ids",
)  # fmt: skip
COPIED = ("event", "value", "confidence", "note", "time_ms", "decided_at", "received_at")
ROWS_PER_QUERY = 900


def history_rows(scenario: Scenario, selection: Selection) -> Iterator[dict[str, Any]]:
    empty = dict.fromkeys(COLUMNS) | {"scenario_id": scenario.pk}
    rows = merge(
        _span_changes(scenario),
        _revisions(list(selection.raters_in(scenario))),
        key=lambda row: row["received_at"],
    )
    return (empty | row for row in rows)


def _revisions(raters: Sequence[Rater]) -> Iterator[dict[str, Any]]:
    by_id = {rater.pk: rater for rater in raters}
    keys = list(Revision.objects.filter(rater__in=raters).values_list("pk", flat=True))
    for start in range(0, len(keys), ROWS_PER_QUERY):
        revisions = list(Revision.objects.filter(pk__in=keys[start : start + ROWS_PER_QUERY]))
        units = _unit_columns({revision.unit_key for revision in revisions})
        for revision in revisions:
            rater = by_id[revision.rater_id]
            yield (
                {"rater": rater.name, "rater_kind": rater.kind, "reason": revision.reason or None}
                | {name: getattr(revision, name) for name in COPIED}
                | units[revision.unit_key]
            )


def _span_changes(scenario: Scenario) -> Iterator[dict[str, Any]]:
    """One row for each span that went."""
    for change in scenario.span_changes.order_by("pk").prefetch_related("retired_units"):
        for unit in sorted(change.retired_units.all(), key=lambda unit: unit.start or 0):
            yield _retired_columns(unit) | {
                "rater": change.user_name,
                "event": unit.cause,
                "received_at": change.created_at,
                "new_span_ids": [span["span_id"] for span in change.spans],
            }


def _retired_columns(unit: RetiredUnit) -> dict[str, Any]:
    return {"item_id": unit.item_external_id, "span_id": unit.span_id or None, "text": unit.text or None}


def _unit_columns(keys: set[int]) -> dict[int, dict[str, Any]]:
    columns = {
        unit.pk: {"item_id": unit.item.external_id, "span_id": unit.span_id or None, "text": unit.text}
        for unit in Unit.objects.filter(pk__in=keys).select_related("message", "item").defer("item__text")
    }
    return columns | {unit.pk: _retired_columns(unit) for unit in RetiredUnit.objects.filter(pk__in=keys)}
