"""Stores how a participant's work has ended. Only a manager's decision changes a stored outcome."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Max, QuerySet
from django.utils import timezone

from labeling.assignment.holds import is_finished
from labeling.models import Assignment, CheckPlace, CheckRecord, Hold, Participant, Phase, Rater, Trainee
from labeling.study import StudyItems
from labeling.voting.write import LOOKUP_BATCH
from scenarios.models import Scenario

Outcome = Participant.Outcome


def as_participant(rater: Rater) -> QuerySet[Participant]:
    return Participant.objects.filter(scenario=rater.scenario_id, user=rater.user_id)


def store_completed(rater: Rater) -> None:
    """The work has ended with the last decision, however much later the worker asks for the code."""
    last = rater.votes.aggregate(last=Max("decided_at"))["last"] or timezone.now()
    as_participant(rater).filter(outcome="").update(outcome=Outcome.COMPLETED, ended_at=last)


def finished_among(scenario: Scenario, raters: Sequence[Rater]) -> list[Rater]:
    """Returns those who have decided all their items and checks, and have not failed too many checks."""
    only = {"rater__in": raters if len(raters) <= LOOKUP_BATCH else scenario.raters.all()}
    study = StudyItems([scenario])
    places = study.items(Assignment.objects.filter(is_given_up=False, **only), "item")
    places = places.exclude(item__phase__state=Phase.State.LOCKED)
    # If everyone rates everything, an item has no assignment until it is opened.
    unlocked = scenario.items.exclude(phase__state=Phase.State.LOCKED)
    least = 1 if scenario.shares_out_items else study.items(unlocked).count()
    finished = {rater for rater, held in places.values_list("rater").annotate(Count("pk")) if held >= least}
    hindrances: list[QuerySet[Any]] = [
        places.filter(~is_finished()),
        CheckPlace.objects.filter(~is_finished(), anchor__isnull=False, **only),
        CheckRecord.objects.filter(**only).exclude(due_at=None, paused_at=None),
        # Someone who left halfway has only finished places once the others have been given away.
        Hold.objects.filter(is_short=True, **only),
    ]
    for rows in hindrances:
        finished -= set(rows.values_list("rater", flat=True))
    return [rater for rater in raters if rater.pk in finished]


def follow_exclusion(scenario: Scenario, rater: Rater) -> None:
    """Call it while the rater still has their places. Whoever has done all their work keeps their code."""
    working = as_participant(rater).filter(outcome="")
    if not working.exists():
        return
    if finished_among(scenario, [rater]) and not _has_failed_training(rater):
        store_completed(rater)
    else:
        working.update(outcome=Outcome.SCREENED_OUT, ended_at=timezone.now())


def follow_inclusion(scenario: Scenario, rater: Rater) -> None:
    """Lets a worker who was screened out go on, unless they still have no attempt at the training."""
    # The package of the checks imports this module, to screen out.
    from labeling.checks.results import failed_checks

    screened_out = as_participant(rater).filter(outcome=Outcome.SCREENED_OUT)
    if _has_failed_training(rater) or not screened_out.update(outcome="", ended_at=None):
        return
    failing = CheckRecord.objects.filter(rater=rater).exclude(due_at=None, paused_at=None)
    failing.update(due_at=None, paused_at=None, forgiven=sorted(failed_checks(scenario, rater)))


def _has_failed_training(rater: Rater) -> bool:
    return rater.trainings.filter(outcome=Trainee.Outcome.FAILED).exists()
