"""Finds out which units still wait for votes, and for whose."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from django.db.models import Max
from django.utils.functional import cached_property

from evaluation.analysis.columns import columns_of, integers
from evaluation.analysis.votes import Votes
from evaluation.models import SkippedRater
from evaluation.stats.arrays import Booleans, Integers, looked_up
from labeling.assignment.sharing import is_being_shared_out
from labeling.models import Assignment, Item, Phase, Rater, Trainee, Vote
from scenarios.models import Scenario
from scenarios.status import why_voting_is_closed


class Awaited(NamedTuple):
    """An assessor who has not finished, or whom the gold set goes on without."""

    rater: Rater
    is_skipped: bool
    # The units without a ruling that the assessor has not finished.
    units: int
    # Those of them on which a person has voted. The others would keep waiting without the assessor.
    voted_units: int


class Attendance:
    """Compares the votes on some units with the assessors who are expected to give them."""

    def __init__(
        self, scenario: Scenario, people: list[Rater], votes: Votes, units: Integers, items: Integers
    ) -> None:
        self.scenario, self.votes, self.units, self.items = scenario, votes, units, items
        self.people = people
        # Someone who has failed their training cannot vote.
        failed = Trainee.objects.filter(rater__scenario=scenario, outcome=Trainee.Outcome.FAILED)
        barred = set(failed.values_list("rater", flat=True))
        self.assessors = [rater for rater in people if rater.has_work and rater.pk not in barred]
        self.skipped = set(
            SkippedRater.objects.filter(rater__scenario=scenario).values_list("rater", flat=True)
        )
        self.has_a_vote = np.isin(units, votes.units[np.isin(votes.raters, [one.pk for one in people])])
        self._is_done = np.array([answer.is_done for answer in votes.distinct], dtype=bool)[votes.answers]

    @cached_property
    def is_decided(self) -> Booleans:
        """Says for each unit whether a person has voted and every awaited assessor has finished."""
        awaited = [rater.pk for rater in self.assessors if rater.pk not in self.skipped]
        if self.scenario.shares_out_items:
            raters, items = self._seats
            seats = np.unique(items[np.isin(raters, awaited)], return_counts=True)
            is_decided = self._finished_by(awaited) >= looked_up(self.items, *seats, default=0)
            if self.scenario.has_pool:
                is_decided &= self._has_no_free_place
            elif is_being_shared_out(self.scenario):
                # An item may not have all its assignments yet.
                fewest = min(len(awaited), self.scenario.raters_per_item or 0)
                is_decided &= self._finished_by(awaited) >= fewest
        else:
            is_decided = np.zeros(len(self.units), dtype=bool)
            for within, absent in self._parts:
                expected = [*set(awaited) - absent]
                is_decided[within] = self._finished_by(expected)[within] >= len(expected)
        return self.has_a_vote & (is_decided | self._is_in_corpus)

    def awaited(self, is_ruled: Booleans) -> list[Awaited]:
        """Lists the assessors that the units wait for, those with most units first, and the skipped ones."""
        is_waiting = ~is_ruled & ~self.is_decided
        counts = {
            is_skipped: (self._unfinished(among), self._unfinished(among & self.has_a_vote))
            for is_skipped, among in ((False, is_waiting), (True, ~is_ruled))
        }
        found = []
        for rater in self.assessors:
            units, voted = counts[is_skipped := rater.pk in self.skipped]
            if is_skipped or units[rater.pk]:
                found.append(Awaited(rater, is_skipped, units[rater.pk], voted[rater.pk]))
        return sorted(found, key=lambda one: (-one.units, one.rater.name))

    def _unfinished(self, among: Booleans) -> Counter[int]:
        """Counts for each assessor the chosen units that they are expected to finish, and have not."""
        left: Counter[int] = Counter()
        among = among & ~self._is_in_corpus
        if self.scenario.shares_out_items:
            sizes = Counter(self.items[among].tolist())
            is_counted = self._is_done & np.isin(self.votes.units, self.units[among])
            raters, items = self.votes.raters[is_counted].tolist(), self.votes.items[is_counted].tolist()
            done = Counter(zip(raters, items, strict=True))
            for rater, item in zip(*(column.tolist() for column in self._seats), strict=True):
                left[rater] += sizes[item] - done[rater, item]
            return left
        for within, absent in self._parts:
            units = self.units[within & among]
            by_rater = Counter(self.votes.raters[self._is_done & np.isin(self.votes.units, units)].tolist())
            left.update({pk: len(units) - by_rater[pk] for pk in {one.pk for one in self.assessors} - absent})
        return left

    @cached_property
    def _has_no_free_place(self) -> Booleans:
        """Marks the units that expect no further rater from the pool."""
        if why_voting_is_closed(self.scenario):
            return np.ones(len(self.units), dtype=bool)
        raters, items = self._seats
        skipped = np.unique(items[np.isin(raters, [*self.skipped])], return_counts=True)
        others = [rater.pk for rater in self.people if rater.pk not in self.skipped]
        taken = self._finished_by(others) + looked_up(self.items, *skipped, default=0)
        [closed] = columns_of(self.scenario.items.filter(phase__state=Phase.State.CLOSED), "pk")
        return (taken >= (self.scenario.raters_per_item or 0)) | np.isin(self.items, integers(closed))

    @cached_property
    def _is_in_corpus(self) -> Booleans:
        """Marks the units of the corpus, where no person is expected to vote."""
        phases = list(self.scenario.phases.all())
        if not any(phase.is_corpus for phase in phases):
            return np.zeros(len(self.units), dtype=bool)
        [others] = columns_of(
            Item.objects.filter(phase__in=[one for one in phases if not one.is_corpus]), "pk"
        )
        return ~np.isin(self.items, integers(others))

    @cached_property
    def _seats(self) -> list[Integers]:
        """Returns the rater and the item of each assignment, if the items are shared out."""
        seats = Assignment.objects.filter(rater__in=self.assessors, is_given_up=False)
        return [*map(integers, columns_of(seats, "rater", "item"))]

    @cached_property
    def _parts(self) -> list[tuple[Booleans, set[int]]]:
        """Divides the units into each closed phase and the rest, with the raters who cannot vote there."""
        parts, rest = [], np.ones(len(self.units), dtype=bool)
        for phase in self.scenario.phases.filter(state=Phase.State.CLOSED):
            [items] = columns_of(phase.items.all(), "pk")
            within = np.isin(self.items, integers(items))
            parts.append((within, _invited_after_last_vote(phase, self.people)))
            rest &= ~within
        return [*parts, (rest, set())]

    def _finished_by(self, raters: list[int]) -> Integers:
        """Counts for each unit how many of these raters have finished it."""
        finished = self.votes.units[self._is_done & np.isin(self.votes.raters, raters)]
        return looked_up(self.units, *np.unique(finished, return_counts=True), default=0)


def _invited_after_last_vote(phase: Phase, people: list[Rater]) -> set[int]:
    """Returns the raters who were invited after the last human vote in a closed phase.

    They can never vote in that phase, so its units do not wait for them.
    """
    votes = Vote.objects.filter(unit__item__phase=phase, rater__in=people)
    last = votes.aggregate(last=Max("created_at", default=phase.scenario.created_at))["last"]
    later = phase.scenario.memberships.filter(created_at__gt=last).values("user")
    return set(phase.scenario.raters.filter(user__in=later).values_list("pk", flat=True))
