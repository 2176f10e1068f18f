from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from labeling.models.raters import Rater
from scenarios.models import Scenario


class ConsentText(models.Model):
    """A copy of a consent text in one language, made when the first person agrees to it. It never changes."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="consent_texts", db_index=False)
    # The SHA-256 of the text.
    version = models.CharField(_("version"), max_length=64)
    # Empty if the scenario had one text for all languages.
    language = models.TextField(_("language"), blank=True)
    text = models.TextField(_("text"))

    class Meta:
        default_permissions = ()
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["scenario", "version"], name="each_consent_text_once")]

    def __str__(self) -> str:
        return f"{self.version[:8]} {self.language}".strip()


class Agreement(models.Model):
    """Records that a rater agreed to a consent text."""

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="agreements", verbose_name=_("rater"))
    text = models.ForeignKey(
        ConsentText, models.CASCADE, related_name="agreements", verbose_name=_("consent text")
    )
    agreed_at = models.DateTimeField(_("agreed"), default=timezone.now)
    # Set when the rater has to agree again before they go on.
    ended_at = models.DateTimeField(_("ended"), null=True, blank=True)

    class Meta:
        verbose_name = _("consent")
        verbose_name_plural = _("consents")
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["rater"], condition=Q(ended_at=None), name="one_agreement_in_force"
            )
        ]

    def __str__(self) -> str:
        return f"Agreement {self.pk}"


class RaterAnswers(models.Model):
    """What a rater has said about themselves. It also exists if they skipped every question."""

    rater = models.OneToOneField(Rater, models.CASCADE, primary_key=True, related_name="own_answers")
    # By question id. A skipped question has no key.
    values = models.JSONField(default=dict)
    answered_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Answers of rater {self.pk}"


class Withdrawal(models.Model):
    """Counts someone whose data was deleted. It has no name and no time."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="withdrawals")
    # True for a guest who never agreed.
    is_decline = models.BooleanField(default=False)
    # A hash of the id of a worker who withdrew after being screened out, so that they cannot start anew.
    barred = models.CharField(max_length=64, blank=True, default="")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Withdrawal {self.pk}"
