"""API views for a worker's completion code, and for the preview of their steps."""

from typing import Any

from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api import schemas
from labeling.api.rating import RaterView
from labeling.checks.pausing import screen_out_leavers
from labeling.crowd.completion import completion_of
from labeling.crowd.preview import feedback_in_preview
from scenarios.api.openapi import route
from scenarios.grants import Can
from scenarios.guests import is_guest
from scenarios.shapes import parse


class OwnCompletion(RaterView):
    @route("read_own_completion", "Rating", {200: schemas.Completion})
    def get(self, request: Request, scenario_id: int) -> Response:
        """Says whether the caller has finished. A crowd worker then gets the address back to their panel."""
        access = self.authorise(Can.VIEW)
        if is_guest(access.user):
            screen_out_leavers(access.scenario)
        completion = completion_of(access)
        return Response({"state": completion.state, "url": completion.url})


class TriedAnswer(BaseModel):
    value: Any


class PreviewFeedback(RaterView):
    @route("preview_feedback", "Items", {200: schemas.TrainingFeedback}, body=TriedAnswer)
    def post(self, request: Request, scenario_id: int, unit_id: int) -> Response:
        """Returns the feedback that a training would give on this answer, and stores nothing."""
        access = self.authorise(Can.VIEW_RESULTS)
        return Response(feedback_in_preview(access, unit_id, parse(TriedAnswer, request.data).value))
