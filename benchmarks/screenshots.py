"""Takes the screenshots for the docs from the demo."""

import tempfile
from pathlib import Path

from playwright.sync_api import FloatRect, expect, sync_playwright

from tests.browser import chromium
from tests.site import Site

DOCS = Path(__file__).resolve().parent.parent / "docs"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        site = Site(folder)
        site.start("--demo")
        try:
            page = chromium.launch(playwright).new_page(viewport={"width": 1280, "height": 800}, locale="en")
            page.set_default_timeout(120_000)
            page.goto(site.demo_link())
            page.get_by_role("link", name="Start labeling").first.click()
            for key in "63122134":
                expect(page.locator("body")).to_have_attribute("data-phase", "on-unit")
                page.keyboard.press(key, delay=100)
            expect(page.locator("#save-state")).to_have_text("Saved")
            page.screenshot(path=DOCS / "labeling.png", animations="disabled")
            page.set_viewport_size({"width": 1100, "height": 1180})
            page.goto(page.url.partition("label/")[0] + "evaluation/")
            page.screenshot(path=DOCS / "evaluation.png")
            page.goto(site.url)
            page.get_by_role("link", name="Show the findings").click()
            chart = page.locator("main .card").first.bounding_box()
            assert chart
            top = FloatRect(x=0, y=0, width=1100, height=chart["y"] + chart["height"] + 12)
            page.screenshot(path=DOCS / "differences.png", clip=top)
            page.goto(page.url.partition("?")[0])
            page.locator("#findings").screenshot(path=DOCS / "findings.png")
        finally:
            site.kill()


if __name__ == "__main__":
    main()
