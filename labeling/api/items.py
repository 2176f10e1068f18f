"""API views with which managers read, change and delete items, and read or duplicate a whole scenario."""

from typing import Any

import django_filters
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api import schemas
from labeling.api.imports import ItemImporting
from labeling.api.metadata import ItemChange
from labeling.checks.marking import mark_as_checks
from labeling.items.deletion import delete_items
from labeling.items.documents import item_document, scenario_document
from labeling.items.search import item_of, matching
from labeling.known_answers.editing import change_known_answers
from labeling.lifecycle import Copy, duplicate_scenario
from labeling.metadata.changes import change_item
from labeling.metadata.filters import with_metadata
from labeling.metadata.values import Update
from labeling.models import Item, Phase
from scenarios import limits
from scenarios.access import access_to, check_is_researcher
from scenarios.api.base import ApiView
from scenarios.api.openapi import page_of, route
from scenarios.api.scenarios import scenario_reply
from scenarios.api.schemas import ScenarioRow
from scenarios.api.tasks import TaskRow, accepted
from scenarios.db.transactions import write_transaction
from scenarios.errors import InvalidInput
from scenarios.grants import Can
from scenarios.shapes import Warnings, parse


def item_row(item: Item) -> dict[str, Any]:
    return {
        "id": item.pk,
        "item_id": item.external_id,
        "label": item.label,
        "unit_count": item.unit_count,
        "phase": item.phase and item.phase.name,
        "phase_id": item.phase_id,
        "cluster": item.cluster,
        **({"check": True} if item.is_check else {}),
    }


class ItemFilter(django_filters.FilterSet):
    item_id = django_filters.CharFilter("external_id", strip=False)
    phase = django_filters.ModelChoiceFilter(
        queryset=lambda request: Phase.objects.filter(
            scenario=request.parser_context["kwargs"]["scenario_id"]
        )
    )
    search = django_filters.CharFilter(
        method=lambda items, _name, words: matching(items, words), max_length=limits.NAME_CHARACTERS
    )
    cluster = django_filters.CharFilter()
    check = django_filters.BooleanFilter("is_check")
    metadata_key = django_filters.CharFilter(method="by_key", strip=False)
    metadata_value = django_filters.CharFilter(method="check_key", strip=False)

    def by_key(self, items: QuerySet[Item], _name: str, key: str) -> QuerySet[Item]:
        return with_metadata(items, key, self.form.cleaned_data["metadata_value"])

    def check_key(self, items: QuerySet[Item], name: str, _value: str) -> QuerySet[Item]:
        if not self.form.cleaned_data["metadata_key"]:
            raise InvalidInput(_("To filter by metadata_value, also give metadata_key."), field=name)
        return items


class ItemList(ItemImporting):
    filterset_class = ItemFilter

    @route("list_items", "Items", {200: page_of(schemas.ListedItem)}, filters=ItemFilter)
    def get(self, request: Request, scenario_id: int) -> Response:
        """Lists the items in import order. `search` looks in ids, titles and texts."""
        items = self.authorise(Can.VIEW_RESULTS).scenario.items.prefetch_related("phase")
        items = items.only(
            "external_id", "label", "unit_count", "cluster", "metadata", "scenario", "phase", "is_check"
        )
        return self.page_of(items, lambda page: (item_row(one) | {"metadata": one.metadata} for one in page))


class ItemDetail(ApiView):
    @route("read_item", "Items", {200: schemas.WholeItem})
    def get(self, request: Request, scenario_id: int, item_id: int) -> Response:
        item = item_of(self.authorise(Can.VIEW_RESULTS).scenario, item_id)
        units = [{"id": unit.pk, "span_id": unit.span_id or None} for unit in item.units.in_reading_order()]
        return Response(item_document(item) | item_row(item) | {"units": units})

    @route("change_item", "Items", {200: schemas.WholeItem}, body=ItemChange)
    def patch(self, request: Request, scenario_id: int, item_id: int) -> Response:
        """Changes the item's metadata, cluster or known answers, also if it has votes.

        `check` can be changed until a person has voted on the item.
        """
        access, wanted = self.authorise(Can.EDIT), parse(ItemChange, request.data)
        cluster = (wanted.cluster or "") if "cluster" in wanted.model_fields_set else None
        item = access.scenario.items.filter(pk=item_of(access.scenario, item_id).pk)
        with write_transaction():
            # A check needs known answers, so it is unmarked before they change, and marked after that.
            if wanted.check is False:
                mark_as_checks(access, item, is_check=False)
            change_item(access, item_id, Update(wanted.metadata, cluster))
            change_known_answers(access, item_id, {None: wanted, **{one.id: one for one in wanted.units}})
            if wanted.check:
                mark_as_checks(access, item)
        return self.get(request, scenario_id, item_id)

    @route("delete_item", "Items", {204: None})
    def delete(self, request: Request, scenario_id: int, item_id: int) -> Response:
        """Deletes the item. Only an owner can delete an item that has or had votes."""
        access = self.authorise(Can.EDIT)
        delete_items(access, Item.objects.filter(pk=item_of(access.scenario, item_id).pk))
        return Response(status=204)


class Document(ApiView):
    @route("read_document", "Scenarios", {200: schemas.WholeScenario})
    def get(self, request: Request, scenario_id: int) -> Response:
        """Returns the scenario document, with the current spans and without votes."""
        return Response(scenario_document(self.authorise(Can.VIEW_RESULTS).scenario))


class Duplicate(ApiView):
    @route("duplicate_scenario", "Scenarios", {201: ScenarioRow, 202: TaskRow}, body=Copy)
    def post(self, request: Request, scenario_id: int) -> Response:
        """Duplicates the scenario. The caller must be a researcher, and an owner or editor of it.

        The caller owns the copy. If the team is copied, its members are invited again.
        """
        access = self.authorise(Can.EDIT)
        warnings: Warnings = set()
        wanted = parse(Copy, request.data or {}, warnings=warnings)
        if self.prefers_async:
            check_is_researcher(request.user)
            arguments = {"copy": wanted.model_dump(), "warnings": sorted(warnings)}
            return accepted(request, "duplicate", arguments, access.scenario)
        copy = duplicate_scenario(access, wanted, warnings)
        return scenario_reply(access_to(request.user, [copy])[0], warnings, status=201)
