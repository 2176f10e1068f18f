"""Tests a scenario in the browser, from the calibration to the gold set and the methods report."""

import csv

import pytest
from playwright.sync_api import expect

from tests import studies
from tests.browser.pages import AdjudicationPage, LabelingPage
from tests.browser.test_workspace import click, open_tab
from tests.provider import Provider

CALIBRATION = {"ana": "112", "ben": "122", "cem": "133"}


@pytest.fixture
def study(site):
    provider = Provider()
    site.add_account("cem")
    site.manage("add_model", "pilot", "--base-url", provider.url, "--model", "m")
    document = studies.document(
        studies.conversation("first", ["Hello?", "So you wonder?", "You are tired."]),
        studies.conversation("second", ["Since when?", "Try earplugs."]),
        name="Course",
        config={"copilot": {"model": "pilot"}},
        members=[{"username": name} for name in CALIBRATION],
    )
    yield site.call("olga", "POST", "", document)["id"]
    provider.close()


@pytest.mark.slow
def test_the_whole_course(site, study, new_page):
    olga = new_page("olga", f"/scenarios/{study}/settings/")
    olga.get_by_text("More: who rates what").click()
    click(olga, "Divide into phases")
    for place, name in enumerate(("Calibration", "Main")):
        olga.get_by_label("Name of the phase").nth(place).fill(name)
    olga.get_by_label("Number of items").first.fill("1")
    olga.locator("[name=phases-state]").last.select_option("locked")
    olga.locator("[name=phases-copilot]").first.select_option("off")
    click(olga, "Save")
    expect(olga.get_by_text("Saved.")).to_be_visible()

    def run_the_model():
        site.call("olga", "POST", f"/{study}/llm")
        LabelingPage(site, study, olga).until(
            lambda: site.call("olga", "GET", f"/{study}/llm")["state"] == "finished"
        )

    run_the_model()
    labeling_pages = {}
    for name, keys in CALIBRATION.items():
        site.call(name, "POST", f"/{study}/invitation", {"response": "accept"})
        labeling = labeling_pages[name] = LabelingPage(
            site, study, new_page(name, f"/scenarios/{study}/label/continue/")
        )
        labeling.press(*keys)
        expect(labeling.status_line).to_contain_text("More items may follow")
        assert set(labeling.saved("copilot_label")) == {(None,)}

    click(olga, "Overview", "link")
    click(olga, "Close: Calibration")
    open_tab(olga, "Evaluation")
    click(olga, "Gold set", "link")
    expect(olga.locator("#gold .verdict")).to_have_text("Settled: 2 of 5. Open: 1.")
    click(olga, "Adjudicate", "link")
    adjudication = AdjudicationPage(site, study, olga)
    adjudication.expect_span("So you wonder?")
    adjudication.press(",", *"Says it back", "Escape", "2")
    assert adjudication.rulings() == [("R", "Says it back")]

    olga.goto(f"/scenarios/{study}/settings/")
    olga.locator("[name=labels-description]").first.fill("Asks something new")
    click(olga, "Save")
    click(olga, "Save anyway")
    expect(olga.get_by_text("Saved.", exact=True)).to_be_visible()
    click(olga, "Overview", "link")
    click(olga, "Open: Main")
    expect(olga.get_by_role("button", name="Close: Main")).to_be_visible()
    run_the_model()

    for labeling in labeling_pages.values():
        labeling.page.goto(f"/scenarios/{study}/label/")
        expect(labeling.page.locator("#rewording dd ins")).to_contain_text("new")
        click(labeling.page, "I have read this")
        click(labeling.page, "Continue labeling", "link")
        labeling.expect_focus("Since when?")
        labeling.press("0", "3")
        expect(labeling.indicator).to_have_text("Saved")
    accepted = [row["phase"] for row in labeling.rows() if row["copilot_accepted"]]
    assert accepted == ["Main"] * 3

    open_tab(olga, "Evaluation")
    expect(olga.locator("#phases tbody tr").last).to_contain_text("1.000")
    click(olga, "Gold set", "link")
    with olga.expect_download() as download:
        click(olga, "Gold set as CSV", "link")
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert [(row["value"], row["settled_by"]) for row in csv.DictReader(file)] == [
            ("Q", "unanimous"),
            ("R", "ruling"),
            ("R", "majority"),
            ("Q", "unanimous"),
            ("A", "unanimous"),
        ]

    click(olga, "Export and report", "link")
    click(olga, "Create the report")
    expect(olga.locator("#course tbody tr")).to_have_text(["Calibration1Closedoff1", "Main1Openon2"])
    expect(olga.locator("main")).to_contain_text("1 from a majority and 1 from adjudication")
    expect(olga.locator("main")).to_contain_text("After: Question: Asks something new")
