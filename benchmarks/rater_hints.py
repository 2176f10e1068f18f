"""Measures how often the Raters page points at an honest rater, and how often it finds a careless one.

Usage: python -m benchmarks.rater_hints [STUDIES]
"""

import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evaluation.stats.hints import Work, hints_on, much_faster
from evaluation.stats.peers import Peers
from evaluation.stats.ratings import Ratings
from evaluation.stats.trends import places_in_time

STUDIES = 1_000
# What the page should say about each kind of rater.
EXPECTED = {"guesses": "chance", "tires": "drifts", "repeats": "one answer", "rushes": "fast"}


class Design(NamedTuple):
    raters: int
    items: int = 600
    spans: int = 1
    # None if everybody rates everything.
    per_item: int | None = None
    shares: Sequence[float] = (0.45, 0.25, 0.15, 0.1, 0.05)
    # An item's ease is the probability that a rater who knows the codebook sees its true label.
    ease: tuple[float, float] = (18, 2)
    # By how much the ease falls from the first item to the last.
    hardening: float = 0
    is_scale: bool = False


DESIGNS = {
    "2 raters": Design(2),
    "3 raters": Design(3),
    "5 raters": Design(5),
    "5 raters, on a scale": Design(5, is_scale=True),
    "5 raters, one label has 90%": Design(5, shares=(0.9, 0.05, 0.03, 0.02)),
    "5 raters, 30 unequal conversations": Design(5, 30, 30, ease=(3, 1)),
    "5 raters, 6 unequal conversations": Design(5, 6, 150, ease=(3, 1)),
    "10 raters, 2 for each of 150 unequal conversations": Design(10, 150, 30, 2, ease=(3, 1)),
    "2 raters, later items much harder": Design(2, hardening=0.4),
    "10 raters, 2 an item, later items much harder": Design(10, 3000, 1, 2, hardening=0.4),
    "100 raters, 3 an item, 300 items each": Design(100, 10_000, 1, 3),
    "100 raters, 3 an item, 30 items each": Design(100, 1000, 1, 3),
}


def pointed_out(design: Design, kinds: Sequence[str], generator: np.random.Generator) -> list[set[str]]:
    """Simulates a study whose first raters are of these kinds, and returns each rater's hints."""
    count, labels, per_item = design.raters, len(design.shares), design.per_item or design.raters
    seats = generator.random((design.items, count)).argsort(axis=1)[:, :per_item]
    units = np.arange(design.items * design.spans).repeat(per_item)
    items, raters = units // design.spans, seats.repeat(design.spans, axis=0).ravel()
    places = places_in_time(raters, units)
    done = places / np.bincount(raters)[raters]
    ease = generator.beta(*design.ease, design.items) * np.linspace(1, 1 - design.hardening, design.items)
    truth = generator.choice(labels, design.items * design.spans, p=design.shares)[units]
    # Honest raters differ in skill and pace, and get faster with practice. Their errors are plausible labels.
    is_seen = generator.random(len(units)) < ease[items] * generator.uniform(0.85, 1, count)[raters]
    values = np.where(is_seen, truth, generator.choice(labels, len(units), p=design.shares))
    pace = generator.normal(0, 0.3, count)[raters] - generator.uniform(0, 0.4, count)[raters] * done
    times = 6000 * np.exp(pace + generator.normal(0, 0.5, len(units)))
    for rater, kind in enumerate(kinds):
        is_own = raters == rater
        is_tired = is_own & (done >= 0.5) & (generator.random(len(units)) < 0.7)
        is_guess = {"guesses": is_own, "tires": is_tired}.get(kind, np.zeros_like(is_own))
        values = np.where(is_guess, generator.integers(labels, size=len(units)), values)
        values[is_own & (kind == "repeats")] = 0
        times[is_own & (kind == "rushes")] /= 6
    points = np.arange(1.0, labels + 1) if design.is_scale else None
    peers = Peers(Ratings(units, items, raters, values, labels), np.ones(len(units), dtype=bool), points)
    hints = hints_on(peers, Work(places, times.astype(np.int64), np.zeros(count, dtype=np.int64)))
    fast = much_faster({one: float(np.median(times[raters == one])) for one in range(count)}, {*range(count)})
    found = {
        "chance": hints.near_chance,
        "drifts": hints.drifts,
        "one answer": hints.one_answer,
        "fast": fast,
    }
    return [{name for name, some in found.items() if rater in some} for rater in range(count)]


def main(studies: int) -> None:
    generator = np.random.default_rng(20)
    print("| design | an honest rater's answers | an honest rater's speed | " + " | ".join(EXPECTED) + " |")
    for name, design in DESIGNS.items():
        runs = studies // 5 if design.raters > 10 else studies
        honest = [set().union(*pointed_out(design, (), generator)) for _study in range(runs)]
        rates = [
            np.mean([bool(one - {"fast"}) for one in honest]),
            np.mean(["fast" in one for one in honest]),
        ]
        for kind, hint in EXPECTED.items():
            found = [hint in pointed_out(design, [kind], generator)[0] for _study in range(runs // 5)]
            rates.append(np.mean(found))
        print(f"| {name} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |", flush=True)
    for raters in (3, 5):
        runs_of = [pointed_out(Design(raters), ["guesses", "tires"], generator) for _study in range(studies)]
        right = np.mean(["chance" in one[0] and "drifts" in one[1] for one in runs_of])
        accused = np.mean([bool(set().union(*one[2:]) - {"fast"}) for one in runs_of])
        print(
            f"{raters} raters, one guesses, one tires: both found {right:.1%}, another accused {accused:.1%}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else STUDIES)
