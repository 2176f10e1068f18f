"""Finds the votes that a split label has sent back to their raters.

A retired label cannot be chosen, so any new decision ends the wait, and no vote has to be marked.
"""

import json
from collections.abc import Iterable
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, StrIndex
from django.db.models.lookups import Exact, GreaterThan
from django.utils.functional import cached_property

from labeling.codebook.changes import codebook_of
from labeling.models import CheckPlace, LabelSplit, Phase, Rater, Vote
from scenarios.models import Scenario
from scenarios.status import why_voting_is_closed
from scenarios.tasktypes.codebook_shapes import CodebookLabel


def has_any_of(label_ids: Iterable[str]) -> Q:
    """Matches the rows whose `value` is one of the labels, or a list with one of them.

    It compares the JSON text, because SQLite has no lookup for a list's entries.
    """
    text, found = Cast("value", TextField()), Q(pk__in=[])
    # PostgreSQL writes "ä" as it is, and Python as an escape.
    for quoted in {json.dumps(id_, ensure_ascii=escaped) for id_ in label_ids for escaped in (True, False)}:
        found |= Q(Exact(text, quoted))
        for before in ("[", ", "):
            found |= Q(GreaterThan(StrIndex(text, Value(before + quoted)), 0))
    return found


def counted_as(scenario: Scenario, label_id: str) -> list[str]:
    """Returns the label's id, and those of the labels that are merged into it."""
    merges = scenario.task.codebook.merges if scenario.task.codebook else {}
    return [label_id, *(id_ for id_, target in merges.items() if target == label_id)]


class SentBack:
    """The votes of one scenario that wait for a new decision. Without a retired label, it runs no query."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario

    def __bool__(self) -> bool:
        return bool(self.splits) and not why_voting_is_closed(self.scenario)

    @cached_property
    def splits(self) -> dict[str, LabelSplit]:
        """Maps the id of each label whose votes are sent back to its split."""
        codebook = self.scenario.task.codebook
        if codebook is None or not any(label.retired for label in codebook.labels.values()):
            return {}
        return {
            id_: split
            for split in self.scenario.label_splits.all()
            if split.label in codebook.labels
            for id_ in counted_as(self.scenario, split.label)
        }

    @cached_property
    def condition(self) -> Q:
        """Matches the votes that would wait if their rater were an assessor."""
        if not self:
            return Q(pk__in=[])
        not_open = list(self.scenario.phases.exclude(state=Phase.State.OPEN).values_list("pk", flat=True))
        has_label = Q(is_done=True) & has_any_of(self.splits)
        if not_open:
            has_label &= ~Q(unit__item__phase__in=not_open)
        # A check is sent back while it is in an open phase of the rater's queue.
        is_open = ~Q(unit__item__in=self.scenario.items.checks().values("pk"))
        if self.scenario.checks:
            place = CheckPlace.objects.filter(rater=OuterRef("rater"), item=OuterRef("unit__item"))
            is_open |= Q(Exists(place.filter(anchor__isnull=False).exclude(anchor__phase__in=not_open)))
        return has_label & is_open

    def votes(self) -> QuerySet[Vote]:
        assessors = self.scenario.raters.counted().filter(
            kind=Rater.Kind.HUMAN, is_assessor=True, user__isnull=False
        )
        return Vote.objects.filter(self.condition, rater__in=assessors)

    def of(self, rater: Rater | None) -> QuerySet[Vote]:
        if not (rater and rater.has_work and not rater.is_excluded and self):
            return Vote.objects.none()
        return Vote.objects.filter(self.condition, rater=rater)

    def by_item(self, rater: Rater | None, item_ids: Iterable[int]) -> dict[int, int]:
        votes = self.of(rater).filter(unit__item__in=item_ids)
        return dict(votes.values_list("unit__item").annotate(Count("pk")))

    def by_split(self, votes: QuerySet[Vote]) -> list[tuple[CodebookLabel, LabelSplit, int]]:
        """Counts the votes for each split label, and leaves out the labels that have none."""
        return [
            (codebook_of(self.scenario).labels[split.label], split, count)
            for split in dict.fromkeys(self.splits.values())
            if (count := votes.filter(has_any_of(counted_as(self.scenario, split.label))).count())
        ]

    def unit_fields(self, vote: Vote | None) -> dict[str, Any]:
        """Returns what changes in a served unit of an open phase if its vote is sent back."""
        if not (vote and vote.is_done and self and (codebook := self.scenario.task.codebook)):
            return {}
        chosen = vote.value if isinstance(vote.value, list) else [vote.value]
        splits = list(dict.fromkeys(self.splits[id_] for id_ in chosen if id_ in self.splits))
        if not splits:
            return {}
        offered = {label.id: label.name for label in codebook.offered()}
        return {
            "done": False,
            "sent_back": {
                "chosen": self.scenario.task.describe(vote.value, ()),
                "labels": [id_ for id_ in chosen if id_ in self.splits],
                "reason": "\n".join(split.reason for split in splits),
                "new_labels": [
                    offered[id_] for split in splits for id_ in split.new_labels if id_ in offered
                ],
            },
        }


def sent_back_in(scenarios: Iterable[Scenario]) -> list[SentBack]:
    """Returns the sent-back votes of those scenarios that can have some."""
    return [sent_back for scenario in scenarios if (sent_back := SentBack(scenario))]
