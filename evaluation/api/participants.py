from typing import Any

from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.api.schemas.raters import ChecksOfRater, TrainingOfRater
from evaluation.participants.roster import Roster, State
from evaluation.participants.rows import row_of
from scenarios.api.base import ApiView
from scenarios.api.openapi import page_of, route
from scenarios.grants import Can
from scenarios.shapes import Shape, parse


class ParticipantsQuery(Shape):
    state: State | None = None
    # For the schema. The paginator reads them.
    limit: int | None = None
    offset: int | None = None


class ParticipantRow(BaseModel):
    # The name under which the worker appears among the raters.
    name: str
    # Null unless the caller is an owner or an editor.
    worker_id: str | None
    state: State
    excluded: bool
    reason: str
    arrived_at: str
    ended_at: str | None
    seconds: int | None
    items_done: int
    # The units that the worker flagged, without training and checks.
    flags: int
    training: TrainingOfRater | None
    checks: ChecksOfRater
    agreed_at: str | None
    answers: dict[str, Any]


class Participants(ApiView):
    @route("list_participants", "Results", {200: page_of(ParticipantRow)}, query=ParticipantsQuery)
    def get(self, request: Request, scenario_id: int) -> Response:
        """Lists the crowd workers in the order of their arrival. `state=completed` gives those to approve."""
        access = self.authorise(Can.VIEW_RESULTS)
        query, roster = parse(ParticipantsQuery, request.query_params.dict()), Roster(access.scenario)
        page = self.paginate_queryset([one for one in roster.entries if query.state in (None, one.state)])
        rows = [row_of(one, with_id=access.edits) for one in roster.details(page or [])]
        return self.get_paginated_response(rows)
