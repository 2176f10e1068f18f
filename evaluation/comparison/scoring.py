"""Scores every entry against the people's gold, on the same units."""

from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np
from django.db.models import Exists, OuterRef
from django.utils.functional import cached_property

from copilot.costs import cost_of
from copilot.models import Run
from copilot.prompts.examples import example_unit_ids
from evaluation.adjudication.consensus import Gold, Settlement
from evaluation.analysis.matrices import ROWS_PER_UNIT, Matrix, matrices_by_dimension
from evaluation.analysis.scope import Scope
from evaluation.comparison.entries import Entry, answers_of, entries_in, failures_of
from evaluation.selection import Selection
from evaluation.stats.accuracy import NO_ANSWER
from evaluation.stats.arrays import Booleans, Floats, Integers, looked_up
from evaluation.stats.clustering import Clustering
from evaluation.stats.consensus import UNSETTLED
from evaluation.stats.figure import Figure, Reason
from evaluation.stats.paired_scores import PairedScore, common_rows, on_a_scale, on_categories
from labeling.models import Phase, Unit
from scenarios.models import Scenario
from scenarios.tasktypes.dimensions import Dimension

Query = TypeVar("Query", bound=Selection)


class ComparisonQuery(Selection):
    versions: Literal["current", "all"] = "all"


def default_phase(scenario: Scenario) -> Phase | None:
    """Returns the last development phase with a run, or else the first one, or else the test phase."""
    phases = scenario.phases.filter(purpose__in=Phase.DRAWN)
    development = phases.filter(purpose=Phase.Purpose.DEVELOPMENT)
    was_run = Exists(Run.objects.filter(phase=OuterRef("pk")))
    return development.filter(was_run).last() or development.first() or phases.first()


def with_default_phase(query: Query, scenario: Scenario) -> Query:
    phase = None if query.phase else default_phase(scenario)
    return query.model_copy(update={"phase": phase.pk}) if phase else query


@dataclass(frozen=True)
class Result:
    entry: Entry
    scores: PairedScore
    # The settled rows that the entry has answered or failed on.
    reached: int
    # Its answer on each of the ranking's rows. Empty if it is not scored.
    answers: Integers

    @property
    def units(self) -> int:
        return len(self.answers)

    @property
    def failed(self) -> int:
        return int((self.answers == NO_ANSWER).sum())


@dataclass(frozen=True)
class Ranking:
    """The comparison on one dimension."""

    # Names the values in `truth` and in the results' answers.
    matrix: Matrix
    # The best comes first, and those that are not scored come last.
    results: list[Result]
    # The rows that are scored, with their gold. On a scale, `exact` has its scores, which may be averages.
    rows: Integers
    truth: Integers
    exact: Floats | None
    # The numbers of rows: settled and no example, settled but an example, and not settled.
    settled: int
    examples: int
    unsettled: int
    # The number of items or clusters behind the intervals.
    groups: int
    has_clusters: bool

    @property
    def dimension(self) -> Dimension:
        return self.matrix.dimension

    @property
    def scored(self) -> list[Result]:
        return [one for one in self.results if one.units]

    @property
    def is_complete(self) -> bool:
        """Whether every entry has reached every settled row."""
        return all(one.reached == self.settled for one in self.results)

    def result_of(self, key: int) -> Result | None:
        return next((one for one in self.results if one.entry.key == key), None)


class PromptComparison:
    """Compares the entries in the scope's phase. It ignores the scope's rater filter and co-pilot filter."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.entries = scope, entries_in(scope)
        self.settlement = Settlement(scope.under(raters="human", copilot=None, versions="current"))
        self._answers = answers_of(self.entries, scope)
        self._matrices = matrices_by_dimension(scope.task, self._answers, scope.cache)
        self._failures = failures_of(self.entries, scope)
        self._examples = np.fromiter(example_unit_ids(scope.scenario), dtype=np.int64)

    @cached_property
    def costs(self) -> dict[int, float | None]:
        """Maps each entry to what its answers in the phase have cost, if that is known."""
        units = Unit.objects.filter(item__phase=self.scope.phase) if self.scope.phase else None
        return {one.key: cost_of(one.version, units) if one.version else None for one in self.entries}

    @cached_property
    def rankings(self) -> list[Ranking]:
        return [self.ranking(one.id) for one in self.scope.task.dimensions()]

    def ranking(self, dimension: str) -> Ranking:
        gold, given = _coded_alike(self.settlement.as_counted(dimension), self._matrices[dimension])
        is_settled = gold.values != UNSETTLED
        is_example = is_settled & np.isin(gold.rows // ROWS_PER_UNIT, self._examples)
        places = np.flatnonzero(is_settled & ~is_example)
        reached = [self._has_reached(one, gold.rows[places] // ROWS_PER_UNIT) for one in self.entries]
        is_common, takes_part = common_rows(reached) if reached else (np.zeros(len(places), dtype=bool), [])
        common = places[is_common]
        rows, truth, items = gold.rows[common], gold.values[common], gold.items[common]
        groups, exact = self.scope.clustering.of(items), None
        keys = [one.key for one, is_in in zip(self.entries, takes_part, strict=True) if is_in]
        answers = {key: _answers_on(rows, given, key) for key in keys}
        if gold.matrix.dimension.is_scale:
            exact = gold.matrix.points()[truth] if gold.scores is None else gold.scores[common]
        scores = dict(
            zip(keys, _scores(gold.matrix, truth, exact, answers, items, self.scope.clustering), strict=True)
        )
        missing = Figure(reason=Reason.NOT_REACHED if len(places) else Reason.NO_GOLD)
        unscored = PairedScore(missing, missing if exact is None else None, missing)
        results = [
            Result(one, scores.get(one.key, unscored), int(own.sum()), answers.get(one.key, rows[:0]))
            for one, own in zip(self.entries, reached, strict=True)
        ]
        return Ranking(
            gold.matrix,
            sorted(results, key=lambda one: (not one.units, one.scores.rank_key)),
            rows,
            truth,
            exact,
            settled=len(places),
            examples=int(is_example.sum()),
            unsettled=int((~is_settled).sum()),
            groups=len(np.unique(groups)),
            has_clusters=len(np.unique(groups)) < len(np.unique(items)),
        )

    def _has_reached(self, entry: Entry, units: Integers) -> Booleans:
        keys, failed = self._failures
        answered = self._answers.units[self._answers.raters == entry.key]
        return np.isin(units, np.concatenate([answered, failed[keys == entry.key]]))


def _answers_on(rows: Integers, given: Matrix, key: int) -> Integers:
    """A flag, and a row that an answer leaves out, count as failures."""
    own = given.of_raters([key]).ratings
    return looked_up(rows, own.units, own.values, default=NO_ANSWER)


def _scores(
    matrix: Matrix,
    truth: Integers,
    exact: Floats | None,
    answers: dict[int, Integers],
    items: Integers,
    clustering: Clustering,
) -> list[PairedScore]:
    if not answers:
        return []
    groups, explained = clustering.of(items), clustering.explained
    if exact is None:
        scores = on_categories(truth, [*answers.values()], groups, matrix.sets, items)
    else:
        scores = on_a_scale(exact, [*answers.values()], groups, matrix.points())
    return [
        PairedScore(
            explained(one.score),
            one.macro_f1 and explained(one.macro_f1),
            explained(one.behind_best),
            one.groups,
        )
        for one in scores
    ]


def _coded_alike(gold: Gold, given: Matrix) -> tuple[Gold, Matrix]:
    """Gives a set of labels the same number in both, since each matrix numbers only the sets that it has."""
    if gold.matrix.sets is None or given.sets is None:
        return gold, given
    sets, codes = np.unique(np.vstack([gold.matrix.sets, given.sets]), axis=0, return_inverse=True)
    of_gold, of_given = np.split(codes.ravel(), [len(gold.matrix.sets)])
    values = looked_up(gold.values, np.arange(len(of_gold)), of_gold, default=UNSETTLED)
    ratings = replace(given.ratings, values=of_given[given.ratings.values], categories=len(sets))
    matrix = replace(given, ratings=ratings, sets=sets)
    return replace(gold, matrix=matrix, values=values), matrix
