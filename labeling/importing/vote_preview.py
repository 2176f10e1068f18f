"""Reads a draft's file of votes with the user's choices, and summarises what importing it would do."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from labeling.importing.drafts.table_choices import (
    TablePreview,
    choices_in,
    columns_in,
    first_values,
)
from labeling.importing.readers.vote_columns import IGNORE, LABEL, MODEL_VOTES, SCORES, VOTES, VoteColumns
from labeling.importing.readers.vote_files import VoteChoices, open_votes, rows_of
from labeling.importing.readers.vote_table import Row
from labeling.importing.vote_comparison import Outcome
from labeling.importing.vote_rows import VoteRowReader
from labeling.importing.votes import checked_votes, digest_of
from labeling.models import Rater
from scenarios.models import Scenario
from scenarios.tasktypes import TaskType

# The preview of a larger file covers only its start, so that the page answers within a few seconds.
VALUES_PREVIEWED = 100_000
RATERS_LISTED = 100


class Column(NamedTuple):
    name: str
    part: str
    # False if the part is a guess, which is made again when other choices change.
    is_chosen: bool
    options: dict[str, str]
    examples: list[str]


class RaterCounts(NamedTuple):
    rater: Rater
    new: int
    changed: int
    unchanged: int


@dataclass
class VotePreview(TablePreview):
    columns: list[Column] = field(default_factory=list)
    asks_for_rater: bool = False
    raters: list[RaterCounts] = field(default_factory=list)
    unlisted_raters: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    values: int = 0
    # The last row that was read, if that is not the end of the file.
    ends_at: int | None = None


def vote_choices_in(typed: Any) -> VoteChoices:
    table, rater = choices_in(typed), typed.get("rater", "")
    return VoteChoices(
        columns_in(typed), table.sheet, table.separator, table.header_row, rater, is_reviewed=True
    )


def preview_votes(scenario: Scenario, data: bytes, choices: VoteChoices) -> VotePreview:
    preview = VotePreview(asks_for_rater=bool(choices.rater))
    with preview.noting_faults():
        _fill(preview, scenario, data, choices)
    return preview


def _fill(preview: VotePreview, scenario: Scenario, data: bytes, choices: VoteChoices) -> None:
    preview.note_sheets(data)
    reader = VoteRowReader(scenario)
    columns = open_votes(data, choices, reader.expected(), preview.warnings)
    preview.note_table(columns.table)
    preview.asks_for_rater |= not columns.named("rater", VOTES, MODEL_VOTES)
    preview.columns = list(_described(columns, {name for _part, name in choices.columns}))
    rows = _start_of(rows_of(columns, preview.warnings), preview)
    with checked_votes(scenario, reader, rows, digest_of(data, choices), preview.warnings) as check:
        raters = [
            RaterCounts(rater, *(check.by_rater[place, one] for one in list(Outcome)[:3]))
            for place, rater in enumerate(check.named.raters)
        ]
    preview.raters, preview.unlisted_raters = raters[:RATERS_LISTED], len(raters[RATERS_LISTED:])
    preview.counts = Counter({outcome.name.lower(): count for outcome, count in check.counts.items()})
    preview.counts.update(votes=check.counts.total(), raters=len(raters))


def _start_of(rows: Iterable[Row], preview: VotePreview) -> Iterator[Row]:
    """Ends between two items, because the rows of one vote usually follow each other."""
    last = Row(0, {})
    for row in rows:
        if preview.values >= VALUES_PREVIEWED and row["item_id"] != last["item_id"]:
            preview.ends_at = last.number
            return
        preview.values += 1
        yield (last := row)


def _described(columns: VoteColumns, chosen: set[str]) -> Iterator[Column]:
    offered = _parts_for(columns.expected.task)
    for name, cells in columns.table.sample().items():
        part, examples = columns.parts.get(name, IGNORE), first_values(cells)
        if examples or part != IGNORE or name in chosen or not name.startswith("#"):
            options = offered if part in offered else {part: part} | offered
            yield Column(name, part, name in chosen, options, examples)


def _parts_for(task: TaskType) -> dict[str, str]:
    dimensions = task.dimensions()
    first, several = dimensions[0], dimensions if len(dimensions) > 1 else []
    parts = {
        "item_id": _("Id of the item"),
        "span_id": task.has_spans and _("Id of the span"),
        "candidate_id": first.per_candidate and _("Id of the candidate"),
        VOTES: _("Votes of this person"),
        MODEL_VOTES: _("Votes of this model"),
        "rater": _("Name of the rater"),
        "value": _("Answer"),
        "dimension": bool(several) and _("Dimension"),
        **{SCORES + one.id: _("Answer for “%(name)s”") % {"name": one.name} for one in several},
        LABEL: first.level == "set" and _("Label that the row is about"),
        "rater_kind": _("Kind of rater (human or llm)"),
        "note": _("Note"),
        "confidence": _("Confidence"),
        "time_ms": _("Time in milliseconds"),
        IGNORE: _("Do not import"),
    }
    return {part: words for part, words in parts.items() if isinstance(words, str)}
