"""Reads a draft's files as metadata for stored items, and says what storing them would change."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice

from django.utils.translation import gettext as _

from labeling.importing.drafts.storage import uploads_of
from labeling.importing.drafts.table_choices import TablePreview, choices_in, first_values
from labeling.importing.readers.item_fields import Field
from labeling.importing.readers.item_files import Choices
from labeling.importing.readers.uploads import files_in
from labeling.metadata.changes import FILE_ENDING, MetadataImport, import_metadata
from labeling.metadata.files import READ, MetadataFile, open_metadata, updates_in
from labeling.models import Draft
from scenarios import limits
from scenarios.errors import InvalidInput
from scenarios.models import Scenario

ROWS_TRIED = COLUMNS_TRIED = 20


@dataclass
class Preview(TablePreview):
    # For each column: what it is read as, and its first values.
    columns: dict[str, tuple[Field, str]] = field(default_factory=dict)


def plan_of(scenario: Scenario, draft: Draft, typed: Mapping[str, str], preview: Preview) -> MetadataImport:
    """Stores nothing. `preview` is filled along the way, so that it can be shown if reading fails."""
    opened, chosen = [], choices_in(typed)
    choices = Choices(sheet=chosen.sheet, separator=chosen.separator, header_row=chosen.header_row)
    for name, data in files_in(uploads_of(draft), preview.warnings):
        preview.note_sheets(data)
        opened.append(open_metadata(name, data, choices, type(scenario.task), preview.warnings))
        preview.note_table(opened[-1].table)
        if Field.ID not in dict(chosen.columns):
            _find_ids(opened[-1], scenario)
        _choose_columns(opened[-1], {column: part for part, column in chosen.columns}, preview)
    if not all(one.named(Field.ID) for one in opened):
        raise InvalidInput(_("Choose the column that contains the ids of the items."), field="file")
    return import_metadata(scenario, updates_in(opened, preview.warnings), preview.warnings, dry_run=True)


def _find_ids(file: MetadataFile, scenario: Scenario) -> None:
    """If no column is named like an id, proposes the only one whose first cells mostly are stored ids."""
    if file.named(Field.ID):
        return

    def has_ids(cells: list[str]) -> bool:
        given = {cell.strip() for cell in cells if len(cell) <= limits.NAME_CHARACTERS}
        names = given | {FILE_ENDING.sub("", one) for one in given}
        return 2 * scenario.items.filter(external_id__in=names).count() > len(cells)

    first_columns = islice(file.table.sample(ROWS_TRIED).items(), COLUMNS_TRIED)
    if len(found := [name for name, cells in first_columns if has_ids(cells)]) == 1:
        file.columns[found[0]] = Field.ID


def _choose_columns(file: MetadataFile, chosen: Mapping[str, Field], preview: Preview) -> None:
    for name, cells in file.table.sample().items():
        if chosen.get(name) in (*READ, Field.IGNORE):
            file.columns[name] = chosen[name]
        values = first_values(cells)
        if values or not name.startswith("#"):
            preview.columns.setdefault(name, (file.columns[name], " · ".join(values)))
