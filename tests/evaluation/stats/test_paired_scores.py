"""Holds the scores of prompts against a plain computation that leaves out each group in turn."""

import numpy as np
import pytest
from scipy import stats

from evaluation.stats.accuracy import NO_ANSWER
from evaluation.stats.figure import Figure, Reason
from evaluation.stats.paired_scores import common_rows, on_a_scale, on_categories
from evaluation.stats.wilson import wilson
from tests.evaluation.stats.matrices import seeds
from tests.evaluation.stats.test_shares import assert_is_the_jackknife, simulated_items, slow_f1

# Every set of two labels, the empty one too.
SETS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


def simulated_models(seed):
    generator, groups = simulated_items(seed)
    truth = generator.integers(4, size=60)
    guesses = generator.integers(NO_ANSWER, 4, size=(3, 60))
    return truth, list(np.where(generator.random((3, 60)) < [[0.2], [0.8], [0.5]], truth, guesses)), groups


@seeds
@pytest.mark.parametrize("sets", [None, SETS])
def test_labels(seed, sets):
    truth, answers, groups = simulated_models(seed)
    # The last row is for a failure, which chooses no label.
    chosen = np.vstack([np.eye(4) if sets is None else sets, [0] * (4 if sets is None else 2)]) > 0
    best = max(answers, key=lambda given: (given == truth).sum())

    def check(given, found):
        right, behind = given == truth, (best == truth) * 1.0 - (given == truth)
        assert_is_the_jackknife(found.score, lambda kept: right[kept].mean(), groups, (0, 1))
        assert_is_the_jackknife(found.behind_best, lambda kept: behind[kept].mean(), groups, (-1, 1))
        assert_is_the_jackknife(
            found.macro_f1, lambda kept: slow_f1(chosen[truth[kept]], chosen[given[kept]]), groups, (0, 1)
        )

    for pair in zip(answers, on_categories(truth, answers, groups, sets), strict=True):
        check(*pair)


def test_a_failure_on_a_scale_is_the_largest_error_that_the_unit_allows():
    truth, points = np.array([1, 3, 4.5, 5]), np.arange(1.0, 6)
    answers = [np.full(4, NO_ANSWER), np.array([0, 1, 4, 4])]
    failing, good = on_a_scale(truth, answers, np.arange(4), points)
    assert (failing.score.value, good.score.value) == ((4 + 2 + 3.5 + 4) / 4, 1.5 / 4)
    paired = stats.ttest_rel([4, 2, 3.5, 4], [0, 1, 0.5, 0]).confidence_interval()
    assert failing.behind_best.ci == pytest.approx((paired.low, min(4, paired.high)))
    assert (failing.is_worse, good.is_worse, good.behind_best) == (True, False, Figure(0, (0, 0)))


@pytest.mark.parametrize(("given", "right"), [([0, 1] * 6, 12), ([1, 0] * 6, 0), ([0] * 12, 6)])
def test_an_accuracy_never_has_an_interval_of_no_width(given, right):
    [found] = on_categories(np.array([0, 1] * 6), [np.array(given)], np.arange(12) // 2)
    expected = stats.binomtest(right, 12).proportion_ci(method="wilson")
    assert found.score.ci == wilson(right / 12, 12) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("items", [2, 5, 6])
def test_the_same_lead_in_every_item_tells_two_apart_only_if_the_sign_test_does(items):
    truth, groups = np.zeros(3 * items, dtype=int), np.arange(3 * items) // 3
    answers = [truth, np.tile([0, 0, 1], items)]
    for _best, other in (
        on_categories(truth, answers, groups),
        on_a_scale(truth.astype(float), answers, groups, np.arange(2.0)),
    ):
        assert other.is_worse == (stats.binomtest(items, items).pvalue < 0.05) == (items == 6)


def test_one_item_gives_no_interval_and_tells_nothing_apart():
    truth = np.array([0, 1, 1])
    right, wrong = on_categories(truth, [truth, 1 - truth], np.zeros(3, dtype=int))
    assert (right.score, wrong.is_worse) == (Figure(1, reason=Reason.ONE_ITEM), False)


@pytest.mark.parametrize(
    ("reached", "rows", "takes_part"),
    [
        (["111111", "111100"], "111100", [True, True]),
        (["100000", "111111", "000000"], "111111", [False, True, False]),
        (["111111", "111100", "000111"], "111100", [True, True, False]),
        (["000000"], "000000", [False]),
    ],
)
def test_a_run_that_has_hardly_begun_is_left_out(reached, rows, takes_part):
    found, taking_part = common_rows([np.array([*one]) == "1" for one in reached])
    assert ("".join(map(str, found * 1)), taking_part) == (rows, takes_part)
