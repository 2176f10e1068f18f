"""The adjudication page, and the Gold set page's controls for when votes settle a unit."""

from typing import Annotated, Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from evaluation.adjudication.consensus import Settlement, Standing
from evaluation.adjudication.queue import Order, Which, queue_entries, queued_cases
from evaluation.adjudication.skipping import Waiting, set_waiting
from evaluation.analysis.bands import banded
from evaluation.analysis.cases import title_of
from evaluation.analysis.hidden import WHY_HIDDEN
from evaluation.analysis.scope import Scope
from evaluation.selection import EXCLUDED_RATERS, Key, RaterKinds, Selection
from evaluation.tables import numbers
from evaluation.tables.gold import STANDINGS
from evaluation.views.base import PageQuery, Tab, dimension_named
from scenarios import limits
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.lifecycle import change_settings
from scenarios.models import ScaleGold
from scenarios.pages import action, read_only_page, refusal_as_message
from scenarios.shapes import parse
from scenarios.tasktypes.dimensions import Dimension

MOST_CONVERSATIONS_TO_CHOOSE = 1_000
ROWS_AT_ONCE = 20
ASSESSORS_LISTED = 50
# A button sends this instead of ids if its list is too long to show.
EVERYONE = "all"


class QueueQuery(PageQuery):
    """The filters of the adjudication queue."""

    raters: RaterKinds = "human"
    which: Which = "disputed"
    order: Order = "disputed"
    hide_names: bool = False

    @property
    def shown_raters(self) -> RaterKinds:
        """People are always shown, because the queue consists of their disagreements."""
        return "human" if self.raters == "human" else "all"


class Rows(BaseModel):
    row: Annotated[list[Key], Field(max_length=ROWS_AT_ONCE)]


@read_only_page
def adjudicate(request: HttpRequest, scenario_id: int) -> HttpResponse:
    """Renders the page with the queue's row numbers. The script fetches each row before it is needed."""
    scenario = authorise(request.user, scenario_id, Can.EDIT).scenario
    query = parse(QueueQuery, request.GET.dict())
    settlement = Settlement(Scope(scenario, Selection(phase=query.phase, excluded=query.excluded)))
    query.raters = query.shown_raters if _may_show_models(settlement.scope) else "human"
    dimension = dimension_named(scenario.task.dimensions(), query.dimension)
    answers = tuple(filter(None, (query.x, query.y)))
    entries = queue_entries(settlement, dimension.id, query.which, query.order, query.item, answers)
    setup = {
        "api": reverse("api-scenario", args=[scenario_id]),
        "cases": reverse("evaluation:hearings", args=[scenario_id]),
        "query": {
            "dimension": dimension.id,
            "hide_names": query.hide_names,
            "raters": query.raters,
            "excluded": query.excluded,
        },
        "entries": entries,
        "open": Standing.OPEN,
        "standings": [str(STANDINGS[standing]) for standing in Standing],
    }
    context = {"scenario": scenario, "query": query, "setup": setup, "has_entries": bool(entries)}
    context |= {
        "filters": _filters(settlement, query, dimension.id),
        "has_plan": any(one.is_corpus for one in settlement.scope.phases),
        "dimension": len(settlement.by_dimension) > 1 and dimension,
        "open_by_dimension": _open_in_other_dimensions(settlement, dimension.id),
    }
    if not entries:
        context |= _waiting(settlement, dimension.id) | {"hide_names": query.hide_names}
    return render(request, "evaluation/adjudicate.html", context)


def _may_show_models(scope: Scope) -> bool:
    phases = [scope.phase] if scope.phase else [one for one in scope.phases if not one.is_corpus]
    return not phases or not all(phase.is_drawn for phase in phases)


def gold_controls(tab: Tab) -> dict[str, Any]:
    settlement = tab.scope.once(Settlement)
    return _waiting(settlement, tab.dimension.id) | {
        "scale_golds": ScaleGold.choices if tab.dimension.is_scale else [],
        "has_rulings": bool(settlement.rulings),
        "is_averaged": settlement.average_in(tab.dimension) is not None,
    }


def _waiting(settlement: Settlement, dimension: str) -> dict[str, Any]:
    awaited = [one for one in settlement.awaited if not one.is_skipped]
    skipped = [one for one in settlement.awaited if one.is_skipped]
    skippable = [str(pk) for pk in _changeable(settlement, wait=False)]
    is_cut = len(awaited) > ASSESSORS_LISTED
    return {
        "waiting": {
            "count": settlement.by_dimension[dimension].counts()[Standing.WAITING],
            "awaited": awaited[:ASSESSORS_LISTED],
            "more_awaited": len(awaited[ASSESSORS_LISTED:]),
            "skippable": EVERYONE if is_cut and skippable else ",".join(skippable),
            "skipped": skipped[:ASSESSORS_LISTED],
            "more_skipped": len(skipped[ASSESSORS_LISTED:]),
            "everyone": EVERYONE,
        }
    }


def _changeable(settlement: Settlement, *, wait: bool) -> list[int]:
    """Returns the assessors to wait for again, or those without whom some units would be settled."""
    return [
        one.rater.pk for one in settlement.awaited if one.is_skipped == wait and (wait or one.voted_units)
    ]


def _open_in_other_dimensions(settlement: Settlement, dimension: str) -> list[tuple[Dimension, int]]:
    """Counts the open rows in the other dimensions.

    The page covers one dimension, and finishing it must not look like finishing the whole adjudication.
    """
    others = (gold for id_, gold in settlement.by_dimension.items() if id_ != dimension)
    return [(gold.matrix.dimension, count) for gold in others if (count := gold.counts()[Standing.OPEN])]


def _filters(settlement: Settlement, query: QueueQuery, dimension: str) -> list[dict[str, Any]]:
    scope = settlement.scope
    matrix = scope.people.agreements[dimension].matrix
    bands = [] if matrix.dimension.level == "interval" else banded(matrix, limits.LABELS).bands
    answers = {band.key: band.name for band in bands if band.key != "rest"}
    shared = matrix.ratings.pairable.item_ids[:MOST_CONVERSATIONS_TO_CHOOSE].tolist() * scope.task.has_spans
    items = scope.items.filter(pk__in=[*shared, query.item or 0]).only("label", "external_id", "scenario")
    anything: dict[Any, str] = {None: _("All")}
    with_models = {"all": _("People and models")} if scope.models and _may_show_models(scope) else {}
    has_excluded = scope.scenario.raters.filter(is_excluded=True).exists()
    found: list[tuple[str, str, dict[Any, str]]] = [
        (
            "which",
            _("Show"),
            {
                "disputed": _("All disagreements"),
                "open": _("Needs a ruling"),
                "ruled": _("Has a ruling"),
                "waiting": _("Waiting for votes"),
            },
        ),
        ("order", _("Order"), {"disputed": _("Largest disagreement first"), "reading": _("Reading order")}),
        ("raters", _("Raters"), {"human": _("People")} | with_models),
        (
            "excluded",
            _("Excluded raters"),
            {key: str(name) for key, name in EXCLUDED_RATERS.items() if has_excluded},
        ),
        ("dimension", _("Dimension"), {one.id: one.name for one in scope.task.dimensions()}),
        ("phase", _("Phase"), anything | dict(scope.scenario.phases.values_list("pk", "name"))),
        ("item", _("Conversation"), anything | {item.pk: title_of(item) for item in items}),
        ("x", _("With the answer"), anything | answers),
        ("y", _("And the answer"), anything | answers),
    ]
    return [
        {"name": name, "label": label, "options": options.items(), "chosen": getattr(query, name)}
        for name, label, options in found
        if len(options) > 1
    ]


@read_only_page
def some_cases(request: HttpRequest, scenario_id: int) -> HttpResponse:
    """Renders the requested rows of the adjudication queue, for the page's script."""
    scenario = authorise(request.user, scenario_id, Can.EDIT).scenario
    query, rows = parse(QueueQuery, request.GET.dict()), parse(Rows, {"row": request.GET.getlist("row")}).row
    dimension = dimension_named(scenario.task.dimensions(), query.dimension)
    context = {
        "scenario": scenario,
        "entries": queued_cases(
            Scope(scenario, Selection(raters=query.shown_raters, excluded=query.excluded)), dimension, rows
        ),
        "standings": STANDINGS,
        "why_hidden": query.shown_raters != "human" and WHY_HIDDEN,
        "is_set": dimension.level == "set",
        "hide_names": query.hide_names,
    }
    return render(request, "evaluation/adjudication_cases.html", context)


@action
def set_majority(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    with refusal_as_message(request):
        change_settings(access, {"majority_settles": "settles" in request.POST}, set())
    return redirect(reverse("evaluation:gold", args=[scenario_id], query=request.GET))


@action
def set_scale_gold(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    with refusal_as_message(request):
        change_settings(access, {"scale_gold": request.POST.get("scale_gold")}, set())
    return redirect(reverse("evaluation:gold", args=[scenario_id], query=request.GET))


@action
def change_waiting(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    wait = "wait" in request.POST
    with refusal_as_message(request):
        ids: list[Any] = request.POST.get("wait" if wait else "skip", "").split(",")
        if ids == [EVERYONE]:
            query = parse(PageQuery, request.GET.dict())
            selection = Selection(phase=query.phase, excluded=query.excluded)
            ids = _changeable(Settlement(Scope(access.scenario, selection)), wait=wait)
        # After a double click, nobody is left to change.
        raters = set_waiting(access, parse(Waiting, {"raters": ids, "wait": wait})) if ids else []
        message = (
            _("The gold set waits for %(names)s again.")
            if wait
            else _("The gold set no longer waits for %(names)s. No vote or role has changed.")
        )
        if raters and request.GET.get("hide_names") != "true":
            messages.success(request, message % {"names": numbers.listed([one.name for one in raters])})
    page = "evaluation:adjudicate" if "adjudicating" in request.POST else "evaluation:gold"
    return redirect(reverse(page, args=[scenario_id], query=request.GET))


# The released names.
DocketQuery, some_hearings = QueueQuery, some_cases
