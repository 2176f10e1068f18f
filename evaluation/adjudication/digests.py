"""Tells whether the votes that a ruling covers are still the ones that the manager saw."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from django.db.models import QuerySet

from evaluation.models import Ruling
from labeling.models import Rater, Unit, Vote
from labeling.voting.candidates import candidates_by_item
from scenarios.tasktypes import TaskType

# Identifies a cell: a unit's primary key, a dimension's id, and a candidate's id or "".
Place = tuple[int, str, str]


class Digests:
    """Hashes people's values on each cell of the given units. Notes and models' votes are not included.

    Excluded people's values are, so that neither an exclusion nor its undoing marks a ruling for review.
    `left_out` has the people whose later votes need not mark it either.
    """

    def __init__(
        self, task: TaskType, units: QuerySet[Unit] | Sequence[int], left_out: Iterable[int] = ()
    ) -> None:
        from evaluation.analysis.columns import as_text  # Loads NumPy, and every command loads this module.

        # A merge changes no vote, so it must not mark a ruling for review.
        task = task.counting(merges=False)
        votes = Vote.objects.filter(unit__in=units, rater__kind=Rater.Kind.HUMAN, value__isnull=False)
        candidates = candidates_by_item(task, item__units__in=units)
        cells = cache(lambda text, of_item: task.cells(json.loads(text), of_item))
        self._by_place, self._left_out = defaultdict(list), tuple(f"{rater} " for rater in left_out)
        for unit, item, rater, text in votes.values_list("unit", "unit__item", "rater", as_text("value")):
            for cell in cells(text, tuple(candidates[item])):
                self._by_place[unit, cell.dimension, cell.candidate or ""].append(f"{rater} {cell.value}")

    def of(self, place: Place) -> str:
        return _digest(self._by_place.get(place, ()))

    def needs_another_look(self, ruling: Ruling) -> bool:
        """Says whether the votes have changed since the ruling was made."""
        counted = (one for one in self._by_place.get(ruling.place, ()) if not one.startswith(self._left_out))
        return ruling.votes_seen != self.of(ruling.place) and ruling.votes_seen != _digest(counted)


def _digest(values: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(values)).encode()).hexdigest()
