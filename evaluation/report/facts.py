"""The counts that several parts of the report draw on."""

from functools import cached_property
from typing import Any

from django.db.models import Count, Q, Sum

from evaluation.analysis.assistance import assisted_votes
from evaluation.analysis.scope import Scope
from evaluation.analysis.stand_in import everyone_in


class Facts:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.scenario, self.task = scope, scope.scenario, scope.task
        self.people, self.everyone = scope.people, everyone_in(scope)
        sizes = self.scenario.items.aggregate(items=Count("pk"), spans=Sum("unit_count", default=0))
        self.items, self.units = sizes["items"], sizes["spans"]

    @cached_property
    def by_person(self) -> dict[int, dict[str, Any]]:
        """Of those who have voted, in the order of their names."""
        counts = self.people.stored.values("rater").annotate(
            votes=Count("pk"),
            while_blind=Count("pk", filter=Q(blind=True)),
            not_blind=Count("pk", filter=Q(blind=False)),
            imported=Count("pk", filter=Q(blind=None)),
            revised=Count("pk", filter=Q(revised_after_reveal=True)),
        )
        found = {row["rater"]: dict(row) for row in counts}
        return {rater: found[rater] for rater in self.people.names if rater in found}

    def of_people(self, count: str) -> int:
        return sum(one[count] for one in self.by_person.values())

    @cached_property
    def by_model(self) -> dict[int, int]:
        """The votes of those that have some."""
        votes = self.everyone.stored.filter(rater__in=self.everyone.models)
        found = dict(votes.values_list("rater").annotate(Count("pk")))
        return {model: found[model] for model in self.everyone.models if model in found}

    @cached_property
    def assisted(self) -> int:
        return assisted_votes(self.people)
