"""The 95% interval from leaving out one item at a time (Quenouille's and Tukey's jackknife).

The spans of a conversation are not independent, so it is the item that is left out, not the unit.
"""

import numpy as np
from scipy import sparse, special

from evaluation.stats.arrays import Floats, Integers, numbered
from evaluation.stats.figure import Figure, Reason
from evaluation.stats.ratings import Pairable

# Past this many items, that many groups of items are left out instead.
MOST_GROUPS = 2_000


def groups_of(units: Pairable) -> Integers:
    """For each unit, what it is left out with: its item, or a group of items."""
    return units.items % MOST_GROUPS


def groups_of_items(items: Integers) -> Integers:
    """The same for entries whose items are any integers."""
    return numbered(items).codes % MOST_GROUPS


def membership(units: Pairable) -> sparse.csr_array:
    """Groups by units. Multiplying by it adds up per group."""
    return sparse.csr_array((np.ones(units.unit_count), (groups_of(units), np.arange(units.unit_count))))


def remaining(per_group: Floats) -> Floats:
    """From sums with a row per group: first the total, then the total without each group."""
    total = per_group.sum(axis=0, keepdims=True)
    return np.concatenate([total, total - per_group])


def interval(value: float, left_out: Floats, bounds: tuple[float, float]) -> Figure:
    """`left_out` has the figure without each group, and NaN where there is none."""
    m = len(left_out)
    if m < 2:
        return Figure(value, reason=Reason.ONE_ITEM)
    if np.isnan(left_out).any():
        return Figure(value, reason=Reason.RESTS_ON_ONE_ITEM)
    standard_error = np.sqrt((m - 1) / m * ((left_out - left_out.mean()) ** 2).sum())
    margin = float(special.stdtrit(m - 1, 0.975) * standard_error)
    return Figure(value, (max(bounds[0], value - margin), min(bounds[1], value + margin)))
