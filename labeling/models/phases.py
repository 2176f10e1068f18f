from django.db import models
from django.utils.translation import gettext_lazy as _

from scenarios import limits
from scenarios.models import Scenario


class Phase(models.Model):
    """A round of a study. A scenario has none, or each of its items is in one."""

    class State(models.TextChoices):
        LOCKED = "locked", _("Locked")
        OPEN = "open", _("Open")
        CLOSED = "closed", _("Closed")

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="phases")
    position = models.PositiveIntegerField()
    name = models.CharField(_("name"), max_length=limits.NAME_CHARACTERS)
    # It takes so many items, the next in import order. The last phase takes the rest.
    size = models.PositiveIntegerField(null=True, blank=True)
    state = models.CharField(max_length=6, choices=State, default=State.OPEN)
    copilot = models.BooleanField(default=True)

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return self.name
