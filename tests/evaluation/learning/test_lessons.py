"""Copying adjudicated items into a training phase."""

import pytest

from copilot.models import Job
from labeling.models import Item, Phase, Vote
from tests.evaluation.helpers import texts
from tests.pages import fields_of, soup, text_of


def phases_of(scenario):
    """Returns the ids of each phase's items."""
    return {
        phase.name: list(phase.items.values_list("external_id", flat=True))
        for phase in Phase.objects.filter(scenario=scenario)
    }


def known(study):
    items = study.get(study.owner, "/document")["items"]
    return [(one["id"], one["ground_truth"], one.get("explanation")) for one in items if "lesson_of" in one]


def add_items(study, *ids):
    response = study.call(study.owner, "POST", "/items", [{"id": one, "content": one} for one in ids])
    assert response.status_code < 300, response.content


@pytest.mark.postgres
def test_a_refresher_comes_mid_study_and_keeps_its_answers(calibrated, ana):
    study = calibrated
    study.release()
    study.put(ana, study.units(3)[0], value="Q")
    report = study.copy(1, 2)
    assert phases_of(study.id) == {
        "First": ["i0", "i1", "i2"],
        "Lessons": ["i1 (lesson)", "i2 (lesson)"],
        "Main": ["i3", "i4", "i5"],
    }
    assert not Vote.objects.filter(unit__item__phase=report["phase"]).exists()
    assert [row["item"] for row in study.get(ana, "/own-rulings")["results"]] == study.items[:1]
    assert study.call(ana, "GET", f"/queue/{study.items[4]}").status_code == 404

    study.rule(study.units(1)[0], "A", "Changed.")
    assert known(study) == [("i1 (lesson)", "R", "It mirrors."), ("i2 (lesson)", "A", None)]
    for lesson, value in zip(report["lessons"], "RA", strict=True):
        unit = study.get(ana, f"/queue/{lesson['item']}")["units"][0]["id"]
        assert study.put(ana, unit, value=value).json()["feedback"]["correct"]
    assert study.open(ana, 3)["units"][0]["vote"]["value"] == "Q"
    assert study.get(ana, "/own-rulings")["count"] == 2


def test_the_page_previews_and_copies_once(calibrated, olga):
    study, browser = calibrated, olga.browser()
    address = soup(study.page(olga, "evaluation/gold/")).select_one("#lessons")["href"]
    offered = [box["value"] for box in soup(browser.get(address)).select("[name=item]")]
    assert offered == [str(one) for one in study.items[:2]]
    action = {"action": "copy_to_training", "_selected_action": offered}
    address = address.partition("?")[0]
    assert browser.post("/admin/labeling/item/", action)["Location"].startswith(address)
    preview = browser.get(address, {"item": [*offered, study.items[3]]})
    assert "Copy 2 items" in text_of(preview)
    text = Item.objects.get(pk=study.items[0]).text
    assert text in text_of(preview, "#answers") and text in text_of(browser.get(address), ".lesson-list")
    assert soup(preview).select_one("#obstacles a")["href"].endswith(f"adjudicate/?item={study.items[3]}")

    study.rule(study.units(0)[0], "Q", "It asks something.")
    again = browser.post(address, fields_of(preview, "main form"))
    assert "the answers have changed" in text_of(again)
    for words in ("2 items were copied", "has a copy of each"):
        assert words in text_of(browser.post(address, fields_of(again, "main form"), follow=True), "body")
    assert known(study) == [("i0 (lesson)", "Q", "It asks something."), ("i1 (lesson)", "R", "It mirrors.")]


@pytest.mark.parametrize("position", [*(pytest.param(n, marks=pytest.mark.exhaustive) for n in (0, 1)), 2])
def test_copies_stay_and_shift_nothing_wherever_their_phase_stands(position, calibrated, olga):
    study = calibrated
    study.copy(0, new_phase={"name": "Lessons", "position": position})
    add_items(study, "new-1", "new-2")
    study.patch("First", size=7)
    expected = {
        "First": [*(f"i{n}" for n in range(6)), "new-1"],
        "Lessons": ["i0 (lesson)"],
        "Main": ["new-2"],
    }
    assert phases_of(study.id) == expected
    assert list(phases_of(study.id)).index("Lessons") == position

    study.submit(
        olga, "settings/", **fields_of(study.page(olga, "settings/"), "main form") | {"name": "Renamed"}
    )
    assert (study.get(olga)["name"], phases_of(study.id)) == ("Renamed", expected)
    copy = study.call(olga, "POST", "/duplicate", {"items": True}).json()["id"]
    assert phases_of(copy) == expected
    assert Item.objects.get(scenario=copy, lesson_of="i0").explanation == "It asks."


def test_copies_cannot_get_into_the_study(calibrated, olga):
    report = calibrated.copy(0)
    question = calibrated.page(olga, f"data/delete/?item={calibrated.items[0]}")
    assert "1 copy in a training phase is not deleted" in text_of(question)
    assert calibrated.patch("Lessons", 409, purpose="work", size=1)["code"] == "has_work"
    for method, path, body in (
        ("DELETE", f"/phases/{report['phase']}", None),
        ("DELETE", "/phases", None),
        ("POST", f"/phases/{calibrated.phase('Main')}/items", {"items": [report["lessons"][0]["item"]]}),
    ):
        assert calibrated.call(olga, method, path, body).status_code == 409


def test_copies_leave_the_draw_alone_and_get_no_jobs(make_round, add_model, olga):
    add_model()
    document = texts(9, cluster=["a"] + [None] * 8) | {"llm_assessors": ["gpt"]}
    document["items"].append({"id": "check", "content": "Sure?", "ground_truth": "Q", "check": True})
    study = make_round(
        document, [{"name": "First", "size": 1}, {"name": "Test", "size": 3, "purpose": "test"}]
    )
    before = phases_of(study.id)
    study.rule(study.units(0)[0], "Q")
    for name in ("Test", "Corpus"):
        assert study.copy(int(before[name][0][1:]), status=409)["code"] == "held_out"
    assert study.copy(0, 9, status=409)["code"] == "is_check"
    assert phases_of(study.id) == before

    study.call(olga, "POST", "/llm")
    jobs = Job.objects.count()
    report = study.copy(0, new_phase={"name": "Lessons", "position": 2})
    assert Job.objects.count() == jobs > 0
    assert study.get(olga, f"/phases/{study.phase('Test')}")["late_items"] == 0
    assert phases_of(study.id) == before | {"Lessons": ["i0 (lesson)"]}
    assert [words[:26] for words in report["warnings"]] == ["Raters still have to label"]


def test_a_copy_has_the_spans_as_they_are_now(conversation, olga):
    study = conversation()
    assert study.copy(1, status=409)["code"] == "unsettled"
    assert study.call(olga, "POST", f"/units/{study.units()[1]}/split", {"offset": 21}).status_code < 300
    for unit in study.units()[1:3]:
        study.rule(unit, "A")
    study.copy(0)
    original, _other, copy = study.get(olga, "/document")["items"]
    spans = [
        [span for one in item["content"]["messages"] for span in one.get("spans", ())]
        for item in (original, copy)
    ]
    assert [span.pop("ground_truth") for span in spans[1]] == list("QAAQRQQ")
    assert spans[1][4].pop("explanation") == "It mirrors."
    assert spans[0] == spans[1]


def test_a_study_without_phases_gets_them_and_is_warned_of_a_later_draw(make_round, olga):
    study = make_round(texts(2), [])
    assert "Copy to training" not in text_of(study.page(olga, "data/"))
    study.rule(study.units(0)[0], "Q", "As Ana said.")
    assert "Copy to training" in text_of(study.page(olga, "data/"))
    report = study.copy(0, new_phase={"name": "Lessons"}, dry_run=True)
    assert "If you draw a test sample later" in report["warnings"][1]
    assert "1 reason names a rater" in report["warnings"][2]
    assert phases_of(study.id) == {}
    phase = study.copy(0)["phase"]
    assert phases_of(study.id) == {"Lessons": ["i0 (lesson)"], "Main phase": ["i0", "i1"]}
    assert study.copy(0, phase=phase)["copied"] == 0
    assert study.copy(0, phase=study.phase("Main phase"), status=409)["code"] == "not_training"
