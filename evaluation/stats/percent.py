"""Percent agreement: the mean over units of the share of agreeing pairs, as in Fleiss (1971)."""

import numpy as np

from evaluation.stats.figure import Figure, Reason
from evaluation.stats.jackknife import interval, membership
from evaluation.stats.ratings import Ratings


def percent(ratings: Ratings) -> Figure:
    units = ratings.pairable
    if not units.unit_count:
        return Figure(reason=Reason.NO_OVERLAP if len(ratings) else Reason.NO_VOTES)
    shares = units.agreeing_pairs / (units.votes * (units.votes - 1))
    belongs = membership(units)
    sums, counts = belongs @ shares, belongs @ np.ones(len(shares))
    left_out = (sums.sum() - sums) / np.maximum(1, counts.sum() - counts)
    return interval(float(shares.mean()), left_out, bounds=(0, 1))
