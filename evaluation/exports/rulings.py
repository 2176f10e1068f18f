"""The rulings table: each change to a ruling or its reason, in the order of arrival."""

from collections.abc import Iterator

from evaluation.exports.history import ROWS_PER_QUERY, names_of_authors, unit_columns
from evaluation.exports.sheets import Row, iso
from evaluation.exports.source import Source
from evaluation.models import RulingChange
from scenarios.db.chunks import with_keys

COLUMNS = (
    "scenario_id", "item_id", "dimension", "candidate_id", "event", "value", "note", "by", "decided_at",
    "received_at", "text", "span_id",
)  # fmt: skip


def ruling_rows(source: Source) -> Iterator[Row]:
    of_scenario = RulingChange.objects.filter(item__scenario=source.scenario)
    authors = list(of_scenario.only("user", "user_name"))
    names = dict(zip((one.pk for one in authors), names_of_authors(source, authors, "A"), strict=True))
    keys = list(names)
    for batch in with_keys(of_scenario.filter(item__in=source.items), keys, ROWS_PER_QUERY):
        changes = list(batch)
        units = unit_columns({change.unit_key for change in changes})
        for change in changes:
            own = {
                "scenario_id": source.scenario.pk,
                "dimension": change.dimension,
                "candidate_id": change.candidate or None,
                "event": change.event,
                "value": change.value,
                "note": change.note,
                "by": names[change.pk],
                "decided_at": iso(change.decided_at),
                "received_at": iso(change.received_at),
            }
            yield dict.fromkeys(COLUMNS) | own | units[change.unit_key]
