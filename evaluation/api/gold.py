"""The API routes for the gold set and for rulings."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django_filters import ChoiceFilter, Filter, FilterSet
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.adjudication import rulings
from evaluation.adjudication.consensus import Settlement
from evaluation.adjudication.digests import Digests
from evaluation.adjudication.skipping import Waiting, set_waiting
from evaluation.analysis.scope import Scope
from evaluation.api import schemas
from evaluation.api.results import gold_of
from evaluation.models import Ruling, RulingChange
from evaluation.selection import Excluded, Key, RaterKinds, Selection
from labeling.api.rating import RaterView
from labeling.models import Unit
from labeling.voting.candidates import candidates_by_item
from scenarios.access import Access
from scenarios.api.base import ApiView
from scenarios.api.openapi import page_of, route
from scenarios.errors import NotFound
from scenarios.grants import Can
from scenarios.shapes import parse


def _reply(access: Access, unit_id: int) -> Response:
    task = Selection().task_in(access.scenario)
    stored = list(Ruling.objects.filter(unit=unit_id).order_by("pk"))
    digests = Digests(task, [unit_id])
    candidates = next(iter(candidates_by_item(task, item__units=unit_id).values()), [])
    cells = [cell for one in stored for cell in task.cells(one.value, candidates)]
    rows = [
        {
            "dimension": one.dimension,
            "candidate": one.candidate or None,
            "value": task.counted(one.value),
            "note": one.note,
            "by": one.user_name,
            "at": one.ruled_at,
            "needs_another_look": digests.needs_another_look(one),
        }
        for one in stored
    ]
    return Response({"unit": unit_id, "value": task.answer_from(cells) if cells else None, "rulings": rows})


class GoldQuery(Selection):
    raters: RaterKinds = "all"


class GoldSet(ApiView):
    @route("read_gold", "Gold", {200: schemas.GoldSet}, query=GoldQuery)
    def get(self, request: Request, scenario_id: int) -> Response:
        """Counts the settled, open and waiting units, and scores the raters against the gold set.

        The rater and co-pilot filters choose which votes are scored. They do not change the gold set.
        """
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        return Response(gold_of(scenario, parse(GoldQuery, request.query_params.dict())))


class UnitGold(RaterView):
    @route("read_rulings", "Gold", {200: schemas.Rulings})
    def get(self, request: Request, scenario_id: int, unit_id: int) -> Response:
        access = self.authorise(Can.VIEW_RESULTS)
        if not Unit.objects.filter(pk=unit_id, item__scenario=access.scenario).exists():
            raise NotFound(_("This scenario has no such unit."))
        return _reply(access, unit_id)

    @route("rule", "Gold", {200: schemas.Rulings}, body=rulings.UnitRuling)
    def put(self, request: Request, scenario_id: int, unit_id: int) -> Response:
        """Replaces all rulings on the unit.

        `value` has the form of a vote's value, and names candidates by their imported ids.
        """
        access = self.authorise(Can.EDIT)
        rulings.rule_on_unit(access, unit_id, parse(rulings.UnitRuling, request.data))
        return _reply(access, unit_id)

    @route("withdraw_rulings", "Gold", {204: None})
    def delete(self, request: Request, scenario_id: int, unit_id: int) -> Response:
        rulings.withdraw_rulings(self.authorise(Can.EDIT), unit_id)
        return Response(status=204)


class CellGold(RaterView):
    @route("rule_on_cell", "Gold", {200: schemas.Rulings}, body=rulings.CellRuling)
    def put(self, request: Request, scenario_id: int, unit_id: int) -> Response:
        """Makes or withdraws the ruling on one dimension or candidate. The unit's other rulings are kept."""
        access = self.authorise(Can.EDIT)
        rulings.rule_on_cell(access, unit_id, parse(rulings.CellRuling, request.data))
        return _reply(access, unit_id)


class CellReason(RaterView):
    @route("save_reason", "Gold", {200: schemas.Rulings}, body=rulings.CellReason)
    def put(self, request: Request, scenario_id: int, unit_id: int) -> Response:
        """Changes the reason of a ruling. Without a ruling, the reason is kept in the history."""
        access = self.authorise(Can.EDIT)
        rulings.save_reason(access, unit_id, parse(rulings.CellReason, request.data))
        return _reply(access, unit_id)


class WaitingQuery(BaseModel):
    phase: Key | None = None
    excluded: Excluded = "exclude"


class GoldWaiting(ApiView):
    @route("list_awaited_raters", "Gold", {200: schemas.AwaitedRaters}, query=WaitingQuery)
    def get(self, request: Request, scenario_id: int) -> Response:
        """Lists the assessors that the gold set waits for, and those that it goes on without."""
        access = self.authorise(Can.VIEW_RESULTS)
        return _awaited(access, parse(WaitingQuery, request.query_params.dict()))

    @route("set_waiting", "Gold", {200: schemas.AwaitedRaters}, body=Waiting)
    def patch(self, request: Request, scenario_id: int) -> Response:
        """Goes on without these raters, or waits for them again. Their roles and votes do not change."""
        access = self.authorise(Can.EDIT)
        set_waiting(access, parse(Waiting, request.data))
        return _awaited(access, WaitingQuery())


def _awaited(access: Access, query: WaitingQuery) -> Response:
    rows = [
        {"id": one.rater.pk, "rater": one.rater.name, "wait": not one.is_skipped, "units": one.units}
        for one in Settlement(Scope(access.scenario, Selection(**query.model_dump()))).awaited
    ]
    return Response({"results": rows})


class KeyFilter(Filter):
    field_class = forms.IntegerField


class ChangeFilter(FilterSet):
    item = KeyFilter("item", min_value=1, max_value=2**63 - 1)
    unit = KeyFilter("unit_key", min_value=1, max_value=2**63 - 1)
    event = ChoiceFilter(choices=RulingChange.Event.choices)


class GoldHistory(ApiView):
    filterset_class = ChangeFilter

    @route("list_ruling_changes", "Gold", {200: page_of(schemas.RulingChange)}, filters=ChangeFilter)
    def get(self, request: Request, scenario_id: int) -> Response:
        """Lists the changes to rulings and their reasons, the oldest first."""
        changes = RulingChange.objects.filter(item__scenario=self.authorise(Can.VIEW_RESULTS).scenario)
        return self.page_of(changes, lambda page: map(_change_row, page))


def _change_row(change: RulingChange) -> dict[str, Any]:
    copied = ("dimension", "event", "value", "note", "decided_at", "received_at")
    return {
        "item": change.item_id,
        "unit": change.unit_key,
        "candidate": change.candidate or None,
        "by": change.user_name,
        **{name: getattr(change, name) for name in copied},
    }
