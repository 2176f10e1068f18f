"""Measures a study of 100,000 items on a real server: python -m benchmarks.large_study"""

import json
import random
import resource
import tempfile
from functools import partial

from playwright.sync_api import sync_playwright

from benchmarks.labeling import seconds
from benchmarks.study import WORDS
from tests.browser import chromium
from tests.browser.desk import sign_in
from tests.site import Site

ITEMS = 100_000
PAGES = [
    "",
    "data/",
    "data/?page=2000",
    "data/?search=not+in+any+text",
    "data/?votes=none",
    "team/",
    "label/",
]


def measure(site: Site) -> None:
    generator = random.Random(1)
    items = [{"id": n, "content": " ".join(generator.choices(WORDS, k=40))} for n in range(ITEMS)]
    study_file, items_file = site.folder / "study.json", site.folder / "items.json"
    members = [{"username": "owner"}]
    study = {"name": "Large", "type": "labeling", "config": {"labels": [{"id": "A"}]}, "members": members}
    study_file.write_text(json.dumps(study))
    items_file.write_text(json.dumps(items))
    site.add_account("owner", "--researcher")
    site.manage("create_scenario", study_file, "--owner", "owner")
    print(f"import_items, {ITEMS} items:", seconds(lambda: site.manage("import_items", 1, items_file)))
    print(f"Its peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10} MB")
    site.start()
    with sync_playwright() as playwright:
        page = chromium.launch(playwright).new_page(base_url=site.url)
        page.goto("/")
        sign_in(page, "owner")
        for path in PAGES:
            print(f"/scenarios/1/{path}:", seconds(partial(page.goto, f"/scenarios/1/{path}")))
    overlap = {"distribution": {"mode": "overlap", "raters_per_item": 1}}
    print("Sharing the items out:", seconds(lambda: site.call("owner", "PATCH", "/1", overlap)))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        try:
            measure(site)
        finally:
            site.kill()


if __name__ == "__main__":
    main()
