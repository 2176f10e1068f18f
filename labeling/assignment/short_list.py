"""Sorts and counts a pool rater's few items in Python, with the same results as `long_list`.

Building that module's queries takes several times as long as the rest of a request, which a crowd multiplies.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils.functional import cached_property

from labeling.assignment.listing import Place, QueuedItem, State
from labeling.assignment.order import RANKED_BY, ranker
from labeling.checks.placing import place_checks
from labeling.models import Assignment, CheckPlace, Item, Phase, Rater, Vote
from scenarios.db.statements import prepared

if TYPE_CHECKING:
    from labeling.assignment.queue import Queue

# With more places than this, the database is faster.
MOST_ITEMS = 500


class Entry(NamedTuple):
    rank: int
    pk: int
    unit_count: int
    done: int
    state: str
    is_closed: bool

    @property
    def is_open(self) -> bool:
        return self.done < self.unit_count and not self.is_closed


class _Row(NamedTuple):
    rank: int
    pk: int
    unit_count: int
    # For a check, that of its anchor.
    phase: int | None


class ShortList:
    """It reads the rater's places once, so take places before using it. Votes are read for each answer."""

    def __init__(self, queue: "Queue", rater: Rater, places: Sequence[tuple[Any, ...]]) -> None:
        self.queue, self.scenario, self.rater = queue, queue.scenario, rater
        self.locked, self.closed = queue.phases_in(Phase.State.LOCKED), queue.phases_in(Phase.State.CLOSED)
        self.rank = ranker(self.scenario, queue.phases, queue.access.user)
        self.share = self._sorted(places)

    @classmethod
    def of(cls, queue: "Queue") -> "ShortList | None":
        """Returns None for a long queue, and while a split label sends votes back."""
        rater, most = queue.rater, queue.scenario.items_per_rater
        if not (most and most <= MOST_ITEMS and rater and queue.access.votes) or queue.sent_back:
            return None
        places = _places(rater)
        return cls(queue, rater, places) if len(places) <= MOST_ITEMS else None

    def entries(self) -> list[Entry]:
        votes = {item: (done, begun) for item, _phase, _is_check, done, begun in _votes(self.rater)}
        entries = []
        for rank, pk, units, phase in self._rows:
            done, begun = votes.get(pk, (0, 0))
            state = State.DONE if done == units else State.IN_PROGRESS if begun else State.NOT_STARTED
            entries.append(Entry(rank, pk, units, done, state.value, phase in self.closed))
        return entries

    def find(self, item_id: int) -> QueuedItem | None:
        rank = next((row.rank for row in self._rows if row.pk == item_id), None)
        item: QueuedItem = None if rank is None else _item.first(item_id)
        if item:
            item.rank = rank
        return item

    def progress(self) -> dict[str, int]:
        own = {row.pk for row in self._rows}
        done = sum(
            count
            for item, phase, is_check, count, _begun in _votes(self.rater)
            if phase not in self.locked and (item in own or not is_check)
        )
        return {"done": done, "total": sum(row.unit_count for row in self._rows)}

    def units_closed_unanswered(self) -> int:
        return sum(one.unit_count - one.done for one in self.entries() if one.is_closed)

    def first_open(self) -> int | None:
        return next((one.pk for one in self.entries() if one.is_open), None)

    def place_of(self, item: QueuedItem) -> Place:
        entries = self.entries()
        earlier = [one for one in entries if one.rank < item.rank]
        later = [one for one in entries if one.rank > item.rank]
        return Place(
            number=len(earlier) + 1,
            previous=earlier[-1].pk if earlier else None,
            next=later[0].pk if later else None,
            next_open=next((one.pk for one in later + earlier if one.is_open), None),
        )

    def open_after(self, item: QueuedItem, count: int) -> dict[int, Place]:
        entries = self.entries()
        ids = [None, *(one.pk for one in entries), None]
        still_open = [(number, one) for number, one in enumerate(entries, start=1) if one.is_open]
        order = sorted(still_open, key=lambda pair: pair[1].rank <= item.rank)
        following = [one.pk for _number, one in order[1:] + order[:1]]
        return {
            one.pk: Place(number, ids[number - 1], ids[number + 1], None if after == one.pk else after)
            for (number, one), after in zip(order[:count], following, strict=False)
            if one.pk != item.pk
        }

    def place_checks(self) -> None:
        if self.queue.has_checks:
            training = [phase.pk for phase in self.queue.phases if phase.is_training]
            rows = [(row.pk, row.phase) for row in self.share if row.phase not in training]
            summary = [len(rows), sum(pk for pk, _phase in rows)]
            place_checks(self.scenario, self.rater, summary, rows, self.locked, self.closed)

    @cached_property
    def _rows(self) -> list[_Row]:
        """Returns the share with its checks, ranked as by `rank_with_checks`."""
        if not self.queue.has_checks:
            return self.share
        self.place_checks()
        checks = [row._replace(rank=row.rank * 2) for row in self._sorted(_checks(self.rater))]
        return sorted(checks + [row._replace(rank=row.rank * 2 + 1) for row in self.share])

    def _sorted(self, rows: Sequence[tuple[Any, ...]]) -> list[_Row]:
        return sorted(
            _Row(self.rank(*ranked_by), pk, units, phase)
            for pk, units, phase, *ranked_by in rows
            if phase not in self.locked
        )


def _columns(ranked: str) -> list[str]:
    return ["item", "item__unit_count", *(f"{ranked}__{name}" for name in ("phase", *RANKED_BY))]


@prepared
def _places(rater: Rater) -> QuerySet[Assignment, tuple[Any, ...]]:
    places = Assignment.objects.filter(rater=rater, item__is_check=False)
    return places.values_list(*_columns("item"))[: MOST_ITEMS + 1]


@prepared
def _checks(rater: Rater) -> QuerySet[CheckPlace, tuple[Any, ...]]:
    places = CheckPlace.objects.filter(rater=rater, item__is_check=True, anchor__isnull=False)
    return places.values_list(*_columns("anchor"))


@prepared
def _votes(rater: Rater) -> QuerySet[Vote, tuple[Any, ...]]:
    """Counts the complete votes on each item, and those with any answer."""
    votes = Vote.objects.filter(rater=rater)
    by_item = votes.values_list("unit__item", "unit__item__phase", "unit__item__is_check")
    return by_item.annotate(done=Count("pk", filter=Q(is_done=True)), begun=Count("value"))


@prepared
def _item(item_id: int) -> QuerySet[Item]:
    return Item.objects.filter(pk=item_id).select_related("phase")
