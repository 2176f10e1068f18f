from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from labeling.models.items import ImportBatch, Item
from scenarios import limits
from scenarios.models import BackgroundTask, Scenario


class RaterQuerySet(models.QuerySet["Rater"]):
    def counted(self) -> "RaterQuerySet":
        """Leaves out the excluded raters."""
        return self.filter(is_excluded=False)


class Rater(models.Model):
    """Whoever votes: a member, a model with one prompt version, or someone whose votes were imported."""

    class Kind(models.TextChoices):
        HUMAN = "human", _("Person")
        LLM = "llm", _("Model")

    scenario = models.ForeignKey(
        Scenario, models.CASCADE, null=True, related_name="raters", verbose_name=_("scenario")
    )
    batch = models.ForeignKey(ImportBatch, models.CASCADE, null=True, blank=True, related_name="raters")
    name = models.CharField(_("name"), max_length=limits.NAME_CHARACTERS)
    kind = models.CharField(_("kind"), max_length=5, choices=Kind, default=Kind.HUMAN)
    # The votes outlive the account.
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    # Whether the rater is currently an assessor. Other raters count as assigned to the units they voted on.
    is_assessor = models.BooleanField(_("assessor"), default=False)
    # True for a model that has a newer prompt version. Its votes count only when explicitly selected.
    is_superseded = models.BooleanField(default=False)
    # An excluded rater's votes are kept, but count in no figure, gold or table.
    is_excluded = models.BooleanField(_("excluded"), default=False, db_default=False)
    exclusion_reason = models.TextField(_("reason for the exclusion"), blank=True, default="", db_default="")
    # The number of the last guidelines version that the rater has read. Null until the guidelines that they
    # started with are replaced.
    known_guidelines = models.PositiveIntegerField(null=True, blank=True)

    objects = RaterQuerySet.as_manager()

    class Meta:
        verbose_name = _("rater")
        verbose_name_plural = _("raters")
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["scenario", "name"], name="rater_name_once_in_a_scenario"),
            models.UniqueConstraint(fields=["scenario", "user"], name="one_rater_for_a_member"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def has_work(self) -> bool:
        return self.is_assessor and (self.is_model or self.user_id is not None)

    @property
    def is_model(self) -> bool:
        return self.kind == self.Kind.LLM


class Assignment(models.Model):
    """One item given to one rater, and how far the rater has got in it.

    If everyone rates every item, the assignment is created when the item is first served.
    """

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="assignments", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments")
    # Until the item is served, it may still be moved to another rater.
    is_served = models.BooleanField(default=True)
    # The rater left the item unfinished, and a manager has handed it over to another rater.
    is_given_up = models.BooleanField(default=False)
    # The next three fields are message indexes, which never decrease. `reached` is the last message that the
    # rater may be sent.
    reached = models.IntegerField(default=-1)
    # The last message that was sent to the rater, and the last that the labeling page has shown.
    sent = models.IntegerField(default=-1)
    shown = models.IntegerField(default=-1)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rater", "item"], name="one_assignment_each")]

    def __str__(self) -> str:
        return f"{self.rater} on {self.item}"


class PendingShareOut(models.Model):
    """Exists while a scenario's assignments are not yet up to date. Only its task may change them."""

    scenario = models.OneToOneField(Scenario, models.CASCADE, primary_key=True, related_name="+")
    task = models.ForeignKey(BackgroundTask, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Share-out of {self.scenario}"


class Preference(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    auto_advance = models.BooleanField(default=True)

    def __str__(self) -> str:
        return f"Preferences of {self.user}"
