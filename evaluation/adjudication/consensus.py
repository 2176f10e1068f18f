"""Finds out whether each row of a matrix is settled, open, or still waiting for votes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np
from django.db.models import Q, QuerySet
from django.utils.functional import cached_property

from evaluation.adjudication.digests import Digests
from evaluation.adjudication.waiting import Attendance, Awaited
from evaluation.analysis.by_dimension import ByDimension
from evaluation.analysis.columns import columns_of, integers
from evaluation.analysis.matrices import ROWS_PER_UNIT, Matrix, matrices_by_dimension, matrices_of, regrouped
from evaluation.analysis.rows import rows_of
from evaluation.analysis.scope import Scope
from evaluation.analysis.scores import RIGHT, Comparison, Score
from evaluation.analysis.votes import Answer, Votes, load_votes
from evaluation.models import Ruling
from evaluation.stats.arrays import Booleans, Floats, Integers, looked_up, numbered
from evaluation.stats.averages import averages, averages_of_the_others, nearest_points
from evaluation.stats.consensus import UNSETTLED, consensus, consensus_of_the_others
from evaluation.stats.ratings import Ratings
from labeling.models import Item, Phase, Unit, Vote
from labeling.voting.candidates import candidates_by_item
from scenarios.models import ScaleGold
from scenarios.tasktypes.dimensions import Candidates, Dimension

VOTES_AT_ONCE = 100_000


class Standing(IntEnum):
    """How a row is settled, or why it is not."""

    SINGLE = 0
    UNANIMOUS = 1
    MAJORITY = 2
    RULING = 3
    # Everyone has voted, but the votes do not settle the row. Or it would make a forbidden tie.
    OPEN = 4
    WAITING = 5
    # The votes on a scale differ, and the scenario takes their average.
    MEAN = 6
    MEDIAN = 7

    @property
    def is_settled(self) -> bool:
        return self not in (Standing.OPEN, Standing.WAITING)


AVERAGES: dict[str, Standing] = {ScaleGold.MEAN: Standing.MEAN, ScaleGold.MEDIAN: Standing.MEDIAN}


@dataclass(frozen=True)
class Gold:
    """The gold set of one dimension. Each array has an entry for every row, in ascending order of rows."""

    # Holds the votes of people and models, and the rulings as votes of the placeholder rater `RIGHT`.
    matrix: Matrix
    rows: Integers
    items: Integers
    values: Integers
    standings: Integers
    # The standings that the rows would have without rulings.
    by_votes: Integers
    rulings: dict[int, Ruling]
    # The rows that are open because their value would make a forbidden tie.
    tied: set[int] = field(default_factory=set)
    # If the gold set is an average: the exact scores, of which `values` has the nearest points. Else None.
    scores: Floats | None = None

    def places_of(self, unit: int) -> range:
        """Returns the indices of the unit's rows."""
        return range(*self.rows.searchsorted([unit * ROWS_PER_UNIT, (unit + 1) * ROWS_PER_UNIT]))

    def counts(self) -> list[int]:
        """Returns the number of rows for each standing."""
        return np.bincount(self.standings, minlength=len(Standing)).tolist()

    def unruled_units(self) -> Integers:
        return self.rows[self.standings != Standing.RULING] // ROWS_PER_UNIT

    def as_ratings(self, values: Integers) -> Ratings:
        kept = values != UNSETTLED
        right = np.full(kept.sum(), RIGHT)
        columns = {"units": self.rows[kept], "items": self.items[kept], "raters": right}
        return replace(self.matrix.ratings, values=values[kept], **columns)


class Settlement:
    """Computes the gold set from all people's votes in the scope's phase.

    The scope's rater filter and co-pilot filter only choose which votes `scores` compares with it. With
    `only_items`, it covers just these items, and with `only_units` the items of these units.

    Nobody is asked to label the corpus, so the gold set has only those of its units that got a person's vote
    or a ruling all the same, such as before the draw.

    Units are always settled on labels. The scope's depth only changes what the answers are then counted as.
    """

    def __init__(
        self,
        scope: Scope,
        *,
        only_units: Sequence[int] | None = None,
        only_items: QuerySet[Item] | None = None,
    ) -> None:
        self.selected, self.scope = scope, scope.under(raters="all", copilot=None, depth=None)
        self.task, self.majority = self.scope.task, scope.scenario.majority_settles
        self.people = [rater for rater in self.scope.raters.values() if not rater.is_model]
        if only_units is not None:
            only_items = scope.items.filter(pk__in=Unit.objects.filter(pk__in=only_units).values("item"))
        self._only_items, self._item_set = only_items, scope.items if only_items is None else only_items
        units = Unit.objects.filter(item__in=self._item_set)
        if corpus := scope.scenario.phases.filter(purpose=Phase.Purpose.CORPUS).first():
            voted = Vote.objects.filter(rater__in=self.people, value__isnull=False).values("unit")
            ruled = Ruling.objects.filter(unit__item__phase=corpus).values("unit")
            units = units.filter(~Q(item__phase=corpus) | Q(pk__in=voted) | Q(pk__in=ruled))
        self.units, self.items = map(integers, columns_of(units, "pk", "item"))
        known = set(self.units.tolist())
        self.rulings = [
            one for one in Ruling.objects.filter(unit__item__in=self._item_set) if one.unit_id in known
        ]

    @cached_property
    def by_dimension(self) -> Mapping[str, Gold]:
        votes, cache = self._votes + self._rulings_as_votes(), self.scope.cache
        if not cache.only_last:
            # In the scope's cache, these would outlive the settlement.
            return {matrix.dimension.id: self._gold(matrix) for matrix in matrices_of(self.task, votes)}
        matrices = matrices_by_dimension(self.task, votes, cache)
        return ByDimension(matrices, lambda dimension: self._gold(matrices[dimension]), cache)

    @cached_property
    def awaited(self) -> list[Awaited]:
        """Lists the assessors that the gold set waits for, and those that it goes on without."""
        is_ruled = np.ones(len(self.units), dtype=bool)
        for dimension in self.by_dimension:
            is_ruled &= ~np.isin(self.units, self.by_dimension[dimension].unruled_units())
        return self._attendance.awaited(is_ruled)

    def average_in(self, dimension: Dimension) -> Standing | None:
        """Returns `MEAN` or `MEDIAN` if that settles the rows of the dimension whose votes differ."""
        return AVERAGES.get(self.scope.scenario.scale_gold) if dimension.is_scale else None

    def standings_in(self, dimension: Dimension) -> list[Standing]:
        """Lists the standings that a row of the dimension can have."""
        differing = self.average_in(dimension) or Standing.MAJORITY
        return [
            Standing.SINGLE,
            Standing.UNANIMOUS,
            differing,
            Standing.RULING,
            Standing.OPEN,
            Standing.WAITING,
        ]

    def rows_for_another_look(self, dimension: str) -> list[int]:
        """Returns the rows whose votes have changed since their ruling was made."""
        ruled = Unit.objects.filter(item__in=self._item_set, rulings__dimension=dimension)
        left_out = self.scope.selection.left_out_of(self.scope.scenario)
        digests, rulings = Digests(self.task, ruled, left_out), self.by_dimension[dimension].rulings
        return [row for row, ruling in rulings.items() if digests.needs_another_look(ruling)]

    def as_counted(self, dimension: str) -> Gold:
        """Returns the gold set with its answers counted at the selected depth."""
        gold = self.by_dimension[dimension]
        if not self.selected.depth:
            return gold
        matrix, groups = regrouped(gold.matrix, self.selected.task)
        values, is_settled = gold.values.copy(), gold.values != UNSETTLED
        values[is_settled] = groups[values[is_settled]]
        return replace(gold, matrix=matrix, values=values)

    def scores(self, dimension: str) -> dict[int, Score]:
        """Scores each selected rater's votes against the gold set."""
        return self.comparison(dimension).scores(self.selected.names)

    def comparison(self, dimension: str) -> Comparison:
        """Returns the selected votes, each with the answer that it is scored against.

        A person is compared with the consensus of the other people, so that their own vote cannot raise their
        score.
        """
        gold, selected = self.by_dimension[dimension], self.selected.votes
        ratings = gold.matrix.ratings.where(np.isin(gold.matrix.ratings.units, gold.rows))
        right, exact = np.empty_like(ratings.values), None if gold.scores is None else np.empty(len(ratings))
        # An item's answers depend on no other item, so working in parts limits the memory.
        parts = 1 + len(ratings) // VOTES_AT_ONCE
        for part in range(parts):
            within = ratings.items % parts == part
            right[within], scores = self._right_answers(gold, ratings.where(within))
            if exact is not None:
                exact[within] = scores
        is_selected = np.isin(self._ballots(ratings), selected.units * self._width + selected.raters)
        kept = (right != UNSETTLED) & is_selected
        right, exact = right[kept], None if exact is None else exact[kept]
        if not self.selected.depth:
            return Comparison(gold.matrix, ratings.where(kept), right, exact)
        matrix, groups = regrouped(replace(gold.matrix, ratings=ratings.where(kept)), self.selected.task)
        return Comparison(matrix, matrix.ratings, groups[right])

    @cached_property
    def _width(self) -> int:
        return max([RIGHT, *self.scope.raters, *self.selected.raters]) + 1

    def _ballots(self, ratings: Ratings) -> Integers:
        return ratings.units // ROWS_PER_UNIT * self._width + ratings.raters

    def _right_answers(self, gold: Gold, ratings: Ratings) -> tuple[Integers, Floats | None]:
        """Returns for each vote the value that it is scored against, and the exact score of an average."""
        places = gold.rows.searchsorted(ratings.units)
        by_people = np.isin(ratings.raters, [rater.pk for rater in self.people])
        is_fixed = np.isin(gold.standings[places], (Standing.RULING, Standing.WAITING))
        # These votes may have settled their own rows.
        is_own, exact = by_people & ~is_fixed, None
        if gold.scores is None:
            right = gold.values[places]
            right[is_own] = consensus_of_the_others(ratings.where(is_own), majority=self.majority).values
        else:
            exact, points = gold.scores[places], gold.matrix.points()
            median = self.average_in(gold.matrix.dimension) == Standing.MEDIAN
            exact[is_own] = averages_of_the_others(ratings.where(is_own), points, median=median)
            right = nearest_points(exact, points, preferred=ratings.values)
        if gold.matrix.dimension.forbids_ties:
            right[_ties_by_ballot(gold, self._ballots(ratings), self._width, places, right)] = UNSETTLED
        return right, exact

    def _by_people(self, matrix: Matrix) -> Ratings:
        return matrix.of_raters([rater.pk for rater in self.people]).ratings

    def _gold(self, matrix: Matrix) -> Gold:
        rows, items = rows_of(self.task, matrix.dimension, self._item_set, self.units, self.items)
        by_people, ruled = self._by_people(matrix), matrix.of_raters([RIGHT]).ratings
        settled, average = consensus(by_people, majority=self.majority), self.average_in(matrix.dimension)
        vote_standings = np.select(
            [settled.votes == 1, settled.support == settled.votes, settled.values == UNSETTLED],
            [Standing.SINGLE, Standing.UNANIMOUS, average or Standing.OPEN],
            average or Standing.MAJORITY,
        )
        values = looked_up(rows, by_people.rows.ids, settled.values, default=UNSETTLED)
        standings = looked_up(rows, by_people.rows.ids, vote_standings, default=Standing.OPEN)
        is_waiting = ~np.isin(rows // ROWS_PER_UNIT, self.units[self._attendance.is_decided])
        values[is_waiting], standings[is_waiting] = UNSETTLED, Standing.WAITING
        values = looked_up(rows, ruled.units, ruled.values, default=values)
        is_ruled = np.isin(rows, ruled.units)
        with_rulings = np.where(is_ruled, Standing.RULING, standings)
        is_tied = _ties(matrix, rows // ROWS_PER_UNIT, values, is_ruled)
        values[is_tied], with_rulings[is_tied] = UNSETTLED, Standing.OPEN
        rulings, tied = self._rulings_by_row(matrix.dimension), set(rows[is_tied].tolist())
        gold = Gold(matrix, rows, items, values, with_rulings, standings, rulings, tied)
        return _with_averages(gold, by_people, average) if average else gold

    @cached_property
    def _votes(self) -> Votes:
        if self._only_items is None:
            return self.scope.votes
        stored = self.scope.stored_on(unit__item__in=self._only_items)
        return load_votes(self.scope.scenario, stored, self._only_items)

    @cached_property
    def _attendance(self) -> Attendance:
        return Attendance(self.scope.scenario, self.people, self._votes, self.units, self.items)

    @cached_property
    def _candidates(self) -> dict[int, Candidates]:
        """Maps each unit that has a ruling to its candidates."""
        by_item = candidates_by_item(self.task, item__in=self._item_set) if self.rulings else {}
        return {
            one.unit_id: tuple(by_item.get(item, ()))
            for one, item in zip(self.rulings, self._ruled_items.tolist(), strict=True)
        }

    @cached_property
    def _ruled_items(self) -> Integers:
        units = np.array([ruling.unit_id for ruling in self.rulings], dtype=np.int64)
        return looked_up(units, self.units, self.items, default=0)

    def _rulings_as_votes(self) -> Votes:
        units = np.array([ruling.unit_id for ruling in self.rulings], dtype=np.int64)
        answers = [Answer(ruling.value, self._candidates[ruling.unit_id]) for ruling in self.rulings]
        return Votes(units, self._ruled_items, np.full_like(units, RIGHT), np.arange(len(units)), answers)

    def _rulings_by_row(self, dimension: Dimension) -> dict[int, Ruling]:
        def row_of(ruling: Ruling) -> int:
            ids = [candidate.id for candidate in self._candidates[ruling.unit_id]]
            return ruling.unit_id * ROWS_PER_UNIT + (ids.index(ruling.candidate) if ruling.candidate else 0)

        return {row_of(ruling): ruling for ruling in self.rulings if ruling.dimension == dimension.id}


def _with_averages(gold: Gold, by_people: Ratings, average: Standing) -> Gold:
    points, is_averaged = gold.matrix.points(), gold.standings == average
    scores = np.where(gold.values == UNSETTLED, np.nan, points[gold.values])
    of_rows = averages(by_people, points, median=average == Standing.MEDIAN)
    scores[is_averaged] = of_rows[by_people.rows.ids.searchsorted(gold.rows[is_averaged])]
    return replace(gold, values=nearest_points(scores, points), scores=scores)


def _ties_by_ballot(gold: Gold, ballots: Integers, width: int, places: Integers, right: Integers) -> Booleans:
    """Marks the votes whose right answer is a forbidden tie, in the gold set without the rater's own votes.

    A ballot is a unit times `width` plus a rater. Each gets a copy of its unit's rows, since a candidate that
    the rater left out can hold a bucket too.
    """
    ids, ballot = numbered(ballots)
    starts, stops = (gold.rows.searchsorted((ids // width + step) * ROWS_PER_UNIT) for step in (0, 1))
    sizes = stops - starts
    shifts = sizes.cumsum() - stops
    of_copy = np.repeat(np.arange(len(ids)), sizes)
    copied, own = np.arange(len(of_copy)) - shifts[of_copy], places + shifts[ballot]
    values = gold.values[copied]
    values[own] = right
    return _ties(gold.matrix, of_copy, values, gold.standings[copied] == Standing.RULING)[own]


def _ties(matrix: Matrix, units: Integers, values: Integers, is_ruled: Booleans) -> Booleans:
    """Marks the rows whose value another candidate of the unit has too, if the dimension forbids that.

    A ruling keeps its value against candidates that only votes have placed.
    """
    if not matrix.dimension.forbids_ties:
        return np.zeros(len(units), dtype=bool)
    _pairs, pair = np.unique(units * (len(matrix.categories) + 1) + values - UNSETTLED, return_inverse=True)
    holders = np.where(is_ruled, np.bincount(pair, is_ruled)[pair], np.bincount(pair)[pair])
    return (holders > 1) & (values != UNSETTLED)
