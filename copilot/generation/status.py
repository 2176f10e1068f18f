"""Reports the progress of a scenario's generation, its answers and its failures."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Count, QuerySet
from django.utils.translation import ngettext

from copilot.costs import DECIMALS
from copilot.generation.control import spent_on
from copilot.generation.placing import is_placing
from copilot.generation.systems import current_systems, generation_of, jobs_of
from copilot.models import Case, GeneratedAnswer, Job, Run, RunGroup, System
from copilot.runs.status import ModelRun, Progress, RunState
from scenarios.models import Scenario


@dataclass(frozen=True)
class SystemRun(ModelRun):
    """The progress of one system. `name` is its source."""

    system: System = field(kw_only=True)

    @property
    def name(self) -> str:
        return self.system.name

    @property
    def prompt(self) -> str:
        return self.system.prompt

    @property
    def _deciding(self) -> Run | None:
        return self.stored

    @property
    def waits_for_owner(self) -> bool:
        return False  # New cases wait for a start, whoever pays.

    @property
    def state(self) -> RunState:
        if self.is_on and self.waiting:
            return RunState.RUNNING
        if 0 < self.total == self.done + self.failed:
            return RunState.FINISHED
        return RunState.STOPPED if self.stored else RunState.IDLE

    @property
    def message(self) -> str:
        return self.stored.message if self.stored and self.state == RunState.STOPPED else ""

    @property
    def cost(self) -> float | None:
        runs, connection = self.version.runs.all(), self.version.connection
        is_priced = (connection and connection.has_prices) or any(run.priced_calls for run in runs)
        return round(sum(run.cost for run in runs), DECIMALS) if is_priced else None

    @property
    def failures(self) -> QuerySet[Job]:
        return self.version.jobs.filter(has_failed=True)


@dataclass(frozen=True)
class GenerationStatus(Progress):
    """`done`, `failed` and `total` count answers. It is finished only when these have become items."""

    cases: int = 0
    # The cases that were added, or got another system, after the last start.
    unstarted: int = 0
    items: int = 0
    is_placing: bool = False
    # Whether a tried case is still being answered.
    is_trying: bool = False
    group: RunGroup | None = None
    spent: float = 0
    problem: str = ""

    @property
    def state(self) -> RunState:
        states = {one.state for one in self.parts}
        if RunState.RUNNING in states:
            return RunState.RUNNING
        if states == {RunState.FINISHED} and not (self.unstarted or self.problem):
            return RunState.RUNNING if self.is_placing else RunState.FINISHED
        return RunState.STOPPED if self.group else RunState.IDLE

    @property
    def cost(self) -> float | None:
        """Includes the calls for earlier prompts."""
        return round(self.spent, DECIMALS) if self.spent else super().cost

    @property
    def runs(self) -> list[ModelRun]:
        return self.parts

    @property
    def budget(self) -> float | None:
        return self.group.budget if self.group else None

    @property
    def budget_left(self) -> float | None:
        return None if self.budget is None else max(round(self.budget - self.spent, DECIMALS), 0)

    @property
    def message(self) -> str:
        waiting = ngettext(
            "%(count)d case waits for the next start.",
            "%(count)d cases wait for the next start.",
            self.unstarted,
        )
        words = [
            super().message,
            self.problem,
            self.group and self.unstarted and waiting % {"count": self.unstarted},
        ]
        return " ".join(one for one in words if isinstance(one, str) and one)

    @property
    def can_start(self) -> bool:
        is_open = self.failed or self.state in (RunState.IDLE, RunState.STOPPED)
        return bool(self.total and is_open)

    @property
    def can_stop(self) -> bool:
        return self.is_trying or any(one.state == RunState.RUNNING for one in self.parts)


def status_of_generation(scenario: Scenario) -> GenerationStatus:
    if not (generation := generation_of(scenario)):
        return GenerationStatus([])
    cases, parts, is_trying = scenario.cases.count(), [], False
    for system in current_systems(scenario).prefetch_related("version__runs__group"):
        version, waiting, failed = system.version, 0, 0
        runs = {run.pk: run for run in version.runs.all()}
        main = next((run for run in runs.values() if run.group_id), None)
        # Count the jobs first, so that a job that completes between the two queries is not missed.
        for key, has_failed, count in version.jobs.values_list("run", "has_failed").annotate(Count("pk")):
            is_tried = key in runs and runs[key] != main and runs[key].state == Run.State.ON
            failed += count * has_failed
            waiting += count * (not has_failed)
            is_trying |= is_tried and not has_failed
        parts.append(
            SystemRun(
                version, False, False, system.answers.count(), failed, waiting, cases, main, system=system
            )
        )
    # Read after the answers, because storing one makes the items due.
    placing = is_placing(scenario)
    generation = generation_of(scenario) or generation
    return GenerationStatus(
        [*parts],
        cases=cases,
        unstarted=scenario.cases.filter(is_started=False).count(),
        items=scenario.items.count(),
        is_placing=placing,
        is_trying=is_trying,
        group=generation.group,
        spent=spent_on(scenario),
        problem=generation.problem,
    )


def failures_of(scenario: Scenario) -> QuerySet[Job]:
    """Returns the failed jobs, with their cases and systems loaded."""
    failed = jobs_of(scenario).filter(has_failed=True)
    return failed.select_related("case", "version__system").order_by("case", "version__system__position")


@dataclass(frozen=True)
class Outcome:
    """What one system has made of one case."""

    system: System
    answer: GeneratedAnswer | None = None
    # Why there is no answer: the cause of a failure, or of a stop.
    fault: str = ""
    raw_reply: str = ""
    is_waiting: bool = False


def outcomes_of(scenario: Scenario, cases: Sequence[Case]) -> dict[Case, list[Outcome]]:
    """Returns each current system's outcome for a few cases."""
    systems = list(current_systems(scenario))
    stored = jobs_of(scenario).filter(case__in=cases).select_related("run")
    jobs = {(job.version_id, job.case_id): job for job in stored}
    answers = {(one.system_id, one.case_id): one for one in GeneratedAnswer.objects.filter(case__in=cases)}

    def outcome(system: System, case: Case) -> Outcome:
        answer, job = answers.get((system.pk, case.pk)), jobs.get((system.pk, case.pk))
        if answer or not (job and job.run):
            return Outcome(system, answer)
        if job.has_failed:
            return Outcome(system, fault=job.message, raw_reply=job.raw_reply)
        return Outcome(system, fault=job.run.message, is_waiting=job.run.state == Run.State.ON)

    return {case: [outcome(system, case) for system in systems] for case in cases}
