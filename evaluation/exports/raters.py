"""The raters table: what the raters route says about each rater, flat and without the trends."""

from collections.abc import Iterator, Sequence

from evaluation.exports.column_types import ColumnType, Types
from evaluation.exports.sheets import Row
from evaluation.exports.source import Source
from evaluation.pseudonyms import reasons_in
from evaluation.raters.results import measure_of, row_of
from evaluation.raters.review import Review

COLUMNS = (
    "scenario_id", "id", "name", "kind", "excluded", "reason", "training_state", "training_attempts",
    "training_score", "checks_passed", "checks_failed", "paused", "decisions", "median_time_ms", "hints",
)  # fmt: skip
TYPES: Types = {
    **dict.fromkeys(
        ("id", "training_attempts", "checks_passed", "checks_failed", "decisions"), ColumnType.INTEGER
    ),
    **dict.fromkeys(("training_score", "median_time_ms"), ColumnType.FLOAT),
    **dict.fromkeys(("excluded", "paused"), ColumnType.BOOLEAN),
}
# A dimension's columns are named like "agreement_low.DIMENSION".
ENDINGS = {
    **dict.fromkeys(("", "_low", "_high", "_team"), ColumnType.FLOAT),
    **dict.fromkeys(("_units", "_alone"), ColumnType.INTEGER),
}


def further_types(sources: Sequence[Source]) -> Types:
    return {
        f"{measure_of(dimension)}{ending}.{dimension.id}": type_
        for source in sources
        for dimension in source.task.dimensions()
        for ending, type_ in ENDINGS.items()
    }


def rater_rows(source: Source) -> Iterator[Row]:
    """Lists the excluded raters too, since the table says who they are."""
    review = Review(source.scenario, source.selection)
    reasons = reasons_in(source.scenario, pseudonyms=source.pseudonyms)
    for pk, name in source.names.items():
        rater = review.scope.raters.get(pk)
        if rater is None or source.selection.raters not in ("all", rater.kind):
            continue
        row = row_of(review, pk)
        flat = {
            f"{group}_{key}": one
            for group in ("training", "checks")
            for key, one in (row[group] or {}).items()
        }
        for one in row["with_others"]:
            values = (
                one["own"]["value"],
                *(one["own"]["ci"] or (None, None)),
                one["team"],
                one["units"],
                one["alone"],
            )
            names = (f"{one['measure']}{ending}.{one['dimension']}" for ending in ENDINGS)
            flat |= dict(zip(names, values, strict=True))
        yield (
            row
            | flat
            | {
                "scenario_id": source.scenario.pk,
                # The id would tell who is behind a pseudonym.
                "id": None if source.pseudonyms else pk,
                "name": name,
                "reason": reasons.get(pk, ""),
                "hints": " ".join(dict.fromkeys(hint["kind"] for hint in row["hints"])),
            }
        )
    source.advance(1)
