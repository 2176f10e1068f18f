from django.db import models
from django.utils.translation import gettext_lazy as _

from scenarios import limits
from scenarios.models import Scenario


class HeldOutUse(models.Model):
    """A prompt version or a trial that was sent units of the test phase. It outlasts both."""

    scenario = models.ForeignKey(
        Scenario, models.CASCADE, related_name="held_out_uses", verbose_name=_("scenario")
    )
    version = models.ForeignKey(
        "copilot.Version", models.SET_NULL, null=True, related_name="+", verbose_name=_("prompt version")
    )
    model = models.CharField(_("Model"), max_length=limits.NAME_CHARACTERS)
    prompt = models.CharField(_("Prompt"), max_length=limits.NAME_CHARACTERS)
    # The version's number. Null for a trial.
    number = models.PositiveIntegerField(_("prompt version"), null=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("use of the test sample")
        verbose_name_plural = _("uses of the test sample")
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["version"], name="one_held_out_use_each")]

    def __str__(self) -> str:
        return f"{self.model} / {self.prompt}"

    @property
    def is_trial(self) -> bool:
        return self.number is None
