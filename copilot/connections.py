"""Adds, changes and removes model connections."""

from typing import Any

from django.db.models import QuerySet
from django.template.defaultfilters import yesno
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_variables

from copilot import keys, versions
from copilot.call_settings import settings_of
from copilot.models import Connection, Lane, Run, Version
from copilot.notices import outdated_by_connection
from copilot.ownership import usable_by
from copilot.provider.connection_test import probe, what_came
from copilot.provider.faults import Cause, Fault, in_words
from copilot.runs import jobs, leases
from scenarios.access import User, lock_scenario
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, InvalidInput
from scenarios.models import Scenario

KEY_CHARACTERS = 10_000


def names() -> list[str]:
    """Returns the names of the operator's connections."""
    return list(Connection.objects.filter(owner=None).values_list("name", flat=True))


def offered(user: User = None) -> QuerySet[Connection]:
    """Returns the connections that the user can choose. Without a user, these are only the operator's."""
    return usable_by(user)


def checked_key(key: str) -> str:
    if not (key.isascii() and key.isprintable() and len(key) <= KEY_CHARACTERS):
        raise InvalidInput(
            _("The API key is not valid: it contains a line break or a non-ASCII character, or is too long."),
            field="key",
        )
    return key


@sensitive_variables()
def save_connection(connection: Connection, key: str | None = None) -> None:
    """Saves a connection. If `key` is None, the stored key is kept, unless the address has changed."""
    connection.base_url = connection.base_url.rstrip("/")
    with write_transaction():
        _lock_scenarios_using(connection)
        before = Connection.objects.filter(pk=connection.pk).first()
        has_moved = before is not None and before.base_url != connection.base_url
        if key is not None or has_moved:
            connection.encrypted_key = keys.encrypt(checked_key(key or ""))
        connection.save()
        Lane.objects.get_or_create(connection=connection)
        if before and (has_moved or key is not None or before.model != connection.model):
            # End any pause: the rate limit applied to the previous host, account or model.
            Lane.objects.filter(connection=connection).update(paused_until=None)
        if before is None or (before.model, settings_of(before)) != (
            connection.model,
            settings_of(connection),
        ):
            _update_versions(connection, has_moved=has_moved)


def _update_versions(connection: Connection, *, has_moved: bool) -> None:
    current = Version.objects.filter(name=connection.name, is_current=True)
    for scenario in Scenario.objects.filter(pk__in=current.values("scenario")).order_by("pk"):
        started = Run.objects.filter(version__in=current.filter(scenario=scenario), state=Run.State.ON)
        before = [(run, run.version) for run in started.select_related("version")]
        versions.follow_scenario(lock_scenario(scenario))
        for run, old in before:
            new = current.filter(scenario=scenario, prompt=old.prompt_id).first()
            # A run goes on if only the call settings of a version without replies have changed. After a move,
            # it is stopped below, so that its page says why.
            if new and (has_moved or (old, old.spec) == (new, new.spec)):
                jobs.continue_with(new, run)
    if has_moved:
        # The people who started these runs agreed only to the old host.
        jobs.stop(connection.versions.all(), Cause.MOVED)


def delete_connection(connection: Connection) -> None:
    """Deletes a connection and stops its runs. Suggestions and votes are kept."""
    with write_transaction():
        _lock_scenarios_using(connection)
        leases.lock_lane(connection.pk)
        jobs.stop(connection.versions.all(), Cause.GONE)
        connection.delete()


def _lock_scenarios_using(connection: Connection) -> None:
    """Locks the scenarios before the lane and their versions, in the same order as a run does."""
    scenario_ids = Version.objects.filter(name=connection.name).values("scenario")
    list(
        Scenario.objects.filter(pk__in=scenario_ids)
        .select_for_update(no_key=True)
        .order_by("pk")
        .values_list("pk")
    )


def try_connection(connection: Connection) -> str:
    """Tests a connection, and returns a message for the user.

    It stores the settings that the provider needs, unless that would outdate versions with answers.
    """
    try:
        changes, reply = probe(connection)
    except Fault as fault:
        raise Conflict(str(fault), code=fault.cause) from None
    if reply.flaw:
        raise Conflict(f"{in_words(reply.flaw, reply.detail)} {what_came(reply)}", code=reply.flaw)
    warnings = _adjust(connection, changes) if changes else []
    words = [_("The model answered in %(seconds).1f s.") % {"seconds": reply.time_ms / 1000}]
    sentence = (
        _("The test suggests “%(value)s” for the option “%(name)s”.")
        if warnings
        else _("The option “%(name)s” was set to “%(value)s” to suit the provider.")
    )
    for name, value in changes.items():
        field: Any = Connection._meta.get_field(name)
        setting = {"name": field.verbose_name, "value": dict(field.choices or ()).get(value) or yesno(value)}
        words.append(sentence % setting)
    if warnings:
        words += [*warnings, _("Nothing was changed. To make this change, edit the connection.")]
    return " ".join([*words, what_came(reply)])


def _adjust(connection: Connection, changes: dict[str, Any]) -> list[str]:
    """Stores the changes, or returns the warnings that prevent it."""
    with write_transaction():
        _lock_scenarios_using(connection)
        # The test takes a while, and someone may have edited the connection meanwhile.
        if not (stored := Connection.objects.filter(pk=connection.pk).first()):
            return []
        vars(stored).update(changes)
        if not (warnings := outdated_by_connection(stored)):
            save_connection(stored)
    return warnings
