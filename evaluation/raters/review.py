"""Compares every rater with the people who count."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from evaluation.analysis.bands import band_of
from evaluation.analysis.by_dimension import DimensionCache
from evaluation.analysis.columns import columns_of, integers
from evaluation.analysis.matrices import Matrix
from evaluation.analysis.scope import Scope
from evaluation.raters.standing import RaterStanding, standings_in
from evaluation.raters.timeline import Timeline
from evaluation.selection import Selection
from evaluation.stats.arrays import Integers, looked_up
from evaluation.stats.figure import Figure, Reason
from evaluation.stats.hints import Hints, Work, hints_on, much_faster
from evaluation.stats.peers import Peers
from evaluation.stats.trends import PeerAgreement, peer_agreements
from evaluation.tables import numbers
from scenarios.models import Scenario
from scenarios.tasktypes.dimensions import Dimension

HintKind = Literal["fast", "one_answer", "near_chance", "drifts"]
WITHOUT_VOTES = PeerAgreement(Figure(reason=Reason.NO_VOTES), None, 0, 0, [])


class Hint(NamedTuple):
    kind: HintKind
    # None if the hint is about all dimensions.
    dimension: str | None
    title: str
    text: str


class Comparison(NamedTuple):
    """The results on one dimension, by rater id."""

    peer_agreements: dict[int, PeerAgreement]
    hints: dict[int, Hint]
    # The people whose agreement fell, if the votes do not show who changed.
    fell_together: set[int]

    def of(self, rater: int) -> PeerAgreement:
        return self.peer_agreements.get(rater, WITHOUT_VOTES)


def with_all_raters(scenario: Scenario, selection: Selection) -> Scope:
    """Returns the scope with the models and the excluded raters, who are compared with the others too."""
    everyone = selection.model_copy(update={"raters": "all", "excluded": "include"})
    return Scope(scenario, everyone, cache=DimensionCache(only_last=True))


def counted_people(scope: Scope, selection: Selection) -> set[int]:
    """Returns the ids of those whom a rater is compared with."""
    people = (rater for rater in scope.raters.values() if not rater.is_model)
    return {rater.pk for rater in people if selection.with_excluded or not rater.is_excluded}


def peers_in(matrix: Matrix, people: set[int]) -> Peers:
    is_peer = np.isin(matrix.ratings.raters, [*people])
    return Peers(matrix.ratings, is_peer, matrix.points() if matrix.dimension.is_scale else None)


class Review:
    def __init__(self, scenario: Scenario, selection: Selection) -> None:
        self.scenario, self.scope = scenario, with_all_raters(scenario, selection)
        self.people = counted_people(self.scope, selection)
        self.dimensions = self.scope.task.dimensions()
        self._comparisons: dict[str, Comparison] = {}

    @cached_property
    def standings(self) -> dict[int, RaterStanding]:
        return standings_in(self.scenario, self.scope.raters.values())

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.scope)

    def on(self, dimension: Dimension) -> Comparison:
        if dimension.id not in self._comparisons:
            self._comparisons[dimension.id] = self._compare(self.scope.agreements[dimension.id].matrix)
        return self._comparisons[dimension.id]

    def hints_for(self, rater: int, dimensions: list[Dimension]) -> list[Hint]:
        found = [self._speed_hints.get(rater), *(self.on(one).hints.get(rater) for one in dimensions)]
        return [hint for hint in found if hint]

    @cached_property
    def _positions(self) -> tuple[Integers, Integers]:
        items, positions = map(integers, columns_of(self.scenario.items.all(), "pk", "position"))
        return items, positions

    def _compare(self, matrix: Matrix) -> Comparison:
        ratings = matrix.ratings
        positions = looked_up(ratings.items, *self._positions, default=0)
        peers = replace(peers_in(matrix, self.people), positions=positions)
        places, times = self.timeline.of(ratings, positions)
        failed = [self.standings[rater].checks.failed for rater in ratings.columns.ids.tolist()]
        work = Work(places, times, np.array(failed, dtype=np.int64))
        hints = hints_on(peers, work, len(self.dimensions))
        # A model does not tire, and the order of its votes means nothing.
        hints.drifts = {rater: cut for rater, cut in hints.drifts.items() if rater not in self.scope.models}
        return Comparison(
            peer_agreements(peers, places, ratings.clusters),
            _in_words(hints, matrix),
            hints.fell_together & self.people,
        )

    @cached_property
    def _speed_hints(self) -> dict[int, Hint]:
        medians = self.timeline.firm_medians
        medians = {rater: time for rater, time in medians.items() if not self.scope.raters[rater].is_model}
        text = _("Takes %(own)s for a decision, and the others take about %(others)s.")
        return {
            rater: Hint(
                "fast",
                None,
                _("Much faster"),
                text % {"own": numbers.seconds(medians[rater]), "others": numbers.seconds(usual)},
            )
            for rater, usual in much_faster(medians, self.people).items()
        }


def _in_words(hints: Hints, matrix: Matrix) -> dict[int, Hint]:
    dimension, found = matrix.dimension.id, {}
    for rater in hints.near_chance:
        text = _(
            "Agrees with the others little more than random answers would, while they agree with each other."
        )
        found[rater] = Hint("near_chance", dimension, _("Close to chance"), text)
    for rater, one in hints.one_answer.items():
        text = _("%(own)s of the answers are “%(answer)s”, against %(others)s of the others’.") % {
            "answer": band_of(matrix, one.value).name,
            "own": numbers.share(one.share, 0),
            "others": numbers.share(one.share_of_others, 0),
        }
        found[rater] = Hint("one_answer", dimension, _("One answer"), text)
    for rater, cut in hints.drifts.items():
        text = _("Agrees clearly less with the others after the first %(decisions)s decisions or so.")
        found[rater] = Hint(
            "drifts", dimension, _("Drifts"), text % {"decisions": numbers.whole(round(cut, -1))}
        )
    return found
