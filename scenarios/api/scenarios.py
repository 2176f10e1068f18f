from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import django_filters
from rest_framework.request import Request
from rest_framework.response import Response

from scenarios.access import Access, access_to, scenarios_of
from scenarios.api.base import ApiView
from scenarios.document import settings_of
from scenarios.grants import Can
from scenarios.status import progress_of, status_of


def scenario_rows(accesses: Sequence[Access]) -> list[dict[str, Any]]:
    """Each scenario as far as the caller may know it: its card, a rater's part, or all."""
    progress = progress_of([access.scenario for access in accesses])
    rows = []
    for access in accesses:
        scenario, membership = access.scenario, access.membership
        row: dict[str, Any] = {
            "id": scenario.pk,
            "name": scenario.name,
            "description": scenario.description,
            "type": scenario.type,
            "function_type_id": scenario.task.function_type_id,
            "status": status_of(scenario, progress[scenario.pk], for_manager=access.is_manager),
            "created_at": scenario.created_at,
        }
        for field in ("manager_role", "evaluation_role", "invitation_status"):
            row[field] = getattr(membership, field, None)
        if access.is_manager:
            row |= settings_of(scenario) | {"progress": asdict(progress[scenario.pk])}
        elif access.can(Can.VIEW):
            row |= {field: getattr(scenario, field) for field in ("instructions", "starts_at", "ends_at")}
            row["config"] = scenario.task.config_for_raters()
        rows.append(row)
    return rows


class ScenarioFilter(django_filters.FilterSet):
    type = django_filters.CharFilter()
    search = django_filters.CharFilter("name", "icontains")


class ScenarioList(ApiView):
    filterset_class = ScenarioFilter

    def get(self, request: Request) -> Response:
        return self.page_of(
            scenarios_of(request.user), lambda page: scenario_rows(access_to(request.user, page))
        )


class ScenarioDetail(ApiView):
    def get(self, request: Request, scenario_id: int) -> Response:
        return Response(scenario_rows([self.authorise(None)])[0])
