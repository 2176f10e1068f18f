"""The route `estimates`, and its reply, which the command `estimate` prints too."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.analysis.estimates import Difference, Estimates, Plan, Result, estimates_of, plan_for
from evaluation.analysis.scope import Scope
from evaluation.api import schemas
from evaluation.api.results import figure_of
from evaluation.selection import Selection
from scenarios.api.base import ApiView
from scenarios.api.openapi import route
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.shapes import parse


class EstimateQuery(Selection):
    model: str | None = None
    by: str | None = None
    sample: Literal["voted"] | None = None
    # The precision to plan the sample for, and the figures that should have it.
    half_width: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    label: str | None = None
    dimension: str | None = None

    def answered_for(self, scenario: Scenario) -> tuple[Estimates, Plan | None]:
        found = estimates_of(Scope(scenario, self), model=self.model, by=self.by, sample=self.sample)
        if self.half_width is None:
            return found, None
        return found, plan_for(found, self.half_width, label=self.label, dimension=self.dimension)


class CorpusEstimates(ApiView):
    @route("read_estimates", "Results", {200: schemas.CorpusEstimates}, query=EstimateQuery)
    def get(self, request: Request, scenario_id: int) -> Response:
        """Estimates each label's share or each scale's mean in the corpus, from a sample and a model.

        It ignores the `raters`, `copilot` and `phase` filters. Without a test phase or
        `sample=voted`, the reply is 409 `no_sample`.
        """
        scenario = self.authorise(Can.VIEW_RESULTS).scenario
        return Response(reply_of(*parse(EstimateQuery, request.query_params.dict()).answered_for(scenario)))


def reply_of(found: Estimates, plan: Plan | None = None) -> dict[str, Any]:
    return {
        "sample": asdict(found.sample),
        "corpus": asdict(found.corpus),
        "raters": found.people,
        "model": found.model and found.model.name,
        "units_without_model": found.units_without_model if found.model else None,
        "caveats": [one.text for one in found.caveats],
        "caveat_codes": [one.code for one in found.caveats],
        "results": [
            _row(one, group=one.group)
            | {
                "weight": one.weight,
                "worth": one.worth,
                "sample": asdict(one.sample),
                "corpus": asdict(one.corpus),
            }
            for one in found.results
        ],
        "differences": [_row(one, a=one.a, b=one.b) | {"paired": one.is_paired} for one in found.differences],
        "plan": plan and asdict(plan),
    }


def _row(one: Result | Difference, **groups: str | None) -> dict[str, Any]:
    return {
        "dimension": one.dimension.id,
        "label": one.label and one.label.id,
        **groups,
        "people": figure_of(one.people),
        "model": one.model,
        "corrected": one.corrected and figure_of(one.corrected),
        "provisional": one.is_provisional,
    }
