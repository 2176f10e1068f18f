from functools import cached_property

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from scenarios import limits
from scenarios.tasktypes import TASK_TYPES, TaskType


class Status(models.TextChoices):
    DRAFT = "draft", _("Draft")
    COLLECTING = "collecting", _("Collecting data")
    EVALUATING = "evaluating", _("Evaluating")
    ANALYSIS = "analysis", _("Analysis")
    COMPLETED = "completed", _("Completed")
    ARCHIVED = "archived", _("Archived")


class Order(models.TextChoices):
    FIXED = "fixed"
    RANDOM = "random"


class Visibility(models.TextChoices):
    PRIVATE = "private"
    LISTED = "listed"


class Scenario(models.Model):
    name = models.CharField(max_length=limits.NAME_CHARACTERS)
    description = models.JSONField(default=str, blank=True)
    instructions = models.JSONField(default=str, blank=True)
    type = models.CharField(max_length=40)
    config = models.JSONField()
    order = models.CharField(max_length=10, choices=Order, default=Order.FIXED)
    visibility = models.CharField(max_length=10, choices=Visibility, default=Visibility.PRIVATE)
    # Empty while the status follows the data.
    fixed_status = models.CharField(max_length=12, choices=Status, blank=True)
    starts_at = models.DateTimeField(null=True, blank=True)
    ends_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        permissions = [
            ("view_results", "Can read the team, the items and the results"),
            ("manage_owners", "Can make and unmake owners"),
            ("read_queue", "Can read their own items"),
            ("cast_vote", "Can rate their own items"),
        ]
        constraints = [
            models.CheckConstraint(condition=Q(ends_at__gt=F("starts_at")), name="scenario_ends_after_start")
        ]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def task(self) -> TaskType:
        return TASK_TYPES[self.type](self.config)


class ManagerRole(models.TextChoices):
    NONE = "none"
    VIEWER = "viewer"
    EDITOR = "editor"
    OWNER = "owner"


class EvaluationRole(models.TextChoices):
    NONE = "none"
    VIEWER = "viewer"
    ASSESSOR = "assessor"


class InvitationStatus(models.TextChoices):
    PENDING = "pending"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


class MembershipStatus(models.TextChoices):
    ACTIVE = "active"
    ARCHIVED = "archived"


class Membership(models.Model):
    """The truth about who may do what. Change it through `scenarios.team`, which derives the grants."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="scenario_memberships")
    manager_role = models.CharField(max_length=10, choices=ManagerRole, default=ManagerRole.NONE)
    evaluation_role = models.CharField(max_length=10, choices=EvaluationRole, default=EvaluationRole.NONE)
    invitation_status = models.CharField(
        max_length=10, choices=InvitationStatus, default=InvitationStatus.PENDING
    )
    membership_status = models.CharField(
        max_length=10, choices=MembershipStatus, default=MembershipStatus.ACTIVE
    )
    invited_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    # Never goes back to true: what someone could see, they may remember.
    is_blind = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["scenario", "user"], name="one_membership_each")]

    def __str__(self) -> str:
        return f"{self.user} in {self.scenario}"

    @property
    def is_pending(self) -> bool:
        return self._is_active_and(InvitationStatus.PENDING)

    @property
    def is_in_force(self) -> bool:
        return self._is_active_and(InvitationStatus.ACCEPTED)

    @property
    def is_assessor(self) -> bool:
        return self.is_in_force and self.evaluation_role == EvaluationRole.ASSESSOR

    def _is_active_and(self, invitation_status: InvitationStatus) -> bool:
        return (self.membership_status, self.invitation_status) == (
            MembershipStatus.ACTIVE,
            invitation_status,
        )


# Direct foreign keys: guardian's generic rows would outlive their scenario.
class ScenarioUserPermission(UserObjectPermissionBase):
    content_object = models.ForeignKey(Scenario, models.CASCADE)


class ScenarioGroupPermission(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Scenario, models.CASCADE)
