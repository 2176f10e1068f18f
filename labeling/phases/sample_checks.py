"""Refuses changes that would spoil a sample that is in use, and warns of what weakens one."""

from collections.abc import Iterable, Mapping

from django.db.models import Max
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling import hooks
from labeling.models import Phase, Unit, Vote
from labeling.phases.dividing import holding_work
from labeling.voting.write import LOOKUP_BATCH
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


def samples_changed_by(scenario: Scenario, clusters: Mapping[int, str]) -> list[Phase]:
    """Returns the samples whose clusters change if the items with these primary keys get these clusters."""
    changed, names = [], set(clusters.values()) - {""}
    for phase in scenario.phases.filter(purpose__in=Phase.DRAWN) if clusters else ():
        own = dict(phase.items.values_list("pk", "cluster"))
        joined = names.intersection(own.values())
        others = [pk for pk, cluster in clusters.items() if cluster in joined and pk not in own]
        if any(clusters.get(pk, cluster) != cluster for pk, cluster in own.items()) or any(
            clusters[pk] != cluster
            for start in range(0, len(others), LOOKUP_BATCH)
            for pk, cluster in scenario.items.model.objects.filter(
                pk__in=others[start : start + LOOKUP_BATCH]
            ).values_list("pk", "cluster")
        ):
            changed.append(phase)
    return changed


def check_clusters_may_change(samples: Iterable[Phase]) -> None:
    for phase in samples:
        if reason := why_fixed(phase):
            cause = _("It was drawn by clusters, so these can no longer change. Leave the clusters out.")
            raise Conflict(f"{reason} {cause}", code="has_work", field="cluster")


def sample_warnings(scenario: Scenario) -> list[str]:
    """Says which samples have fewer items than they should, and whether examples are among the held-out."""
    samples, warnings = list(scenario.phases.filter(purpose__in=Phase.DRAWN)), []
    if not (samples and scenario.items.exists()):
        return []
    for phase in samples:
        count, drawn = (
            phase.items.count(),
            phase.items.aggregate(last=Max("draw_order", default=-1))["last"] + 1,
        )
        if count < drawn:
            words = _(
                "Items of the sample “%(name)s” were deleted after the draw. It is only still random if "
                "items like them were deleted from the corpus too."
            )
        elif count < (phase.size or 0):
            words = ngettext(
                "The sample “%(name)s” has %(count)d item, not %(size)d, because no more were left to draw, "
                "or some were deleted.",
                "The sample “%(name)s” has %(count)d items, not %(size)d, because no more were left to draw, "
                "or some were deleted.",
                count,
            )
        else:
            continue
        warnings.append(words % {"name": phase.name, "count": count, "size": phase.size})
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


def _held_out_examples(scenario: Scenario) -> int:
    keys = sorted({pk for find in hooks.example_units for pk in find(scenario)})
    held_out = Unit.objects.filter(item__phase__purpose__in=Phase.HELD_OUT)
    return sum(
        held_out.filter(pk__in=keys[start : start + LOOKUP_BATCH]).count()
        for start in range(0, len(keys), LOOKUP_BATCH)
    )
