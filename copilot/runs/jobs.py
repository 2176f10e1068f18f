"""Creates and deletes jobs, and starts and stops runs. Call these functions in a transaction."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Value

from copilot.held_out import record_use
from copilot.models import Job, Lease, Run, Suggestion, Version
from copilot.runs.coverage import covered
from labeling.models import Phase, Unit
from scenarios.db.transactions import large_write
from scenarios.models import Scenario


def enqueue(version: Version, units: QuerySet[Unit], *, can_wait: bool = True) -> None:
    """Adds jobs to the version's run. Kept for released callers."""
    add_jobs(version.run_for_new_jobs(), units, can_wait=can_wait)


def add_jobs(run: Run, units: QuerySet[Unit], *, can_wait: bool = True) -> None:
    """Creates a job for each unit without an answer or a job, in the order in which raters see them.

    The answers and jobs of the version's other runs count too.
    """
    for model in (Suggestion, Job):
        units = units.filter(~Exists(model.objects.filter(version=run.version_id, unit=OuterRef("pk"))))
    ordered = units.order_by("-item__is_check", "item__position", "message__index", "start")
    insert_jobs(run, ordered, "unit", Job.Kind.ANSWER, can_wait=can_wait)


def insert_jobs(run: Run, subjects: QuerySet[Any], field: str, kind: Job.Kind, *, can_wait: bool) -> None:
    """Creates a job for each of the subjects, in their order. `field` is the job's field for them."""
    values = {"of_version": run.version_id, "of_run": run.pk, "may_wait": can_wait, "of_kind": kind.value}
    rows = subjects.annotate(**{name: Value(value) for name, value in values.items()})
    select, parameters = rows.values_list("pk", *values).query.sql_with_params()
    # One statement inserts all jobs, because there may be a million.
    with large_write(), connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {Job._meta.db_table} ({field}_id, version_id, run_id, can_wait, kind) {select}",
            parameters,
        )


def follow_units(scenario: Scenario, units: QuerySet[Unit], is_urgent: bool) -> None:
    """Gives the new units to the runs that cover them."""
    runs = _current_runs(scenario)
    if _leave_to_copilot(scenario, runs):
        _share_out(scenario, runs)
    runs = [*filter(_takes_new_units, runs)]
    for run in runs:
        add_jobs(run, units.filter(_covered(run)), can_wait=not is_urgent)
    record_uses(runs, units)


def follow_phases(scenario: Scenario) -> None:
    """Updates the jobs after items have changed their phase, or a phase has changed or been deleted."""
    runs = _current_runs(scenario)
    _leave_to_copilot(scenario, runs)
    _share_out(scenario, runs)
    record_uses(runs, Unit.objects.filter(item__scenario=scenario))


def follow_roles(_before: Scenario, scenario: Scenario) -> None:
    runs = _current_runs(scenario)
    moves_checks = _before.copilot_model != scenario.copilot_model and scenario.items.checks().exists()
    if _leave_to_copilot(scenario, runs) or moves_checks:
        _share_out(scenario, runs)


def _takes_new_units(run: Run) -> bool:
    """A researcher's own key pays only for what they have started, so only `resume` gives its runs jobs."""
    return not (run.version.connection and run.version.connection.is_own)


def _current_runs(scenario: Scenario) -> list[Run]:
    """Returns the runs in the order of their claim to a unit: started before stopped, then the newest."""
    runs = Run.objects.filter(version__scenario=scenario, version__is_current=True)
    runs = runs.select_related("version__connection", "version__scenario", "phase")
    return list(runs.order_by("state", F("group__started_at").desc(nulls_last=True), "-pk"))


def _leave_to_copilot(scenario: Scenario, runs: Sequence[Run]) -> bool:
    """Limits the runs of models that are no LLM assessors. Returns whether that changed any.

    Only a new start lifts the limit, so that a change of roles cannot spend the test sample and the corpus.
    """
    changed = [run for run in runs if not (run.is_for_copilot or run.version.name in scenario.llm_assessors)]
    for run in changed:
        run.is_for_copilot = True
        run.save(update_fields=["is_for_copilot"])
    return bool(changed)


def _share_out(scenario: Scenario, runs: Sequence[Run]) -> None:
    """Gives each covered unit without an answer a job in a run that covers it, and deletes the other jobs."""
    # Even a run on the whole scenario loses and gains units, when they enter or leave a training phase.
    for run in runs:
        run.jobs.exclude(unit__in=_units(run)).update(run=None)
    for run in runs:
        _adopt(run)
    for run in filter(_takes_new_units, runs):
        add_jobs(run, _units(run))
    # The others have failed or been paid for, or their call may be in flight.
    untouched = Job.objects.filter(run=None, cause="", reply__isnull=True, first_answer__isnull=True).exclude(
        lease__in=Lease.objects.all()
    )
    untouched.filter(version__in=scenario.model_versions.filter(system=None)).delete()


def _units(run: Run) -> QuerySet[Unit]:
    return Unit.objects.filter(_covered(run), item__scenario=run.version.scenario_id)


def _covered(run: Run, path: str = "item__") -> Q:
    """The co-pilot's runs also cover the checks, because an item without a suggestion would stand out."""
    items, scenario = covered(run.phase_id, run.is_for_copilot, path), run.version.scenario
    if scenario and scenario.copilot_model == run.version.name and (run.phase is None or run.phase.copilot):
        return items | Q(**{f"{path}is_check": True})
    return items


def _take(run: Run, jobs: QuerySet[Job]) -> None:
    jobs = jobs.filter(_covered(run, "unit__item__"), version=run.version_id)
    with large_write():
        jobs.update(run=run)


def _adopt(run: Run) -> None:
    """Takes the covered jobs that have no run and, if the run is started, those of stopped runs."""
    if not _takes_new_units(run) or run.version.number is None:
        return
    _take(run, Job.objects.filter(run=None))
    stopped = list(Run.objects.filter(version=run.version_id, state=Run.State.STOPPED))
    if stopped and run.state == Run.State.ON:
        _take(run, Job.objects.filter(run__in=stopped))


def record_uses(runs: Sequence[Run], units: QuerySet[Unit]) -> None:
    """Records a use of the test phase for each started run that covers one of its units among these."""
    started = [run for run in runs if run.state == Run.State.ON and not run.is_for_copilot]
    tested = units.filter(item__phase__purpose=Phase.Purpose.TEST).values_list("item__phase", flat=True)
    for phase in tested.order_by()[:1] if started else ():
        for run in started:
            if run.phase_id in (None, phase):
                record_use(run.version)


def start(version: Version) -> None:
    """Starts or resumes the version's run on the whole scenario, and retries its failed jobs."""
    resume(version.run_for_new_jobs())


def continue_with(version: Version, ended: Run) -> None:
    """Gives the version a run like one that has ended, with the same phase and budget, unless it has one."""
    if not version.runs.filter(phase=ended.phase_id).exists():
        same = {name: getattr(ended, name) for name in ("phase_id", "is_for_copilot", "group_id")}
        resume(version.runs.create(**same))


def resume(run: Run, *, retries: bool = True) -> None:
    """Starts or resumes a run. It takes over the jobs that the version's other runs have for its units."""
    if run.is_for_copilot:
        run.jobs.exclude(unit__in=_units(run)).update(run=None)
    _take(run, Job.objects.exclude(run=run))
    add_jobs(run, _units(run))
    switch_on(run, run.jobs.all() if retries else run.jobs.none())


def switch_on(run: Run, to_retry: QuerySet[Job]) -> None:
    to_retry.exclude(cause="").update(has_failed=False, tries=0, waits=0, not_before=None)
    run.state, run.stop_cause, run.stop_detail = Run.State.ON, "", ""
    run.save(update_fields=["state", "stop_cause", "stop_detail"])


def stop_runs(runs: QuerySet[Run], cause: str = "") -> None:
    """Stops these runs. Their jobs go to the started runs that also cover them."""
    if versions := list(runs.filter(state=Run.State.ON).values_list("version", flat=True)):
        runs.filter(state=Run.State.ON).update(state=Run.State.STOPPED, stop_cause=cause, stop_detail="")
        for other in Run.objects.filter(version__in=versions, state=Run.State.ON):
            _adopt(other)


def stop(versions: QuerySet[Version], cause: str = "", detail: str = "") -> None:
    """Stops the versions' runs. The results of calls in flight are still stored."""
    Run.objects.filter(version__in=versions, state=Run.State.ON).update(
        state=Run.State.STOPPED, stop_cause=cause, stop_detail=detail
    )


def clear(versions: QuerySet[Version]) -> None:
    """Deletes the versions' runs and jobs. The results of calls in flight are discarded.

    A version that has had replies keeps its failed jobs, because comparing prompts counts them. It also
    keeps a first answer that waits for the reversed order, in case the version becomes current again.
    """
    unanswered = Job.objects.filter(version__in=versions, first_answer__isnull=True)
    unanswered.exclude(has_failed=True, version__calls__gt=0).delete()
    Run.objects.filter(version__in=versions).delete()


def open_jobs() -> QuerySet[Job]:
    return Job.objects.filter(run__state=Run.State.ON, has_failed=Value(False))


def runs_with_work() -> QuerySet[Run]:
    waiting = Job.objects.filter(run=OuterRef("pk"), has_failed=Value(False))
    return Run.objects.filter(Exists(waiting), state=Run.State.ON, version__connection__isnull=False)
