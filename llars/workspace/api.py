from rest_framework.request import Request
from rest_framework.response import Response

from labeling.importing.scenario import create_scenario
from scenarios.access import access_to, check_is_researcher
from scenarios.api.scenarios import ScenarioList, scenario_rows
from scenarios.shapes import Warnings


class Scenarios(ScenarioList):
    """The list, and a whole study in one request."""

    takes_files = True

    def post(self, request: Request) -> Response:
        check_is_researcher(request.user)  # Before a large body is parsed.
        warnings: Warnings = set()
        scenario = create_scenario(request.data, request.user, warnings)
        [row] = scenario_rows(access_to(request.user, [scenario]))
        return Response(row | {"warnings": sorted(warnings)}, status=201)
