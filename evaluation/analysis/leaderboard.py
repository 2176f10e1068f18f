"""Ranks the sources of one dimension, and tests their differences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.matrices import Matrix
from evaluation.analysis.scope import Scope
from evaluation.analysis.sources import duels_between_sources, ratings_of_sources
from evaluation.stats.arrays import Integers, numbered
from evaluation.stats.bradley_terry import Strength, strengths_and_left_out
from evaluation.stats.differences import (
    MOST_COMPARED,
    Difference,
    LeftOut,
    best_first,
    differences,
    left_out_means,
    rank_ranges,
)
from evaluation.stats.means import Mean, means_by
from scenarios.tasktypes import TaskType


class Standing(NamedTuple):
    name: str
    score: Mean | Strength
    # The best and the worst rank that the tests leave possible.
    rank: tuple[int, int]


@dataclass(frozen=True)
class Leaderboard:
    # The best comes first.
    standings: Sequence[Standing] = ()
    # Their `a` and `b` are indices into `standings`.
    differences: Sequence[Difference] = ()
    # How many clusters the scores are based on. An item without a cluster is its own.
    clusters: int = 0
    # Whether any two of those items share a cluster.
    is_clustered: bool = False
    # Whether some votes count for nothing, because their item or candidate has no source.
    lacks_sources: bool = False

    @property
    def is_too_large(self) -> bool:
        return len(self.standings) > MOST_COMPARED

    def names_of(self, difference: Difference) -> tuple[str, str]:
        return self.standings[difference.a].name, self.standings[difference.b].name


def ranks_sources(task: TaskType) -> bool:
    return task.has_candidates or task.dimensions()[0].is_scale


def leaderboard_in(scope: Scope, agreement: Agreement) -> Leaderboard:
    """Computes it once for each of the scope's dimensions. The report has it in a table and in words."""
    boards = scope.once(_no_boards)
    if agreement.dimension.id not in boards:
        boards[agreement.dimension.id] = leaderboard_of(scope, agreement.matrix)
    return boards[agreement.dimension.id]


def _no_boards(scope: Scope) -> dict[str, Leaderboard]:
    return {}


def leaderboard_of(scope: Scope, matrix: Matrix) -> Leaderboard:
    scores: Sequence[Mean | Strength]
    if scope.task.has_candidates:
        found, duels = duels_between_sources(scope, matrix)
        strengths, left_out = strengths_and_left_out(duels, len(found.names) if len(duels.score) else 0)
        scores = [replace(one, figure=scope.clustering.explained(one.figure)) for one in strengths]
        clusters, leads = duels.items, duels.leads(len(scores))
    else:
        found, points = ratings_of_sources(scope, matrix), matrix.points()
        known, bounds = found.ratings, (float(points[0]), float(points[-1]))
        numbers, clusters = points[known.values], known.clusters
        scores = list(means_by(found.sources, numbers, known.items, bounds, known.clustering).values())
        left_out, leads = left_out_means(found.sources, numbers, clusters, bounds)
    standings, tested = _ranked(found.names, scores, left_out, leads)
    is_clustered = _count(found.ratings.clusters) < _count(found.ratings.items)
    return Leaderboard(standings, tested, _count(clusters), is_clustered, found.lacks_sources)


def _ranked(
    names: Sequence[str], scores: Sequence[Mean | Strength], left_out: LeftOut | None, leads: Integers | None
) -> tuple[list[Standing], list[Difference]]:
    order = best_first([one.figure for one in scores], leads)
    leads = None if leads is None else leads[order][:, order]
    tested = differences([scores[source].figure for source in order], left_out and left_out.of(order), leads)
    ranks = zip(order, rank_ranges(len(order), tested), strict=True)
    return [Standing(names[source], scores[source], rank) for source, rank in ranks], tested


def _count(ids: Integers) -> int:
    return len(numbered(ids).ids)
