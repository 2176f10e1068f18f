import pytest
from playwright.sync_api import expect

from tests.studies import conversation


def notes(desk):
    return [(row["span_id"], row["note"]) for row in desk.rows("history") if row["note"]]


@pytest.fixture
def frozen(desk):
    """No timer fires unless the test moves the clock."""
    desk.page.clock.install()
    desk.page.reload()
    desk.wait_for_a_unit()
    desk.page.clock.pause_at(desk.page.evaluate("Date.now()") / 1000 + 60)
    return desk


def test_no_key_fires_while_typing_a_note(desk):
    desk.press(",", *"1 or 2?..", "Backspace", "Enter", "x", "Escape")
    desk.expect_focus("Welcome.")
    desk.press("3")
    expect(desk.note).to_have_value("")
    assert desk.saved("value", "note") == [("A", "1 or 2?.\nx")]
    desk.page.reload()
    desk.press("Backspace")
    expect(desk.note).to_have_value("1 or 2?.\nx")


def test_a_note_goes_800_ms_after_the_last_keystroke(frozen):
    frozen.press(",", "a")
    frozen.page.clock.run_for(700)
    frozen.press("b")
    frozen.page.clock.run_for(799)
    frozen.page.wait_for_timeout(300)
    assert notes(frozen) == []
    frozen.page.clock.run_for(1)
    expect(frozen.indicator).to_have_text("Saved")
    assert notes(frozen) == [("m1/s1", "ab")]


def test_a_note_goes_at_once_when_its_span_is_left(frozen):
    frozen.note.fill("First")
    # Without the blur that a real click brings, which would send the note too.
    frozen.page.get_by_text("Since when?").dispatch_event("click")
    expect(frozen.indicator).to_have_text("Saved")
    assert notes(frozen) == [("m1/s1", "First")]


def test_a_note_goes_at_once_when_the_page_is_left(frozen):
    frozen.note.fill("Last words")
    frozen.page.goto("/healthz")
    frozen.until(lambda: notes(frozen) == [("m1/s1", "Last words")])


def test_a_last_note_does_not_wait_behind_a_slow_save_when_the_page_is_left(frozen):
    frozen.page.evaluate("""() => {
        const real = fetch;
        window.fetch = (url, options) =>
            (options.body?.includes("value") ? new Promise(() => {}) : real(url, options));
    }""")
    frozen.press("1")
    frozen.note.fill("Last words")
    frozen.page.goto("/healthz")
    frozen.until(lambda: notes(frozen) == [("m1/s2", "Last words")])


def test_the_rest_of_a_note_goes_nowhere_when_its_span_is_taken_away(desk, site):
    desk.press(",")
    site.call("olga", "POST", f"/{desk.study}/items", [conversation("import-id-1", ["All new."])])
    desk.press(*"about this")
    desk.expect_focus("All new.")
    desk.press(*" 1 more")
    expect(desk.page.locator("#refusals")).to_contain_text("The note “about this” on “Welcome.”")
    expect(desk.page.get_by_placeholder("The span has changed")).to_have_value("")
    assert [row["event"] for row in desk.rows("history")] == ["refused"]
