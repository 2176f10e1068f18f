"""Stops the runs that a researcher pays for when they can no longer stop them themselves."""

from typing import Any

from django.db.models import QuerySet

from copilot.connections import delete_connection
from copilot.models import Connection, Run, Version
from copilot.provider.faults import Cause
from copilot.runs import jobs
from scenarios.access import User, scenarios_granting
from scenarios.db.transactions import write_transaction
from scenarios.grants import Can
from scenarios.models import Membership


def follow_membership(membership: Membership) -> None:
    if not membership.is_pending:
        _stop_unless_editor(membership.user, Version.objects.filter(scenario=membership.scenario_id))


def follow_account(instance: User, created: bool, raw: bool, update_fields: Any, **_signal: Any) -> None:
    """Receives `post_save` of an account. An administrator can start runs without being a member."""
    if not (created or raw or update_fields == {"last_login"}):
        _stop_unless_editor(instance, Version.objects.all())


def delete_connections_of(instance: User, **_signal: Any) -> None:
    """Receives `pre_delete` of an account. The cascade alone would leave the runs started."""
    for connection in Connection.objects.filter(owner=instance):
        delete_connection(connection)


def _stop_unless_editor(user: User, among: QuerySet[Version]) -> None:
    versions = among.filter(connection__owner=user)
    if not versions.filter(runs__state=Run.State.ON).exists():
        return
    if user.is_active:
        versions = versions.exclude(scenario__in=scenarios_granting(user, Can.EDIT))
    with write_transaction():
        jobs.stop(versions, Cause.OWNER_LEFT)
