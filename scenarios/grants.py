"""Derives guardian's object permissions from a membership."""

from enum import StrEnum

from django.contrib.auth.models import Permission
from django.contrib.contenttypes.models import ContentType

from scenarios.models import EvaluationRole, ManagerRole, Membership, Scenario, ScenarioUserPermission


class Can(StrEnum):
    VIEW = "view_scenario"
    VIEW_RESULTS = "view_results"
    EDIT = "change_scenario"
    DELETE = "delete_scenario"
    MANAGE_OWNERS = "manage_owners"
    READ_QUEUE = "read_queue"
    VOTE = "cast_vote"


MANAGER_GRANTS: dict[str, set[Can]] = {
    ManagerRole.NONE: set(),
    ManagerRole.VIEWER: {Can.VIEW_RESULTS},
    ManagerRole.EDITOR: {Can.VIEW_RESULTS, Can.EDIT},
    ManagerRole.OWNER: {Can.VIEW_RESULTS, Can.EDIT, Can.DELETE, Can.MANAGE_OWNERS},
}
EVALUATION_GRANTS: dict[str, set[Can]] = {
    EvaluationRole.NONE: set(),
    EvaluationRole.VIEWER: {Can.READ_QUEUE},
    EvaluationRole.ASSESSOR: {Can.READ_QUEUE, Can.VOTE},
}
# An administrator manages every scenario, but rates only as a member.
ADMINISTRATOR_GRANTS = {Can.VIEW} | MANAGER_GRANTS[ManagerRole.OWNER]


def derive_grants(membership: Membership) -> None:
    ScenarioUserPermission.objects.filter(user=membership.user, content_object=membership.scenario).delete()
    if membership.is_in_force:
        by_role = MANAGER_GRANTS[membership.manager_role] | EVALUATION_GRANTS[membership.evaluation_role]
        permissions = Permission.objects.filter(
            content_type=ContentType.objects.get_for_model(Scenario), codename__in={Can.VIEW} | by_role
        )
        ScenarioUserPermission.objects.bulk_create(
            ScenarioUserPermission(user=membership.user, content_object=membership.scenario, permission=one)
            for one in permissions
        )
