from collections import Counter

import numpy as np
import pytest

from evaluation.stats.consensus import UNSETTLED, consensus, consensus_of_the_others
from evaluation.stats.ratings import Ratings


def by_counting(values, majority):
    value, support = Counter(values).most_common(1)[0] if values else (UNSETTLED, 0)
    return value if (support > len(values) / 2 if majority else support == len(values)) else UNSETTLED


@pytest.mark.parametrize("majority", [True, False])
def test_it_equals_counting_each_unit_with_and_without_each_vote(majority):
    generator = np.random.default_rng(5)
    units, raters = np.nonzero(generator.random((400, 6)) < 0.55)
    values = generator.choice(4, len(units), p=[0.5, 0.3, 0.1, 0.1])
    table = Ratings(7 * units, units, raters, values, categories=4)
    assert consensus(table, majority=majority).values.tolist() == [
        by_counting(values[units == unit].tolist(), majority) for unit in np.unique(units)
    ]
    assert consensus_of_the_others(table, majority=majority).values.tolist() == [
        by_counting(values[(units == unit) & (raters != rater)].tolist(), majority)
        for unit, rater in zip(units, raters, strict=True)
    ]
