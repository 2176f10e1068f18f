from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.exports import Export
from evaluation.results import results_of
from evaluation.selection import Selection
from scenarios.api.base import ApiView
from scenarios.grants import Can
from scenarios.shapes import parse


class Stats(ApiView):
    def get(self, request: Request, scenario_id: int) -> Response:
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        return Response(results_of(scenario, parse(Selection, request.query_params.dict())))


class Download(ApiView):
    def get(self, request: Request, scenario_id: int) -> StreamingHttpResponse:
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        export = parse(Export, request.query_params.dict())
        disposition = content_disposition_header(as_attachment=True, filename=export.file_name(scenario))
        return StreamingHttpResponse(
            export.write(scenario),
            content_type=export.content_type,
            headers={"Content-Disposition": disposition},
        )
