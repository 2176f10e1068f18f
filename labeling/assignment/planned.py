"""Marks assignments as served, and hands over those that their raters have left unfinished."""

from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from labeling.assignment.holds import check_place_is_not_gone, is_finished
from labeling.assignment.sharing import assignable_raters, items_to_share, redistribute
from labeling.models import Assignment, CheckPlace, PendingShareOut, Phase, Rater, Vote
from labeling.study import StudyItems
from scenarios.access import Access, lock_scenario
from scenarios.db.statements import prepared, update
from scenarios.db.transactions import take_turns_on, write_transaction
from scenarios.errors import NotFound
from scenarios.grants import Can
from scenarios.models import Scenario

# It does not say why, because the reason for an exclusion is for managers only.
NO_MORE_ITEMS = gettext_lazy(
    "There are no more items for you in this study. Thank you for your work! Your answers are kept. If you "
    "have questions, please ask the study’s managers."
)


def claim(rater: Rater, item_id: int) -> Assignment:
    """Marks the item as served to the rater, so that it is never moved to another rater.

    Call it with an exclusive or shared lock on the item, which keeps the number of raters per item right.
    """
    assignment = _assignment.first(rater, item_id)
    if rater.is_excluded and not (assignment and assignment.is_served):
        raise NotFound(str(NO_MORE_ITEMS))
    if assignment is None:
        # The setting is read again, because the distribution may have changed since the request began.
        if _check_place(rater, item_id) or _for_all(rater, item_id):
            return Assignment.objects.create(rater=rater, item_id=item_id)
        check_place_is_not_gone(rater, item_id)
        raise NotFound(_("This item is not assigned to you."))
    if not assignment.is_served:
        if _has_enough_raters(rater, item_id):
            raise NotFound(_("This item is not assigned to you."))
        assignment.is_served = True
        update(assignment, "is_served")
    return assignment


@prepared
def _assignment(rater: Rater, item_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(rater=rater, item=item_id)


@prepared
def _check_place(rater: Rater, item_id: int) -> QuerySet[CheckPlace]:
    return CheckPlace.objects.filter(rater=rater, item=item_id)


@prepared
def _for_all(rater: Rater, item_id: int) -> QuerySet[Scenario, tuple[int]]:
    return Scenario.objects.filter(raters=rater, raters_per_item=None, items=item_id).values_list("pk")


def _has_enough_raters(rater: Rater, item_id: int) -> bool:
    """Says whether a share-out that has not reached the item yet will remove its unserved assignments."""
    if not _pending_share_out(rater):
        return False
    scenario = Scenario.objects.get(raters=rater)
    common = items_to_share(scenario).values("pk")[: scenario.common_items]
    for_all = Q(pk__in=common) | Q(phase__purpose=Phase.Purpose.TRAINING)
    if scenario.raters_per_item is None or scenario.items.filter(for_all, pk=item_id).exists():
        return False
    # The lock on the item is shared, so two raters could otherwise both become its last one.
    take_turns_on(f"item {item_id}")
    served = Assignment.objects.filter(item=item_id, is_served=True, is_given_up=False)
    return served.count() >= scenario.raters_per_item


@prepared
def _pending_share_out(rater: Rater) -> QuerySet[PendingShareOut]:
    return PendingShareOut.objects.filter(scenario__raters=rater)


def claim_voted_items(rater: Rater) -> None:
    """Assigns to a member the items on which votes were imported for them."""
    voted = Vote.objects.holding_work().filter(rater=rater).values_list("unit__item", flat=True).distinct()
    rater.assignments.filter(item__in=voted).update(is_served=True)
    Assignment.objects.bulk_create(
        (Assignment(rater=rater, item_id=item_id) for item_id in voted), ignore_conflicts=True
    )


def left_unfinished(scenario: Scenario) -> QuerySet[Assignment]:
    """Returns the unfinished assignments of people who are no longer assessors, or are deactivated.

    It returns the finished assignments of excluded people too, since their votes do not count.
    Their items have been served, so they are not reassigned automatically, except in a pool.
    """
    if not scenario.shares_out_items or scenario.has_pool:
        return Assignment.objects.none()
    former_assessors = scenario.raters.exclude(pk__in=assignable_raters(scenario))
    common = items_to_share(scenario).values("pk")[: scenario.common_items]
    seats = Assignment.objects.filter(rater__in=former_assessors, is_given_up=False).exclude(item__in=common)
    seats = seats.filter(item__is_check=False)
    seats = seats.exclude(item__phase__state=Phase.State.CLOSED)
    seats = seats.exclude(item__phase__purpose=Phase.Purpose.CORPUS)
    return StudyItems([scenario]).items(seats, "item").filter(~is_finished() | Q(rater__is_excluded=True))


@dataclass(frozen=True)
class HandOver:
    """The numbers of items that got the raters they lacked, and that wait for another rater to join."""

    reassigned: int
    waiting: int


def hand_over_unfinished(access: Access) -> HandOver:
    access.require(Can.EDIT)
    with write_transaction():
        scenario = lock_scenario(access.scenario)
        Assignment.objects.filter(pk__in=left_unfinished(scenario).values("pk")).update(is_given_up=True)
        lacking, waiting = _lacking_raters(scenario)
        redistribute(scenario)
    return HandOver(reassigned=len(lacking - waiting), waiting=len(waiting))


def _lacking_raters(scenario: Scenario) -> tuple[set[int], set[int]]:
    """Returns the handed-over items that have too few raters, and those that the team is too small for."""
    given_up = Assignment.objects.filter(rater__scenario=scenario, is_given_up=True).values("item")
    raters, wanted = assignable_raters(scenario), scenario.raters_per_item or 0
    held = Q(assignments__is_given_up=False)
    by_former = Q(assignments__is_served=True, assignments__rater__in=scenario.raters.exclude(pk__in=raters))
    items = scenario.items.filter(pk__in=given_up).exclude(phase__state=Phase.State.CLOSED)
    counted = (
        items.exclude(phase__purpose=Phase.Purpose.CORPUS)
        .alias(
            held=Count("assignments", filter=held), by_former=Count("assignments", filter=held & by_former)
        )
        .values_list("pk", flat=True)
    )
    return set(counted.filter(held__lt=wanted)), set(counted.filter(by_former__lt=wanted - raters.count()))


def take_seats_back(rater: Rater) -> None:
    """Gives a returning rater their reassigned items back, if they have an answer or a note on them."""
    given_up = rater.assignments.filter(is_given_up=True)
    given_up.exclude(item__in=Vote.objects.holding_work().filter(rater=rater).values("unit__item")).delete()
    given_up.update(is_given_up=False)


def take_finished_seats_back(rater: Rater) -> None:
    """Lets the finished items of a former assessor count again, after their exclusion was undone."""
    finished = rater.assignments.filter(is_finished(), is_given_up=True)
    Assignment.objects.filter(pk__in=finished.values("pk")).update(is_given_up=False)
