from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from labeling.models.items import Unit
from labeling.models.phases import Phase
from labeling.models.raters import Rater
from scenarios.models import Scenario


class VoteQuerySet(models.QuerySet["Vote"]):
    def done(self) -> "VoteQuerySet":
        return self.filter(is_done=True)

    def holding_work(self) -> "VoteQuerySet":
        """Keeps the votes that have a value or a note, not only a viewing time."""
        return self.filter(Q(value__isnull=False) | ~Q(note=""))

    def shown_to_people(self) -> "VoteQuerySet":
        """Leaves out the models' votes in the development and test samples."""
        return self.exclude(rater__kind=Rater.Kind.LLM, unit__item__phase__purpose__in=Phase.DRAWN)


class Vote(models.Model):
    """One rater's current answer on one unit. Only `labeling.voting.write` writes it."""

    unit = models.ForeignKey(Unit, models.CASCADE, related_name="votes", db_index=False)
    rater = models.ForeignKey(
        Rater, models.CASCADE, related_name="votes", db_index=False, verbose_name=_("rater")
    )
    value = models.JSONField(_("value"), null=True, blank=True)
    is_done = models.BooleanField(_("decided"), default=False)
    note = models.TextField(_("note"), blank=True)
    confidence = models.FloatField(null=True, blank=True)
    time_ms = models.PositiveBigIntegerField(null=True, blank=True)
    # Value and note have separate timestamps, so that a note from one tab cannot make a label from another
    # tab look outdated. Only the rater's own decisions set them. A value or note without a timestamp was
    # imported, and any decision overwrites it.
    decided_at = models.DateTimeField(null=True, blank=True)
    noted_at = models.DateTimeField(null=True, blank=True)
    first_value = models.JSONField(null=True, blank=True)
    revisions = models.PositiveIntegerField(default=0)
    revised_after_reveal = models.BooleanField(default=False)
    # Unknown for an imported vote.
    blind = models.BooleanField(null=True, blank=True)
    # Each candidate's position on the rater's page, counted from 0.
    positions = models.JSONField(null=True, blank=True)
    created_at = models.DateTimeField(null=True, blank=True)
    updated_at = models.DateTimeField(_("changed"), null=True, blank=True)

    objects = VoteQuerySet.as_manager()

    class Meta:
        verbose_name = _("vote")
        verbose_name_plural = _("votes")
        indexes = [models.Index(fields=["rater", "is_done"])]
        constraints = [
            models.UniqueConstraint(fields=["unit", "rater"], name="one_vote_per_unit_and_rater"),
            models.CheckConstraint(
                condition=Q(is_done=False) | Q(value__isnull=False), name="done_vote_has_a_value"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.rater} on {self.unit}"


class UnfinishedVoteImport(models.Model):
    """A file of votes that passed every check and is partly stored. Importing it again finishes it."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="+")
    # The SHA-256 of the file, with its sheet and its mapping of columns.
    digest = models.CharField(max_length=64)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Import of {self.digest}"
