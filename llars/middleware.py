from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone, translation
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh

from scenarios.errors import Forbidden, NotFound, Refusal
from scenarios.fields import zone_named

Handler = Callable[[HttpRequest], HttpResponse]


def in_own_language_and_time(get_response: Handler) -> Handler:
    """The account's language, and the time zone that the browser has put into a cookie."""

    def handle(request: HttpRequest) -> HttpResponse:
        if language := getattr(request.user, "language", ""):
            translation.activate(language)
            request.LANGUAGE_CODE = language
        with timezone.override(zone_named(request.COOKIES.get("timezone", ""))):
            return get_response(request)

    return handle


def reload_when_shut_out(get_response: Handler) -> Handler:
    """A page that updates itself must not go on showing what its reader may no longer see."""

    def handle(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.headers.get("HX-Request") and response.status_code in (302, 403, 404):
            return HttpResponseClientRefresh()
        return response

    return handle


class RefusalPages(MiddlewareMixin):
    """A refusal that no view has worded, such as a rate limit. Django has its own pages for 403 and 404."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refusal) or isinstance(error, Forbidden | NotFound):
            return None
        return render(request, "refused.html", {"refusal": error}, status=error.status)
