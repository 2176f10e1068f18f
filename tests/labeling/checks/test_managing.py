import pytest
from django.http import QueryDict

from labeling.models import Item
from llars.workspace.settings import SettingsForm
from scenarios.admin import ScenarioForm
from scenarios.errors import InvalidInput
from scenarios.models import Scenario
from tests import studies
from tests.labeling.checks.conftest import checks, texts
from tests.pages import fields_of, soup, text_of

SETTING = {"every": 2, "allowed_failures": 0, "tolerance": 0.5}


def test_a_check_without_a_known_answer_is_refused(make):
    with pytest.raises(InvalidInput, match="lonely"):
        make([{"id": "lonely", "content": "Text", "check": True}])


def test_the_setting_is_validated_kept_and_copied(make):
    study = make(texts(2) + checks(1), checks=SETTING)
    for wrong in ({"every": 0}, {"allowed_failures": -1}, {"tolerance": -1}, 20):
        assert study.call(study.owner, "PATCH", "", {"checks": wrong}).status_code == 400
    study.change(name="Other")
    copy = study.post("/duplicate", {"items": True})
    assert copy["checks"] == study.get(study.owner, "/document")["checks"] == SETTING
    assert [item.external_id for item in Item.objects.checks().filter(scenario=copy["id"])] == ["secret-0"]
    scenario = Scenario.objects.get(pk=study.id)
    for form in (SettingsForm(None, scenario), ScenarioForm(instance=scenario)):
        assert (form["check_every"].value(), form["allowed_failures"].value()) == (2, 0)
    study.change(checks=None)
    assert "checks" not in study.get(study.owner, "/document")
    form = SettingsForm(QueryDict("allowed_failures=1"), Scenario.objects.get(pk=study.id))
    assert "Also enter the items per check" in form.errors["allowed_failures"][0]


def test_marking_items(make, ana):
    items = [one | {"ground_truth": "Q"} for one in texts(3)] + texts(1, start=3)
    study = make(items, checks={"every": 1}, phases=[{"name": "One", "size": 2}, {"name": "Two"}])
    first, second, _third, unknown = study.items
    assert "until you mark items as checks" in study.page(study.owner, "data/").text
    assert (
        "“i3” lacks a known answer"
        in study.submit(study.owner, "data/checks/", item=[first, unknown], check="yes").text
    )
    assert not study.check_ids()
    assert "1 item is now a check" in study.submit(study.owner, "data/checks/", item=first, check="yes").text
    assert list(Item.objects.values_list("phase__name", flat=True)) == [None, "One", "One", "Two"]
    assert [item.pk for item in study.page(study.owner, "data/?check=true").context["items"]] == [first]
    assert [row["check"] for row in study.get(study.owner, "/items?check=true")["results"]] == [True]
    assert "checks are in no phase" in study.page(study.owner, f"data/move/?item={first}").text

    assert study.call(study.owner, "PATCH", f"/items/{first}", {"check": False}).json()["phase"] == "One"
    assert study.call(study.owner, "PATCH", f"/items/{first}", {"check": True}).json()["check"]
    for pk, wanted in ((first, False), (second, True)):
        study.answer(ana, pk, "Q")
        refusal = study.call(study.owner, "PATCH", f"/items/{pk}", {"check": wanted})
        assert (refusal.status_code, refusal.json()["code"]) == (409, "item_has_votes")


def test_marking_leaves_a_sample_as_it_was_drawn(make):
    items = [one | {"ground_truth": "Q"} for one in texts(4)]
    study = make(items + checks(1), phases=[{"name": "Test", "purpose": "test", "size": 2}])
    drawn = Item.objects.filter(phase__name="Test").first()
    assert study.call(study.owner, "PATCH", f"/items/{drawn.pk}", {"check": True}).status_code == 409
    replacing = {"items": [checks(1)[0] | {"check": False}], "replace": True}
    assert (
        "whether item “secret-0” is a check"
        in study.call(study.owner, "POST", "/items", replacing).json()["detail"]
    )
    assert study.call(study.owner, "PATCH", f"/items/{study.items[4]}", {"check": False}).status_code == 200
    assert Item.objects.get(pk=study.items[4]).awaits_draw


def test_a_study_can_be_copied_after_a_rater_has_merged_a_checks_spans(make, ana):
    item = studies.conversation("c", ["One.", "Two.", "Three."], check=True)
    for span, truth in zip(item["content"]["messages"][0]["spans"], "QRA", strict=True):
        span["ground_truth"] = truth
    items, config = [item, studies.second_conversation()], {"allow_split_merge": True}
    study = make(items, config, type="conversation_labeling", checks={"every": 1})
    study.queue(ana)
    assert study.call(ana, "POST", "/units/merge", {"units": study.units()[:2]}).status_code == 200
    assert Item.objects.checks().filter(scenario=study.post("/duplicate", {"items": True})["id"]).count() == 1


def test_marking_asks_for_the_missing_answers_of_the_selected_items_and_returns(make, olga):
    study, browser = make(texts(5), checks={"every": 1}), olga.browser()
    page = study.page(olga, f"data/checks/?item={study.items[1]}&item={study.items[3]}")
    assert "no known answer yet: i1, i3" in text_of(page)
    page = browser.get(soup(page).select_one("main a.primary")["href"])
    for item in (1, 3):
        typed = fields_of(page, ".known-answers") | {f"truth-{study.units(item)[0]}-0": "Q", "next": ""}
        page = browser.post(soup(page).select_one(".known-answers")["action"], typed, follow=True)
    study.submit(olga, "data/checks/", **fields_of(page, "main form"), check="yes")
    assert study.check_ids() == {study.items[1], study.items[3]}
