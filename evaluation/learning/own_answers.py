"""Puts a rater's own answers beside the released rulings.

It reads no other rater's vote. So a unit that the votes settled without a ruling is left out.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.utils.functional import cached_property

from evaluation.models import Ruling
from evaluation.selection import Selection
from labeling.assignment.queue import Queue
from labeling.models import Phase, Unit, Vote
from labeling.phases.release import lessons_ahead
from labeling.training.standing import is_in_training
from labeling.voting.candidates import candidates_by_item
from scenarios.access import Access
from scenarios.tasktypes.dimensions import Candidates, Cell


class Part(NamedTuple):
    """One ruling, and the rater's answer on the same dimension and candidate."""

    # Empty if the rater left this part out.
    own: list[Cell]
    ruled: list[Cell]
    note: str

    @property
    def differs(self) -> bool:
        return set(self.own) != set(self.ruled)


class Compared(NamedTuple):
    unit_id: int
    # The number of its item in the rater's list.
    number: int
    parts: list[Part]

    @property
    def differs(self) -> bool:
        return any(part.differs for part in self.parts)


def released_units(phases: Collection[Phase]) -> QuerySet[Unit]:
    """Returns the units whose rulings a release of these phases shows."""
    return Unit.objects.filter(item__phase__in=phases, item__is_check=False)


class OwnAnswers:
    def __init__(self, access: Access, phase_id: int | None = None) -> None:
        self.access, self.queue = access, Queue(access)
        self.task = Selection().task_in(access.scenario)
        self.released = list(access.scenario.phases.filter(rulings_released=True))
        self.phases = [phase for phase in self.released if phase_id in (None, phase.pk)]

    @cached_property
    def is_in_training(self) -> bool:
        return bool(self.phases and self.queue.rater and is_in_training(self.queue.rater))

    @cached_property
    def compared(self) -> list[Compared]:
        """Lists the ruled units that the rater answered: differences first, then in the rater's order."""
        if not (self.phases and self.queue.rater):
            return []
        units = released_units(self.phases)
        if self.is_in_training:
            # These rulings are the known answers of the rater's lessons.
            lessons = lessons_ahead(self.access.scenario).values("lesson_of")
            units = units.filter(~Q(item__external_id__in=lessons))
        rulings = defaultdict(list)
        for unit, *ruling in Ruling.objects.filter(unit__in=units).values_list("unit", "value", "note"):
            rulings[unit].append(ruling)
        numbers = {pk: n for n, pk in enumerate(self.queue.items().values_list("pk", flat=True), start=1)}
        candidates = candidates_by_item(self.task, item__phase__in=self.phases)
        votes = Vote.objects.filter(rater=self.queue.rater, unit__in=units, value__isnull=False)
        rows = votes.order_by("unit__message__index", "unit__start").values_list(
            "unit", "unit__item", "value"
        )
        found = [
            Compared(unit, numbers[item], self._parts(value, rulings[unit], candidates[item]))
            for unit, item, value in rows
            if unit in rulings and item in numbers
        ]
        return sorted(found, key=lambda one: (not one.differs, one.number))

    @property
    def differences(self) -> int:
        return sum(one.differs for one in self.compared)

    def _parts(self, answer: Any, rulings: list[list[Any]], candidates: Candidates) -> list[Part]:
        own, parts = self.task.cells(answer, candidates), []
        for value, note in rulings:
            ruled = self.task.cells(value, candidates)
            parts.append(Part([cell for cell in own if cell[:2] == ruled[0][:2]], ruled, note))
        return parts
