"""Releasing a phase's rulings, and what each rater then sees."""

import json

import pytest

from labeling.models import Phase
from tests import of_each_type
from tests.evaluation.helpers import texts
from tests.pages import fields_of, soup, text_of, texts_of


def own(study, person):
    rows = study.get(person, "/own-rulings")["results"]
    return [(row["title"], one["own"], one["value"], one["note"]) for row in rows for one in row["rulings"]]


@pytest.mark.postgres
def test_a_rater_sees_only_their_own_ruled_answers_with_differences_first(calibrated, olga, ana, ben):
    study = calibrated
    assert study.patch("First", 409, rulings_released=True)["code"] == "not_releasable"
    study.patch("First", state="closed")
    assert own(study, ana) == []
    assert not soup(study.page(ana, "label/")).select(".released")

    preview = study.page(olga, address := f"phases/{study.phase('First')}/release/")
    assert "Units with a ruling: 2 of 3" in text_of(preview)
    assert texts_of(preview, ".reason") == ["It asks.", "It mirrors."]
    study.submit(olga, address, release="")

    assert own(study, ana) == [("Item 2", "Q", "R", "It mirrors."), ("Item 1", "Q", "Q", "It asks.")]
    assert own(study, ben) == [("Item 1", "R", "Q", "It asks."), ("Item 2", "R", "R", "It mirrors.")]
    for leading in (
        ana.browser().get("/"),
        study.page(ana, "label/"),
        study.page(ana, f"label/{study.items[0]}/"),
    ):
        assert soup(leading).select_one(".released a")["href"] == f"/scenarios/{study.id}/rulings/"
    page = study.page(ana, "rulings/")
    assert texts_of(page, ".ruling")[0] == "Your answer Question Ruling Reflection It mirrors."
    for sent in (text_of(page), json.dumps(study.get(ana, "/own-rulings"))):
        assert "ana" in sent.replace("manager", "")
        assert not [word for word in ("ben", "olga", "Text 2") if word in sent]

    study.submit(olga, address, take_back="")
    assert own(study, ana) == []


def test_the_release_outlasts_other_edits_but_not_a_reopening_or_a_duplicate(calibrated, olga, ana):
    study = calibrated
    row = study.release()
    study.patch("Main", name="Rest")
    assert len(own(study, ana)) == 2
    copy = study.call(olga, "POST", "/duplicate", {"items": True}).json()["id"]
    assert not Phase.objects.filter(scenario=copy, rulings_released=True).exists()

    # A client may send back what it has read.
    reopened = study.patch("First", state="open", rulings_released=row["rulings_released"])
    assert "no longer shown" in reopened["warnings"][0]
    assert study.patch("First", state="closed")["rulings_released"] is False
    assert own(study, ana) == []


def test_the_release_follows_moved_items_and_shows_none_that_the_rater_did_not_answer(calibrated, olga, ana):
    study = calibrated
    study.put(ana, study.units(3)[0], value="Q")
    for item in (3, 4):
        study.rule(study.units(item)[0], "A")
    study.release()

    def move(name, *items):
        body = {"items": [study.items[n] for n in items]}
        return " ".join(
            study.call(olga, "POST", f"/phases/{study.phase(name)}/items", body).json()["warnings"]
        )

    assert "will see those on the moved items" in move("First", 3, 4)
    assert "may have read them" in move("Main", 0)
    assert [value for _title, _own, value, _note in own(study, ana)] == ["R", "A"]


def test_the_manager_is_warned_of_a_test_sample_and_of_names_in_reasons(make_round, olga):
    study = make_round(texts(4), [{"name": "Test", "size": 2, "purpose": "test"}])
    item = Phase.objects.get(name="Test").items.first()
    study.rule(item.units.get().pk, "Q", "Ben was right, unlike the benchmark.")
    study.patch("Test", state="closed")
    preview = study.get(olga, f"/phases/{study.phase('Test')}/release")
    assert preview["notes"][0]["names"] == ["Ben"]
    assert [words[:22] for words in preview["warnings"]] == [
        "This is the test sampl",
        "1 reason names a rater",
    ]
    assert study.release("Test")["warnings"] == preview["warnings"][:1]


def test_a_ruling_on_a_check_is_never_shown(make_round, ana):
    document = texts(3, ground_truth="QQQ", check=[False, False, True]) | {"checks": {"every": 2}}
    study = make_round(document, [{"name": "First"}])
    for row in study.get(ana, "/queue")["results"]:
        unit = study.get(ana, f"/queue/{row['id']}")["units"][0]["id"]
        assert study.put(ana, unit, value="R").status_code == 200
        study.rule(unit, "Q")
    study.release()
    assert study.get(ana, "/queue")["progress"]["done"] == 3
    assert sorted(row["content"] for row in study.get(ana, "/own-rulings")["results"]) == ["Text 0", "Text 1"]


def test_the_admin_releases_too(calibrated, olga, ana):
    calibrated.patch("First", state="closed")
    browser, address = olga.browser(), f"/admin/labeling/phase/{calibrated.phase('First')}/change/"
    browser.post(address, fields_of(browser.get(address), "#phase_form") | {"rulings_released": "on"})
    assert len(own(calibrated, ana)) == 2


def test_a_span_has_only_the_context_that_it_was_labelled_with(conversation, ana):
    study = conversation(context_window=1, future_spans="hidden")
    study.release()
    [row] = study.get(ana, "/own-rulings")["results"]
    assert [one["content"] for one in row["messages"]] == [
        "Since the move in March.",
        "So the move set it off.",
    ]
    assert texts_of(study.page(ana, "rulings/"), "mark") == ["So the move set it off."]


QUICK = ("labeling, none", "mail_rating", "comparison", "ranking, groups")
TYPES = [
    one if one in QUICK else pytest.param(one, marks=pytest.mark.exhaustive) for one in of_each_type.CASES
]


@pytest.mark.parametrize("name", TYPES)
def test_every_type_is_released_without_a_secret_and_copied_with_its_answers(name, make_round, olga, ana):
    case = of_each_type.CASES[name]
    study = make_round(case.document | {"items": case.document["items"][:1]}, [{"name": "First"}])
    given, ruled = case.answers
    of_each_type.vote(study, ana, given)
    ids = {"candidates": [{"content": letter, "key": f"secret-{letter}"} for letter in "xy"]}
    study.rule(study.units()[0], of_each_type.under_keys(ruled, ids), "Because.")
    study.release()

    [row], served = study.get(ana, "/own-rulings")["results"], study.open(ana)
    assert row["candidates"] == served["candidates"]
    assert all(one["differs"] and one["own_in_words"] != one["in_words"] for one in row["rulings"])
    values = [one["value"] for one in row["rulings"]]
    whole = {key: one[key] for one in values for key in one} if isinstance(ruled, dict) else values[0]
    assert whole == of_each_type.under_keys(ruled, served)
    assert "secret" not in json.dumps(row) + study.page(ana, "rulings/").content.decode()

    served = study.get(ana, f"/queue/{study.copy(0)['lessons'][0]['item']}")
    reply = study.put(ana, served["units"][0]["id"], value=of_each_type.under_keys(ruled, served)).json()
    assert (reply["feedback"]["correct"], reply["feedback"]["explanation"]) == (True, "Because.")
