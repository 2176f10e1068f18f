"""What excluding a rater would change, to be shown before it is done."""

from typing import NamedTuple

import numpy as np

from evaluation.analysis.agreement import Agreement
from evaluation.raters.review import counted_people, with_all_raters
from evaluation.selection import Selection
from evaluation.stats.figure import Figure
from labeling.models import Rater
from scenarios.models import Scenario
from scenarios.tasktypes.dimensions import Dimension


class Alphas(NamedTuple):
    dimension: Dimension
    with_rater: Figure
    without: Figure


class Effect(NamedTuple):
    # The people's alpha. A model is no part of it, so for a model this is empty.
    alphas: list[Alphas]
    votes: int
    # The rater's units on which no other person who counts has voted, and those on which one has.
    left_without_vote: int
    left_with_one: int


def effect_of_excluding(scenario: Scenario, rater: Rater) -> Effect:
    scope = with_all_raters(scenario, selection := Selection(versions="all"))
    votes, others = scope.votes, [*counted_people(scope, selection) - {rater.pk}]
    own = votes.units[votes.raters == rater.pk]
    if rater.is_model:
        return Effect([], len(own), 0, 0)
    alphas = []
    for one in scope.agreements.values():
        with_rater, without = (
            Agreement(one.matrix.of_raters(some)) for some in ([*others, rater.pk], others)
        )
        alphas.append(Alphas(one.dimension, with_rater.alpha, without.alpha))
    beside = votes.units[np.isin(votes.raters, others) & np.isin(votes.units, own)]
    _units, sizes = np.unique(beside, return_counts=True)
    return Effect(alphas, len(own), len(own) - len(sizes), int((sizes == 1).sum()))
