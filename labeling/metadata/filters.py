"""Filters items by their metadata, and lists the keys and values to filter by.

Django's JSON lookups read a key such as "7" as a place in a list, and cannot look into lists on SQLite. So
this module has SQL of its own, in which the key is always a parameter.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from django.core.cache import cache
from django.db import connection
from django.db.models import BooleanField, Count, F, Func, Max, Q, QuerySet, Sum, TextField

from labeling.metadata.values import ONLY_KEY, as_text, is_empty
from labeling.models import Item
from labeling.names import by_number
from scenarios import limits
from scenarios.digests import digest_of
from scenarios.models import Scenario

CACHED_SECONDS = 24 * 3600
VALUES_OFFERED = 100
NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?(e[+-]?[0-9]{1,2})?")

# The metadata as an object, like `entries_of`.
_IN_SQLITE = f"CASE WHEN {{0}} LIKE '{{{{%%' THEN {{0}} ELSE json_object('{ONLY_KEY}', json({{0}})) END"
_IN_POSTGRESQL = (
    f"CASE WHEN jsonb_typeof({{0}}) = 'object' THEN {{0}} ELSE jsonb_build_object('{ONLY_KEY}', {{0}}) END"
)


class _HasEntry(Func):
    output_field = BooleanField()

    def __init__(self, key: str, value: str) -> None:
        super().__init__(F("metadata"))
        self.key, self.value = key, value

    def as_sqlite(self, compiler: Any, connection: Any, **_context: Any) -> tuple[str, Any]:
        entries = _IN_SQLITE.format(compiler.compile(self.get_source_expressions()[0])[0])
        found = f"SELECT 1 FROM json_each({entries}) AS entry WHERE entry.key = %s"
        if not self.value:
            return f"EXISTS({found} AND entry.type != 'null')", [self.key]
        test = (
            "CASE WHEN {0}.type = 'text' THEN {0}.atom = %s WHEN {0}.type IN ('true', 'false') "
            "THEN {0}.type = %s ELSE {0}.atom = json_extract(%s, '$') END"
        )
        in_list = f"EXISTS(SELECT 1 FROM json_each(entry.value) AS part WHERE {test.format('part')})"
        either = f"CASE entry.type WHEN 'array' THEN {in_list} ELSE {test.format('entry')} END"
        values = [self.value, self.value, self.value if NUMBER.fullmatch(self.value) else None]
        return f"EXISTS({found} AND {either})", [self.key, *values, *values]

    def as_postgresql(self, compiler: Any, connection: Any, **_context: Any) -> tuple[str, Any]:
        entries = _IN_POSTGRESQL.format(compiler.compile(self.get_source_expressions()[0])[0])
        entry = f"({entries} -> %s::text)"
        if not self.value:
            return f"({entry} != 'null'::jsonb)", [self.key]
        is_literal = self.value in ("true", "false") or NUMBER.fullmatch(self.value)
        values = [json.dumps(self.value), *([self.value] if is_literal else [])]
        # A value contains itself, and a list contains each of its values.
        return f"({entry} @> ANY(%s::text[]::jsonb[]))", [self.key, values]


class EntryAsJson(Func):
    """The value of a key as JSON text on one line. It is "null" if the item has none."""

    output_field = TextField()

    def __init__(self, key: str) -> None:
        super().__init__(F("metadata"))
        self.key = key

    def as_sqlite(self, compiler: Any, connection: Any, **_context: Any) -> tuple[str, Any]:
        column = compiler.compile(self.get_source_expressions()[0])[0]
        # A path takes less than half the time, but cannot name every key.
        is_plain = re.fullmatch(r"[\w .-]+", self.key, re.ASCII) and self.key != ONLY_KEY
        if is_plain and connection.Database.sqlite_version_info >= (3, 38):
            return f"coalesce({column} -> %s, 'null')", [f'$."{self.key}"']
        entries = _IN_SQLITE.format(column)
        value = "CASE WHEN entry.type IN ('true', 'false') THEN entry.type ELSE json_quote(entry.value) END"
        found = f"SELECT {value} FROM json_each({entries}) AS entry WHERE entry.key = %s"
        return f"coalesce(({found}), 'null')", [self.key]

    def as_postgresql(self, compiler: Any, connection: Any, **_context: Any) -> tuple[str, Any]:
        entries = _IN_POSTGRESQL.format(compiler.compile(self.get_source_expressions()[0])[0])
        return f"coalesce(({entries} -> %s::text)::text, 'null')", [self.key]


def with_metadata(items: QuerySet[Item], key: str, value: str = "") -> QuerySet[Item]:
    """Returns the items in which the key has this value, or a list with it. Without a value, any will do."""
    return items.filter(metadata__isnull=False).filter(_HasEntry(key, value))


@dataclass(frozen=True)
class Summary:
    """What a scenario's items can be filtered by."""

    scenario_id: int
    # Changes whenever the metadata can have changed.
    state: str
    keys: list[str]
    has_clusters: bool

    def values_of(self, key: str | None) -> list[str] | None:
        """Returns the values of a key or, for None, the clusters. Returns None if there are too many."""
        name = _cache_key(self.state, key)
        if (values := cache.get(name)) is None:
            found = _clusters(self.scenario_id) if key is None else _values(self.scenario_id, key)
            texts = sorted({as_text(one) for one in found if not is_empty(one)}, key=by_number)
            fits = len(found) <= VALUES_OFFERED and all(len(one) <= limits.NAME_CHARACTERS for one in texts)
            cache.set(name, values := texts if fits else [], CACHED_SECONDS)
        return values or None


def summary_of(scenario: Scenario) -> Summary:
    counts = scenario.items.aggregate(
        Count("pk"),
        Max("pk"),
        Sum("version"),
        Sum("metadata_version"),
        clustered=Count("pk", filter=~Q(cluster="")),
    )
    state = repr((scenario.pk, counts))
    if (keys := cache.get(_cache_key(state))) is None:
        keys = sorted(_keys(scenario.pk), key=by_number)
        cache.set(_cache_key(state), keys, CACHED_SECONDS)
    return Summary(scenario.pk, state, keys, counts["clustered"] > 0)


def _cache_key(*parts: str | None) -> str:
    return f"metadata:{digest_of(*parts)}"


def _keys(scenario_id: int) -> list[str]:
    if connection.vendor == "sqlite":
        source = f"json_each({_IN_SQLITE.format('item.metadata')}) AS entry"
    else:
        source = f"jsonb_object_keys({_IN_POSTGRESQL.format('item.metadata')}) AS entry(key)"
    return [key for (key,) in _distinct("entry.key", source, "true", [scenario_id], limits.COLUMNS)]


def _values(scenario_id: int, key: str) -> list[Any]:
    if connection.vendor == "sqlite":
        source = (
            f"json_each({_IN_SQLITE.format('item.metadata')}) AS entry "
            "LEFT JOIN json_each(CASE entry.type WHEN 'array' THEN entry.value END) AS part"
        )
        columns = "coalesce(part.type, entry.type), coalesce(part.atom, entry.atom)"
        rows = _distinct(columns, source, "entry.key = %s", [key, scenario_id], VALUES_OFFERED + 1)
        return [kind if kind in ("true", "false") else atom for kind, atom in rows]
    source = f"jsonb_path_query({_IN_POSTGRESQL.format('item.metadata')} -> %s::text, 'lax $[*]') AS part"
    is_simple = "jsonb_typeof(part) NOT IN ('object', 'array')"
    rows = _distinct("part::text", source, is_simple, [key, scenario_id], VALUES_OFFERED + 1)
    return [json.loads(text) for (text,) in rows]


def _clusters(scenario_id: int) -> list[str]:
    items = Item.objects.filter(scenario=scenario_id).exclude(cluster="").order_by()
    return list(items.values_list("cluster", flat=True).distinct()[: VALUES_OFFERED + 1])


def _distinct(columns: str, source: str, test: str, values: list[Any], limit: int) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT DISTINCT {columns} FROM {Item._meta.db_table} AS item, {source} "
            f"WHERE {test} AND item.scenario_id = %s AND item.metadata IS NOT NULL LIMIT {limit}",
            values,
        )
        return cursor.fetchall()
