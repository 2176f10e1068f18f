"""Converts the rows of a table to items in the JSON import format."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from labeling.importing.item_shapes import is_ticked
from labeling.importing.readers.answer_columns import truth_in
from labeling.importing.readers.chat_messages import as_content
from labeling.importing.readers.item_cells import MAY_BE_NESTED as MAY_BE_NESTED  # Released under this path.
from labeling.importing.readers.item_cells import MISSING, ItemCells
from labeling.importing.readers.item_cells import SHORT_FIELDS as SHORT_FIELDS  # Released under this path.
from labeling.importing.readers.item_fields import Columns, Field
from labeling.importing.readers.rounded_ids import doubt_about_ids
from labeling.importing.readers.system_rows import doubts_about
from labeling.importing.readers.table import Nested, Record, Table, value_of
from labeling.metadata.values import PerRow
from labeling.names import listed
from scenarios.errors import InvalidInput
from scenarios.shapes import Warnings

SOURCE_TYPES = ("human", "llm")
OF_THE_CASE = (Field.TEXT, Field.REFERENCE, Field.TITLE, Field.CLUSTER, Field.GROUND_TRUTH)
SINGLE_VALUES = {"label": Field.TITLE, "cluster": Field.CLUSTER}


class ItemRows(ItemCells):
    """Reads a table in which each row is an item, a message or a candidate."""

    def __init__(
        self, table: Table, columns: Columns, warnings: Warnings, *, may_have_spans: bool = True
    ) -> None:
        super().__init__(table, columns, warnings)
        # Whether a row's answer may be about its message, and whether it cannot be about the whole item.
        self.answers_in_rows = may_have_spans and self.has_messages and bool(self.places[Field.GROUND_TRUTH])
        self.answers_only_in_rows = False
        # Whether each row is what a named system wrote for a case.
        self.has_system_rows = (
            self.has_candidate_rows and bool(self.places[Field.SOURCE]) and not self.has_messages
        )
        self.doubt_about_ids: str | None = None

    def items(self, file_id: str) -> list[dict[str, Any]]:
        """Returns the items. `file_id` is the id of the conversation in a file without an id column."""
        self._check_size()
        if not self.places[Field.ID] and self.has_system_rows:
            self.warnings.add(
                _("There is no id column, so the rows with the same text are read as one case.")
            )
        elif not self.places[Field.ID]:
            self.warnings.add(
                _("There is no id column, so the whole file is read as one conversation.")
                if self.has_messages
                else _(
                    "There is no id column, so each item gets an id made of its position and a hash "
                    "of its text."
                )
            )
        by_id: dict[str, list[Record]] = defaultdict(list)
        for position, row in enumerate(self.table.rows(), start=1):
            self._clean_cells(row)
            if item_id := self._id_of(row, position, file_id):
                by_id[item_id].append(row)
        for place in self.places[Field.ID]:
            self.doubt_about_ids = doubt_about_ids(by_id, self.table.columns[place])
            self.warnings.update(filter(None, [self.doubt_about_ids]))
        self._convert_dates([row for rows in by_id.values() for row in rows])
        self.answers_only_in_rows = self.answers_in_rows and (
            bool(self.places[Field.EXPLANATION] or self.places[Field.CHECK])
            or any(len({repr(self._truth_in(row)) for row in rows} - {"None"}) > 1 for rows in by_id.values())
        )
        self._check_outputs(by_id)
        items = [self._item(item_id, rows) for item_id, rows in by_id.items()]
        self.faults.raise_if_any()
        if not items:
            raise InvalidInput(_("The table has a header but no rows."), field="file")
        return items

    def _check_outputs(self, by_id: dict[str, list[Record]]) -> None:
        """Warns of doubtful and empty outputs, and leaves out the rows of the empty ones."""
        places = self.places[Field.CANDIDATE]
        if self.has_messages or not (self.has_system_rows or len(places) > 1):
            return
        cells = [row[1] for rows in by_id.values() for row in rows]
        systems = (row[n] for n in self.places[Field.SOURCE] for row in cells if self.has_system_rows)
        self.warnings.update(doubts_about(systems, (row[n] for n in places for row in cells)))
        lacking = [
            id_ for id_, rows in by_id.items() if not all(row[1][n].strip() for row in rows for n in places)
        ]
        if lacking:
            words = _("Empty outputs were left out of these cases: %(ids)s.")
            self.warnings.add(words % {"ids": listed(lacking)})
        for id_ in lacking if self.has_system_rows else ():
            rows = by_id[id_]
            # The case's own cells may be in the row that is left out.
            if filled := [row for row in rows if self._cell(row, Field.CANDIDATE).strip()]:
                for field in OF_THE_CASE:
                    for nth, place in enumerate(self.places[field]):
                        filled[0][1][place] = self._item_value(rows, field, nth) or ""
                by_id[id_] = filled

    def _id_of(self, row: Record, position: int, file_id: str) -> str | None:
        if self.places[Field.ID]:
            return self._required_cell(row, Field.ID)
        if self.has_messages:
            return file_id
        if self.has_system_rows:
            text = self._required_cell(row, Field.TEXT)
            return text and hashlib.sha256(text.encode()).hexdigest()[:12]
        texts = [row[1][place] for place in (*self.places[Field.TEXT], *self.places[Field.CANDIDATE])]
        return made_id(position, texts)

    def _item(self, item_id: str, rows: list[Record]) -> dict[str, Any]:
        if not (self.has_messages or self.has_candidate_rows):
            for row in rows[1:]:
                cause = _(
                    "row %(row)d has the same id. "
                    "If the rows are messages of a conversation, map a column to the speaker."
                )
                self.faults.add(
                    row, self.places[Field.ID][0], self.doubt_about_ids or cause % {"row": rows[0][0]}
                )
            rows = rows[:1]
        item: dict[str, Any] = {"id": item_id, "content": self._as_content(self._content(rows))}
        if self.places[Field.CANDIDATE]:
            item |= self._outputs(rows)
        if source := not self._sources_are_of_candidates() and self._item_value(rows, Field.SOURCE):
            item["source"] = _source(source)
        if reference := self._as_content(self._item_value(rows, Field.REFERENCE)):
            item["reference"] = reference if isinstance(reference, dict) else {"content": reference}
        for key, field in SINGLE_VALUES.items():
            if value := self._item_value(rows, field):
                item[key] = value_of(value) if isinstance(value, Nested) else value.strip()
        if metadata := self._metadata(rows):
            item["metadata"] = metadata
        return item | self._known_answer(rows)

    def _outputs(self, rows: Sequence[Record]) -> dict[str, Any]:
        candidates = [*self._candidates(rows)]
        if not (candidates or self.has_messages):
            self.faults.add(rows[0], self.places[Field.CANDIDATE][0], str(MISSING[Field.TEXT]))
        has_system_columns = not (self.has_candidate_rows or self._sources_are_of_candidates())
        is_case = self.has_system_rows or has_system_columns
        return {"candidates": candidates} | ({"is_case": True} if is_case else {})

    def _known_answer(self, rows: Sequence[Record]) -> dict[str, Any]:
        known: dict[str, Any] = {}
        if not self.answers_only_in_rows:
            names = [self.table.columns[place] for place in self.places[Field.GROUND_TRUTH]]
            cells = {name: self._item_value(rows, Field.GROUND_TRUTH, n) for n, name in enumerate(names)}
            known = {
                "ground_truth": truth_in(cells),
                "explanation": self._item_value(rows, Field.EXPLANATION),
            }
        if self.places[Field.CHECK] and any([*map(self._is_check, rows)]):
            known["check"] = True
        return {key: value for key, value in known.items() if value is not None}

    def _is_check(self, row: Record) -> bool:
        try:
            return is_ticked(self._cell(row, Field.CHECK))
        except ValueError as error:
            self.faults.add(row, self.places[Field.CHECK][0], _("the cell %(cause)s.") % {"cause": error})
            return False

    def _truth_in(self, row: Record) -> Any:
        return truth_in({self.table.columns[n]: row[1][n] for n in self.places[Field.GROUND_TRUTH]})

    def _answer_of_row(self, row: Record) -> dict[str, Any]:
        truth, explanation = self._truth_in(row), self._cell(row, Field.EXPLANATION).strip()
        is_empty = truth is None and not explanation
        return {} if is_empty else {"of_row": {"ground_truth": truth, "explanation": explanation}}

    def _as_content(self, cell: Any) -> Any:
        return as_content(value_of(cell), self.warnings) if isinstance(cell, Nested) else cell

    def _content(self, rows: Sequence[Record]) -> Any:
        if self.has_messages:
            return [*self._messages(rows)]
        if self.places[Field.CANDIDATE]:
            return self._item_value(rows, Field.TEXT)
        return self._required_cell(rows[0], Field.TEXT)

    def _messages(self, rows: Sequence[Record]) -> Iterator[dict[str, Any]]:
        with_text = [row for row in rows if self._cell(row, Field.TEXT).strip()]
        if any(self._cell(row, Field.ROLE) and not self._cell(row, Field.TEXT).strip() for row in rows):
            self.warnings.add(_("Rows with a speaker and no text were left out."))
        ids = [self._cell(row, Field.MESSAGE_ID) for row in with_text]
        if all(map(str.isdecimal, ids)) and ids != sorted(ids, key=Decimal):
            self.warnings.add(
                _(
                    "The message ids are not in ascending order. "
                    "The messages are kept in the order of the rows."
                )
            )
        seen: Counter[str] = Counter()
        for row, message_id in zip(with_text, ids, strict=True):
            seen[message_id] += 1
            if message_id and seen[message_id] > 1:
                self.faults.add(
                    row,
                    self.places[Field.MESSAGE_ID][0],
                    _("this conversation already has a message with this id."),
                )
            yield {
                "message_id": message_id or None,
                "role": self._required_cell(row, Field.ROLE),
                "content": value_of(self._cell(row, Field.TEXT)),
                "timestamp": self._cell(row, Field.TIMESTAMP) or None,
                **(self._answer_of_row(row) if self.answers_in_rows else {}),
            }

    def _sources_are_of_candidates(self) -> bool:
        return len(self.places[Field.SOURCE]) == len(self.places[Field.CANDIDATE])

    def _candidates(self, rows: Sequence[Record]) -> Iterator[dict[str, Any]]:
        if self.has_candidate_rows:
            for row in rows:
                # In a table with messages, only some of the rows have a candidate.
                if self._cell(row, Field.CANDIDATE).strip() or not self.has_messages:
                    yield {
                        "id": self._cell(row, Field.CANDIDATE_ID) or None,
                        "content": self._as_content(self._required_cell(row, Field.CANDIDATE)),
                        "source": _source(self._cell(row, Field.SOURCE)),
                        "group": self._cell(row, Field.GROUP) or None,
                    }
            return
        for nth, place in enumerate(self.places[Field.CANDIDATE]):
            if text := self._item_value(rows, Field.CANDIDATE, nth):
                name = self.table.columns[place]
                source = (
                    self._item_value(rows, Field.SOURCE, nth) if self._sources_are_of_candidates() else name
                )
                yield {"id": name, "content": self._as_content(text), "source": _source(source)}

    def _metadata(self, rows: Sequence[Record]) -> dict[str, Any]:
        """Returns an item's metadata. A column whose value differs between the rows becomes a list."""
        by_column = {
            self.table.columns[place]: [row[1][place] for row in rows]
            for place in self.places[Field.METADATA]
        }
        as_list = PerRow if self.has_system_rows else list
        return {
            column: value_of(cells[0]) if len(set(cells)) == 1 else as_list(map(value_of, cells))
            for column, cells in by_column.items()
            if "".join(cells).strip()
        }


def made_id(position: int, texts: list[Any]) -> str:
    """Returns an id that is the same whenever the file is read, and that another file does not use."""
    return f"{position}-{hashlib.sha256(repr(texts).encode()).hexdigest()[:6]}"


def _source(name: str | None) -> Any:
    if not name or isinstance(name, Nested):
        return value_of(name) or None
    return {"type": name.lower()} if name.lower() in SOURCE_TYPES else {"type": "unknown", "name": name}
