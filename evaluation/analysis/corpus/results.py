"""What `evaluation.analysis.estimates.estimates_of` returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

from evaluation.analysis.corpus.sample import Size
from evaluation.stats.corpus import Variances
from evaluation.stats.figure import Figure
from labeling.models import Phase, Rater
from scenarios.tasktypes.dimensions import Category, Dimension


@dataclass(frozen=True)
class Result:
    dimension: Dimension
    # None for a scale's mean.
    label: Category | None
    # None for the whole corpus.
    group: str | None
    sample: Size
    corpus: Size
    people: Figure
    # The next four are None without a model.
    model: float | None
    corrected: Figure | None
    weight: float | None
    # The people alone would need this many times the sample. At 1 or less, the model was worth nothing.
    worth: float | None
    variances: Variances | None
    # The sampled clusters in which people gave the label.
    clusters_with_label: int
    # The model is far from finished, so the corrected figure has the people's variance, and may be biased.
    is_provisional: bool

    @property
    def best(self) -> Figure:
        """The figure to report: the corrected one if there is a final one, else the people's."""
        return _best(self)


@dataclass(frozen=True)
class Difference:
    """Group `a` less group `b`."""

    dimension: Dimension
    label: Category | None
    a: str
    b: str
    people: Figure
    model: float | None
    corrected: Figure | None
    # Whether the groups share an item or cluster, so that the interval is the jackknife's, not Newcombe's.
    is_paired: bool
    is_provisional: bool

    @property
    def best(self) -> Figure:
        return _best(self)


def _best(one: Result | Difference) -> Figure:
    if one.corrected is None or one.corrected.value is None or one.is_provisional:
        return one.people
    return one.corrected


class Caveat(NamedTuple):
    code: str
    text: str


@dataclass
class Estimates:
    # None with `sample=voted`.
    test_phase: Phase | None
    sample: Size
    corpus: Size
    # What people have been asked to label: the test phase, or the whole corpus with `sample=voted`.
    drawn: Size
    # The number of people whose votes count.
    people: int
    # The model in use, and all those that have votes in the corpus.
    model: Rater | None
    models: list[Rater]
    by: str | None
    groups: list[str]
    # Ordered by dimension, then by label, then by group, with the whole corpus first.
    results: list[Result] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    # The people's alpha in the sample, by dimension id.
    alphas: dict[str, Figure] = field(default_factory=dict)
    units_without_model: int = 0
    sampled_units_without_model: int = 0
    units_without_group: int = 0
    caveats: list[Caveat] = field(default_factory=list)

    @property
    def overall(self) -> list[Result]:
        return [one for one in self.results if one.group is None]

    @property
    def is_all_labelled(self) -> bool:
        return 0 < self.sample.units == self.corpus.units
