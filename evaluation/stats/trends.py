"""Each rater's agreement with the other people, overall and over time. On a scale it is the mean distance."""

from typing import NamedTuple

import numpy as np

from evaluation.stats.arrays import Floats, Integers, numbered, ratio, sums_by
from evaluation.stats.figure import Figure, Reason
from evaluation.stats.jackknife import groups_of_items, interval, remaining
from evaluation.stats.peers import Peers
from evaluation.stats.wilson import wilson

RUN = 200


class Run(NamedTuple):
    decisions: int
    # The number of the others' votes that the decisions are compared with.
    compared: int
    own: float | None
    team: float | None


class PeerAgreement(NamedTuple):
    """How one rater agrees with the others."""

    figure: Figure
    # How the others agree among themselves on the same rows.
    team: float | None
    # The rows that another person has voted on, and those of them on which the rater stands alone.
    shared: int
    alone: int
    trend: list[Run]


def places_in_time(raters: Integers, moments: Integers) -> Integers:
    """Numbers each rater's decisions from 0. The entries of one decision have the same moment."""
    if not len(raters):
        return raters
    keys, codes = numbered(raters * (int(moments.max()) + 1) + moments)
    owners = keys // (int(moments.max()) + 1)
    sizes = np.bincount(owners)
    return (np.arange(len(keys)) - (sizes.cumsum() - sizes)[owners])[codes]


def peer_agreements(peers: Peers, places: Integers, clusters: Integers) -> dict[int, PeerAgreement]:
    """Maps each rater who has voted to their figures. `clusters` are what the jackknife leaves out."""
    if not len(peers.ratings):
        return {}
    order = np.argsort(peers.raters, kind="stable")
    of_raters = np.split(order, np.bincount(peers.raters).cumsum()[:-1])
    return {
        rater: _peer_agreement(peers, votes, places[votes], clusters[votes])
        for rater, votes in zip(peers.ratings.columns.ids.tolist(), of_raters, strict=True)
    }


def _peer_agreement(peers: Peers, votes: Integers, places: Integers, clusters: Integers) -> PeerAgreement:
    others, own, team = peers.others[votes], peers.distances[votes], peers.team[votes]
    is_shared = others > 0
    team = np.where(is_shared, team * others, 0)
    if peers.points is None:
        own, team = others - own, others - team
    runs, decisions = places // RUN, int(places.max()) + 1
    compared = sums_by(runs, others)
    lines = (ratio(sums_by(runs, one), compared) for one in (own, team))
    trend = [
        Run(min(RUN, decisions - RUN * number), int(size), _known(of_rater), _known(of_team))
        for number, (size, of_rater, of_team) in enumerate(zip(compared, *lines, strict=True))
    ]
    if not is_shared.any():
        return PeerAgreement(Figure(reason=Reason.NO_OVERLAP), None, 0, 0, trend)
    figure = _figure(own[is_shared], others[is_shared], clusters[is_shared], peers.points)
    alone = int(peers.is_alone[votes].sum())
    return PeerAgreement(figure, _known(team.sum() / others.sum()), int(is_shared.sum()), alone, trend)


def _figure(sums: Floats, others: Floats, clusters: Integers, points: Floats | None) -> Figure:
    groups = groups_of_items(clusters)
    means = ratio(remaining(sums_by(groups, sums)), remaining(sums_by(groups, others)))
    value = float(means[0])
    figure = interval(value, means[1:], (0, 1 if points is None else float(points[-1] - points[0])))
    if points is None and figure.ci and figure.ci[1] - figure.ci[0] < 1e-9:
        return Figure(value, wilson(value, len(sums)))
    return figure


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def joined(runs: list[Run]) -> Run:
    """Returns the one run that these runs make together."""
    compared = sum(run.compared for run in runs)

    def mean(values: list[float | None]) -> float | None:
        parts = [one * run.compared for one, run in zip(values, runs, strict=True) if one is not None]
        return sum(parts) / compared if parts else None

    own, team = mean([run.own for run in runs]), mean([run.team for run in runs])
    return Run(sum(run.decisions for run in runs), compared, own, team)
