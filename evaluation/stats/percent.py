"""Percent agreement: the mean over units of the share of agreeing pairs, as in Fleiss (1971)."""

import numpy as np
from scipy import sparse

from evaluation.stats.figure import Figure, Reason
from evaluation.stats.jackknife import sums_by_item, with_interval
from evaluation.stats.ratings import Ratings


def percent(ratings: Ratings) -> Figure:
    units = ratings.pairable
    if not units.unit_count:
        return Figure(reason=Reason.NO_OVERLAP if len(ratings) else Reason.NO_VOTES)
    shares = units.agreeing_pairs / (units.votes * (units.votes - 1))
    sums = sums_by_item(units, sparse.csr_array(np.column_stack([shares, np.ones(len(shares))])))
    return with_interval(float(shares.mean()), sums, lambda rows: rows[:, 0] / rows[:, 1], bounds=(0, 1))
