"""Selects the votes that a figure or an export covers."""

from typing import Annotated, Any, Literal

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import BaseModel, Field, model_validator

from copilot.models import Exposure
from labeling.models import Item, Phase, Rater, Vote
from scenarios import limits
from scenarios.errors import InvalidInput
from scenarios.models import Scenario
from scenarios.tasktypes import TaskType

RaterKinds = Literal["human", "all", "llm"]
# The choices of the rater filter, with the default first.
RATER_KINDS = {
    "human": gettext_lazy("People"),
    "llm": gettext_lazy("Models"),
    "all": gettext_lazy("People and models"),
}
Key = Annotated[int, Field(ge=1, lt=2**63)]


class Selection(BaseModel):
    raters: RaterKinds = "human"
    copilot: Literal["shown", "control"] | None = None
    # Which prompt versions of the models are included.
    versions: Literal["current", "all"] = "current"
    phase: Key | None = None
    # Each label is counted as its group this many levels from the top.
    depth: Annotated[int, Field(ge=1, le=limits.GROUP_LEVELS)] | None = None
    # Whether a merged label is counted as its target.
    merges: Literal["apply", "ignore"] = "apply"
    # Whether the excluded raters count.
    excluded: Literal["exclude", "include"] = "exclude"

    @model_validator(mode="before")
    @classmethod
    def _without_empty_fields(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Drops empty strings, which a form sends for the fields in which nothing was chosen."""
        return {name: value for name, value in given.items() if value != ""}

    def task_in(self, scenario: Scenario) -> TaskType:
        """Returns the scenario's task with the labels counted as this selection says."""
        return scenario.task.counting(self.depth, merges=self.merges == "apply")

    def raters_in(self, scenario: Scenario) -> QuerySet[Rater]:
        raters = scenario.raters.all() if self.excluded == "include" else scenario.raters.counted()
        raters = raters if self.raters == "all" else raters.filter(kind=self.raters)
        return raters if self.versions == "all" else raters.filter(is_superseded=False)

    def phase_in(self, scenario: Scenario) -> Phase | None:
        phase = scenario.phases.filter(pk=self.phase).first() if self.phase else None
        if self.phase and phase is None:
            raise InvalidInput(
                _("This scenario has no phase with the id %(id)d.") % {"id": self.phase}, field="phase"
            )
        return phase

    def items_in(self, scenario: Scenario) -> QuerySet[Item]:
        return (
            scenario.items.filter(phase=self.phase, is_check=False)
            if self.phase
            else scenario.items.of_study()
        )

    def votes_in(self, scenario: Scenario) -> QuerySet[Vote]:
        return self.votes_of([rater.pk for rater in self.raters_in(scenario)])

    def votes_of(self, rater_ids: list[int] | None) -> QuerySet[Vote]:
        """Returns these raters' selected votes that have a value. None means any rater.

        A model belongs to neither co-pilot group, so the co-pilot filter keeps its votes on the units on
        which a person is in the chosen group.
        """
        votes = Vote.objects.filter(value__isnull=False)
        if rater_ids is not None:
            votes = votes.filter(rater__in=rater_ids)
        if self.phase:
            votes = votes.filter(unit__item__phase=self.phase)
        if self.copilot is None:
            return votes
        in_arm = Exposure.objects.filter(unit=OuterRef("unit"), arm=self.copilot, is_decided=True)
        return votes.filter(
            Exists(in_arm.filter(rater=OuterRef("rater"))) | Q(Exists(in_arm), rater__kind=Rater.Kind.LLM)
        )
