"""The API routes for released rulings and for lessons."""

from django.utils.translation import gettext as _
from django_filters import FilterSet
from pydantic import BaseModel, model_validator
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.api import schemas
from evaluation.learning.entries import entries_of
from evaluation.learning.lesson_warnings import warnings_on_originals, warnings_on_phase
from evaluation.learning.lessons import NewTraining, copy_to_training
from evaluation.learning.own_answers import OwnAnswers
from evaluation.learning.release import preview_release
from evaluation.selection import Key
from labeling.api.phases import Move, items_with_ids
from labeling.phases.changes import phase_of
from scenarios.api.base import ApiView
from scenarios.api.openapi import page_of, route
from scenarios.grants import Can
from scenarios.shapes import parse


class Release(ApiView):
    @route("preview_release", "Gold", {200: schemas.ReleasePreview})
    def get(self, request: Request, scenario_id: int, phase_id: int) -> Response:
        """Says what raters see if the phase's `rulings_released` is true, and what that could spoil."""
        phase = phase_of(self.authorise(Can.VIEW_RESULTS).scenario, phase_id)
        preview = preview_release(phase)
        notes = [note._asdict() for note in preview.notes]
        return Response(vars(preview) | {"notes": notes, "rulings_released": phase.rulings_released})


class OwnRulingsQuery(BaseModel):
    phase: Key | None = None


class OwnRulings(ApiView):
    @route(
        "list_own_rulings",
        "Rating",
        {200: page_of(schemas.OwnRuling, differences=(int, ...))},
        query=OwnRulingsQuery,
        filters=FilterSet,
    )
    def get(self, request: Request, scenario_id: int) -> Response:
        """Lists the released rulings on the units that the caller answered, beside the caller's answers.

        Those that differ come first, and `differences` counts them. Units without a ruling are left out.
        Candidates are named by their keys, as in the queue.
        """
        access = self.authorise(Can.READ_QUEUE)
        answers = OwnAnswers(access, parse(OwnRulingsQuery, request.query_params.dict()).phase)
        chosen = self.paginate_queryset(answers.compared)
        response = self.get_paginated_response(entries_of(answers, chosen or []))
        response.data["differences"] = answers.differences
        return response


class LessonsWanted(Move):
    """Needs either `phase`, the id of a training phase, or `new_phase`."""

    phase: Key | None = None
    new_phase: NewTraining | None = None

    @model_validator(mode="after")
    def _has_one_target(self) -> "LessonsWanted":
        if (self.phase is None) == (self.new_phase is None):
            raise ValueError(_('needs either "phase" or "new_phase"'))
        return self


class Lessons(ApiView):
    @route("copy_to_training", "Gold", {200: schemas.LessonsReport}, body=LessonsWanted)
    def post(self, request: Request, scenario_id: int) -> Response:
        """Copies the items into a training phase, with their rulings or else their gold as known answers.

        An item of which the phase has a copy is left out. The status is 409, and nothing is copied, if an
        item has unsettled units, is a check, or is in a test, corpus or training phase. With `dry_run`,
        nothing is copied.
        """
        access, given = self.authorise(Can.EDIT), parse(LessonsWanted, request.data)
        scenario, target = access.scenario, given.new_phase or given.phase or 0
        items = items_with_ids(scenario, given.items, _("This scenario has no item with the id %(id)d."))
        phase, lessons = copy_to_training(access, items, target, dry_run=True)
        warnings = [
            *warnings_on_originals(scenario, lessons),
            *(warnings_on_phase(phase, items) if phase else ()),
        ]
        if not given.dry_run:
            phase, lessons = copy_to_training(access, items, target)
        copies = dict(phase.items.values_list("lesson_of", "pk")) if phase else {}
        rows = [
            {
                "original": one.item.pk,
                "item": copies.get(one.item.external_id),
                "units": len(one.answers),
                "ruled": one.ruled,
                "explained": one.explained,
            }
            for one in lessons
        ]
        return Response(
            {"phase": phase and phase.pk, "copied": len(rows), "lessons": rows, "warnings": warnings}
        )
