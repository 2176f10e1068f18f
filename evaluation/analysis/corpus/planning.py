"""Finds the sample size that a wanted precision needs."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

from django.utils.translation import gettext as _

from evaluation.analysis.corpus.results import Estimates
from evaluation.stats.corpus import FEWEST_ITEMS, Variances, half_width_at
from scenarios.errors import InvalidInput


@dataclass(frozen=True)
class Plan:
    wanted: float
    # The size that the sample needs, and how many of these items people have yet to label. Both are None if
    # the whole corpus would not be enough.
    items: int | None
    more: int | None
    # The largest half-width to expect at that size, or else if people labelled the whole corpus.
    half_width: float


def plan_for(
    found: Estimates,
    half_width: float,
    *,
    label: str | None = None,
    dimension: str | None = None,
    for_groups: bool = False,
) -> Plan | None:
    """Plans for the whole corpus's figures, or for those of one label or dimension.

    `half_width` is a share, or points of the scale. Returns None while no figure has an interval.
    `for_groups` plans for the groups' figures instead.
    """
    results = [one for one in found.results if one.group is not None] if for_groups else found.overall
    results = [one for one in results if dimension in (None, one.dimension.id)]
    if not results:
        raise InvalidInput(_("This study has no dimension “%(id)s”.") % {"id": dimension}, field="dimension")
    if label is not None and not (results := [one for one in results if one.label and one.label.id == label]):
        raise InvalidInput(_("The estimates have no label “%(id)s”.") % {"id": label}, field="label")
    known = [(one.variances, one.best.value if one.label else None) for one in results if one.variances]
    if not known:
        return None
    sample, corpus = found.sample, found.corpus
    rest = corpus.clusters - sample.clusters

    def widest(more: int) -> float:
        # A dimension of a ranking can cover only some of the clusters.
        grown = (sample.clusters + more) / sample.clusters

        def size(one: Variances) -> int:
            if for_groups and more:
                # A group gets its share of the new clusters, however the first draw fell.
                return one.sample_items + round((one.corpus_items - one.sample_items) * more / rest)
            return min(round(one.sample_items * grown), one.corpus_items)

        return max(half_width_at(one, size(one), share) for one, share in known)

    clusters = bisect_left(range(rest + 1), True, key=lambda more: widest(more) <= half_width)
    if clusters > rest:
        return Plan(half_width, None, None, widest(rest))
    more = math.ceil(clusters * (corpus.items - sample.items) / rest) if clusters else 0
    return Plan(half_width, sample.items + more, more, widest(clusters))


def size_for_groups(groups: Iterable[tuple[int, int]], drawn: int, left: int) -> int | None:
    """Returns the size at which a sample of `drawn` items should give each group a corrected figure.

    `groups` has each group's clusters in the sample and in the corpus. `left` items can still be drawn.
    """
    shares = []
    for sampled, total in groups:
        if sampled < FEWEST_ITEMS <= total:
            # A draw can fall short, so it aims about a standard deviation higher.
            missing = FEWEST_ITEMS - sampled
            spare = math.sqrt(missing * (1 - missing / (total - sampled)))
            shares.append(min(1, (missing + max(1, spare)) / (total - sampled)))
    return drawn + math.ceil(max(shares) * left) if shares else None
