"""Runs a model against a fake provider on loopback: python -m benchmarks.llm_run [SCENARIO.json]

By default, it runs inside `serve` as co-pilot and LLM assessor, while a rater saves.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import cycle
from pathlib import Path

from benchmarks.labeling import spread
from benchmarks.study import generated_study
from tests.counting_worker import add_counting_worker
from tests.provider import Provider
from tests.services import Postgres
from tests.site import Site

CALL_SECONDS = 0.2
CONCURRENCY = 16
# A call of the fake provider has 70 input and 9 output tokens, so it costs 0.001.
PRICES = ("--price-in", "13", "--price-out", "10")
SECONDS_BETWEEN_SAVES = 0.2
SECONDS_BETWEEN_LOOKS = 2


def megabytes(site: Site) -> int:
    assert site.process
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(site.process.pid)])) // 1024


def saves(site: Site, label: str) -> Iterator[float]:
    """Saves votes as the labeling page does, and yields the milliseconds of each save.

    The last save in a message also fetches the next message with its suggestions.
    """
    for row in cycle(site.call("rater", "GET", "/1/queue?limit=1000")["results"]):
        units = site.call("rater", "GET", f"/1/queue/{row['id']}")["units"]
        while units:
            unit = units.pop(0)
            after = "" if units or unit["message_index"] is None else f"?after={unit['message_index']}"
            start = time.perf_counter()
            reply = site.call("rater", "PUT", f"/1/units/{unit['id']}/vote{after}", {"value": label})
            yield 1000 * (time.perf_counter() - start)
            units += reply.get("next", {}).get("units", [])


def set_up(site: Site, provider: Provider, options: argparse.Namespace) -> str:
    """Starts the server with a scenario, and returns the label that the rater chooses."""
    document = json.loads(options.file.read_bytes()) if options.file else generated_study()
    if not options.assessor:
        document["config"]["copilot"] = {"model": "stand-in", "hidden_control_ratio": 0.2}
    team = {"llm_assessors": ["stand-in"], "members": [{"username": "rater"}]}
    (site.folder / "study.json").write_text(json.dumps(document | team))
    site.add_account("rater", "--researcher")
    connection = ["--base-url", provider.url, "--model", "m", "--concurrency", options.concurrency]
    site.manage("add_model", "stand-in", *connection, *(PRICES if options.budget else ()))
    site.manage("create_scenario", site.folder / "study.json", "--owner", "rater")
    site.start(workers=0 if options.workers else None)
    return document["config"]["labels"][0]["id"]


def measure(site: Site, provider: Provider, options: argparse.Namespace) -> None:
    rater, times, memory = saves(site, set_up(site, provider, options)), [], []
    counts = [add_counting_worker(site)[1]] if options.workers else []
    state = site.call("rater", "POST", "/1/llm", {"budget": options.budget})
    while state["state"] == "running":
        # The other workers are started when the first is already making calls.
        while provider.asked and len(counts) < options.workers:
            counts.append(add_counting_worker(site)[1])
        for _save in range(round(SECONDS_BETWEEN_LOOKS / SECONDS_BETWEEN_SAVES)):
            time.sleep(SECONDS_BETWEEN_SAVES)
            if not options.assessor:
                times.append(next(rater))
        state = site.call("rater", "GET", "/1/llm")
        memory.append(megabytes(site))

    seconds = provider.last_reply_at - provider.asked[0].at
    print(f"{state['done']} of {state['total']} units, {len(provider.asked)} calls, {seconds:.0f} s")
    print(
        f"Provider busy: {provider.busy_seconds / options.concurrency / seconds:.1%}, "
        f"at most {provider.most_at_once} at once"
    )
    print("Server's memory in MB, by quarter:", *(memory[n * len(memory) // 4 - 1] for n in range(1, 5)))
    if options.budget:
        print(f"Cost: {state['cost']:g} of a budget of {options.budget:g}")
    if times:
        print(f"A rater's saves meanwhile: {spread(times)}")
    if counts:
        print("Calls by worker:", *(count() for count in counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="a scenario document; by default one is generated")
    parser.add_argument(
        "--assessor", action="store_true", help="only as an LLM assessor, and without a rater"
    )
    parser.add_argument("--workers", type=int, default=0, help="Celery workers, on Redis and PostgreSQL")
    parser.add_argument("--concurrency", type=int, default=CONCURRENCY)
    parser.add_argument("--call-seconds", type=float, default=CALL_SECONDS)
    parser.add_argument("--budget", type=float, help="a budget for the run, in which a call costs 0.001")
    options = parser.parse_args()
    with ExitStack() as stack:
        provider = stack.enter_context(closing(Provider(options.call_seconds)))
        postgres = stack.enter_context(Postgres(durable=True)).url if options.workers else None
        site = Site(stack.enter_context(tempfile.TemporaryDirectory()), postgres=postgres)
        stack.callback(site.kill)
        measure(site, provider, options)
        print(site.log.read_text().partition("Traceback")[2], end="", file=sys.stderr)


if __name__ == "__main__":
    main()
