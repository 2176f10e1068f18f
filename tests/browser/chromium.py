"""Finds a Chromium. Run as a module, it fetches one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

# The first is the same engine without a window, and starts pages much faster.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
ON_A_MAC = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def find(playwright):
    if chosen := os.environ.get("LLARS_CHROMIUM"):
        return shutil.which(chosen)
    candidates = [*map(shutil.which, NAMES), ON_A_MAC, playwright.chromium.executable_path]
    return next((path for path in candidates if path and Path(path).exists()), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find(playwright), args=QUIET)


if __name__ == "__main__":
    with sync_playwright() as playwright:
        found = find(playwright)
    if not found and not os.environ.get("LLARS_CHROMIUM"):
        print("Found no Chromium; fetching Playwright's.", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=False)
