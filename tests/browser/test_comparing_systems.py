import pytest
from playwright.sync_api import expect

from tests import generation
from tests.browser.pages import LabelingPage
from tests.browser.test_workspace import click, open_tab
from tests.provider import Provider

MODELS = {"aspen": "m1", "birch": "m2"}


@pytest.fixture
def provider(site):
    provider = Provider()
    provider.reply = generation.writing
    for name, model in MODELS.items():
        site.manage("add_model", name, "--base-url", provider.url, "--model", model)
    yield provider
    provider.close()


@pytest.mark.slow
def test_twenty_cases_and_two_models_become_a_blind_comparison_and_a_leaderboard(
    site, provider, new_page, tmp_path
):
    (tmp_path / "Questions.csv").write_text("\n".join(["question", *(f"What is {n}?" for n in range(20))]))
    page = new_page("olga", "/scenarios/new/")
    page.get_by_label("Your data").set_input_files(tmp_path / "Questions.csv")
    click(page, "Next")
    page.get_by_text("Or compare language models").click()
    page.get_by_label("Generate and compare").check()
    click(page, "Next")
    for name in MODELS:
        page.get_by_label(name).check()
    for step in ("team", "summary"):
        click(page, "Next")
        page.wait_for_url(f"**/{step}/")
    click(page, "Create scenario")
    click(page, "Send the cases and generate")
    expect(page.locator("#made-items")).to_contain_text("20 items", timeout=30_000)
    assert len(provider.asked) == 40

    click(page, "Go on to rating", "link")
    labeling = LabelingPage(site, page.url.split("/")[-2], page)
    click(page, "Start labeling", "link")
    click(page, "Start labeling", "link")
    labeling.wait_for_a_unit()
    # The stand-in models sign their answers with a number. The rater prefers birch in all cases but two.
    aspen, birch = (f"Reply {sum(model.encode())} " for model in MODELS.values())
    for number in range(20):
        expect(page.get_by_text(f"{aspen}to: What is {number}?")).to_be_visible()
        assert not any(name in page.content() for name in MODELS)
        is_first = birch in page.get_by_text("Reply ").first.inner_text()
        labeling.press("1" if is_first == (number > 1) else "2")
    assert len(labeling.saved("value")) == 20
    page.goto(f"/scenarios/{labeling.study}/")
    open_tab(page, "Evaluation")
    click(page, "Leaderboard", "link")
    expect(page.locator("main")).to_contain_text("birch scores significantly higher than aspen.")
