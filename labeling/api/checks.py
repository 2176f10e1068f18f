"""The API view with which a manager resumes a rater who has failed too many checks."""

from dataclasses import asdict

from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.assignment.raters import rater_in
from labeling.checks import checks_of, resume
from scenarios.api.base import ApiView
from scenarios.api.openapi import route
from scenarios.grants import Can


class CheckResults(BaseModel):
    passed: int
    failed: int
    is_paused: bool


class Resume(ApiView):
    @route("resume_rater", "Rating", {200: CheckResults})
    def post(self, request: Request, scenario_id: int, rater_id: int) -> Response:
        """Lets a paused rater continue. The checks that they have failed so far do not pause them again."""
        access = self.authorise(Can.EDIT)
        resume(access, rater := rater_in(access.scenario, rater_id))
        return Response(asdict(checks_of(access.scenario, [rater])[rater.pk]))
