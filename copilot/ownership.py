"""Who may use a connection: everyone if it is the operator's, and otherwise only its owner.

To use it is to name it in a scenario, or to start, resume or extend anything that its key pays for.
"""

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from copilot.models import Connection
from copilot.own.hosts import is_listed
from copilot.provider.faults import Cause
from scenarios.access import User, is_researcher
from scenarios.errors import Conflict, Forbidden


def may_use(user: User, connection: Connection) -> bool:
    """Administrators are no exception. `user` is None if no account is acting, as in most commands."""
    return connection.owner_id is None or (_may_own(user) and connection.owner_id == user.pk)


def check_may_use(user: User, connection: Connection) -> None:
    if not may_use(user, connection):
        raise Forbidden(
            _("“%(name)s” belongs to %(owner)s. Nobody else can make calls with this connection.")
            % {"name": connection.name, "owner": connection.owner},
            code="not_your_connection",
        )
    if connection.owner_id and not is_listed(connection.base_url):
        raise Conflict(f"{connection}: {Cause.NOT_LISTED.label}", code=Cause.NOT_LISTED.value)


def usable_by(user: User) -> QuerySet[Connection]:
    """Returns the connections that the user can choose, which excludes the demo's simulated one."""
    own = Q(owner=user) if _may_own(user) else Q()
    return Connection.objects.exclude(base_url="").filter(Q(owner=None) | own)


def names_owned_by(user: User) -> list[str]:
    return list(usable_by(user).exclude(owner=None).values_list("name", flat=True))


def _may_own(user: User) -> bool:
    return user is not None and user.is_active and is_researcher(user)
