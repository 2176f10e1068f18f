"""Selects the votes that a figure or an export covers."""

from typing import Annotated, Any, Literal

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import BaseModel, Field, model_validator

from copilot.models import Exposure
from labeling.models import Phase, Rater, Vote
from labeling.models.items import ItemQuerySet
from labeling.study import StudyItems
from scenarios import limits
from scenarios.errors import InvalidInput
from scenarios.models import Scenario
from scenarios.tasktypes import TaskType

RaterKinds = Literal["human", "all", "llm"]
Excluded = Literal["exclude", "include"]
# The choices of the rater filter, with the default first.
RATER_KINDS = {
    "human": gettext_lazy("People"),
    "llm": gettext_lazy("Models"),
    "all": gettext_lazy("People and models"),
}
EXCLUDED_RATERS = {"exclude": gettext_lazy("Left out"), "include": gettext_lazy("Included")}
Key = Annotated[int, Field(ge=1, lt=2**63)]
MOST_RATERS_TO_LOOK_UP = 20


def by_raters(votes: QuerySet[Vote], rater_ids: list[int]) -> QuerySet[Vote]:
    """Filters votes that the caller narrows to some units.

    SQLite would look up every rater on every unit. Adding 0 keeps it from using an index for that.
    """
    if len(rater_ids) <= MOST_RATERS_TO_LOOK_UP:
        return votes.filter(rater__in=rater_ids)
    return votes.alias(rater_key=F("rater_id") + 0).filter(rater_key__in=rater_ids)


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
    excluded: Excluded = "exclude"

    @model_validator(mode="before")
    @classmethod
    def _without_empty_fields(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Drops empty strings, which a form sends for the fields in which nothing was chosen."""
        return {name: value for name, value in given.items() if value != ""}

    def task_in(self, scenario: Scenario) -> TaskType:
        """Returns the scenario's task with the labels counted as this selection says."""
        return scenario.task.counting(self.depth, merges=self.merges == "apply")

    @property
    def with_excluded(self) -> bool:
        return self.excluded == "include"

    def counted_in(self, scenario: Scenario) -> QuerySet[Rater]:
        """Returns the raters who count, whatever their kind and version."""
        return scenario.raters.all() if self.with_excluded else scenario.raters.counted()

    def left_out_of(self, scenario: Scenario) -> list[int]:
        """Returns the ids of the raters who do not count."""
        excluded = scenario.raters.filter(is_excluded=True).values_list("pk", flat=True)
        return [] if self.with_excluded else [*excluded]

    def raters_in(self, scenario: Scenario) -> QuerySet[Rater]:
        raters = self.counted_in(scenario)
        raters = raters if self.raters == "all" else raters.filter(kind=self.raters)
        return raters if self.versions == "all" else raters.filter(is_superseded=False)

    def phase_in(self, scenario: Scenario) -> Phase | None:
        phase = scenario.phases.filter(pk=self.phase).first() if self.phase else None
        if self.phase and phase is None:
            raise InvalidInput(
                _("This scenario has no phase with the id %(id)d.") % {"id": self.phase}, field="phase"
            )
        return phase

    def study_in(self, scenario: Scenario) -> StudyItems:
        return StudyItems([scenario], self.phase)

    def items_in(self, scenario: Scenario) -> ItemQuerySet:
        return self.study_in(scenario).items(scenario.items.all())

    def votes_in(self, scenario: Scenario) -> QuerySet[Vote]:
        return self.votes_of([rater.pk for rater in self.raters_in(scenario)], self.study_in(scenario))

    def votes_of(self, rater_ids: list[int] | None, study: StudyItems | None = None) -> QuerySet[Vote]:
        """Returns these raters' selected votes that have a value. None means any rater.

        Without `study`, which `study_in` returns, the caller must leave out checks and training.
        A model belongs to neither co-pilot group, so the co-pilot filter keeps its votes on the units on
        which a person is in the chosen group.
        """
        votes: QuerySet[Vote] = Vote.objects.filter(value__isnull=False)
        if rater_ids is not None:
            votes = by_raters(votes, rater_ids) if self.phase else votes.filter(rater__in=rater_ids)
        votes = (study or StudyItems((), self.phase)).on_units(votes)
        if self.copilot is None:
            return votes
        in_arm = Exposure.objects.filter(unit=OuterRef("unit"), arm=self.copilot, is_decided=True)
        of_anyone = in_arm if self.with_excluded else in_arm.filter(rater__is_excluded=False)
        return votes.filter(
            Exists(in_arm.filter(rater=OuterRef("rater"))) | Q(Exists(of_anyone), rater__kind=Rater.Kind.LLM)
        )
