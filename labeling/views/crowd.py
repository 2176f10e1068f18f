"""The pages that lead a worker from step to step."""

from typing import Any
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import Resolver404, resolve, reverse
from django.utils import timezone

from labeling.assignment.queue import Queue
from labeling.checks.pausing import has_failed_checks, screen_out_leavers
from labeling.crowd.completion import Completion, completion_of
from labeling.crowd.guest_routes import PAGES
from labeling.crowd.steps import has_more_to_do, next_step, workload_of
from labeling.models import Hold
from labeling.segmentation.review import flags_in
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.guests import guests, is_guest
from scenarios.models import Scenario, Status
from scenarios.pages import read_only_page
from scenarios.status import why_voting_is_closed


@read_only_page
def step(request: HttpRequest, scenario_id: int) -> HttpResponse:
    # This page and the last come before consent too, which authorising for the queue would ask for.
    access = authorise(request.user, scenario_id, Can.VIEW)
    access.require(Can.READ_QUEUE)
    if is_guest(access.user):
        screen_out_leavers(access.scenario)
    return redirect(next_step(access))


@read_only_page
def instructions(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.VOTE)
    if not is_guest(access.user) or completion_of(access).state != "working":
        return redirect("labeling:step", scenario_id)
    context = {
        "scenario": access.scenario,
        "step": "instructions",
        "workload": workload_of(access.scenario),
        "onward": reverse("labeling:continue", args=[scenario_id]),
        "standing": Queue(access).training.current,
    }
    return render(request, "labeling/crowd/instructions.html", context)


@read_only_page
def completion(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.VIEW)
    access.require(Can.VOTE)
    if not is_guest(access.user):
        return redirect("labeling:overview", scenario_id)
    reached, queue = completion_of(access), Queue(access)
    if reached.state == "working" and not why_voting_is_closed(access.scenario) and has_more_to_do(queue):
        return redirect("labeling:step", scenario_id)
    context = {"scenario": access.scenario, "completion": reached, **_details(queue, reached)}
    return render(request, "labeling/crowd/completion.html", context)


def _mostly_flagged(queue: Queue) -> bool:
    if queue.rater is None or not (flags := flags_in(queue.scenario).filter(rater=queue.rater).count()):
        return False
    return 2 * flags > queue.rater.votes.count()


def _details(queue: Queue, reached: Completion) -> dict[str, Any]:
    """Returns what the page needs to say why the worker cannot go on."""
    scenario, rater, training = queue.scenario, queue.rater, queue.training.current
    lost_places = Hold.objects.filter(rater=rater).values_list("lost", flat=True).first()
    if reached.state == "completed" or rater is None:
        return {"step": "completion", "lost_places": lost_places, "mostly_flagged": _mostly_flagged(queue)}
    return {
        "has_worked": rater.votes.done().exists() or rater.revisions.exists(),
        "failed_training": training if training and training.state == "failed" else None,
        "failed_checks": has_failed_checks(scenario, rater),
        "lost_places": lost_places,
        **_closing(scenario),
    }


def _closing(scenario: Scenario) -> dict[str, str]:
    if not (reason := why_voting_is_closed(scenario)):
        return {}
    if scenario.fixed_status not in ("", Status.EVALUATING):
        is_early = scenario.fixed_status in (Status.DRAFT, Status.COLLECTING)
        return {"closing": "not_open" if is_early else "ended"}
    is_early = bool(scenario.starts_at and timezone.now() < scenario.starts_at)
    return {"closing": "not_open" if is_early else "ended", "when": reason}


def page_for_lost_worker(request: HttpRequest, wanted: str) -> HttpResponse | None:
    """Replaces the sign-in page for someone who wanted a worker's page of a crowd study."""
    try:
        match = resolve(urlsplit(wanted).path)
    except (Resolver404, ValueError):
        return None
    if match.view_name not in PAGES or "scenario_id" not in match.kwargs or "team" in request.GET:
        return None
    scenario = Scenario.objects.filter(pk=match.kwargs["scenario_id"], links__crowd__isnull=False).first()
    if scenario is None:
        return None
    has_team = scenario.raters.filter(is_assessor=True, user__isnull=False).exclude(guests("user")).exists()
    context = {"sign_in": f"{request.get_full_path()}&team" if has_team else ""}
    return render(request, "labeling/crowd/session_gone.html", context)
