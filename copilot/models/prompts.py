from django.db import models
from django.utils.translation import gettext_lazy as _

from scenarios import limits
from scenarios.models import Scenario


class Prompt(models.Model):
    """A named prompt of a scenario, as it reads now. Its versions keep what was sent."""

    # Each scenario has a prompt of this name, which follows `config.copilot`.
    DEFAULT = "default"

    # Null while a deleted scenario's rows are being removed.
    scenario = models.ForeignKey(
        Scenario, models.SET_NULL, null=True, related_name="prompts", verbose_name=_("scenario")
    )
    name = models.CharField(_("name"), max_length=limits.NAME_CHARACTERS)
    # Empty for the task type's own prompt.
    text = models.TextField(_("Prompt"), blank=True)
    codebook = models.TextField(_("Codebook"), blank=True)
    # The number of settled units that go into the prompt.
    examples = models.PositiveIntegerField(_("examples"), default=0, db_default=0)
    # Null for the connection's setting.
    temperature = models.FloatField(_("temperature"), null=True, blank=True)
    # While no prompt of a scenario has this set, the default prompt is the chosen one.
    is_chosen = models.BooleanField(_("chosen"), default=False, db_default=False)
    # The name of the model that was chosen together with this prompt. Empty if none was.
    chosen_model = models.CharField(
        _("chosen model"), max_length=limits.NAME_CHARACTERS, blank=True, default="", db_default=""
    )

    class Meta:
        verbose_name = _("prompt")
        verbose_name_plural = _("prompts")
        constraints = [
            models.UniqueConstraint(fields=["scenario", "name"], name="prompt_name_once"),
            models.UniqueConstraint(
                fields=["scenario"], condition=models.Q(is_chosen=True), name="one_chosen_prompt"
            ),
        ]

    def __str__(self) -> str:
        return self.name
