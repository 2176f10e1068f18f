"""The estimates and their differences as one table, for the export formats."""

from collections.abc import Iterator

from evaluation.analysis.estimates import Difference, Estimates
from evaluation.exports.column_types import ColumnType
from evaluation.exports.sheets import Row, Sheet, pieces_of
from evaluation.stats.figure import Figure
from evaluation.tables.findings.subjects import Estimate

NAMES = ("dimension", "label", "label_name", "by", "group", "minus_group")
OF_PEOPLE = ("people", "people_low", "people_high")
OF_MODEL = ("model", "corrected", "corrected_low", "corrected_high", "weight", "worth")
SIZES = ("sample_items", "sample_units", "corpus_items", "corpus_units")
TYPES = dict.fromkeys(OF_PEOPLE + OF_MODEL, ColumnType.FLOAT) | dict.fromkeys(SIZES, ColumnType.INTEGER)
TYPES["provisional"] = ColumnType.BOOLEAN


def sheet_of(found: Estimates) -> Sheet:
    columns = [*NAMES, *OF_PEOPLE, *(("model_name", *OF_MODEL, "provisional") if found.model else ()), *SIZES]
    estimates: list[Estimate] = [*found.results, *found.differences]

    def rows() -> Iterator[Row]:
        return (_row(found, one) for one in estimates)

    return Sheet("findings", columns, lambda: pieces_of(rows(), columns), TYPES)


def _row(found: Estimates, one: Estimate) -> Row:
    row = {
        "dimension": one.dimension.id,
        "label": one.label and one.label.id,
        "label_name": one.label and one.label.name,
        "by": found.by,
        "model_name": found.model and found.model.name,
        "model": one.model,
        "provisional": one.is_provisional,
        **_figure("people", one.people),
        **_figure("corrected", one.corrected or Figure()),
    }
    if isinstance(one, Difference):
        return row | {"group": one.a, "minus_group": one.b}
    sizes = (one.sample.items, one.sample.units, one.corpus.items, one.corpus.units)
    return row | {
        "group": one.group,
        "weight": one.weight,
        "worth": one.worth,
        **dict(zip(SIZES, sizes, strict=True)),
    }


def _figure(name: str, figure: Figure) -> Row:
    values = (figure.value, *(figure.ci or (None, None)))
    return {
        name + end: None if one is None else float(one)
        for end, one in zip(("", "_low", "_high"), values, strict=True)
    }
