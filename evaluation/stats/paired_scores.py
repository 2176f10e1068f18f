"""Scores several models against the same correct answers, and pairs each with the best one.

A model's answers are indices of categories, with `NO_ANSWER` where it failed. `groups` has each row's item or
cluster, which the jackknife leaves out as a whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evaluation.stats.accuracy import NO_ANSWER, accuracy, macro_f1, macro_f1_of_sets
from evaluation.stats.arrays import Booleans, Floats, Integers
from evaluation.stats.differences import LEVEL
from evaluation.stats.figure import Figure
from evaluation.stats.means import mean
from evaluation.stats.signs import sign_test

# Differences below this are rounding errors.
DECIMALS = 12


@dataclass(frozen=True)
class PairedScore:
    # The accuracy or, on a scale, the mean absolute error.
    score: Figure
    # None on a scale.
    macro_f1: Figure | None
    behind_best: Figure
    # The number of items or clusters behind the figures.
    groups: int = 0

    @property
    def is_worse(self) -> bool:
        """Whether the interval, or without one the sign test, shows that the best one is better."""
        if self.behind_best.has_zero_width and sign_test(self.groups, 0) >= LEVEL:
            return False
        return self.behind_best.ci is not None and round(self.behind_best.ci[0], DECIMALS) > 0

    @property
    def rank_key(self) -> tuple[float, float]:
        """Sorts the best first. Macro F1 decides between equal accuracies."""
        f1 = self.macro_f1.value if self.macro_f1 else None
        return round(self.behind_best.value or 0, DECIMALS), -round(f1 or 0, DECIMALS)


def common_rows(reached: Sequence[Booleans]) -> tuple[Booleans, list[bool]]:
    """Returns the rows to score, and for each model whether it takes part. `reached` must not be empty.

    The rows are those that all who take part have reached. A model is left out if it would leave fewer than
    half the rows of the one that got furthest, so that a run that has hardly begun spoils no comparison.
    """
    order = sorted(range(len(reached)), key=lambda model: -int(reached[model].sum()))
    rows, takes_part = reached[order[0]], [False] * len(reached)
    fewest = max(1, rows.sum() / 2)
    for model in order:
        if (shared := rows & reached[model]).sum() >= fewest:
            rows, takes_part[model] = shared, True
    return rows, takes_part


def on_categories(
    truth: Integers,
    answers: Sequence[Integers],
    groups: Integers,
    sets: Integers | None = None,
    items: Integers | None = None,
) -> list[PairedScore]:
    """Scores by accuracy. With `sets`, an answer is a row of it, and is right only if it is the same set.

    If the `groups` are clusters, pass each row's item too.
    """
    wrong = [(given != truth).astype(float) for given in answers]
    if sets is None:
        f1s = [macro_f1(truth, given, groups) for given in answers]
    else:
        chosen = sets > 0
        f1s = [
            macro_f1_of_sets(chosen[truth], chosen[given] & (given != NO_ANSWER)[:, None], groups)
            for given in answers
        ]
    best = min(range(len(answers)), key=lambda at: (wrong[at].sum(), -round(f1s[at].value or 0, DECIMALS)))
    size = len(np.unique(groups))
    return [
        PairedScore(accuracy(truth, given, groups, items), f1, mean(own - wrong[best], groups, (-1, 1)), size)
        for given, own, f1 in zip(answers, wrong, f1s, strict=True)
    ]


def on_a_scale(
    truth: Floats, answers: Sequence[Integers], groups: Integers, points: Floats
) -> list[PairedScore]:
    """Scores by mean absolute error. `points` are the scale's, in ascending order."""
    errors, width = [errors_of(truth, given, points) for given in answers], float(points[-1] - points[0])
    best = min(errors, key=lambda own: round(float(own.mean()), DECIMALS))
    size = len(np.unique(groups))
    return [
        PairedScore(mean(own, groups, (0, width)), None, mean(own - best, groups, (-width, width)), size)
        for own in errors
    ]


def errors_of(truth: Floats, given: Integers, points: Floats) -> Floats:
    """Returns each answer's distance from the truth. A failure counts as the scale's farther end."""
    largest = np.maximum(truth - points[0], points[-1] - truth)
    return np.where(given == NO_ANSWER, largest, np.abs(points[given] - truth))
