from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

# Leaves room for the version in a rater's name.
NAME_CHARACTERS = 100


def check_base_url(url: str) -> None:
    """Not Django's URLValidator, which refuses the bare host names of a cluster."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not url.isprintable() or " " in url:
        raise ValidationError(_("Give an address such as https://api.example.org/v1."))
    if parts.username is not None or parts.query or parts.fragment:
        raise ValidationError(_("Leave out passwords, ? and #: researchers see this address."))
    if parts.path.rstrip("/").endswith("/chat/completions"):
        raise ValidationError(_("Leave out /chat/completions at its end."))


def _between(low: int, high: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Connection(models.Model):
    """An OpenAI-compatible endpoint with one model. Change it through `copilot.connections`."""

    class ReplyFormat(models.TextChoices):
        BOUNDED_SCHEMA = "bounded_schema", _("JSON schema, with a limit on each text’s length")
        SCHEMA = "json_schema", _("JSON schema")
        JSON = "json_object", _("JSON mode, without a schema")
        TEXT = "text", _("Neither: only the prompt asks for JSON")

    class LimitParameter(models.TextChoices):
        MAX_TOKENS = "max_tokens", "max_tokens"
        MAX_COMPLETION_TOKENS = "max_completion_tokens", "max_completion_tokens"
        NONE = "none", _("Send no limit")

    name = models.CharField(
        _("name"),
        max_length=NAME_CHARACTERS,
        unique=True,
        help_text=_("Scenarios name it by this, so it stays."),
    )
    # Empty for the demo's, which stands for no model.
    base_url = models.CharField(
        _("base URL"),
        max_length=500,
        validators=[check_base_url],
        help_text=_("It usually ends in /v1. Changing it clears the key and stops the runs."),
    )
    model = models.CharField(_("model"), max_length=255, help_text=_("As the provider names it."))
    encrypted_key = models.TextField(blank=True, editable=False)
    concurrency = models.PositiveIntegerField(
        _("concurrency"), default=4, validators=_between(1, 256), help_text=_("Calls at once, over all runs.")
    )
    timeout = models.PositiveIntegerField(_("timeout in seconds"), default=120, validators=_between(1, 3600))
    reply_format = models.CharField(
        _("reply format"), max_length=20, choices=ReplyFormat, default=ReplyFormat.SCHEMA
    )
    sends_temperature = models.BooleanField(_("send a temperature of 0"), default=True)
    limit_parameter = models.CharField(
        _("name of the limit"), max_length=30, choices=LimitParameter, default=LimitParameter.MAX_TOKENS
    )
    reply_tokens = models.PositiveIntegerField(
        _("limit on a reply’s tokens"),
        default=2000,
        validators=_between(16, 200_000),
        help_text=_("A reasoning model’s thoughts count too."),
    )

    class Meta:
        verbose_name = _("model connection")
        verbose_name_plural = _("model connections")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc

    @property
    def is_simulated(self) -> bool:
        return not self.base_url


class Lane(models.Model):
    """One worker at a time makes all calls on a connection. So its concurrency holds everywhere."""

    connection = models.OneToOneField(Connection, models.CASCADE, primary_key=True, related_name="lane")
    holder = models.CharField(max_length=32, blank=True)
    held_until = models.DateTimeField(null=True, blank=True)
    paused_until = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Lane of connection {self.pk}"
