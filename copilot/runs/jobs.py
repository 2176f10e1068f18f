"""Creates and deletes jobs, and starts and stops runs. Call these functions in a transaction."""

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet, Value

from copilot.models import Job, Run, Suggestion, Version
from labeling.models import Unit
from scenarios.db.transactions import large_write
from scenarios.models import Scenario


def enqueue(version: Version, units: QuerySet[Unit], *, can_wait: bool = True) -> None:
    add_jobs(version.run_for_new_jobs(), units, can_wait=can_wait)


def add_jobs(run: Run, units: QuerySet[Unit], *, can_wait: bool = True) -> None:
    """Creates a job for each unit without an answer or a job, in the order in which raters see them.

    The answers and jobs of the version's other runs count too.
    """
    for model in (Suggestion, Job):
        units = units.filter(~Exists(model.objects.filter(version=run.version_id, unit=OuterRef("pk"))))
    rows = units.annotate(of_version=Value(run.version_id), of_run=Value(run.pk), may_wait=Value(can_wait))
    select, parameters = (
        rows.order_by("item__position", "message__index", "start")
        .values_list("pk", "of_version", "of_run", "may_wait")
        .query.sql_with_params()
    )
    # One statement inserts all jobs, because there may be a million.
    with large_write(), connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {Job._meta.db_table} (unit_id, version_id, run_id, can_wait) {select}", parameters
        )


def follow_units(scenario: Scenario, units: QuerySet[Unit], is_urgent: bool) -> None:
    for run in Run.objects.filter(version__scenario=scenario, version__is_current=True):
        add_jobs(run, units, can_wait=not is_urgent)


def start(version: Version) -> None:
    """Starts or resumes the version's run, and retries its failed jobs."""
    run = version.run_for_new_jobs()
    add_jobs(run, Unit.objects.filter(item__scenario=version.scenario_id))
    run.jobs.exclude(cause="").update(has_failed=False, tries=0, waits=0, not_before=None)
    Run.objects.filter(pk=run.pk).update(state=Run.State.ON, stop_cause="", stop_detail="")


def stop(versions: QuerySet[Version], cause: str = "", detail: str = "") -> None:
    """Stops the versions' runs. The results of calls in flight are still stored."""
    Run.objects.filter(version__in=versions, state=Run.State.ON).update(
        state=Run.State.STOPPED, stop_cause=cause, stop_detail=detail
    )


def clear(versions: QuerySet[Version]) -> None:
    """Deletes the versions' runs and jobs. The results of calls in flight are discarded.

    A version that has had replies keeps its failed jobs, because comparing prompts counts them.
    """
    Job.objects.filter(version__in=versions).exclude(has_failed=True, version__calls__gt=0).delete()
    Run.objects.filter(version__in=versions).delete()


def open_jobs() -> QuerySet[Job]:
    return Job.objects.filter(run__state=Run.State.ON, has_failed=Value(False))


def runs_with_work() -> QuerySet[Run]:
    waiting = Job.objects.filter(run=OuterRef("pk"), has_failed=Value(False))
    return Run.objects.filter(Exists(waiting), state=Run.State.ON, version__connection__isnull=False)
