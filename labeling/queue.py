"""One person's items, in their order, with how far they are."""

from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models import Case, Count, F, OuterRef, QuerySet, Subquery, Sum, Value, When
from django.db.models.functions import MD5, Cast, Coalesce, Concat
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from labeling.models import Item, Rater, Vote
from labeling.raters import rater_of
from scenarios.access import Access
from scenarios.errors import NotFound
from scenarios.models import Order
from scenarios.shapes import in_language

# An Item with the annotations of a queue.
QueuedItem = Any


class State(models.TextChoices):
    NOT_STARTED = "not_started", gettext_lazy("Not begun")
    IN_PROGRESS = "in_progress", gettext_lazy("In progress")
    DONE = "done", gettext_lazy("Done")


@dataclass(frozen=True)
class Place:
    """Where an item stands in the queue, and the ids of the items around it."""

    number: int
    previous: int | None
    next: int | None
    next_open: int | None


class Queue:
    def __init__(self, access: Access) -> None:
        self.access = access
        self.scenario = access.scenario
        self.rater: Rater | None = rater_of(access)

    def items(self) -> QuerySet[QueuedItem]:
        """Each with `rank`, `done` and `state`."""
        votes = self._done_votes().filter(unit__item=OuterRef("pk"))
        done = Coalesce(Subquery(votes.values("rater").annotate(n=Count("pk")).values("n")), 0)
        state = Case(
            When(done=F("unit_count"), then=Value(State.DONE.value)),
            When(done=0, then=Value(State.NOT_STARTED.value)),
            default=Value(State.IN_PROGRESS.value),
        )
        return self._ranked().annotate(done=done, state=state).only("label", "unit_count", "form")

    def item(self, item_id: int) -> QueuedItem:
        item = self._ranked().filter(pk=item_id).first()
        if item is None:
            raise NotFound(_("This item is not among yours."))
        return item

    def progress(self) -> dict[str, int]:
        total = self.scenario.items.aggregate(total=Sum("unit_count", default=0))["total"]
        return {"done": self._done_votes().count(), "total": total}

    def first_open(self) -> int | None:
        return _first_id(self._open())

    def place_of(self, item: QueuedItem) -> Place:
        rank = item.rank
        earlier = self._ranked().filter(rank__lt=rank)
        return Place(
            number=earlier.count() + 1,
            previous=_first_id(earlier.reverse()),
            next=_first_id(self._ranked().filter(rank__gt=rank)),
            next_open=_first_id(self._open().filter(rank__gt=rank))
            or _first_id(self._open().filter(rank__lt=rank)),
        )

    def _ranked(self) -> QuerySet[QueuedItem]:
        rank: models.Expression | F = F("position")
        if self.scenario.order == Order.RANDOM:
            # A hash gives each person an order of their own, which new items do not disturb.
            rank = MD5(Concat(Value(f"{self.access.user.pk}:"), Cast("pk", models.CharField())))
        return self.scenario.items.annotate(rank=rank).order_by("rank")

    def _open(self) -> QuerySet[QueuedItem]:
        return self.items().filter(done__lt=F("unit_count"))

    def _done_votes(self) -> QuerySet[Vote]:
        return Vote.objects.done().filter(rater=self.rater)


def title_of(item: Item, number: int) -> str:
    """What a rater sees an item called. The import's id is never part of it."""
    if item.label:
        return in_language(item.label)
    return (_("Item %(number)d") if item.form == Item.Form.TEXT else _("Conversation %(number)d")) % {
        "number": number
    }


def _first_id(items: QuerySet[QueuedItem]) -> int | None:
    return items.values_list("pk", flat=True).first()
