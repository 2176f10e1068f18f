from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.analysis.scope import Scope
from evaluation.api import schemas
from evaluation.api.results import figure_of
from evaluation.comparison.scoring import (
    ComparisonQuery,
    PromptComparison,
    Ranking,
    Result,
    with_default_phase,
)
from evaluation.selection import Selection
from scenarios.api.base import ApiView
from scenarios.api.openapi import route
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.shapes import parse


class ComparePrompts(ApiView):
    @route("compare_prompts", "Results", {200: schemas.PromptComparison}, query=ComparisonQuery)
    def get(self, request: Request, scenario_id: int) -> Response:
        """Scores each model and prompt version against the people's gold, on the same settled units.

        Within a dimension, the best comes first. Without `phase`, it takes the development phase, else the
        test phase, else all items. It ignores the `raters` and `copilot` filters.
        """
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        return Response(comparison_of(scenario, parse(ComparisonQuery, request.query_params.dict())))


def comparison_of(scenario: Scenario, query: Selection) -> dict[str, Any]:
    comparison = PromptComparison(Scope(scenario, with_default_phase(query, scenario)))
    return {
        "phase": comparison.scope.selection.phase,
        "complete": all(one.is_complete for one in comparison.rankings),
        "results": [
            _row(result, ranking) | {"cost": comparison.costs[result.entry.key]}
            for ranking in comparison.rankings
            for result in ranking.results
        ],
    }


def _row(result: Result, ranking: Ranking) -> dict[str, Any]:
    entry, scores = result.entry, result.scores
    figures = (
        {"accuracy": scores.score, "macro_f1": scores.macro_f1}
        if scores.macro_f1
        else {"mean_absolute_error": scores.score}
    )
    return {
        "model": entry.model,
        "prompt": entry.prompt,
        "version": entry.version and entry.version.number,
        "current": not entry.is_earlier,
        "dimension": ranking.dimension.id,
        "units": result.units,
        "failed": result.failed,
        "not_reached": ranking.settled - result.reached,
        **{name: figure_of(figure) for name, figure in figures.items()},
        "behind_best": figure_of(scores.behind_best),
    }
