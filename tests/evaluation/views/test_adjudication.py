import json

import pytest

from tests.conftest import Study
from tests.evaluation.adjudication.test_gold import gold, rule
from tests.evaluation.helpers import docket, tab, texts, votes, words
from tests.of_each_type import CASES, vote


def test_a_page_does_not_replace_a_colleagues_ruling_that_it_has_not_shown(voted, olga, sam):
    voted.join(sam, manager_role="editor")
    unit = voted.units(3)[0]

    def send(person, value, replaces):
        body = {"dimension": "label", "value": value, "replaces": replaces}
        return voted.call(person, "PUT", f"/units/{unit}/gold/cell", body).status_code

    def standing():
        [ruling] = voted.get(olga, f"/units/{unit}/gold")["rulings"]
        return ruling["value"], ruling["note"], ruling["by"]

    rule(voted, "A", item=3, by=sam, note="why")
    assert [send(olga, value, 0) for value in ("Q", None, "A")] == [409, 409, 200]
    assert standing() == ("A", "why", "sam")
    shown = int(tab(voted, f"adjudicate/rows/?row={unit}00").select_one(".queued-case")["data-ruling"])
    assert [send(olga, value, shown) for value in "QR"] == [200, 200]
    assert standing() == ("R", "", "olga")


@pytest.mark.parametrize(
    ("scale", "keys"),
    [
        ({"min": -2, "max": 3}, {"a": -2, "b": -1, "0": 0, "1": 1, "2": 2, "3": 3}),
        ({"min": 2, "max": 3, "step": 0.5}, {"2": 2, "a": 2.5, "3": 3}),
        ({"min": 1, "max": 10}, {**{str(n): n for n in range(1, 10)}, "a": 10}),
        ({"min": 0, "max": 100}, {"2": 2, "3": 3}),
    ],
)
def test_on_a_scale_a_digit_rules_that_number(imported, scale, keys):
    study = imported(texts(1, "rating", {"dimensions": ["x"], "scale": scale}), votes(a="2", b="3"))
    buttons = tab(study, f"adjudicate/rows/?row={study.units()[0]}00").select(".options button")
    assert {one["data-key"]: json.loads(one["data-value"])["x"] for one in buttons} == keys


def test_the_docket_is_ordered_and_filtered(voted):
    assert docket(voted) == [3, 2, 4, 6]
    assert docket(voted, "order=reading") == [2, 3, 4, 6]
    assert docket(voted, "x=0&y=2") == docket(voted, f"item={voted.items[3]}") == [3]
    rule(voted, "Q", item=3)
    rule(voted, "R", item=0)
    assert (docket(voted, "which=open"), docket(voted, "which=ruled")) == ([6], [3, 0])


def test_names_can_be_hidden_and_other_scenarios_stay_out(imported, study):
    other = imported(texts(1), votes(lambda n: {"note": "why"}, anna="Q", bernd="R", gpt="Q"))
    rule(other, "Q")
    rows = f"adjudicate/rows/?row={other.units()[0]}00&row={other.units()[0]}07"
    assert all(name in words(tab(other, rows)) for name in ("anna", "bernd", "olga"))
    hidden = str(tab(other, f"{rows}&hide_names=true"))
    assert not any(name in hidden for name in ("anna", "bernd", "olga"))
    assert "why" in hidden
    assert 'title="Asks something"' in hidden
    assert not tab(study, rows).select(".case")


@pytest.mark.postgres
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_every_type_can_be_adjudicated_with_what_the_page_offers(case, olga, ana, ben):
    study = Study(olga, case.document, [ana, ben])
    for person, answer in zip((ana, ben), case.answers, strict=True):
        vote(study, person, answer)
    assert gold(study) == []
    for dimension in case.alphas:
        entries = json.loads(tab(study, f"adjudicate/?dimension={dimension}").select_one("#setup").string)[
            "entries"
        ]
        rows = "&".join(f"row={entry[0]}" for entry in entries)
        for hearing in tab(study, f"adjudicate/rows/?dimension={dimension}&{rows}").select(".queued-case"):
            [by_ana] = [side for side in hearing.select(".sides li") if "ana" in words(side).split()]
            [option] = [
                one for one in hearing.select(".options button") if one["data-name"] == by_ana.strong.string
            ]
            body = {
                "dimension": dimension,
                "candidate": hearing["data-candidate"],
                "seen": hearing["data-seen"],
            }
            reply = study.call(
                olga,
                "PUT",
                f"/units/{hearing['data-unit']}/gold/cell",
                body | {"value": json.loads(option["data-value"])},
            )
            assert not any(one["needs_another_look"] for one in reply.json()["rulings"])
    columns = ("dimension", "candidate_id", "value")
    by_ana = [tuple(row[name] for name in columns) for row in study.rows() if row["rater"] == "ana"]
    assert sorted(gold(study, *columns), key=str) == sorted(by_ana, key=str)


def test_people_are_shown_unless_the_reader_asks_for_models_too(imported):
    study = imported(texts(1), votes(a="R", b="R", c="Q", gpt1="Q", gpt2="Q"))

    def shown(query):
        sides = tab(study, f"adjudicate/rows/?row={study.units()[0]}00&{query}").select(".sides .answer")
        return words(tab(study, f"adjudicate/?{query}").select_one("#whose")), [*map(words, sides)]

    assert shown("") == ("Showing people’s votes", ["Reflection 2 people", "Question"])
    whose, sides = shown("raters=all")
    assert whose == "Showing people’s and models’ votes"
    assert sides == ["Reflection 2 people", "Question 1 person, 2 models"]


@pytest.mark.parametrize("least", [0, 1])
def test_none_of_these_is_offered_whenever_raters_could_choose_it(imported, least):
    config = {"labels": ["Q", "R"], "mode": "multi", "min_labels": least}
    study = imported(texts(1, config=config), votes(a="Q", b="R"))
    buttons = tab(study, f"adjudicate/rows/?row={study.units()[0]}00").select(".options button")
    offered = {one["data-key"]: json.loads(one["data-value"]) for one in buttons}
    assert offered == {"1": ["Q"], "2": ["R"]} | ({} if least else {"0": []})
    rule(study, [])
    assert gold(study) == ([] if least else [("[]", "ruling")])
