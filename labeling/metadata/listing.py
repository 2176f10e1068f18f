"""Metadata in the Data tab's list: its filter, and the tags below each item."""

from typing import NamedTuple

from django import forms
from django.db.models import QuerySet
from django.utils.functional import cached_property
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from labeling.metadata.filters import Summary, summary_of, with_metadata
from labeling.metadata.values import as_text, entries_of, in_words, is_empty
from labeling.models import Item
from scenarios import limits
from scenarios.models import Scenario

# The filter's key is this word, or the prefix and a key of the metadata.
CLUSTER, PREFIX = "cluster", "meta."
TAGS_SHOWN = 3
TAG_CHARACTERS = 120


class Tag(NamedTuple):
    name: str
    text: str
    # The filter to which the tag leads.
    key: str
    value: str | None


class MetadataSearch(forms.Form):
    key = forms.CharField(required=False, strip=False)
    value = forms.CharField(required=False, strip=False)
    scenario: Scenario

    @cached_property
    def summary(self) -> Summary:
        return summary_of(self.scenario)

    @cached_property
    def key_choices(self) -> list[tuple[str, str]]:
        keys = [CLUSTER] * self.summary.has_clusters + [PREFIX + key for key in self.summary.keys]
        # A filter that finds nothing any more must stay visible, so that it can be removed.
        return [(key, _name_of(key)) for key in dict.fromkeys([*keys, self._chosen("key")]) if key]

    def value_choices(self) -> list[str]:
        if not (key := self._chosen("key")):
            return []
        values = self.summary.values_of(None if key == CLUSTER else key.removeprefix(PREFIX))
        return [*filter(None, dict.fromkeys([*values, self._chosen("value")]))] if values else []

    def by_metadata(self, items: QuerySet[Item]) -> QuerySet[Item]:
        key, value = self._chosen("key"), self._chosen("value")
        if key == CLUSTER:
            return items.filter(cluster=value) if value else items.exclude(cluster="")
        return with_metadata(items, key.removeprefix(PREFIX), value) if key else items

    def tags_of(self, item: Item) -> tuple[list[Tag], int]:
        """Returns the first tags, among them that of the filter, and the number of the others."""
        entries = {CLUSTER: item.cluster} | {PREFIX + key: v for key, v in entries_of(item.metadata).items()}
        keys = [key for key, value in entries.items() if not is_empty(value)]
        keys.sort(key=lambda key: key != self._chosen("key"))
        return [_tag(key, entries[key]) for key in keys[:TAGS_SHOWN]], len(keys[TAGS_SHOWN:])

    def _chosen(self, name: str) -> str:
        return self.cleaned_data.get(name, "")


def _name_of(key: str) -> str:
    return _("Cluster") if key == CLUSTER else key.removeprefix(PREFIX)


def _tag(key: str, value: object) -> Tag:
    text = in_words(value)
    is_simple = not isinstance(value, list | dict) and len(text) <= limits.NAME_CHARACTERS
    return Tag(
        _name_of(key), Truncator(text).chars(TAG_CHARACTERS), key, as_text(value) if is_simple else None
    )
