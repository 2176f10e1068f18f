"""The page that asks which phase the items selected in the Data tab are to be moved to."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling.items.deletion import votes_on
from labeling.models import Item, Phase
from labeling.phases.moving import (
    check_are_no_checks,
    check_not_drawn,
    counts_by_phase,
    effects_of_move,
    move_items,
)
from labeling.views.data import chosen_items
from scenarios.access import Access, authorise
from scenarios.digests import digest_of
from scenarios.grants import Can
from scenarios.pages import page, refusal_as_message


@page
def move_chosen(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    scenario, back = access.scenario, redirect("labeling:data", scenario_id)
    if (items := chosen_items(request, scenario)) is None:
        messages.warning(request, _("Select the items that you want to move."))
        return back
    counts = counts_by_phase(scenario, items)
    with refusal_as_message(request):
        check_are_no_checks(items)
        check_not_drawn(phase for phase, count in counts.items() if count)
        return _ask_or_move(request, access, items, counts)
    return back


def _ask_or_move(
    request: HttpRequest, access: Access, items: QuerySet[Item], counts: dict[Phase, int]
) -> HttpResponse:
    scenario, back = access.scenario, redirect("labeling:data", access.scenario.pk)
    counts = {phase: count for phase, count in counts.items() if not phase.is_drawn}
    if len(counts) < 2:
        messages.warning(request, _("There is no other phase to move items to. Add one in the settings."))
        return back
    effects = {
        phase: effects_of_move(scenario, counts, phase) for phase in counts if counts[phase] < len(items)
    }
    target = next((phase for phase in counts if str(phase.pk) == request.POST.get("phase")), None)
    if target and target not in effects:
        messages.success(request, _("The selected items are in the phase “%(name)s”.") % {"name": target})
        return back
    # Ask again if the move would now do something else than the page said.
    shown = digest_of(effects)
    if target and request.POST.get("shown") == shown:
        moved = move_items(access, items, target.pk)
        words = ngettext(
            "%(count)d item was moved to the phase “%(name)s”.",
            "%(count)d items were moved to the phase “%(name)s”.",
            moved,
        )
        messages.success(request, words % {"count": moved, "name": target})
        return back
    context = {
        "scenario": scenario,
        "items": items,
        "votes": votes_on(items).count(),
        "effects": list(effects.items()),
        "target": target or (next(iter(effects)) if len(effects) == 1 else None),
        "shown": shown,
        "has_changed": request.POST.get("shown", shown) != shown,
    }
    return render(request, "labeling/move_items.html", context)
