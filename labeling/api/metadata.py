"""What the items routes do with metadata: importing it alone, and changing one item's."""

from typing import Annotated, Any

from django.core.files import File
from pydantic import StrictBool, StringConstraints
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.known_answers.editing import AnswerChange
from labeling.metadata.background import plan_of_upload, reply_of
from labeling.metadata.changes import store_updates
from scenarios import limits
from scenarios.api.tasks import accepted
from scenarios.models import Scenario
from scenarios.shapes import Warnings, WholeNumber, number_as_text

ClusterName = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=limits.NAME_CHARACTERS), number_as_text
]


class UnitChange(AnswerChange):
    id: WholeNumber


class ItemChange(AnswerChange):
    """Keys that are left out stay. Null removes a key, and null or an empty text removes the cluster.

    `units` changes the known answers of spans.
    """

    units: list[UnitChange] = []
    metadata: dict[str, Any] = {}
    cluster: ClusterName | None = None
    check: StrictBool | None = None


def import_metadata_only(
    request: Request, scenario: Scenario, upload: File, options: dict[str, Any], *, dry_run: bool, later: bool
) -> Response:
    if later and not dry_run:
        return accepted(request, "import_metadata", options, scenario, upload)
    warnings: Warnings = set()
    plan = plan_of_upload(scenario, upload.read(), options, warnings)
    if not dry_run:
        store_updates(scenario, plan.updates)
    return Response(reply_of(plan.counts(), warnings))
