"""Works out how far people are in the training phases. Nothing is written here."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import Count, QuerySet, Sum
from django.template.defaultfilters import floatformat

from labeling.known_answers import is_right, known_answers
from labeling.models import Item, Phase, Rater, Trainee, Vote
from labeling.phases.states import phases_of
from scenarios.db.statements import prepared
from scenarios.models import Scenario
from scenarios.phase_shapes import ATTEMPTS, PASS_MARK

State = Literal["open", "passed", "failed"]


@dataclass(frozen=True)
class TrainingStanding:
    """One person's position in one training phase."""

    phase: Phase
    # It is unsaved until there is something to remember.
    trainee: Trainee
    # The units of the phase, and those decided in this attempt. Both are 0 once the person is through.
    units: int = 0
    decided: int = 0
    # Once all units are decided, the number of right answers and of units with a known answer.
    right: int = 0
    scored: int = 0

    @property
    def is_finished(self) -> bool:
        return 0 < self.units == self.decided

    @property
    def score(self) -> float | None:
        return self.right / self.scored if self.scored else self.trainee.score

    @property
    def pass_mark(self) -> float:
        return PASS_MARK if self.phase.pass_mark is None else self.phase.pass_mark

    @property
    def percent(self) -> str:
        return _percent(self.score or 0)

    @property
    def mark_percent(self) -> str:
        return _percent(self.pass_mark)

    @property
    def has_passed(self) -> bool:
        reaches_mark = self.is_finished and (not self.scored or self.right / self.scored >= self.pass_mark)
        return self.trainee.is_through or reaches_mark

    @property
    def is_let_through(self) -> bool:
        return self.trainee.outcome == Trainee.Outcome.LET_THROUGH

    @property
    def allowed_attempts(self) -> int:
        return max(self.phase.attempts or ATTEMPTS, self.trainee.granted_up_to, self.trainee.attempt)

    @property
    def attempts_left(self) -> int:
        return self.allowed_attempts - self.trainee.attempt

    @property
    def attempts(self) -> int:
        """The number of attempts that the person has begun."""
        return (
            self.trainee.attempt if self.decided or self.trainee.retried_at or self.score is not None else 0
        )

    @property
    def can_retry(self) -> bool:
        return self.is_finished and not self.has_passed and self.attempts_left > 0

    @property
    def state(self) -> State:
        if self.has_passed:
            return "passed"
        return "failed" if self.is_finished and not self.attempts_left else "open"

    @property
    def holds_back(self) -> bool:
        """Whether the later phases are locked for the person. Nobody could pass a phase without items."""
        return self.units > 0 and not self.has_passed


@dataclass(frozen=True)
class Training:
    """A person's standing in the first training that they have not passed, or else in the last one."""

    # "failed" means that no attempts are left.
    state: State
    attempts: int
    # The share of right answers in the last finished attempt.
    score: float | None
    phase: Phase
    can_retry: bool = False
    is_let_through: bool = False


def _percent(share: float) -> str:
    # With whole numbers, 79.6 percent would seem to reach a pass mark of 80.
    return floatformat(100 * share, -1)


def training_phases(scenario: Scenario) -> list[Phase]:
    return [phase for phase in phases_of(scenario) if phase.is_training]


def training_of(scenario: Scenario, raters: Iterable[Rater]) -> dict[int, Training]:
    """Returns the training by rater id. Those who neither have to train nor have trained are left out."""
    people = [rater for rater in raters if not rater.is_model]
    by_rater, found = standings_of(scenario, people), {}
    for rater in people:
        own = by_rater[rater.pk]
        if (one := latest_of(own)) and (rater.is_assessor or any(each.attempts for each in own)):
            found[rater.pk] = Training(
                one.state, one.attempts, one.score, one.phase, one.can_retry, one.is_let_through
            )
    return found


def is_in_training(rater: Rater) -> bool:
    """Says whether there is a training that the person has not passed."""
    return bool(rater.scenario and current_of(standings_of(rater.scenario, [rater])[rater.pk]))


def current_of(standings: Iterable[TrainingStanding]) -> TrainingStanding | None:
    return next((one for one in standings if one.holds_back), None)


def latest_of(standings: Sequence[TrainingStanding]) -> TrainingStanding | None:
    return current_of(standings) or next((one for one in reversed(standings) if one.has_passed), None)


def standings_of(
    scenario: Scenario, raters: Sequence[Rater], phases: Sequence[Phase] | None = None
) -> dict[int, list[TrainingStanding]]:
    """Returns each rater's standing in each training phase, in the order of the phases.

    A rater without an account has only the standings that were stored before they were erased.
    """
    phases = training_phases(scenario) if phases is None else phases
    by_rater: dict[int, list[TrainingStanding]] = {rater.pk: [] for rater in raters}
    if not (phases and raters):
        return by_rater
    only = raters[0] if len(raters) == 1 else None
    rows = _trainees(only) if only else Trainee.objects.filter(phase__in=phases)
    stored = {(one.rater_id, one.phase_id): one for one in rows}
    for phase in phases:
        people = [one for one in raters if one.user_id or (one.pk, phase.pk) in stored]
        trainees = [stored.get((one.pk, phase.pk)) or Trainee(rater=one, phase=phase) for one in people]
        for standing in _standings_in(scenario, phase, trainees, only):
            by_rater[standing.trainee.rater_id].append(standing)
    return by_rater


def _standings_in(
    scenario: Scenario, phase: Phase, trainees: Sequence[Trainee], only: Rater | None
) -> list[TrainingStanding]:
    if all(one.is_through for one in trainees):
        return [TrainingStanding(phase, one) for one in trainees]
    units = sum(count for _phase, count in _units(phase))
    decided = dict(_own_count(phase, only) if only else _counts(phase))
    finished = [one.rater_id for one in trainees if not one.is_through and decided.get(one.rater_id) == units]
    marks: dict[int, list[bool]] = defaultdict(list)
    if finished:
        rows = _own_answers(phase, only) if only else _answers(phase).filter(rater__in=finished)
        known = known_answers(scenario.task, {unit_id for _rater, unit_id, _value in rows})
        for rater_id, unit_id, value in rows:
            if unit_id in known:
                marks[rater_id].append(is_right(scenario.task, value, known[unit_id], phase.tolerance))

    def of(one: Trainee) -> TrainingStanding:
        own = marks[one.rater_id]
        return TrainingStanding(phase, one, units, decided.get(one.rater_id, 0), sum(own), len(own))

    return [TrainingStanding(phase, one) if one.is_through else of(one) for one in trainees]


@prepared
def _trainees(rater: Rater) -> QuerySet[Trainee]:
    return Trainee.objects.filter(rater=rater)


@prepared
def _units(phase: Phase) -> QuerySet[Item, Any]:
    return Item.objects.filter(phase=phase).order_by().values_list("phase").annotate(Sum("unit_count"))


def _answers(phase: Phase) -> QuerySet[Vote, Any]:
    votes = Vote.objects.filter(unit__item__phase=phase, first_value__isnull=False)
    return votes.values_list("rater", "unit", "first_value")


@prepared
def _own_answers(phase: Phase, rater: Rater) -> QuerySet[Vote, Any]:
    return _answers(phase).filter(rater=rater)


def _counts(phase: Phase) -> QuerySet[Vote, Any]:
    return _answers(phase).values_list("rater").annotate(Count("pk"))


@prepared
def _own_count(phase: Phase, rater: Rater) -> QuerySet[Vote, Any]:
    return _counts(phase).filter(rater=rater)
