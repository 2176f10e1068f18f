"""Fetches a scenario and authorises the caller in one step: 404 for strangers, 403 for members."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from scenarios.errors import Forbidden, NotFound
from scenarios.grants import ADMINISTRATOR_GRANTS, Can
from scenarios.models import InvitationStatus, Membership, MembershipStatus, Scenario, ScenarioUserPermission

# The apps run with any AUTH_USER_MODEL.
User = Any

RESEARCHER_PERMISSION = "scenarios.add_scenario"


@dataclass(frozen=True)
class Access:
    user: User
    scenario: Scenario
    membership: Membership | None
    permissions: frozenset[str]

    def can(self, permission: Can) -> bool:
        return permission in self.permissions

    def require(self, permission: Can) -> None:
        if self.can(permission):
            return
        if self.is_invited:
            raise Forbidden(_("Accept the invitation to this scenario first."))
        if permission in (Can.VOTE, Can.READ_QUEUE):
            raise Forbidden(_("You are not an assessor in this scenario."))
        raise Forbidden(_("Your role in this scenario does not allow this."))

    @property
    def is_invited(self) -> bool:
        return self.membership is not None and self.membership.is_pending

    @property
    def is_manager(self) -> bool:
        return self.can(Can.VIEW_RESULTS)

    @property
    def has_queue(self) -> bool:
        return self.can(Can.READ_QUEUE)

    @property
    def votes(self) -> bool:
        return self.can(Can.VOTE)


def scenarios_of(user: User) -> QuerySet[Scenario]:
    """The scenarios that the user belongs to or is invited to."""
    if user.is_superuser:
        return Scenario.objects.all()
    return Scenario.objects.filter(
        memberships__user=user,
        memberships__membership_status=MembershipStatus.ACTIVE,
        memberships__invitation_status__in=[InvitationStatus.PENDING, InvitationStatus.ACCEPTED],
    )


def access_to(user: User, scenarios: Sequence[Scenario]) -> list[Access]:
    own = Membership.objects.filter(user=user, scenario__in=scenarios)
    memberships = {membership.scenario_id: membership for membership in own}
    granted: dict[int, set[str]] = defaultdict(lambda: set(ADMINISTRATOR_GRANTS if user.is_superuser else ()))
    # Read directly: guardian's checker says yes to a superuser for everything, voting included.
    grants = ScenarioUserPermission.objects.filter(user=user, content_object__in=scenarios)
    for scenario_id, codename in grants.values_list("content_object_id", "permission__codename"):
        granted[scenario_id].add(codename)
    return [
        Access(user, scenario, memberships.get(scenario.pk), frozenset(granted[scenario.pk]))
        for scenario in scenarios
    ]


def authorise(user: User, scenario_id: int, permission: Can | None) -> Access:
    """With no permission asked for, an open invitation is enough."""
    found = access_to(user, list(Scenario.objects.filter(pk=scenario_id)))
    if not found or not (found[0].can(Can.VIEW) or found[0].is_invited):
        raise NotFound(_("There is no such scenario, or you are not a member of it."))
    if permission:
        found[0].require(permission)
    return found[0]


def check_is_researcher(user: User) -> None:
    if not user.has_perm(RESEARCHER_PERMISSION):
        raise Forbidden(_("Only researchers create scenarios, and %(name)s is not one.") % {"name": user})
