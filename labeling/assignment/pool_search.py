"""Finds the items of a pool that have room for another rater."""

import random
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Max, QuerySet

from labeling.assignment.holds import expired_places, idle_since, taken_places
from labeling.models import Assignment, Item, Phase, PoolRange, Rater
from labeling.phases.states import phases_of
from scenarios.db.statements import prepared
from scenarios.models import Scenario

# An arrival chooses among at least so many items, which mixes the raters even if each takes only a few.
FEWEST_CANDIDATES = 100
# With these and a rater's own places, the keys still fit into one query.
MOST_CANDIDATES = 20_000
# A search reads so many more items than it wants, because some of the first are full.
SPARE_ITEMS = 50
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
        positions = (position for _item, position, _free in _with_room(ahead, self.per_item, 1))
        self.range.first = next(positions, self.range.last + 1)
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
        places = _expired(self.scenario, idle_since(self.scenario), self.rater_id)
        expired = Counter(item for item, phase in places if phase in phases or not self.has_phases)
        taken = _count_taken(list(expired))
        found = {pk: _Candidate(pk, self.per_item - taken[pk], count) for pk, count in expired.items()}
        # An item can have too many raters, for example after an exclusion was undone.
        found = {pk: one for pk, one in found.items() if one.free + one.expired > 0}
        for one in found.values():
            one.free, one.expired = max(one.free, 0), one.expired + min(one.free, 0)
        return found

    def _free(self, most: int) -> Iterator[_Candidate]:
        """Yields each phase's items with a free place in the order of rating. `most` will be wanted."""
        first, last = (self.range.first, self.range.last) if self.range else (0, LAST_POSITION)
        in_range = _in_import_order(self.scenario, first, last)
        parts = [_in_draw_order(one) if one.is_drawn else in_range.filter(phase=one) for one in self._phases]
        own = {item for (item,) in _own_items(self.rater_id)}
        for items in parts if self.has_phases else [in_range]:
            for item, _position, free in _with_room(items, self.per_item, most):
                if item not in own:
                    yield _Candidate(item, free)


def _in_import_order(scenario: Scenario, first: int, last: int) -> QuerySet[Item]:
    items = Item.objects.filter(scenario=scenario, is_check=False, position__range=(first, last))
    return items.order_by("position")


def _in_draw_order(phase: Phase) -> QuerySet[Item]:
    return Item.objects.filter(phase=phase, is_check=False).order_by("draw_order", "position")


def _with_room(items: QuerySet[Item], per_item: int, wanted: int) -> Iterator[tuple[int, int, int]]:
    """Yields the id, the position and the free places of each item that has any, in the query's order.

    A subquery for each item would be shorter. But when a crowd arrives, PostgreSQL's statistics are those of
    an almost empty table, and it would read all places once for each item.
    """
    start, size = 0, wanted + SPARE_ITEMS
    while True:
        rows = list(items.values_list("pk", "position")[start : start + size])
        taken = _count_taken([pk for pk, _position in rows])
        yield from ((pk, position, per_item - taken[pk]) for pk, position in rows if taken[pk] < per_item)
        if len(rows) < size:
            return
        start, size = start + size, min(size * 4, MOST_CANDIDATES)


def _count_taken(item_ids: list[int]) -> Counter[int]:
    taken: Counter[int] = Counter()
    for start in range(0, len(item_ids), MOST_CANDIDATES):
        taken.update(
            taken_places()
            .filter(item__in=item_ids[start : start + MOST_CANDIDATES])
            .values_list("item", flat=True)
        )
    return taken


def _items_of(rater_id: int) -> QuerySet[Assignment, Any]:
    return Assignment.objects.filter(rater=rater_id).values("item")


@prepared
def _own_items(rater_id: int) -> QuerySet[Assignment, tuple[int]]:
    return _items_of(rater_id).values_list("item")


@prepared
def _expired(scenario: Scenario, since: datetime, rater_id: int) -> QuerySet[Assignment, Any]:
    places = expired_places(scenario, since).exclude(item__in=_items_of(rater_id))
    return places.order_by("item").values_list("item", "item__phase")


@prepared
def _range(scenario: Scenario) -> QuerySet[PoolRange]:
    return PoolRange.objects.filter(scenario=scenario)
