"""Measures the CPU time of the longest transaction in each kind of long work, on SQLite.

python -m benchmarks.transactions [--items N]

Every other writer waits for that long, plus the time of the disk. It hardly depends on the machine's load.
"""

import argparse
import os
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from unittest.mock import patch

import django
from django.db import connection

from benchmarks.long_work import ADD_VOTES, overlap
from benchmarks.study import WORDS
from tests.provider import Provider
from tests.site import Site


@contextmanager
def measured(name: str) -> Iterator[None]:
    seconds: list[float] = []
    set_autocommit, start = connection.set_autocommit, 0.0

    def note_time(is_on: bool, **options: Any) -> None:
        """Django turns autocommit off when a transaction begins, and on again after the commit."""
        nonlocal start
        if is_on:
            seconds.append(time.thread_time() - start)
        start = time.thread_time()
        set_autocommit(is_on, **options)

    with patch.object(connection, "set_autocommit", note_time):
        yield
    print(
        f"{name:<62}longest {max(seconds):5.2f} s of {len(seconds)}, in all {sum(seconds):.1f} s", flush=True
    )


def items(start: int, count: int) -> list[dict[str, Any]]:
    texts = (" ".join(random.choices(WORDS, k=40)) for _item in range(count))
    return [{"id": number, "content": text} for number, text in enumerate(texts, start)]


def measure(site: Site, count: int) -> None:
    from copilot.runs.control import start_run
    from labeling.importing.items import import_items
    from labeling.importing.scenario import create_scenario
    from labeling.phases.changes import add_phase, delete_phases, set_phases
    from labeling.phases.samples import add_sample_phases, grow_test_phase
    from scenarios.access import authorise
    from scenarios.lifecycle import change_settings, delete_scenario
    from scenarios.phase_shapes import PhaseShape
    from scenarios.team import answer_invitation, find_user

    labels, owner = [{"id": "A"}, {"id": "B"}], find_user("owner")
    document = {"name": "Study", "type": "labeling", "config": {"labels": labels}, "items": items(0, count)}
    document |= {"llm_assessors": ["stand-in"], "members": [{"username": "ana"}, {"username": "ben"}]}
    with measured(f"Creating a scenario of {count} items"):
        scenario = create_scenario(document, owner, set())
    for name in ("ana", "ben"):
        answer_invitation(authorise(find_user(name), scenario.pk, None), "accept")
    access = authorise(owner, scenario.pk, None)
    with measured("Drawing two samples and a corpus"):
        add_sample_phases(access, development=100, test=300)
    with measured("Growing the test sample"):
        grow_test_phase(access, 600)
    set_phases(access, [])
    with measured("Putting them into a phase"):
        add_phase(access, PhaseShape(name="Pilot", size=100))
    with measured("Dividing them into two phases"):
        main = add_phase(access, PhaseShape(name="Main"))
    with measured("Deleting the larger phase"):
        delete_phases(access, [main.pk])
    with measured("Starting a run"):
        start_run(scenario)
    with measured(f"Replacing {count // 5} items"):
        import_items(scenario, items(0, count // 5), set())
    site.sql(ADD_VOTES.format(scenario=scenario.pk))
    with measured("Adding a label, with three votes on each item"):
        change_settings(access, {"config": {"labels": [*labels, {"id": "C"}]}}, set())
    start_run(scenario)
    with measured("Sharing them out"):
        change_settings(access, overlap(1), set())
    with measured(f"Importing {count} more, with a run, a phase and a share-out"):
        import_items(access.scenario, items(count, count), set())
    with measured("Deleting the scenario"):
        delete_scenario(access)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    options = parser.parse_args()
    random.seed(1)
    with tempfile.TemporaryDirectory() as folder, closing(Provider()) as provider:
        site = Site(folder, postgres=None)
        site.add_accounts("ana", "ben", researchers=["owner"])
        site.manage("add_model", "stand-in", "--base-url", provider.url, "--model", "m")
        os.environ.clear()
        os.environ.update(site.env, DJANGO_SETTINGS_MODULE="llars.settings")
        django.setup()
        measure(site, options.items)


if __name__ == "__main__":
    main()
