"""Says which items a jackknife must leave out together."""

from collections.abc import Callable
from dataclasses import replace

from evaluation.stats.arrays import Integers, looked_up
from evaluation.stats.caching import cached_property
from evaluation.stats.figure import Figure, Reason

ABOUT_CLUSTERS = {
    Reason.ONE_ITEM: Reason.SINGLE_CLUSTER,
    Reason.RESTS_ON_ONE_ITEM: Reason.RESTS_ON_SINGLE_CLUSTER,
    Reason.ARM_IN_ONE_ITEM: Reason.ARM_IN_ONE_CLUSTER,
}


class Clustering:
    """Maps each item to its cluster, which is numbered like one of its items."""

    def __init__(self, read: Callable[[], tuple[Integers, Integers]] | None = None) -> None:
        """`read` returns the items that have a cluster, and their clusters. It is called once, if needed."""
        self._read = read

    @cached_property
    def _pairs(self) -> tuple[Integers, Integers] | None:
        pairs = self._read() if self._read else None
        return pairs if pairs and (pairs[0] != pairs[1]).any() else None

    def __bool__(self) -> bool:
        """Says whether any two items share a cluster."""
        return self._pairs is not None

    def of(self, items: Integers) -> Integers:
        """Returns each item's cluster. An item without one is its own."""
        return items if self._pairs is None else looked_up(items, *self._pairs, default=items)

    def explained(self, figure: Figure) -> Figure:
        """Makes the reason for a missing interval speak of clusters, if the study has any."""
        if figure.reason in ABOUT_CLUSTERS and self:
            return replace(figure, reason=ABOUT_CLUSTERS[figure.reason])
        return figure


NO_CLUSTERS = Clustering()
