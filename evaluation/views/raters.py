"""The Raters page, and the units on which one rater stands alone."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from pydantic import Field

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.hidden import WHY_HIDDEN, without_hidden_answers
from evaluation.raters import chart
from evaluation.raters.review import Hint, Review, counted_people, peers_in, with_all_raters
from evaluation.raters.standing import RaterStanding
from evaluation.stats.hints import FEWEST_DECISIONS
from evaluation.stats.peers import rows_alone
from evaluation.stats.trends import RUN, PeerAgreement
from evaluation.tables import numbers, wording
from evaluation.tables.paging import RATERS_PER_PAGE
from evaluation.views.base import Choice, PageQuery, Tab
from evaluation.views.units import listed
from labeling.assignment.raters import rater_in
from labeling.training.standing import training_phases
from labeling.views.handing_over import unfinished_in
from scenarios.access import Access, authorise
from scenarios.grants import Can
from scenarios.pages import read_only_page
from scenarios.shapes import parse


class RatersQuery(PageQuery):
    sort: Literal["attention", "name", "agreement", "time"] = "attention"
    name: Annotated[str, Field(max_length=200)] = ""


class RatersTab(Tab):
    """These pages always have people, models and excluded raters, so they offer no filter for that."""

    def __init__(self, request: HttpRequest, access: Access) -> None:
        self.own_query = parse(RatersQuery, request.GET.dict())
        super().__init__(request, access, "raters", self.own_query)

    def filter_groups(self) -> dict[str, list[Choice]]:
        groups = super().filter_groups()
        return {name: one for name, one in groups.items() if name not in (_("Raters"), _("Excluded raters"))}


class Entry(NamedTuple):
    standing: RaterStanding
    agreement: PeerAgreement
    hints: list[Hint]
    decisions: int
    median_ms: float | None


@read_only_page
def raters(request: HttpRequest, scenario_id: int) -> HttpResponse:
    tab = RatersTab(request, authorise(request.user, scenario_id, Can.VIEW_RESULTS))
    scenario, query, is_scale = tab.access.scenario, tab.own_query, tab.dimension.is_scale
    review = Review(scenario, query)
    comparison, timeline = review.on(tab.dimension), review.timeline
    matrix = review.scope.agreements[tab.dimension.id].matrix
    tab.peoples_agreement = Agreement(matrix.of_raters([*review.people]))
    entries = [
        Entry(
            review.standings[pk],
            comparison.of(pk),
            review.hints_for(pk, [tab.dimension]),
            timeline.decisions.get(pk, 0),
            timeline.medians.get(pk),
        )
        for pk in review.scope.names
    ]
    found = [one for one in entries if query.name.strip().casefold() in one.standing.rater.name.casefold()]
    found.sort(key=_order(query.sort, is_scale=is_scale))
    page = Paginator(found, RATERS_PER_PAGE).get_page(request.GET.get("page"))
    # On a scale, less distance is higher up, so that a falling line always means less agreement.
    axis = (chart.largest_in(one.agreement.trend for one in entries) or 1, 0) if is_scale else (0, 1)
    orders = {
        "attention": _("Hints first"),
        "name": _("Name"),
        "agreement": _("Agreement"),
        "time": _("Time"),
    }
    context = {
        "page": page,
        "rows": [_row(tab, one, axis) for one in page],
        "count": len(entries),
        "with_hints": sum(bool(one.hints) for one in entries),
        "waiting": sum(one.standing.is_waiting for one in entries),
        "orders": tab.choices("sort", orders) if len(entries) > 5 else [],
        "has_search": len(entries) > RATERS_PER_PAGE or query.name,
        "has_training": bool(trainings := training_phases(scenario)),
        "has_several_trainings": len(trainings) > 1,
        "has_checks": bool(scenario.checks) or any(sum(_results(one.standing)) for one in entries),
        "has_times": bool(timeline.medians),
        "has_imported": any(pk not in review.scope.models for pk in timeline.imported),
        "is_early": all(one.decisions < FEWEST_DECISIONS for one in entries),
        "fewest": FEWEST_DECISIONS,
        "has_overlap": any(one.agreement.shared for one in entries),
        "on_clusters": bool(review.scope.clustering)
        and wording.note_on_clusters(review.scope.agreements[tab.dimension.id].ratings),
        "are_two": len(review.people & comparison.peer_agreements.keys()) == 2,
        "fell_together": numbers.listed(sorted(review.scope.names[pk] for pk in comparison.fell_together)),
        **unfinished_in(scenario),
        "run": RUN,
        "chart": {"width": chart.WIDTH, "height": chart.HEIGHT, "bottom": numbers.short(axis[0])},
    }
    return tab.render("raters", context)


def _results(standing: RaterStanding) -> tuple[int, int]:
    return standing.checks.passed, standing.checks.failed


def _order(sort: str, *, is_scale: bool) -> Callable[[Entry], Any]:
    """The entries come sorted by name, which decides ties."""

    def key(one: Entry) -> Any:
        value = one.agreement.figure.value
        return {
            "attention": (not one.standing.is_waiting, not one.hints),
            "name": (),
            "agreement": (value is None, (value or 0) * (-1 if is_scale else 1)),
            "time": (one.median_ms is None, one.median_ms),
        }[sort]

    return key


def _row(tab: Tab, entry: Entry, axis: tuple[float, float]) -> dict[str, Any]:
    standing, agreement = entry.standing, entry.agreement
    write: numbers.Writer = numbers.short if tab.dimension.is_scale else lambda one: numbers.share(one, 0)
    drawn, training = chart.chart_of(agreement.trend, *axis), standing.training
    runs = drawn.runs if drawn else []
    described = _("Over time: %(own)s. The team: %(team)s.") % {
        "own": "; ".join(write(run.own) for run in runs),
        "team": "; ".join(write(run.team) for run in runs),
    }
    return entry._asdict() | {
        "rater": standing.rater,
        "score": training and training.score is not None and numbers.share(training.score, 0),
        "checks": sum(_results(standing)),
        "value": agreement.figure.value is not None and write(agreement.figure.value),
        "interval": agreement.figure.ci and numbers.interval(agreement.figure, write),
        "team": agreement.team is not None and write(agreement.team),
        "time": numbers.seconds(entry.median_ms),
        "chart": drawn,
        "described": described,
        "address": tab.address_of(f"raters/{standing.rater.pk}/"),
    }


@read_only_page
def alone(request: HttpRequest, scenario_id: int, rater_id: int) -> HttpResponse:
    tab = RatersTab(request, authorise(request.user, scenario_id, Can.VIEW_RESULTS))
    rater = rater_in(tab.access.scenario, rater_id)
    scope = with_all_raters(tab.access.scenario, tab.query)
    people = counted_people(scope, tab.query)
    scope.raters = {pk: scope.raters[pk] for pk in people} | {rater.pk: rater}
    whole = scope.agreements[tab.dimension.id].matrix
    matrix = without_hidden_answers(scope, whole)
    rows = rows_alone(peers_in(matrix, people), rater.pk)
    lead = _("Units: %(units)s. No other person gave this answer. The clearest cases come first.")
    context: dict[str, object] = {
        "title": _("Where %(name)s stands alone") % {"name": scope.name_with_kind(rater.pk)},
        "lead": lead % {"units": numbers.whole(len(rows))}
        if len(rows)
        else _("There is no unit on which other people voted and none of them gave this rater’s answer."),
        "back": (tab.address_of("raters/"), _("All raters")),
        "hidden": matrix is not whole and WHY_HIDDEN,
    }
    return listed(tab, scope, rows, context, "rater_alone")
