"""Tests the answer controls of the task types in which the unit is a whole item."""

import pytest
from playwright.sync_api import expect

from tests import studies
from tests.browser.pages import PHONE
from tests.of_each_type import BUCKETS, CASES, SCALES, THREAD, candidates, document

pytestmark = pytest.mark.slow


@pytest.fixture
def rate(start_labeling):
    def start(type_, config=None, browser_options=None, **fields):
        given = CASES[type_].document if config is None else document(type_, config, **fields)
        return start_labeling(whole=given, browser_options=browser_options)

    return start


def expect_item(labeling, number):
    expect(labeling.page.locator("#title")).to_contain_text(str(number))
    labeling.wait_for_a_unit()


def order_of(labeling):
    return [f"secret-{text[-1]}" for text in labeling.page.locator(".candidate .body-text").all_inner_texts()]


def test_rating_digits_fill_one_dimension_after_the_other_and_a_partial_answer_waits(rate):
    config = SCALES | {"show_overall": True, "dimensions": ["clear", {"id": "kind", "weight": 3}]}
    labeling = rate("rating", config, reference={"content": "The article"})
    expect(labeling.page.locator(".reference")).to_contain_text("The article")
    size = labeling.page.viewport_size
    labeling.page.set_viewport_size({"width": 375, "height": 700})
    reference, subject = (labeling.page.locator(part).bounding_box() for part in (".reference", ".subject"))
    assert reference["y"] < subject["y"]
    labeling.page.set_viewport_size(size)
    labeling.press("9", "3")
    assert labeling.saved() == [3]
    labeling.page.reload()
    expect(labeling.page.locator("#count")).to_have_text("0 of 3")
    labeling.press("1")
    expect_item(labeling, 2)
    labeling.press("Backspace")
    expect(labeling.page.locator(".overall .score")).to_have_text("1.5")
    labeling.press("ArrowDown", "Delete")
    expect(labeling.page.locator("#count")).to_have_text("0 of 3")
    assert labeling.saved("dimension", "value") == [("clear", 3)]


def test_rating_takes_numbers_of_several_keys_and_a_slider(rate):
    scales = [(1, 10, 1), (1, 10, 1), (-3, 3, 0.5), (0, 100, 1)]
    dimensions = [
        {"id": f"d{n}", "scale": dict(zip(("min", "max", "step"), one, strict=True))}
        for n, one in enumerate(scales)
    ]
    labeling = rate("rating", {"dimensions": dimensions}, {"locale": "de"})
    labeling.press(*"110-1,5", "Enter", *"150", "Enter")
    expect(labeling.page.locator(".off-scale .score")).to_contain_text("150")
    labeling.press("Backspace", *"75", "Enter")
    expect_item(labeling, 2)
    labeling.page.get_by_role("slider", name="d3").click()
    labeling.until(lambda: len(labeling.rows()) == 5)
    assert [row["value"] for row in labeling.rows()] == [1, 10, -1.5, 75, pytest.approx(50, abs=1)]
    assert {row["revisions"] for row in labeling.rows()} == {0}


def test_a_typed_number_gives_one_score(rate):
    halves = {"min": 0, "max": 5, "step": 0.5}
    dimensions = [*"abcd", {"id": "whole", "scale": {"min": 1, "max": 5}}]
    labeling = rate("rating", {"scale": halves, "dimensions": dimensions})
    labeling.page.keyboard.type("3.05.03,5\n3.7")
    expect(labeling.page.locator(".off-scale .score")).to_contain_text("3.7")
    labeling.press("Escape", "2", "Enter", *"-1")
    expect(labeling.page.locator(".off-scale .score")).to_contain_text("-1")
    labeling.press("Escape", *"4.0")
    expect_item(labeling, 2)
    expect(labeling.page.locator(".score")).to_have_text(["–"] * 5)
    assert labeling.saved() == [3, 5, 3.5, 2, 4]


def test_a_phone_shows_four_dimensions_and_the_descriptions(rate):
    entries = [{"id": name, "description": f"About {name}"} for name in "abcd"]
    scale = {"min": 1, "max": 5, "labels": ["Very poor", "Very good"]}
    small = PHONE | {"viewport": {"width": 360, "height": 640}}
    page = rate("rating", {"scale": scale, "dimensions": entries}, small).page
    expect(page.locator(".dimension button").last).to_be_in_viewport(ratio=1)
    expect(page.locator(".hints p:visible")).to_have_text("a: About a")
    page.locator("#dimension-4").tap()
    expect(page.locator(".hints p:visible")).to_have_text("d: About d")

    page = rate("labeling", {"labels": [*entries, *"efghijklmnopqrstuvwxyz"]}, small).page
    expect(page.locator(".label").nth(11)).to_be_in_viewport(ratio=1)
    page.get_by_role("searchbox").fill("about")
    expect(page.locator("#answer").get_by_text("About d")).to_be_in_viewport()


def test_a_swipe_across_a_slider_only_scrolls(rate):
    labeling = rate("rating", {"scale": {"min": 0, "max": 100}, "dimensions": [*"abcdef"]}, PHONE)
    labeling.press(*"24", "Enter")
    box, touch = (
        labeling.page.get_by_role("slider", name="a").bounding_box(),
        labeling.page.context.new_cdp_session(labeling.page),
    )
    for step, kind in enumerate(["touchStart", *["touchMove"] * 8]):
        point = {"x": box["x"] + 0.8 * box["width"], "y": box["y"] + 10 - 10 * step}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    labeling.until(lambda: labeling.page.locator(".dimensions").evaluate("list => list.scrollTop") > 0)
    expect(labeling.page.locator(".score").first).to_have_text("24")
    assert labeling.saved() == [24]


def test_mail_rating_sets_one_speaker_off_and_works_by_touch(rate):
    labeling = rate("mail_rating", browser_options=PHONE)
    expect(labeling.page.locator(".in-focus .bubble")).to_have_text("Since when?")
    assert labeling.page.locator(".bubble").first.inner_text() == THREAD[0]["content"]
    for name, score in (("kind", "2"), ("clear", "3")):
        labeling.page.get_by_role("group", name=name).get_by_role("button", name=score).tap()
    expect_item(labeling, 2)
    assert labeling.saved() == [3, 2]


def test_ranking_by_keys_and_by_drag_swaps_where_ties_are_not_allowed(rate):
    labeling = rate(
        "ranking", {"buckets": BUCKETS, "allow_ties": False}, candidates=candidates(None, None, None)
    )
    a, b, c = order_of(labeling)
    labeling.press("1", "2")
    labeling.page.locator(".candidate").first.drag_to(labeling.page.locator(".bucket").nth(1))
    expect(labeling.page.locator(".candidate .chip")).to_have_text(["fair", "good", ""])
    labeling.press("3")
    expect_item(labeling, 2)
    assert sorted(labeling.saved("position_shown", "candidate_id", "value")) == [
        (0, a, "fair"),
        (1, b, "good"),
        (2, c, "poor"),
    ]


def test_ranking_takes_a_bucket_number_of_two_digits_and_a_click_on_a_card_places_nothing(rate):
    config = {"buckets": [f"b{n}" for n in range(1, 13)]}
    labeling = rate("ranking", config, candidates=candidates(None, None, None, None))
    labeling.page.locator(".candidate .body-text").first.dblclick()
    labeling.press(*"12", "Enter", "1", "Enter")
    labeling.page.locator(".bucket").nth(4).dblclick(position={"x": 1, "y": 20})
    expect(labeling.page.locator(".candidate .chip")).to_have_text(["b12", "b1", "b5", ""])


def test_ranking_in_groups_by_touch(rate):
    labeling = rate("ranking, groups", browser_options=PHONE)
    labeling.page.locator(".candidate").last.tap()
    labeling.page.get_by_role("group", name="body").get_by_role("button", name="poor").tap()
    labeling.page.get_by_role("group", name="title").get_by_role("button", name="good").tap()
    expect_item(labeling, 2)
    assert labeling.saved("dimension", "value") == [("title", "good"), ("body", "poor")]


def test_comparison_by_key_button_and_tie(rate):
    config = {"question": "Which is <b>kinder</b>?", "criteria": ["Warmth"]}
    labeling = rate("comparison", config, candidates=candidates(None, None))
    expect(labeling.page.locator("#answer")).to_contain_text("Which is <b>kinder</b>? Warmth")
    chosen = [order_of(labeling)[1]]
    labeling.press("2")
    expect_item(labeling, 2)
    chosen += [order_of(labeling)[0], "tie"]
    labeling.page.get_by_role("button", name="A", exact=True).dblclick()
    expect_item(labeling, 3)
    labeling.press("3")
    expect(labeling.status_line).to_contain_text("You have finished all your items.")
    assert labeling.saved() == chosen


def test_the_last_decision_and_its_note_stay_visible_at_the_end(rate):
    labeling = rate("comparison", {}, candidates=candidates(None, None))
    for number in (2, 3):
        labeling.press(str(number))
        expect_item(labeling, number)
    note = labeling.page.get_by_role("textbox", name="Note")
    note.fill("Close")
    labeling.page.get_by_role("button", name="A", exact=True).click()
    expect(labeling.page.locator("body")).to_have_attribute("data-phase", "finished")
    expect(labeling.page.locator("#answer [aria-pressed=true] .name")).to_have_text("A")
    expect(labeling.page.locator(".candidate.marked")).to_contain_text("Your choice")
    expect(note).to_have_value("Close")
    labeling.page.keyboard.press("2")
    assert labeling.saved()[-1] == order_of(labeling)[0]


def test_reading_a_long_candidate_by_keyboard_and_mouse_casts_no_vote(rate):
    labeling = rate("comparison", {}, candidates=[{"id": id_, "content": "Line\n" * 200} for id_ in "xy"])
    scroller = labeling.page.locator("#scroller")

    def expect_to_scroll(key):
        before = scroller.evaluate("node => node.scrollTop")
        labeling.press(key)
        labeling.until(lambda: scroller.evaluate("node => node.scrollTop") > before)

    for key in ("ArrowDown", "Space", "PageDown"):
        expect_to_scroll(key)
    labeling.page.mouse.click(200, 300)
    expect_to_scroll("ArrowDown")
    assert labeling.saved() == []


def test_communication_comparison_shows_the_conversation_as_a_chat(rate):
    labeling = rate("communication_comparison", browser_options=PHONE)
    expect(labeling.messages).to_have_count(2)
    chosen = order_of(labeling)[0]
    labeling.page.get_by_role("group", name="Which reply would you send?").get_by_role(
        "button", name="A", exact=True
    ).tap()
    assert labeling.saved("value", "position_shown") == [(chosen, 0)]


def test_authenticity_is_done_only_with_the_confidence(rate):
    labeling = rate("authenticity", {"show_confidence": True})
    labeling.press("2", "8")
    expect_item(labeling, 2)
    labeling.page.evaluate("""() => {
        const presses = [1, 2].map(() => new KeyboardEvent("keydown", {key: "1", bubbles: true}));
        for (const press of presses) document.body.dispatchEvent(press);
    }""")
    expect(labeling.page.get_by_text("Say how sure you are to finish this item.")).to_be_visible()
    expect(labeling.page.locator("#count")).to_have_text("1 of 3")
    labeling.press("Enter")
    expect_item(labeling, 3)
    assert labeling.saved("value", "confidence") == [("llm", 75), ("human", None)]
    labeling.press("5", "1")
    expect_item(labeling, 2)
    labeling.press("9")
    expect(labeling.status_line).to_contain_text("You have finished all your items.")
    assert labeling.saved("confidence") == [(75,), (100,), (0,)]


def test_labeling_takes_several_labels_and_the_text_of_other(rate):
    config = {
        "labels": studies.LABELS[:3],
        "mode": "multi",
        "min_labels": 0,
        "max_labels": 2,
        "allow_other": True,
    }
    labeling = rate("labeling", config)
    labeling.press("1", "1", "2", "3")
    expect_item(labeling, 2)
    labeling.press("4")
    labeling.page.keyboard.type("1 joke\n")
    expect_item(labeling, 3)
    labeling.press("0")
    assert labeling.saved("value", "note") == [("A", ""), ("R", ""), ("other", "1 joke"), ("[]", "")]


def test_a_partial_answer_given_offline_is_still_partial_in_another_tab(rate):
    labeling = rate("rating")
    labeling.page.context.route("**/vote", lambda route: route.abort())
    labeling.press("2")
    tab = labeling.second_tab()
    expect(tab.page.locator("#count")).to_have_text("0 of 3")
    tab.press("3")
    labeling.page.context.unroute("**/vote")
    assert tab.saved() == [2, 3]
