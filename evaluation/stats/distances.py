"""The distance between two sets of labels. Passonneau (2006), Measuring Agreement on Set-valued Items."""

from collections.abc import Callable

import numpy as np

from evaluation.stats.ratings import Floats, Integers

# From every value to some of them, since all pairs at once need not fit into memory.
Distance = Callable[[slice], Floats]


def masi(sets: Integers) -> Distance:
    """1 less the Jaccard index, weighted by 1 for equal sets, 2/3 for a subset, and else 1/3."""
    members, sizes = sets.astype(float), sets.sum(axis=1)

    def to(columns: slice) -> Floats:
        shared = members @ members[columns].T
        union = sizes[:, None] + sizes[columns] - shared
        weight = np.select(
            [shared == union, shared == np.minimum.outer(sizes, sizes[columns])], [1, 2 / 3], 1 / 3
        )
        return 1 - weight * np.divide(shared, union, out=np.ones_like(shared), where=union > 0)

    return to
