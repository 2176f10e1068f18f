"""Items of an import that have the id of a stored item, but other data."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy, ngettext

from labeling.importing.item_shapes import ItemShape
from labeling.items.deletion import rulings_on, votes_on
from labeling.items.documents import documents_of, item_document
from labeling.metadata.values import PerRow, canonical, changes_in, entries_of, is_empty
from labeling.models import Item
from labeling.names import listed, numbered
from labeling.voting.write import LOOKUP_BATCH
from scenarios.db.chunks import with_keys
from scenarios.errors import Conflict
from scenarios.models import Scenario

LISTED = 10
EXCERPT_CHARACTERS = 120
COMPARED = ("pk", "fingerprint", "version", "metadata_version", "metadata", "cluster", "imported_metadata")
HOW_TO_IMPORT_METADATA = gettext_lazy(
    "To store the file’s metadata and nothing else, use “Import metadata” in the Data tab, "
    "--metadata-only on the command line, or metadata_only in the API."
)


@dataclass(frozen=True)
class SameIds:
    """What an import would replace."""

    count: int
    # For the first few: the id, and how the stored item and the new one begin.
    examples: list[tuple[str, str, str]]
    # Whether one of the stored items has votes or rulings, and so cannot be replaced.
    has_work: bool
    # Changes with the ids, so that an answer applies only to the items that it was given for.
    key: str
    # How many of them differ only in their metadata or cluster.
    only_metadata: int = 0

    @property
    def unlisted(self) -> int:
        return self.count - len(self.examples)


def differing(scenario: Scenario, items: Sequence[ItemShape]) -> dict[int, ItemShape]:
    """Returns the items that would replace a stored item, by its primary key."""
    return _compare(scenario, items)[0]


def _compare(scenario: Scenario, items: Sequence[ItemShape]) -> tuple[dict[int, ItemShape], set[int]]:
    """Returns the items of `differing`, and the keys of those that differ only in metadata or cluster."""
    stored = {row[0]: row[1:] for row in scenario.items.values_list("external_id", "pk", "fingerprint")}
    found = {
        stored[shape.id][0]: shape
        for shape in items
        if shape.id in stored and shape.fingerprint() != stored[shape.id][1]
    }
    only_metadata = set()
    for batch in _batches(found):
        for row in _with_the_same_content(batch, found):
            if _has_nothing_new(found[row.pk], row):
                del found[row.pk]
            else:
                only_metadata.add(row.pk)
    return found, only_metadata


def _with_the_same_content(batch: QuerySet[Item], shapes: dict[int, ItemShape]) -> Iterator[Any]:
    """Yields the items that equal their shapes but for the metadata, as imported or as they are now."""
    edited = {}
    for row in batch.values_list(*COMPARED, named=True):
        as_imported = row.imported_metadata or (row.metadata, row.cluster)
        if _fingerprint_with(shapes[row.pk], *as_imported) == row.fingerprint:
            yield row
        elif row.version or row.metadata_version:
            edited[row.pk] = row
    for pk, document in documents_of(Item.objects.filter(pk__in=list(edited))):
        row = edited[pk]
        if (
            _fingerprint_with(shapes[pk], row.metadata, row.cluster)
            == ItemShape.model_validate(document).fingerprint()
        ):
            yield row


def _fingerprint_with(shape: ItemShape, metadata: Any, cluster: str) -> str:
    return shape.model_copy(update={"metadata": metadata, "cluster": cluster or None}).fingerprint()


def _has_nothing_new(shape: ItemShape, row: Any) -> bool:
    given = canonical([shape.metadata, shape.cluster or ""])
    if row.imported_metadata is None:
        return given == canonical([row.metadata, row.cluster])
    return given == canonical(row.imported_metadata) or not _contradicts(shape, row)


def _contradicts(shape: ItemShape, row: Any) -> bool:
    """Says whether importing only the shape's metadata would change the stored item."""
    given = {key: value for key, value in entries_of(shape.metadata).items() if not is_empty(value)}
    # A column of this name is metadata in an import of items, and the cluster in an import of metadata.
    if given.get("cluster") == row.cluster:
        del given["cluster"]
    # A list with empty cells comes from a column that is filled in only some of the item's rows.
    wanted = {key: PerRow(one) if isinstance(one, list) and "" in one else one for key, one in given.items()}
    return bool(changes_in(row.metadata, wanted)) or shape.cluster not in (None, row.cluster)


def _batches(keys: Iterable[int]) -> Iterator[QuerySet[Item]]:
    return with_keys(Item.objects.all(), list(keys), LOOKUP_BATCH)


def _have_work(keys: Iterable[int]) -> bool:
    return any(votes_on(batch).exists() or rulings_on(batch) for batch in _batches(keys))


def same_ids_in(scenario: Scenario, items: Sequence[ItemShape]) -> SameIds | None:
    found, only_metadata = _compare(scenario, items)
    if not (keys := list(found)):
        return None
    return SameIds(
        count=len(keys),
        examples=[(found[pk].id, _excerpt(_shape_of(pk)), _excerpt(found[pk])) for pk in keys[:LISTED]],
        has_work=_have_work(keys),
        key=hashlib.sha256(repr(keys).encode()).hexdigest()[:16],
        only_metadata=len(only_metadata),
    )


def check_for_new_metadata(scenario: Scenario, changed: dict[int, ItemShape]) -> None:
    """Refuses with a pointer to the import of metadata, if that is all that stands in the way."""
    if not _have_work(changed):
        return
    only_metadata = _compare(scenario, list(changed.values()))[1]
    if not _have_work(changed.keys() - only_metadata):
        cause = ngettext(
            "Nothing was imported. %(count)d item differs from the stored item only in its metadata or "
            "cluster, but an item with votes or rulings cannot be replaced.",
            "Nothing was imported. %(count)d items differ from the stored items only in their metadata or "
            "cluster, but an item with votes or rulings cannot be replaced.",
            len(only_metadata),
        ) % {"count": len(only_metadata)}
        raise Conflict(f"{cause} {HOW_TO_IMPORT_METADATA}", code="item_has_votes", field="items")


def warnings_on_metadata(
    scenario: Scenario, items: Sequence[ItemShape], changed: dict[int, ItemShape]
) -> Iterator[str]:
    """Says what becomes of metadata that was changed after its item was imported."""
    shapes, kept, lost = {shape.id: shape for shape in items}, 0, 0
    edited = scenario.items.filter(imported_metadata__isnull=False).order_by()
    for row in edited.values_list("pk", "external_id", "metadata", "cluster", named=True).iterator():
        shape = shapes.get(row.external_id)
        if shape and canonical([shape.metadata, shape.cluster or ""]) != canonical(
            [row.metadata, row.cluster]
        ):
            lost += row.pk in changed
            kept += row.pk not in changed and _contradicts(shape, row)
    if lost:
        yield ngettext(
            "Replacing undoes the later changes to the metadata or cluster of %(count)d item.",
            "Replacing undoes the later changes to the metadata or cluster of %(count)d items.",
            lost,
        ) % {"count": lost}
    if kept:
        words = ngettext(
            "%(count)d item keeps the metadata and cluster that it was given after its import.",
            "%(count)d items keep the metadata and clusters that they were given after their import.",
            kept,
        ) % {"count": kept}
        yield f"{words} {HOW_TO_IMPORT_METADATA}"


def give_new_ids(scenario: Scenario, items: Sequence[ItemShape]) -> None:
    """Renames the items that would replace a stored item, in place: "7" becomes "7 (2)"."""
    stored = dict(scenario.items.values_list("external_id", "fingerprint"))
    in_file = {item.id for item in items}
    for shape in differing(scenario, items).values():
        for id_ in numbered(shape.id):
            shape.id = id_
            # An id that this same item got in an earlier upload is used again, so it is not added twice.
            if shape.id not in in_file and (
                shape.id not in stored or stored[shape.id] == shape.fingerprint()
            ):
                break
        in_file.add(shape.id)


def check_nothing_is_replaced(scenario: Scenario, items: Sequence[ItemShape]) -> None:
    found, only_metadata = _compare(scenario, items)
    if ids := [shape.id for shape in found.values()]:
        cause = ngettext(
            "Nothing was imported, because the file would replace %(count)d stored item: %(ids)s. "
            "Allow replacing, or use the Data tab to keep both.",
            "Nothing was imported, because the file would replace %(count)d stored items: %(ids)s. "
            "Allow replacing, or use the Data tab to keep both.",
            len(ids),
        )
        cause %= {"count": len(ids), "ids": listed(ids)}
        raise Conflict(f"{cause} {HOW_TO_IMPORT_METADATA}" if only_metadata else cause, field="file")


def _shape_of(item_id: int) -> ItemShape:
    return ItemShape.model_validate(item_document(Item.objects.get(pk=item_id)))


def _excerpt(item: ItemShape) -> str:
    contents = [item.content, *(one.content for one in item.candidates or ())]
    texts = [text for one in contents for text in (one.text, *(m.content for m in one.messages[:3]))]
    return Truncator(" ".join(" ".join(texts).split())).chars(EXCERPT_CHARACTERS)
