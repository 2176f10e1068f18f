"""Changes the metadata and clusters of stored items, and nothing else of them."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling import hooks
from labeling.importing.readers.table import plain
from labeling.items.locks import lock_items
from labeling.items.search import item_of
from labeling.metadata.filters import summary_of
from labeling.metadata.values import Update, changes_in, entries_of, in_words, with_changes
from labeling.models import Item
from labeling.names import listed
from labeling.phases.sample_checks import check_clusters_may_change
from labeling.phases.samples import redraw_unused
from scenarios.access import Access, lock_scenario
from scenarios.background.steps import Reporter, step
from scenarios.db.bulk import update_many
from scenarios.db.chunks import batched
from scenarios.db.transactions import write_transaction
from scenarios.errors import InvalidInput
from scenarios.grants import Can
from scenarios.models import BackgroundTask, Scenario
from scenarios.shapes import Warnings
from scenarios.status import check_not_archived

ITEMS_PER_STEP = 500
EXAMPLES = 20
EXAMPLE_CHARACTERS = 120
# A transcript's id is the name of its file without this ending.
FILE_ENDING = re.compile(r"\.(docx|txt|vtt|srt|json)$", re.IGNORECASE)
WRITTEN = ("metadata", "cluster", "imported_metadata", "metadata_version")


class Example(NamedTuple):
    item_id: str
    # None stands for the cluster.
    key: str | None
    old: str
    new: str


@dataclass
class KeyCounts:
    added: int = 0
    replaced: int = 0


@dataclass
class MetadataImport:
    # By the primary key of each item that changes.
    updates: dict[int, Update] = field(default_factory=dict)
    unchanged: int = 0
    unknown: int = 0
    # The key None stands for the cluster.
    by_key: dict[str | None, KeyCounts] = field(default_factory=dict)
    # The first values that are replaced, and the first that are added.
    replaced: list[Example] = field(default_factory=list)
    added: list[Example] = field(default_factory=list)

    def counts(self) -> dict[str, int]:
        return {"changed": len(self.updates), "unchanged": self.unchanged, "unknown": self.unknown}

    def examples(self) -> list[Example]:
        return [*self.replaced, *self.added][:EXAMPLES]

    def count(self, item_id: str, key: str | None, old: Any, new: Any) -> None:
        counts = self.by_key.setdefault(key, KeyCounts())
        counts.added += old is None
        counts.replaced += old is not None
        if len(examples := self.added if old is None else self.replaced) < EXAMPLES:
            old, new = (Truncator(in_words(one)).chars(EXAMPLE_CHARACTERS) for one in (old, new))
            examples.append(Example(item_id, key, old, new))


def import_metadata(
    scenario: Scenario,
    updates: Mapping[str, Update],
    warnings: Warnings,
    *,
    dry_run: bool = False,
    report: Reporter | None = None,
) -> MetadataImport:
    """Applies each update to the item with its id. Ids that the scenario lacks are skipped with a warning."""
    check_not_archived(scenario)
    ids = dict(scenario.items.order_by().values_list("external_id", "pk").iterator())
    updates = _by_stored_id(updates, ids)
    plan = MetadataImport(unknown=_count_unknown(updates, ids, warnings))
    spellings = _stored_spellings(scenario, updates)
    known = [ids[item_id] for item_id in updates if item_id in ids]
    for keys in batched(known, ITEMS_PER_STEP):
        items = Item.objects.filter(pk__in=keys).values_list("pk", "external_id", "metadata", "cluster")
        for pk, item_id, metadata, cluster in items:
            update = updates[item_id]
            changes = changes_in(metadata, {spellings.get(key, key): v for key, v in update.metadata.items()})
            for key, value in changes.items():
                plan.count(item_id, key, entries_of(metadata).get(key), value)
            if new_cluster := update.cluster not in (None, cluster):
                plan.count(item_id, None, cluster or None, update.cluster)
            if changes or new_cluster:
                plan.updates[pk] = Update(changes, update.cluster)
    plan.unchanged = len(known) - len(plan.updates)
    if dry_run:
        check_clusters_may_change(scenario, _clusters_in(plan.updates))
    else:
        store_updates(scenario, plan.updates, report)
    return plan


def store_updates(
    scenario: Scenario,
    updates: Mapping[int, Update],
    report: Reporter | None = None,
    task: BackgroundTask | None = None,
) -> None:
    """Writes in short transactions. After an interruption, the same import stores the rest."""
    done, outdates_draw = 0, check_clusters_may_change(scenario, _clusters_in(updates))
    for keys in batched(sorted(updates), ITEMS_PER_STEP):
        with step(task, pauses=done > 0):
            check_not_archived(lock_scenario(scenario))
            _write(scenario, {pk: updates[pk] for pk in keys})
            if task and outdates_draw:
                task.checkpoint["outdates_draw"] = True
            is_last = done + len(keys) == len(updates)
            if is_last and (outdates_draw or (task and task.checkpoint.get("outdates_draw"))):
                redraw_unused(scenario)
        done += len(keys)
        if report:
            report(done, len(updates))


def change_item(access: Access, item_id: int, update: Update) -> None:
    access.require(Can.EDIT)
    with write_transaction():
        scenario = lock_scenario(access.scenario)
        updates = {item_of(scenario, item_id).pk: update}
        outdates_draw = check_clusters_may_change(scenario, _clusters_in(updates))
        _write(scenario, updates)
        if outdates_draw:
            redraw_unused(scenario)


def _clusters_in(updates: Mapping[int, Update]) -> dict[int, str]:
    return {pk: update.cluster for pk, update in updates.items() if update.cluster is not None}


def _write(scenario: Scenario, updates: Mapping[int, Update]) -> None:
    """Reads the items again under their locks, so that changes to other keys in the meantime are kept."""
    items, changed = Item.objects.filter(pk__in=list(updates)).order_by(), []
    lock_items(items)
    # With the scenario in the filter, SQLite would go through all its items in each step.
    for item in items.only("scenario", *WRITTEN):
        update, before = updates[item.pk], [item.metadata, item.cluster]
        changes = changes_in(item.metadata, update.metadata)
        if item.scenario_id == scenario.pk and (changes or update.cluster not in (None, item.cluster)):
            item.imported_metadata = item.imported_metadata or before
            item.metadata = with_changes(item.metadata, changes)
            item.cluster = item.cluster if update.cluster is None else update.cluster
            item.metadata_version += 1
            changed.append(item)
    update_many(Item, changed, WRITTEN)
    if any(updates[item.pk].cluster for item in changed):
        for hook in hooks.clusters_changed:
            hook(scenario)


def _by_stored_id(updates: Mapping[str, Update], stored: Container[str]) -> dict[str, Update]:
    """Takes a file's name for the id of its transcript, unless another row already names that item."""
    found: dict[str, Update] = {}
    for given, update in updates.items():
        name = given if given in stored else FILE_ENDING.sub("", given)
        found[name if name in stored and name not in updates and name not in found else given] = update
    return found


def _count_unknown(updates: Mapping[str, Update], ids: Mapping[str, int], warnings: Warnings) -> int:
    unknown = [item_id for item_id in updates if item_id not in ids]
    if len(unknown) == len(updates):
        cause = _(
            "None of the ids in the file belongs to an item of this scenario. The file has: %(found)s. "
            "The scenario has: %(stored)s. Check which column contains the ids."
        )
        raise InvalidInput(cause % {"found": listed(unknown), "stored": listed(ids) or "–"}, field="file")
    if unknown:
        words = ngettext(
            "%(count)d id belongs to no item of this scenario, and is skipped: %(ids)s",
            "%(count)d ids belong to no item of this scenario, and are skipped: %(ids)s",
            len(unknown),
        )
        warnings.add(words % {"count": len(unknown), "ids": listed(unknown)})
    return len(unknown)


def _stored_spellings(scenario: Scenario, updates: Mapping[str, Update]) -> dict[str, str]:
    """Maps a new key such as "MI Quality" to a stored one such as "mi_quality"."""
    given = {key for update in updates.values() for key in update.metadata}
    stored = set(summary_of(scenario).keys)
    free = {plain(key): key for key in sorted(stored - given)}
    return {key: free.pop(plain(key)) for key in sorted(given - stored) if plain(key) in free}
