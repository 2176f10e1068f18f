"""Lets the database sort and count a queue, which may have a million items."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

from django.db.models import (
    Case,
    Count,
    Exists,
    F,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Sum,
    Value,
    When,
)
from django.db.models.functions import Coalesce

# That of functools holds a lock, as `scenarios.db.transactions` explains.
from django.utils.functional import cached_property

from labeling.assignment.listing import Place, QueuedItem, State
from labeling.assignment.order import rank_of_items
from labeling.checks.mixing import checks_in, near, places_of, rank_with_checks
from labeling.checks.placing import place_checks, summary_of
from labeling.models import CheckPlace, Item, Phase, Unit, Vote
from scenarios.models import Order

if TYPE_CHECKING:
    from labeling.assignment.queue import Queue

Query = QuerySet[Any, Any]
# With checks, a queue in import order looks for the next items within so many ranks first.
NEAR_RANKS = 400


def _built_once(build: Callable[["LongList"], Query]) -> Callable[["LongList"], Query]:
    """Reuses a query, but not its rows. With checks, building it takes longer than running it."""

    @wraps(build)
    def reusing(items: "LongList") -> Query:
        key = build, items.queue.is_excluded, *items.queue.phases_in(Phase.State.LOCKED)
        if key not in items._queries:
            items._queries[key] = build(items)
        return items._queries[key].all()

    return reusing


class LongList:
    def __init__(self, queue: "Queue") -> None:
        self.queue, self.access, self.scenario, self.rater = queue, queue.access, queue.scenario, queue.rater
        self._queries: dict[Any, Query] = {}

    def items(self) -> QuerySet[QueuedItem]:
        votes = self._done_votes().filter(unit__item=OuterRef("pk"))
        done = Coalesce(Subquery(votes.values("rater").annotate(n=Count("pk")).values("n")), 0)
        begun = Vote.objects.filter(rater=self.rater, unit__item=OuterRef("pk"), value__isnull=False)
        state = Case(
            When(done=F("unit_count"), then=Value(State.DONE.value)),
            When(Exists(begun), then=Value(State.IN_PROGRESS.value)),
            default=Value(State.NOT_STARTED.value),
        )
        return self._ranked().annotate(done=done, state=state).only("label", "unit_count", "form", "phase")

    def open_items(self) -> QuerySet[QueuedItem]:
        return self.items().filter(done__lt=F("unit_count")).exclude(self._is_closed())

    def closed_among(self, item_ids: list[int]) -> set[int]:
        return set(Item.objects.filter(self._is_closed(), pk__in=item_ids).values_list("pk", flat=True))

    def entries(self) -> QuerySet[QueuedItem]:
        return self.items()

    def find(self, item_id: int) -> QueuedItem | None:
        return self._ranked().filter(pk=item_id).select_related("phase").first()

    def progress(self) -> dict[str, int]:
        total = self._own().aggregate(total=Sum("unit_count", default=0))["total"]
        unseen = self.scenario.items.checks().exclude(pk__in=self._shown_checks())
        done = self._done_votes().exclude(unit__in=Unit.objects.filter(item__in=unseen))
        if locked := self.queue.phases_in(Phase.State.LOCKED):
            done = done.exclude(unit__item__phase__in=locked)
        return {"done": done.count(), "total": total}

    def units_closed_unanswered(self) -> int:
        items = self.items().filter(self._is_closed())
        return items.aggregate(left=Sum(F("unit_count") - F("done"), default=0))["left"]

    def first_open(self) -> int | None:
        return _first_id(self._sent_back_items()) or _first_id(self.open_items())

    def place_of(self, item: QueuedItem) -> Place:
        rank = item.rank
        earlier, open_items = self._ranked().filter(rank__lt=rank), self._open_from(item)
        return Place(
            number=earlier.count() + 1,
            previous=self._nearest_id(earlier.reverse(), rank),
            next=self._nearest_id(self._ranked().filter(rank__gt=rank), rank),
            next_open=self._nearest_id(open_items.filter(rank__gt=rank), rank)
            or _first_id(open_items.filter(rank__lt=rank)),
        )

    def open_after(self, item: QueuedItem, count: int) -> dict[int, Place]:
        ranks = self._open_from(item).values_list("pk", "rank")
        later = self._nearest(ranks.filter(rank__gt=item.rank), item.rank, count + 1)
        earlier = list(ranks.filter(rank__lte=item.rank)[: count + 1 - len(later)])
        order = [pk for pk, _rank in later + earlier]
        next_open = dict(zip(order, order[1:] + order[:1], strict=True))
        around = self._neighbours(later) | self._neighbours(earlier)
        return {
            pk: Place(*around[pk], next_open=None if next_open[pk] == pk else next_open[pk])
            for pk in order[:count]
            if pk != item.pk and pk in around
        }

    def _neighbours(self, run: list[tuple[int, int]]) -> dict[int, tuple[int, int | None, int | None]]:
        """Returns the number, previous id and next id of all items within a sorted run of (id, rank)."""
        if not run:
            return {}
        first, last = run[0][1], run[-1][1]
        earlier = self._ranked().filter(rank__lt=first)
        between = self._near(first, last) or Q(rank__gte=first, rank__lte=last)
        within = list(self._ranked().filter(between).values_list("pk", flat=True))
        later = self._ranked().filter(rank__gt=last)
        ids = [self._nearest_id(earlier.reverse(), first), *within, self._nearest_id(later, last)]
        start = earlier.count() + 1
        return {pk: (start + n, ids[n], ids[n + 2]) for n, pk in enumerate(within)}

    def _nearest(self, rows: QuerySet[QueuedItem, Any], rank: int, count: int) -> list[Any]:
        """Returns the first rows of a query whose order leads away from this rank."""
        if nearby := self._near(rank - NEAR_RANKS, rank + NEAR_RANKS):
            found = list(rows.filter(nearby)[:count])
            if len(found) == count:
                return found
        return list(rows[:count])

    def _nearest_id(self, items: QuerySet[QueuedItem], rank: int) -> int | None:
        return next(iter(self._nearest(items.values_list("pk", flat=True), rank, 1)), None)

    def _near(self, low: int, high: int) -> Q | None:
        """Checks keep the database from sorting by its index, so it is given few items to sort."""
        if self.queue.has_checks and self.scenario.order == Order.FIXED and not self.queue.phases:
            return near(self.scenario, self.rater, low, high)
        return None

    @cached_property
    def _places(self) -> QuerySet[CheckPlace]:
        return self.place_checks()

    def place_checks(self) -> QuerySet[CheckPlace]:
        """Brings the places of the rater's checks up to date, and returns them."""
        if not (self.queue.has_checks and self.rater):
            return CheckPlace.objects.none()
        if self.queue.is_excluded:
            opened = self.rater.assignments.filter(is_served=True).values("item")
            return places_of(self.scenario, self.rater).filter(item__in=opened)
        training = [phase.pk for phase in self.queue.phases if phase.is_training]
        share = self._share().exclude(phase__in=training).annotate(rank=self._rank()).order_by("rank")
        locked, closed = self.queue.phases_in(Phase.State.LOCKED), self.queue.phases_in(Phase.State.CLOSED)
        rows = share.values_list("pk", "phase")
        place_checks(self.scenario, self.rater, summary_of(share), rows, locked, closed)
        return places_of(self.scenario, self.rater)

    @_built_once
    def _shown_checks(self) -> QuerySet[CheckPlace, Any]:
        return self._places.exclude(anchor__phase__in=self.queue.phases_in(Phase.State.LOCKED)).values("item")

    def _is_closed(self) -> Q:
        closed = self.queue.phases_in(Phase.State.CLOSED)
        return Q(phase__in=closed) | Q(pk__in=checks_in(self._places, closed))

    @_built_once
    def _own(self) -> QuerySet[Item]:
        """Returns the rater's share with their checks."""
        if not self.queue.has_checks:
            return self._share()
        if self.scenario.shares_out_items or self.queue.is_excluded:
            share, checks = self._share().order_by().values("pk"), self._shown_checks()
            return Item.objects.filter(pk__in=share.union(checks, all=True))
        items = self.scenario.items.exclude(phase__in=self.queue.phases_in(Phase.State.LOCKED))
        return items.filter(Q(is_check=False) | Q(pk__in=self._shown_checks()))

    @_built_once
    def _share(self) -> QuerySet[Item]:
        """Returns the rater's items outside locked phases. An evaluation viewer gets all such items."""
        # Without the scenario in the query, SQLite sorts a rater's few places instead of reading all items.
        has_places = self.scenario.has_pool and self.access.votes and self.rater
        items = Item.objects.all() if has_places else self.scenario.items.all()
        items = items.exclude(phase__in=self.queue.phases_in(Phase.State.LOCKED))
        # With a subquery, the items can be counted in their index, which does not have `is_check`.
        items = items.exclude(pk__in=self.scenario.items.checks().values("pk"))
        if self.queue.is_excluded:
            return items.filter(assignments__rater=self.rater, assignments__is_served=True)
        if self.scenario.shares_out_items and self.access.votes:
            return items.filter(assignments__rater=self.rater)
        return items

    @_built_once
    def _ranked(self) -> QuerySet[QueuedItem]:
        rank = rank_with_checks(self._rank(), self.rater) if self.queue.has_checks else self._rank()
        return self._own().annotate(rank=rank).order_by("rank")

    def _rank(self) -> Any:
        return rank_of_items(self.scenario, self.queue.phases, self.access.user)

    def _sent_back_items(self) -> QuerySet[QueuedItem]:
        return self._ranked().filter(pk__in=self.queue.sent_back.of(self.rater).values("unit__item"))

    def _open_from(self, item: Item) -> QuerySet[QueuedItem]:
        """Returns the items that can follow this one. An item that was sent back leads to the others."""
        if self.queue.sent_back:
            sent_back = self._sent_back_items()
            if sent_back.filter(pk=item.pk).exists() and sent_back.exclude(pk=item.pk).exists():
                return sent_back
        return self.open_items()

    def _done_votes(self) -> QuerySet[Vote]:
        """Returns the rater's complete votes, without those that were sent back to them."""
        votes = Vote.objects.done().filter(rater=self.rater)
        if self.queue.sent_back and self.rater and self.rater.has_work:
            return votes.filter(~self.queue.sent_back.condition)
        return votes


class AllItems(LongList):
    """Every item in import order, for a preview."""

    def _own(self) -> QuerySet[Item]:
        return self.scenario.items.all()

    def _rank(self) -> Any:
        return F("position")


def _first_id(items: QuerySet[QueuedItem]) -> int | None:
    return items.values_list("pk", flat=True).first()
