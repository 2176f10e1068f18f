"""Compares each vote with the other people's votes on its row, without forming the pairs.

Two answers have the distance 0 if they are equal and else 1. On a scale, it is the difference of the scores.
"""

from dataclasses import dataclass, replace

import numpy as np

from evaluation.stats.arrays import Booleans, Floats, Integers, numbered, ratio, sums_by
from evaluation.stats.caching import cached_property
from evaluation.stats.ratings import Ratings

# The items are cut into this many parts, so that the team's figure follows the difficulty of the material.
PARTS = 10
FEWEST_PAIRS_IN_A_PART = 30
# Rounding to these decimals removes the error of long running sums.
DECIMALS = 6


@dataclass(frozen=True)
class Peers:
    """Each array has an entry for each vote. "The others" are the peers apart from the vote's own rater."""

    ratings: Ratings
    is_peer: Booleans
    # The scale's points in ascending order, or None if the answers are not on a scale.
    points: Floats | None = None
    # The position of the vote's item in the study. By default, the items' numbers have that order.
    positions: Integers | None = None

    @property
    def raters(self) -> Integers:
        """Each vote's rater, counted from 0."""
        return self.ratings.columns.codes

    def without(self, raters: Booleans) -> "Peers":
        """Takes raters out of the peers. Their own votes are still compared."""
        is_peer = self.is_peer & ~raters[self.raters]
        return self if (is_peer == self.is_peer).all() else replace(self, is_peer=is_peer)

    @cached_property
    def others(self) -> Floats:
        """How many of the others voted on the row."""
        return self.among_others(self.is_peer)

    @cached_property
    def distances(self) -> Floats:
        """The sum of the distances to their votes."""
        return self._distances_within(self.ratings.rows.codes, self.points)

    @cached_property
    def is_alone(self) -> Booleans:
        """Whether others voted on the row, and none of them gave this answer."""
        unequal = self.distances
        if self.points is not None:
            unequal = self._distances_within(self.ratings.rows.codes, None)
        return (self.others > 0) & (unequal == self.others)

    @cached_property
    def team_on_the_row(self) -> Floats:
        """The mean distance between two of the others on the row, or NaN if it has fewer than two."""
        sums = self.among_others(self.distances) - self.distances * self.is_peer
        return ratio(sums.round(DECIMALS), self.others * (self.others - 1))

    @cached_property
    def team(self) -> Floats:
        """Like `team_on_the_row`. Where that is NaN, it covers the row's part of the study, or all rows."""
        team = self.team_on_the_row
        if not (np.isnan(team) & (self.others > 0)).any():
            return team
        items = numbered(self.ratings.items if self.positions is None else self.positions)
        parts = items.codes * PARTS // len(items.ids)
        sums, pairs = (self._of_other_pairs(parts, one) for one in (self.distances, self.others))
        overall = ratio(sums.sum(axis=1, keepdims=True), pairs.sum(axis=1, keepdims=True))
        nearby = np.where(pairs >= 2 * FEWEST_PAIRS_IN_A_PART, ratio(sums, pairs), overall)
        return np.where(np.isnan(team), nearby[self.raters, parts], team)

    @cached_property
    def by_chance(self) -> Floats:
        """The mean distance to the others' votes on any row, which is what a blind answer would get."""
        everyone = self._distances_within(np.zeros_like(self.raters), self.points)
        own = self._distances_within(self.raters, self.points)
        votes = self.is_peer.sum() - sums_by(self.raters, self.is_peer)
        return ratio(everyone - own, votes[self.raters])

    def among_others(self, numbers: Floats | Booleans) -> Floats:
        """Sums the numbers of the others' votes on the row."""
        rows, counted = self.ratings.rows.codes, numbers * self.is_peer
        return sums_by(rows, counted)[rows] - counted

    def _of_other_pairs(self, parts: Integers, numbers: Floats) -> Floats:
        """Sums over the ordered pairs of peers that leave a rater out. The result is raters by parts."""
        size = len(self.ratings.columns.ids) * PARTS
        own = sums_by(self.raters * PARTS + parts, numbers * self.is_peer, size).reshape(-1, PARTS)
        return (own.sum(axis=0) - 2 * own).round(DECIMALS)

    def _distances_within(self, groups: Integers, points: Floats | None) -> Floats:
        """Sums each vote's distances to the peers' votes in its group."""
        keys, codes = numbered(groups * self.ratings.categories + self.ratings.values)
        group, value = np.divmod(keys, max(1, self.ratings.categories))
        votes = sums_by(codes, self.is_peer)
        if points is None:
            return (sums_by(group, votes)[group] - votes)[codes]

        def below_less_above(numbers: Floats) -> Floats:
            totals = sums_by(group, numbers)
            below = numbers.cumsum() - numbers - (totals.cumsum() - totals)[group]
            return below - (totals[group] - below - numbers)

        scores = (points - points[0])[value]
        return (scores * below_less_above(votes) - below_less_above(votes * scores)).round(DECIMALS)[codes]


def rows_alone(peers: Peers, rater: int) -> Integers:
    """Returns the rows on which nobody shares the rater's answer, with the clearest cases first."""
    votes = np.flatnonzero(peers.is_alone & (peers.ratings.raters == rater))
    distance = peers.distances[votes] / peers.others[votes]
    # A single other vote says less than several equal ones.
    spread = np.where(peers.others[votes] > 1, peers.team_on_the_row[votes], distance / 2)
    rows = peers.ratings.units[votes]
    return rows[np.lexsort((rows, -peers.others[votes], (spread - distance).round(DECIMALS)))]
