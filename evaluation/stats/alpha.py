"""Krippendorff's alpha. Krippendorff (2011), Computing Krippendorff's Alpha-Reliability.

Our own sums give the figure on all items and without each one. Where the package can compute the
first in little memory, its value is the one reported.
"""

from collections.abc import Callable
from typing import Any

import krippendorff
import numpy as np
from scipy import sparse

from evaluation.stats.arrays import Floats, Integers
from evaluation.stats.distances import likenesses, masi, masi_within
from evaluation.stats.figure import Figure, Reason
from evaluation.stats.jackknife import groups_of, interval, membership, remaining
from evaluation.stats.ratings import Pairable, Ratings

# The package needs about 24 bytes per unit and pair of values. Past this, our own sums take over.
PACKAGE_BYTES = 100_000_000

# Observed and expected disagreement, first of all items, then without each group of items.
Disagreement = tuple[Floats, Floats]


class _Used:
    """The pairable votes, over only the values that occur in them."""

    def __init__(self, units: Pairable) -> None:
        self.units = units
        self.values: Integers = np.flatnonzero(units.counts.sum(axis=0))
        self.counts = units.counts[:, self.values]
        self.belongs = membership(units)
        self.by_group = self.belongs @ self.counts
        self.weights = 1 / (units.votes - 1)


def alpha_nominal(ratings: Ratings) -> Figure:
    def disagreement(used: _Used) -> Disagreement:
        per_unit = used.units.votes - used.units.agreeing_pairs * used.weights
        counts = remaining(used.by_group.toarray())
        return remaining(used.belongs @ per_unit), counts.sum(axis=1) ** 2 - (counts**2).sum(axis=1)

    return _alpha(ratings, disagreement, lambda used: {"level_of_measurement": "nominal"})


def alpha_ordinal(ratings: Ratings) -> Figure:
    """The ordinal distance is the squared difference of mid-ranks, which shift with each item left out."""
    return _alpha(
        ratings,
        lambda used: _squared_differences(used, lambda counts: counts.cumsum(axis=1) - counts / 2),
        lambda used: {"level_of_measurement": "ordinal"},
    )


def alpha_interval(ratings: Ratings) -> Figure:
    """For evenly spaced values."""
    return _alpha(
        ratings,
        lambda used: _squared_differences(used, lambda counts: np.broadcast_to(used.values, counts.shape)),
        lambda used: {"level_of_measurement": "interval", "value_domain": used.values},
    )


def alpha_masi(ratings: Ratings, sets: Integers) -> Figure:
    """`sets` has a row for each value, with 1 for each label in it."""

    def for_the_package(used: _Used) -> dict[str, Any]:
        distances = masi(sets[used.values])(slice(None))
        return {"level_of_measurement": lambda *_values, i1, i2, **_rest: distances[i1, i2]}

    return _alpha(ratings, lambda used: _set_distances(used, sets[used.values]), for_the_package)


def _alpha(
    ratings: Ratings,
    disagreement: Callable[[_Used], Disagreement],
    options: Callable[[_Used], dict[str, Any]],
) -> Figure:
    if reason := ratings.why_not_pairable():
        return Figure(reason=reason)
    units = ratings.pairable
    used = _Used(units)
    if len(used.values) < 2:
        return Figure(reason=Reason.NO_VARIATION)
    observed, expected = disagreement(used)
    n = remaining(used.belongs @ units.votes)
    # Counted, since in floating point an expected disagreement of nothing need not come out as 0.
    held_alone = (used.by_group.multiply(1 / used.by_group.sum(axis=0)) > 1 - 1e-12).sum(axis=1)
    varies = len(used.values) - np.concatenate([[0], held_alone]) > 1
    alphas = 1 - np.divide((n - 1) * observed, expected, out=np.full(len(n), np.nan), where=varies)
    if 24 * units.unit_count * len(used.values) ** 2 <= PACKAGE_BYTES:
        # By columns, the package's loops run along the many units and not the few values.
        counts = used.counts.toarray(order="F")
        alphas[0] = krippendorff.alpha(value_counts=counts, **options(used))
    return interval(float(alphas[0]), alphas[1:], bounds=(-1, 1))


def _squared_differences(used: _Used, places_from: Callable[[Floats], Any]) -> Disagreement:
    counts = remaining(used.by_group.toarray())
    places = places_from(counts)
    places = places - places.mean(axis=1, keepdims=True)
    expected = 2 * (
        counts.sum(axis=1) * (counts * places**2).sum(axis=1) - (counts * places).sum(axis=1) ** 2
    )

    # Of all units, under each set of places, less that of the units which the set leaves out.
    pairs = (used.counts.T @ used.counts.multiply(used.weights[:, None])).toarray()
    of_all = 2 * (places**2 @ pairs.sum(axis=1) - ((places @ pairs) * places).sum(axis=1))
    entries = used.counts.tocoo()
    own = places[1 + groups_of(used.units)[entries.row], entries.col]
    first, second = (np.bincount(entries.row, entries.data * own**power) for power in (1, 2))
    of_group = used.belongs @ (2 * (used.units.votes * second - first**2) * used.weights)
    return of_all - np.concatenate([[0], of_group]), expected


def _set_distances(used: _Used, sets: Integers) -> Disagreement:
    totals = used.by_group.sum(axis=0)
    within, to_all = np.zeros(used.by_group.shape[0]), np.zeros(len(totals))
    for values, block in likenesses(sets):
        to_all[values] = block @ totals
        within += _pair_sums(used.by_group, block.T.toarray(order="C"), values)
    alike = totals @ to_all + np.concatenate([[0], within - 2 * (used.by_group @ to_all)])
    observed = remaining(used.belongs @ (masi_within(used.counts, sets) * used.weights))
    return observed, remaining(used.belongs @ used.units.votes) ** 2 - alike


def _pair_sums(counts: sparse.csr_array, block: Floats, columns: slice) -> Floats:
    """For each row, the likenesses between its votes and those of them that lie in these columns."""
    part, sums = counts[:, columns], np.zeros(counts.shape[0])
    rows = np.flatnonzero(part.sum(axis=1))
    sums[rows] = part[rows].multiply(counts[rows] @ block).sum(axis=1)
    return sums
