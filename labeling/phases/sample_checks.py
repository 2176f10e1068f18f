"""Refuses changes that would spoil a sample that is in use, and warns of what weakens one."""

from collections.abc import Mapping
from itertools import dropwhile

from django.db.models import Count, Max, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling import hooks
from labeling.models import Item, Phase, Unit, Vote
from labeling.phases.dividing import holding_work
from labeling.voting.write import LOOKUP_BATCH
from scenarios.db.chunks import with_keys
from scenarios.errors import Conflict
from scenarios.models import Scenario


def why_fixed(phase: Phase) -> str | None:
    """Says why a sample cannot be drawn again. Otherwise one could draw until the results are pleasing."""
    if not phase.items.exists():
        return None
    if holding_work(Phase.objects.filter(pk=phase.pk)).exists() or any(
        count(phase.items.all()) for count in hooks.rulings_on
    ):
        words = _("People have worked on items of the sample “%(name)s”, so its draw is final.")
    elif Vote.objects.holding_work().filter(unit__item__phase=phase).exists() or any(
        has_run(phase) for has_run in hooks.models_ran_on
    ):
        words = _("Models have been run on the sample “%(name)s”, so its draw is final.")
    else:
        return None
    return words % {"name": phase.name}


def used_samples_with(scenario: Scenario, items: QuerySet[Item]) -> list[Phase]:
    """Returns the samples that are in use and have some of these items."""
    samples = scenario.phases.filter(purpose__in=Phase.DRAWN)
    return [phase for phase in samples if items.filter(phase=phase).exists() and why_fixed(phase)]


def samples_changed_by(scenario: Scenario, clusters: Mapping[int, str]) -> list[Phase]:
    """Returns the samples whose clusters change if the items with these primary keys get these clusters."""
    changed = []
    for phase in scenario.phases.filter(purpose__in=Phase.DRAWN) if clusters else ():
        own = dict(phase.items.values_list("pk", "cluster"))
        names = set(own.values()) - {""}
        concerned = [pk for pk, cluster in clusters.items() if pk in own or cluster in names]
        if any(
            clusters[pk] != cluster
            for items in with_keys(Item.objects.order_by(), concerned, LOOKUP_BATCH)
            for pk, cluster in items.values_list("pk", "cluster")
        ):
            changed.append(phase)
    return changed


def check_clusters_may_change(scenario: Scenario, clusters: Mapping[int, str]) -> bool:
    """Refuses new clusters that concern a sample in use. Returns whether they concern an unused one."""
    samples = samples_changed_by(scenario, clusters)
    for phase in samples:
        if reason := why_fixed(phase):
            cause = _("It was drawn by clusters, so the clusters of its items can no longer change.")
            raise Conflict(f"{reason} {cause}", code="has_work", field="cluster")
    return bool(samples)


def _why_a_case_is_split(scenario: Scenario, phase: Phase) -> str | None:
    """A sample takes whole clusters, but a size counts items. It is said until raters have begun."""
    if not (scenario.task.pairing and phase.purpose == Phase.Purpose.WORK and phase.size):
        return None
    last = phase.items.order_by("position").last()
    if not (last and last.cluster) or holding_work(Phase.objects.filter(pk=phase.pk)).exists():
        return None
    later = scenario.items.filter(position__gt=last.position, is_check=False, is_moved=False, draw_order=None)
    if not (rest := later.filter(cluster=last.cluster).count()):
        return None
    words = _(
        "The phase “%(name)s” ends within the case “%(case)s”, so its own leaderboard lacks some pairs."
    ) % {"name": phase.name, "case": last.cluster}
    # Against a baseline, the cases take turns, and no size keeps them whole.
    if {*later.order_by("position").values_list("cluster", flat=True)[:rest]} == {last.cluster}:
        words += " " + _("With %(size)d items, it has whole cases.") % {"size": phase.size + rest}
    return words


def sample_warnings(scenario: Scenario) -> list[str]:
    """Says what keeps the samples from being what their settings promise, and which sizes split a case."""
    phases = list(scenario.phases.all())
    split = [words for phase in phases[:-1] if (words := _why_a_case_is_split(scenario, phase))]
    if not (any(phase.is_drawn for phase in phases) and scenario.items.exists()):
        return split
    warnings = split + [words for phase in phases if phase.is_drawn and (words := _why_too_small(phase))]
    from_test = list(dropwhile(lambda phase: phase.purpose != Phase.Purpose.TEST, phases))
    for phase in from_test[1:]:
        if phase.purpose == Phase.Purpose.WORK and phases[-1].is_corpus:
            words = _(
                "The phase “%(name)s” takes items out of the corpus in import order, so the test sample "
                "stands for the corpus less well. Put it before the test sample if you can."
            )
            warnings.append(words % {"name": phase.name})
    originals = scenario.items.exclude(lesson_of="").values("lesson_of")
    if from_test and (count := from_test[0].items.filter(external_id__in=originals).count()):
        words = ngettext(
            "%(count)d item of the test sample has a copy in a training phase, so raters know its answers.",
            "%(count)d items of the test sample have copies in a training phase, so raters know their "
            "answers.",
            count,
        )
        warnings.append(words % {"count": count})
    if count := _held_out_examples(scenario):
        words = ngettext(
            "%(count)d unit of the test sample or the corpus is an example in the codebook or in a prompt. "
            "Models are shown its answer, so it is left out of their scores.",
            "%(count)d units of the test sample or the corpus are examples in the codebook or in a prompt. "
            "Models are shown their answers, so they are left out of their scores.",
            count,
        )
        warnings.append(words % {"count": count})
    return warnings


def _why_too_small(sample: Phase) -> str | None:
    found = sample.items.aggregate(count=Count("pk"), last=Max("draw_order", default=-1))
    values = {"name": sample.name, "count": found["count"], "size": sample.size}
    if found["count"] <= found["last"]:
        words = _(
            "Items of the sample “%(name)s” were deleted after the draw. It is only still random if "
            "all items of their kind were deleted, also from the corpus."
        )
    elif found["count"] < (sample.size or 0):
        words = ngettext(
            "The sample “%(name)s” has %(count)d item, not %(size)d, because no more were left to draw, "
            "or some were deleted.",
            "The sample “%(name)s” has %(count)d items, not %(size)d, because no more were left to draw, "
            "or some were deleted.",
            found["count"],
        )
    else:
        return None
    return words % values


def _held_out_examples(scenario: Scenario) -> int:
    keys = sorted({pk for find in hooks.example_units for pk in find(scenario)})
    held_out = Unit.objects.filter(item__phase__purpose__in=Phase.HELD_OUT)
    return sum(units.count() for units in with_keys(held_out, keys, LOOKUP_BATCH))
