"""The API view that imports a finished study."""

from pydantic import BaseModel
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api import schemas
from labeling.api.imports import FileOptions, file_of
from labeling.importing.finished_study import KIND, import_study, task_arguments
from labeling.importing.readers.studies.export import Kind
from labeling.importing.readers.studies.study import StudyChoices
from scenarios.access import check_is_researcher
from scenarios.api.base import ApiView
from scenarios.api.openapi import route
from scenarios.api.tasks import TaskRow, accepted
from scenarios.files import read_upload
from scenarios.shapes import Warnings


class StudyOptions(FileOptions):
    name: str = ""
    answers: Kind | None = None
    question: str = ""
    missing: str = ""
    order: str = ""


class StudyReport(BaseModel):
    """`scenario` is the id of the new scenario, or null after a dry run."""

    scenario: int | None
    name: str
    answers: Kind
    labels: list[str]
    dimensions: list[str]
    items: int
    raters: int
    votes: int
    left_out: dict[str, int]
    warnings: list[str]


class StudyImport(ApiView):
    parser_classes = [MultiPartParser]
    takes_files = True

    @route(
        "import_study",
        "Scenarios",
        {201: StudyReport, 200: StudyReport, 202: TaskRow},
        body={"multipart/form-data": schemas.UPLOAD},
        query=StudyOptions,
    )
    def post(self, request: Request) -> Response:
        """Creates a scenario with labels, items, raters and votes from another tool's export or a sheet.

        Only researchers may call this. If any part is invalid, nothing is stored. `map` has the form
        FIELD=COLUMN.
        """
        check_is_researcher(request.user)
        options, file = StudyOptions.of(request), file_of(request)
        name, choices = file.name or "", StudyChoices(**options.for_task())
        if self.prefers_async and not options.dry_run:
            return accepted(request, KIND, task_arguments(name, choices), upload=file)
        warnings: Warnings = set()
        result = import_study(
            name, read_upload(file), request.user, warnings, choices, dry_run=options.dry_run
        )
        return Response(result | {"warnings": sorted(warnings)}, status=200 if options.dry_run else 201)
