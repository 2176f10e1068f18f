"""The pages that list units with their votes. They do not update themselves, so as not to disturb reading."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluation.analysis.bands import band_of, value_of
from evaluation.analysis.cases import cases_of, title_of
from evaluation.analysis.disputes import disputed_rows, rows_of_a_confusion
from evaluation.analysis.hidden import WHY_HIDDEN, without_hidden_answers
from evaluation.analysis.scope import Scope
from evaluation.stats.ratings import Integers
from evaluation.tables import numbers, wording
from evaluation.views.base import Tab
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.pages import read_only_page

PER_PAGE = 20


@read_only_page
def disputes(request: HttpRequest, scenario_id: int) -> HttpResponse:
    tab = Tab(request, authorise(request.user, scenario_id, Can.VIEW_RESULTS), "disputes")
    query, matrix = tab.query, without_hidden_answers(tab.scope, tab.agreement.matrix)
    answers = tuple(filter(None, (query.x, query.y)))
    rows = disputed_rows(matrix, query.item, answers)
    values = [value_of(matrix, key) for key in answers]
    narrowed = [
        *map(title_of, tab.scope.scenario.items.filter(pk=query.item or 0)),
        *(band_of(matrix, value).name for value in values if value is not None),
    ]
    context: dict[str, object] = {
        "title": _("Units with disagreements") + (f": {' / '.join(narrowed)}" if narrowed else ""),
        "basis": wording.basis(tab.scope, matrix.ratings),
        "lead": _lead(len(rows), matrix.ratings.pairable.unit_count),
        "back": (query.item or answers) and (tab.address_of("disputes/"), _("All disagreements")),
        "hidden": matrix is not tab.agreement.matrix and WHY_HIDDEN,
    }
    if context["back"]:
        context["lead"] = _("Units: %(units)s. The largest disagreements come first.") % {
            "units": numbers.whole(len(rows))
        }
    return listed(tab, tab.scope, rows, context)


def _lead(disputed: int, shared: int) -> str:
    if not shared:
        return _("No unit has two votes from the selected raters yet.")
    if not disputed:
        return _("The selected raters agree on every unit with two votes or more.")
    lead = ngettext(
        "Raters disagree on the only unit with two votes or more.",
        "Raters disagree on %(disputed)s of the %(units)s units with two votes or more. The largest "
        "disagreements come first.",
        shared,
    )
    return lead % {"disputed": numbers.whole(disputed), "units": numbers.whole(shared)}


@read_only_page
def units(request: HttpRequest, scenario_id: int) -> HttpResponse:
    tab = Tab(request, authorise(request.user, scenario_id, Can.VIEW_RESULTS), "agreement")
    scope, a, b = tab.both_raters()
    whole = scope.agreements[tab.dimension.id].matrix
    matrix = without_hidden_answers(scope, whole) if {a, b} & {*scope.models} else whole
    rows, answers = rows_of_a_confusion(matrix, a, b, tab.query.x or "", tab.query.y or "")
    names = {"a": scope.name_with_kind(a), "b": scope.name_with_kind(b)}
    title = _("%(a)s chose “%(x)s”, and %(b)s chose “%(y)s”") if answers else _("%(a)s and %(b)s")
    context: dict[str, object] = {
        "title": title % (names | dict(zip("xy", answers, strict=False))),
        "lead": _("Units: %(units)d") % {"units": len(rows)},
        "back": (tab.address_of(wording.link("pair", a=a, b=b)), _("Back to the confusion matrix")),
        "hidden": matrix is not whole and WHY_HIDDEN,
    }
    return listed(tab, tab.scope if {a, b} <= tab.scope.raters.keys() else scope, rows, context)


def listed(
    tab: Tab, scope: Scope, rows: Integers, context: dict[str, object], template: str = "cases"
) -> HttpResponse:
    page = Paginator(rows.tolist(), PER_PAGE).get_page(tab.request.GET.get("page"))
    return tab.render(
        template, {"page": page, "cases": cases_of(scope, tab.dimension, list(page)), **context}
    )
