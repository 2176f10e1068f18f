"""Finds the items of a pool that have room for another rater."""

import random
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from django.db.models import Max, QuerySet

from labeling.assignment.holds import (
    expired_places,
    idle_since,
    taken_on,
)
from labeling.models import Assignment, Item, Phase, PoolRange, Rater
from labeling.phases.states import phases_of
from scenarios.db.statements import prepared
from scenarios.models import Scenario

# An arrival chooses among at least so many items, which mixes the raters even if each takes only a few.
FEWEST_CANDIDATES = 100
# With these and a rater's own places, the keys still fit into one query.
MOST_CANDIDATES = 20_000
LAST_POSITION = 2**31 - 1


@dataclass
class _Candidate:
    item: int
    # The places that nobody has, and those whose hold has expired.
    free: int
    expired: int = 0


class Search:
    """Finds the first items with room. Its time does not grow with the items that are full or far ahead."""

    def __init__(self, scenario: Scenario, rater: Rater | None, hidden: Collection[int] = ()) -> None:
        self.scenario, self.hidden = scenario, hidden
        # No rater has the key 0, so a newcomer has no places.
        self.rater_id = rater.pk if rater else 0
        self.per_item = scenario.raters_per_item or 0
        phases = phases_of(scenario)
        self.has_phases = bool(phases)
        self.open = [one for one in phases if one.state == Phase.State.OPEN and not one.is_training]
        self.undrawn = [one.pk for one in self.open if not one.is_drawn]
        self.range = _range.first(scenario)
        if self.range and self.range.phases != self.undrawn:
            self.range = None

    def has_items(self) -> bool:
        if self.has_phases:
            return Item.objects.filter(phase__in=self.open, is_check=False).exists()
        return self.scenario.items.filter(is_check=False).exists()

    def has_room(self) -> bool:
        return any(self._free(1)) or bool(self._expired())

    def narrow(self) -> None:
        """Stores where the items with room begin. Lock the scenario first."""
        if self.range is None:
            items = Item.objects.filter(phase__in=self.undrawn) if self.has_phases else self.scenario.items
            last = items.aggregate(last=Max("position", default=0))["last"]
            self.range = PoolRange(scenario=self.scenario, first=0, last=last, phases=self.undrawn)
        ahead = _in_import_order(self.scenario, self.range.first, self.range.last)
        ahead = ahead.filter(phase__in=self.undrawn) if self.has_phases else ahead
        first = _with_room(ahead, self.per_item).values_list("position", flat=True).first()
        self.range.first = self.range.last + 1 if first is None else first
        self.range.save()

    def choose(self, wanted: int) -> list[_Candidate]:
        """Chooses among the first items with room, so that items get all their votes early.

        Chance decides, so that the same people do not always rate together. Near the end, the items that lack
        most raters come first. That end begins early enough for the last raters to get full shares.
        """
        enough = (self.scenario.items_per_rater or 0) * (self.per_item + 1)
        most = max(FEWEST_CANDIDATES, min(enough, MOST_CANDIDATES))
        candidates = self.candidates(most)
        random.shuffle(candidates)
        if len(candidates) < most:
            candidates.sort(key=lambda one: (-one.free - one.expired, not one.free))
        return candidates[:wanted]

    def candidates(self, most: int) -> list[_Candidate]:
        found = self._expired()
        free = self._free(most)
        while len(found) < most and (one := next(free, None)):
            found.setdefault(one.item, one)
        return list(found.values())

    @property
    def _phases(self) -> list[Phase]:
        return [one for one in self.open if one.pk not in self.hidden]

    def _expired(self) -> dict[int, _Candidate]:
        phases = {one.pk for one in self._phases}
        if self.has_phases and not phases:
            return {}
        found: dict[int, _Candidate] = {}
        for item, phase, taken in _expired(self.scenario, idle_since(self.scenario), self.rater_id):
            if phase in phases or not self.has_phases:
                found.setdefault(item, _Candidate(item, self.per_item - taken)).expired += 1
        # An item can have too many raters, for example after an exclusion was undone.
        found = {pk: one for pk, one in found.items() if one.free + one.expired > 0}
        for one in found.values():
            one.free, one.expired = max(one.free, 0), one.expired + min(one.free, 0)
        return found

    def _free(self, most: int) -> Iterator[_Candidate]:
        """Yields each phase's first items with a free place, in the order in which they are rated."""
        first, last = (self.range.first, self.range.last) if self.range else (0, LAST_POSITION)
        parts: list[tuple[Callable[..., QuerySet[Item]], tuple[Any, ...]]] = [
            (_in_draw_order, (one,)) if one.is_drawn else (_of_phase, (self.scenario, first, last, one))
            for one in self._phases
        ]
        for build, arguments in (
            parts if self.has_phases else [(_in_import_order, (self.scenario, first, last))]
        ):
            for item, taken in _first_with_room(build, most)(self.rater_id, self.per_item, *arguments):
                yield _Candidate(item, self.per_item - taken)


def _in_import_order(scenario: Scenario, first: int, last: int) -> QuerySet[Item]:
    items = Item.objects.filter(scenario=scenario, is_check=False, position__range=(first, last))
    return items.order_by("position")


def _of_phase(scenario: Scenario, first: int, last: int, phase: Phase) -> QuerySet[Item]:
    return _in_import_order(scenario, first, last).filter(phase=phase)


def _in_draw_order(phase: Phase) -> QuerySet[Item]:
    return Item.objects.filter(phase=phase, is_check=False).order_by("draw_order", "position")


def _with_room(items: QuerySet[Item], per_item: int) -> QuerySet[Any]:
    return items.annotate(taken=taken_on("pk")).filter(taken__lt=per_item)


@cache
def _first_with_room(build: Callable[..., QuerySet[Item]], most: int) -> Callable[..., list[Any]]:
    """A prepared query's limit is fixed, so each limit has its own."""

    @prepared
    def rows(rater_id: int, per_item: int, *arguments: Any) -> QuerySet[Any, Any]:
        items = build(*arguments).exclude(pk__in=_items_of(rater_id))
        return _with_room(items, per_item).values_list("pk", "taken")[:most]

    return rows


def _items_of(rater_id: int) -> QuerySet[Assignment, Any]:
    return Assignment.objects.filter(rater=rater_id).values("item")


@prepared
def _expired(scenario: Scenario, since: datetime, rater_id: int) -> QuerySet[Assignment, Any]:
    places = expired_places(scenario, since).exclude(item__in=_items_of(rater_id))
    return (
        places.annotate(taken=taken_on("item")).order_by("item").values_list("item", "item__phase", "taken")
    )


@prepared
def _range(scenario: Scenario) -> QuerySet[PoolRange]:
    return PoolRange.objects.filter(scenario=scenario)
