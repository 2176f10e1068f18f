"""How often a form may be sent. A class behind one address must still get in within a minute."""

from typing import Any, cast

from django.http import HttpRequest
from django.utils.translation import gettext as _
from rest_framework.throttling import SimpleRateThrottle

from scenarios.errors import TooFast


class RateLimit(SimpleRateThrottle):
    """By the caller's address."""

    def get_cache_key(self, request: Any, view: Any) -> str:
        return f"{type(self).__name__}:{self.get_ident(request)}"

    @classmethod
    def count(cls, request: HttpRequest) -> None:
        if not cls().allow_request(cast(Any, request), cast(Any, None)):
            raise TooFast(_("That was too many tries in a short time. Wait a little, then try again."))


class AccountLimit(RateLimit):
    def get_ident(self, request: Any) -> str:
        return str(request.user.pk)


class SignIns(RateLimit):
    rate = "200/minute"


class Joins(RateLimit):
    rate = "200/minute"


class UnknownLinks(RateLimit):
    rate = "20/minute"


class ResetMails(RateLimit):
    rate = "20/hour"


class NewKeys(AccountLimit):
    rate = "10/hour"


class PasswordChanges(AccountLimit):
    rate = "10/hour"
