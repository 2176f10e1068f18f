"""The rater's pages."""

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from labeling.models import Preference
from labeling.queue import Queue, State, title_of
from labeling.segmentation.changes import may_change_spans
from scenarios import limits
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.status import why_voting_is_closed

ITEMS_PER_PAGE = 100


@login_required
@require_safe
@never_cache
def overview(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.READ_QUEUE)
    queue = Queue(access)
    page = Paginator(queue.items(), ITEMS_PER_PAGE).get_page(request.GET.get("page"))
    rows = [
        {"item": item, "title": title_of(item, number), "state": State(item.state)}
        for number, item in enumerate(page, start=page.start_index())
    ]
    context = {
        "access": access,
        "scenario": access.scenario,
        "page": page,
        "rows": rows,
        "progress": queue.progress(),
        "closed": why_voting_is_closed(access.scenario),
    }
    return render(request, "labeling/overview.html", context)


@login_required
@require_safe
@never_cache
def continue_labeling(request: HttpRequest, scenario_id: int) -> HttpResponse:
    item_id = Queue(authorise(request.user, scenario_id, Can.READ_QUEUE)).first_open()
    if item_id is None:
        return redirect("labeling:overview", scenario_id)
    return redirect("labeling:item", scenario_id, item_id)


@login_required
@require_safe
@never_cache
def item_page(request: HttpRequest, scenario_id: int, item_id: int) -> HttpResponse:
    """Only the frame. The script fetches the item, once the decisions that were waiting have gone out."""
    access = authorise(request.user, scenario_id, Can.READ_QUEUE)
    Queue(access).item(item_id)
    preference = Preference.objects.filter(user=access.user).first() or Preference()
    context = {
        "access": access,
        "scenario": access.scenario,
        "task": access.scenario.task,
        "has_span_tools": access.votes and may_change_spans(access),
        "auto_advance": preference.auto_advance,
        "note_limit": limits.NOTE_CHARACTERS,
        "setup": {
            "item": item_id,
            "api": reverse("api-scenario", args=[scenario_id]),
            "preferences": reverse("api-preferences"),
            "overview": reverse("labeling:overview", args=[scenario_id]),
            "votes": access.votes,
        },
    }
    return render(request, "labeling/item.html", context)
