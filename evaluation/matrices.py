"""Builds a rater matrix per dimension from the stored votes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import TextField
from django.db.models.functions import Cast

from evaluation.stats.ratings import Ratings
from labeling.models import Rater, Vote
from scenarios.models import Scenario
from scenarios.tasktypes.base import Category, Dimension

MISSING = -1
FLAGGED = -2


@dataclass(frozen=True)
class Matrix:
    dimension: Dimension
    # What the values in `ratings` stand for. A flag is no category.
    categories: list[Category]
    ratings: Ratings
    flags: int


def matrices_of(scenario: Scenario, raters: Sequence[Rater]) -> list[Matrix]:
    votes = Vote.objects.done().filter(rater__in=raters)
    # As text, so that each distinct answer is decoded once and not once per vote.
    rows = votes.values_list("unit", "unit__item", "rater", Cast("value", TextField()))
    answers: dict[str, int] = {}
    table = np.array(
        [(unit, item, rater, answers.setdefault(text, len(answers))) for unit, item, rater, text in rows],
        dtype=np.int64,
    ).reshape(-1, 4)
    cells = [
        {cell.dimension: cell.value for cell in scenario.task.cells(json.loads(text))} for text in answers
    ]

    matrices = []
    for dimension in scenario.task.dimensions():
        categories = [category for category in dimension.categories if not category.is_flag]
        codes = {category.id: FLAGGED for category in dimension.categories}
        codes |= {category.id: code for code, category in enumerate(categories)}
        code_of_answer = [
            codes[answer[dimension.id]] if dimension.id in answer else MISSING for answer in cells
        ]
        values = np.array(code_of_answer, dtype=np.int64)[table[:, 3]]
        units, items, voters, _answers = table[values >= 0].T
        ratings = Ratings(units, items, voters, values[values >= 0], len(categories))
        matrices.append(Matrix(dimension, categories, ratings, flags=int((values == FLAGGED).sum())))
    return matrices
