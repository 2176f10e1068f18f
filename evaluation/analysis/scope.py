"""The votes that a selection covers, loaded once for all the figures of a page or report."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from evaluation.analysis.agreement import Agreement, LazyAgreement
from evaluation.analysis.by_dimension import DimensionCache
from evaluation.analysis.clusters import clustering_of
from evaluation.analysis.matrices import matrices_by_dimension
from evaluation.analysis.votes import Votes, load_votes
from evaluation.pseudonyms import names_in
from evaluation.selection import Selection, by_raters
from labeling.assignment.progress import RaterProgress, progress_by_rater
from labeling.models import Phase, Rater, Vote
from labeling.models.items import ItemQuerySet
from scenarios.models import Scenario

Made = TypeVar("Made")


class Scope:
    def __init__(
        self,
        scenario: Scenario,
        selection: Selection,
        *,
        pseudonyms: bool = False,
        rater_page: int = 1,
        cache: DimensionCache | None = None,
        unlisted: Collection[int] = (),
    ) -> None:
        """`rater_page` chooses the rows of the tables that have too many raters to show at once.

        The raters in `unlisted` count in all figures, but get no row of their own.
        """
        self.unlisted = unlisted
        self.scenario, self.task = scenario, selection.task_in(scenario)
        self.selection, self.pseudonyms, self.rater_page = selection, pseudonyms, rater_page
        self.phase, self.study = selection.phase_in(scenario), selection.study_in(scenario)
        # The raters are read once, here, so that later queries skip the votes of anyone who joins meanwhile.
        self.raters = {rater.pk: rater for rater in selection.raters_in(scenario)}
        self.cache = cache or DimensionCache()
        self.clustering = clustering_of(scenario.items.all())
        self._made: dict[Any, Any] = {}
        self._others: dict[Any, Scope] = {self._identity(): self}
        self._loaded: dict[Any, Votes] = {}

    def _identity(self, *ignored: str) -> Any:
        """Returns a key that is the same for scopes with the same raters and the same other filters."""
        names = (name for name in Selection.model_fields if name not in ("raters", "versions", *ignored))
        return frozenset(self.raters), *(getattr(self.selection, name) for name in names)

    @property
    def depth(self) -> int | None:
        """The level whose groups are counted, or None if the codebook has no such level or none is chosen."""
        depth, codebook = self.selection.depth, self.task.codebook
        return depth if depth and codebook and depth <= codebook.levels else None

    @property
    def merges(self) -> dict[str, str]:
        """Maps the codebook's merged labels to their targets, even if the selection ignores them."""
        return self.task.codebook.merges if self.task.codebook else {}

    def under(self, **filters: Any) -> "Scope":
        """Returns a scope with changed filters. Scopes that cover the same votes load them only once."""
        selection = self.selection.model_copy(update=filters)
        key = tuple(getattr(selection, name) for name in Selection.model_fields)
        if key not in self._others:
            other = Scope(
                self.scenario,
                selection,
                pseudonyms=self.pseudonyms,
                rater_page=self.rater_page,
                cache=self.cache,
                unlisted=self.unlisted,
            )
            other._others, other._loaded, other.clustering = self._others, self._loaded, self.clustering
            if selection.phase == self.selection.phase:
                other.study = self.study
            self._others[key] = self._others.setdefault(other._identity(), other)
        return self._others[key]

    def once(self, make: Callable[["Scope"], Made]) -> Made:
        """Calls `make` once and caches the result. Use it for results that all dimensions share."""
        if make not in self._made:
            self._made[make] = make(self)
        return self._made[make]

    @cached_property
    def items(self) -> ItemQuerySet:
        return self.study.items(self.scenario.items.all())

    @cached_property
    def phases(self) -> list[Phase]:
        """The phases of the study, whatever the phase filter. Training is none of them."""
        return [phase for phase in self.scenario.phases.all() if not phase.is_training]

    @property
    def progress(self) -> list[RaterProgress]:
        """The progress of people and models, whatever the rater and co-pilot filters."""
        return progress_by_rater(
            [self.scenario], phase=self.phase, with_excluded=self.selection.with_excluded
        )

    @cached_property
    def people(self) -> "Scope":
        return self.under(raters="human")

    @cached_property
    def names(self) -> dict[int, str]:
        """Maps the selected raters to their names, with people before models and each sorted by name."""
        names = names_in(self.scenario, pseudonyms=self.pseudonyms)
        in_order = sorted(self.raters, key=lambda pk: (self.raters[pk].is_model, names.get(pk, "")))
        return {pk: names.get(pk, "") for pk in in_order}

    def name_with_kind(self, rater: int) -> str:
        name = self.names[rater]
        return _("%(name)s (LLM)") % {"name": name} if self.raters[rater].is_model else name

    @cached_property
    def models(self) -> list[int]:
        return [pk for pk in self.names if self.raters[pk].kind == Rater.Kind.LLM]

    @property
    def stored(self) -> QuerySet[Vote]:
        return self.selection.votes_of(list(self.raters), self.study)

    def stored_on(self, **lookups: Any) -> QuerySet[Vote]:
        """Narrows `stored` to some units. Its time does not grow with the number of raters."""
        votes = self.selection.votes_of(None, self.study).filter(**lookups)
        return by_raters(votes, list(self.raters))

    def misses_the_only_votes(self) -> bool:
        """Says whether this scope is empty because it covers people, and only models have voted."""
        return not self.models and not self.stored.exists() and self.under(raters="llm").stored.exists()

    @cached_property
    def votes(self) -> Votes:
        """The votes as they were chosen. Only `task` counts them as merged labels or as groups."""
        key = self._identity("depth", "merges")
        if key not in self._loaded:
            self._loaded[key] = replace(load_votes(self.scenario, self.stored), clustering=self.clustering)
        return self._loaded[key]

    @cached_property
    def agreements(self) -> dict[str, Agreement]:
        """Maps each dimension's id to its agreement."""
        matrices = matrices_by_dimension(self.task, self.votes, self.cache)
        return {one.id: LazyAgreement(one, matrices) for one in self.task.dimensions()}
