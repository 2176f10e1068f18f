"""The exceptions with which business rules refuse a request.

Pages, the API and commands each display them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from django.core.exceptions import PermissionDenied
from django.http import Http404
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from scenarios import limits


class Fault(NamedTuple):
    field: str
    message: str


class Refusal(Exception):
    status = 400
    code = "invalid"

    def __init__(self, message: str, *, code: str = "", field: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.faults = [Fault(field, message)] if field else []

    @classmethod
    def of(cls, faults: Sequence[Fault], *, code: str = "") -> "Refusal":
        """Returns one refusal that lists all the faults, so that the user can correct them together."""
        if len(faults) == 1:
            return cls(faults[0].message, code=code, field=faults[0].field)
        summary = ngettext(
            "Nothing was saved, because there is %(count)d error.",
            "Nothing was saved, because there are %(count)d errors.",
            len(faults),
        ) % {"count": len(faults)}
        if len(faults) > limits.FAULTS_COUNTED:
            summary = _("Nothing was saved, because there are more than %(count)d errors.") % {
                "count": limits.FAULTS_COUNTED
            }
        if len(faults) > limits.FAULTS_LISTED:
            summary += " " + _("The first %(count)d errors are listed.") % {"count": limits.FAULTS_LISTED}
        refusal = cls(summary, code=code)
        refusal.faults = list(faults)
        return refusal

    def listed_faults(self) -> list[Fault]:
        return self.faults[: limits.FAULTS_LISTED]

    def lines(self) -> list[str]:
        """Returns the message, followed by the faults that it sums up."""
        details = [fault.message for fault in self.listed_faults() if fault.message != self.message]
        return [*map(str, (self.message, *details))]

    def __str__(self) -> str:
        return "\n- ".join(self.lines())


class InvalidInput(Refusal):
    pass


class Forbidden(Refusal, PermissionDenied):
    status = 403
    code = "forbidden"


class StepNeeded(Forbidden):
    """The caller has to do something first. A page leads them to `url`, where they can do it."""

    def __init__(self, message: str, *, code: str, url: str) -> None:
        super().__init__(message, code=code)
        self.url = url


class NotFound(Refusal, Http404):
    status = 404
    code = "not_found"


class Conflict(Refusal):
    status = 409
    code = "conflict"


class TooLarge(Refusal):
    status = 413
    code = "too_large"


class TooFast(Refusal):
    status = 429
    code = "too_fast"
