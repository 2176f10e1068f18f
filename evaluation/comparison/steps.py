"""The three steps after the comparison: choose, score on the test sample, and label the corpus."""

from collections.abc import Callable
from typing import Any

from django.db.models import Sum
from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from copilot.costs import cost_of
from copilot.held_out import uses_of_test_phase
from copilot.models import Job, Run, Version
from copilot.ownership import may_use
from copilot.runs.control import start_run
from copilot.runs.estimate import Estimate, estimates_of
from copilot.runs.jobs import open_jobs
from copilot.versions import chosen_prompt, of_the_chosen_prompt
from evaluation.comparison.entries import Entry, name_of
from evaluation.comparison.scoring import Ranking, default_phase
from evaluation.tables import numbers
from labeling.models import Phase, Rater, Unit, Vote
from labeling.phases.samples import phase_for
from scenarios.access import Access, lock_scenario
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, Refusal
from scenarios.grants import Can
from scenarios.models import Scenario


def chosen_version(scenario: Scenario) -> Version | None:
    """Returns the current version of the chosen prompt and model, if a model has been chosen."""
    versions = of_the_chosen_prompt(scenario).select_related("prompt", "connection")
    return versions.filter(name=chosen_prompt(scenario).chosen_model).first()


def run_form_address(version: Version, phase: Phase | None) -> str:
    query = {"prompt": str(version.prompt), "model": version.name, **({"phase": phase.pk} if phase else {})}
    return reverse("copilot:new-run", args=[version.scenario_id], query=query)


class RunStep:
    """How far the chosen version has got on a phase, whichever runs gave it its answers."""

    def __init__(self, access: Access, version: Version, phase: Phase) -> None:
        self.access, self.version, self.phase = access, version, phase
        own = {"version": version, "unit__item__phase": phase}
        # Look at the jobs first, so that one that completes meanwhile is not missed.
        self.is_running = open_jobs().filter(**own).exists()
        self.failed = Job.objects.filter(has_failed=True, **own).count()
        self.done = version.suggestions.filter(unit__item__phase=phase).count()
        self.total = phase.items.aggregate(units=Sum("unit_count", default=0))["units"]

    @property
    def is_finished(self) -> bool:
        return not self.is_running and self.done + self.failed >= self.total

    @cached_property
    def stopped_run(self) -> Run | None:
        is_left = not (self.is_running or self.is_finished)
        return self.version.runs.filter(phase=self.phase, state=Run.State.STOPPED).last() if is_left else None

    @property
    def is_new(self) -> bool:
        return not (self.is_running or self.is_finished or self.stopped_run)

    @property
    def cost(self) -> float | None:
        return cost_of(self.version, Unit.objects.filter(item__phase=self.phase)) if self.done else None

    @property
    def pair(self) -> dict[str, Any]:
        return {"prompts": [str(self.version.prompt)], "models": [self.version.name]}

    @property
    def form_address(self) -> str:
        return run_form_address(self.version, self.phase)

    @cached_property
    def estimate(self) -> Estimate | None:
        """None if the model cannot be called, or not by this user."""
        connection, user = self.version.connection, self.access.user
        if connection is None or not may_use(user, connection):
            return None
        try:
            return next(
                iter(estimates_of(self.access.scenario, phase=self.phase, by=user, **self.pair)), None
            )
        except Refusal:
            return None


class Steps:
    def __init__(self, access: Access, ranking_on: Callable[[Phase | None], Ranking]) -> None:
        self.access, self.scenario, self.ranking_on = access, access.scenario, ranking_on
        self.version = chosen_version(self.scenario)
        self.test_phase = phase_for(self.scenario, Phase.Purpose.TEST)
        self.corpus_phase = phase_for(self.scenario, Phase.Purpose.CORPUS)
        self.test, self.corpus = (
            RunStep(access, self.version, phase) if self.version and phase else None
            for phase in (self.test_phase, self.corpus_phase)
        )

    @property
    def chosen(self) -> str:
        return name_of(self.version) if self.version else ""

    @cached_property
    def guide(self) -> Ranking | None:
        """The ranking that guides the choice. Scores on the test phase must not."""
        phase = default_phase(self.scenario)
        return None if phase and phase == self.test_phase else self.ranking_on(phase)

    @property
    def best(self) -> Entry | None:
        scored = self.guide.scored if self.guide else []
        return next((one.entry for one in scored if one.entry.is_choosable), None)

    @cached_property
    def cheapest(self) -> Entry | None:
        """The cheapest entry that cannot be told apart from the best, unless that is the best itself."""
        if not (self.guide and self.guide.is_complete and self.best):
            return None
        phase = default_phase(self.scenario)
        units = Unit.objects.filter(
            **({"item__phase": phase} if phase else {"item__scenario": self.scenario})
        )
        close = [one.entry for one in self.guide.scored if one.entry.is_choosable and not one.scores.is_worse]
        costs = [(cost_of(one.version, units), one) for one in close if one.version]
        priced = [(cost, one) for cost, one in costs if cost is not None]
        if len(priced) < 2 or priced[0][1] != self.best:
            return None
        cheapest = min(priced, key=lambda pair: pair[0])[1]
        return None if cheapest == self.best else cheapest

    @property
    def gap_of_cheapest(self) -> str:
        """On a small sample, a row that cannot be told apart from the best can still be far behind it."""
        scored = self.guide.scored if self.guide else []
        gaps = (one.scores.behind_best for one in scored if one.entry == self.cheapest)
        return next((numbers.with_interval(gap) for gap in gaps if gap.value), "")

    @property
    def is_time_to_choose(self) -> bool:
        return self.version is None and self.guide is not None and self.guide.is_complete

    @property
    def awaits_test(self) -> bool:
        return self.test is not None and not self.test.is_finished

    @cached_property
    def test_ranking(self) -> Ranking | None:
        return self.ranking_on(self.test_phase) if self.test and self.test.is_finished else None

    @property
    def test_awaits_people(self) -> bool:
        votes = Vote.objects.done().filter(rater__kind=Rater.Kind.HUMAN, unit__item__phase=self.test_phase)
        return not votes.exists()

    @cached_property
    def other_uses(self) -> int:
        """Counts the other versions and the trials that have been run on the test phase."""
        own = self.version.pk if self.version else 0
        return sum(use.version_id != own for use in uses_of_test_phase(self.scenario))


def run_step(access: Access, phase: str, version: str) -> None:
    """Runs the chosen version on the test phase or the corpus. Both arguments are ids, as the page had them.

    A run that was started before is left alone, so a double click retries no failure and lifts no budget.
    """
    access.require(Can.EDIT)
    with write_transaction():
        scenario = lock_scenario(access.scenario)
        chosen, held_out = chosen_version(scenario), scenario.phases.filter(purpose__in=Phase.HELD_OUT)
        wanted = next((one for one in held_out if str(one.pk) == phase), None)
        if chosen is None or wanted is None or str(chosen.pk) != version:
            raise Conflict(
                _(
                    "Nothing was started, because the choice, its prompt or the phases changed while the "
                    "page was open. Check the steps, and start again."
                ),
                code="changed",
            )
        if (step := RunStep(access, chosen, wanted)).is_new:
            start_run(scenario, phase=wanted, by=access.user, **step.pair)
