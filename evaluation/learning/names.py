"""Finds the names that raters should not read in the reasons that they will be shown."""

import re
from collections.abc import Callable, Iterable, Iterator

from django.db.models import QuerySet
from django.utils.translation import ngettext

from labeling.models import Candidate, Item
from labeling.voting.candidates import source_name
from scenarios.models import Scenario

# A shorter name, such as the candidate id "a", is too often an ordinary word.
SHORTEST_NAME = 3


def name_finder(scenario: Scenario, items: QuerySet[Item]) -> Callable[[str], list[str]]:
    """Returns a function that lists the raters, models and hidden sources that a text names."""
    sources = list(items.exclude(source=None).order_by().values_list("source", flat=True).distinct())
    if not scenario.task.view_rules().shows_source:
        candidates = Candidate.objects.filter(item__in=items).exclude(source=None).order_by()
        sources += candidates.values_list("source", flat=True).distinct()
    found = {*scenario.raters.values_list("name", flat=True), *map(source_name, sources)}
    names = sorted((name for name in found if name and len(name) >= SHORTEST_NAME), key=len, reverse=True)
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", re.IGNORECASE)
    return lambda text: sorted(set(pattern.findall(text))) if names else []


def warnings_on_names(names_by_reason: Iterable[list[str]]) -> Iterator[str]:
    if count := sum(map(bool, names_by_reason)):
        yield ngettext(
            "%(count)d reason names a rater, a model or a hidden source. Edit it if raters should not read "
            "that.",
            "%(count)d reasons name a rater, a model or a hidden source. Edit them if raters should not read "
            "that.",
            count,
        ) % {"count": count}
