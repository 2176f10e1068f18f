"""The rules for adding, changing and testing a researcher's own connection."""

import re
from copy import copy

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_variables

from copilot.connections import save_connection, try_connection
from copilot.models import Connection, Version
from copilot.own.hosts import is_listed, listed_hosts
from copilot.ownership import check_may_use
from scenarios.access import User, is_researcher, scenarios_granting
from scenarios.db.transactions import take_turns_on, write_transaction
from scenarios.errors import Conflict, Fault, Forbidden, InvalidInput, NotFound
from scenarios.grants import Can

# Each connection that has jobs occupies threads of the workers, which everyone shares.
CONNECTIONS_PER_OWNER = 20
MOST_CONCURRENCY = 32
# A test occupies a thread of the web server.
TEST_SECONDS = 60
# The name is a part of the API's URLs, and " / " separates it from the prompt in a rater's name.
NAME = re.compile(r"\w[^/\\]*")


def may_add(user: User) -> bool:
    return bool(listed_hosts()) and is_researcher(user)


def check_may_add(user: User) -> None:
    if not is_researcher(user):
        raise Forbidden(_("Only researchers can add model connections."))
    if not listed_hosts():
        raise Forbidden(
            _("This site allows no connections of your own. Ask an administrator to add the connection."),
            code="no_hosts",
        )


def connections_of(user: User) -> QuerySet[Connection]:
    return Connection.objects.filter(owner=user)


def own_connection(user: User, **lookup: object) -> Connection:
    if not (connection := connections_of(user).filter(**lookup).first()):
        raise NotFound(_("You have no such model connection."))
    return connection


@sensitive_variables()
def save_own_connection(user: User, connection: Connection, key: str | None = None) -> None:
    """Adds or changes one of the user's connections. `key` is as in `save_connection`."""
    check_may_add(user)
    with write_transaction():
        take_turns_on("own connections")
        if connection.pk:
            # Another request may have replaced the key, or deleted the connection.
            connection.encrypted_key = own_connection(user, pk=connection.pk).encrypted_key
        elif connections_of(user).count() >= CONNECTIONS_PER_OWNER:
            words = _("You already have %(count)d connections, which is the limit. Delete one first.")
            raise Conflict(words % {"count": CONNECTIONS_PER_OWNER}, code="too_many_connections")
        connection.owner = user
        if faults := faults_of(user, connection):
            raise InvalidInput.of(faults)
        save_connection(connection, key)


def faults_of(user: User, connection: Connection) -> list[Fault]:
    try:
        connection.full_clean(validate_unique=False)
    except ValidationError as error:
        return [Fault(field, cause) for field, causes in error.message_dict.items() for cause in causes]
    faults = []
    if not connection.pk and (cause := _fault_of_name(user, connection.name)):
        faults.append(Fault("name", cause))
    if not is_listed(connection.base_url):
        cause = _("This host is not allowed for your own connections. Use one of these: %(hosts)s")
        faults.append(Fault("base_url", cause % {"hosts": ", ".join(map(str, listed_hosts()))}))
    if connection.concurrency > MOST_CONCURRENCY:
        cause = _("Your own connections can make at most %(count)d calls at the same time.")
        faults.append(Fault("concurrency", cause % {"count": MOST_CONCURRENCY}))
    return faults


def _fault_of_name(user: User, name: str) -> str:
    if not (NAME.fullmatch(name) and name.isprintable()):
        return _("The name must start with a letter or a digit, and must not contain a slash.")
    if connections_of(user).filter(name__iexact=name).exists():
        return _("You already have a connection named “%(name)s”.") % {"name": name}
    # Scenarios refer to connections by name, so they would take this one for a deleted one of that name.
    edited = scenarios_granting(user, Can.EDIT).filter(memberships__user=user)
    of_others = Version.objects.filter(name=name, scenario__isnull=False).exclude(scenario__in=edited)
    if Connection.objects.filter(name__iexact=name).exists() or of_others.exists():
        return _("The name “%(name)s” is already in use on this site. Choose another.") % {"name": name}
    return ""


def try_own_connection(user: User, connection: Connection) -> str:
    check_may_use(user, connection)
    tried = copy(connection)
    tried.timeout = min(connection.timeout, TEST_SECONDS)
    return try_connection(tried)
