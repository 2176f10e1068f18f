"""The 95% interval from leaving out one item at a time (Quenouille's and Tukey's jackknife).

The spans of a conversation are not independent, so it is the item that is left out, not the unit.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse, special

from evaluation.stats.figure import Figure, Reason
from evaluation.stats.ratings import Floats, Pairable

# Past this many items, that many groups of items are left out instead.
MOST_GROUPS = 2_000


def sums_by_item(units: Pairable, per_unit: sparse.csr_array) -> Floats:
    """Adds up the rows of a units-by-anything matrix per item, or per group of items."""
    groups = min(units.item_count, MOST_GROUPS)
    belongs = sparse.csr_array(
        (np.ones(units.unit_count), (units.items % groups, np.arange(units.unit_count))),
        shape=(groups, units.unit_count),
    )
    return (belongs @ per_unit).toarray()


def with_interval(
    value: float, sums: Floats, statistic: Callable[[Floats], Floats], bounds: tuple[float, float]
) -> Figure:
    """`statistic` gives a figure for each row of sums, and NaN where there is none."""
    m = len(sums)
    if m < 2:
        return Figure(value, reason=Reason.ONE_ITEM)
    left_out = statistic(sums.sum(axis=0) - sums)
    if np.isnan(left_out).any():
        return Figure(value, reason=Reason.RESTS_ON_ONE_ITEM)
    standard_error = np.sqrt((m - 1) / m * ((left_out - left_out.mean()) ** 2).sum())
    margin = float(special.stdtrit(m - 1, 0.975) * standard_error)
    return Figure(value, (max(bounds[0], value - margin), min(bounds[1], value + margin)))
