"""Divides the corpus into groups: by a metadata key, by source or by speaker."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.db.models.functions import JSONObject
from django.utils.translation import gettext as _

from evaluation.analysis.columns import coded, columns_of, integers
from evaluation.analysis.corpus.sample import Rows, Sample
from evaluation.analysis.matrices import ROWS_PER_UNIT
from evaluation.stats.arrays import Booleans, Integers, looked_up
from labeling.metadata.filters import NUMBER, EntryAsJson, summary_of, with_metadata
from labeling.metadata.values import as_text, is_empty
from labeling.models import Candidate, Item, Unit
from labeling.study import StudyItems
from labeling.voting.candidates import source_name
from scenarios.errors import InvalidInput
from scenarios.models import Scenario
from scenarios.tasktypes import TaskType

SOURCE, SPEAKER = "source", "speaker"
# Every two groups are compared, so the result grows with the square of this.
MOST_GROUPS = 50


@dataclass(frozen=True)
class Groups:
    """A row can be in several groups, if its metadata has a list, or in none."""

    # For each group, in sorted order: which of the distinct values belong to it, and then False.
    values: dict[str, Booleans]
    keys: Integers
    codes: Integers
    key_of: Callable[[Rows], Integers]

    def members(self, rows: Rows) -> dict[str, Booleans]:
        codes = looked_up(self.key_of(rows), self.keys, self.codes, default=-1)
        return {name: belongs[codes] for name, belongs in self.values.items()}


def groupings_of(scenario: Scenario) -> list[str]:
    """Lists what a scenario's estimates can be compared by."""
    study = StudyItems([scenario])
    task, items, keys = scenario.task, study.items(scenario.items.all()), summary_of(scenario).keys
    if study.left_out is not None:
        keys = [key for key in keys if with_metadata(items, key).exists()]
    built_in = [SOURCE] * (_has_sources(task, items) and not _is_a_choice(task)) + [SPEAKER] * task.has_spans
    return [*dict.fromkeys([*keys, *built_in])]


def groups_by(by: str, sample: Sample) -> Groups:
    """A metadata key named "source" or "speaker" is used if the items have no sources or speakers."""
    task, corpus = sample.task, sample.corpus

    def item_of(rows: Rows) -> Integers:
        return sample.items[rows.places]

    if by == SPEAKER and task.has_spans:
        spans = Unit.objects.filter(item__in=corpus)
        keys, roles = columns_of(spans, "pk", JSONObject(role="message__role"))
        return _groups(by, integers(keys), roles, dict.values, lambda rows: sample.units[rows.places])
    if by == SOURCE and _has_sources(task, corpus):
        if _is_a_choice(task):
            message = _(
                "A choice between two candidates belongs to both of their sources, so it cannot be split by "
                "source. The Evaluation tab ranks the sources."
            )
            raise InvalidInput(message, field="by")
        if not task.has_candidates:
            keys, sources = columns_of(corpus.filter(source__isnull=False), "pk", "source")
            return _groups(by, integers(keys), sources, _source, item_of)
        candidates = Candidate.objects.filter(item__in=corpus, source__isnull=False)
        items, indices, sources = columns_of(candidates, "item", "index", "source")
        return _groups(
            by,
            integers(items) * ROWS_PER_UNIT + integers(indices),
            sources,
            _source,
            lambda rows: item_of(rows) * ROWS_PER_UNIT + rows.ids % ROWS_PER_UNIT,
        )
    keys, entries = columns_of(corpus.filter(metadata__isnull=False), "pk", EntryAsJson(by))
    groups = _groups(
        by, integers(keys), entries, lambda one: one if isinstance(one, list) else [one], item_of
    )
    if not groups.values:
        message = _("No item of the corpus has a value for “%(key)s”.") % {"key": by}
        if others := [one for one in groupings_of(sample.scope.scenario) if one != by]:
            hint = _("You can compare by: %(keys)s.") % {"keys": ", ".join(others)}
        else:
            hint = _("To compare groups, import metadata for the items.")
        raise InvalidInput(f"{message} {hint}", field="by")
    return groups


def _source(source: Any) -> list[str | None]:
    return [source_name(source)]


def _is_a_choice(task: TaskType) -> bool:
    return any(one.picks_candidate for one in task.dimensions())


def _has_sources(task: TaskType, items: QuerySet[Item]) -> bool:
    rows: QuerySet[Any] = Candidate.objects.filter(item__in=items) if task.has_candidates else items
    return rows.filter(source__isnull=False).exists()


def _groups(
    by: str,
    keys: Integers,
    column: str,
    names_in: Callable[[Any], Iterable[Any]],
    key_of: Callable[[Rows], Integers],
) -> Groups:
    texts, codes = coded(column)
    values: dict[str, Booleans] = {}
    for code, text in enumerate(texts):
        for name in (as_text(one).strip() for one in names_in(json.loads(text)) if not is_empty(one)):
            if name not in values:
                values[name] = np.zeros(len(texts) + 1, dtype=bool)
            values[name][code] = True
            if len(values) > MOST_GROUPS:
                message = _(
                    "“%(key)s” has more than %(count)d different values, which are too many to compare. "
                    "Import metadata that puts the items into fewer groups."
                )
                raise InvalidInput(message % {"key": by, "count": MOST_GROUPS}, field="by")
    names = sorted(values)
    if all(NUMBER.fullmatch(name) for name in names):
        names.sort(key=float)
    return Groups({name: values[name] for name in names}, keys, codes, key_of)
