from datetime import datetime
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

# Leaves room for the version number in a rater's name.
NAME_CHARACTERS = 100


def check_base_url(url: str) -> None:
    """Validates a base URL. Django's URLValidator would refuse the bare host names used in a cluster."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not url.isprintable() or " " in url:
        raise ValidationError(_("Enter an address such as https://api.example.org/v1."))
    if parts.username is not None or parts.query or parts.fragment:
        raise ValidationError(
            _("The address must not contain a user name, a password, ? or #, because researchers can see it.")
        )
    if parts.path.rstrip("/").endswith("/chat/completions"):
        raise ValidationError(_("Remove /chat/completions from the end of the address."))


def _between(low: int, high: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Connection(models.Model):
    """An OpenAI-compatible endpoint with one model. Change it through `copilot.connections`."""

    class ReplyFormat(models.TextChoices):
        BOUNDED_SCHEMA = "bounded_schema", _("JSON schema, with a length limit for text fields")
        SCHEMA = "json_schema", _("JSON schema")
        JSON = "json_object", _("JSON mode, without a schema")
        TEXT = "text", _("Plain text: only the prompt asks for JSON")

    class LimitParameter(models.TextChoices):
        MAX_TOKENS = "max_tokens", "max_tokens"
        MAX_COMPLETION_TOKENS = "max_completion_tokens", "max_completion_tokens"
        NONE = "none", _("Do not send a token limit")

    name = models.CharField(
        _("name"),
        max_length=NAME_CHARACTERS,
        unique=True,
        help_text=_("Scenarios refer to the connection by this name. It cannot be changed later."),
    )
    # Empty for the demo's simulated connection, which has no model behind it.
    base_url = models.CharField(
        _("base URL"),
        max_length=500,
        validators=[check_base_url],
        help_text=_(
            "The URL usually ends in /v1. "
            "Changing it removes the stored API key and stops the runs that use this connection."
        ),
    )
    model = models.CharField(
        _("model"), max_length=255, help_text=_("The name that the provider uses for the model.")
    )
    encrypted_key = models.TextField(blank=True, editable=False)
    concurrency = models.PositiveIntegerField(
        _("concurrency"),
        default=4,
        validators=_between(1, 256),
        help_text=_("The maximum number of calls at the same time, across all runs."),
    )
    timeout = models.PositiveIntegerField(_("timeout in seconds"), default=120, validators=_between(1, 3600))
    reply_format = models.CharField(
        _("reply format"), max_length=20, choices=ReplyFormat, default=ReplyFormat.SCHEMA
    )
    sends_temperature = models.BooleanField(_("send a temperature of 0"), default=True)
    limit_parameter = models.CharField(
        _("parameter for the token limit"),
        max_length=30,
        choices=LimitParameter,
        default=LimitParameter.MAX_TOKENS,
    )
    reply_tokens = models.PositiveIntegerField(
        _("token limit per reply"),
        default=2000,
        validators=_between(16, 200_000),
        help_text=_("The reasoning tokens of a reasoning model count towards this limit."),
    )
    price_in = models.DecimalField(
        _("price per million input tokens"),
        max_digits=12,
        decimal_places=6,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
    )
    price_out = models.DecimalField(
        _("price per million output tokens"),
        max_digits=12,
        decimal_places=6,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
    )
    # Null for a connection of the operator's, which everyone may use. It must never become null, because
    # everyone could then use the owner's key.
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="connections",
        verbose_name=_("owner"),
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
    def has_prices(self) -> bool:
        return self.price_in is not None or self.price_out is not None

    def cost(self, prompt_tokens: float, reply_tokens: float) -> float | None:
        """Returns what so many tokens cost, or None without prices. A single missing price counts as 0."""
        if not self.has_prices:
            return None
        return (prompt_tokens * float(self.price_in or 0) + reply_tokens * float(self.price_out or 0)) / 1e6

    @property
    def has_key(self) -> bool:
        return bool(self.encrypted_key)

    @property
    def is_own(self) -> bool:
        """Whether it belongs to a researcher, and not to the site."""
        return self.owner_id is not None

    @property
    def is_simulated(self) -> bool:
        return not self.base_url


class Lane(models.Model):
    """What all workers know about a connection: its pause, its recent failures, and whose turn it is."""

    connection = models.OneToOneField(Connection, models.CASCADE, primary_key=True, related_name="lane")
    paused_until = models.DateTimeField(null=True, blank=True)
    # False from a 429 until a call that started after its pause is answered.
    answered_since_pause = models.BooleanField(default=False)
    # The failures since the last answer. Calls that were in flight together are one round.
    failing_since = models.DateTimeField(null=True, blank=True)
    rounds = models.PositiveIntegerField(default=0)
    round_ended_at = models.DateTimeField(null=True, blank=True)
    troubled_jobs = models.JSONField(default=list, blank=True)
    # The number of requests in a row that the provider has rejected.
    rejections = models.PositiveIntegerField(default=0)
    # The key of the run that had the last turn.
    last_run = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Lane of connection {self.pk}"

    # Released attributes, which now describe the newest lease.
    @property
    def holder(self) -> str:
        return lease.token if (lease := self.leases.last()) else ""

    @property
    def held_until(self) -> datetime | None:
        return lease.held_until if (lease := self.leases.last()) else None


class Lease(models.Model):
    """One task's share of a connection's concurrency. See `copilot.runs.leases`."""

    lane = models.ForeignKey(Lane, models.CASCADE, related_name="leases")
    token = models.CharField(max_length=32)
    process = models.CharField(max_length=32)
    # The number of calls that the holder may have in flight.
    slots = models.PositiveIntegerField(default=0)
    # An ending lease starts no more calls, and frees each slot when its call completes.
    is_ending = models.BooleanField(default=False)
    # What the holder's prepared and unfinished calls may cost, by the key of the run group with a budget.
    reserved = models.JSONField(default=dict, blank=True)
    held_until = models.DateTimeField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Lease {self.pk}"
