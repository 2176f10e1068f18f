"""Two raters at a time, on the units that they share. Kappa is that of Cohen (1960, 1968)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evaluation.stats.ratings import Integers, Ratings


@dataclass(frozen=True)
class Pair:
    a: int
    b: int
    units: int
    percent: float | None
    cohen_kappa: float | None
    # With quadratic weights. It means something only where the values are ordered.
    weighted_kappa: float | None


def pairs(ratings: Ratings) -> Iterator[Pair]:
    unit_ids, rows = np.unique(ratings.units, return_inverse=True)
    votes_of = {int(rater): np.flatnonzero(ratings.raters == rater) for rater in np.unique(ratings.raters)}
    for a, votes_of_a in votes_of.items():
        column = np.full(len(unit_ids), -1)
        column[rows[votes_of_a]] = ratings.values[votes_of_a]
        for b, votes_of_b in votes_of.items():
            if b > a:
                values_of_a = column[rows[votes_of_b]]
                shared = values_of_a >= 0
                yield _pair(a, b, values_of_a[shared], ratings.values[votes_of_b][shared], ratings.categories)


def _pair(a: int, b: int, first: Integers, second: Integers, categories: int) -> Pair:
    n = len(first)
    if not n:
        return Pair(a, b, 0, None, None, None)
    observed = float((first == second).mean())
    by_chance = (
        int(np.bincount(first, minlength=categories) @ np.bincount(second, minlength=categories)) / n**2
    )
    if by_chance == 1:
        return Pair(a, b, n, observed, None, None)
    apart_by_chance = first.var() + second.var() + (first.mean() - second.mean()) ** 2
    weighted = 1 - float(((first - second) ** 2).mean() / apart_by_chance)
    return Pair(a, b, n, observed, (observed - by_chance) / (1 - by_chance), weighted)
