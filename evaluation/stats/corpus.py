"""Estimates a corpus's share or mean from people's votes on a sample and a model's votes on everything.

This is prediction-powered inference with a tuned weight (PPI++: Angelopoulos, Duchi and Zrnic, 2023), on sums
per item. Here, an item may also be a cluster of items.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from evaluation.stats.arrays import Floats, Integers, numbered, ratio, sums_by
from evaluation.stats.figure import Figure, Reason
from evaluation.stats.wilson import wilson

FEWEST_ITEMS = 10
# A sum of squares is only rounding error if it is this much smaller than the squares it was computed from.
ROUNDING_OF_VALUES = 1e-24
# The same, where one sum of squares was subtracted from another.
ROUNDING_OF_SQUARES = 1e-10


@dataclass(frozen=True)
class Sums:
    """The sums of one label or scale. Each array has an entry for every sampled item."""

    items: Integers
    units: Floats
    # The number of units that have a value from people, and the sum of those values.
    rated: Floats
    people: Floats
    corpus_items: int
    # The sum of the model's values, and their mean over the whole corpus. None without a model.
    model: Floats | None = None
    model_mean: float | None = None
    # The model lacks so much of the corpus that its mean is mostly the sample's own.
    is_model_behind: bool = False


class Fit(NamedTuple):
    """A value before any cut, and how it changes without each sampled item."""

    value: float
    shifts: Floats

    @property
    def variance(self) -> float:
        """The jackknife's variance, or NaN if there is none."""
        n = len(self.shifts)
        if n < 2:
            return math.nan
        centred = self.shifts - self.shifts.mean()
        variance = (n - 1) / n * float(np.square(centred).sum())
        return 0.0 if variance <= ROUNDING_OF_VALUES * max(1, self.value**2) else variance


@dataclass(frozen=True)
class Variances:
    """What the precision of an estimate depends on. Without a corrected figure, `fit` equals `people`."""

    people: float
    fit: float
    sample_items: int
    corpus_items: int

    def at(self, size: int) -> float:
        """Returns the variance that a sample of this many items would give."""
        n, total = self.sample_items, self.corpus_items
        return n * self.people / total + (1 / size - 1 / total) * n * self.fit

    @property
    def corrected(self) -> float:
        return self.at(self.sample_items)

    @property
    def worth(self) -> float | None:
        """How many times the sample the people alone would need for the same precision."""
        return self.people / self.corrected if self.people > 0 and self.corrected > 0 else None


@dataclass(frozen=True)
class Estimate:
    items: Integers
    is_share: bool
    people: Figure
    # None if `Sums` has no model.
    corrected: Figure | None = None
    weight: float | None = None
    # None if there is no interval.
    variances: Variances | None = None
    people_fit: Fit | None = None
    corrected_fit: Fit | None = None
    items_with_label: int = 0


def estimate(sums: Sums, *, is_share: bool) -> Estimate:
    n, rated = len(sums.items), float(sums.rated.sum())
    if not rated:
        missing = Figure(reason=Reason.NO_SAMPLED_VOTES)
        return Estimate(sums.items, is_share, missing, None if sums.model is None else missing)
    mean = float(sums.people.sum()) / rated
    of_people = Fit(mean, ratio(mean * sums.rated - sums.people, rated - sums.rated))
    by_people = of_people.variance
    people = _figure(mean, by_people, n, is_share)
    corrected = None if sums.model is None else Figure(reason=Reason.SAMPLE_TOO_SMALL)
    weight, fit, by_fit = None, None, by_people
    if sums.model is not None and sums.model_mean is not None and n >= FEWEST_ITEMS:
        weight, fit = _corrected(sums, sums.model, sums.model_mean, of_people)
        if sums.is_model_behind:
            # The fit's variance treats the model's mean as known, so its interval would be far too narrow.
            fit = Fit(fit.value, of_people.shifts)
        by_fit = fit.variance
    variances = Variances(by_people, by_fit, n, sums.corpus_items)
    if fit:
        corrected = _figure(fit.value, variances.corrected, n, is_share)
    known, with_label = variances if people.ci else None, int(np.count_nonzero(sums.people))
    return Estimate(sums.items, is_share, people, corrected, weight, known, of_people, fit, with_label)


def _corrected(sums: Sums, model: Floats, model_mean: float, people: Fit) -> tuple[float, Fit]:
    """Fits the weight, and fits it again without each item, in linear time.

    It works on residuals, because sums of raw squares would cancel each other's digits.
    """
    k, m = sums.rated, sums.units
    in_sample = float(model.sum() / m.sum())
    y, f = sums.people - people.value * k, model - in_sample * m
    # Without an item, the two means move by these amounts, and every other residual moves with them.
    dy, df = people.shifts, -f / (m.sum() - m)
    above = _others(y * f) - df * _others(y * m) - dy * _others(k * f) + dy * df * _others(k * m)
    below = _others(f * f) - 2 * df * _others(f * m) + df * df * _others(m * m)
    squares, noise = float((f * f).sum()), ROUNDING_OF_VALUES * float((model * model).sum())
    weight = min(1.0, max(0.0, float((y * f).sum()) / squares)) if squares > noise else 0.0
    varies = below > noise + ROUNDING_OF_SQUARES * squares
    weights = np.divide(above, below, out=np.zeros(len(m)), where=varies).clip(0, 1)
    gap = model_mean - in_sample
    return weight, Fit(people.value + weight * gap, dy + weights * (gap - df) - weight * gap)


def _others(terms: Floats) -> Floats:
    return terms.sum() - terms


def _figure(value: float, variance: float, n: int, is_share: bool) -> Figure:
    value = min(1.0, max(0.0, value)) if is_share else value
    if math.isnan(variance):
        return Figure(value, reason=Reason.ONE_ITEM if n < 2 else Reason.RESTS_ON_ONE_ITEM)
    if not is_share:
        return _around(value, variance, n)
    spread = value * (1 - value)
    # A share that is 0 or 1 can miss it by a rounding error.
    size = spread / variance if spread > math.sqrt(ROUNDING_OF_VALUES) and variance else n
    return Figure(value, wilson(value, size, t_for(n)))


def _around(value: float, variance: float, n: int) -> Figure:
    margin = t_for(n) * math.sqrt(variance)
    return Figure(value, (value - margin, value + margin))


def t_for(items: int) -> float:
    return float(special.stdtrit(items - 1, 0.975))


def difference(a: Estimate, b: Estimate, joint_items: int | None = None) -> tuple[Figure, Figure | None]:
    """Returns a less b, for the people's figures and for the corrected ones.

    If the groups share an item, `joint_items` is the number of the corpus's items that are in either.
    """
    people = _newcombe(a.people, b.people)
    corrected = a.corrected and b.corrected and _newcombe(a.corrected, b.corrected)
    if joint_items is None or not (people.ci and a.people_fit and b.people_fit):
        return people, corrected
    ids, places = numbered(np.concatenate([a.items, b.items]))

    def variance(first: Fit, second: Fit) -> float:
        shifts = sums_by(places, np.concatenate([first.shifts, -second.shifts]))
        return Fit(first.value - second.value, shifts).variance

    def paired(figure: Figure, variance: float) -> Figure:
        # A label that neither sample has must not get an interval of no width.
        if figure.value is None or (a.is_share and not variance):
            return figure
        return _around(figure.value, variance, len(ids))

    by_people = variance(a.people_fit, b.people_fit)
    if corrected and a.corrected_fit and b.corrected_fit:
        by_fit = variance(a.corrected_fit, b.corrected_fit)
        corrected = paired(corrected, Variances(by_people, by_fit, len(ids), joint_items).corrected)
    return paired(people, by_people), corrected


def _newcombe(a: Figure, b: Figure) -> Figure:
    """Combines the intervals of two independent figures (Newcombe, 1998)."""
    if a.value is None or b.value is None:
        return Figure(reason=a.reason if a.value is None else b.reason)
    value = a.value - b.value
    if a.ci is None or b.ci is None:
        return Figure(value, reason=a.reason or b.reason)
    below = math.hypot(a.value - a.ci[0], b.ci[1] - b.value)
    above = math.hypot(a.ci[1] - a.value, b.value - b.ci[0])
    return Figure(value, (value - below, value + above))


def half_width_at(variances: Variances, size: int, share: float | None = None) -> float:
    """Returns the half-width to expect of the interval from a sample of this many items."""
    variance = variances.at(size)
    if share is None or variance:
        return t_for(size) * math.sqrt(variance)
    low, high = wilson(share, size, t_for(size))
    return (high - low) / 2
