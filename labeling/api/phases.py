"""API views with which managers read and change phases."""

from collections.abc import Sequence
from typing import Annotated, Any

import django_filters
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field, StrictBool
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.schemas import DrawReport, MoveReport, PhaseRow, SavedPhase
from labeling.models import Item, Phase
from labeling.phases import changes, samples
from labeling.phases.dividing import applicable_settings, size_mismatches
from labeling.phases.moving import (
    check_lessons_stay,
    check_may_move,
    counts_by_phase,
    effects_of_move,
    move_items,
)
from labeling.phases.progress import progress_by_phase
from labeling.phases.release import release_rulings, release_warnings, why_release_ended
from labeling.phases.sample_checks import sample_warnings
from labeling.training.summary import training_warnings
from scenarios import limits
from scenarios.api.base import ApiView, Paging
from scenarios.api.openapi import page_of, route
from scenarios.db.statements import LARGEST
from scenarios.db.transactions import write_transaction
from scenarios.errors import InvalidInput
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.phase_shapes import (
    Attempts,
    PassMark,
    PhaseName,
    PhaseShape,
    PhaseState,
    Purpose,
    Seed,
    Size,
    Tolerance,
)
from scenarios.shapes import WholeNumber, parse

# These fields are ignored in a request, so that a client can send a response back unchanged.
READ_ONLY = SavedPhase.model_fields.keys() - PhaseShape.model_fields.keys() - {"rulings_released"}
Position = Annotated[WholeNumber, Field(ge=0, le=limits.PHASES_PER_SCENARIO)]


class PhaseChange(BaseModel):
    # Otherwise a misspelt "state" would get a 200 response and leave the phase open.
    model_config = ConfigDict(extra="forbid")

    name: PhaseName = ""
    size: Size | None = None
    state: PhaseState = "open"
    copilot: StrictBool = True
    purpose: Purpose = "work"
    seed: Seed | None = None
    pass_mark: PassMark | None = None
    attempts: Attempts | None = None
    tolerance: Tolerance | None = None
    position: Position | None = None
    rulings_released: StrictBool = False


class NewPhase(PhaseShape):
    position: Position | None = None


class Move(BaseModel):
    model_config = ConfigDict(extra="forbid")

    items: Annotated[
        list[Annotated[WholeNumber, Field(ge=1, le=LARGEST)]],
        Field(min_length=1, max_length=Paging.max_limit),
    ]
    dry_run: StrictBool = False


class LateDraw(BaseModel):
    model_config = ConfigDict(extra="forbid")

    again: StrictBool = False


def _fields_sent(request: Request) -> dict[str, Any]:
    body = request.data
    if isinstance(body, dict):
        body = {key: value for key, value in body.items() if key not in READ_ONLY}
    return parse(PhaseChange, body).model_dump(exclude_unset=True)


def _rows(phases: Sequence[Phase]) -> list[dict[str, Any]]:
    return [
        {
            "id": one.phase.pk,
            **applicable_settings(one.phase),
            "items": one.items,
            "units": one.units,
            "progress": {"done": one.done, "total": one.total},
        }
        | (
            {"late_items": samples.late_items(one.phase.scenario).count()}
            if one.phase.purpose == "test"
            else {}
        )
        | ({"rulings_released": one.phase.rulings_released} if one.phase.is_closed else {})
        for one in progress_by_phase(phases)
    ]


def _saved(phase: Phase, fields: dict[str, Any], *, was_released: bool = False) -> dict[str, Any]:
    warnings = size_mismatches(phase.scenario, with_moved="size" in fields) + sample_warnings(phase.scenario)
    warnings += training_warnings(phase.scenario)
    if fields.get("state", phase.state) != phase.state:
        warnings.append(_("The corpus stays locked, because only models label it."))
    if fields.get("copilot") and not phase.copilot:
        warnings.append(_("The co-pilot stays off, because people must not see a model’s answers there."))
    warnings += why_release_ended(was_released, phase)
    if phase.rulings_released and not was_released:
        warnings += release_warnings(phase)
    return _rows([phase])[0] | ({"warnings": warnings} if warnings else {})


def items_with_ids(scenario: Scenario, ids: Sequence[int], if_unknown: str) -> QuerySet[Item]:
    items = scenario.items.filter(pk__in=ids)
    if unknown := set(ids) - set(items.values_list("pk", flat=True)):
        raise InvalidInput(if_unknown % {"id": min(unknown)}, field="items")
    return items


class PhaseFilter(django_filters.FilterSet):
    state = django_filters.ChoiceFilter(choices=Phase.State.choices)
    purpose = django_filters.ChoiceFilter(choices=Phase.Purpose.choices)


class PhaseList(ApiView):
    filterset_class = PhaseFilter

    @route("list_phases", "Phases", {200: page_of(PhaseRow)}, filters=PhaseFilter)
    def get(self, request: Request, scenario_id: int) -> Response:
        """Lists the phases in their order."""
        return self.page_of(self.authorise(Can.VIEW_RESULTS).scenario.phases.all(), _rows)

    @route("add_phase", "Phases", {201: SavedPhase}, body=NewPhase)
    def post(self, request: Request, scenario_id: int) -> Response:
        """Adds a phase at `position`, which counts from 0, or else at the end, but before a corpus.

        If the previous last phase has no size, its size is set to the number of items left for it.
        """
        access, fields = self.authorise(Can.EDIT), _fields_sent(request)
        # A new phase has no rulings.
        fields.pop("rulings_released", None)
        phase = changes.add_phase(access, parse(PhaseShape, fields), fields.get("position"))
        return Response(_saved(phase, fields), status=201)

    @route("delete_all_phases", "Phases", {204: None})
    def delete(self, request: Request, scenario_id: int) -> Response:
        """Deletes all phases. Items and votes are kept, and raters can vote on all their items."""
        changes.set_phases(self.authorise(Can.EDIT), [])
        return Response(status=204)


class PhaseDetail(ApiView):
    @route("read_phase", "Phases", {200: PhaseRow})
    def get(self, request: Request, scenario_id: int, phase_id: int) -> Response:
        return Response(_rows([changes.phase_of(self.authorise(Can.VIEW_RESULTS).scenario, phase_id)])[0])

    @route("change_phase", "Phases", {200: SavedPhase}, body=PhaseChange)
    def patch(self, request: Request, scenario_id: int, phase_id: int) -> Response:
        """Changes the given fields of the phase.

        An item stays in its phase if a rater has opened it, a person has voted on it, or it was moved there.
        A sample whose size is raised keeps its items, and draws more from the corpus. `position`, which
        counts from 0, reorders the phases. The status is 409 if the change contradicts work that was done.
        `rulings_released` shows each rater the rulings of a closed phase, until it is opened or locked.
        """
        access, fields = self.authorise(Can.EDIT), _fields_sent(request)
        with write_transaction():
            was_released = changes.phase_of(access.scenario, phase_id).rulings_released
            is_released = fields.pop("rulings_released", was_released)
            phase = changes.change_phase(access, phase_id, fields)
            if is_released != was_released:
                phase = release_rulings(access, phase_id, is_released=is_released)
        return Response(_saved(phase, fields, was_released=was_released))

    @route("delete_phase", "Phases", {204: None})
    def delete(self, request: Request, scenario_id: int, phase_id: int) -> Response:
        """Deletes the phase and moves its items to the other phases.

        The status is 409 if raters have opened or voted on its items, unless it is the only phase.
        """
        access = self.authorise(Can.EDIT)
        changes.delete_phases(access, [changes.phase_of(access.scenario, phase_id).pk])
        return Response(status=204)


class PhaseItems(ApiView):
    @route("move_items", "Phases", {200: MoveReport}, body=Move)
    def post(self, request: Request, scenario_id: int, phase_id: int) -> Response:
        """Moves the items with these ids to the phase, where they stay whatever the sizes are.

        Votes are kept. With `dry_run`, nothing is moved.
        """
        access = self.authorise(Can.EDIT)
        phase, move = changes.phase_of(access.scenario, phase_id), parse(Move, request.data)
        cause = _("This scenario has no item with the id %(id)d. Nothing was moved.")
        items = items_with_ids(access.scenario, move.items, cause)
        check_lessons_stay(items, phase)
        check_may_move(counts := counts_by_phase(access.scenario, items), phase)
        warnings = effects_of_move(access.scenario, counts, phase)
        moved = items.exclude(phase=phase).count() if move.dry_run else move_items(access, items, phase.pk)
        return Response({"moved": moved, "warnings": warnings})


class PhaseDraw(ApiView):
    @route("draw_late_items", "Phases", {200: DrawReport}, body=LateDraw)
    def post(self, request: Request, scenario_id: int) -> Response:
        """Adds to the test phase its share of the items that came after its draw, and raises its size.

        With `again`, the phase is drawn again from all items instead. The status is 409 if it is in use.
        """
        access = self.authorise(Can.EDIT)
        if parse(LateDraw, request.data or {}).again:
            samples.draw_again(access)
            drawn = access.scenario.items.filter(phase__purpose=Phase.Purpose.TEST).count()
        else:
            drawn = samples.draw_late_share(access)
        return Response({"drawn": drawn, "warnings": sample_warnings(access.scenario)})
