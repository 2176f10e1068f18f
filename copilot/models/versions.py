from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from copilot.models.connections import Connection
from copilot.provider.faults import Cause, in_words
from labeling.models import Rater, Unit
from scenarios import limits
from scenarios.models import Scenario


class Version(models.Model):
    """One model with one prompt in one scenario, and its run."""

    class State(models.TextChoices):
        IDLE = "idle", _("Not started")
        # Also when all is done: new units then get their turn by themselves.
        ON = "on", _("Started")
        STOPPED = "stopped", _("Stopped")

    # Null while a deleted scenario's rows are being removed.
    scenario = models.ForeignKey(Scenario, models.SET_NULL, null=True, related_name="model_versions")
    connection = models.ForeignKey(Connection, models.SET_NULL, null=True, related_name="versions")
    name = models.CharField(max_length=limits.NAME_CHARACTERS)
    # From 1 for each name. Null for a trial.
    number = models.PositiveIntegerField(null=True)
    # A `copilot.prompts.spec.Spec`.
    spec = models.JSONField()
    is_current = models.BooleanField(default=True)
    rater = models.OneToOneField(Rater, models.SET_NULL, null=True, related_name="version")
    state = models.CharField(max_length=10, choices=State, default=State.IDLE)
    # Empty if a person stopped it.
    stop_cause = models.CharField(max_length=20, choices=Cause, blank=True)
    stop_detail = models.TextField(blank=True)
    # Over all answered calls, those with an unusable reply too.
    calls = models.PositiveBigIntegerField(default=0)
    time_ms = models.PositiveBigIntegerField(default=0)
    prompt_tokens = models.PositiveBigIntegerField(default=0)
    reply_tokens = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name", "number"]
        constraints = [
            models.UniqueConstraint(fields=["scenario", "name", "number"], name="version_number_once"),
            models.UniqueConstraint(
                fields=["scenario", "name"], condition=Q(is_current=True), name="one_current_version"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} (v{self.number})"


class Job(models.Model):
    """The ledger: a unit that a version still owes an output. It goes when the output is stored."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="jobs", db_index=False)
    unit = models.ForeignKey(Unit, models.CASCADE, related_name="+")
    can_wait = models.BooleanField(default=True)
    has_failed = models.BooleanField(db_default=False)
    not_before = models.DateTimeField(null=True, blank=True)
    tries = models.PositiveIntegerField(db_default=0)
    # Tries that met a rate limit, which says little about the unit.
    waits = models.PositiveIntegerField(db_default=0)
    # A usable `Reply`, for the moment between its arrival and its output.
    reply = models.JSONField(null=True, blank=True)
    # Of the last try.
    cause = models.CharField(max_length=20, choices=Cause, blank=True, db_default="")
    detail = models.TextField(blank=True, db_default="")
    raw_reply = models.TextField(blank=True, db_default="")

    class Meta:
        indexes = [models.Index(fields=["version", "has_failed", "can_wait", "id"])]
        constraints = [models.UniqueConstraint(fields=["version", "unit"], name="one_job_each")]

    def __str__(self) -> str:
        return f"Job {self.pk}"

    @property
    def message(self) -> str:
        return in_words(self.cause, self.detail)


class Suggestion(models.Model):
    """A model's output for a unit."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="suggestions", db_index=False)
    unit = models.ForeignKey(Unit, models.CASCADE, related_name="suggestions")
    value = models.JSONField()
    second_value = models.JSONField(null=True, blank=True)
    rationale = models.TextField(blank=True)
    # Empty unless it stands in the text.
    evidence = models.TextField(blank=True)
    # By candidate, its place in the prompt, from 0.
    positions = models.JSONField(null=True, blank=True)
    # As the provider named it in its reply.
    model = models.CharField(max_length=limits.NAME_CHARACTERS)
    raw_reply = models.TextField(blank=True)
    prompt_tokens = models.PositiveIntegerField(null=True, blank=True)
    reply_tokens = models.PositiveIntegerField(null=True, blank=True)
    time_ms = models.PositiveIntegerField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "unit"], name="one_suggestion_each")]

    def __str__(self) -> str:
        return f"Suggestion {self.pk}"
