"""Writes the phases into a scenario document, so that importing it puts each item into the same phase."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django.db.models import Q

from labeling.models import Phase
from labeling.phases import drawing
from labeling.phases.dividing import applicable_settings, shares_by_size
from scenarios.models import Scenario


def phases_document(scenario: Scenario, *, with_items: bool) -> list[dict[str, Any]]:
    """Returns the phases for a scenario document.

    If possible, the sizes are adjusted so that an import puts each item into the phase that it is in now.
    """
    stored = [applicable_settings(phase) for phase in scenario.phases.all()]
    sizes = _sizes_that_keep_items(scenario) if with_items else None
    for settings, size in zip(stored, sizes or (), strict=False):
        settings["size"] = size
    for settings in stored:
        if settings["seed"] is None:
            del settings["seed"]
        if settings["purpose"] == Phase.Purpose.WORK:
            del settings["purpose"]
    return stored


def samples_beyond_seeds(scenario: Scenario) -> dict[int, dict[str, Any]]:
    """Returns keys for the items' documents that keep the samples, if the seeds would draw other ones."""
    phases = list(scenario.phases.all())
    if not any(phase.is_drawn for phase in phases):
        return {}
    late = list(scenario.items.filter(awaits_draw=True).values_list("pk", flat=True))
    if not late and _follows_from_seeds(scenario, phases):
        return {}
    drawn = scenario.items.filter(phase__purpose__in=Phase.DRAWN).values_list("pk", "phase__name")
    keys: dict[int, dict[str, Any]] = {pk: {"drawn_into": name} for pk, name in drawn}
    for pk in late:
        keys.setdefault(pk, {})["awaits_draw"] = True
    return keys


def _follows_from_seeds(scenario: Scenario, phases: Sequence[Phase]) -> bool:
    if scenario.items.filter(is_moved=True).exists():
        return False
    left = list(scenario.items.filter(is_check=False).values_list("pk", "external_id", "cluster"))
    for phase in phases[:-1]:
        taken = left[: phase.size]
        if phase.is_drawn and (taken := drawing.first_drawn(phase, left, phase.size or 0)):
            taken += [row for row in left if row[2] and row[2] == taken[-1][2]]
        keys = {row[0] for row in taken}
        if keys != set(phase.items.values_list("pk", flat=True)):
            return False
        left = [row for row in left if row[0] not in keys]
    return True


def phases_beyond_sizes(scenario: Scenario) -> dict[int, str]:
    """Returns the phase's name for each item that the sizes of `phases_document` would not keep in it."""
    if _sizes_that_keep_items(scenario) is not None:
        return {}
    exceptions = Q(is_moved=True)
    for phase, share in shares_by_size(scenario).items():
        exceptions |= ~share & Q(phase=phase)
    return dict(scenario.items.filter(exceptions).values_list("pk", "phase__name"))


def _sizes_that_keep_items(scenario: Scenario) -> list[int] | None:
    """Returns sizes for the first phases that put each item into its current phase, if there are any."""
    phases = list(scenario.phases.all())
    if not phases:
        return []
    if any(phase.is_drawn or phase.is_for_lessons for phase in phases):
        return None
    in_import_order = list(scenario.items.filter(is_check=False).values_list("phase", flat=True))
    runs = [pk for pk, _items in groupby(in_import_order)]
    if runs != [phase.pk for phase in phases[: len(runs)]] or scenario.items.filter(is_moved=True).exists():
        return None
    counts = Counter(in_import_order)
    # The last phase that has items may not be full yet.
    return [
        max(counts[pk], phase.size or 0) if pk == runs[-1] else counts[pk]
        for pk, phase in zip(runs, phases[:-1], strict=False)
    ]
