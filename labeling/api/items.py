"""The items as managers see them."""

from typing import Any

import django_filters
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext as _
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.documents import item_document
from labeling.importing.items import import_items, items_in
from labeling.models import Item
from labeling.retiring import delete_item
from scenarios.access import Access
from scenarios.api.base import ApiView, JsonParser
from scenarios.document import members_of, settings_of
from scenarios.errors import InvalidInput, NotFound
from scenarios.files import parse_json
from scenarios.grants import Can
from scenarios.shapes import Warnings


def item_row(item: Item) -> dict[str, Any]:
    return {"id": item.pk, "item_id": item.external_id, "label": item.label, "unit_count": item.unit_count}


class ItemFilter(django_filters.FilterSet):
    item_id = django_filters.CharFilter("external_id", strip=False)


class ItemList(ApiView):
    parser_classes = [JsonParser, MultiPartParser]
    filterset_class = ItemFilter
    takes_files = True

    def get(self, request: Request, scenario_id: int) -> Response:
        items = self.authorise(Can.VIEW_RESULTS).scenario.items.only(
            "external_id", "label", "unit_count", "scenario"
        )
        return self.page_of(items, lambda page: map(item_row, page))

    def post(self, request: Request, scenario_id: int) -> Response:
        scenario = self.authorise(Can.EDIT).scenario
        data = request.data
        if request.content_type.startswith("multipart/"):
            file = request.FILES.get("file")
            if not isinstance(file, UploadedFile):
                raise InvalidInput(_("The upload has no part named “file”."), field="file")
            data = parse_json(file.read())
        warnings: Warnings = set()
        counts = import_items(scenario, items_in(data), warnings).counts()
        return Response({**counts, "warnings": sorted(warnings)}, status=201 if counts["created"] else 200)


class ItemDetail(ApiView):
    def get(self, request: Request, scenario_id: int, item_id: int) -> Response:
        item = self._item(self.authorise(Can.VIEW_RESULTS))
        units = [{"id": unit.pk, "span_id": unit.span_id or None} for unit in item.units.in_reading_order()]
        return Response(item_document(item) | item_row(item) | {"units": units})

    def delete(self, request: Request, scenario_id: int, item_id: int) -> Response:
        access = self.authorise(Can.EDIT)
        delete_item(access, self._item(access))
        return Response(status=204)

    def _item(self, access: Access) -> Item:
        item = access.scenario.items.filter(pk=self.kwargs["item_id"]).first()
        if item is None:
            raise NotFound(_("This scenario has no such item."))
        return item


class Document(ApiView):
    def get(self, request: Request, scenario_id: int) -> Response:
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        items = scenario.items.prefetch_related("messages", "units").iterator(chunk_size=500)
        return Response(
            settings_of(scenario) | {"members": members_of(scenario), "items": [*map(item_document, items)]}
        )
