"""Lets a check behave like its anchor: the item that follows it in the rater's queue."""

from collections.abc import Collection
from typing import Any

from django.db.models import BigIntegerField, Case, OuterRef, Q, QuerySet, Subquery, When

from labeling.models import CheckPlace, Item, Phase, Rater
from scenarios.db.statements import prepared
from scenarios.models import Scenario


def places_of(scenario: Scenario, rater: Rater | None) -> QuerySet[CheckPlace]:
    """Returns the places of the rater's checks, also those in locked phases."""
    if not (scenario.checks and rater):
        return CheckPlace.objects.none()
    return CheckPlace.objects.filter(rater=rater, item__is_check=True, anchor__isnull=False)


def checks_in(places: QuerySet[CheckPlace], phases: Collection[int]) -> QuerySet[CheckPlace, Any]:
    """Returns the ids of the checks that appear in these phases, as a subquery."""
    return places.filter(anchor__phase__in=phases).values("item")


def put_into_phase(scenario: Scenario, rater: Rater | None, item: Item) -> bool:
    """Gives a loaded check the phase that it has for this rater, so that all rules on phases apply to it.

    If the rater does not get the check, it gets a locked phase, and the result is False. Never save the item.
    """
    if item.is_check:
        anchor = _anchor.first(rater, item) if scenario.checks and rater else None
        if anchor is None:
            item.phase = Phase(state=Phase.State.LOCKED)
            return False
        item.phase = anchor.phase
    return True


@prepared
def _anchor(rater: Rater, check: Item) -> QuerySet[Item]:
    place = CheckPlace.objects.filter(rater=rater, item=check, item__is_check=True)
    return Item.objects.filter(pk__in=place.values("anchor")).select_related("phase").only("phase")


def rank_with_checks(rank: Any, rater: Rater | None) -> Case:
    """Turns the expression for the items' ranks into one that puts each check just before its anchor."""
    anchor = Item.objects.filter(anchored_checks__rater=rater, anchored_checks__item=OuterRef("pk"))
    of_anchor = Subquery(anchor.order_by().annotate(rank=rank).values("rank"))
    return Case(When(is_check=True, then=of_anchor * 2), default=rank * 2 + 1, output_field=BigIntegerField())


def near(scenario: Scenario, rater: Rater | None, low: int, high: int) -> Q:
    """Selects the items within these ranks through the index of positions, if they are in import order."""
    items = scenario.items.filter(position__range=(low // 2, high // 2)).order_by().values("pk")
    checks = places_of(scenario, rater).filter(anchor__in=items).values("item")
    return Q(pk__in=items.union(checks, all=True), rank__gte=low, rank__lte=high)
