import pytest
from playwright.sync_api import expect

from tests import studies
from tests.browser.pages import sign_in

pytestmark = pytest.mark.slow

ITEMS = [studies.conversation(f"c{n}", [f"First of {n}.", f"Second of {n}."]) for n in range(3)]
PHASES = [{"name": "pilot", "size": 1}, {"name": "main", "state": "locked"}]


def set_state(labeling, number, state):
    phase = labeling.site.call("olga", "GET", f"/{labeling.study}/phases")["results"][number]
    labeling.site.call("olga", "PATCH", f"/{labeling.study}/phases/{phase['id']}", {"state": state})


def test_the_page_says_that_more_may_follow_and_why_a_phase_is_closed(start_labeling):
    labeling = start_labeling(*ITEMS, phases=PHASES)
    labeling.press("1", "1")
    expect(labeling.status_line).to_contain_text("More items may follow")
    assert labeling.saved() == ["Q", "Q"]
    set_state(labeling, 0, "closed")
    set_state(labeling, 1, "open")
    labeling.page.reload()
    expect(labeling.page.locator("#closed")).to_contain_text("“pilot” is closed")
    labeling.press("2", ".")
    labeling.expect_focus("First of 1.")
    assert labeling.saved() == ["Q", "Q"]


def test_an_open_page_tells_of_new_guidelines_and_shows_them_with_the_next_item(start_labeling):
    labeling = start_labeling(*ITEMS, instructions="Judge the span alone.")
    labeling.site.call("olga", "PATCH", f"/{labeling.study}", {"instructions": "Judge the span in context."})
    labeling.press("1")
    expect(labeling.page.locator("#outdated")).to_be_visible()
    labeling.press("1")
    labeling.page.get_by_role("button", name="Next conversation").click()
    expect(labeling.page.locator("#rewording .reworded ins")).to_have_text("in context")
    labeling.page.get_by_role("button", name="I have read this").click()
    labeling.expect_focus("First of 1.")
    expect(labeling.page.locator("#rewording")).to_have_count(0)
    assert labeling.saved() == ["Q", "Q"]


def test_the_editor_adds_and_removes_rows_and_says_which_items_they_take(site, new_page):
    study, page = site.call("olga", "POST", "", studies.document(*ITEMS))["id"], new_page()
    page.goto(f"/scenarios/{study}/settings/")
    sign_in(page, "olga")
    page.get_by_text("More: who rates what").click()
    page.get_by_role("button", name="Divide into phases").click()
    page.get_by_label("Number of items").first.fill("1")
    page.get_by_role("button", name="Add a phase").click()
    page.get_by_role("button", name="Remove the phase").last.click()
    expect(page.locator(".phase-editor .range")).to_have_text(["Item 1", "Items 2 to 3"])
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    stored = site.call("olga", "GET", f"/{study}/phases")["results"]
    assert [(row["name"], row["items"]) for row in stored] == [("Calibration", 1), ("Main phase", 2)]
