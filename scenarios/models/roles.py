from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class ManagerRole(models.TextChoices):
    NONE = "none", pgettext_lazy("role", "None")
    VIEWER = "viewer", pgettext_lazy("manager role", "Viewer")
    EDITOR = "editor", _("Editor")
    OWNER = "owner", _("Owner")


class EvaluationRole(models.TextChoices):
    NONE = "none", pgettext_lazy("role", "None")
    VIEWER = "viewer", pgettext_lazy("evaluation role", "Viewer")
    ASSESSOR = "assessor", _("Assessor")


class WithRoles(models.Model):
    manager_role = models.CharField(
        _("manager role"), max_length=10, choices=ManagerRole, default=ManagerRole.NONE
    )
    evaluation_role = models.CharField(
        _("evaluation role"), max_length=10, choices=EvaluationRole, default=EvaluationRole.NONE
    )

    class Meta:
        abstract = True
