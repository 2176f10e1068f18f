import re

import pytest
from playwright.sync_api import expect

from tests import studies
from tests.browser.pages import PHONE, AdjudicationPage

pytestmark = pytest.mark.slow


@pytest.fixture
def start_adjudication(site, new_page, tmp_path):
    def make(document, rows, header="item_id,span_id,rater,value"):
        study = site.call("olga", "POST", "", document)["id"]
        (tmp_path / "votes.csv").write_text("\n".join([header, *rows]))
        site.manage("import_votes", study, tmp_path / "votes.csv")
        page = new_page("olga", f"/scenarios/{study}/evaluation/adjudicate/?order=reading")
        page.wait_for_selector(".queued-case")
        return AdjudicationPage(site, study, page)

    return make


@pytest.fixture
def adjudication(start_adjudication):
    spans = [f"Span {n}." for n in range(1, 21)]
    rows = [f"c,m0/s{n},{rater}" for n in range(1, 21) for rater in ("anna,Q", "bernd,R")]
    return start_adjudication(studies.document(studies.conversation("c", spans)), rows)


def test_one_key_rules_and_moves_on_and_a_reason_goes_with_it(adjudication):
    adjudication.press("2", ",", *"1 why", "Escape", "1", "Enter")
    adjudication.expect_span("Span 4.")
    assert adjudication.rulings() == [("R", ""), ("Q", "1 why")]
    expect(adjudication.page.locator("#count")).to_have_text("4 of 20 · open: 18")

    adjudication.press("Backspace", "Backspace", "Delete", "Backspace", ",", *"late", "Escape")
    assert adjudication.rulings() == [("R", "late")]
    adjudication.page.reload()
    adjudication.expect_span("Span 1.")
    expect(adjudication.page.locator("[aria-pressed=true]")).to_contain_text("Reflection")
    adjudication.press(".")
    adjudication.expect_span("Span 2.")


def test_a_reason_that_is_typed_while_the_case_loads_is_kept(adjudication):
    page, held = adjudication.page, []
    page.route("**/adjudicate/rows/**", lambda route: held.append(route))
    with page.expect_request("**/adjudicate/rows/**"):
        page.reload()
    page.keyboard.type(",see 2 ")
    held.pop().continue_()
    adjudication.press(*"lines", "Escape", "1")
    assert adjudication.rulings() == [("Q", "see 2 lines")]

    page.unroute_all()
    page.reload()
    adjudication.expect_span("Span 2.")
    adjudication.press("Backspace", ",", *" up", "Escape", *["Enter"] * 19, "2", ",", *"last", "Escape")
    assert adjudication.rulings() == [("Q", "see 2 lines up"), ("R", "last")]


def test_a_second_press_makes_no_ruling_and_a_reason_needs_none(adjudication):
    page = adjudication.page
    box = page.locator(".options button").first.bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 10)
    for count in (1, 2):
        adjudication.read()  # However slow the double click is.
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
    adjudication.expect_span("Span 2.")
    page.evaluate("() => { const now = performance.now(); performance.now = () => now }")
    adjudication.press("2")
    adjudication.expect_span("Span 3.")
    page.evaluate("() => { const now = performance.now(); performance.now = () => now + 300 }")
    page.keyboard.press("2")
    for _repeat in range(3):
        adjudication.read()
        page.keyboard.down("3")
    page.keyboard.up("3")
    adjudication.expect_span("Span 4.")

    adjudication.press(",")
    page.keyboard.type("not sure")
    assert adjudication.rulings() == [("Q", ""), ("R", ""), ("A", "")]
    page.keyboard.type(" yet")
    page.reload()
    expect(page.get_by_label("Reason")).to_have_value("not sure yet")
    adjudication.press("1", "Backspace")
    expect(page.locator(".ruling-history li")).to_have_text(
        [re.compile("Ruling made: Question.*not sure yet", re.S)]
    )


def test_a_ranking_shows_the_other_candidates_and_takes_no_tie(start_adjudication):
    item = {"id": "i", "candidates": [{"id": name, "content": f"Text {name}"} for name in "xyz"]}
    config = {"buckets": ["one", "two", "three"], "allow_ties": False}
    rows = ["i,a,x,one", "i,a,y,two", "i,a,z,three", "i,b,x,two", "i,b,y,one", "i,b,z,three"]
    document = {"name": "Places", "type": "ranking", "config": config, "items": [item]}
    adjudication = start_adjudication(document, rows, "item_id,rater,candidate_id,value")
    page = adjudication.page
    expect(page.locator(".rivals .lines")).to_have_text(["Text y", "Text z"])
    # The ruling takes the bucket that the votes gave to z, so z joins the list.
    adjudication.press("3")
    expect(page.locator("#count")).to_have_text("2 of 3 · open: 2")
    expect(page.locator(".options .taken")).to_contain_text("three")
    adjudication.press("3")
    expect(page.locator(".problem")).to_contain_text("a ruling has put “x” into this bucket")
    adjudication.press("1")
    expect(page.locator("#standing")).to_have_text("Open: another candidate is in the same bucket")
    adjudication.press("2")
    assert [value for value, _note in adjudication.rulings()] == ["three", "one", "two"]


def test_a_typed_score_makes_one_ruling_and_an_early_reason_makes_none(start_adjudication):
    config = {"scale": {"min": 0, "max": 5, "step": 0.5}, "dimensions": ["q"]}
    items = [{"id": f"i{n:02}", "content": "Text"} for n in range(14)]
    rows = [f"{item['id']},q,{vote}" for item in items for vote in ("a,1", "b,4")]
    document = {"name": "Halves", "type": "rating", "config": config, "items": items}
    adjudication = start_adjudication(document, rows, "item_id,dimension,rater,value")
    page, held = adjudication.page, []
    adjudication.press("3")
    expect(page.locator(".problem")).to_contain_text("You have typed 3.")
    adjudication.press(",", "5")

    page.route(re.compile("row="), lambda route: held.append(route), times=1)
    adjudication.press(*["ArrowRight"] * 11)
    page.keyboard.press(",")
    held[0].continue_()
    adjudication.press(*"a bad one")
    expect(page.get_by_label("Reason")).to_have_value("a bad one")
    assert adjudication.rulings() == [(3.5, "")]


def test_neither_a_word_nor_decimals_make_a_ruling_unnoticed(start_adjudication):
    config = {"scale": {"min": 1, "max": 10}, "dimensions": ["q"]}
    items = [{"id": name, "content": "Text"} for name in "xy"]
    rows = [f"{name},q,{vote}" for name in "xy" for vote in ("a,1", "b,4")]
    document = {"name": "Ten", "type": "rating", "config": config, "items": items}
    adjudication = start_adjudication(document, rows, "item_id,dimension,rater,value")
    page = adjudication.page
    adjudication.read()
    page.keyboard.type("all fine")
    adjudication.press("Escape", "a")
    expect(page.locator("#count")).to_contain_text("2 of 2")
    adjudication.read()
    page.keyboard.type("3,5")
    expect(page.get_by_text("your ruling was saved as 3.")).to_be_visible()
    assert adjudication.rulings() == [(10, "all fine"), (3, "")]


def test_rulings_outlast_a_server_that_is_away(adjudication, site):
    site.kill()
    adjudication.press("1", "2", "3")
    expect(adjudication.page.locator("#save-state")).to_have_text("Waiting (3)")
    site.start()
    adjudication.press(*"1" * 17)
    expect(adjudication.page.locator("#end")).to_be_visible()
    assert [value for value, _note in adjudication.rulings()] == ["Q", "R", "A", *"Q" * 17]


def test_a_colleagues_ruling_stands_until_it_has_been_seen(adjudication, site):
    unit = adjudication.page.locator(".queued-case").get_attribute("data-unit")
    site.call("olga", "POST", f"/{adjudication.study}/members", {"username": "ana", "manager_role": "editor"})
    site.call("ana", "POST", f"/{adjudication.study}/invitation", {"response": "accept"})
    site.call("ana", "PUT", f"/{adjudication.study}/units/{unit}/gold", {"value": "A", "note": "theirs"})
    adjudication.press(",", *"mine", "Escape", "1")
    expect(adjudication.page.locator("#refusals")).to_contain_text(
        "(mine). Your change was not saved, because someone else has made a ruling"
    )
    assert adjudication.rulings() == [("A", "theirs")]
    adjudication.press("Backspace")
    expect(adjudication.page.locator("[aria-pressed=true]")).to_contain_text("Advice")
    expect(adjudication.page.locator("#standing")).to_have_text("Settled by a ruling")
    adjudication.press("1")
    assert adjudication.rulings() == [("Q", "theirs")]


def test_hiding_the_names_keeps_the_place(adjudication):
    adjudication.press("Enter")
    expect(adjudication.page.locator(".sides")).to_contain_text("bernd")
    adjudication.page.get_by_label("Hide names").check()
    expect(adjudication.page.locator(".sides")).to_contain_text("Person")
    expect(adjudication.page.locator("main")).not_to_contain_text("bernd")
    adjudication.expect_span("Span 2.")


def test_the_german_gold_page_fits_a_phone(adjudication, new_page):
    page = new_page("olga", f"/scenarios/{adjudication.study}/evaluation/gold/", locale="de", **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_a_set_that_nobody_chose_can_be_ruled(start_adjudication):
    config = {"labels": studies.LABELS, "mode": "multi"}
    document = {
        "name": "Sets",
        "type": "labeling",
        "config": config,
        "items": [{"id": "i", "content": "Text"}],
    }
    adjudication = start_adjudication(document, ["i,,anna,Q", "i,,bernd,R"])
    # The clicked <summary> keeps the focus. The keyboard shortcuts must still work.
    adjudication.page.get_by_text("Another answer").click()
    adjudication.press("2")
    assert adjudication.rulings() == [("R", "")]
    adjudication.press("Backspace")
    adjudication.page.get_by_role("checkbox", name="Question").check()
    adjudication.page.get_by_role("checkbox", name="Advice").check()
    adjudication.read()
    adjudication.page.get_by_role("button", name="Save ruling", exact=True).click()
    assert adjudication.rulings() == [("Q", ""), ("A", "")]


def test_adding_an_example_makes_no_ruling_and_outlasts_a_server_that_is_away(adjudication):
    page = adjudication.page
    page.get_by_role("link", name="Add as example").dblclick()
    page.select_option("#example select", "R")
    page.get_by_label("Example: this text gets the label").press("1")
    page.route("**/example/", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Add to the codebook").click()
    expect(page.locator("#example-failure")).to_contain_text("did not answer")
    page.get_by_role("button", name="Add to the codebook").dblclick()
    expect(page.locator("#example [role=status]")).to_contain_text("“Reflection”")
    page.keyboard.press("Enter")
    expect(page.locator("#example")).to_be_hidden()
    adjudication.expect_span("Span 1.")
    assert adjudication.rulings() == []
    config = adjudication.site.call("olga", "GET", f"/{adjudication.study}")["config"]
    assert config["labels"][1]["examples"] == ["Span 1."]
