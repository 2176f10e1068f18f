"""Tells whether the votes beneath a ruling are still those that the manager saw."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from django.db.models import QuerySet

from evaluation.analysis.columns import as_text
from evaluation.models import Ruling
from labeling.models import Rater, Unit, Vote
from scenarios.tasktypes import TaskType

# A unit's key, a dimension, and a candidate or "".
Place = tuple[int, str, str]


class Digests:
    """Of people's values on each cell of these units. Notes and models' votes are no part of it."""

    def __init__(self, task: TaskType, units: QuerySet[Unit] | Iterable[int]) -> None:
        votes = Vote.objects.filter(unit__in=units, rater__kind=Rater.Kind.HUMAN, value__isnull=False)
        self._cells = cache(lambda text: task.cells(json.loads(text), ()))
        self._by_place = defaultdict(list)
        for unit, rater, text in votes.values_list("unit", "rater", as_text("value")):
            for cell in self._cells(text):
                self._by_place[unit, cell.dimension, cell.candidate or ""].append(f"{rater} {cell.value}")

    def of(self, place: Place) -> str:
        return hashlib.sha256(json.dumps(sorted(self._by_place.get(place, ()))).encode()).hexdigest()

    def needs_another_look(self, ruling: Ruling) -> bool:
        return ruling.votes_seen != self.of(ruling.place)
