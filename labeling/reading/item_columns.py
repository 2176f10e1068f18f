"""Which column of a table holds which part of an item."""

import re
from collections.abc import Sequence
from enum import StrEnum

from django.utils.translation import gettext as _

from labeling.reading.table import Table, plain
from scenarios.errors import InvalidInput
from scenarios.shapes import Warnings
from scenarios.tasktypes import TaskType


class Field(StrEnum):
    ID = "id"
    TEXT = "text"
    TITLE = "title"
    REFERENCE = "reference"
    ROLE = "role"
    MESSAGE_ID = "message_id"
    TIMESTAMP = "timestamp"
    CANDIDATE = "candidate"
    CANDIDATE_ID = "candidate_id"
    GROUP = "group"
    SOURCE = "source"
    GROUND_TRUTH = "ground_truth"
    METADATA = "metadata"
    IGNORE = "ignore"


Columns = dict[str, Field]
REPEATABLE = {Field.CANDIDATE, Field.SOURCE, Field.METADATA, Field.IGNORE}
OTHER_NAMES_OF_FIELDS = {
    "item_id": Field.ID,
    "content": Field.TEXT,
    "label": Field.TITLE,
    "speaker": Field.ROLE,
}

# The best name first.
NAMES = {
    Field.ROLE: "role",
    Field.ID: "item_id id",
    Field.TEXT: "text content",
    Field.REFERENCE: "reference",
    Field.SOURCE: "source",
    Field.GROUND_TRUTH: "ground_truth",
    Field.MESSAGE_ID: "message_id",
    Field.TIMESTAMP: "timestamp",
    Field.CANDIDATE_ID: "candidate_id",
    Field.GROUP: "group",
}
CONVERSATION_IDS = (
    "conversation_id transcript_id dialog_id dialogue_id thread_id chat_id session_id conversation gespräch"
)
# For a part that an item cannot do without.
LIKELY_NAMES = {
    Field.ROLE: "speaker interlocutor sprecher rolle sender absender",
    Field.TEXT: "utterance_text utterance message body sentence nachricht inhalt äußerung",
}
# For the wizard, where someone looks at the proposal. A spreadsheet's "label" is an answer, and no title.
POSSIBLE_NAMES = {
    Field.TEXT: "prompt question frage summary",
    Field.TITLE: "title titel item_label",
    Field.REFERENCE: "referenz article artikel source_text context kontext",
    Field.SOURCE: "model modell system generated_by quelle",
    Field.GROUND_TRUTH: "gold truth label code class",
    Field.MESSAGE_ID: "utterance_id turn_id turn id",
    Field.TIMESTAMP: "date time datum zeit",
    Field.CANDIDATE_ID: "candidate_name",
}
CANDIDATE = re.compile(
    r"(candidate|kandidat)(_?(?!id$).+)?|(option|response|answer|reply|summary|output|text|antwort)_?([a-z]|[0-9]+)|[a-f]"
)
SOURCE_OF_A_CANDIDATE = re.compile(r"(source|model|system)_?([a-z]|[0-9]+)|candidate_.+_source")
KNOWN = {
    name for names in (*NAMES.values(), *LIKELY_NAMES.values(), CONVERSATION_IDS) for name in names.split()
}
SAMPLE_ROWS = 500


def field_named(name: str) -> Field:
    try:
        return OTHER_NAMES_OF_FIELDS.get(name) or Field(name)
    except ValueError:
        cause = _("“%(field)s” is not a field. The fields are %(fields)s.")
        raise InvalidInput(cause % {"field": name, "fields": ", ".join(Field)}, field="map") from None


class Proposal:
    """With `guess`, someone will look at it, so it goes further."""

    def __init__(
        self, table: Table, task_type: type[TaskType] | None, warnings: Warnings, *, guess: bool
    ) -> None:
        self.sample, self.task_type, self.warnings, self.guess = (
            table.sample(SAMPLE_ROWS),
            task_type,
            warnings,
            guess,
        )
        self.by_plain = {plain(column): column for column in table.columns}
        self.columns: Columns = {}

    def complete(self, chosen: Sequence[tuple[Field, str]]) -> Columns:
        for field, name in chosen:
            if plain(name) in self.by_plain:
                self.columns[self.by_plain[plain(name)]] = field
            elif not self.guess:
                raise no_column(name, list(self.sample))
        self._find_conversations()
        self._take(Field.ID, NAMES[Field.ID])
        self._take(Field.TEXT, NAMES[Field.TEXT])
        fields = [Field.REFERENCE, Field.SOURCE, Field.GROUND_TRUTH, Field.TITLE]
        fields += [Field.MESSAGE_ID, Field.TIMESTAMP] if self._column(Field.ROLE) else []
        for field in fields:
            self._take(field, NAMES.get(field, ""), POSSIBLE_NAMES[field] if self.guess else "")
        self._take(Field.TEXT, "", LIKELY_NAMES[Field.TEXT])
        if self.task_type is None or self.task_type.has_candidates:
            self._find_candidates()
        if self.guess:
            self._take(Field.TEXT, POSSIBLE_NAMES[Field.TEXT])
        if self.guess and not (self._column(Field.TEXT) or self._column(Field.CANDIDATE)) and self._free():
            self.columns[max(self._free(), key=lambda column: sum(map(len, self.sample[column])))] = (
                Field.TEXT
            )
        return {column: self.columns.get(column, Field.METADATA) for column in self.sample}

    def _find_conversations(self) -> None:
        needs_them = bool(self.task_type and self.task_type.has_spans)
        before = dict(self.columns)
        self._take(
            Field.ROLE, NAMES[Field.ROLE], LIKELY_NAMES[Field.ROLE] if needs_them or self.guess else ""
        )
        if not self._column(Field.ROLE):
            return
        self._take(Field.ID, "item_id", CONVERSATION_IDS)
        self._take(Field.ID, "id")
        # Where each row has an id of its own, a role is something to know about a text.
        if (
            self._column(Field.ID)
            and not self._ids_repeat()
            and not needs_them
            and Field.ROLE not in before.values()
        ):
            self.columns = before

    def _find_candidates(self) -> None:
        self._take(Field.CANDIDATE_ID, NAMES[Field.CANDIDATE_ID])
        if self._column(Field.CANDIDATE):
            self._take(Field.GROUP, NAMES[Field.GROUP])
            return
        sources = [column for column in self._free() if SOURCE_OF_A_CANDIDATE.fullmatch(plain(column))]
        found = [
            column for column in self._free() if CANDIDATE.fullmatch(plain(column)) and column not in sources
        ]
        text = self._column(Field.TEXT)
        if self._ids_repeat() and not self._column(Field.ROLE):
            names_them = self.task_type or self._column(Field.CANDIDATE_ID) or self._column(Field.SOURCE)
            found = found or ([text] if text and names_them else [])
            self._take(Field.GROUP, NAMES[Field.GROUP] if found else "")
        elif len(found) < 2:
            found = [column for column in self._free() if self._holds_prose(column)] if self.task_type else []
            if found:
                self.warnings.add(
                    _("These columns were read as candidates: %(columns)s.") % {"columns": ", ".join(found)}
                )
        self.columns |= dict.fromkeys(found, Field.CANDIDATE)
        if len(sources) == len(found) and not self._column(Field.SOURCE):
            self.columns |= dict.fromkeys(sources, Field.SOURCE)

    def _take(self, field: Field, names: str, other_names: str = "") -> None:
        free = {plain(column): column for column in self._free()}
        name = next((name for name in f"{names} {other_names}".split() if name in free), None)
        if name is not None and not self._column(field):
            self.columns[free[name]] = field
            if name not in names.split() and not self.guess:
                self.warnings.add(
                    _("The column %(column)s was read as %(field)s.") % {"column": free[name], "field": field}
                )

    def _free(self) -> list[str]:
        return [column for column in self.sample if column not in self.columns]

    def _column(self, field: Field) -> str | None:
        return next((column for column, one in self.columns.items() if one == field), None)

    def _ids_repeat(self) -> bool:
        ids = self.sample.get(self._column(Field.ID) or "", [])
        return len(set(ids)) < len(ids)

    def _holds_prose(self, column: str) -> bool:
        texts = [text for text in self.sample[column] if text.strip()]
        return bool(texts) and sum(" " in text.strip() for text in texts) > len(texts) / 2


def no_column(name: str, columns: Sequence[str]) -> InvalidInput:
    cause = _(
        "The table has no column %(missing)s. Its columns are: %(found)s. "
        "Rename them, or use --map FIELD=COLUMN."
    )
    return InvalidInput(cause % {"missing": name, "found": ", ".join(columns)[:500]}, field="file")
