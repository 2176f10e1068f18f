"""Stored votes as arrays."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from django.db.models import IntegerField, QuerySet
from django.db.models.functions import Cast

from evaluation.analysis.columns import coded, columns_of, integers
from evaluation.stats.arrays import Integers, numbered
from labeling.candidates import candidates_by_item
from labeling.models import Vote
from scenarios.models import Scenario
from scenarios.tasktypes.dimensions import Candidates


class Answer(NamedTuple):
    value: Any
    candidates: Candidates = ()
    is_done: bool = True


@dataclass(frozen=True)
class Votes:
    units: Integers
    items: Integers
    raters: Integers
    # Places in `distinct`.
    answers: Integers
    distinct: list[Answer]

    def __add__(self, other: "Votes") -> "Votes":
        return Votes(
            np.concatenate([self.units, other.units]),
            np.concatenate([self.items, other.items]),
            np.concatenate([self.raters, other.raters]),
            np.concatenate([self.answers, other.answers + len(self.distinct)]),
            self.distinct + other.distinct,
        )


def load_votes(scenario: Scenario, stored: QuerySet[Vote]) -> Votes:
    """`stored` are votes with a value."""
    *keys, values = columns_of(
        stored, "unit", "unit__item", "rater", Cast("is_done", IntegerField()), "value"
    )
    units, items, raters, is_done = map(integers, keys)
    texts, text = coded(values)
    lineups, lineup = _candidates_of(scenario, items)
    # An item that was deleted between the two queries has lost its candidates.
    kept = lineup >= 0
    ids, answers = numbered(((text * len(lineups) + lineup) * 2 + is_done)[kept])
    decoded = json.loads(f"[{','.join(texts)}]")
    distinct = [
        Answer(decoded[id_ // 2 // len(lineups)], lineups[id_ // 2 % len(lineups)], bool(id_ % 2))
        for id_ in ids.tolist()
    ]
    return Votes(units[kept], items[kept], raters[kept], answers, distinct)


def _candidates_of(scenario: Scenario, items: Integers) -> tuple[list[Candidates], Integers]:
    """The distinct lists of candidates, and for each entry that of its item."""
    if not scenario.task.has_candidates:
        return [()], np.zeros_like(items)
    lineups: dict[Candidates, int] = {}
    by_item = {
        item: lineups.setdefault(tuple(candidates), len(lineups))
        for item, candidates in candidates_by_item(scenario.task, item__scenario=scenario).items()
    }
    ids, codes = numbered(items)
    return list(lineups), np.array([by_item.get(item, -1) for item in ids.tolist()], dtype=np.int64)[codes]
