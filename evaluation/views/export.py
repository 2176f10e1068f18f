"""The page for downloading data and the methods report."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evaluation.exports import Export
from evaluation.exports.background import is_large
from evaluation.exports.card import has_messages
from evaluation.exports.download import download
from evaluation.exports.formats import DATASET
from evaluation.exports.forms import ExportPageForm
from evaluation.exports.reading import DIALECTS, reading_lines
from evaluation.exports.units import COLUMNS
from evaluation.report.forms import ReportForm
from evaluation.selection import RATER_KINDS
from evaluation.views.base import Tab
from scenarios.access import authorise
from scenarios.background.views import response_for, start_from_page
from scenarios.errors import InvalidInput
from scenarios.grants import Can
from scenarios.pages import add_refusal, page, read_only_page
from scenarios.shapes import parse


@page
def export(request: HttpRequest, scenario_id: int) -> HttpResponse:
    """Shows the forms, and serves the export itself so that an error can be shown in the form.

    GET responds with the file. In a large scenario, the form uses POST, which starts a background task.
    """
    tab = Tab(request, authorise(request.user, scenario_id, Can.VIEW_RESULTS), "export")
    scenario = tab.scope.scenario
    given = request.POST or request.GET
    form = ExportPageForm(given if "table" in given else None, scenario=scenario)
    if form.is_valid():
        try:
            wanted = _export_in(tab, form)
            if request.method != "POST":
                return download(wanted, scenario)  # type: ignore[return-value]
            task = start_from_page(request, "export", wanted.model_dump(), is_large=True, scenario=scenario)
            return response_for(request, task)
        except InvalidInput as refusal:
            add_refusal(form, refusal)
    report = ReportForm(tab.query, has_models=scenario.raters.filter(kind="llm").exists())
    context = {"form": form, "report": report, "raters": RATER_KINDS[tab.query.raters]}
    if tab.query.raters == "human" and _covers_the_corpus(tab):
        context["with_models"] = tab.changed(raters="all")
    return tab.render("export", context | _reading(tab, form) | {"is_large": is_large(scenario)})


@read_only_page
def export_options(request: HttpRequest, scenario_id: int) -> HttpResponse:
    """Renders the parts of the form that depend on what is chosen in it."""
    tab = Tab(request, authorise(request.user, scenario_id, Can.VIEW_RESULTS), "export")
    form = ExportPageForm(request.GET if "table" in request.GET else None, scenario=tab.scope.scenario)
    return render(request, "evaluation/export_options.html", {"form": form} | _reading(tab, form))


def _covers_the_corpus(tab: Tab) -> bool:
    phases = [tab.scope.phase] if tab.scope.phase else tab.scope.phases
    return any(one.is_corpus for one in phases)


def _export_in(tab: Tab, form: ExportPageForm) -> Export:
    # `tab.filters` leaves out the page's default, and an export's own default includes models.
    return parse(
        Export, tab.filters | {"raters": tab.query.raters} | (form.cleaned_data if form.is_valid() else {})
    )


def _reading(tab: Tab, form: ExportPageForm) -> dict[str, Any]:
    if form.errors:
        return {}
    wanted = _export_in(tab, form)
    try:
        lines = reading_lines(wanted, tab.scope.scenario)
    except InvalidInput as refusal:
        add_refusal(form, refusal)
        return {}
    return {
        "lines": lines,
        "is_csv": wanted.format in DIALECTS,
        "is_dataset": wanted.format == DATASET,
        "has_messages": wanted.format == DATASET
        and has_messages(tab.scope.scenario.task, wanted.columns or COLUMNS),
    }
