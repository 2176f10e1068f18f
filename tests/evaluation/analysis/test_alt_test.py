import re

import pytest

from tests.crowd import arrive, crowd_study
from tests.evaluation.helpers import follow, tab, table, texts, votes, words
from tests.evaluation.views.test_findings import store
from tests.labeling.crowd import ways

TRUTH = "QRA" * 20


def straying(start):
    """Returns 60 answers, of which the ten from `start` on are wrong."""
    return "".join("QRA"[(n + 1) % 3] if start <= n < start + 10 else label for n, label in enumerate(TRUTH))


PEOPLE = {"ana": straying(0), "ben": straying(10), "cem": straying(20)}


def results(study, query=""):
    return {one["model"]: one for one in study.get(study.owner, f"/alt-test?{query}")["results"]}


def test_a_good_model_passes_and_a_bad_one_does_not(imported):
    study = imported(texts(60), votes(**PEOPLE, dora=TRUTH[:29], gpt_good=TRUTH, gpt_bad="Q" * 60))
    good, bad = (results(study)[name] for name in ("gpt_good", "gpt_bad"))
    assert (good["winning_rate"], good["advantage_probability"], good["passed"]) == (1, 1, True)
    assert (bad["winning_rate"], bad["passed"], bad["dimension"]) == (0, False, "label")
    assert ([one["rater"] for one in good["people"]], good["untested"]) == ([*PEOPLE], {"dora": 29})
    assert results(study, "epsilon=1")["gpt_bad"]["passed"] is True

    page = tab(study, "stand-in/?raters=llm&epsilon=0.15")
    assert words(page.select_one(".verdict")) == "With ε = 0.15, the test is passed by gpt_good."
    assert table(page, "stand-in")["gpt_good"] == ["1.00", "1.000", "3", "60", "passes"]
    assert re.search(r"These people were not tested, [^:]*: dora \(29\)", words(page))


def test_a_crowds_margin_is_the_default_on_every_way_to_the_test(olga, manage):
    study = crowd_study(olga, document=ways.document() | {"items": texts(60)["items"]})
    store(study, votes(**PEOPLE, gpt=TRUTH))

    def margins(query="", *options):
        said = (
            words(tab(study, f"stand-in/?{query}").select_one(".verdict")),
            study.call(olga, "GET", f"/report?format=md&{query}").text,
            manage("report", study.id, "--format", "md", *options)[0],
        )
        return {
            *(float(re.search(r"ε = (0\.\d+)", text)[1]) for text in said),
            float(tab(study, f"export/?{query}").select_one("#report-epsilon")["value"]),
            study.get(olga, f"/alt-test?{query}")["epsilon"],
        }

    assert margins() == {0.2}
    arrive(study)
    assert margins() == {0.1}
    assert margins("epsilon=0.2", "--epsilon", "0.2") == {0.2}
    [experts] = [one for one in tab(study, "stand-in/").select("a") if words(one).startswith("Experts")]
    page = follow(study, experts)
    assert words(page.select_one(".verdict")).startswith("With ε = 0.2,")
    assert page.select("a[href$='export/?epsilon=0.2']")


def test_votes_in_sight_of_a_suggestion_are_left_out(imported):
    def arms(shown):
        return lambda n: {"copilot_arm": "shown" if n < shown else "control", "copilot_label": TRUTH[n]}

    enough = results(imported(texts(60), votes(arms(30), **PEOPLE, gpt=TRUTH)))["gpt"]
    assert (enough["units"], enough["passed"]) == (30, True)
    study = imported(texts(60), votes(arms(31), **PEOPLE, gpt=TRUTH))
    short = results(study)["gpt"]
    assert (short["winning_rate"], short["passed"], short["untested"]["ana"]) == (None, None, 29)
    assert "needs a person who shares at least 30 units" in short["reason"]
    page = tab(study, "stand-in/")
    assert short["reason"] in words(page)
    assert re.search("neither for nor against.* more than 29", words(page.select_one(".verdict")))
    assert "You can still report how far" in words(page)


def test_numbers_are_scored_by_their_distance(imported):
    document = texts(30, "rating", {"dimensions": ["score"]})
    study = imported(document, votes(ana="1" * 30, ben="5" * 30, gpt="3" * 30))
    result = results(study)["gpt"]
    assert (result["passed"], result["advantage_probability"]) == (True, 1)
    assert "Fewer than three people" in result["caveats"][0]


def test_one_person_is_not_enough_and_no_model_gives_no_rows(imported):
    assert (
        "No unit has two votes that people made"
        in results(imported(texts(60), votes(ana=TRUTH, gpt=TRUTH)))["gpt"]["reason"]
    )
    study = imported(texts(60), votes(**PEOPLE))
    assert results(study) == {}
    assert "This scenario has no LLM assessor yet" in words(tab(study, "stand-in/"))


@pytest.mark.parametrize("epsilon", ["-0.1", "1.5", "nan", "inf", "much"])
def test_an_impossible_margin_is_refused(study, olga, epsilon):
    response = study.call(olga, "GET", f"/alt-test?epsilon={epsilon}")
    assert (response.status_code, "epsilon" in response.json()) == (400, True)
