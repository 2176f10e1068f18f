"""Who has a place in a pool, when a hold expires, and what becomes of a place that goes to someone else.

A place is an assignment. An expired one stays its rater's until an arrival takes it, so nothing has to run
when a hold expires.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_lazy

from labeling.models import Assignment, Hold, Participant, Phase, Rater, Trainee, Vote
from labeling.voting.write import LOOKUP_BATCH, keep_dropped
from scenarios.db.statements import prepared, update
from scenarios.errors import Conflict
from scenarios.models import Scenario

# The code of the refusal, and the reason in the history.
PLACE_GONE = "place_gone"
GONE_TO_SOMEONE_ELSE = gettext_lazy(
    "This item has gone to someone else while you were away. Your decisions on it are kept in the history, "
    "but do not count. Your finished items still count."
)


def taken_places() -> QuerySet[Assignment]:
    return Assignment.objects.filter(is_given_up=False, rater__is_excluded=False)


def taken_on(item: str) -> Coalesce:
    """Counts the taken places of the item that the outer query's field names."""
    places = taken_places().filter(item=OuterRef(item)).values("item")
    return Coalesce(Subquery(places.annotate(n=Count("pk")).values("n")), 0)


def of_the_pool(places: QuerySet[Assignment]) -> QuerySet[Assignment]:
    """Leaves out checks and training, which come on top of a rater's places, and the corpus."""
    others = [Phase.Purpose.TRAINING, Phase.Purpose.CORPUS]
    return places.filter(item__is_check=False).exclude(item__phase__purpose__in=others)


def is_finished() -> Q:
    """Returns a filter for assignments whose rater has answered every unit."""
    votes = Vote.objects.done().filter(rater=OuterRef("rater"), unit__item=OuterRef("item"))
    done = Coalesce(Subquery(votes.values("rater").annotate(n=Count("pk")).values("n")), 0)
    return Q(item__unit_count__lte=done)


def is_kept() -> Q:
    """Returns a filter for places that never go to someone else.

    A guest who has completed the study keeps theirs, even after a split or a new dimension. Otherwise votes
    that were paid for would move to the history.
    """
    completed = Participant.objects.filter(
        user=OuterRef("rater__user"), outcome=Participant.Outcome.COMPLETED
    )
    return Q(Exists(completed)) | is_finished()


def has_left() -> Q:
    """Returns a filter for rows whose `rater` can no longer vote."""
    failed = Trainee.objects.filter(rater=OuterRef("rater"), outcome=Trainee.Outcome.FAILED)
    return Q(rater__is_assessor=False) | Q(rater__user=None) | Q(Exists(failed))


def idle_since(scenario: Scenario) -> datetime:
    """A hold has expired if its last activity was before this time."""
    return timezone.now() - timedelta(seconds=scenario.hold_seconds)


def expired_holds(scenario: Scenario, since: datetime | None = None) -> QuerySet[Hold]:
    is_idle = Q(active_at__lt=since or idle_since(scenario))
    return Hold.objects.filter(is_idle | has_left(), rater__scenario=scenario, is_finished=False)


def expired_places(scenario: Scenario, since: datetime | None = None) -> QuerySet[Assignment]:
    places = taken_places().filter(rater__in=expired_holds(scenario, since).values("rater"))
    return of_the_pool(places).filter(~is_kept())


def renew_hold(scenario: Scenario, rater: Rater) -> None:
    """Notes the rater's activity. Without a pool, it makes no query."""
    if scenario.has_pool:
        update(Hold(rater_id=rater.pk, active_at=timezone.now()), "active_at", "is_finished")


def lost_items(rater: Rater | None) -> list[int]:
    return hold.lost if rater and (hold := hold_of(rater)) else []


def hold_of(rater: Rater) -> Hold | None:
    return _hold.first(rater)


@prepared
def _hold(rater: Rater) -> QuerySet[Hold]:
    return Hold.objects.filter(rater=rater)


def check_place_is_not_gone(rater: Rater, item_id: int) -> None:
    if item_id in lost_items(rater):
        raise Conflict(str(GONE_TO_SOMEONE_ELSE), code=PLACE_GONE)


def give_away(places: Iterable[tuple[int, int]]) -> None:
    """Takes each (rater, item) from its rater. Lock the scenario and the items first.

    Answers on a part of the item move to the history. Otherwise those units would get a vote too many.
    """
    by_rater: dict[int, list[int]] = defaultdict(list)
    for rater_id, item_id in places:
        by_rater[rater_id].append(item_id)
    for rater_id, item_ids in sorted(by_rater.items()):
        for start in range(0, len(item_ids), LOOKUP_BATCH):
            some = item_ids[start : start + LOOKUP_BATCH]
            votes = Vote.objects.filter(rater=rater_id, unit__item__in=some)
            keep_dropped(votes.holding_work(), PLACE_GONE)
            votes.delete()
            Assignment.objects.filter(rater=rater_id, item__in=some).delete()
        hold = Hold.objects.filter(rater=rater_id)
        for lost in hold.values_list("lost", flat=True):
            hold.update(lost=sorted({*lost, *item_ids}), is_short=True)
