"""The functions of an earlier release that only users' scripts still call."""

import math

import pytest

from evaluation.adjudication.consensus import Settlement
from evaluation.analysis.ground_truth import ground_truth, scores_against
from evaluation.analysis.scope import Scope
from evaluation.analysis.scores import score_of
from evaluation.analysis.sources import mean_by_source, strength_by_source
from evaluation.api.results import results_of
from evaluation.selection import Selection
from scenarios.models import Scenario
from tests.evaluation.helpers import texts, votes
from tests.of_each_type import candidates


def loaded(study):
    scope = Scope(Scenario.objects.get(pk=study.id), Selection(raters="all"))
    [agreement] = scope.agreements.values()
    return scope, agreement.matrix


def test_mean_by_source(imported):
    sources = [{"type": "llm", "name": name} for name in "aabb"] + [None]
    document = texts(5, "rating", {"dimensions": ["score"]}, source=sources)
    means = mean_by_source(*loaded(imported(document, votes(ana="12451", ben="23551"))))
    assert {name: (one.figure.value, one.votes, one.items) for name, one in means.items()} == {
        "a": (2, 4, 2),
        "b": (4.75, 4, 2),
    }


def test_strength_by_source(imported):
    document = texts(4, "comparison", {"allow_tie": True}, candidates=[candidates(None, None)] * 4)
    strengths = strength_by_source(*loaded(imported(document, votes(ana=["secret-x"] * 3 + ["secret-y"]))))
    half = math.log(3) / 2
    assert {name: one.figure.value for name, one in strengths.items()} == pytest.approx(
        {"secret-model-x": half, "secret-model-y": -half}, abs=1e-6
    )


def test_scores_and_results(imported):
    study = imported(texts(5, ground_truth=[*"QQRR", None]), votes(ana="QQRR.", gpt="QQQRR"))
    scope, matrix = loaded(study)
    [model], dimension = scope.models, matrix.dimension.id
    gold = Settlement(scope).by_dimension[dimension]
    right, given = gold.as_ratings(gold.values), matrix.of_raters([model]).ratings
    score = score_of(given, right, matrix)
    # F1 is 4/5 for Q and 2/3 for R.
    assert (score.units, score.accuracy.value, score.macro_f1.value) == (4, 0.75, pytest.approx(11 / 15))
    assert scores_against(ground_truth(scope)[0], scope, dimension)[model] == score
    assert score_of(matrix.of_raters([]).ratings, right, matrix) is None

    assert Selection().votes_in(scope.scenario).count() == 4
    assert results_of(scope.scenario, Selection(raters="all"))["agreement"][0]["pairs"][0]["percent"] == 0.75
