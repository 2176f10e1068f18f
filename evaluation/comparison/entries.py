"""Finds the models and prompt versions that have been run on some items, and loads their answers."""

from dataclasses import dataclass, replace

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from copilot.models import Job, Run, Suggestion, Version
from evaluation.analysis.columns import columns_of, integers
from evaluation.analysis.scope import Scope
from evaluation.analysis.votes import Votes, load_suggestions, load_votes
from evaluation.models import Ruling
from evaluation.stats.arrays import Integers
from labeling.models import Item, Rater, Vote


@dataclass(frozen=True)
class Entry:
    """A prompt version, or a model whose votes were imported."""

    # The version's primary key, or the negative of the rater's.
    key: int
    model: str
    version: Version | None = None

    @property
    def prompt(self) -> str | None:
        return self.version.prompt.name if self.version and self.version.prompt else None

    @property
    def is_earlier(self) -> bool:
        return self.version is not None and not self.version.is_current

    @property
    def is_choosable(self) -> bool:
        return self.prompt is not None and not self.is_earlier

    @property
    def name(self) -> str:
        if self.version is None:
            return _("%(model)s (imported)") % {"model": self.model}
        name = name_of(self.version)
        return _("%(name)s (earlier)") % {"name": name} if self.is_earlier else name


def name_of(version: Version) -> str:
    name = f"{version.name} / {version.prompt}" if version.prompt else version.name
    return name if version.number == 1 and version.is_current else f"{name}, v{version.number}"


def entries_in(scope: Scope) -> list[Entry]:
    within, version = scope.study.on_units, OuterRef("pk")
    was_run = (
        Q(Exists(within(Suggestion.objects.filter(version=version))))
        | Q(Exists(within(Job.objects.filter(Q(has_failed=True) | Q(run__isnull=False), version=version))))
        | Q(Exists(Run.objects.filter(version=version, phase=scope.phase, state=Run.State.ON)))
    )
    counted = scope.selection.counted_in(scope.scenario)
    counts = Q(rater=None) | Q(rater__in=counted)
    versions = scope.scenario.model_versions.filter(was_run, counts, number__isnull=False)
    has_voted = Exists(within(Vote.objects.filter(rater=OuterRef("pk"), value__isnull=False)))
    # A version's rater may have nothing but imported votes.
    raters = counted.filter(has_voted, kind=Rater.Kind.LLM).exclude(version__in=versions)
    if scope.selection.versions == "current":
        versions, raters = versions.filter(is_current=True), raters.filter(is_superseded=False)
    in_order = versions.select_related("prompt", "connection").order_by("-is_current", "name", "pk")
    return [
        *(Entry(one.pk, one.name, one) for one in in_order),
        *(Entry(-one.pk, one.name) for one in raters),
    ]


def answers_of(entries: list[Entry], scope: Scope) -> Votes:
    """Loads the answers on the items that people have worked on. The entries' keys stand for the raters."""
    items, keys = _rated_items(scope), [one.key for one in entries]
    suggestions = Suggestion.objects.filter(
        version__in=[key for key in keys if key > 0], unit__item__in=items
    )
    votes = Vote.objects.filter(rater__in=[-key for key in keys if key < 0], value__isnull=False)
    imported = load_votes(scope.scenario, votes.filter(unit__item__in=items), items)
    return load_suggestions(scope.scenario, suggestions, items) + replace(imported, raters=-imported.raters)


def failures_of(entries: list[Entry], scope: Scope) -> list[Integers]:
    """Returns the entry's key and the unit of each call that has failed for good."""
    failed = Job.objects.filter(version__in=[one.key for one in entries if one.key > 0], has_failed=True)
    return [*map(integers, columns_of(failed.filter(unit__item__in=scope.items), "version", "unit"))]


def _rated_items(scope: Scope) -> QuerySet[Item]:
    people = [*scope.people.raters]
    voted = Vote.objects.filter(rater__in=people).values("unit__item")
    ruled = Ruling.objects.filter(unit__item__scenario=scope.scenario).values("unit__item")
    return scope.items.filter(Q(pk__in=voted) | Q(pk__in=ruled))
