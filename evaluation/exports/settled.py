"""Reads the gold set for an export, in parts, so that its memory does not grow with the scenario."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from evaluation.adjudication.consensus import Gold, Settlement, Standing
from evaluation.analysis.matrices import ROWS_PER_UNIT
from evaluation.analysis.scope import Scope
from evaluation.exports.source import Source
from labeling.models import Item
from scenarios.tasktypes.dimensions import Dimension

# About this many units and values of votes are settled at once.
VALUES_AT_ONCE = 150_000
_SETTLED_BY = {one.value: one.name.lower() for one in Standing if one.is_settled}


class Settled(NamedTuple):
    dimension: Dimension
    # The index of the candidate, if the dimension has a value for each.
    place: int
    # The ids of the categories, or the score. A choice between candidates is as in the matrix.
    values: list[Any]
    by: str
    note: str


class GoldReader:
    def __init__(self, source: Source) -> None:
        self.items, self.scope = source.items, Scope(source.scenario, source.selection)
        votes = self.scope.under(raters="all", copilot=None).stored.count()
        units = self.items.count_units()
        values = (votes + units) * len(source.task.dimensions())
        self.items_at_once = self.items.count() * VALUES_AT_ONCE // max(1, values)
        self.golds: list[Gold] = []
        self.positions = range(0)

    def settled_in(self, items: Sequence[Item]) -> dict[int, list[Settled]]:
        """Maps each unit to its settled rows. Pass the batches of items in import order."""
        by_unit: dict[int, list[Settled]] = defaultdict(list)
        if not items:
            return by_unit
        first, last = items[0].position, items[-1].position
        if first not in self.positions or last not in self.positions:
            self.positions, self.golds = range(first, max(last, first + self.items_at_once) + 1), []
            part = self.items.filter(position__range=(first, self.positions[-1]))
            settlement = Settlement(self.scope, only_items=part)
            self.golds = [*map(settlement.as_counted, settlement.by_dimension)]
        for gold in self.golds:
            for unit, settled in _settled_rows(gold, [item.pk for item in items]):
                by_unit[unit].append(settled)
        return by_unit


def _settled_rows(gold: Gold, items: list[int]) -> Iterator[tuple[int, Settled]]:
    matrix, places = gold.matrix, np.flatnonzero(np.isin(gold.items, items))
    values = gold.values if gold.scores is None else gold.scores
    for row, value, standing in zip(
        *(one[places].tolist() for one in (gold.rows, values, gold.standings)), strict=True
    ):
        if standing not in _SETTLED_BY:
            continue
        if gold.scores is not None:
            answer = [int(value) if value.is_integer() else value]
        else:
            codes = [value] if matrix.sets is None else np.flatnonzero(matrix.sets[value])
            answer = [matrix.categories[code].id for code in codes]
        note = gold.rulings[row].note if standing == Standing.RULING else ""
        unit, place = divmod(row, ROWS_PER_UNIT)
        yield unit, Settled(matrix.dimension, place, answer, _SETTLED_BY[standing], note)
