"""Stores who has passed or failed, starts a person's next attempt, and takes the managers' decisions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.utils import timezone
from django.utils.translation import gettext as _

from labeling.assignment.planned import take_seats_back
from labeling.assignment.raters import rater_in, rater_of
from labeling.assignment.sharing import redistribute
from labeling.crowd.screening import FAILED_TRAINING, readmit, screen_out
from labeling.items.locks import take_turn_of
from labeling.models import Phase, Rater, Trainee, Vote
from labeling.training.standing import TrainingStanding, current_of, standings_of, training_phases
from labeling.voting.write import keep_dropped
from scenarios.access import Access, lock_scenario
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, NotFound
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.status import check_voting_is_open


def outcome_of(standing: TrainingStanding) -> str:
    if standing.trainee.is_through:
        return standing.trainee.outcome
    return "" if standing.state == "open" else standing.state


def follow_training(scenario: Scenario, raters: Sequence[Rater] | None = None) -> None:
    """Stores the outcomes, so that a pass lasts, and the items of those who failed go to others.

    Call it when a decision, a known answer or a setting may have changed an outcome.
    """
    if not (phases := training_phases(scenario)):
        return
    with write_transaction():
        lock_scenario(scenario)
        people = list(scenario.raters.filter(user__isnull=False)) if raters is None else raters
        by_rater, failures_changed = standings_of(scenario, people, phases), False
        for rater in people:
            for standing in by_rater[rater.pk]:
                outcome = outcome_of(standing)
                failures_changed |= _store(scenario, rater, standing.trainee, outcome, standing.score)
        if failures_changed:
            redistribute(scenario)


def follow_config(before: Scenario, after: Scenario) -> None:
    """Merged labels and other scales can turn wrong answers into right ones."""
    if before.config != after.config:
        follow_training(after)


def _store(scenario: Scenario, rater: Rater, trainee: Trainee, outcome: str, score: float | None) -> bool:
    """Returns whether the person has now failed for good, or no longer has."""
    before, failed = trainee.outcome, Trainee.Outcome.FAILED
    if outcome == before:
        return False
    trainee.outcome, trainee.score = outcome, score
    trainee.save()
    if before == failed and rater.is_assessor and not rater.is_excluded:
        take_seats_back(rater)
    if outcome == failed:
        screen_out(scenario, rater, FAILED_TRAINING)
    elif before == failed:
        readmit(scenario, rater, FAILED_TRAINING)
    return failed in (before, outcome)


def retry(access: Access, phase_id: int) -> TrainingStanding:
    """Starts the caller's next attempt. The votes of the last one stay in the history.

    Until the first decision of the new attempt, a repeated call changes nothing.
    """
    access.require(Can.VOTE)
    with _turn_of(access.scenario, rater := rater_of(access)):
        standings = standings_of(access.scenario, [rater])[rater.pk] if rater else []
        standing = next((one for one in standings if one.phase.pk == phase_id), None)
        current = current_of(standings)
        is_later = current and standing and standing.phase.position > current.phase.position
        if rater is None or standing is None or standing.phase.is_locked or is_later:
            raise NotFound(_("This scenario has no such training phase."))
        check_voting_is_open(access.scenario)
        phase, trainee = standing.phase, standing.trainee
        if standing.holds_back and trainee.retried_at and not standing.decided:
            return standing
        _check_may_retry(standing)
        votes = Vote.objects.filter(rater=rater, unit__item__phase=phase)
        keep_dropped(votes.holding_work(), "retry")
        votes.delete()
        rater.assignments.filter(item__phase=phase).update(reached=-1, sent=-1, shown=-1)
        trainee.attempt, trainee.retried_at, trainee.score = (
            trainee.attempt + 1,
            timezone.now(),
            standing.score,
        )
        trainee.save()
        follow_training(access.scenario, [rater])
        return TrainingStanding(phase, trainee, standing.units)


@contextmanager
def _turn_of(scenario: Scenario, rater: Rater | None) -> Iterator[None]:
    """Opens a transaction in which none of the rater's votes is being saved."""
    with write_transaction():
        if rater:
            take_turn_of(rater)
        lock_scenario(scenario)
        yield


def _check_may_retry(standing: TrainingStanding) -> None:
    if standing.has_passed:
        raise Conflict(_("You have passed this training, so you need no other attempt."), code="passed")
    if standing.phase.is_closed:
        raise Conflict(_("This training is closed. Ask a manager to reopen it."), code="closed")
    if not standing.is_finished:
        raise Conflict(_("First answer all items of this attempt."), code="not_finished")
    if not standing.attempts_left:
        raise Conflict(_("You have no attempts left. Ask a manager for another one."), code="no_attempts")


def grant_attempt(access: Access, rater: Rater, phase: Phase | None = None) -> TrainingStanding:
    """Allows one attempt after the person's present one, so that a repeated call grants no second.

    Without `phase`, it is for the first training that they have not passed.
    """
    access.require(Can.EDIT)
    with _turn_of(access.scenario, rater):
        standing = _unpassed(access.scenario, rater, phase)
        standing.trainee.granted_up_to = standing.trainee.attempt + 1
        standing.trainee.save()
        follow_training(access.scenario, [rater])
    return standing


def let_through(access: Access, rater: Rater, phase: Phase | None = None) -> TrainingStanding:
    """Opens the later phases for a person who has not passed. Their score stays as it is."""
    access.require(Can.EDIT)
    with _turn_of(access.scenario, rater):
        standing = _unpassed(access.scenario, rater, phase)
        if _store(access.scenario, rater, standing.trainee, Trainee.Outcome.LET_THROUGH, standing.score):
            redistribute(access.scenario)
    return standing


def _unpassed(scenario: Scenario, rater: Rater, phase: Phase | None) -> TrainingStanding:
    rater = rater_in(scenario, rater.pk)
    if not training_phases(scenario):
        raise NotFound(_("This scenario has no such training phase."))
    standings = standings_of(scenario, [rater])[rater.pk] if rater.user_id else []
    if standing := current_of(one for one in standings if phase in (None, one.phase)):
        return standing
    cause = _("%(name)s has no training left to pass. Nothing was changed.")
    raise Conflict(cause % {"name": rater.name}, code="passed")
