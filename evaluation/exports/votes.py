"""The votes table: one row per cell, with the same columns for every task type."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from copilot.models import Exposure
from evaluation.selection import Selection
from labeling.candidates import candidates_by_item, source_name
from labeling.models import Candidate, Item, Message, Unit
from labeling.vote_columns import COLUMNS
from scenarios.models import Scenario
from scenarios.shapes import in_language
from scenarios.tasktypes import TaskType

COPIED = (
    "confidence",
    "note",
    "time_ms",
    "revisions",
    "revised_after_reveal",
    "blind",
    "created_at",
    "updated_at",
)
UNITS_PER_QUERY = 900


def vote_rows(scenario: Scenario, selection: Selection) -> Iterator[dict[str, Any]]:
    """By item in import order, then by unit in reading order, then by the rater's name."""
    by_id = {rater.pk: rater for rater in selection.raters_in(scenario)}
    versions = {
        version.rater_id: {"copilot_model": version.name, "copilot_prompt_version": version.number}
        for version in scenario.model_versions.all()
    }
    selected = selection.votes_in(scenario)
    empty = dict.fromkeys(COLUMNS) | {"scenario_id": scenario.pk, "type": scenario.type}
    for items in _batches(scenario):
        votes, cells = defaultdict(list), _CellColumns(scenario.task, items)
        assistance = _assistance_columns(items)
        stored = selected.filter(unit__item__in=items).order_by("rater__name")
        for vote in stored.values(
            "unit", "unit__item", "rater", "value", "first_value", "positions", *COPIED
        ):
            if vote["rater"] in by_id:
                votes[vote["unit"]].append(vote)
        for unit_id, of_unit in _unit_columns(items):
            for vote in votes[unit_id]:
                rater = by_id[vote["rater"]]
                row = empty | of_unit | {name: vote[name] for name in COPIED}
                row |= {"rater": rater.name, "rater_kind": rater.kind}
                row |= versions.get(rater.pk) or assistance.get((unit_id, rater.pk), {})
                yield from (row | columns for columns in cells.of(vote))


def _assistance_columns(items: Sequence[Item]) -> dict[tuple[int, int], dict[str, Any]]:
    """By unit and rater."""
    return {
        (one.unit_id, one.rater_id): {
            "copilot_arm": one.arm or None,
            "copilot_label": one.label,
            "copilot_label_2": one.label_2,
            "copilot_accepted": one.accepted is not None,
            "copilot_helpful": one.is_helpful,
            "copilot_model": one.model or None,
            "copilot_prompt_version": one.version_number,
        }
        for one in Exposure.objects.filter(unit__item__in=items, is_decided=True).defer(
            "rationale", "evidence"
        )
    }


class _CellColumns:
    def __init__(self, task: TaskType, items: Sequence[Item]) -> None:
        self.task = task
        self.dimensions = {dimension.id: dimension for dimension in task.dimensions()}
        self.candidates = candidates_by_item(task, item__in=items)
        sources = Candidate.objects.filter(item__in=items).values_list("item", "external_id", "source")
        self.sources = {(item_id, id_): source_name(source) for item_id, id_, source in sources}

    def of(self, vote: Any) -> Iterator[dict[str, Any]]:
        item_id, first_answer = vote["unit__item"], vote["first_value"]
        candidates = self.candidates[item_id]
        first_cells = [] if first_answer is None else self.task.cells(first_answer, candidates)
        first = {(cell.dimension, cell.candidate): cell.value for cell in first_cells}
        for cell in self.task.cells(vote["value"], candidates):
            dimension = self.dimensions[cell.dimension]
            columns = {
                "dimension": cell.dimension,
                "value": cell.value,
                "first_value": first_answer if dimension.level == "set" else first.get(cell[:2]),
            }
            if candidate := dimension.candidate_in(cell, candidates):
                columns["candidate_id"] = candidate
                columns["source"] = self.sources[item_id, candidate]
                columns["position_shown"] = (vote["positions"] or {}).get(candidate)
            yield columns


def _batches(scenario: Scenario) -> Iterator[list[Item]]:
    """Short queries, so that a slow download holds no cursor open."""
    batch: list[int] = []
    units = 0
    sizes = list(scenario.items.values_list("pk", "unit_count"))
    for pk, unit_count in sizes:
        batch.append(pk)
        units += unit_count
        if units >= UNITS_PER_QUERY or pk == sizes[-1][0]:
            yield list(Item.objects.filter(pk__in=batch).defer("text", "reference", "metadata"))
            batch, units = [], 0


def _unit_columns(items: Sequence[Item]) -> Iterator[tuple[int, dict[str, Any]]]:
    messages = {message.pk: message for message in Message.objects.filter(item__in=items, labelable=True)}
    units = defaultdict(list)
    for unit in Unit.objects.filter(item__in=items).in_reading_order():
        units[unit.item_id].append(unit)
    for item in items:
        of_item = {
            "item_id": item.external_id,
            "item_label": item.label and in_language(item.label, "en"),
            "source": source_name(item.source),
            "ground_truth": item.ground_truth,
        }
        for message_id, in_message in groupby(units[item.pk], key=lambda unit: unit.message_id):
            for index, unit in enumerate(in_message):
                if message_id is None:
                    yield unit.pk, of_item
                    continue
                unit.message = messages.get(message_id) or unit.message
                yield unit.pk, of_item | _span_columns(unit, index)


def _span_columns(unit: Unit, index: int) -> dict[str, Any]:
    return {
        "text": unit.text,
        "span_start": unit.start,
        "span_end": unit.end,
        "span_id": unit.span_id,
        "message_id": unit.message and unit.message.external_id,
        "span_index": index,
    }
