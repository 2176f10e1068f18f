from django.conf import settings
from django.db import models

from scenarios import limits
from scenarios.models import Scenario


class Draft(models.Model):
    """One person's files on their way into a scenario, with what they have said about them so far."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    # Null while the scenario is still to be created.
    scenario = models.ForeignKey(Scenario, models.CASCADE, null=True, blank=True, related_name="+")
    # By form, as it was typed, valid or not.
    typed = models.JSONField(default=dict)
    # By task type, the config that its form starts from.
    configs = models.JSONField(default=dict)
    # While the items are being stored, how far that is, from 0 to 100.
    percent = models.PositiveIntegerField(null=True, blank=True)
    # It stays, for a page that is sent again, and to propose its columns for the next upload.
    is_finished = models.BooleanField(default=False)
    touched_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-touched_at"]

    def __str__(self) -> str:
        return f"Draft {self.pk}"


class DraftFile(models.Model):
    draft = models.ForeignKey(Draft, models.CASCADE, related_name="files")
    name = models.CharField(max_length=limits.NAME_CHARACTERS)
    file = models.FileField(upload_to="drafts")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name
