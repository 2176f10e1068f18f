"""Krippendorff's alpha. Krippendorff (2011), Computing Krippendorff's Alpha-Reliability."""

import krippendorff
import numpy as np
from scipy import sparse

from evaluation.stats.figure import Figure, Reason
from evaluation.stats.jackknife import sums_by_item, with_interval
from evaluation.stats.ratings import Floats, Ratings

# The package needs about 24 bytes per unit and pair of values. Past this, our own sums take over.
PACKAGE_BYTES = 100_000_000


def alpha_nominal(ratings: Ratings) -> Figure:
    units = ratings.pairable
    if not units.unit_count:
        return Figure(reason=Reason.NO_OVERLAP if len(ratings) else Reason.NO_VOTES)
    counts = units.counts[:, np.flatnonzero(units.counts.sum(axis=0))]
    if counts.shape[1] < 2:
        return Figure(reason=Reason.NO_VARIATION)
    disagreement = units.votes - units.agreeing_pairs / (units.votes - 1)
    sums = sums_by_item(units, sparse.hstack([sparse.csr_array(disagreement[:, None]), counts], format="csr"))
    if 24 * units.unit_count * counts.shape[1] ** 2 <= PACKAGE_BYTES:
        value = krippendorff.alpha(value_counts=counts.toarray().astype(int), level_of_measurement="nominal")
    else:
        value = _from_sums(sums.sum(axis=0, keepdims=True))[0]
    return with_interval(float(value), sums, _from_sums, bounds=(-1, 1))


def _from_sums(sums: Floats) -> Floats:
    """A row holds the coincidences off the diagonal, then the number of votes per category."""
    observed, per_category = sums[:, 0], sums[:, 1:]
    n = per_category.sum(axis=1)
    expected = n**2 - (per_category**2).sum(axis=1)
    return 1 - np.divide((n - 1) * observed, expected, out=np.full(len(sums), np.nan), where=expected > 0)
