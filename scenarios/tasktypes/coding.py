"""The base class of the task types whose labels form a codebook."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from scenarios.tasktypes.base import Config
from scenarios.tasktypes.codebook import Codebook, fits_speaker
from scenarios.tasktypes.dimensions import EMPTY_SET, Candidates, Category, Cell, Dimension
from scenarios.tasktypes.single_choice import Picking


class Coding(Picking):
    # A scenario's own task counts each label as it was chosen. `counting` returns a copy with other values.
    _depth: int | None = None
    _applies_merges = False

    @cached_property
    def codebook(self) -> Codebook:  # type: ignore[override]
        return Codebook(self.config.labels, self.config.groups)

    @classmethod
    def with_truths(cls, config: Config, truths: Sequence[str]) -> Config:
        return config | {"labels": list(truths)} if len(truths) > 1 else config

    def counting(self, depth: int | None = None, *, merges: bool = True) -> Self:
        depth = depth if depth and depth <= self.codebook.levels else None
        merges = merges and bool(self.codebook.merges)
        if (depth, merges) not in self._countings:
            task = copy(self)
            vars(task).pop("_counted_ids", None)
            task._depth, task._applies_merges = depth, merges
            self._countings[depth, merges] = task
        return self._countings[depth, merges]

    @cached_property
    def _countings(self) -> dict[tuple[int | None, bool], Self]:
        """The task and its copies, which share this dict. Saving a vote must not walk the codebook."""
        return {(self._depth, self._applies_merges): self}

    def _counting(self) -> tuple[list[Category], dict[str, str]]:
        built_in = [EMPTY_SET, *(category.id for category in self.built_in_categories())]
        return self.codebook.counting(self._depth, merges=self._applies_merges, built_in=built_in)

    @cached_property
    def _counted_ids(self) -> dict[str, str]:
        return self._counting()[1]

    def counted(self, answer: Any) -> Any:
        if self._depth is None and not self._applies_merges:
            return answer
        if isinstance(answer, list):
            return sorted({self._counted_ids.get(one, one) for one in answer})
        return self._counted_ids.get(answer, answer)

    def not_offered(self, answer: Any, speaker: str | None) -> dict[str, str]:
        causes = {}
        for label in filter(
            None, map(self.codebook.labels.get, answer if isinstance(answer, list) else [answer])
        ):
            names = {"name": label.name, "speakers": ", ".join(label.speakers)}
            if target := self.codebook.merges.get(label.id):
                names["target"] = self.codebook.labels[target].name
                causes[label.id] = _("The label “%(name)s” has been merged into “%(target)s”.") % names
            elif label.retired:
                causes[label.id] = _("The label “%(name)s” is retired.") % names
            elif not fits_speaker(label, speaker):
                causes[label.id] = _("The label “%(name)s” is only for these speakers: %(speakers)s.") % names
        return causes

    def legend(self) -> list[tuple[str, str]]:
        offered = [label for label in self.picker().labels if not label["isRetired"]]
        return [(label["fullName"], label["description"]) for label in offered if label["description"]]

    def with_list(self, entries: list[Config]) -> Config:
        """A plain list has no groups, so the flags that stay leave theirs."""
        config = super().with_list(entries)
        return config | {"groups": [], "labels": [label | {"group": None} for label in config["labels"]]}

    def built_in_categories(self) -> list[Category]:
        """Returns the categories that the config adds to its labels."""
        return []

    @cached_property
    def ids(self) -> list[str]:
        """The ids that a stored answer can have, including those of retired labels."""
        return [*self.codebook.labels, *(category.id for category in self.built_in_categories())]

    def dimensions(self) -> list[Dimension]:
        return [Dimension("label", "nominal", self._counting()[0] + self.built_in_categories(), _("Labels"))]

    def cells(self, answer: Any, candidates: Candidates) -> list[Cell]:
        return super().cells(self.counted(answer), candidates)
