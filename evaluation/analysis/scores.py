"""Scores raters' votes against reference answers: the ground truth or the gold set."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from evaluation.analysis.matrices import Matrix
from evaluation.stats.arrays import Floats, Integers, looked_up, sums_by
from evaluation.stats.by_rater import RaterJackknife
from evaluation.stats.figure import Figure
from evaluation.stats.ratings import Ratings

# The reference answers enter a matrix as this rater's votes, so that they are numbered like the other votes.
RIGHT = 0
# Scoring needs some 100 bytes for each vote.
MOST_VOTES_AT_ONCE = 200_000


@dataclass(frozen=True)
class Score:
    units: int
    accuracy: Figure
    macro_f1: Figure
    # The mean absolute error in scale points, or None if the dimension is not a scale.
    mean_error: float | None


class Comparison:
    """Votes with the right answer for each. A rater's score is computed only when it is asked for."""

    def __init__(self, matrix: Matrix, given: Ratings, right: Integers, exact: Floats | None = None) -> None:
        """If the right answers are averages, `exact` has them, and `right` the nearest scale points."""
        self._matrix, self._given, self._right, self._exact = matrix, given, right, exact

    def sizes(self) -> dict[int, int]:
        """Maps each rater to the number of their votes that can be scored."""
        return self._given.votes_per_rater

    def scores(self, raters: Iterable[int]) -> dict[int, Score]:
        given, sets, sizes = self._given, self._matrix.sets, self.sizes()
        if not (wanted := [rater for rater in raters if rater in sizes]):
            return {}
        if (half := len(wanted) // 2) and sum(sizes[one] for one in wanted) > MOST_VOTES_AT_ONCE:
            return self.scores(wanted[:half]) | self.scores(wanted[half:])
        votes = np.flatnonzero(np.isin(given.raters, wanted))
        votes = votes[np.argsort(given.units[votes], kind="stable")]
        x, y = self._right[votes], given.values[votes]
        each = RaterJackknife(given.raters[votes], given.clustering.of(given.items[votes]))
        accuracies = each.ratios((x == y).astype(float), np.ones(len(x)), (0, 1))
        accuracies = each.with_widths(accuracies, given.items[votes] if given.clustering else None)
        f1s = each.macro_f1s(x, y) if sets is None else each.macro_f1s_of_sets((sets > 0)[x], (sets > 0)[y])
        errors = {}
        if self._matrix.dimension.is_scale:
            points = self._matrix.points()
            distances = np.abs((points[x] if self._exact is None else self._exact[votes]) - points[y])
            means = sums_by(each.raters, distances) / np.bincount(each.raters)
            errors = dict(zip(each.ids.tolist(), means.tolist(), strict=True))
        explained = given.clustering.explained
        return {
            one: Score(sizes[one], explained(accuracies[one]), explained(f1s[one]), errors.get(one))
            for one in wanted
        }


def score_of(given: Ratings, right: Ratings, matrix: Matrix) -> Score | None:
    """Scores `given` against `right`, on the rows that both have. Kept for released callers."""
    known = looked_up(given.units, right.units, right.values, default=-1)
    # It scores all votes together, as if they were one rater's.
    given = replace(given, raters=np.ones_like(given.raters))
    return Comparison(matrix, given.where(known >= 0), known[known >= 0]).scores([1]).get(1)
