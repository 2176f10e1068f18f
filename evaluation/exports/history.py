"""The history table: every change to a vote and every refused decision, in the order of arrival."""

from collections.abc import Iterator, Sequence
from typing import Any

from labeling.models import Rater, RetiredUnit, Revision, Unit
from scenarios.models import Scenario

COLUMNS = (
    "scenario_id", "item_id", "rater", "rater_kind", "event", "reason", "value", "confidence", "note",
    "time_ms", "decided_at", "received_at", "text", "span_id",
)  # fmt: skip
COPIED = ("value", "confidence", "note", "time_ms", "decided_at", "received_at")
ROWS_PER_QUERY = 900


def history_rows(scenario: Scenario, raters: Sequence[Rater]) -> Iterator[dict[str, Any]]:
    by_id = {rater.pk: rater for rater in raters}
    keys = list(Revision.objects.filter(rater__in=raters).values_list("pk", flat=True))
    for start in range(0, len(keys), ROWS_PER_QUERY):
        revisions = list(Revision.objects.filter(pk__in=keys[start : start + ROWS_PER_QUERY]))
        units = _unit_columns({revision.unit_key for revision in revisions})
        for revision in revisions:
            rater = by_id[revision.rater_id]
            yield (
                dict.fromkeys(COLUMNS)
                | {"scenario_id": scenario.pk, "rater": rater.name, "rater_kind": rater.kind}
                | {"event": "refused" if revision.refusal else "saved", "reason": revision.refusal or None}
                | {name: getattr(revision, name) for name in COPIED}
                | units[revision.unit_key]
            )


def _unit_columns(keys: set[int]) -> dict[int, dict[str, Any]]:
    columns = {
        unit.pk: {"item_id": unit.item.external_id, "span_id": unit.span_id or None, "text": unit.text}
        for unit in Unit.objects.filter(pk__in=keys).select_related("message", "item").defer("item__text")
    }
    return columns | {
        unit.pk: {
            "item_id": unit.item_external_id,
            "span_id": unit.span_id or None,
            "text": unit.text or None,
        }
        for unit in RetiredUnit.objects.filter(pk__in=keys)
    }
