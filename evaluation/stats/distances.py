"""The distance between two sets of labels. Passonneau (2006), Measuring Agreement on Set-valued Items."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from evaluation.stats.arrays import Floats, Integers

# From every value to some of them, since all pairs at once need not fit into memory.
Distance = Callable[[slice], Floats]


def masi(sets: Integers) -> Distance:
    """1 less the Jaccard index, weighted by 1 for equal sets, 2/3 for a subset, and else 1/3."""
    members, sizes = sets.astype(float), sets.sum(axis=1)
    return lambda columns: _masi(members @ members[columns].T, sizes[:, None], sizes[columns])


def masi_between(sets: sparse.csr_array, first: Integers, second: Integers) -> Floats:
    """The same for just these pairs of values."""
    sizes = sets.sum(axis=1)
    return _masi(sets[first].multiply(sets[second]).sum(axis=1).astype(float), sizes[first], sizes[second])


def _masi(shared: Floats, size: Integers, other_size: Integers) -> Floats:
    union = size + other_size - shared
    weight = np.select([shared == union, shared == np.minimum(size, other_size)], [1, 2 / 3], 1 / 3)
    return 1 - weight * np.divide(shared, union, out=np.ones_like(shared), where=union > 0)
