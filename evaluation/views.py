"""The Evaluation page."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from evaluation.freshness import stamp_of
from evaluation.results import results_of
from evaluation.selection import Selection
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.pages import read_only_page, render_tab
from scenarios.tasktypes.dimensions import Dimension
from scenarios.team import invited_assessors

# A longer list of labels gets the full width, and leaves out those that nobody chose.
SHORT_LIST = 12
LEVELS = {
    "nominal": gettext_lazy("Krippendorff’s alpha, nominal"),
    "ordinal": gettext_lazy("Krippendorff’s alpha, ordinal"),
    "interval": gettext_lazy("Krippendorff’s alpha, interval"),
    "set": gettext_lazy("Krippendorff’s alpha, with the MASI distance between sets of labels"),
}


@read_only_page
def evaluation(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.VIEW_RESULTS)
    scenario = access.scenario
    # Taken first: a vote that lands while the figures are computed then counts as news.
    stamp = stamp_of(scenario)
    if request.headers.get("X-Stamp") == stamp:
        return HttpResponse(status=204)
    results = results_of(scenario, Selection(raters="human"))
    sections = zip(scenario.task.dimensions(), results["agreement"], strict=True)
    context = {
        "stamp": stamp,
        "invited": invited_assessors(scenario),
        "progress": results["progress"],
        "dimensions": [_section(dimension, agreement) for dimension, agreement in sections],
    }
    return render_tab(request, access, "evaluation/page.html", context)


def _section(dimension: Dimension, agreement: dict[str, Any]) -> dict[str, Any]:
    alpha, counts = agreement["metrics"][agreement["headline"]], agreement["distribution"]
    votes, most = sum(counts.values()), max(counts.values())
    return {
        **agreement,
        "name": dimension.name,
        "level_name": LEVELS[dimension.level],
        "per_candidate": dimension.per_candidate,
        "alpha": alpha,
        "band": None if alpha["value"] is None else _band(alpha["value"]),
        "gauge": None if alpha["value"] is None else _gauge(alpha),
        "percent": 100 * (agreement["metrics"]["percent"]["value"] or 0),
        "bars": [
            {
                "category": category,
                "alpha": (agreement["per_label"] or {}).get(category.id),
                "count": counts[str(category.id)],
                "share": 100 * counts[str(category.id)] / votes,
                "width": f"{counts[str(category.id)] / most:.2%}",
            }
            for category in dimension.categories
            if votes and not category.is_flag and (counts[str(category.id)] or len(counts) <= SHORT_LIST)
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
