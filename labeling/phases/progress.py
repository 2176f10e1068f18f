"""The progress of people in each phase. Models are left out, because they vote in locked phases too."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import cast

from django.db.models import Count, Q, Sum

from labeling.assignment.pool import can_take_places
from labeling.assignment.pool_state import votes_without_a_rater
from labeling.assignment.progress import progress_by_rater
from labeling.assignment.queue import Queue
from labeling.checks.pausing import why_paused
from labeling.codebook.sent_back import sent_back_in
from labeling.models import Assignment, Item, Phase, Rater, Trainee, Vote
from labeling.training.gate import Gate
from labeling.training.standing import TrainingStanding
from scenarios.access import User, access_to
from scenarios.models import Scenario


@dataclass(frozen=True)
class PhaseProgress:
    phase: Phase
    items: int
    units: int
    done: int
    total: int


@dataclass
class OwnProgress:
    """A user's own progress, without the locked phases."""

    done: int
    total: int
    # The number of units that the user can still answer.
    left: int
    # How many of those have been sent back to the user.
    sent_back: int = 0
    # Whether the user has voted in a phase whose rulings are released.
    has_rulings: bool = False
    # The training that the user has to pass next.
    training: TrainingStanding | None = None
    is_paused: bool = False
    # Whether a pool has items that the user would get on opening their list.
    can_take_places: bool = False

    @property
    def has_open_work(self) -> bool:
        return (self.left > 0 or self.can_take_places) and not self.is_paused


def progress_by_phase(phases: Sequence[Phase], user: User = None) -> list[PhaseProgress]:
    """Returns each phase's progress for all people together, or only for `user`."""
    if not phases:
        return []
    people = Rater.objects.filter(scenario__in={one.scenario_id for one in phases}, kind=Rater.Kind.HUMAN)
    people = people.counted() if user is None else people.filter(user=user)
    working = people.filter(is_assessor=True, user__isnull=False)
    if user is None:
        working = working.exclude(trainings__outcome=Trainee.Outcome.FAILED)
    of_phases = Item.objects.filter(phase__in=phases).order_by().values_list("phase")
    sizes = {pk: (items, units) for pk, items, units in of_phases.annotate(Count("pk"), Sum("unit_count"))}
    votes = Vote.objects.filter(unit__item__phase__in=phases).values_list("unit__item__phase")
    done = dict(votes.filter(rater__in=people, is_done=True).annotate(Count("pk")))
    # Raters who are not current assessors count as assigned to the units that they voted on.
    others = people.exclude(pk__in=working)
    voted = dict(votes.filter(rater__in=others, value__isnull=False).annotate(Count("pk")))
    assignments = Assignment.objects.filter(rater__in=working.filter(scenario__raters_per_item__isnull=False))
    assigned = dict(assignments.values_list("item__phase").annotate(Sum("item__unit_count")))
    rate_all = Counter(working.filter(scenario__raters_per_item=None).values_list("scenario", flat=True))
    unassigned: Counter[int | None] = Counter()
    if user is None:
        for scenario in Scenario.objects.filter(phases__in=phases, items_per_rater__isnull=False).distinct():
            unassigned.update(votes_without_a_rater(scenario))

    def of(phase: Phase) -> PhaseProgress:
        items, units = sizes.get(phase.pk, (0, 0))
        if phase.is_corpus:
            return PhaseProgress(phase, items, units, 0, 0)
        total = units * rate_all[phase.scenario_id] + assigned.get(phase.pk, 0) + voted.get(phase.pk, 0)
        return PhaseProgress(phase, items, units, done.get(phase.pk, 0), total + unassigned[phase.pk])

    return [*map(of, phases)]


def own_progress(scenarios: Sequence[Scenario], user: User) -> dict[int, OwnProgress]:
    """Returns the user's progress by scenario id."""
    by_rater = progress_by_rater(scenarios, user=user)
    own = {
        cast(int, one.rater.scenario_id): OwnProgress(one.done, one.total, one.total - one.done)
        for one in by_rater
    }
    depends_on_training = Q(purpose=Phase.Purpose.TRAINING) | Q(follows_training=True)
    phases = list(Phase.objects.filter(~Q(state=Phase.State.OPEN) | depends_on_training, scenario__in=own))
    hidden: set[int] = set()
    for scenario in scenarios:
        if trained := [one for one in phases if one.scenario_id == scenario.pk and one.depends_on_training]:
            [rater] = [one.rater for one in by_rater if one.rater.scenario_id == scenario.pk]
            hidden.update((gate := Gate(scenario, rater, trained)).hidden)
            own[scenario.pk].training = gate.current
    not_open = [one for one in phases if one.state != Phase.State.OPEN or one.pk in hidden]
    for part in progress_by_phase(not_open, user):
        progress = own[part.phase.scenario_id]
        progress.left -= part.total - part.done
        progress.has_rulings |= part.phase.rulings_released and part.done > 0
        if part.phase.is_locked or part.phase.pk in hidden:
            progress.done -= part.done
            progress.total -= part.total
    for sent_back in sent_back_in(scenario for scenario in scenarios if scenario.pk in own):
        progress = own[sent_back.scenario.pk]
        progress.sent_back = sent_back.votes().filter(rater__user=user).count()
        progress.done -= progress.sent_back
        progress.left += progress.sent_back
    excluded = {cast(int, one.rater.scenario_id) for one in by_rater if one.rater.is_excluded}
    if found := excluded | _with_checks(own):
        for access in access_to(user, [one for one in scenarios if one.pk in found]):
            _follow_queue(own[access.scenario.pk], Queue(access))
    if pools := [one for one in scenarios if one.has_pool and one.pk in own and not own[one.pk].left]:
        raters = {one.rater.scenario_id: one.rater for one in by_rater}
        for access in access_to(user, pools):
            own[access.scenario.pk].can_take_places = can_take_places(access, raters[access.scenario.pk])
    return own


def _with_checks(among: Collection[int]) -> set[int]:
    checks = Item.objects.checks().filter(scenario__in=among)
    return set(checks.order_by().values_list("scenario", flat=True))


def _follow_queue(progress: OwnProgress, queue: Queue) -> None:
    """Takes the counts from the rater's own list. A difference would show which items are checks."""
    if not (queue.access.votes and queue.rater):
        return
    counts = queue.progress()
    progress.done, progress.total = counts["done"], counts["total"]
    if queue.is_excluded:
        progress.left, progress.sent_back, progress.training = 0, 0, None
    else:
        progress.left = progress.total - progress.done - queue.units_closed_unanswered()
        progress.is_paused = bool(why_paused(queue.scenario, queue.rater))
