"""The votes table: one row per cell, with the same columns for every task type."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from copilot.models import Exposure
from evaluation.analysis.columns import as_text
from evaluation.exports.sheets import Row, iso
from evaluation.exports.source import Place, Source, places_in
from labeling.candidates import candidates_by_item, source_name
from labeling.models import Candidate, Item
from labeling.vote_columns import COLUMNS
from scenarios.shapes import in_language
from scenarios.tasktypes import TaskType

COPIED = ("confidence", "note", "time_ms", "revisions", "revised_after_reveal", "blind")
# Django's decoding of these would take longer than the rest of the export.
UNDECODED = ("value", "first_value", "positions", "created_at", "updated_at")


def vote_rows(source: Source) -> Iterator[Row]:
    """By item in import order, then by unit in reading order, then by the rater's name."""
    scenario, raters = source.scenario, _rater_columns(source)
    empty = dict.fromkeys(COLUMNS) | {"scenario_id": scenario.pk, "type": scenario.type}
    phases = dict(scenario.phases.values_list("pk", "name"))
    for items in source.batches():
        votes = source.votes_on(items, *map(as_text, UNDECODED), *COPIED)
        cells_of, assistance = cache(_CellColumns(source.task, items).of), _assistance_columns(items)
        for place in places_in(items):
            of_unit = empty | _place_columns(place) | {"phase": phases.get(place.item.phase_id or 0)}
            # Without candidates, an answer has the same cells in every item.
            item_id = place.item.pk if source.task.has_candidates else 0
            for vote in votes[place.unit_id]:
                unit_id, rater_id, value, first_value, positions, created_at, updated_at = vote[:7]
                for of_cell in cells_of(item_id, value, first_value, positions):
                    row = of_unit | raters[rater_id]
                    row |= of_cell
                    row |= zip(COPIED, vote[7:], strict=True)
                    row |= assistance.get((unit_id, rater_id), ())
                    row["created_at"], row["updated_at"] = _moment(created_at), _moment(updated_at)
                    yield row


@lru_cache(maxsize=16)
def _moment(stored: str | None) -> str | None:
    return stored and iso(datetime.fromisoformat(stored))


def _rater_columns(source: Source) -> dict[int, Row]:
    versions = {
        version.rater_id: {"copilot_model": version.name, "copilot_prompt_version": version.number}
        for version in source.scenario.model_versions.all()
    }
    return {
        pk: {"rater": rater.name, "rater_kind": rater.kind, **versions.get(pk, {})}
        for pk, rater in source.raters.items()
    }


def _place_columns(place: Place) -> Row:
    item, span = place.item, place.span
    columns = {
        "item_id": item.external_id,
        "item_label": item.label and in_language(item.label, "en"),
        "source": source_name(item.source),
        "ground_truth": item.ground_truth,
    }
    if span is None:
        return columns
    return columns | {
        "text": span.text,
        "span_start": span.start,
        "span_end": span.end,
        "span_id": span.id,
        "message_id": span.message.external_id,
        "span_index": span.position,
    }


def _assistance_columns(items: Sequence[Item]) -> dict[tuple[int, int], Row]:
    """By unit and rater."""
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


class _CellColumns:
    def __init__(self, task: TaskType, items: Sequence[Item]) -> None:
        self.task = task
        self.dimensions = {dimension.id: dimension for dimension in task.dimensions()}
        self.candidates = candidates_by_item(task, item__in=items)
        sources = Candidate.objects.filter(item__in=items).values_list("item", "external_id", "source")
        self.sources = {(item_id, id_): source_name(source) for item_id, id_, source in sources}

    def of(self, item_id: int, *undecoded: str | None) -> list[Row]:
        answer, first_answer, positions = map(_decoded, undecoded)
        candidates = self.candidates[item_id]
        first_cells = [] if first_answer is None else self.task.cells(first_answer, candidates)
        first = {(cell.dimension, cell.candidate): cell.value for cell in first_cells}
        rows = []
        for cell in self.task.cells(answer, candidates):
            dimension = self.dimensions[cell.dimension]
            columns = {
                "dimension": cell.dimension,
                "value": cell.value,
                "first_value": first_answer if dimension.level == "set" else first.get(cell[:2]),
            }
            if candidate := dimension.candidate_in(cell, candidates):
                columns["candidate_id"] = candidate
                columns["source"] = self.sources[item_id, candidate]
                columns["position_shown"] = (positions or {}).get(candidate)
            rows.append(columns)
        return rows
