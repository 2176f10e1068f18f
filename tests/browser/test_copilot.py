import json

import pytest
from playwright.sync_api import expect

from tests import studies
from tests.browser.pages import PHONE, sign_in
from tests.browser.test_workspace import click
from tests.provider import Provider, answering, completion

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model(installation):
    provider = Provider()
    usual = answering(rationale="<b>It asks.</b>", evidence="sounds tiring")
    provider.reply = lambda asked: completion("?") if "<span>\nSince when?" in asked.user else usual(asked)
    installation.manage("add_model", "gpt", "--base-url", provider.url, "--model", "m")
    yield provider
    provider.close()


@pytest.fixture
def start_with_copilot(model, start_labeling, site):
    def make(*items, labels=studies.LABELS, **options):
        config = {"labels": labels, "copilot": {"model": "gpt", "top_k": 2}}
        labeling = start_labeling(*items, config=config, **options)
        expect(labeling.page.locator("#suggestion")).to_contain_text("No suggestion")
        site.call("olga", "POST", f"/{labeling.study}/llm")
        labeling.until(lambda: site.call("olga", "GET", f"/{labeling.study}/llm")["state"] == "finished")
        labeling.page.reload()
        labeling.expect_focus("Welcome.")
        return labeling

    return make


def test_accepting_takes_a_key_or_a_click_of_its_own(start_with_copilot):
    labeling = start_with_copilot()
    card, labels = labeling.page.locator("#suggestion"), labeling.page.locator("#labels")
    expect(card.locator(".rationale")).to_have_text("<b>It asks.</b>")
    expect(card.locator("q")).to_have_text("sounds tiring")
    expect(labels.locator("[aria-pressed=true]")).to_have_count(0)
    place = labels.bounding_box()
    labeling.press("Enter", "Backspace")
    assert labeling.saved() == []

    card.get_by_role("button", name="Not helpful").click()
    labeling.press("0")
    labeling.expect_focus("That sounds tiring.")
    labeling.press("1")
    labeling.expect_focus("Since when?")
    expect(card.get_by_text("No suggestion")).to_be_visible()
    assert labels.bounding_box() == place
    labeling.press("0")
    labeling.expect_focus("Since when?")
    labeling.press("3")
    labeling.expect_focus("So the move set it off.")
    expect(card.locator("q")).to_be_visible()
    card.get_by_role("button", name="Reflection").dblclick()
    labeling.expect_focus("What changed?")
    assert labeling.saved("value", "copilot_arm", "copilot_accepted", "copilot_helpful") == [
        ("Q", "shown", True, False),
        ("Q", "shown", False, None),
        ("A", None, None, None),
        ("R", "shown", True, None),
    ]


def test_digits_that_were_typed_for_one_span_do_not_label_another(start_with_copilot):
    labeling = start_with_copilot(
        studies.conversation("c", ["Welcome.", "Two."], ["Three."]),
        labels=[f"c{n}" for n in range(1, 61)],
    )
    labeling.page.evaluate("""() => {
        const presses = ["7", "0"].map(key => new KeyboardEvent("keydown", {key, bubbles: true}));
        for (const press of presses) document.body.dispatchEvent(press);
    }""")
    labeling.expect_focus("Two.")
    # The 2 waits in the search box while the span is answered in another way.
    labeling.press("Escape", "2")
    labeling.page.get_by_role("button", name="Accept").click()
    labeling.expect_focus("Three.")
    labeling.press("5", "Enter")
    assert labeling.saved() == ["c7", "c1", "c5"]


def test_accepting_on_a_phone_and_offline(start_with_copilot):
    labeling = start_with_copilot(browser_options=PHONE)
    labeling.page.context.set_offline(True)
    labeling.page.get_by_role("button", name="Accept").tap()
    labeling.expect_focus("That sounds tiring.")
    labeling.page.context.set_offline(False)
    assert labeling.saved("value", "copilot_accepted") == [("Q", True)]


def test_a_notice_on_a_small_phone_can_be_read_and_moves_no_label(start_with_copilot):
    small = PHONE | {"viewport": {"width": 360, "height": 640}}
    page = start_with_copilot(labels=[f"c{n}" for n in range(1, 61)], browser_options=small).page
    place = page.locator(".labels").bounding_box()
    page.evaluate("""async () => {
        const {src} = document.querySelector("script[src*='labeling/page']");
        (await import(new URL("save-state.js", src))).showNotice("A long notice. ".repeat(30));
    }""")
    expect(page.get_by_role("button", name="Got it")).to_be_in_viewport(ratio=1)
    assert page.locator("#refusals").bounding_box()["height"] > 120
    assert page.locator(".labels").bounding_box() == pytest.approx(place, abs=1)


def test_a_researcher_adds_tries_and_runs_a_model(model, site, new_page):
    study, page = site.call("olga", "POST", "", studies.document())["id"], new_page()
    page.goto(f"/scenarios/{study}/team/")
    sign_in(page, "olga")
    page.get_by_role("button", name="Add as an assessor").click()
    page.get_by_role("link", name="Models", exact=True).click()
    page.get_by_role("link", name="Edit and try the prompt").click()
    page.wait_for_load_state()
    page.get_by_label("Codebook").fill("Greetings are reflections.")
    expect(page.locator("#preview")).to_contain_text("Greetings are reflections.")
    before = page.locator("#preview h2").inner_text()
    page.get_by_role("button", name="Another unit").click()
    expect(page.locator("#preview h2")).not_to_have_text(before)
    page.get_by_role("button", name="Try on five units").click()
    expect(page.locator("#trial").get_by_text("Raw reply")).to_have_count(5)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()

    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="Start the LLM run").first.click()
    expect(page.get_by_role("table")).to_contain_text(f"127.0.0.1:{model.server_port}")
    page.get_by_role("button", name="Send the texts and start").click()
    expect(page.locator("#run-state")).to_have_text("Finished")
    for words in (
        "8 of 9",
        "m1/s3",
        "The model’s reply did not contain a valid answer.",
        "Retry failed calls",
    ):
        expect(page.locator("#run")).to_contain_text(words)
    assert "Greetings are reflections." in model.asked[-1].user


def test_the_wizard_takes_a_co_pilot_and_an_assessor_and_sends_nothing(model, site, new_page, tmp_path):
    (tmp_path / "study.json").write_text(json.dumps(studies.document()))
    page, calls = new_page("olga", "/scenarios/new/"), len(model.asked)
    page.get_by_label("Your data").set_input_files(tmp_path / "study.json")
    expect(page.get_by_role("status").filter(has_text="Found:")).to_be_visible()
    for _step in range(3):
        click(page, "Next")
    offered = f"gpt · m · 127.0.0.1:{model.server_port}"
    page.get_by_role("checkbox", name=offered).check()
    expect(page.get_by_label("Hidden control group")).to_be_hidden()
    page.get_by_label("Model that suggests labels").select_option(label=offered)
    expect(page.get_by_label("Hidden control group")).to_have_value("20")
    page.get_by_label("Also show the model’s second choice").check()
    click(page, "Next")
    click(page, "Create scenario")

    expect(page.locator("#run-state")).to_have_text("Not started")
    made = site.call("olga", "GET", f"/{page.url.split('/')[-2]}")
    copilot = [
        made["config"]["copilot"][key] for key in ("enabled", "model", "top_k", "hidden_control_ratio")
    ]
    assert (made["llm_assessors"], copilot, len(model.asked)) == (["gpt"], [True, "gpt", 2, 0.2], calls)


def test_the_demo_has_simulated_suggestions_and_no_provider(demo_link, new_page):
    page = new_page()
    page.goto(demo_link)
    study = page.locator(".scenario", has_text="Beratung").locator("a.opens").get_attribute("href")
    page.goto(f"{study}label/continue/")
    expect(page.locator("#suggestion .rationale")).to_contain_text("Simulated")
    page.goto(f"{study}models/")
    expect(page.locator("#run")).to_contain_text("Simulated")
    expect(page.locator("#start-run")).to_have_count(0)
