from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from evaluation.stats.arrays import Booleans, Floats, Integers, Numbered, numbered
from evaluation.stats.caching import cached_property
from evaluation.stats.clustering import NO_CLUSTERS, Clustering
from evaluation.stats.figure import Reason

__all__ = ["Booleans", "Complete", "Floats", "Integers", "Pairable", "Ratings"]


@dataclass(frozen=True)
class Ratings:
    """A rater matrix in long form, with one entry per vote. A missing vote has no entry.

    Units, items and raters are any integers. Values count from 0 to below `categories`.
    A unit lies in one item, and a rater has at most one vote on it.
    """

    units: Integers
    items: Integers
    raters: Integers
    values: Integers
    categories: int
    clustering: Clustering = NO_CLUSTERS

    def __len__(self) -> int:
        return len(self.values)

    def where(self, mask: Booleans) -> "Ratings":
        if mask.all():
            # No array is ever changed in place, so the copy can share them.
            return replace(self)
        columns = (self.units[mask], self.items[mask], self.raters[mask], self.values[mask])
        return Ratings(*columns, self.categories, self.clustering)

    @property
    def clusters(self) -> Integers:
        """Each vote's cluster, which is what an interval or a test takes as independent."""
        return self.clustering.of(self.items)

    @cached_property
    def rows(self) -> Numbered:
        return numbered(self.units)

    @cached_property
    def columns(self) -> Numbered:
        return numbered(self.raters)

    @cached_property
    def votes_per_row(self) -> Integers:
        return np.bincount(self.rows.codes)

    @cached_property
    def votes_per_rater(self) -> dict[int, int]:
        return dict(zip(self.columns.ids.tolist(), np.bincount(self.columns.codes).tolist(), strict=True))

    @cached_property
    def item_per_row(self) -> Integers:
        items = np.empty(len(self.rows.ids), dtype=np.int64)
        items[self.rows.codes] = self.items
        return items

    @cached_property
    def counts(self) -> sparse.csr_array:
        """Counts how many raters chose each category, as rows by categories."""
        return sparse.csr_array(
            (np.ones(len(self)), (self.rows.codes, self.values)), shape=(len(self.rows.ids), self.categories)
        )

    @cached_property
    def pairable(self) -> "Pairable":
        keep = self.votes_per_row >= 2
        item_ids, items = numbered(self.item_per_row[keep])
        return Pairable(
            counts=self.counts if keep.all() else self.counts[np.flatnonzero(keep)],
            ids=self.rows.ids[keep],
            items=items,
            item_ids=item_ids,
            rater_count=int(np.count_nonzero(np.bincount(self.columns.codes[keep[self.rows.codes]]))),
            clustering=self.clustering,
        )

    @cached_property
    def complete(self) -> "Complete":
        keep = self.votes_per_row == len(self.columns.ids)
        votes = keep[self.rows.codes]
        values = np.empty((int(keep.sum()), len(self.columns.ids)), dtype=np.int64)
        values[(keep.cumsum() - 1)[self.rows.codes[votes]], self.columns.codes[votes]] = self.values[votes]
        return Complete(values, self.item_per_row[keep], self.clustering)

    def why_not_pairable(self) -> Reason | None:
        if self.pairable.unit_count:
            return None
        return Reason.NO_OVERLAP if len(self) else Reason.NO_VOTES

    def why_not_complete(self) -> Reason | None:
        return self.why_not_pairable() or (Reason.TOO_FEW_COMPLETE if len(self.complete.items) < 2 else None)


@dataclass(frozen=True)
class Pairable:
    """The units with at least two votes. Raters can agree or disagree only on these."""

    # Units by categories: how many raters chose each.
    counts: sparse.csr_array
    ids: Integers
    # Each unit's item, as an index into `item_ids`.
    items: Integers
    item_ids: Integers
    rater_count: int
    clustering: Clustering = NO_CLUSTERS

    @property
    def unit_count(self) -> int:
        return len(self.items)

    @property
    def item_count(self) -> int:
        return len(self.item_ids)

    @cached_property
    def clusters(self) -> Numbered:
        """The clusters, and each unit's index among them."""
        if not self.clustering:
            return Numbered(self.item_ids, self.items)
        ids, of_item = numbered(self.clustering.of(self.item_ids))
        return Numbered(ids, of_item[self.items])

    @property
    def cluster_count(self) -> int:
        return len(self.clusters.ids)

    @cached_property
    def votes(self) -> Floats:
        return self.counts.sum(axis=1)

    @cached_property
    def agreeing_pairs(self) -> Floats:
        """Counts for each unit the ordered pairs of raters who chose the same value."""
        return self.counts.power(2).sum(axis=1) - self.votes

    @cached_property
    def all_pairs(self) -> Floats:
        return self.votes * (self.votes - 1)


@dataclass(frozen=True)
class Complete:
    """The units that every rater rated."""

    # Units by raters.
    values: Integers
    items: Integers
    clustering: Clustering = NO_CLUSTERS

    @property
    def clusters(self) -> Integers:
        return self.clustering.of(self.items)

    @property
    def has_clusters(self) -> bool:
        """Says whether two of these items share a cluster."""
        return bool(self.clustering) and len(numbered(self.clusters).ids) < len(numbered(self.items).ids)
