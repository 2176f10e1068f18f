"""The counts that several parts of the report use."""

from collections import Counter

from django.db.models import Count, Min, Q, QuerySet, Sum
from django.utils.functional import cached_property

from copilot.models import Exposure
from evaluation.analysis.alt_test import alt_tests, everyone_in
from evaluation.analysis.copilot import assisted_in_figures
from evaluation.analysis.counted import CountedVotes
from evaluation.analysis.scope import Scope
from evaluation.participants.roster import Roster
from evaluation.report.choice import Choice, name_for_a_paper
from evaluation.report.exclusions import Exclusions
from evaluation.report.participants import Participants
from evaluation.report.training import TrainingAndChecks
from evaluation.stats.alt_test import AltTest
from evaluation.stats.figure import Figure
from scenarios.tasktypes import TaskType


class Facts:
    def __init__(self, scope: Scope, epsilon: float, roster: Roster | None = None) -> None:
        self.epsilon, self.roster = epsilon, roster or Roster(scope.scenario)
        self.scope, self.scenario, self.task = scope, scope.scenario, scope.task
        self.people, self.everyone = scope.people, everyone_in(scope)
        sizes = scope.items.aggregate(items=Count("pk"), spans=Sum("unit_count", default=0))
        self.items, self.units = sizes["items"], sizes["spans"]

    @cached_property
    def choice(self) -> Choice:
        return Choice(self.scope)

    @cached_property
    def training(self) -> TrainingAndChecks:
        return TrainingAndChecks(self.scenario)

    @cached_property
    def participants(self) -> Participants:
        return Participants(self.roster, self.by_person)

    @cached_property
    def exclusions(self) -> Exclusions:
        return Exclusions(self.scope)

    @cached_property
    def counted(self) -> CountedVotes:
        return self.people.once(CountedVotes)

    @cached_property
    def by_person(self) -> dict[int, dict[str, int]]:
        """Maps each person to the counts of their votes that the figures use, in order of name."""
        conditions = {
            "while_blind": Q(blind=True),
            "not_blind": Q(blind=False),
            "imported": Q(blind=None),
            "revised": Q(revised_after_reveal=True),
        }
        raters = self.counted.raters
        counts = {"votes": Counter(raters.tolist())} | {
            name: Counter(raters[self.counted.among(self.people.stored.filter(condition))].tolist())
            for name, condition in conditions.items()
        }
        return {
            rater: {name: by_rater[rater] for name, by_rater in counts.items()}
            for rater in self.people.names
            if rater in counts["votes"]
        }

    def of_people(self, count: str) -> int:
        return sum(one[count] for one in self.by_person.values())

    @cached_property
    def by_model(self) -> dict[int, int]:
        """Maps each model that has voted to its number of votes."""
        votes = self.everyone.stored.filter(rater__in=self.everyone.models)
        found = dict(votes.values_list("rater").annotate(Count("pk")))
        return {model: found[model] for model in self.everyone.models if model in found}

    @cached_property
    def paper_names(self) -> dict[int, str]:
        """The name by which the paragraph for a paper calls each rater."""
        versions = self.scenario.model_versions.filter(rater__in=list(self.by_model))
        return self.everyone.names | {one.rater_id: name_for_a_paper(one) for one in versions if one.rater_id}

    @cached_property
    def assisted(self) -> int:
        return assisted_in_figures(self.people)

    @cached_property
    def control_alpha(self) -> Figure:
        """Returns the people's alpha in the control group. A task with a co-pilot has one dimension."""
        return next(iter(self.people.under(copilot="control").agreements.values())).alpha

    @cached_property
    def flags(self) -> int:
        return sum(len(one.matrix.flagged) for one in self.people.agreements.values())

    @cached_property
    def earlier_tasks(self) -> list[TaskType]:
        """Returns the task configurations that were replaced after people had begun to vote in LLARS."""
        first = self.people.stored.filter(blind__isnull=False).aggregate(at=Min("created_at"))["at"]
        replaced = self.scenario.former_configs.filter(replaced_at__gt=first) if first else []
        return [type(self.task)(former.config) for former in replaced]

    @cached_property
    def has_imported_arms(self) -> bool:
        return self.exposures.filter(served_at=None).exists()

    @property
    def exposures(self) -> QuerySet[Exposure]:
        """The exposures of the people who count, in all phases of the study."""
        of_people = Exposure.objects.filter(rater__in=self.scope.selection.counted_in(self.scenario))
        return self.scope.under(phase=None).study.on_units(of_people)

    @cached_property
    def alt_tests(self) -> dict[str, dict[int, AltTest]]:
        """Maps each dimension to the alt-test results of the models that have voted."""
        found = {key: alt_tests(self.everyone, key, self.epsilon) for key in self.everyone.agreements}
        return {key: {model: tests[model] for model in self.by_model} for key, tests in found.items()}
