"""Which units and answers the comparison scores, with imported models."""

import pytest

from labeling.models import Item
from tests import studies
from tests.conftest import Study
from tests.evaluation.helpers import texts, votes, words
from tests.of_each_type import CASES, vote
from tests.pages import soup


def compared(study, query=""):
    return {row["model"]: row for row in study.get(study.owner, f"/prompt-comparison?{query}")["results"]}


def scores(study, query=""):
    return {
        name: (row["units"], row["failed"], row["accuracy"]["value"])
        for name, row in compared(study, query).items()
    }


@pytest.mark.postgres
def test_all_are_scored_on_the_settled_units_that_all_have_reached(imported):
    # The people disagree on i4, flag i5 and have not rated i7. Only "gpt-a" has reached i6.
    people = {"a": [*"QQRRQ", "FLAG", "Q"], "b": [*"QQRRA", "FLAG"]}
    models = {"gpt-a": [*"QRR", "FLAG", *"QQQQ"], "gpt-b": "QQRRAA", "gpt-begun": "Q"}
    study = imported(texts(8), votes(**people, **models))
    assert [*scores(study).items()] == [
        ("gpt-b", (4, 0, 1)),
        ("gpt-a", (4, 1, 0.5)),
        ("gpt-begun", (0, 0, None)),
    ]
    best, other, begun = compared(study).values()
    assert (best["prompt"], best["version"], best["cost"], best["not_reached"]) == (None, None, None, 1)
    assert best["accuracy"]["ci"] == pytest.approx([0.5101, 1], abs=1e-4)
    assert other["behind_best"]["value"] == 0.5
    assert other["macro_f1"]["value"] == pytest.approx((2 / 3 + 1 / 2) / 2)
    assert "too few of the units" in begun["behind_best"]["reason"]
    page = words(soup(study.page(study.owner, "models/comparison/")))
    assert "it covers 4 of 5 settled units" in page
    assert "gpt-b (imported) scores best, but on these units it cannot be told apart from gpt-a" in page


def test_without_gold_the_scores_are_null_and_the_page_leads_on(imported):
    study = imported(texts(2), votes(a="QQ", b="RR", gpt="QQ"))
    [row] = compared(study).values()
    assert (row["units"], row["accuracy"]["value"]) == (0, None)
    assert "not settled a unit" in row["accuracy"]["reason"]
    assert soup(study.page(study.owner, "models/comparison/")).select("#no-gold a")


def test_a_cluster_is_left_out_as_a_whole(imported):
    once = imported(texts(6), votes(a="Q" * 6, gpt="QQQQRR"))
    twice = imported(texts(12, cluster=[*"abcdef"] * 2), votes(a="Q" * 12, gpt="QQQQRR" * 2))
    expected = compared(once)["gpt"]["accuracy"]["ci"]
    assert compared(twice)["gpt"]["accuracy"]["ci"] == pytest.approx(expected)
    Item.objects.update(cluster="")
    assert compared(twice)["gpt"]["accuracy"]["ci"][0] > expected[0] + 0.1


def test_merged_labels_and_levels(imported):
    labels = [{**one, "group": "g"} for one in studies.LABELS[:2]] + studies.LABELS[2:]
    config = {"labels": labels, "groups": [{"id": "g", "label": "Listening"}]}
    study = imported(texts(4, config=config), votes(a="QQAA", gpt="QRRA"))
    assert (scores(study)["gpt"][2], scores(study, "depth=1")["gpt"][2]) == (0.5, 0.75)
    study.change(config={"labels": [*labels[:2], labels[2] | {"merged_into": "R"}, labels[3]]})
    assert (scores(study)["gpt"][2], scores(study, "merges=ignore")["gpt"][2]) == (0.75, 0.5)


# These have sets, scales and candidates, which the comparison treats differently.
UNLIKE = ("labeling, several", "rating", "ranking")


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(one, id=name, marks=() if name in UNLIKE else pytest.mark.exhaustive)
        for name, one in CASES.items()
    ],
)
def test_every_type(case, olga, ana, manage, write):
    study, (a, b) = Study(olga, case.document, [ana]), case.answers

    def rows_of(*answers):
        for item, answer in enumerate(answers):
            vote(study, ana, answer, item)
        return [row | {"rater": "gpt", "rater_kind": "llm"} for row in study.rows()]

    of_the_model = rows_of(b, b, a)
    rows_of(a, b, a)
    manage("import_votes", study.id, write(of_the_model, "votes.json"))
    results = study.get(olga, "/prompt-comparison")["results"]
    assert [row["dimension"] for row in results] == [*case.alphas]
    for row in results:
        if "mean_absolute_error" in row:
            error = abs(a[row["dimension"]] - b[row["dimension"]]) / 3
            assert (row["mean_absolute_error"]["value"], "accuracy" in row) == (pytest.approx(error), False)
        else:
            assert row["accuracy"]["value"] == pytest.approx(2 / 3)
    link = soup(study.page(olga, "models/comparison/")).select_one("#prompts tbody a")["href"]
    cases = soup(olga.browser().get(link)).select(".case")
    assert {words(one.h3).split()[0] for one in cases} == {"secret-id-1"}
    assert all(len({words(side) for side in one.select(".answer")}) == 2 for one in cases)


def test_a_copilot_is_scored_on_its_suggestions(imported, add_model):
    add_model()
    config = {"labels": studies.LABELS, "copilot": {"enabled": True, "model": "gpt"}}
    study = imported(texts(2, config=config), votes(a="QR"))
    study.run()
    assert (scores(study), study.rows(query="raters=llm")) == ({"gpt": (2, 0, 0.5)}, [])
