"""The Findings page: what the corpus says, and what a more precise answer would cost."""

import time
from typing import Annotated, Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from copilot.runs.jobs import runs_with_work
from evaluation.analysis.corpus.choices import useful_groupings
from evaluation.analysis.corpus.planning import size_for_groups
from evaluation.analysis.estimates import Estimates, estimates_of
from evaluation.exports.formats import DATASET, FORMATS, ending_of
from evaluation.report.references import WORKS
from evaluation.selection import Key
from evaluation.tables import numbers
from evaluation.tables.findings import sentences
from evaluation.tables.findings.charts import charts_of, shows_one_subject
from evaluation.tables.findings.precision import precision_of
from evaluation.tables.findings.sheet import sheet_of
from evaluation.tables.findings.subjects import Findings, key_of, name_of_grouping
from evaluation.views.base import Choice, PageQuery, Tab, has_findings
from evaluation.views.figures import download_of, pause_after
from evaluation.views.freshness import stamp_of
from labeling.models import Phase
from labeling.phases.changes import change_phase
from labeling.phases.samples import draw_late_share, grow_test_phase, phase_for
from scenarios.access import Access, authorise
from scenarios.db.transactions import write_transaction
from scenarios.errors import InvalidInput
from scenarios.grants import Can
from scenarios.pages import action, read_only_page, refusal_as_message
from scenarios.shapes import parse

TABLE_FORMATS = {f"findings.{ending_of(name)}": one for name, one in FORMATS.items() if name != DATASET}
# The choices that the report and the page's forms carry along.
KEPT = {"model", "by", "sample", "about", "pair", "depth", "merges"}


class FindingsQuery(PageQuery):
    half_width: Annotated[float, Field(ge=1e-6, le=1e6)] | None = None


class FindingsTab(Tab):
    query: FindingsQuery

    def __init__(self, request: HttpRequest, access: Access) -> None:
        query = parse(FindingsQuery, request.GET.dict())
        super().__init__(request, access, "findings", query)
        self.test_phase = phase_for(access.scenario, Phase.Purpose.TEST)
        # Says why a choice in the address was dropped.
        self.refusals: list[str] = []
        self.found = self._estimates()
        self.shown = Findings(self.found, query.about, query.pair)

    def _estimates(self) -> Estimates:
        query = self.query
        sample = query.sample if self.test_phase else "voted"
        try:
            return estimates_of(
                self.scope, model=query.model, by=query.by, sample=sample, model_is_optional=True
            )
        except InvalidInput as refusal:
            field = refusal.faults[0].field if refusal.faults else ""
            if field not in ("model", "by") or not getattr(query, field):
                raise
            self.refusals.append(refusal.message)
            self.query = query.model_copy(update={field: None})
            return self._estimates()

    @property
    def must_ask(self) -> bool:
        """Whether the reader has yet to say that the labelled items are a random sample."""
        return not (self.test_phase or self.query.sample or self.found.is_all_labelled)

    def groupings(self, **more: str) -> list[Choice]:
        keys = useful_groupings(self.access.scenario, self.found.sample.clusters)
        return [
            Choice(name_of_grouping(key), self.changed(by=key, pair=None, **more), key == self.query.by)
            for key in dict.fromkeys([*keys, *filter(None, [self.query.by])])
        ]

    def filter_groups(self) -> dict[str, list[Choice]]:
        found, groups = self.found, {}
        if self.must_ask or not found.sample.items:
            return {}
        if groupings := self.groupings():
            nothing = Choice(_("Whole corpus"), self.changed(by=None, pair=None), not self.query.by)
            groups[_("Compare by")] = [nothing, *groupings]
        if found.models not in ([], [found.model]) and not found.is_all_labelled:
            names = {one.name: one.name for one in found.models}
            groups[_("Model")] = self.choices("model", names, found.model and found.model.name)
        return groups | self.counting_groups()

    def peoples_alpha(self) -> dict[str, Any]:
        """Returns the alpha in the sample, for the dimension that the sentences are about."""
        dimension = self.shown.subject.dimension
        alpha = self.found.alphas[dimension.id]
        if alpha.value is None:
            return {}
        return {
            "words": numbers.with_interval(alpha),
            "dimension": len(self.dimensions) > 1 and dimension.name,
            # The other pages pool all phases, so their alpha differs.
            "is_of_test_sample": bool(self.found.test_phase),
        }

    def kept(self, *but: str) -> dict[str, Any]:
        return self.query.model_dump(include=(KEPT | {"half_width"}) - set(but), exclude_defaults=True)


@read_only_page
def findings(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.VIEW_RESULTS)
    if not (has_findings(access.scenario) or request.GET.keys() & {"sample", "download"}):
        return redirect("evaluation:sources", scenario_id)
    # Read first, so that a vote that arrives during the computation causes another update.
    stamp = stamp_of(access.scenario, "findings")
    if request.headers.get("X-Stamp") == stamp:
        return HttpResponse(status=204)
    started = time.thread_time()
    tab = FindingsTab(request, access)
    context: dict[str, Any] = {"stamp": stamp, "pause": lambda: pause_after(started), **_next_steps(tab)}
    name = request.GET.get("download")
    if tab.must_ask or not tab.found.sample.items:
        return download_of(name, []) if name else tab.render("findings_missing", context | _missing(tab))
    if name in TABLE_FORMATS:
        return _table(tab.found, name)
    charts = charts_of(tab.shown, tab.scope)
    if name:
        return download_of(name, [one for some in charts.values() for one in some])
    whole_corpus = charts.pop("findings")
    context["charts"] = [one for some in charts.values() for one in some] or whole_corpus
    return tab.render("findings", context | _for_a_paper(tab) | _how_many_more(tab))


def _table(found: Estimates, name: str) -> HttpResponse:
    format_ = TABLE_FORMATS[name]
    headers = {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)}
    return HttpResponse(b"".join(format_.write(sheet_of(found))), format_.content_type, headers=headers)


def _next_steps(tab: FindingsTab) -> dict[str, Any]:
    found = tab.found
    return {
        "found": found,
        "caveats": [one for one in found.caveats if one.code != "all_labelled"],
        "corpus": found.test_phase and phase_for(tab.access.scenario, Phase.Purpose.CORPUS),
        "size_for_groups": _size_for_groups(found),
        "is_running": runs_with_work().filter(version__scenario=tab.access.scenario).exists(),
        "test_sample_address": tab.changed(sample=None),
        "state": urlencode(tab.kept()),
    }


def _size_for_groups(found: Estimates) -> int | None:
    """Returns the size at which the test sample is expected to give each group a corrected figure."""
    if not (found.model and found.test_phase) or found.sample.items < found.drawn.items:
        return None
    groups = [(one.sample.clusters, one.corpus.clusters) for one in found.results if one.group is not None]
    return size_for_groups(groups, found.drawn.items, found.corpus.items - found.drawn.items)


def _missing(tab: FindingsTab) -> dict[str, Any]:
    if tab.found.sample.items:
        return {
            "caveats": [one for one in tab.found.caveats if one.code == "not_random"],
            "offer": tab.changed(sample="voted"),
            "groupings": tab.groupings(sample="voted"),
        }
    explaining = ("late_items", "assisted_votes", *(() if tab.found.test_phase else ("unfinished",)))
    caveats = [one for one in tab.found.caveats if one.code in explaining]
    return {"caveats": caveats, "was_assisted": any(one.code == "assisted_votes" for one in caveats)}


def _for_a_paper(tab: FindingsTab) -> dict[str, Any]:
    shown = tab.shown
    passage = sentences.for_a_paper(shown)
    report = reverse("api-report", args=[tab.access.scenario.pk])
    return {
        "passage": passage.text,
        "references": [WORKS[key] for key in sorted(passage.cites)],
        "subjects": [(key, shown.name_of(one), one is shown.subject) for key, one in shown.overall.items()],
        "pairs": [(name, name, one is shown.difference) for name, one in shown.pairs.items()],
        "subject_kind": _("Label") if shown.subject.label else _("Scale"),
        "shows_one_subject": shows_one_subject(tab.found),
        "worth": sentences.worth_of(shown),
        "report": f"{report}?{urlencode(tab.kept('half_width') | {'about': key_of(shown.subject)})}",
        "table_formats": TABLE_FORMATS,
    }


def _how_many_more(tab: FindingsTab) -> dict[str, Any]:
    precision = precision_of(tab.found, tab.access.scenario, tab.query.half_width)
    if precision is None:
        return {}
    plan = precision.plan
    names = {one: precision.written(one, is_exact=True) for one in precision.choices}
    choices = tab.choices("half_width", names, plan.wanted)
    return {
        "precision": precision,
        "precisions": [one._replace(address=f"{one.address}#more") for one in choices],
        "now": precision.written(precision.now),
        "at_best": precision.written(plan.half_width),
    }


class Growth(BaseModel):
    size: Key
    reopen: bool = False


@action
def grow_sample(request: HttpRequest, scenario_id: int) -> HttpResponse:
    """The form sends the sample's new size instead of an increase, so sending it twice draws once."""
    access = authorise(request.user, scenario_id, Can.EDIT)
    with refusal_as_message(request), write_transaction():
        growth = parse(Growth, request.POST.dict())
        phase = grow_test_phase(access, growth.size)
        if growth.reopen and phase.is_closed:
            phase = change_phase(access, phase.pk, {"state": Phase.State.OPEN.value})
        _tell_size(request, phase)
    return _back(request, scenario_id)


@action
def draw_late(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    with refusal_as_message(request):
        draw_late_share(access)
        if phase := phase_for(access.scenario, Phase.Purpose.TEST):
            _tell_size(request, phase)
    return _back(request, scenario_id)


def _tell_size(request: HttpRequest, phase: Phase) -> None:
    words = _("Items in the test sample: %(count)s.") % {"count": numbers.whole(phase.items.count())}
    if phase.is_closed or phase.is_locked:
        words += " " + _("People cannot label new items until you open its phase on the Overview.")
    messages.success(request, words)


def _back(request: HttpRequest, scenario_id: int) -> HttpResponse:
    return redirect(reverse("evaluation:findings", args=[scenario_id], query=request.GET))
