"""The gold set as whole answers, in the form of a vote's value."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
from django.db.models import QuerySet

from evaluation.adjudication.consensus import Settlement
from evaluation.analysis.matrices import ROWS_PER_UNIT, Matrix
from evaluation.analysis.scope import Scope
from evaluation.selection import Selection
from evaluation.stats.consensus import UNSETTLED
from labeling.models import Item
from labeling.voting.candidates import candidates_by_item
from scenarios.errors import InvalidInput
from scenarios.models import Scenario
from scenarios.tasktypes.dimensions import EMPTY_SET, Candidates, Cell


def settled_answers(scenario: Scenario, items: QuerySet[Item]) -> dict[int, Any]:
    """Returns the answer of each unit that is settled in all its rows."""
    settlement, task = Settlement(Scope(scenario, Selection()), only_items=items), scenario.task
    candidates = candidates_by_item(task, item__in=items)
    cells: dict[tuple[int, int], list[Cell]] = defaultdict(list)
    unsettled: set[int] = set()
    for gold in settlement.by_dimension.values():
        is_settled = gold.values != UNSETTLED
        unsettled.update((gold.rows[~is_settled] // ROWS_PER_UNIT).tolist())
        columns = (column[is_settled].tolist() for column in (gold.rows, gold.items, gold.values))
        for row, item, value in zip(*columns, strict=True):
            unit, place = divmod(row, ROWS_PER_UNIT)
            cells[unit, item] += _cells(gold.matrix, value, place, candidates.get(item, ()))
    answers = {}
    for (unit, item), of_unit in cells.items():
        if unit not in unsettled:
            with suppress(InvalidInput):
                answers[unit] = task.check_answer(task.answer_from(of_unit), candidates.get(item, ()))
    return answers


def _cells(matrix: Matrix, value: int, place: int, candidates: Candidates) -> list[Cell]:
    dimension = matrix.dimension
    if matrix.sets is not None:
        ids = [matrix.categories[at].id for at in np.flatnonzero(matrix.sets[value])]
    elif dimension.picks_candidate and value < len(candidates):
        ids = [candidates[value].id]
    else:
        ids = [matrix.categories[value].id]
    candidate = candidates[place].id if dimension.per_candidate else None
    return [Cell(dimension.id, candidate, id_) for id_ in ids or [EMPTY_SET]]
