"""Finds what is worth comparing by: whatever divides the items into a few groups."""

from itertools import islice

from django.db.models import QuerySet

from evaluation.analysis.corpus.groups import MOST_GROUPS, SOURCE, SPEAKER, groupings_of
from evaluation.stats.corpus import FEWEST_ITEMS
from labeling.metadata.filters import summary_of
from labeling.models import Candidate, Unit
from labeling.study import StudyItems
from labeling.voting.candidates import source_name
from scenarios.models import Scenario

# More groups than this are offered only if the sample is large enough for a corrected figure in each.
FEW_GROUPS = 12
# Finding a key's values reads every item, so a table with hundreds of columns is not searched to its end.
MOST_KEYS = 30


def useful_groupings(scenario: Scenario, sampled_clusters: int) -> list[str]:
    summary, task = summary_of(scenario), scenario.task
    study = StudyItems([scenario])
    items = study.items(scenario.items.all())
    most = min(MOST_GROUPS, max(FEW_GROUPS, sampled_clusters // FEWEST_ITEMS), items.count() - 1)

    def count(key: str) -> int:
        if key == SPEAKER and task.has_spans:
            return len(
                _distinct(study.items(Unit.objects.filter(item__scenario=scenario), "item"), "message__role")
            )
        if key == SOURCE:
            rows = Candidate.objects.filter(item__in=items) if task.has_candidates else items
            if sources := _distinct(rows.filter(source__isnull=False), "source"):
                return len({source_name(one) for one in sources})
        return len(summary.values_of(key) or ())

    def limit(key: str) -> int:
        # Speakers and sources can divide even a single item.
        return MOST_GROUPS if key in (SPEAKER, SOURCE) else most

    keys = groupings_of(scenario)
    tried = dict.fromkeys([*islice(keys, MOST_KEYS), *(one for one in keys if one in (SOURCE, SPEAKER))])
    return [key for key in tried if 2 <= count(key) <= limit(key)]


def _distinct(rows: QuerySet, field: str) -> list:
    return list(rows.order_by().values_list(field, flat=True).distinct()[: 10 * MOST_GROUPS])
