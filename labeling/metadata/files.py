"""Reads new metadata and clusters for stored items from a table or from JSON."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _

from labeling.importing.item_shapes import ItemShape
from labeling.importing.readers.cell_faults import CellFaults
from labeling.importing.readers.item_columns import Proposal
from labeling.importing.readers.item_fields import CONVERSATION_IDS, Columns, Field, no_column
from labeling.importing.readers.item_files import Choices, open_items
from labeling.importing.readers.json_rows import table_of_objects
from labeling.importing.readers.table import Hints, Nested, Record, Table, plain, value_of
from labeling.metadata.values import ONLY_KEY, PerRow, Update, changes_in, entries_of, is_empty
from scenarios import limits
from scenarios.errors import InvalidInput
from scenarios.shapes import Warnings
from scenarios.tasktypes import TaskType

READ = (Field.ID, Field.METADATA, Field.CLUSTER)
ID_NAMES = ("item_id", "id", *CONVERSATION_IDS.split())
NOT_READ_IN_JSON = ItemShape.model_fields.keys() - {"id", "metadata", "cluster"}


@dataclass
class MetadataFile:
    table: Table
    # Each column is one of `READ`, or is ignored.
    columns: Columns
    # Whether a row is a message or a candidate, so that the rows of an item may differ.
    has_parts: bool = False

    def named(self, field: Field) -> list[str]:
        return [name for name in self.table.columns if self.columns[name] == field]


def read_updates(
    files: Iterable[tuple[str, bytes]], choices: Choices, task_type: type[TaskType], warnings: Warnings
) -> dict[str, Update]:
    """Returns the update for each id in the files, each of which is a name and its content."""
    opened = [open_metadata(name, data, choices, task_type, warnings) for name, data in files]
    names = (name for one in opened for name in one.named(Field.IGNORE) if name not in one.table.paths)
    if ignored := dict.fromkeys(names):
        words = _("These columns were not read as metadata: %(columns)s.")
        warnings.add(words % {"columns": ", ".join(ignored)[:500]})
    return updates_in(opened, warnings)


def open_metadata(
    name: str, data: bytes, choices: Choices, task_type: type[TaskType], warnings: Warnings
) -> MetadataFile:
    choices = replace(choices, read_as="table")
    # A task type with candidates would take any columns of prose for them.
    file = open_items(name, data, choices, None if task_type.has_candidates else task_type, warnings)
    if file.table is None:
        table = _table_of_items(file.json_items)
        return _with_fields(table, dict.fromkeys(table.columns, Field.METADATA), ())
    columns = file.columns
    if task_type.has_candidates and Field.TEXT in columns.values():
        columns = Proposal(file.table, task_type, warnings, guess=False).complete(choices.columns)
    return _with_fields(file.table, columns, choices.columns)


def _table_of_items(items: Any) -> Table:
    if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        raise InvalidInput(_('Expected a list of items, or {"items": […]}.'), field="items")
    if not items:
        raise InvalidInput(_("The file is empty."), field="file")
    rows = [{key: item[key] for key in item if key not in NOT_READ_IN_JSON} for item in items]
    return table_of_objects(rows, Hints(()))


def _with_fields(table: Table, proposed: Columns, chosen: Sequence[tuple[Field, str]]) -> MetadataFile:
    """A file with texts has the metadata that its import would give. Without texts, every column is a key."""
    fields, chosen_fields = list(proposed.values()), {field for field, _name in chosen}
    has_texts = Field.TEXT in fields or Field.CANDIDATE in fields
    columns = {}
    for name in table.columns:
        field = proposed.get(name, Field.METADATA)
        is_metadata = not (has_texts or field in chosen_fields or field == Field.IGNORE)
        columns[name] = field if field in READ else Field.METADATA if is_metadata else Field.IGNORE
    as_metadata = {table.column_named(name) for field, name in chosen if field == Field.METADATA}
    unmapped = {
        plain(name): name
        for name, field in columns.items()
        if field == Field.METADATA and name not in as_metadata
    }
    for field, names in ((Field.ID, ID_NAMES), (Field.CLUSTER, ("cluster",))):
        if field not in columns.values() and (found := [unmapped[one] for one in names if one in unmapped]):
            columns[found[0]] = field
    has_messages = Field.ROLE in fields and (
        has_texts or Field.MESSAGE_ID in fields or Field.ROLE in chosen_fields
    )
    return MetadataFile(table, columns, has_messages or fields.count(Field.CANDIDATE) == 1)


def updates_in(files: Iterable[MetadataFile], warnings: Warnings) -> dict[str, Update]:
    updates: dict[str, Update] = {}
    for file in files:
        for item_id, new in _Rows(file, warnings).updates():
            if (earlier := updates.setdefault(item_id, new)) is not new:
                _combine(item_id, earlier, new)
    return updates


def _combine(item_id: str, earlier: Update, new: Update) -> None:
    clashing = changes_in(earlier.metadata, new.metadata).keys() & earlier.metadata.keys()
    if clashing or len({earlier.cluster, new.cluster} - {None}) > 1:
        cause = _("Two files give item “%(id)s” different values for %(key)s. Correct one of them.")
        raise InvalidInput(cause % {"id": item_id, "key": min(clashing, default="cluster")}, field="file")
    earlier.metadata |= new.metadata
    earlier.cluster = earlier.cluster or new.cluster


class _Rows:
    def __init__(self, file: MetadataFile, warnings: Warnings) -> None:
        self.file, self.warnings = file, warnings
        self.names = file.table.columns
        self.places = {field: [*map(self.names.index, file.named(field))] for field in READ}
        self.faults = CellFaults(self.names)
        self.listed: set[int] = set()
        self._check_columns()

    def updates(self) -> Iterator[tuple[str, Update]]:
        by_id, [id_place] = defaultdict(list), self.places[Field.ID]
        kept = {place for places in self.places.values() for place in places}
        for number, cells in self.file.table.rows():
            # The texts are most of a file of items, so they are not kept.
            row = number, [cell if place in kept else "" for place, cell in enumerate(cells)]
            if item_id := cells[id_place].strip():
                by_id[item_id].append(row)
            else:
                self.faults.add(row, id_place, _("the id is missing. Give each row the id of its item."))
        if not by_id:
            self.faults.raise_if_any()
            raise InvalidInput(_("The table has a header but no rows."), field="file")
        for item_id, rows in by_id.items():
            yield item_id, Update(self._metadata(rows), self._cluster(rows))
        self.faults.raise_if_any()
        if self.listed:
            words = _("These columns differ between the rows of an item, so they become lists: %(columns)s.")
            self.warnings.add(words % {"columns": ", ".join(self.names[n] for n in sorted(self.listed))})

    def _check_columns(self) -> None:
        if not self.places[Field.ID]:
            raise no_column(Field.ID, self.names)
        for field in (Field.ID, Field.CLUSTER):
            if len(self.places[field]) > 1:
                cause = _("These columns are mapped to the same field: %(columns)s. Choose one of them.")
                raise InvalidInput(cause % {"columns": ", ".join(self.file.named(field))}, field="file")
        if not (self.places[Field.METADATA] or self.places[Field.CLUSTER]):
            cause = _("The file has no metadata and no cluster. Add a column for each key beside the ids.")
            raise InvalidInput(cause, field="file")

    def _metadata(self, rows: Sequence[Record]) -> dict[str, Any]:
        metadata: dict[str, Any] = {}
        for place in self.places[Field.METADATA]:
            if self.file.has_parts and len({cells[place] for _number, cells in rows}) > 1:
                per_row = PerRow(_value(cells[place]) for _number, cells in rows)
                if filled := per_row.filled():
                    metadata[self.names[place]] = per_row
                    self.listed |= {place} if len(filled) > 1 else set()
            elif cell := self._single(rows, place, limits.TEXT_CHARACTERS):
                if self.names[place] == ONLY_KEY and isinstance(cell, Nested):
                    metadata |= {k: v for k, v in entries_of(value_of(cell)).items() if not is_empty(v)}
                else:
                    metadata[self.names[place]] = _value(cell if isinstance(cell, Nested) else cell.strip())
        return metadata

    def _cluster(self, rows: Sequence[Record]) -> str | None:
        for place in self.places[Field.CLUSTER]:
            cell = self._single(rows, place, limits.NAME_CHARACTERS)
            if isinstance(cell, Nested):
                self.faults.add(rows[0], place, _("the cell must contain text, not a list or an object."))
            return cell.strip() or None
        return None

    def _single(self, rows: Sequence[Record], place: int, limit: int) -> str:
        """Returns the one value that an item's rows have in the column, or an empty text."""
        first: Record | None = None
        for row in rows:
            if not (text := row[1][place].strip()):
                continue
            first = first or row
            if len(text) > limit:
                cause = _("the cell is longer than %(limit)s characters.")
                self.faults.add(row, place, cause % {"limit": f"{limit:,}"})
            elif row is not first and text != first[1][place].strip():
                cause = _("row %(row)d has the same id, but another value. Correct one of them.")
                self.faults.add(row, place, cause % {"row": first[0]})
                break
        return first[1][place] if first else ""


def _value(cell: str) -> Any:
    return value_of(cell) if isinstance(cell, Nested) else cell.replace("\r\n", "\n")
