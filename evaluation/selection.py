"""Whose votes a figure or an export covers."""

from typing import Any, Literal

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from pydantic import BaseModel, field_validator

from labeling.models import Rater
from scenarios.models import Scenario

RaterKinds = Literal["human", "all", "llm"]


class Selection(BaseModel):
    raters: RaterKinds = "human"
    copilot: Any = None
    phase: Any = None

    @field_validator("copilot", "phase")
    @classmethod
    def _is_unused(cls, value: Any) -> Any:
        # An answer that ignored the filter would pass for the filtered figure.
        if value:
            raise ValueError(_("cannot be used in this version"))
        return value

    def raters_in(self, scenario: Scenario) -> QuerySet[Rater]:
        return scenario.raters.all() if self.raters == "all" else scenario.raters.filter(kind=self.raters)
