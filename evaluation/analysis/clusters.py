"""Finds what a jackknife must leave out together: an item, or all the items of a cluster."""

import numpy as np
from django.db.models import QuerySet

from evaluation.stats.arrays import Integers, looked_up
from labeling.models import Item


def clusters_of(items: Integers, among: QuerySet[Item]) -> Integers:
    """Replaces each item that has a cluster with the cluster's first item in `among`."""
    first: dict[str, int] = {}
    clustered = among.exclude(cluster="").order_by("pk").values_list("pk", "cluster").iterator()
    pairs = np.fromiter(((pk, first.setdefault(name, pk)) for pk, name in clustered), dtype=(np.int64, 2))
    return looked_up(items, pairs[:, 0], pairs[:, 1], default=items)
