"""Marks the items selected in the Data tab as checks, or takes the mark away."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling.checks.marking import mark_as_checks
from labeling.known_answers.loading import items_without_any_known_answer
from labeling.views.data import chosen_items
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.pages import page, refusal_as_message


@page
def mark_chosen(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    back = redirect("labeling:data", scenario_id)
    if (items := chosen_items(request, access.scenario)) is None:
        messages.warning(request, _("Select the items that you want to use as checks."))
        return back
    if (wanted := request.POST.get("check")) not in ("yes", "no"):
        checks = sum(item.is_check for item in items)
        lacking = items_without_any_known_answer(access.scenario.task, items.filter(is_check=False))
        context = {"scenario": access.scenario, "items": items, "checks": checks, "lacking": list(lacking)}
        return render(request, "labeling/checks/mark.html", context | {"others": len(items) - checks})
    with refusal_as_message(request):
        mark_as_checks(access, items.all(), is_check=wanted == "yes")
        words = (
            ngettext("%(count)d item is now a check.", "%(count)d items are now checks.", len(items))
            if wanted == "yes"
            else ngettext(
                "%(count)d item is no longer a check.", "%(count)d items are no longer checks.", len(items)
            )
        )
        messages.success(request, words % {"count": len(items)})
    return back
