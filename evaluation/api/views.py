from django.http import StreamingHttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.api.replies import Results
from evaluation.exports import Export
from evaluation.exports.download import download
from evaluation.exports.formats import FORMATS
from evaluation.results import results_of
from evaluation.selection import Selection
from scenarios.api.base import ApiView
from scenarios.api.schema import route
from scenarios.grants import Can
from scenarios.shapes import parse

FILES = {(200, one.content_type.split(";")[0]): {"format": "binary"} for one in FORMATS.values()}


class Stats(ApiView):
    @route("read_stats", "Results", {200: Results}, query=Selection)
    def get(self, request: Request, scenario_id: int) -> Response:
        """`raters` limits the agreement. Progress always covers everyone."""
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        return Response(results_of(scenario, parse(Selection, request.query_params.dict())))


class Download(ApiView):
    @route("export_results", "Results", FILES, query=Export)
    def get(self, request: Request, scenario_id: int) -> StreamingHttpResponse:
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        return download(parse(Export, request.query_params.dict()), scenario)
