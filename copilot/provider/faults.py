"""Why a call gave no usable reply."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Cause(models.TextChoices):
    # Of one reply.
    INVALID = "invalid", _("The reply was not a valid answer.")
    CUT_OFF = "cut_off", _("The reply was cut off. An administrator can raise the limit on its tokens.")
    REFUSED = "refused", _("The model refused to answer.")
    REJECTED = "rejected", _("The provider rejected the request.")
    BROKEN = "broken", _("The request could not be made. The server’s log has the cause.")
    # Of the provider, for a while.
    RATE_LIMIT = "rate_limit", _("The provider’s rate limit was reached.")
    TIMEOUT = "timeout", _("The provider did not answer within the timeout.")
    UNREACHABLE = "unreachable", _("The provider could not be reached.")
    SERVER_ERROR = "server_error", _("The provider had a server error.")
    NO_COMPLETION = "no_completion", _("What the provider sent is no chat completion.")
    # Of the connection, until someone mends it.
    WRONG_KEY = "wrong_key", _("The provider does not accept the API key. An administrator can change it.")
    LOST_KEY = (
        "lost_key",
        _("The API key was stored under another secret key. An administrator must enter it again."),
    )
    NO_QUOTA = "no_quota", _("The quota at the provider is used up.")
    NOT_FOUND = "not_found", _("The provider does not know this address or this model.")
    ALL_REJECTED = (
        "all_rejected",
        _(
            "The provider rejects every request. An administrator’s Test of the connection finds the "
            "settings that it needs."
        ),
    )
    MOVED = "moved", _("The connection has a new address. Check where the texts will go, and resume.")
    GONE = "gone", _("The connection has been deleted.")


PASSING = {Cause.TIMEOUT, Cause.UNREACHABLE, Cause.SERVER_ERROR, Cause.NO_COMPLETION}
LASTING = {Cause.WRONG_KEY, Cause.LOST_KEY, Cause.NO_QUOTA, Cause.NOT_FOUND, Cause.ALL_REJECTED}


class Fault(Exception):
    def __init__(
        self, cause: Cause, detail: str = "", retry_after: float | None = None, status: int | None = None
    ) -> None:
        super().__init__(cause.value)
        self.cause, self.detail, self.retry_after, self.status = cause, detail, retry_after, status

    def __str__(self) -> str:
        return in_words(self.cause, self.detail)


def in_words(cause: str, detail: str) -> str:
    return f"{Cause(cause).label} ({detail})" if detail else str(Cause(cause).label)
