"""Follows the site's links to every kind of page, and records the problems of each page."""

from urllib.parse import parse_qs, urlsplit

from axe_playwright_python.base import AXE_SCRIPT
from django.urls import Resolver404, resolve

WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
NOT_PAGES = {"download", "format"}

LINKS = """() => [...document.querySelectorAll("a[href]:not([download])")].map((link) => link.href)"""
IS_IDLE = """() => !document.querySelector(".htmx-request, [hx-trigger~=load]:empty")
    && document.body.dataset.phase !== "fetching"
    && document.getAnimations().every((one) => one.playState !== "running")"""
SERIOUS_VIOLATIONS = """async (options) =>
    (await axe.run({...options, resultTypes: ["violations"], iframes: false, preload: false})).violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .map(({id, nodes}) => `${id}: ${nodes[0].target}`)"""
KINDS_OF_ELEMENTS = """() => [...new Set([...document.body.querySelectorAll("*")].map(
    (one) => [one.parentNode.tagName, one.tagName, one.classList, ...one.getAttributeNames()].join()))]"""
OVERFLOW = "() => document.documentElement.scrollWidth - document.documentElement.clientWidth"
WITH_TARGET_SIZE = {"rules": {"target-size": {"enabled": True}}}
VISUAL_RULES = {
    "runOnly": ["color-contrast", "link-in-text-block", "target-size", "scrollable-region-focusable"]
}


class Tour:
    def __init__(self, page, site):
        self.page, self.site = page, site
        self.seen, self.routes, self.checked, self.problems = set(), set(), set(), []
        page.on("console", lambda line: line.type == "error" and self._record(line.text))
        page.emulate_media(reduced_motion="reduce")

    def sign_in(self, name):
        cookie = {"name": "sessionid", "value": self.site.sessions[name], "url": self.site.url}
        self.page.context.add_cookies([cookie])

    def follow_links(self, start, within=None):
        """Checks `start` and one page of each kind that can be reached from it."""
        waiting = [self.site.url + start]
        while waiting:
            url = waiting.pop(0)
            kind = self._kind_of(url, within or start)
            if kind and kind not in self.seen:
                self.seen.add(kind)
                self.visit(url)
                waiting += self.page.evaluate(LINKS)

    def _kind_of(self, url, within):
        parts = urlsplit(url)
        if not url.startswith(self.site.url + within) or NOT_PAGES & parse_qs(parts.query).keys():
            return None
        try:
            match = resolve(parts.path)
        except Resolver404:
            return self._record(f"broken link: {url}")
        if match.route.startswith("api/"):
            return None
        return match.route, match.kwargs.get("scenario_id")

    def visit(self, url):
        if (status := self.page.goto(url).status) != 200:
            self._record(f"status {status}")
        self.routes.add(resolve(urlsplit(url).path).route)
        self.check()

    def check(self):
        """Checks the current page in a wide window in light mode, then in a narrow one in dark mode."""
        page = self.page
        page.wait_for_function(IS_IDLE)
        page.evaluate("document.querySelectorAll('details.more').forEach((fold) => { fold.open = true })")
        self.routes.add(route := resolve(urlsplit(page.url).path).route)
        parts = {(route, part) for part in page.evaluate(KINDS_OF_ELEMENTS)}
        # axe-core takes most of the time, and has little new to say about the same elements of the same page.
        is_new = not parts <= self.checked
        self.checked |= parts
        if is_new:
            page.evaluate(AXE_SCRIPT)
            self.check_appearance("light", WIDE, WITH_TARGET_SIZE)
        self.check_appearance("dark", NARROW, VISUAL_RULES if is_new else None)
        page.emulate_media(color_scheme="light")
        page.set_viewport_size(WIDE)

    def check_appearance(self, scheme, size, rules):
        self.page.emulate_media(color_scheme=scheme)
        self.page.set_viewport_size(size)
        self.page.wait_for_function(IS_IDLE)
        for finding in self.page.evaluate(SERIOUS_VIOLATIONS, rules) if rules else []:
            self._record(f"{scheme}: {finding}")
        if (pixels := self.page.evaluate(OVERFLOW)) > 0:
            self._record(f"{pixels} pixels too wide for {size['width']}")

    def _record(self, problem):
        self.problems.append(f"{self.page.url.removeprefix(self.site.url)} {problem}")
