"""Holds the estimates against their formulas, against ppi-python, and against simulated studies."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from benchmarks.estimate_coverage import DESIGNS, coverage
from evaluation.stats.corpus import Sums, difference, estimate, half_width_at
from evaluation.stats.figure import Figure, Reason

CORPUS = 60


def sums_of(people, model=None, units=None, rated=None, *, first=0, model_mean=0.4, corpus=CORPUS):
    units = np.ones(len(people)) if units is None else np.array(units, dtype=float)
    rated = units if rated is None else np.array(rated, dtype=float)
    sums = Sums(first + np.arange(len(people)), units, rated, np.array(people, dtype=float), corpus)
    return sums if model is None else replace(sums, model=np.array(model, dtype=float), model_mean=model_mean)


def random_sums(seed, share=0.3, **options):
    generator = np.random.default_rng(seed)
    units = generator.integers(2, 9, 12)
    rated = units - generator.integers(0, 2, 12)
    people = generator.binomial(rated, share)
    model = generator.binomial(people, 0.8) + generator.binomial(units - people, share / 3)
    return sums_of(people, model, units, rated, **options)


def refitted(sums, without=None):
    """Returns the people's figure, the corrected one and the weight, by the definition and exactly."""
    columns = zip(sums.items, sums.people, sums.rated, sums.model, sums.units, strict=True)
    rows = [[*map(Fraction, row)] for item, *row in columns if item != without]
    total_y, total_k, total_f, total_m = map(sum, zip(*rows, strict=True))
    people, model = total_y / total_k, total_f / total_m
    above = sum((y - people * k) * (f - model * m) for y, k, f, m in rows)
    below = sum((f - model * m) ** 2 for _y, _k, f, m in rows)
    weight = min(1, max(0, above / below)) if below else 0
    return np.array([people, people + weight * (Fraction(sums.model_mean) - model), weight], dtype=float)


def mixed(left_out, corpus):
    n = len(left_out)
    people, fit, _weight = (n - 1) * np.var(left_out, axis=0)
    return people, (1 - n / corpus) * fit + n / corpus * people


def around(value, variance, n):
    return pytest.approx(stats.t.interval(0.95, n - 1, value, variance**0.5), abs=1e-7)


@pytest.mark.parametrize(
    "sums",
    [
        *map(random_sums, range(4)),
        # Without its one item, the model never gives the label, and the weight's divisor is 0.
        sums_of([2, 1, *[0] * 9], [3, *[0] * 10], [7, 3, *[5] * 9]),
        sums_of([1, 0] * 5, [3 * size for size in range(1, 11)], range(1, 11)),
        sums_of([1, 0] * 5, [0, 1] * 5),
        # Scores far from 0 with a small spread would cancel in sums of raw squares.
        sums_of(1e7 + np.arange(12) % 5, 1e7 + np.arange(12) % 5 + np.arange(12) % 2, model_mean=1e7 + 2),
    ],
)
def test_the_closed_form_equals_fitting_again_without_each_item(sums):
    found, n = estimate(sums, is_share=False), len(sums.items)
    people, corrected, weight = refitted(sums)
    by_people, by_both = mixed([refitted(sums, item) for item in sums.items], CORPUS)
    assert found.weight == pytest.approx(weight)
    assert found.people.ci == around(people, by_people, n)
    assert found.corrected.ci == around(corrected, by_both, n)
    assert found.variances.worth == pytest.approx(by_people / by_both)


def test_a_share_has_wilsons_interval_at_the_effective_size():
    found = estimate(random_sums(1), is_share=True)
    share, t = found.corrected.value, stats.t.ppf(0.975, 11)
    size = share * (1 - share) / found.variances.corrected
    for end in found.corrected.ci:
        assert abs(end - share) == pytest.approx(t * (end * (1 - end) / size) ** 0.5)


def test_a_share_without_variation_or_cut_at_0_has_an_interval_at_the_sample_size():
    squared = stats.t.ppf(0.975, 9) ** 2
    at_zero = Figure(0, pytest.approx((0, squared / (10 + squared))))
    assert estimate(sums_of([0] * 10), is_share=True).people == at_zero
    overshoots = sums_of([1, *[0] * 9], [1, *[0.1] * 9], model_mean=0.01)
    assert estimate(overshoots, is_share=True).corrected == at_zero
    low, high = estimate(sums_of(np.arange(1, 11) / 3, units=range(1, 11)), is_share=True).people.ci
    assert low < 0.15 and high > 0.6


def test_a_figure_that_cannot_be_computed_says_why():
    def reasons(sums):
        found = estimate(sums, is_share=True)
        return found.people.reason, found.corrected.reason

    assert reasons(sums_of([], [])) == (Reason.NO_SAMPLED_VOTES,) * 2
    assert reasons(sums_of([1], [1])) == (Reason.ONE_ITEM, Reason.SAMPLE_TOO_SMALL)
    assert reasons(sums_of([1, 0, 0] * 3, [1, 0, 0] * 3)) == (None, Reason.SAMPLE_TOO_SMALL)
    only_one = [1, *[0] * 9]
    assert reasons(sums_of(only_one, [1, 0] * 5, rated=only_one)) == (Reason.RESTS_ON_ONE_ITEM,) * 2


def test_groups_with_their_own_items_get_newcombes_interval():
    a, b = (estimate(random_sums(seed), is_share=True) for seed in (1, 2))
    (first, (low_a, high_a)), (second, (low_b, high_b)) = (
        (x.corrected.value, x.corrected.ci) for x in (a, b)
    )
    assert difference(a, b)[1].ci == pytest.approx(
        (
            first - second - ((first - low_a) ** 2 + (high_b - second) ** 2) ** 0.5,
            first - second + ((high_a - first) ** 2 + (second - low_b) ** 2) ** 0.5,
        )
    )


def test_groups_that_share_items_get_the_jackknife_of_their_difference():
    a, b = random_sums(1), random_sums(2, 0.5, first=5)
    people, corrected = difference(estimate(a, is_share=True), estimate(b, is_share=True), 80)
    by_people, by_both = mixed([refitted(a, item) - refitted(b, item) for item in range(17)], 80)
    values = refitted(a) - refitted(b)
    assert people.ci == around(values[0], by_people, 17)
    assert corrected.ci == around(values[1], by_both, 17)
    never = estimate(sums_of([0] * 10), is_share=True)
    assert difference(never, never, 80)[0].ci[1] > 0.3


def test_planning_follows_the_formula():
    variances = estimate(random_sums(1), is_share=True).variances
    expected = 12 * variances.people / CORPUS + (1 / 30 - 1 / CORPUS) * 12 * variances.fit
    assert half_width_at(variances, 30) == pytest.approx(stats.t.ppf(0.975, 29) * expected**0.5)


@pytest.mark.parametrize("studies", [500, pytest.param(10_000, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("name", DESIGNS)
def test_the_intervals_hold_the_truth_in_92_to_98_of_100_simulated_studies(name, studies):
    found = coverage(DESIGNS[name], studies)
    assert 0.92 <= found.corrected <= 0.98
    assert 0.92 <= found.people <= 0.98
    assert found.width < 1.05


# What ppi-python 0.2.3 gives for `independent_units`. The package is too large to install in CI.
PPI_PYTHON = {"scores": (2.97923, 3.0964), "shares": (0.29821, 0.37569)}
SAMPLED = 400


def independent_units(kind):
    """Returns the people's values in the sample, and the model's everywhere."""
    # Unlike that of `default_rng`, this generator's stream never changes.
    generator = np.random.RandomState(1)
    truth = generator.normal(3, 1, 5_000)
    people, model = truth[:SAMPLED], truth + generator.normal(0.4, 0.7, len(truth))
    return (people, model) if kind == "scores" else (1.0 * (people > 3.5), 1.0 * (model > 3.5))


@pytest.mark.parametrize("kind", PPI_PYTHON)
def test_independent_units_give_nearly_the_interval_of_ppi_python(kind):
    people, model = independent_units(kind)
    sums = sums_of(people, model[:SAMPLED], model_mean=model.mean(), corpus=len(model))
    low, high = PPI_PYTHON[kind]
    found = estimate(sums, is_share=kind == "shares").corrected
    assert found.ci == pytest.approx((low, high), abs=0.04 * (high - low))


@pytest.mark.external
@pytest.mark.parametrize("kind", PPI_PYTHON)
def test_ppi_python_gives_the_stored_intervals(kind):
    ppi = pytest.importorskip("ppi_py", reason="ppi-python is not installed.")
    people, model = independent_units(kind)
    found = ppi.ppi_mean_ci(people, model[:SAMPLED], model[SAMPLED:], alpha=0.05)
    assert np.ravel(found) == pytest.approx(PPI_PYTHON[kind], abs=1e-5)
