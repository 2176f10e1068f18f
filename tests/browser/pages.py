import time

from playwright.sync_api import expect

from tests.site import PASSWORD

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
TIMEOUT_SECONDS = 20
expect.set_options(timeout=TIMEOUT_SECONDS * 1000)


def sign_in(page, name):
    page.locator("[name=username]").fill(name)
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "/accounts/login/" not in url)


def open_as(name, site, page, path):
    """Reuses the account's session unless a test has ended it, because checking a password is slow."""
    page.context.add_cookies([{"name": "sessionid", "value": site.sessions[name], "url": site.url}])
    page.goto(path)
    if "/accounts/login/" in page.url:
        sign_in(page, name)
        [site.sessions[name]] = [one["value"] for one in page.context.cookies() if one["name"] == "sessionid"]


class LabelingPage:
    """The labeling page of one scenario, as one rater uses it."""

    def __init__(self, site, study, page):
        self.site, self.study, self.page = site, study, page
        self.current = page.locator("#chat .span[aria-current]")
        self.indicator = page.locator("#save-state")
        self.chips = page.locator("#chat .chip")
        self.messages = page.locator("#chat .message")
        self.note = page.locator("#note")
        self.status_line = page.locator("#status-line")

    def wait_for_a_unit(self):
        expect(self.page.locator("body")).to_have_attribute("data-phase", "on-unit")

    def press(self, *keys):
        for key in keys:
            self.wait_for_a_unit()
            if key.isdigit() or key == "Enter":
                time.sleep(0.1)  # The page ignores a second press that follows too quickly.
            self.page.keyboard.press(key)

    def expect_focus(self, text):
        self.wait_for_a_unit()
        expect(self.current).to_have_text(text)

    def rows(self, table="votes"):
        return self.site.call("olga", "GET", f"/{self.study}/export?format=json&table={table}")

    def saved(self, *columns):
        expect(self.indicator).to_have_text("Saved")
        return [tuple(row[column] for column in columns) if columns else row["value"] for row in self.rows()]

    def until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(50)

    def second_tab(self):
        tab = LabelingPage(self.site, self.study, self.page.context.new_page())
        tab.page.goto(self.page.url)
        tab.wait_for_a_unit()
        return tab


class AdjudicationPage:
    """The adjudication page of one scenario, as its owner uses it."""

    def __init__(self, site, study, page):
        self.site, self.study, self.page = site, study, page

    def press(self, *keys):
        for key in keys:
            self.read()
            self.page.keyboard.press(key)

    def read(self):
        """Puts the clock forward, because the page ignores a press on a case that has just appeared."""
        expect(self.page.locator("body")).not_to_have_attribute("data-phase", "fetching")
        self.page.evaluate(
            "() => { const now = performance.now.bind(performance); performance.now = () => now() + 1000 }"
        )

    def expect_span(self, text):
        expect(self.page.locator(".queued-case mark")).to_have_text(text)

    def rulings(self):
        expect(self.page.locator("#save-state")).to_have_text("Saved")
        rows = self.site.call("olga", "GET", f"/{self.study}/export?format=json&table=gold")
        return [(row["value"], row["note"]) for row in rows if row["settled_by"] == "ruling"]
