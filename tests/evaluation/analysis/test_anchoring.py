import numpy as np
import pytest
from scipy import stats

from tests import studies
from tests.evaluation.helpers import follow, set_excluded, tab, table, texts, votes, words


def suggested(arms, **more):
    """Returns the co-pilot columns for `votes`. The suggestion is always Q.

    `arms` has one letter per item: "s" for suggestion visible, "c" for the control group, "m" for a
    suggestion that was visible but is in neither group, and "." for no suggestion.
    """
    names = {"s": "shown", "c": "control", "m": ""}
    return lambda n: {"copilot_arm": names[arms[n]], "copilot_label": "Q", **more} if arms[n] != "." else {}


@pytest.fixture
def small(imported):
    rows = votes(suggested("sssscccm."), ana=[*"QQQRQRRQQ"], ben=[*"QQR", "FLAG", *"RRA.Q"], gpt="QQQQQQQQQ")
    return imported(texts(9), rows)


def test_the_effect_is_the_difference_of_the_arms_with_a_jackknife_over_items(small, olga):
    found = small.get(olga, "/anchoring")
    assert (found["shown"]["votes"], found["control"]["votes"], found["items"]) == (7, 6, 7)
    assert (found["shown"]["follows"], found["control"]["follows"]) == pytest.approx((5 / 7, 1 / 6))
    left_out = np.array([3 / 5, 3 / 5, 4 / 5, 5 / 6, 5 / 7, 5 / 7, 5 / 7]) - np.array(
        [1 / 6] * 4 + [0, 1 / 4, 1 / 4]
    )
    margin = stats.t.ppf(0.975, 6) * np.sqrt(6 * left_out.var())
    effect = 5 / 7 - 1 / 6
    assert found["effect"]["value"] == pytest.approx(effect)
    assert found["effect"]["ci"] == pytest.approx([effect - margin, min(1, effect + margin)])
    assert (found["shown"]["distribution"], found["verdict"]) == ({"Q": 5, "R": 2, "A": 0}, "too_few")
    assert found["control"]["alpha"] == small.agreement("?copilot=control")["metrics"]["alpha_nominal"]
    assert small.get(olga, "/anchoring?raters=llm&copilot=shown") == found


def test_figures_with_assisted_votes_say_so_and_offer_the_control_arm(small, olga, manage):
    assert [small.get(olga, f"/stats?{query}")["assisted_votes"] for query in ("", "copilot=control")] == [
        9,
        0,
    ]
    assert "with a suggestion visible: 9 votes" in manage("agreement", small.id)[0]
    assert "3 units in 3 items" in manage("agreement", small.id, "--copilot", "control")[0]
    notice = tab(small).select_one("#assisted")
    # One of the nine is a flag, which no figure on the page counts.
    assert "8 of the people’s votes" in words(notice)
    # Of the six votes (Q, 4 R, A), four are in pairs that disagree: 1 - 5 * 4 / (36 - 18).
    assert "−0.111" in words(notice.a)
    control = follow(small, notice.a)
    assert (control.select("#assisted"), words(control.select_one(".headline"))) == ([], "−0.111")


@pytest.mark.parametrize(
    ("shown", "control", "verdict", "sentence"),
    [
        (
            "QQQR" * 15,
            "QRRR" * 15,
            "followed",
            "influenced the raters: they chose the suggested label in 75.0 %",
        ),
        ("QRRR" * 15, "QQQR" * 15, "avoided", "a difference of −50.0 percentage points"),
        ("Q" * 59 + "R", "Q" * 59 + "R", "no_sign", "no evidence that the co-pilot influenced"),
        ("QR" * 30, "QR" * 30, "too_few", "too few votes to tell"),
        ("Q" * 60, "R" * 29 + "." * 31, "too_few", "too few votes to tell"),
    ],
)
def test_the_verdict_with_one_rater(imported, olga, shown, control, verdict, sentence):
    study = imported(texts(120), votes(suggested("s" * 60 + "c" * 60), ana=shown + control))
    assert study.get(olga, "/anchoring")["verdict"] == verdict
    assert sentence in words(tab(study, "copilot/").select_one("#anchoring .verdict"))


@pytest.mark.parametrize(
    ("arms", "cause"), [("...", "There are no votes yet"), ("sss", "one of the two groups has none")]
)
def test_without_both_arms_there_is_a_reason(imported, olga, arms, cause):
    found = imported(texts(3), votes(suggested(arms), ana="QQR")).get(olga, "/anchoring")
    assert (found["effect"]["value"], found["control"]["follows"]) == (None, None)
    assert cause in found["effect"]["reason"]


def test_sets_follow_only_when_they_are_the_same(imported, olga):
    document = texts(2, config={"labels": studies.LABELS, "mode": "multi"})
    rows = [
        {"item_id": item, "rater": "ana", "value": label, "copilot_arm": arm, "copilot_label": '["R", "Q"]'}
        for item, arm, labels in (("i0", "shown", "QR"), ("i1", "control", "Q"))
        for label in labels
    ]
    assert imported(document, rows).get(olga, "/anchoring")["effect"]["value"] == 1


def test_a_real_run_shows_acceptance_thumbs_and_time_and_the_page_notices_a_thumb(
    add_model, make_study, ana, olga
):
    add_model()
    study = make_study(studies.conversation("c", ["a", "b", "c", "d"]), config={"copilot": {"model": "gpt"}})
    study.run()
    study.open(ana)
    units = study.units()
    for unit, value, accepted, time in zip(
        units, "QQRR", (True, False, False, False), (1, 2, 4, 9), strict=True
    ):
        study.put(ana, unit, value=value, accepted=accepted, time_ms=1000 * time)
    page = tab(study, "copilot/")
    assert "no control group" in words(page.select_one("#anchoring"))
    arms = table(page, "arms")
    assert (arms["Votes that match the suggestion"], arms["Median time per unit"]) == (
        ["50.0 %", "–"],
        ["3.0 s", "–"],
    )

    def poll():
        stamp = page.select_one("[hx-headers]")["hx-headers"].split('"')[3]
        return olga.browser().get(f"/scenarios/{study.id}/evaluation/copilot/", headers={"X-Stamp": stamp})

    assert poll().status_code == 204
    study.call(ana, "PUT", f"/units/{units[2]}/feedback", {"helpful": False})
    assert poll().status_code == 200
    assert [cells[0] for cells in table(tab(study, "copilot/"), "reception").values()] == ["1", "0", "1"]


def test_an_excluded_person_puts_no_vote_of_a_model_into_a_group(imported):
    study = imported(texts(2), votes(suggested("cc"), ana="Q.", cem="QQ", gpt="QQ"))
    set_excluded(study, "cem", "Guessed")
    found = [study.rows(query=f"raters=llm&copilot=control&excluded={one}") for one in ("exclude", "include")]
    assert [[row["item_id"] for row in rows] for rows in found] == [["i0"], ["i0", "i1"]]
