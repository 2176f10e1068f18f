from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from evaluation.exports import Export
from scenarios.models import Scenario


def download(export: Export, *scenarios: Scenario) -> StreamingHttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=export.file_name(*scenarios))
    return StreamingHttpResponse(
        export.write(*scenarios),
        content_type=export.content_type,
        headers={"Content-Disposition": disposition},
    )
