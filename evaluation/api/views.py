from collections.abc import Mapping
from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.analysis.alt_test import FOR_EXPERTS, Epsilon, usual_epsilon, with_epsilon
from evaluation.analysis.scope import Scope
from evaluation.api import schemas
from evaluation.api.pairs import json_with_pairs, may_have_many_pairs
from evaluation.api.results import StatsQuery, alt_tests_of, anchoring_of, results_in
from evaluation.exports import Export
from evaluation.exports.download import download
from evaluation.exports.formats import FORMATS
from evaluation.report import formats as reports
from evaluation.selection import Selection
from scenarios.api.base import ApiView
from scenarios.api.openapi import route
from scenarios.api.tasks import TaskRow, accepted
from scenarios.grants import Can
from scenarios.shapes import parse

# The report has inline styles. It runs no script and loads nothing.
ONE_FILE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)


def _files(formats: Mapping[str, Any]) -> dict[Any, Any]:
    return {(200, one.content_type.split(";")[0]): {"format": "binary"} for one in formats.values()}


class Stats(ApiView):
    @route("read_stats", "Results", {200: schemas.Results}, query=StatsQuery)
    def get(self, request: Request, scenario_id: int) -> Response | StreamingHttpResponse:
        """Returns progress and agreement. `raters` filters the agreement; progress covers all raters.

        `pairs=none` leaves the lists of pairs empty, which is much faster with many raters.
        """
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        query = parse(StatsQuery, request.query_params.dict())
        scope, with_pairs = Scope(scenario, query), query.pairs == "all"
        if with_pairs and may_have_many_pairs(scope):
            pieces = json_with_pairs(results_in(scope, with_pairs=False), scope)
            return StreamingHttpResponse(pieces, content_type="application/json")
        return Response(results_in(scope, with_pairs=with_pairs))


class Anchoring(ApiView):
    @route("read_anchoring", "Results", {200: schemas.Anchoring}, query=Selection)
    def get(self, request: Request, scenario_id: int) -> Response:
        """Returns how much more often people chose the suggested label when they saw it.

        It always compares the votes made with a suggestion visible with those in the control group, and
        ignores the `raters` and `copilot` filters.
        """
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        return Response(anchoring_of(scenario, parse(Selection, request.query_params.dict())))


class AltTestQuery(Selection):
    epsilon: Epsilon = FOR_EXPERTS


class AltTests(ApiView):
    @route("read_alt_test", "Results", {200: schemas.AltTests}, query=AltTestQuery)
    def get(self, request: Request, scenario_id: int) -> Response:
        """Tests whether each model can replace a human rater (the alternative annotator test).

        It uses the models' votes and the votes that people made without a suggestion visible, and ignores the
        `raters` and `copilot` filters. In a study with crowd workers, the default of `epsilon` is 0.1.
        """
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        query = with_epsilon(parse(AltTestQuery, request.query_params.dict()), usual_epsilon(scenario))
        return Response(alt_tests_of(scenario, query, query.epsilon))


class Download(ApiView):
    @route("export_results", "Results", _files(FORMATS) | {202: TaskRow}, query=Export)
    def get(self, request: Request, scenario_id: int) -> StreamingHttpResponse | Response:
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        columns = ",".join(request.query_params.getlist("columns"))
        export = parse(Export, request.query_params.dict() | {"columns": columns})
        if self.prefers_async:
            return accepted(request, "export", export.model_dump(), scenario)
        return download(export, scenario)


class Report(ApiView):
    @route("read_report", "Results", _files(reports.FORMATS), query=reports.ReportQuery)
    def get(self, request: Request, scenario_id: int) -> HttpResponse:
        """Returns the methods report.

        The format `tex` has only the tables. `zip` has all formats, and the charts as SVG.
        """
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        query = parse(reports.ReportQuery, request.query_params.dict())
        name = f"scenario-{scenario.pk}-report.{query.format}"
        return HttpResponse(
            query.write(scenario),
            reports.FORMATS[query.format].content_type,
            headers={
                "Content-Disposition": content_disposition_header(query.format != "html", name),
                "Content-Security-Policy": ONE_FILE_POLICY,
            },
        )
