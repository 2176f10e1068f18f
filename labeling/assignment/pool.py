"""Lets raters take their items from a pool, so that each item gets its votes from whoever comes."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from django.db.models import Count, QuerySet
from django.utils import timezone

from labeling.assignment.holds import (
    expired_holds,
    expired_places,
    give_away,
    hold_of,
    idle_since,
    is_finished,
    lost_items,
    of_the_pool,
)
from labeling.assignment.pool_changes import UNSERVED
from labeling.assignment.pool_search import Search
from labeling.assignment.raters import rater_of
from labeling.checks.pausing import why_paused
from labeling.consent.agreements import needs_consent
from labeling.consent.questions import needs_answers
from labeling.items.locks import lock_items, take_turn_of
from labeling.models import Assignment, Hold, Item, Participant, Phase, Rater
from labeling.training.gate import Gate
from scenarios.access import Access, lock_scenario
from scenarios.db.statements import insert_rows, prepared
from scenarios.db.transactions import write_transaction
from scenarios.models import Scenario
from scenarios.status import why_voting_is_closed


def workers_needed(items: int, raters_per_item: int, items_per_rater: int) -> int:
    """Returns how many raters have to finish. Nobody rates an item twice, so a small pool needs more."""
    return max(raters_per_item, -(-items * raters_per_item // items_per_rater)) if items else 0


def has_free_places(scenario: Scenario, rater: Rater | None = None) -> bool:
    """Says whether an open phase has a place that a newcomer, or this rater, could take."""
    return scenario.has_pool and Search(scenario, rater).has_room()


def is_full_for(access: Access, rater: Rater | None) -> bool:
    """Says whether the rater has no place, and cannot get one because others have them all."""
    if not (access.scenario.has_pool and access.votes and rater) or rater.is_excluded:
        return False
    if _any_place(rater):
        return False
    search = Search(access.scenario, rater)
    return not search.has_room() and search.has_items()


def can_take_places(access: Access, rater: Rater | None) -> bool:
    """Says whether `take_places` would give the rater more items. It changes nothing."""
    scenario = access.scenario
    if not (scenario.has_pool and access.votes and rater and _may_work(access, rater)):
        return False
    if not _wanted_by(scenario, rater):
        return False
    return Search(scenario, rater, Gate.of(scenario, rater).hidden).has_room()


def take_places(access: Access, *, waits_for_answers: bool = True) -> int:
    """Gives the caller the items that they are due, and returns how many. It can be called at any time."""
    if not access.scenario.has_pool or not (rater := rater_of(access)):
        return 0
    if waits_for_answers and needs_answers(access):
        return 0
    # Most requests end here, without a lock.
    if not can_take_places(access, rater):
        _accept_shortage(access, rater)
        return 0
    with write_transaction():
        take_turn_of(rater)
        scenario = lock_scenario(access.scenario)
        rater = scenario.raters.counted().filter(pk=rater.pk, is_assessor=True).first()
        if not (scenario.has_pool and rater and (wanted := _wanted_by(scenario, rater))):
            return 0
        return _take(scenario, rater, wanted)


def _accept_shortage(access: Access, rater: Rater) -> None:
    """Ends the search for replacements, so that a guest who has their completion code gets no more work."""
    if _is_short(rater) and _may_work(access, rater):
        with write_transaction():
            Hold.objects.filter(rater=rater).update(is_short=False)


def _is_short(rater: Rater) -> bool:
    return bool((hold := hold_of(rater)) and hold.is_short)


def _may_work(access: Access, rater: Rater) -> bool:
    if needs_consent(access):
        return False
    return not (
        rater.is_excluded or why_voting_is_closed(access.scenario) or why_paused(access.scenario, rater)
    )


def _wanted_by(scenario: Scenario, rater: Rater) -> int:
    """Returns how many places the rater may take now.

    Everyone takes places once, and replaces those that were given away. A member who has finished also goes
    on up to `items_per_rater`. A guest does not, because they were paid for what they got.
    """
    held = sum(count for _rater, count in _count_of_held(rater))
    missing = max(0, (scenario.items_per_rater or 0) - held)
    guest = _guest.first(rater.user_id) if missing and rater.user_id else None
    if not missing or (guest and guest.outcome):
        return 0
    if not held or _is_short(rater):
        return missing
    if guest:
        return 0
    not_open = [Phase.State.LOCKED, Phase.State.CLOSED]
    unfinished = _held(rater).exclude(item__phase__state__in=not_open).filter(~is_finished())
    return 0 if unfinished.exists() else missing


def _held(rater: Rater) -> QuerySet[Assignment]:
    places = of_the_pool(Assignment.objects.filter(rater=rater))
    return places.exclude(is_served=False, item__phase__state=Phase.State.CLOSED)


@prepared
def _count_of_held(rater: Rater) -> QuerySet[Assignment, Any]:
    return _held(rater).values_list("rater").annotate(Count("pk"))


@prepared
def _any_place(rater: Rater) -> QuerySet[Assignment, tuple[int]]:
    return of_the_pool(Assignment.objects.filter(rater=rater)).values_list("pk")[:1]


@prepared
def _guest(user_id: int) -> QuerySet[Participant]:
    return Participant.objects.filter(user=user_id)


def _take(scenario: Scenario, rater: Rater, wanted: int) -> int:
    search = Search(scenario, rater, Gate.of(scenario, rater).hidden)
    search.narrow()
    chosen = search.choose(wanted)
    if contested := [one.item for one in chosen if not one.free]:
        # A rater may be saving a decision on one of these, which renews their hold.
        lock_items(Item.objects.filter(pk__in=contested))
        holders = _expired_by_item(expired_places(scenario).filter(item__in=contested))
        if len(holders) < len(contested):
            return _take(scenario, rater, wanted)
        give_away((raters[0], item) for item, raters in holders.items())
    items = sorted(one.item for one in chosen)
    insert_rows(Assignment, [{"rater": rater.pk, "item": item, **UNSERVED} for item in items])
    if items:
        lost = sorted({*lost_items(rater)} - {*items})
        Hold(rater_id=rater.pk, active_at=timezone.now(), lost=lost).save()
    if _spent_holds(scenario, since := idle_since(scenario)):
        _spent_holds.build(scenario, since).update(is_finished=True)
    return len(items)


@prepared
def _spent_holds(scenario: Scenario, since: datetime) -> QuerySet[Hold]:
    """Returns the expired holds that have no unfinished place."""
    return expired_holds(scenario, since).exclude(rater__in=expired_places(scenario, since).values("rater"))


def _expired_by_item(places: QuerySet[Assignment]) -> dict[int, list[int]]:
    """Returns each item's raters, first the one who would lose least."""
    by_item: dict[int, list[int]] = defaultdict(list)
    for item, rater in places.order_by("is_served", "reached", "pk").values_list("item", "rater"):
        by_item[item].append(rater)
    return by_item
