"""Names and formats the estimates, and chooses the one that the sentences are about."""

from collections.abc import Iterable

from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from evaluation.analysis.estimates import Difference, Estimates, Result
from evaluation.stats.figure import Figure
from evaluation.tables import numbers

Estimate = Result | Difference


def key_of(one: Estimate) -> str:
    """Identifies the label or scale in a URL."""
    return f"{one.dimension.id}/{one.label.id}" if one.label else one.dimension.id


def pair_of(one: Difference) -> str:
    return f"{one.a} − {one.b}"


def writer_for(one: Estimate) -> numbers.Writer:
    if not one.label:
        return numbers.short
    return numbers.points if isinstance(one, Difference) else numbers.share


def is_clear(one: Difference) -> bool:
    return _lies_outside(0, one.best)


def clear_among(differences: Iterable[Difference]) -> list[Difference]:
    """Returns the differences whose interval excludes 0, with the largest first."""
    return sorted(filter(is_clear, differences), key=lambda one: -abs(one.best.value or 0))


def most_biased(results: Iterable[Result]) -> Result | None:
    """Returns the result whose model figure is furthest off, among those outside the corrected interval."""
    off = (one for one in results if one.best is one.corrected and _lies_outside(one.model, one.best))
    return max(off, key=lambda one: abs((one.model or 0) - (one.best.value or 0)), default=None)


def _lies_outside(value: float | None, figure: Figure) -> bool:
    if value is None or figure.ci is None or figure.has_zero_width:
        return False
    return not figure.ci[0] - 1e-9 <= value <= figure.ci[1] + 1e-9


class Findings:
    """Estimates with the reader's choices. A choice that no longer exists gives way to the default."""

    def __init__(self, found: Estimates, about: str | None = None, pair: str | None = None) -> None:
        self.found, self._about, self._pair = found, about, pair
        self.overall = {key_of(one): one for one in found.overall}
        self._has_many_dimensions = len({one.dimension.id for one in self.overall.values()}) > 1

    def name_of(self, one: Estimate) -> str:
        if not one.label:
            return one.dimension.name or _("Score")
        return f"{one.dimension.name}: {one.label.name}" if self._has_many_dimensions else one.label.name

    @cached_property
    def subject(self) -> Result:
        """The chosen label or scale in the whole corpus. By default, it is the one that a verdict names."""
        if self._about in self.overall:
            return self.overall[self._about]
        results = self.overall.values()
        largest = max(results, key=lambda one: (one.best.value or 0) if one.label else 0)
        biased = None if self.found.groups else most_biased(results)
        candidates: list[Estimate] = [*clear_among(self.found.differences), biased or largest]
        return self.overall[key_of(candidates[0])]

    @cached_property
    def pairs(self) -> dict[str, Difference]:
        """The differences in the chosen label or scale."""
        return {pair_of(one): one for one in self.found.differences if key_of(one) == key_of(self.subject)}

    @cached_property
    def difference(self) -> Difference | None:
        differences = self.pairs.values()
        return self.pairs.get(self._pair or "") or next(iter([*clear_among(differences), *differences]), None)

    def in_group(self, group: str) -> Result:
        key = key_of(self.subject)
        return next(one for one in self.found.results if one.group == group and key_of(one) == key)

    @property
    def by(self) -> str:
        return name_of_grouping(self.found.by or "")

    @property
    def warnings(self) -> list[str]:
        """The caveats, without the one that only explains the intervals of a fully labelled study."""
        return [one.text for one in self.found.caveats if one.code != "all_labelled"]


def name_of_grouping(by: str) -> str:
    return {"source": _("Source"), "speaker": _("Speaker")}.get(by, by)
