from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from labeling.progress import progress_by_rater
from scenarios import team
from scenarios.access import access_to, authorise, scenarios_of
from scenarios.errors import Conflict, InvalidInput
from scenarios.shapes import parse
from scenarios.status import progress_of, status_of


@login_required
@require_safe
@never_cache
def home(request: HttpRequest) -> HttpResponse:
    scenarios = list(scenarios_of(request.user))
    overall = progress_of(scenarios)
    own = {one.rater.scenario_id: one for one in progress_by_rater(scenarios, user=request.user)}
    cards = [
        {
            "access": access,
            "scenario": access.scenario,
            "status": status_of(access.scenario, overall[access.scenario.pk], for_manager=access.is_manager),
            "overall": overall[access.scenario.pk] if access.is_manager else None,
            "own": own.get(access.scenario.pk) if access.votes else None,
        }
        for access in sorted(access_to(request.user, scenarios), key=lambda access: not access.is_invited)
    ]
    return render(request, "workspace/home.html", {"cards": cards})


@login_required
@require_POST
def answer_invitation(request: HttpRequest, scenario_id: int) -> HttpResponse:
    try:
        answer = parse(team.InvitationAnswer, request.POST.dict())
        team.answer_invitation(authorise(request.user, scenario_id, None), answer.response)
    except (Conflict, InvalidInput) as refusal:
        messages.error(request, refusal.message)
        return redirect("home")
    if answer.response == "accept" and authorise(request.user, scenario_id, None).has_queue:
        return redirect("labeling:overview", scenario_id)
    return redirect("home")
