"""Whose votes a figure or an export covers."""

from typing import Literal

from django.db.models import QuerySet
from pydantic import BaseModel

from labeling.models import Rater
from scenarios.models import Scenario
from scenarios.shapes import Unsupported

RaterKinds = Literal["human", "all", "llm"]


class Selection(BaseModel):
    raters: RaterKinds = "human"
    copilot: Unsupported = None
    phase: Unsupported = None

    def raters_in(self, scenario: Scenario) -> QuerySet[Rater]:
        return scenario.raters.all() if self.raters == "all" else scenario.raters.filter(kind=self.raters)
