"""Reads a draft's files with the user's choices, and summarises the result for a preview."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import PurePath
from typing import Any

from django.core.cache import cache
from django.db.models import Count, Max, Sum
from django.utils.translation import get_language

from labeling.importing.cases import read_items_for
from labeling.importing.cutting import Cutting, first_cuts, speaker_key, speakers_in
from labeling.importing.drafts.speakers import roles_in
from labeling.importing.drafts.storage import typed_in, uploads_of
from labeling.importing.drafts.table_choices import choices_in, first_values
from labeling.importing.item_checks import read_items, speakers_with_answers
from labeling.importing.item_shapes import ItemShape, marked_as_cases
from labeling.importing.items import store_items
from labeling.importing.known_answers import answered_rows, has_answer
from labeling.importing.readers.formats import is_workbook
from labeling.importing.readers.item_batch import ItemBatch
from labeling.importing.readers.item_columns import Field
from labeling.importing.readers.item_files import Choices, ItemFile
from labeling.importing.readers.table import plain
from labeling.importing.readers.texts import TEXT_SUFFIXES
from labeling.importing.readers.uploads import faults_prefixed_with, files_in
from labeling.importing.readers.workbooks import sheets_in
from labeling.importing.roles import Roles, Speaker, speakers_found
from labeling.importing.same_ids import SameIds, give_new_ids, same_ids_in
from labeling.known_answers.reading import is_given
from labeling.models import Draft
from labeling.pair_form import Outputs
from scenarios import limits
from scenarios.digests import digest_of
from scenarios.errors import Refusal
from scenarios.models import Scenario
from scenarios.shapes import Warnings
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.base import Outline

COLUMNS_WITH_LISTS = 30
ANSWERS_TRIED = 50
CACHED_SECONDS = 3600


@dataclass
class Column:
    name: str
    field: Field
    examples: list[str]


@dataclass
class Look:
    """A summary of a draft's files. It is small enough to cache, so each step need not read them again."""

    columns: dict[str, Column] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    # True if all files are JSON, so that there is no header row to ask about.
    is_keyed: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    warnings: Warnings = field(default_factory=set)
    faults: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    first: ItemShape | None = None
    # For each kind of item: its outline, the id of the first such item, and the number of such items.
    kinds: list[tuple[Outline, str, int]] = field(default_factory=list)
    # The speakers of the conversations without spans, with their numbers of messages.
    speakers: Counter[str] = field(default_factory=Counter)
    cuts: list[tuple[str, list[str]]] = field(default_factory=list)
    truths: list[str] = field(default_factory=list)
    # For each column with few distinct values: the first row that has each value.
    lists: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)
    # The stored items whose ids the files use, and the user's answer: "keep", "replace", or none yet.
    same_ids: SameIds | None = None
    on_same_ids: str = ""
    # As they were found in the first table.
    separator: str = ""
    header_row: int = 0
    # The speakers as the files name them, before they get their roles.
    found: list[Speaker] = field(default_factory=list)
    # Whether the user can choose how to read a file, and whether one was read as a transcript.
    has_texts: bool = False
    has_transcripts: bool = False
    # The bytes of the files, with archives unpacked.
    size: int = 0
    # The roles of the messages that have spans.
    labeled_roles: tuple[str, ...] = ()
    # An item without a cluster counts as one.
    clusters: int = 0
    # The speakers whose rows have a ground truth each, and the different ground truths of rows and spans.
    answered_roles: tuple[str, ...] = ()
    span_truths: tuple[str, ...] = ()
    # The first items that have a ground truth, with their ids.
    answered: tuple[tuple[str, Outline], ...] = ()
    # None if no item has candidates. Checks are left out.
    outputs: Outputs | None = None

    @property
    def waits_for_answer(self) -> bool:
        return self.same_ids is not None and not self.on_same_ids

    def column_list(self) -> list[Column]:
        """Returns the columns as a list.

        In a template, a column named "items" or "values" would hide the dictionary method of that name.
        """
        return list(self.columns.values())


def look_at(
    draft: Draft,
    task_type: type[TaskType] | None = None,
    cutting: Cutting | None = None,
    choices: Choices | None = None,
) -> Look:
    """Returns the summary of the draft's files, from the cache if nothing has changed.

    `choices` replace those that the draft has.
    """
    files = list(draft.files.values_list("file", flat=True))
    stored = draft.scenario and (
        draft.scenario.config,
        draft.scenario.items.aggregate(Count("pk"), Max("pk"), Sum("version"), Sum("metadata_version")),
    )
    # Without a task type, the roles are applied afterwards, so that typing one does not read the files again.
    roles = roles_in(draft)
    reading = (choices or choices_of(draft), task_type and roles, _answer_on_ids(draft), task_type, cutting)
    key = f"look:{digest_of(files, reading, stored, get_language())}"
    if (look := cache.get(key)) is None:
        look = Look()
        try:
            _summarise(draft, items_of(draft, task_type, cutting, look, choices), task_type, look)
        except Refusal as refusal:
            look.faults = refusal.lines()
        cache.set(key, look, CACHED_SECONDS)
    if roles and not task_type:
        _give_roles(look, Roles(roles))
    return look


def _give_roles(look: Look, roles: Roles) -> None:
    uncut = {*map(speaker_key, look.speakers)}
    look.speakers = roles.count(one for one in look.found if speaker_key(one.name) in uncut)
    for place, (outline, item_id, count) in enumerate(look.kinds):
        names = list(dict.fromkeys(roles.of(name, item_id) for name in outline.roles))
        look.kinds[place] = (outline._replace(roles=names), item_id, count)


def items_of(
    draft: Draft,
    task_type: type[TaskType] | None,
    cutting: Cutting | None,
    look: Look,
    choices: Choices | None = None,
) -> list[ItemShape]:
    """Reads the draft's items.

    Sheets, columns and warnings are recorded in `look` along the way, so they can be shown if reading fails.
    """
    files = files_in(uploads, look.warnings) if (uploads := uploads_of(draft)) else []
    look.size = sum(len(data) for _name, data in files)
    for name, data in files:
        suffix = PurePath(name).suffix.lower()
        look.has_texts |= suffix == ".docx" or (suffix in TEXT_SUFFIXES and not is_workbook(data))
        with faults_prefixed_with(name if len(files) > 1 else ""):
            sheets = sheets_in(data) if suffix != ".docx" and is_workbook(data) else ()
        look.sheets += [sheet for sheet in sheets if sheet not in look.sheets]
    own_type = type(draft.scenario.task) if draft.scenario else None
    batch = ItemBatch(files, choices or choices_of(draft), own_type, look.warnings)
    del files
    look.is_keyed = all(one.table is None or one.table.is_keyed for one in batch.files)
    for item_file in batch.files:
        _record_columns(item_file, look)
        if task_type and not _uses_candidates(task_type, [*item_file.columns.values()]):
            item_file.columns = {
                name: Field.METADATA if part == Field.CANDIDATE else part
                for name, part in item_file.columns.items()
            }
    raw, roles = batch.items(), Roles(roles_in(draft))
    look.has_transcripts, look.found = batch.has_transcripts, speakers_found(raw)
    for item_file in batch.files:
        _record_value_lists(item_file, cutting, roles, look)
    if task_type:
        roles.apply(raw)
    if draft.scenario and task_type:
        return read_items_for(draft.scenario, raw, look.warnings, cutting)
    if task_type and task_type.rates_outputs and not any("type" in one.settings for one in batch.files):
        # The Type step said that each output is rated. A scenario document keeps its own meaning.
        raw = marked_as_cases(raw)
    # The settings of a new scenario are not known yet, so `storing` makes the items of its cases.
    return read_items(raw, task_type, look.warnings, cutting, as_cases=True)


def _uses_candidates(task_type: type[TaskType], fields: Sequence[Field]) -> bool:
    have_sources = Field.SOURCE in fields or fields.count(Field.CANDIDATE) > 1
    return task_type.has_candidates or Field.TEXT not in fields or (task_type.rates_outputs and have_sources)


def choices_of(draft: Draft) -> Choices:
    typed = typed_in(draft, "columns") or {}
    of_cases = draft.kind == Draft.Kind.CASES
    return replace(choices_in(typed), read_as=typed.get("read_as", ""), of_cases=of_cases)


def _record_columns(item_file: ItemFile, look: Look) -> None:
    look.settings = item_file.settings | look.settings
    if table := item_file.table:
        look.separator = look.separator or table.separator
        look.header_row = look.header_row or table.header_row
    for name, cells in item_file.table.sample().items() if item_file.table else ():
        if (examples := first_values(cells)) or not name.startswith("#"):
            look.columns.setdefault(name, Column(name, item_file.columns[name], examples))


def _record_value_lists(item_file: ItemFile, cutting: Cutting | None, given: Roles, look: Look) -> None:
    """Records the values of the columns that have few distinct ones.

    Rows of speakers who are not labeled are skipped, because they often have a filler such as "n/a".
    """
    if item_file.table is None:
        return
    names = item_file.table.columns[:COLUMNS_WITH_LISTS]
    lists = {place: look.lists.setdefault(name, {}) for place, name in enumerate(names)}
    roles = [n for n, name in enumerate(item_file.table.columns) if item_file.columns[name] == Field.ROLE]
    labeled = {plain(name) for name in cutting.speakers} if cutting else None
    for _number, cells in item_file.table.rows():
        if labeled and roles and plain(given.of(cells[roles[0]])) not in labeled:
            continue
        for place, rows in list(lists.items()):
            if (value := cells[place].strip()) and value not in rows:
                rows[value] = {
                    name: cell[: limits.NAME_CHARACTERS] for name, cell in zip(names, cells, strict=False)
                }
                if len(rows) > limits.LABELS or len(value) > limits.NAME_CHARACTERS:
                    del lists[place], look.lists[names[place]]


def _summarise(
    draft: Draft, items: Sequence[ItemShape], task_type: type[TaskType] | None, look: Look
) -> None:
    kinds: dict[Any, tuple[Outline, str, int]] = {}
    for item in items:
        outline = item.outline()
        shape = (outline.has_content, outline.has_spans, outline.has_reference, bool(outline.roles))
        kind = (shape, *(one.group for one in outline.candidates))
        first, item_id, count = kinds.get(kind, (outline, item.id, 0))
        kinds[kind] = (first, item_id, count + 1)
    look.kinds, look.first = list(kinds.values()), next(iter(items), None)
    look.counts = Counter(
        items=len(items),
        messages=sum(len(item.content.messages) for item in items),
        candidates=sum(len(item.candidates or ()) for item in items),
        spans=sum(item.span_count() for item in items),
        units=sum(item.unit_count() for item in items),
    )
    look.clusters = len({item.cluster or place for place, item in enumerate(items) if not item.check})
    if look.counts["candidates"] and not draft.scenario:
        look.outputs = Outputs.of(item for item in items if not item.check)
    look.speakers, look.cuts = (
        speakers_in([item for item in items if not item.span_count()]),
        first_cuts(items),
    )
    roles = (one.role for item in items for one in item.content.messages if one.spans)
    look.labeled_roles = tuple(dict.fromkeys(roles))
    truths = {item.ground_truth for item in items if isinstance(item.ground_truth, str)}
    look.truths = sorted(truths) if len(truths) <= limits.LABELS else []
    _summarise_answers(items, look)
    if draft.scenario and task_type:
        settle_same_ids(draft, draft.scenario, items, look)
        if not (look.waits_for_answer and look.same_ids and look.same_ids.has_work):
            look.counts.update(store_items(draft.scenario, items, look.warnings, dry_run=True).counts())


def _summarise_answers(items: Sequence[ItemShape], look: Look) -> None:
    spans = (span for item in items for message in item.content.messages for span in message.spans or ())
    rows = (one.of_row for item in items for one in answered_rows(item) if has_answer(one))
    holders: Iterable[Any] = chain(spans, rows)
    truths = {one.ground_truth for one in holders if isinstance(one.ground_truth, str)}
    look.span_truths = tuple(sorted(truths)) if len(truths) <= limits.LABELS else ()
    look.answered_roles = tuple(speakers_with_answers(items))
    answered = islice((item for item in items if is_given(item.ground_truth)), ANSWERS_TRIED)
    look.answered = tuple((str(item.id), item.outline()) for item in answered)
    checks = [item for item in items if item.check]
    look.counts.update(checks=len(checks), check_units=sum(item.unit_count() for item in checks))


def settle_same_ids(draft: Draft, scenario: Scenario, items: Sequence[ItemShape], look: Look) -> None:
    """Records in `look` what the items would replace, and gives them new ids if the user keeps both."""
    look.same_ids = same_ids_in(scenario, items)
    if look.same_ids and _answer_on_ids(draft) == "keep":
        look.on_same_ids = "keep"
        give_new_ids(scenario, items)
    elif look.same_ids and _answer_on_ids(draft) == f"replace {look.same_ids.key}":
        look.on_same_ids = "replace"


def _answer_on_ids(draft: Draft) -> str:
    return (typed_in(draft, "columns") or {}).get("same_ids", "")
