"""Finds the groups that the test sample is too small for, before anyone has labeled it."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _

from evaluation.analysis.corpus.choices import FEW_GROUPS, MOST_KEYS
from evaluation.analysis.corpus.planning import size_for_groups
from evaluation.stats.corpus import FEWEST_ITEMS
from labeling.metadata.filters import EntryAsJson, summary_of
from labeling.metadata.values import as_text, is_empty
from labeling.models import Item, Phase

KEYS_SHOWN = 3


class SmallGroups(NamedTuple):
    key: str
    # The number of sampled clusters in each group that has too few.
    sampled: dict[str, int]
    # The size at which the sample should have enough of each.
    size: int

    @property
    def words(self) -> str:
        words = _(
            "To compare by “%(key)s”, each group needs %(count)d items or clusters in the test sample. "
            "These have fewer: %(groups)s."
        )
        groups = ", ".join(f"{name} ({count})" for name, count in self.sampled.items())
        return words % {"key": self.key, "count": FEWEST_ITEMS, "groups": groups}


def small_groups(test: Phase, most: int = KEYS_SHOWN) -> list[SmallGroups]:
    """Leaves out the groups that are too small even in the whole corpus, because no draw would help them."""
    return list(islice(_small_groups(test), most))


def _small_groups(test: Phase) -> Iterator[SmallGroups]:
    summary = summary_of(test.scenario)
    rest = test.scenario.items.filter(phase__purpose=Phase.Purpose.CORPUS)
    for key in summary.keys[:MOST_KEYS]:
        if not 2 <= len(names := summary.values_of(key) or []) <= FEW_GROUPS:
            continue
        sampled = _clusters_by(key, test.items.all())
        if not (few := [name for name in names if sampled[name] < FEWEST_ITEMS]):
            continue
        others = _clusters_by(key, rest)
        sizes = {name: (sampled[name], sampled[name] + others[name]) for name in few}
        if size := size_for_groups(sizes.values(), test.items.count(), rest.count()):
            helped = {name: drawn for name, (drawn, total) in sizes.items() if total >= FEWEST_ITEMS}
            yield SmallGroups(key, helped, size)


def _clusters_by(key: str, items: QuerySet[Item]) -> Counter[str]:
    alone = Q(cluster="")
    rows = items.order_by().annotate(entry=EntryAsJson(key)).values_list("entry")
    counts: Counter[str] = Counter()
    for entry, single, shared in rows.annotate(
        single=Count("pk", filter=alone), shared=Count("cluster", filter=~alone, distinct=True)
    ):
        value = json.loads(entry)
        for name in {
            as_text(one) for one in (value if isinstance(value, list) else [value]) if not is_empty(one)
        }:
            counts[name] += single + shared
    return counts
