"""API views for a person's attempts at a training, and for the managers' decisions on them."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.rating import RaterView
from labeling.api.schemas import TrainingState
from labeling.assignment.queue import Queue
from labeling.assignment.raters import rater_in
from labeling.training.attempts import grant_attempt, let_through, retry
from labeling.training.standing import TrainingStanding
from scenarios.api.base import ApiView
from scenarios.api.openapi import route
from scenarios.errors import NotFound
from scenarios.grants import Can


def _row(standing: TrainingStanding) -> dict[str, Any]:
    return {
        "state": standing.state,
        "attempts": standing.attempts,
        "score": standing.score,
        "phase": standing.phase.pk,
        "pass_mark": standing.pass_mark,
        "attempts_left": standing.attempts_left,
        "can_retry": standing.can_retry,
    }


class OwnTrainingDetail(RaterView):
    @route("read_own_training", "Rating", {200: TrainingState})
    def get(self, request: Request, scenario_id: int) -> Response:
        """Returns the caller's standing in the first training that they have not passed, or else the last."""
        standing = Queue(self.authorise(Can.VOTE)).training.latest
        if standing is None:
            raise NotFound(_("This scenario has no such training phase."))
        return Response(_row(standing))


class Retry(RaterView):
    @route("retry_training", "Rating", {200: TrainingState})
    def post(self, request: Request, scenario_id: int, phase_id: int) -> Response:
        """Starts the caller's next attempt. Repeating the request before the next decision changes nothing.

        The status is 409 if the caller has passed, has not finished this attempt, or has none left.
        """
        return Response(_row(retry(self.authorise(Can.VOTE), phase_id)))


class GrantAttempt(ApiView):
    @route("grant_attempt", "Phases", {200: TrainingState})
    def post(self, request: Request, scenario_id: int, rater_id: int) -> Response:
        """Allows the rater one attempt after their present one. The status is 409 if they have passed."""
        access = self.authorise(Can.EDIT)
        return Response(_row(grant_attempt(access, rater_in(access.scenario, rater_id))))


class LetThrough(ApiView):
    @route("let_through", "Phases", {200: TrainingState})
    def post(self, request: Request, scenario_id: int, rater_id: int) -> Response:
        """Counts the first training that the rater has not passed as passed. Their score stays as it is."""
        access = self.authorise(Can.EDIT)
        return Response(_row(let_through(access, rater_in(access.scenario, rater_id))))
