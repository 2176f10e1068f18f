"""The pages that show tables of figures and update themselves."""

import time
from collections.abc import Callable
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from evaluation.analysis import alt_test
from evaluation.analysis.bands import MOST_IN_A_GRID
from evaluation.analysis.cases import title_of
from evaluation.analysis.thresholds import GOOD_ABOVE, POOR_BELOW
from evaluation.exports.formats import FORMATS, as_csv
from evaluation.exports.sheets import Sheet, pieces_of
from evaluation.renderers.latex import PREAMBLE, as_latex
from evaluation.renderers.svg import as_svg
from evaluation.report.facts import Facts
from evaluation.report.paragraph import agreement_in_words
from evaluation.report.references import WORKS
from evaluation.tables import numbers, reasons, wording
from evaluation.tables.agreement import headlines
from evaluation.tables.answers import distribution
from evaluation.tables.confusion import confusion_matrix
from evaluation.tables.parts import Exhibit
from evaluation.tables.progress import progress
from evaluation.tables.topics import TOPICS, conversation_to_draw
from evaluation.views.adjudication import gold_controls
from evaluation.views.base import Tab, band_of
from evaluation.views.freshness import stamp_of
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.pages import read_only_page

SHORTEST_PAUSE_SECONDS = 3
# A page that is slow to compute polls less often, so that the server stays responsive for the raters.
PAUSE_PER_SECOND_OF_WORK = 30
MOST_CONVERSATIONS_TO_CHOOSE = 1_000

Content = tuple[str, list[Exhibit], dict[str, Any]]


def _live_page(
    request: HttpRequest, scenario_id: int, page: str, content: Callable[[Tab], Content]
) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.VIEW_RESULTS)
    # Read first, so that a vote that arrives during the computation causes another update.
    stamp = stamp_of(access.scenario, page)
    if request.headers.get("X-Stamp") == stamp:
        return HttpResponse(status=204)
    started = time.thread_time()
    tab = Tab(request, access, page)
    template, exhibits, context = content(tab)
    if name := request.GET.get("download"):
        return download_of(name, [*exhibits, *(one for one in context.values() if isinstance(one, Exhibit))])

    def pause() -> int:
        """Returns the seconds until the next poll. The template calls it last, after all the work."""
        return pause_after(started)

    return tab.render(template, {"stamp": stamp, "pause": pause, "exhibits": exhibits, **context})


def pause_after(started: float) -> int:
    return max(SHORTEST_PAUSE_SECONDS, round(PAUSE_PER_SECOND_OF_WORK * (time.thread_time() - started)))


def download_of(name: str, exhibits: list[Exhibit]) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)}
    for exhibit in exhibits:
        if name == f"{exhibit.key}.svg" and exhibit.has_chart:
            return HttpResponse(as_svg(exhibit), "image/svg+xml; charset=utf-8", headers=headers)
        if name == f"{exhibit.key}.tex" and exhibit.rows:
            return HttpResponse(
                PREAMBLE + as_latex(exhibit), "application/x-tex; charset=utf-8", headers=headers
            )
        if name == f"{exhibit.key}.csv" and exhibit.records:
            return HttpResponse(_as_csv(exhibit), FORMATS["csv"].content_type, headers=headers)
    raise Http404


def _as_csv(exhibit: Exhibit) -> bytes:
    columns = list(exhibit.records[0])
    return b"".join(as_csv(Sheet(exhibit.key, columns, lambda: pieces_of(iter(exhibit.records), columns))))


@read_only_page
def overview(request: HttpRequest, scenario_id: int) -> HttpResponse:
    return _live_page(request, scenario_id, "agreement", _overview)


def _sentence_for_a_paper(tab: Tab) -> dict[str, str] | None:
    """Returns None unless the sentence is the whole truth. Any other study needs the report's paragraph."""
    if tab.agreement.alpha.value is None or tab.query.copilot or not tab.is_plain_study or tab.assistance():
        return None
    facts, dimension = Facts(tab.scope, tab.query.epsilon), tab.agreement.dimension
    sentence = {"text": agreement_in_words(facts), "reference": WORKS["krippendorff"]}
    if dimension.is_scale:
        other = "interval" if dimension.level == "ordinal" else "ordinal"
        sentence |= {"other_level": other, "other_text": agreement_in_words(facts, other)}
    return sentence


def _overview(tab: Tab) -> Content:
    scope, agreement = tab.scope, tab.agreement
    alpha = agreement.alpha
    ends = {
        "value": alpha.value,
        "low": (alpha.ci or [alpha.value])[0],
        "high": (alpha.ci or [alpha.value])[-1],
        "fair": POOR_BELOW,
        "fair_width": GOOD_ABOVE - POOR_BELOW,
        "good": GOOD_ABOVE,
        "good_width": 1 - GOOD_ABOVE,
    }
    context = {
        "headlines": headlines(scope) if len(tab.dimensions) > 1 else None,
        "distribution": distribution(scope, agreement, MOST_IN_A_GRID),
        "sentence": _sentence_for_a_paper(tab),
        "report_address": tab.address_of("export/"),
        "headline": {
            "title": wording.among(scope, agreement.ratings),
            "measure": wording.METRICS[agreement.headline],
            "value": alpha.value is not None and numbers.decimal(alpha.value),
            "interval": alpha.ci and numbers.interval(alpha),
            "band": band_of(alpha),
            # Positions on a scale from 0 to 1, as SVG lengths.
            "gauge": {name: f"{max(0, end or 0):.2%}" for name, end in ends.items()},
            "ticks": {"fair": numbers.plain(POOR_BELOW), "good": numbers.plain(GOOD_ABOVE)},
            "reason": numbers.explanation(alpha),
            "note": agreement.rare_categories_weigh and reasons.RARE_CATEGORIES,
            "percent": numbers.share(agreement.percent.value),
            "basis": agreement.ratings.pairable,
        },
    }
    figures = TOPICS["agreement"].exhibits(scope, agreement, tab.query)
    return "overview", [*(one for one in figures if one.rows), progress(scope)], context


@read_only_page
def topic(request: HttpRequest, scenario_id: int, key: str) -> HttpResponse:
    def content(tab: Tab) -> Content:
        if not TOPICS[key].suits(tab.scope.task):
            raise Http404
        exhibits = TOPICS[key].exhibits(tab.scope, tab.agreement, tab.query)
        template, controls = CONTROLS.get(key, ("figures", lambda tab: {}))
        return template, exhibits, {"own_votes": TOPICS[key].own_votes, **controls(tab)}

    return _live_page(request, scenario_id, key, content)


def _epsilon_choices(tab: Tab) -> dict[str, Any]:
    names = {
        alt_test.FOR_EXPERTS: _("Experts"),
        alt_test.FOR_TRAINED_RATERS: _("Trained raters"),
        alt_test.FOR_CROWD_WORKERS: _("Crowd workers"),
    }
    names.setdefault(tab.query.epsilon, _("Custom"))
    named = {epsilon: f"{name} (ε = {numbers.plain(epsilon)})" for epsilon, name in names.items()}
    return {"epsilon_choices": tab.choices("epsilon", named)}


def _conversations(tab: Tab) -> dict[str, Any]:
    drawn = conversation_to_draw(tab.scope, tab.agreement, tab.query)
    keys = sorted(set(tab.agreement.ratings.item_per_row.tolist()))[:MOST_CONVERSATIONS_TO_CHOOSE]
    items = tab.scope.items.filter(pk__in=[*keys, drawn and drawn.pk]).only(
        "label", "external_id", "scenario"
    )
    return {"conversations": [(item.pk, title_of(item), item == drawn) for item in items]}


CONTROLS = {
    "gold": ("gold", gold_controls),
    "stand-in": ("alt_test", _epsilon_choices),
    "conversations": ("conversations", _conversations),
}


@read_only_page
def pair(request: HttpRequest, scenario_id: int) -> HttpResponse:
    def content(tab: Tab) -> Content:
        scope, a, b = tab.both_raters()
        return "pair", [confusion_matrix(scope, scope.agreements[tab.dimension.id], a, b)], {}

    return _live_page(request, scenario_id, "agreement", content)
