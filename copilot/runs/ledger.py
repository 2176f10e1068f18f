"""Puts work into the ledger, and takes it out. Call these in a transaction."""

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet, Value

from copilot.models import Job, Suggestion, Version
from labeling.models import Unit
from scenarios.models import Scenario


def enqueue(version: Version, units: QuerySet[Unit], *, can_wait: bool = True) -> None:
    """Those that it has neither an output nor a job for, in the order in which raters meet them."""
    for model in (Suggestion, Job):
        units = units.filter(~Exists(model.objects.filter(version=version, unit=OuterRef("pk"))))
    rows = units.order_by("item__position", "message__index", "start").values_list(
        "pk", Value(version.pk), Value(can_wait)
    )
    select, parameters = rows.query.sql_with_params()
    # In one statement, since there may be a million.
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {Job._meta.db_table} (unit_id, version_id, can_wait) {select}", parameters
        )


def follow_units(scenario: Scenario, units: QuerySet[Unit], is_urgent: bool) -> None:
    for version in scenario.model_versions.filter(is_current=True).exclude(state=Version.State.IDLE):
        enqueue(version, units, can_wait=not is_urgent)


def start(version: Version) -> None:
    """Also resumes, and gives the failed new tries."""
    enqueue(version, Unit.objects.filter(item__scenario=version.scenario_id))
    version.jobs.exclude(cause="").update(has_failed=False, tries=0, waits=0, not_before=None)
    Version.objects.filter(pk=version.pk).update(state=Version.State.ON, stop_cause="", stop_detail="")


def stop(versions: QuerySet[Version], cause: str = "", detail: str = "") -> None:
    """Calls that are under way still get their outputs stored."""
    versions.filter(state=Version.State.ON).update(
        state=Version.State.STOPPED, stop_cause=cause, stop_detail=detail
    )


def clear(versions: QuerySet[Version]) -> None:
    """With their jobs gone, replies that are still under way are dropped."""
    versions.update(state=Version.State.IDLE, stop_cause="", stop_detail="")
    Job.objects.filter(version__in=versions).delete()


def open_jobs() -> QuerySet[Job]:
    return Job.objects.filter(version__state=Version.State.ON, has_failed=Value(False))
