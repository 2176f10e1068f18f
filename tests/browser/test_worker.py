import re

import pytest
from playwright.sync_api import expect

from tests.browser.tour import NARROW, Tour
from tests.crowd import COMPLETION_URL
from tests.labeling.crowd.ways import CHECKS, CONSENT, TRAINING, document

pytestmark = pytest.mark.slow


def go_to_the_last_item(page):
    for name in ("I agree", "Continue"):
        page.get_by_role("button", name=name).tap()
    expect(page.get_by_role("banner")).to_contain_text("Study")
    page.get_by_role("link", name="Start the training").tap()
    answer(page, "Lesson")
    expect(page.get_by_role("status", name="Feedback")).to_contain_text("It asks.")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Start the study").tap()
    expect(page.locator("#count")).to_contain_text(" of ")
    expect(page.locator("#title")).to_contain_text("Item")
    first, title = (page.locator(part).text_content() for part in ("#count", "#title"))
    answer(page, "Text")
    expect(page.locator("#count")).not_to_have_text(first)
    # The count changes before the next item, and its address, arrive.
    expect(page.locator("#title")).not_to_have_text(title)
    expect(page.locator("#title")).to_have_text(re.compile("Item [23]"))


def answer(page, text):
    expect(page.locator("#chat")).to_contain_text(text)
    expect(page.locator("body")).to_have_attribute("data-phase", "on-unit")
    page.wait_for_timeout(400)  # A quicker tap counts as a double tap.
    page.locator("#answer").get_by_text("Question").tap()


def expect_the_code(page):
    expect(page.get_by_role("textbox", name="Completion code")).to_have_value("DONE")
    expect(page.get_by_role("link", name="Return to")).to_have_attribute("href", COMPLETION_URL)


def test_a_worker_goes_the_whole_way_on_a_phone_as_the_preview_does(site, new_page):
    study = site.call("olga", "POST", "", document(**CONSENT, **TRAINING))["id"]
    link = site.call("olga", "POST", f"/{study}/links", {"crowd": {"completion_url": COMPLETION_URL}})
    phone = {"viewport": NARROW, "has_touch": True}

    preview = new_page("olga", f"/scenarios/{study}/worker-preview/", **phone)
    go_to_the_last_item(preview)
    answer(preview, "Text")
    # On a decided item, too, one tap leads to the code.
    expect(preview.locator("body")).to_have_attribute("data-phase", "finished")
    preview.keyboard.press("ArrowLeft")
    expect(preview.locator("body")).to_have_attribute("data-phase", "on-unit")
    preview.get_by_role("button", name="Finish").tap()
    expect_the_code(preview)

    page = new_page(**phone)
    page.goto(f"{link['url'].partition('?')[0]}?PROLIFIC_PID=w1")
    go_to_the_last_item(page)
    second_tab = page.context.new_page()
    second_tab.goto(page.url)
    expect(second_tab.locator("body")).to_have_attribute("data-phase", "on-unit")
    page.context.route("**/vote*", lambda route: route.abort())
    answer(page, "Text")
    page.get_by_role("button", name="Finish").tap()
    expect(page.locator("#status-line")).to_contain_text("Waiting for the server")
    assert "DONE" not in page.content()
    page.context.unroute("**/vote*")
    expect_the_code(page)
    page.go_back()
    expect_the_code(page)
    # With nothing left to send, Finish still waits for the network.
    second_tab.get_by_role("button", name="Finish").wait_for()
    page.context.set_offline(True)
    second_tab.get_by_role("button", name="Finish").tap()
    expect(second_tab.locator("#status-line")).to_contain_text("Waiting for the server")
    page.context.set_offline(False)
    expect_the_code(second_tab)
    tour = Tour(page, site)
    tour.check()
    assert tour.problems == []


def test_the_settings_open_at_the_linked_card_and_at_a_question_that_is_refused(site, new_page):
    study = site.call("olga", "POST", "", document())["id"]
    page = new_page("olga", f"/scenarios/{study}/settings/#consent")
    page.get_by_role("button", name="Add a question").click()
    page.keyboard.type("A choice without options")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#consent .errorlist")).to_be_in_viewport()


def test_the_participants_fit_a_small_laptop_in_german_and_with_prolifics_ids(site, new_page):
    study = site.call("olga", "POST", "", document(**TRAINING, **CHECKS))["id"]
    link = site.call("olga", "POST", f"/{study}/links", {"crowd": {"completion_url": COMPLETION_URL}})
    new_page().goto(f"{link['url'].partition('?')[0]}?PROLIFIC_PID={'5f' * 12}")
    laptop = {"viewport": {"width": 900, "height": 700}, "locale": "de"}
    page = new_page("olga", f"/scenarios/{study}/team/participants/", **laptop)
    expect(page.get_by_role("link", name="Widerrufen")).to_be_in_viewport(ratio=1)
    assert page.locator(".participants").evaluate("node => node.scrollWidth <= node.clientWidth")
