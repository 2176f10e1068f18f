"""Measures how often the intervals of a corpus's estimates contain the true value in simulated studies.

Usage: python -m benchmarks.estimate_coverage
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from evaluation.stats.arrays import Integers
from evaluation.stats.corpus import Estimate, Sums, difference, estimate
from evaluation.stats.figure import Figure

STUDIES = 10_000
# The sum of the two parameters of the beta distribution from which each item gets its own share.
ALIKENESS = 10


@dataclass(frozen=True)
class Design:
    share: float = 0.27
    sample: int = 40
    corpus: int = 500
    # The mean number of an item's units. Sizes vary widely, as those of conversations do.
    units: int = 30
    # How often the model gives the label to a unit that has it, and to one that does not.
    hits: float = 0.9
    false_alarms: float = 0.15
    # A second group has half the share. It is in other items, or in the same items.
    second_group: Literal["disjoint", "overlapping"] | None = None

    @property
    def truth(self) -> float:
        return self.share / 2 if self.second_group else self.share


DESIGNS = {
    "a biased model": Design(),
    "a biased model, a small sample": Design(sample=10),
    "a biased model, half the corpus sampled": Design(sample=50, corpus=100),
    "a useless model": Design(hits=0.3, false_alarms=0.3),
    "a rare label": Design(share=0.05, hits=0.6, false_alarms=0.03),
    "a rare label, one unit an item": Design(0.05, 100, 1000, units=1, hits=0.6, false_alarms=0.03),
    "a difference of groups with their own items": Design(sample=20, corpus=250, second_group="disjoint"),
    "a difference of groups that share their items": Design(second_group="overlapping"),
}
# The method's limit: people give the label in about 8 of the sampled items. The estimates then have a caveat.
TOO_RARE = {"a very rare label, bunched in few items": Design(share=0.02, hits=0.6, false_alarms=0.03)}


class Coverage(NamedTuple):
    people: float
    corrected: float
    # The corrected interval's mean width, divided by that of the people's.
    width: float
    model_alone: float


def _group(design: Design, generator: np.random.Generator, shares: np.ndarray) -> tuple[Estimate, float]:
    units = generator.geometric(1 / design.units, design.corpus)
    people = generator.binomial(units, shares)
    model = generator.binomial(people, design.hits) + generator.binomial(units - people, design.false_alarms)
    sampled: Integers = np.arange(design.sample)
    mean, sizes = model.sum() / units.sum(), units[sampled].astype(float)
    sums = Sums(sampled, sizes, sizes, people[sampled].astype(float), design.corpus)
    return estimate(replace(sums, model=model[sampled].astype(float), model_mean=mean), is_share=True), mean


def _study(design: Design, generator: np.random.Generator) -> tuple[Figure, Figure | None, float]:
    def shares() -> np.ndarray:
        return generator.beta(ALIKENESS * design.share, ALIKENESS * (1 - design.share), design.corpus)

    first, model = _group(design, generator, own := shares())
    if not design.second_group:
        return first.people, first.corrected, model
    is_shared = design.second_group == "overlapping"
    second, other = _group(design, generator, (own if is_shared else shares()) / 2)
    return *difference(first, second, design.corpus if is_shared else None), model - other


def coverage(design: Design, studies: int = STUDIES) -> Coverage:
    generator = np.random.default_rng(1)
    found = [_study(design, generator) for _number in range(studies)]
    low, high = np.array([[people.ci, corrected and corrected.ci] for people, corrected, _model in found]).T
    held, widths = ((low <= design.truth) & (design.truth <= high)).mean(axis=1), (high - low).mean(axis=1)
    return Coverage(held[0], held[1], widths[1] / widths[0], float(np.mean([one[2] for one in found])))


def main() -> None:
    print("| study | sample of corpus | true | model alone | people held | corrected held | width |")
    print("| --- " * 7 + "|")
    for name, design in (DESIGNS | TOO_RARE).items():
        found = coverage(design)
        print(
            f"| {name} | {design.sample} of {design.corpus:,} | {design.truth:.3f} | {found.model_alone:.3f} "
            f"| {found.people:.1%} | {found.corrected:.1%} | {found.width:.2f} |"
        )


if __name__ == "__main__":
    main()
