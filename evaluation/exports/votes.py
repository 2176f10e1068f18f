"""The votes table: one row per cell, with the same columns for every task type."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np

from copilot.models import Exposure
from evaluation.analysis.columns import as_text, columns_of, integers
from evaluation.exports.contents import sources_of
from evaluation.exports.sheets import Part, Piece, Row
from evaluation.exports.source import Place, Source, places_in
from evaluation.stats.arrays import Integers, looked_up, numbered
from labeling.models import Item
from labeling.voting.candidates import candidates_by_item, source_name
from labeling.voting.columns import COLUMNS
from scenarios.models import Scenario
from scenarios.shapes import in_language
from scenarios.tasktypes import TaskType

# Django's decoding of these would take longer than the rest of the export.
ANSWER = ("value", "first_value", "positions")
MOMENTS = ("created_at", "updated_at")
FLAGS = ("revised_after_reveal", "blind")
COPIED = ("confidence", "note", "time_ms", "revisions")
FIELDS = ("unit", "rater", *ANSWER, *MOMENTS, *FLAGS, *COPIED)
# Booleans as SQLite and PostgreSQL cast them to text.
TRUTH = {None: None, "0": False, "1": True, "false": False, "true": True}
NO_ASSISTANCE = dict.fromkeys(name for name in COLUMNS if name.startswith("copilot_"))
# The index of a rater who is not selected, or of a unit that was made between two queries.
MISSING = -1


def vote_pieces(source: Source, columns: Sequence[str] = COLUMNS) -> Iterator[Piece]:
    """Yields the rows by item in import order, then by unit in reading order, then by the rater's name.

    It reads and computes only what the columns need. Labels are as they were chosen, whatever is merged.
    """
    scenario, wanted = source.scenario, set(columns)
    phases = dict(scenario.phases.values_list("pk", "name"))
    raters = [{"rater": rater.name, "rater_kind": rater.kind} for rater in source.raters.values()]
    models = list(_model_columns(source).values()) if wanted & NO_ASSISTANCE.keys() else []
    for items in source.batches():
        places = list(places_in(items, with_messages=bool(wanted & {"text", "message_id"})))
        if not (fields := _vote_fields(source, items, wanted)):
            continue
        cells = _CellColumns(scenario.task, items)
        at_vote, at_place, at_rater, at_cell = _rows(source, places, fields, cells)
        if not len(at_vote):
            continue
        # Only the raters of this batch are formatted, since a crowd has thousands.
        present, codes = (one.tolist() for one in numbered(at_rater))
        parts = [
            Part(_place_columns(scenario, phases, places, wanted), at_place.tolist()),
            Part.of_rows([raters[place] for place in present], codes),
            # This part comes after the unit's, so that a candidate's source overrides the item's.
            Part.of_rows(cells.rows, at_cell.tolist()),
        ]
        if own := _own_columns(fields):
            parts.append(Part(own, at_vote.tolist()))
        if models:
            votes = zip(*(np.take(fields[name], at_vote).tolist() for name in ("unit", "rater")), strict=True)
            parts.append(_copilot_part(items, votes, [models[place] for place in present], codes))
        yield Piece(*parts)


def _vote_fields(source: Source, items: Sequence[Item], wanted: set[str]) -> dict[str, Any]:
    """Returns the fields of the votes that the wanted columns need, or nothing if there are no votes."""
    stored = source.anyones_votes_on(items)
    needed = wanted | {"unit", "rater", "value"} | ({"positions"} if "position_shown" in wanted else set())
    names = [name for name in FIELDS if name in needed]
    if names == ["unit", "rater", "value"]:
        # These are never null and have no line breaks, so the database can join them, which is faster.
        units, raters, values = columns_of(stored, *names)
        return (
            {"unit": integers(units), "rater": integers(raters), "value": values.split("\n")} if units else {}
        )
    rows = stored.values_list(
        *(as_text(name) if name in (*ANSWER, *MOMENTS, *FLAGS) else name for name in names)
    )
    fields: dict[str, Any] = dict(zip(names, zip(*rows, strict=True), strict=False))
    return fields and fields | {name: np.array(fields[name], np.int64) for name in ("unit", "rater")}


def _rows(
    source: Source, places: Sequence[Place], fields: Mapping[str, Any], cells: "_CellColumns"
) -> tuple[Integers, ...]:
    """Returns for each row the indices of its vote, its place, its rater and its cell."""
    at_place = _indices(fields["unit"], [place.unit_id for place in places])
    at_rater = _indices(fields["rater"], list(source.raters))
    # Without candidates, an answer has the same cells in every item.
    items: Iterable[int] = repeat(0)
    if cells.have_candidates:
        items = np.array([*(place.item.pk for place in places), 0])[at_place].tolist()
    order = np.lexsort((at_rater, at_place))
    order = order[(at_place[order] != MISSING) & (at_rater[order] != MISSING)]
    keys = list(zip(items, *(fields.get(name, repeat(None)) for name in ANSWER), strict=False))
    answers = np.fromiter(map(cells.__getitem__, map(keys.__getitem__, order.tolist())), np.int64, len(order))
    starts = np.array(cells.starts)
    sizes = np.diff(starts)[answers]
    at_vote = order.repeat(sizes)
    at_cell = (starts[answers] - (sizes.cumsum() - sizes)).repeat(sizes) + np.arange(len(at_vote))
    return at_vote, at_place[at_vote], at_rater[at_vote], at_cell


def _indices(wanted: Integers, keys: list[int]) -> Integers:
    return looked_up(wanted, np.array(keys, np.int64), np.arange(len(keys)), default=MISSING)


def _own_columns(fields: Mapping[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
    times = [name for name in MOMENTS if name in fields]
    moments = {stored: _moment(stored) for stored in set().union(*(fields[name] for name in times))}
    return (
        {name: fields[name] for name in COPIED if name in fields}
        | {name: [*map(TRUTH.__getitem__, fields[name])] for name in FLAGS if name in fields}
        | {name: [*map(moments.__getitem__, fields[name])] for name in times}
    )


def _moment(stored: str | None) -> str | None:
    """Formats a stored time like `iso`.

    The databases write UTC with up to six decimals, and PostgreSQL adds `+00`.
    """
    return stored and f"{stored[:10]}T{stored[11:19]}.{stored.removesuffix('+00')[20:23]:0<3}Z"


def _model_columns(source: Source) -> dict[int, Row]:
    """Returns each rater's default co-pilot columns. For a model, they hold its name and prompt version."""
    versions = {
        version.rater_id: {"copilot_model": version.title, "copilot_prompt_version": version.number}
        for version in source.scenario.model_versions.select_related("prompt")
    }
    return {pk: NO_ASSISTANCE | versions.get(pk, {}) for pk in source.raters}


def _place_columns(
    scenario: Scenario, phases: dict[int, str], places: Sequence[Place], wanted: set[str]
) -> dict[str, Sequence[Any]]:
    items, spans = [place.item for place in places], [place.span for place in places]
    columns: dict[str, Iterable[Any]] = {
        "scenario_id": repeat(scenario.pk, len(places)),
        "type": repeat(scenario.type, len(places)),
        "phase": (phases.get(item.phase_id or 0) for item in items),
        "item_id": (item.external_id for item in items),
        "item_label": (item.label and in_language(item.label, "en") for item in items),
        "source": (source_name(item.source) for item in items),
        "ground_truth": (
            item.ground_truth if span is None or span.ground_truth is None else span.ground_truth
            for item, span in zip(items, spans, strict=True)
        ),
        "text": (span and span.text for span in spans),
        "span_start": (span and span.start for span in spans),
        "span_end": (span and span.end for span in spans),
        "span_id": (span and span.id for span in spans),
        "message_id": (span and span.message.external_id for span in spans),
        "span_index": (span and span.position for span in spans),
    }
    return {name: list(values) for name, values in columns.items() if name in wanted}


def _copilot_part(
    items: Sequence[Item], votes: Iterable[tuple[int, int]], models: list[Row], at_rater: list[int]
) -> Part:
    """`votes` has the unit and the rater of each row."""
    assisted = _copilot_columns(items)
    places = {vote: place for place, vote in enumerate(assisted, start=len(models))}
    picks = list(map(places.get, votes, at_rater)) if assisted else at_rater
    return Part.of_rows([*models, *(NO_ASSISTANCE | row for row in assisted.values())], picks)


def _copilot_columns(items: Sequence[Item]) -> dict[tuple[int, int], Row]:
    """Returns the co-pilot columns by unit and rater."""
    decode = cache(_decoded)
    exposures = Exposure.objects.filter(unit__item__in=items, is_decided=True).values_list(
        "unit", "rater", "arm", "is_helpful", "model", "version_number",
        as_text("label"), as_text("label_2"), as_text("accepted"),
    )  # fmt: skip
    return {
        (unit_id, rater_id): {
            "copilot_arm": arm or None,
            "copilot_label": decode(label),
            "copilot_label_2": decode(label_2),
            "copilot_accepted": decode(accepted) is not None,
            "copilot_helpful": is_helpful,
            "copilot_model": model or None,
            "copilot_prompt_version": version,
        }
        for unit_id, rater_id, arm, is_helpful, model, version, label, label_2, accepted in exposures
    }


def _decoded(text: str | None) -> Any:
    return text and json.loads(text)


class _CellColumns(dict[tuple[Any, ...], int]):
    """Numbers the distinct answers, each given as its item and its undecoded `ANSWER` fields.

    The cells of answer n are `rows[starts[n] : starts[n + 1]]`.
    """

    def __init__(self, task: TaskType, items: Sequence[Item]) -> None:
        self.task, self.have_candidates = task, task.has_candidates
        self.dimensions = {dimension.id: dimension for dimension in task.dimensions()}
        self.candidates = candidates_by_item(task, item__in=items)
        self.sources = sources_of(task, items)
        self.rows: list[Row] = []
        self.starts = [0]

    def __missing__(self, key: tuple[Any, ...]) -> int:
        self.rows += self._rows_of(*key)
        self.starts.append(len(self.rows))
        return self.setdefault(key, len(self))

    def _rows_of(self, item_id: int, *undecoded: str | None) -> Iterator[Row]:
        answer, first_answer, positions = map(_decoded, undecoded)
        candidates = self.candidates[item_id]
        first_cells = [] if first_answer is None else self.task.cells(first_answer, candidates)
        first = {(cell.dimension, cell.candidate): cell.value for cell in first_cells}
        for cell in self.task.cells(answer, candidates):
            dimension = self.dimensions[cell.dimension]
            candidate = dimension.candidate_in(cell, candidates) or None
            yield {
                "dimension": cell.dimension,
                "candidate_id": candidate,
                "value": cell.value,
                "first_value": first_answer if dimension.level == "set" else first.get(cell[:2]),
                "position_shown": (positions or {}).get(candidate),
            } | ({"source": self.sources[item_id, candidate]} if self.have_candidates else {})
