from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Ratings:
    """A rater matrix in long form, with one entry per vote. A missing vote has no entry.

    Units, items and raters are any integers. Values count from 0 to below `categories`.
    """

    units: Integers
    items: Integers
    raters: Integers
    values: Integers
    categories: int

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def pairable(self) -> "Pairable":
        _, rows, votes_per_unit = np.unique(self.units, return_inverse=True, return_counts=True)
        keep = votes_per_unit[rows] >= 2
        _, first_vote, rows = np.unique(self.units[keep], return_index=True, return_inverse=True)
        item_ids, items = np.unique(self.items[keep][first_vote], return_inverse=True)
        counts = sparse.csr_array(
            (np.ones(len(rows)), (rows, self.values[keep])), shape=(len(first_vote), self.categories)
        )
        return Pairable(counts, items, len(item_ids), rater_count=len(np.unique(self.raters[keep])))


@dataclass(frozen=True)
class Pairable:
    """The units with two votes or more: the only ones on which raters can agree."""

    # Units by categories: how many raters chose each.
    counts: sparse.csr_array
    # Each unit's item, counted from 0.
    items: Integers
    item_count: int
    rater_count: int

    @property
    def unit_count(self) -> int:
        return len(self.items)

    @cached_property
    def votes(self) -> Floats:
        return self.counts.sum(axis=1)

    @cached_property
    def agreeing_pairs(self) -> Floats:
        """Per unit, the ordered pairs of raters who chose the same."""
        return self.counts.power(2).sum(axis=1) - self.votes
