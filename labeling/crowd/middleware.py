from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from labeling.crowd import browsers
from labeling.crowd.guest_routes import guests_may_reach, is_api
from scenarios.guests import is_guest

# Other pages link to these as the way back.
START_PAGES = {"home", "workspace"}


class GuestsOnlyLabel(MiddlewareMixin):
    """Lets a request act as the guest of the scenario in its address, and keeps guests to their labeling."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], args: Any, kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        if request.user.is_authenticated and not is_guest(request.user):
            return None
        scenario_id = kwargs.get("scenario_id")
        own = browsers.guest_in(request, scenario_id) if scenario_id else browsers.guest_who_sent(request)
        request.user = own or request.user
        match = request.resolver_match
        if not (match and is_guest(request.user)) or guests_may_reach(match, request.method):
            return None
        detail = _("You are here as a guest, and can open only the study that you take part in.")
        if is_api(match):
            if scenario_id and not own:
                return JsonResponse({"detail": detail, "code": "not_found"}, status=404)
            return JsonResponse({"detail": detail, "code": "forbidden"}, status=403)
        study_id = browsers.scenario_id_of_guest(request)
        if study_id and match.view_name in START_PAGES and scenario_id in (None, study_id):
            return redirect("labeling:step", study_id)
        context = {"detail": detail, "study_id": study_id}
        return render(
            request, "labeling/guests_only.html", context, status=404 if scenario_id and not own else 403
        )
