"""The Evaluation page."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from evaluation.results import results_of
from evaluation.selection import Selection
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.tasktypes.base import Dimension
from scenarios.team import invited_assessors

# A longer list of labels gets the full width, and leaves out those that nobody chose.
SHORT_LIST = 12


@login_required
@require_safe
@never_cache
def evaluation(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.VIEW_RESULTS)
    scenario = access.scenario
    results = results_of(scenario, Selection(raters="human"))
    sections = zip(scenario.task.dimensions(), results["agreement"], strict=True)
    context = {
        "access": access,
        "scenario": scenario,
        "invited": invited_assessors(scenario),
        "progress": results["progress"],
        "dimensions": [_section(dimension, agreement) for dimension, agreement in sections],
    }
    return render(request, "evaluation/page.html", context)


def _section(dimension: Dimension, agreement: dict[str, Any]) -> dict[str, Any]:
    alpha, counts = agreement["metrics"]["alpha_nominal"], agreement["distribution"]
    votes, most = sum(counts.values()), max(counts.values())
    return {
        **agreement,
        "alpha": alpha,
        "band": None if alpha["value"] is None else _band(alpha["value"]),
        "gauge": None if alpha["value"] is None else _gauge(alpha),
        "percent": 100 * (agreement["metrics"]["percent"]["value"] or 0),
        "bars": [
            {
                "category": category,
                "count": counts[category.id],
                "share": 100 * counts[category.id] / votes,
                "width": f"{counts[category.id] / most:.2%}",
            }
            for category in dimension.categories
            if votes and not category.is_flag and (counts[category.id] or len(counts) <= SHORT_LIST)
        ],
        "unused": 0 if len(counts) <= SHORT_LIST else sum(not count for count in counts.values()),
        "is_long": len(counts) > SHORT_LIST,
    }


def _band(alpha: float) -> dict[str, str]:
    if alpha > 0.8:
        return {"tone": "good", "name": _("High agreement")}
    if alpha >= 0.6:
        return {"tone": "fair", "name": _("Moderate agreement")}
    return {"tone": "poor", "name": _("Low agreement")}


def _gauge(alpha: dict[str, Any]) -> dict[str, str]:
    """Places on a scale from 0 to 1, as SVG lengths."""
    low, high = alpha["ci"] or (alpha["value"], alpha["value"])
    return {name: f"{max(0, x):.2%}" for name, x in (("value", alpha["value"]), ("low", low), ("high", high))}
