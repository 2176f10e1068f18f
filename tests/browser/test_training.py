import pytest
from playwright.sync_api import expect

from tests.labeling.training.studies import conversations

pytestmark = pytest.mark.slow


def test_feedback_follows_each_decision_even_after_an_outage_or_a_reload(start_labeling):
    labeling = start_labeling(whole=conversations(pass_mark=0.6))
    page, feedback = labeling.page, labeling.page.get_by_role("status", name="Feedback")
    onward = page.get_by_role("button", name="Go on")
    expect(feedback).to_be_empty()
    labeling.press("2", "1")
    expect(feedback).to_have_text("Not rightYour answer: ReflectionExpected answer: QuestionIt <b>asks</b>.")
    page.reload()
    expect(feedback).to_contain_text("Not right")
    onward.dblclick()
    labeling.expect_focus("Well?")

    page.context.set_offline(True)
    labeling.press("1", "Enter")
    expect(feedback).to_contain_text("comes when the server is back")
    page.context.set_offline(False)
    expect(feedback).to_contain_text("Right")
    labeling.press("Backspace")
    expect(feedback).to_contain_text("Not right")
    labeling.press(".")
    labeling.expect_focus("And?")
    labeling.press("1")
    onward.click()
    page.get_by_role("link", name="Start the study").click()
    labeling.expect_focus("Study.")
    expect(page.locator("#feedback")).to_have_count(0)
