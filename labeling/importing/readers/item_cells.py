"""Cleans, checks and reads the cells of a table of items. `item_rows` makes items of them."""

from collections.abc import Sequence

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from labeling.importing.item_checks import check_unit_count
from labeling.importing.readers.cell_faults import CellFaults
from labeling.importing.readers.dates import in_iso
from labeling.importing.readers.item_fields import Columns, Field
from labeling.importing.readers.item_places import places_of
from labeling.importing.readers.table import Nested, Record, Table, check_rows
from scenarios import limits
from scenarios.shapes import Warnings

MISSING = {
    Field.ID: gettext_lazy("the id is missing. Give each row the id of its item."),
    Field.ROLE: gettext_lazy("the speaker is missing."),
    Field.TEXT: gettext_lazy("the text is empty. Fill it in, or delete the row."),
}
SHORT_FIELDS = {
    Field.ID,
    Field.ROLE,
    Field.CANDIDATE_ID,
    Field.GROUP,
    Field.SOURCE,
    Field.MESSAGE_ID,
    Field.TIMESTAMP,
    Field.CLUSTER,
}
MAY_BE_NESTED = {
    Field.TEXT,
    Field.REFERENCE,
    Field.CANDIDATE,
    Field.SOURCE,
    Field.GROUND_TRUTH,
    Field.METADATA,
}


class ItemCells:
    def __init__(self, table: Table, columns: Columns, warnings: Warnings) -> None:
        self.table, self.warnings = table, warnings
        self.places = places_of(table, columns, warnings)
        self.has_messages = bool(self.places[Field.ROLE])
        self.has_candidate_rows = len(self.places[Field.CANDIDATE]) == 1
        self.faults = CellFaults(table.columns)

    def _check_size(self) -> None:
        """Counts the rows of a large table, to refuse one with too many before it is read into memory."""
        most_rows = self.table.most_rows
        if (
            most_rows <= limits.UNITS_PER_SCENARIO
            and most_rows * len(self.table.columns) <= limits.TABLE_CELLS
        ):
            return
        are_grouped = self.has_messages or self.has_candidate_rows
        ids: set[int] = set()
        for count, row in enumerate(self.table.rows(), start=1):
            if are_grouped:
                ids.add(hash(self._cell(row, Field.ID)))
            check_rows(count)
            check_unit_count(len(ids) if are_grouped else count)

    def _clean_cells(self, row: Record) -> None:
        cells = row[1]
        for field, places in self.places.items():
            limit = limits.NAME_CHARACTERS if field in SHORT_FIELDS else limits.TEXT_CHARACTERS
            for place in places if field != Field.IGNORE else ():
                text = cells[place]
                if not isinstance(text, Nested):
                    text = cells[place] = (
                        text.strip() if field in SHORT_FIELDS else text.replace("\r\n", "\n")
                    )
                elif field not in MAY_BE_NESTED:
                    self.faults.add(row, place, _("the cell must contain text, not a list or an object."))
                # The messages of a conversation are checked one by one.
                if len(text) > limit and not (field == Field.TEXT and isinstance(text, Nested)):
                    self.faults.add(
                        row,
                        place,
                        _("the cell is longer than %(limit)s characters.") % {"limit": f"{limit:,}"},
                    )

    def _convert_dates(self, rows: Sequence[Record]) -> None:
        for place in self.places[Field.TIMESTAMP]:
            iso_dates = in_iso(
                (cells[place] for _number, cells in rows), self.table.columns[place], self.warnings
            )
            for _number, cells in rows:
                cells[place] = iso_dates.get(cells[place], cells[place])

    def _cell(self, row: Record, field: Field) -> str:
        places = self.places[field]
        return row[1][places[0]] if places else ""

    def _required_cell(self, row: Record, field: Field) -> str | None:
        if (text := self._cell(row, field)).strip():
            return text
        self.faults.add(row, self.places[field][0], str(MISSING.get(field, MISSING[Field.TEXT])))
        return None

    def _item_value(self, rows: Sequence[Record], field: Field, nth: int = 0) -> str | None:
        """Returns a value that applies to the whole item. It may be in one of the item's rows or in all."""
        if not self.places[field]:
            return None
        place = self.places[field][nth]
        filled = [row for row in rows if row[1][place].strip()]
        if other := next((row for row in filled if row[1][place] != filled[0][1][place]), None):
            cause = _(
                "the value differs from row %(row)d, but must be the same in all rows of an item. "
                "To keep both values, import the column as metadata."
            )
            self.faults.add(other, place, cause % {"row": filled[0][0]})
        return filled[0][1][place] if filled else None
