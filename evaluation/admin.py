from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.translation import gettext_lazy as _

from evaluation.exports import Export
from evaluation.exports.download import download
from scenarios.admin import ScenarioAdmin
from scenarios.models import Scenario


@admin.action(description=_("Export the votes of the selected scenarios as CSV"), permissions=["view"])
def export(
    model_admin: ScenarioAdmin, request: HttpRequest, scenarios: QuerySet[Scenario]
) -> StreamingHttpResponse | None:
    return download(Export(), *scenarios.order_by("pk")) if scenarios else None


ScenarioAdmin.actions += [export]
