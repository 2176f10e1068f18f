"""Each rater's agreement with the others, against a computation that forms every pair."""

from itertools import combinations
from statistics import fmean

import numpy as np
import pytest
from scipy import stats

from benchmarks.rater_hints import DESIGNS, Design, pointed_out
from evaluation.stats import trends
from evaluation.stats.figure import Reason
from evaluation.stats.hints import much_faster
from evaluation.stats.peers import Peers, rows_alone
from evaluation.stats.ratings import Ratings
from evaluation.stats.trends import Run, joined, peer_agreements, places_in_time

PEERS = {10, 11, 12, 13}


def peers_of(votes, points=None):
    """`votes` maps a unit and a rater to a value. An item has three units."""
    (units, raters), values = np.array(list(votes)).T, np.array(list(votes.values()))
    return Peers(Ratings(units, units // 3, raters, values, 4), np.isin(raters, [*PEERS]), points)


def figures_of(peers, moments=None):
    places = places_in_time(peers.raters, peers.ratings.units if moments is None else moments)
    return peer_agreements(peers, places, peers.ratings.items)


@pytest.mark.parametrize("points", [None, np.array([-1, 0.1, 0.2, 7])], ids=["labels", "scale"])
def test_the_figures_are_those_of_all_pairs(points, monkeypatch):
    monkeypatch.setattr(trends, "RUN", 7)
    generator = np.random.default_rng(1)
    raters = [*PEERS, 20, 21]
    votes = {(u, r): generator.integers(4) for u in range(36) for r in raters if generator.random() < 0.55}
    moments = dict(zip(votes, generator.permutation(len(votes)), strict=True))
    peers = peers_of(votes, points)
    found = figures_of(peers, np.array(list(moments.values())))

    def score(a, b):
        return float(votes[a] == votes[b]) if points is None else abs(points[votes[a]] - points[votes[b]])

    def others(unit, rater):
        return [(unit, one) for one in PEERS - {rater} if (unit, one) in votes]

    def of_team(units, rater):
        return [score(a, b) for unit in units for a, b in combinations(others(unit, rater), 2)]

    def means(own):
        pairs = [(key, other) for key in own for other in others(*key)]
        team = [fmean(of_team([unit], rater) or of_team(range(36), rater)) for (unit, rater), _other in pairs]
        return (fmean(score(*pair) for pair in pairs), fmean(team)) if pairs else (None, None)

    for rater in raters:
        own = sorted((key for key in votes if key[1] == rater), key=moments.get)
        shared, result = [key for key in own if others(*key)], found[rater]
        assert (result.figure.value, result.team) == pytest.approx(means(own))
        runs = [own[start : start + 7] for start in range(0, len(own), 7)]
        assert [(run.decisions, run.own, run.team) for run in result.trend] == [
            pytest.approx((len(run), *means(run))) for run in runs
        ]
        assert joined(result.trend)[2:] == pytest.approx(means(own))
        items = {unit // 3 for unit, _rater in shared}
        left_out = [means([key for key in own if key[0] // 3 != item])[0] for item in items]
        margin = stats.t.ppf(0.975, len(items) - 1) * np.sqrt((len(items) - 1) * np.var(left_out))
        assert result.figure.ci == pytest.approx((max(0, means(own)[0] - margin), means(own)[0] + margin))
        alone = {key[0] for key in shared if all(votes[key] != votes[other] for other in others(*key))}
        assert (result.shared, result.alone, {*rows_alone(peers, rater)}) == (len(shared), len(alone), alone)


def test_two_people_have_no_team_and_full_agreement_has_an_interval():
    found = figures_of(
        peers_of({(unit, rater): unit % 2 for unit in range(10) for rater in (10, 11)} | {(99, 12): 0})
    )
    assert found[10].trend == [Run(10, 10, 1.0, None)]
    assert found[10].figure.ci == pytest.approx((0.7225, 1), abs=1e-4)
    assert (found[12].figure.reason, found[12].trend) == (Reason.NO_OVERLAP, [Run(1, 0, None, None)])


def test_the_units_on_which_the_others_are_united_come_first():
    answers = {0: (0, 1, 2, 3), 1: (0, 1), 2: (0, 1, 1, 1), 3: (0, 0, 1), 4: (0, 2, 2)}
    votes = {(unit, 10 + n): value for unit, values in answers.items() for n, value in enumerate(values)}
    assert rows_alone(peers_of(votes), 10).tolist() == [2, 4, 1, 0]


def test_speed_is_compared_with_at_least_two_others_who_count():
    assert much_faster({1: 1000, 2: 3000, 3: 3200, 4: 500}, {1, 2, 3}) == {1: 3100, 4: 3000}
    assert much_faster({1: 1000, 2: 9000, 3: 9000}, {1, 2}) == {}


@pytest.mark.parametrize("design", [Design(7), Design(7, is_scale=True), Design(12, 3000, 1, 3)])
def test_each_careless_rater_gets_their_hint_and_nobody_else_gets_one(design):
    found = pointed_out(design, ["guesses", "tires", "repeats", "rushes"], np.random.default_rng(1))
    assert found == [{"chance"}, {"drifts"}, {"one answer"}, {"fast"}] + [set()] * (design.raters - 4)


def test_the_answers_of_honest_raters_rarely_get_a_hint():
    """No rule is free of false alarms. The benchmark measures their rates."""
    generator = np.random.default_rng(2)
    studies = [pointed_out(design, (), generator) for design in DESIGNS.values() for _study in range(3)]
    assert sum(bool(set().union(*study) - {"fast"}) for study in studies) <= 1
