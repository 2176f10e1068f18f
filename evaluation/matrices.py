"""Builds a rater matrix per dimension from the stored votes."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from evaluation.stats.ratings import Integers, Ratings
from labeling.candidates import candidates_by_item
from labeling.models import Vote
from scenarios import limits
from scenarios.models import Scenario
from scenarios.tasktypes.dimensions import Candidates, Category, Cell, Dimension

FLAGGED = -1


@dataclass(frozen=True)
class Matrix:
    dimension: Dimension
    # What the values in `ratings` stand for, unless there are `sets`. A flag is no category.
    categories: list[Category]
    ratings: Ratings
    flags: int
    # Where a vote is a set of categories: for each value, a row with 1 for those in it.
    sets: Integers | None

    def counts(self) -> Integers:
        """How often each category was chosen."""
        per_value = np.bincount(self.ratings.values, minlength=self.ratings.categories)
        return per_value if self.sets is None else per_value @ self.sets


class _Coding:
    """Numbers the values of one dimension, and notes which of them each distinct answer holds."""

    def __init__(self, dimension: Dimension) -> None:
        self.dimension = dimension
        self.categories = [category for category in dimension.categories if not category.is_flag]
        self.codes = {category.id: FLAGGED for category in dimension.categories}
        self.codes |= {category.id: code for code, category in enumerate(self.categories)}
        self.sets: dict[frozenset[int], int] = {}
        # The answer, the row within its unit, and the value.
        self.entries: list[tuple[int, int, int]] = []

    def add(self, answer: int, cells: Sequence[Cell], candidates: Candidates, is_done: bool) -> None:
        if self.dimension.level != "set":
            ids = [candidate.id for candidate in candidates]
            for cell in cells:
                row = ids.index(cell.candidate) if cell.candidate else 0
                self.entries.append((answer, row, self.codes[self.dimension.category_of(cell, candidates)]))
        # A part of a set is another set, where a part of other answers is just fewer cells.
        elif is_done:
            chosen = frozenset(self.codes[cell.value] for cell in cells if cell.value in self.codes)
            code = FLAGGED if FLAGGED in chosen else self.sets.setdefault(chosen, len(self.sets))
            self.entries.append((answer, 0, code))

    def matrix(self, votes: Integers) -> Matrix:
        """`votes` has the columns unit, item, rater and answer."""
        answers, rows, codes = np.array(self.entries, dtype=np.int64).reshape(-1, 3).T
        first, past = answers.searchsorted(votes[:, 3]), answers.searchsorted(votes[:, 3], "right")
        vote = np.repeat(np.arange(len(votes)), past - first)
        entry = first[vote] + np.arange(len(vote)) - np.searchsorted(vote, vote)
        counts = codes[entry] != FLAGGED
        units, items, raters, _answers = votes[vote[counts]].T
        units = units * limits.CANDIDATES_PER_ITEM + rows[entry[counts]]
        ratings = Ratings(units, items, raters, codes[entry[counts]], len(self.categories))
        sets = None
        if self.dimension.level == "set":
            ratings = replace(ratings, categories=len(self.sets))
            sets = np.zeros((len(self.sets), len(self.categories)), dtype=np.int64)
            for chosen, code in self.sets.items():
                sets[code, list(chosen)] = 1
        return Matrix(self.dimension, self.categories, ratings, int((~counts).sum()), sets)


def matrices_of(scenario: Scenario, stored: QuerySet[Vote]) -> list[Matrix]:
    task = scenario.task
    # As text, so that each distinct answer is decoded once and not once per vote.
    rows = list(stored.values_list("unit", "unit__item", "rater", Cast("value", TextField()), "is_done"))
    candidates = {
        item: tuple(of_item) for item, of_item in candidates_by_item(task, item__scenario=scenario).items()
    }
    answers: dict[Any, int] = {}
    votes = np.array(
        [
            (unit, item, rater, answers.setdefault((text, candidates.get(item, ()), is_done), len(answers)))
            for unit, item, rater, text, is_done in rows
        ],
        dtype=np.int64,
    ).reshape(-1, 4)

    codings = {dimension.id: _Coding(dimension) for dimension in task.dimensions()}
    for (text, of_item, is_done), answer in answers.items():
        by_dimension = defaultdict(list)
        for cell in task.cells(json.loads(text), of_item):
            by_dimension[cell.dimension].append(cell)
        for dimension, cells in by_dimension.items():
            codings[dimension].add(answer, cells, of_item, is_done)
    return [coding.matrix(votes) for coding in codings.values()]
