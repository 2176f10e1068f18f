"""Finds the raters whose work deserves a look. docs/reference/raters.md has the rules and their error rates.

A hint needs a large effect and a one-sided t-test over stretches of the rater's work. A stretch keeps an item
whole, because the spans of one conversation are hard or easy together.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import special

from evaluation.stats.arrays import Booleans, Floats, Integers, numbered, ratio, sums_by
from evaluation.stats.peers import Peers

# The level of each test, before it is divided by the number of raters and dimensions.
LEVEL = 0.01
STRETCHES, FEWEST_STRETCHES = 40, 10
FEWEST_DECISIONS, FEWEST_FOR_DRIFT = 20, 100
TIMES_AS_FAST = 3
ONE_ANSWER_FROM = 0.98
# These two are on the scale of kappa, on which 0 is chance and 1 is full agreement.
NEAR_CHANCE, SMALLEST_FALL = 0.2, 0.15
# The shares of a rater's work after which a fall is looked for.
CUTS = (0.25, 0.5, 0.75)
# Only in a small team can one rater's drift pass for another's.
SMALL_TEAM = 10


class OneAnswer(NamedTuple):
    value: int
    share: float
    share_of_others: float


@dataclass
class Hints:
    """The keys are the raters' ids."""

    near_chance: set[int] = field(default_factory=set)
    one_answer: dict[int, OneAnswer] = field(default_factory=dict)
    # The number of decisions before the fall.
    drifts: dict[int, int] = field(default_factory=dict)
    # Those whose agreement fell, if the votes do not show who changed.
    fell_together: set[int] = field(default_factory=set)


class Work(NamedTuple):
    """For each vote: its place among its rater's decisions, and the milliseconds that it took or 0."""

    places: Integers
    times: Integers
    # For each rater, in the order of their ids.
    failed_checks: Integers


def much_faster(medians: dict[int, float], peers: set[int]) -> dict[int, float]:
    """Maps those who are much faster to the median of the other peers' median times."""
    ranked = sorted((time, rater) for rater, time in medians.items() if rater in peers)
    places = {rater: place for place, (_time, rater) in enumerate(ranked)}
    found = {}
    for rater, time in medians.items():
        if (others := len(ranked) - (rater in places)) >= 2:
            own = places.get(rater, len(ranked))
            usual = sum(ranked[at + (at >= own)][0] for at in ((others - 1) // 2, others // 2)) / 2
            if time * TIMES_AS_FAST < usual:
                found[rater] = usual
    return found


def hints_on(peers: Peers, work: Work, dimensions: int = 1) -> Hints:
    hints, ids = Hints(), peers.ratings.columns.ids
    if len(ids) < 2 or not peers.is_peer.any():
        return hints
    stretches = _Stretches(peers, work.places, LEVEL / len(ids) / dimensions)
    # Whoever is found leaves the peers, so that the next rule compares the rest with careful raters.
    is_near_chance = _near_chance(peers, stretches)
    peers = peers.without(is_near_chance)
    one_answer = _one_answer(peers, stretches)
    has_one_answer = np.isin(np.arange(len(ids)), list(one_answer))
    peers = peers.without(has_one_answer)
    drifts, fell = _drifts(peers, stretches, work, ~is_near_chance & ~has_one_answer)
    hints.near_chance = {*ids[is_near_chance & ~has_one_answer].tolist()}
    hints.one_answer = {int(ids[at]): one for at, one in one_answer.items()}
    hints.drifts = {int(ids[at]): cut for at, cut in drifts.items()}
    hints.fell_together = set() if drifts else {*ids[fell].tolist()}
    return hints


class _Mean(NamedTuple):
    """For each rater: a mean, its variance, and the number of stretches behind it."""

    value: Floats
    variance: Floats
    size: Floats

    def less(self, other: "_Mean") -> "_Mean":
        """Takes the smaller size for the degrees of freedom, which errs on the side of no hint."""
        size = np.minimum(self.size, other.size)
        return _Mean(self.value - other.value, self.variance + other.variance, size)

    def is_above_zero(self, level: float) -> Booleans:
        quantile = special.stdtrit(np.maximum(self.size - 1, 1), 1 - level)
        return self.value > quantile * np.sqrt(self.variance)


class _Stretches:
    """Cuts each rater's decisions into stretches in time order. Its tables are raters by stretches."""

    def __init__(self, peers: Peers, places: Integers, level: float) -> None:
        self.level, raters = level, peers.raters
        self.decisions = np.zeros(len(peers.ratings.columns.ids), dtype=np.int64)
        np.maximum.at(self.decisions, raters, places + 1)
        visits = numbered(peers.ratings.items * len(self.decisions) + raters)
        starts = np.full(len(visits.ids), len(places))
        np.minimum.at(starts, visits.codes, places)
        self.cells = raters * STRETCHES + starts[visits.codes] * STRETCHES // self.decisions[raters]
        # A few long conversations may be cut where the team's votes on the same rows show their difficulty.
        are_few = (self.sums(peers.others > 0) > 0).sum(axis=1) < 2 * FEWEST_STRETCHES
        is_cut = are_few & (sums_by(raters, peers.others > 1) > sums_by(raters, peers.others == 1))
        evenly = raters * STRETCHES + places * STRETCHES // self.decisions[raters]
        self.cells = np.where(is_cut[raters], evenly, self.cells)

    def sums(self, numbers: Floats | Booleans) -> Floats:
        return sums_by(self.cells, numbers, len(self.decisions) * STRETCHES).reshape(-1, STRETCHES)

    def of_shared(self, peers: Peers, *numbers: Floats) -> list[Floats]:
        """Returns the table of the votes that have others beside them, and then their sums of the numbers."""
        is_shared = peers.others > 0
        return [self.sums(is_shared), *(self.sums(np.where(is_shared, one, 0)) for one in numbers)]


def _mean(sums: Floats, votes: Floats) -> _Mean:
    total, size = votes.sum(axis=1), (votes > 0).sum(axis=1).astype(float)
    value = ratio(sums.sum(axis=1), total)
    squares = ((sums - value[:, None] * votes) ** 2).sum(axis=1)
    return _Mean(value, ratio(size * squares, (size - 1) * total**2), size)


def _usual_chance(peers: Peers) -> Floats:
    """Returns for each rater the distance that the others would have among themselves by chance."""
    sums = sums_by(peers.raters, np.nan_to_num(peers.by_chance) * peers.is_peer)
    votes = sums_by(peers.raters, peers.is_peer)
    return ratio(sums.sum() - sums, votes.sum() - votes)


def _near_chance(peers: Peers, stretches: _Stretches) -> Booleans:
    own = ratio(peers.distances, peers.others)
    votes, own, team, chance = stretches.of_shared(peers, own, peers.team, peers.by_chance)
    own_chance = ratio(chance.sum(axis=1), votes.sum(axis=1))
    own_kappa = ratio(chance - own, np.broadcast_to(own_chance[:, None], own.shape))
    team_kappa = votes - ratio(team, np.broadcast_to(_usual_chance(peers)[:, None], own.shape))
    gap, of_rater, of_team = (_mean(one, votes) for one in (team_kappa - own_kappa, own_kappa, team_kappa))
    return (
        (votes.sum(axis=1) >= FEWEST_DECISIONS)
        & (gap.size >= FEWEST_STRETCHES)
        & (of_rater.value < np.minimum(NEAR_CHANCE, of_team.value / 3))
        & (of_team.value >= NEAR_CHANCE)
        & gap.is_above_zero(stretches.level)
    )


def _one_answer(peers: Peers, stretches: _Stretches) -> dict[int, OneAnswer]:
    ratings, raters = peers.ratings, peers.raters
    keys, codes = numbered(raters * ratings.categories + ratings.values)
    owners, values = np.divmod(keys, ratings.categories)
    shares = np.bincount(codes) / np.bincount(raters)[owners]
    is_found = (shares >= ONE_ANSWER_FROM) & (stretches.decisions[owners] >= FEWEST_DECISIONS)
    found, votes = {}, stretches.sums(np.ones(len(ratings)))
    for value in np.unique(values[is_found]).tolist():
        is_given = ratings.values == value
        given, cast = (sums_by(raters, one) for one in (is_given & peers.is_peer, peers.is_peer))
        anywhere = ratio(given.sum() - given, cast.sum() - cast)[raters]
        of_others = np.where(peers.others > 0, ratio(peers.among_others(is_given), peers.others), anywhere)
        own, others = stretches.sums(is_given), stretches.sums(of_others)
        # The others must give another answer more than four times as often.
        gap = _mean((votes - others) - 4 * (votes - own), votes)
        is_clear = (gap.size >= FEWEST_STRETCHES) & gap.is_above_zero(stretches.level)
        usual = _mean(others, votes).value
        for at in np.flatnonzero(is_found & (values == value) & is_clear[owners]).tolist():
            found[int(owners[at])] = OneAnswer(value, float(shares[at]), float(usual[owners[at]]))
    return found


class _Falls(NamedTuple):
    """For each rater, the largest clear fall on the scale of kappa, or 0, and the decisions before it."""

    size: Floats
    cut: Integers


def _falls(peers: Peers, stretches: _Stretches) -> tuple[_Falls, _Falls]:
    """Returns the falls of the raters' own agreement, and those by which it fell more than the team's."""
    votes, own, team = stretches.of_shared(peers, ratio(peers.distances, peers.others), peers.team)
    chance, raters = _usual_chance(peers), len(votes)
    found = [_Falls(np.zeros(raters), np.zeros(raters, dtype=np.int64)) for _kind in range(2)]
    for cut in CUTS:
        is_late = np.arange(STRETCHES) >= cut * STRETCHES
        is_clear = votes.sum(axis=1) >= FEWEST_FOR_DRIFT
        for falls, sums in zip(found, (own, own - team), strict=True):
            rise = _mean(sums * is_late, votes * is_late).less(_mean(sums * ~is_late, votes * ~is_late))
            size = ratio(rise.value, chance)
            is_clear &= (size >= SMALLEST_FALL) & (rise.size >= FEWEST_STRETCHES / 2)
            is_clear &= rise.is_above_zero(stretches.level / len(CUTS))
            is_larger = is_clear & (size > falls.size)
            falls.size[is_larger] = size[is_larger]
            falls.cut[is_larger] = (stretches.decisions * cut)[is_larger]
    return found[0], found[1]


def _drifts(
    peers: Peers, stretches: _Stretches, work: Work, is_open: Booleans
) -> tuple[dict[int, int], Booleans]:
    """Returns who drifts after how many decisions, and whose agreement fell for whatever reason."""
    own, beyond_team = _falls(peers, stretches)
    fell, team = is_open & (own.size > 0), np.flatnonzero(sums_by(peers.raters, peers.is_peer))
    sizes, found = beyond_team.size * is_open, {}
    while sizes.any():
        worst = int(sizes.argmax())
        found[worst], sizes[worst] = int(beyond_team.cut[worst]), 0
        if sizes.any() and len(team) <= SMALL_TEAM:
            peers = peers.without(np.arange(len(sizes)) == worst)
            sizes *= _falls(peers, stretches)[0].size > 0
    if len(team) == 2 and fell[team].any():
        cuts = np.where(fell, own.cut, own.cut[team].max())
        if (changed := _who_changed(peers, work, team, cuts)) is not None:
            found[changed] = int(cuts[changed])
    return found, fell


def _who_changed(peers: Peers, work: Work, pair: Integers, cuts: Integers) -> int | None:
    """Two people's agreement falls for both alike, so only their own pace, answers and checks can tell."""
    speed_ups, shifts, fewest = np.full(2, np.nan), np.zeros(2), len(work.places)
    for side, rater in enumerate(pair):
        is_own, is_late = peers.raters == rater, work.places >= cuts[rater]
        halves = is_own & ~is_late, is_own & is_late
        if not (fewest := min(fewest, *(int(half.sum()) for half in halves))):
            return None
        times = [work.times[half & (work.times > 0)] for half in halves]
        if min(map(len, times)) >= FEWEST_DECISIONS:
            speed_ups[side] = np.median(times[0]) / np.median(times[1])
        early, late = (
            np.bincount(peers.ratings.values[half], minlength=peers.ratings.categories) / half.sum()
            for half in halves
        )
        shifts[side] = np.abs(early - late).sum() / 2
    failed, noise = work.failed_checks[pair], max(0.06, 1.5 / np.sqrt(fewest))
    has_signs = (
        (speed_ups >= 1.5 * np.maximum(1, speed_ups[::-1]))
        | (shifts >= noise + 1.25 * shifts[::-1])
        | (failed >= 3 + 2 * failed[::-1])
    )
    return int(pair[has_signs][0]) if has_signs.sum() == 1 else None
