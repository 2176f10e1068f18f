from django.http import StreamingHttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.analysis.stand_in import FOR_EXPERTS, Epsilon
from evaluation.api import replies
from evaluation.exports import Export
from evaluation.exports.download import download
from evaluation.exports.formats import FORMATS
from evaluation.results import alt_tests_of, anchoring_of, results_of
from evaluation.selection import Selection
from scenarios.api.base import ApiView
from scenarios.api.schema import route
from scenarios.grants import Can
from scenarios.shapes import parse

FILES = {(200, one.content_type.split(";")[0]): {"format": "binary"} for one in FORMATS.values()}


class Stats(ApiView):
    @route("read_stats", "Results", {200: replies.Results}, query=Selection)
    def get(self, request: Request, scenario_id: int) -> Response:
        """`raters` limits the agreement. Progress always covers everyone."""
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        return Response(results_of(scenario, parse(Selection, request.query_params.dict())))


class Anchoring(ApiView):
    @route("read_anchoring", "Results", {200: replies.Anchoring}, query=Selection)
    def get(self, request: Request, scenario_id: int) -> Response:
        """How much more often people chose the suggested label when they saw it. Always over both arms."""
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        return Response(anchoring_of(scenario, parse(Selection, request.query_params.dict())))


class AltTestQuery(Selection):
    epsilon: Epsilon = FOR_EXPERTS


class AltTests(ApiView):
    @route("read_alt_test", "Results", {200: replies.AltTests}, query=AltTestQuery)
    def get(self, request: Request, scenario_id: int) -> Response:
        """Whether each model can stand in for a rater. Always on all votes without a suggestion in sight."""
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        query = parse(AltTestQuery, request.query_params.dict())
        return Response(alt_tests_of(scenario, query, query.epsilon))


class Download(ApiView):
    @route("export_results", "Results", FILES, query=Export)
    def get(self, request: Request, scenario_id: int) -> StreamingHttpResponse:
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        return download(parse(Export, request.query_params.dict()), scenario)
