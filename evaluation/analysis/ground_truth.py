"""Scores each rater against the ground truth of items or spans."""

from typing import Any

import numpy as np
from django.db.models import QuerySet

from evaluation.analysis.matrices import matrices_of
from evaluation.analysis.scope import Scope
from evaluation.analysis.scores import RIGHT, Comparison, Score
from evaluation.analysis.votes import Answer, Votes
from evaluation.stats.arrays import looked_up
from labeling.known_answers.reading import TruthReader
from labeling.models import Item
from labeling.voting.candidates import candidates_by_item


def items_with_truth(scope: Scope) -> QuerySet[Item]:
    """Returns the items with a ground truth. In a task with spans, only that of the spans counts."""
    if scope.task.has_spans:
        return scope.items.filter(units__ground_truth__isnull=False)
    return scope.items.filter(ground_truth__isnull=False).exclude(ground_truth="")


def ground_truth(scope: Scope) -> tuple[Votes, list[Any]]:
    """Returns the ground truth as votes, and a list of the values that are not valid answers."""
    # A ground truth names a label, which the matrix then counts like a vote.
    task = scope.scenario.task
    candidates = candidates_by_item(task, item__scenario=scope.scenario)
    codes: dict[Any, int | None] = {}
    distinct: list[Answer] = []
    rows, invalid = [], []
    reader, column = TruthReader(task), "units__ground_truth" if task.has_spans else "ground_truth"
    for unit, item, truth in items_with_truth(scope).values_list("units", "pk", column):
        key = repr(truth), tuple(candidates[item])
        if key not in codes:
            value = reader.answer_or_none(truth, key[1])
            codes[key] = None if value is None else len(distinct)
            distinct += [] if value is None else [Answer(value, key[1])]
        if codes[key] is None:
            invalid.append(truth)
        else:
            rows.append((unit, item, RIGHT, codes[key]))
    units, items, raters, answers = np.array(rows, dtype=np.int64).reshape(-1, 4).T
    return Votes(units, items, raters, answers, distinct), invalid


def compared_with(truth: Votes, scope: Scope, dimension: str) -> Comparison:
    """Returns the votes on the units that have a ground truth."""
    [matrix] = [one for one in matrices_of(scope.task, scope.votes + truth) if one.dimension.id == dimension]
    is_truth = matrix.ratings.raters == RIGHT
    known, given = matrix.ratings.where(is_truth), matrix.ratings.where(~is_truth)
    right = looked_up(given.units, known.units, known.values, default=-1)
    return Comparison(matrix, given.where(right >= 0), right[right >= 0])


def scores_against(truth: Votes, scope: Scope, dimension: str) -> dict[int, Score]:
    """Returns the score of each rater who voted on a unit with a ground truth. Kept for released callers."""
    return compared_with(truth, scope, dimension).scores(scope.names)
