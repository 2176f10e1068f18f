"""When each vote was decided, and how long it took."""

from typing import Any

import numpy as np
from django.db.models import BigIntegerField, Func
from django.db.models.functions import Coalesce
from django.utils.functional import cached_property

from evaluation.analysis.columns import columns_of_votes, integers
from evaluation.analysis.matrices import ROWS_PER_UNIT
from evaluation.analysis.scope import Scope
from evaluation.stats.arrays import Booleans, Integers, looked_up, numbered
from evaluation.stats.hints import FEWEST_DECISIONS
from evaluation.stats.ratings import Ratings
from evaluation.stats.trends import places_in_time


class _Milliseconds(Func):
    """A time as a positive number, which is much quicker to read than a date."""

    template = "CAST(EXTRACT(EPOCH FROM %(expressions)s) * 1000 AS BIGINT)"
    output_field = BigIntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "CAST(JULIANDAY(%(expressions)s) * 86400000 AS INTEGER)"
        return self.as_sql(compiler, connection, template=template)


class Timeline:
    """Imported votes have no time of decision. They come first, in the order of their items."""

    def __init__(self, scope: Scope) -> None:
        zero_if_null = (
            Coalesce(one, 0, output_field=BigIntegerField())
            for one in (_Milliseconds("decided_at"), "time_ms")
        )
        self.raters, is_done, columns = columns_of_votes(scope.stored, "unit", "pk", *zero_if_null)
        units, keys, moments, times = map(integers, columns)
        self.is_done, self.is_imported, self.times = is_done > 0, moments == 0, times * is_done
        self.ranks = np.empty_like(keys)
        self.ranks[np.lexsort((keys, moments))] = np.arange(len(keys))
        self._width = max(scope.raters, default=0) + 1
        self._keys = units * self._width + self.raters

    def of(self, ratings: Ratings, positions: Integers) -> tuple[Integers, Integers]:
        """Returns for each entry its place among its rater's decisions, and its milliseconds or 0."""
        wanted, last = ratings.units // ROWS_PER_UNIT * self._width + ratings.raters, len(self._keys)
        # A vote may have been cleared since the matrix was read.
        at = looked_up(wanted, self._keys, np.arange(last), default=last)
        units = numbered(ratings.units // ROWS_PER_UNIT)
        in_reading_order = numbered(positions * len(units.ids) + units.codes).codes
        in_time = len(units.ids) + np.append(self.ranks, last)[at]
        moments = np.where(np.append(self.is_imported, False)[at], in_reading_order, in_time)
        return places_in_time(ratings.columns.codes, moments), np.append(self.times, 0)[at]

    @cached_property
    def decisions(self) -> dict[int, int]:
        return self._count(self.is_done)

    @cached_property
    def imported(self) -> dict[int, int]:
        return self._count(self.is_imported)

    @cached_property
    def medians(self) -> dict[int, float]:
        """Maps the raters to their median time in milliseconds."""
        is_timed = self.times > 0
        (ids, codes), times = numbered(self.raters[is_timed]), self.times[is_timed]
        parts = np.split(times[np.argsort(codes, kind="stable")], np.bincount(codes).cumsum())
        return {rater: float(np.median(part)) for rater, part in zip(ids.tolist(), parts, strict=False)}

    @property
    def firm_medians(self) -> dict[int, float]:
        """Keeps the medians that rest on enough decisions for a hint."""
        timed = self._count(self.times > 0)
        return {rater: time for rater, time in self.medians.items() if timed[rater] >= FEWEST_DECISIONS}

    def _count(self, mask: Booleans) -> dict[int, int]:
        ids, codes = numbered(self.raters[mask])
        return dict(zip(ids.tolist(), np.bincount(codes).tolist(), strict=True))
