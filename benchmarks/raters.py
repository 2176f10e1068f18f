"""Measures the Raters page on a real server, with 300 raters: python -m benchmarks.raters [VOTES ...]"""

import sys
from functools import partial

from benchmarks.analysis import labels, milliseconds, open_tab, peak_memory, running

RATERS, PER_ITEM = 300, 20
PAGES = ("", "raters/", "raters/2/", "raters/2/exclude/")
ROUTES = ("raters?limit=1000", "export?table=raters")


def main(sizes: list[int]) -> None:
    paths = [
        *(f"/scenarios/1/evaluation/{path}" for path in PAGES),
        *(f"/api/v1/scenarios/1/{path}" for path in ROUTES),
    ]
    for votes in sizes:
        print(f"{votes:,} votes of {RATERS} simulated raters")
        with running(labels(votes // PER_ITEM), RATERS, PER_ITEM) as site, open_tab(site) as page:
            for path in paths:
                taken = milliseconds(partial(page.request.get, path, timeout=0, fail_on_status_code=True))
                print(f"  {path}: {taken:.0f} ms", flush=True)
            print(f"  the server's peak memory: {peak_memory(site)} MB")


if __name__ == "__main__":
    main([int(one) for one in sys.argv[1:]] or [100_000, 1_000_000])
