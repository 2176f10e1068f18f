"""Simulated raters who keep labeling, and send a decision until it is acknowledged, as the page does."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from http.client import HTTPException
from itertools import cycle

from tests import studies
from tests.services import until

RATERS = ("ana", "ben", "cem")
SPANS = 40


def study_for_all(site, *items, **fields):
    """Gives its path in the API."""
    members = [{"username": name} for name in RATERS]
    path = f"/{site.call('olga', 'POST', '', studies.document(*items, members=members, **fields))['id']}"
    for name in RATERS:
        site.call(name, "POST", f"{path}/invitation", {"response": "accept"})
    return path


class Load:
    def __init__(self, site, path):
        self.site, self.path = site, path
        [item] = site.call("olga", "GET", f"{path}/items")["results"]
        self.units = site.call("olga", "GET", f"{path}/items/{item['id']}")["units"]
        # As (rater, span, value, note). No two have the same note.
        self.acknowledged = []
        self.failures = Counter()
        self.ending = threading.Event()

    def rate(self, name):
        generator = random.Random(name)
        for number, unit in enumerate(cycle(self.units)):
            now = datetime.now(UTC).isoformat()
            ballot = {"value": generator.choice("QRA"), "note": f"No. {number}", "decided_at": now}
            until(lambda unit=unit, ballot=ballot: self.is_taken(name, unit, ballot))
            self.acknowledged.append((name, unit["span_id"], ballot["value"], ballot["note"]))
            if self.ending.wait(0.03):
                return

    def is_taken(self, name, unit, ballot):
        try:
            self.site.call(name, "PUT", f"{self.path}/units/{unit['id']}/vote", ballot)
        except (OSError, HTTPException, ValueError):
            self.failures["no answer"] += 1
        except AssertionError as refusal:
            if ": 503 " not in str(refusal):
                raise
            self.failures[503] += 1
        else:
            return True
        time.sleep(0.2)
        return False

    def goes_on(self):
        before = len(self.acknowledged)
        until(lambda: len(self.acknowledged) >= before + 12)

    def check(self):
        def rows(table):
            found = self.site.call(
                "olga", "GET", f"{self.path}/export?format=json&raters=human&table={table}"
            )
            ours = [row for row in found if row["item_id"] == "c"]
            return sorted((row["rater"], row["span_id"], row["value"], row["note"]) for row in ours)

        assert rows("history") == sorted(self.acknowledged)
        assert rows("votes") == sorted({one[:2]: one for one in self.acknowledged}.values())


@contextmanager
def under_load(site, **fields):
    """The block is a fault. Afterwards labeling goes on, and each acknowledged decision is there once."""
    item = studies.conversation("c", [f"Span {number}." for number in range(SPANS)])
    load = Load(site, study_for_all(site, item, **fields))
    with ThreadPoolExecutor(len(RATERS)) as pool:
        raters = [pool.submit(load.rate, name) for name in RATERS]
        try:
            load.goes_on()
            yield load
            load.goes_on()
        finally:
            load.ending.set()
            for rater in raters:
                rater.result()
    load.check()
