"""Refuses changes that would show raters a training unit without a known answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling.known_answers import units_without_known_answer
from labeling.models import Item, Phase, Unit
from labeling.names import listed
from scenarios.errors import InvalidInput
from scenarios.models import Scenario

ITEMS_NAMED = 5


def items_lacking_answers(phase: Phase) -> QuerySet[Item]:
    units = units_without_known_answer(Unit.objects.filter(item__phase=phase))
    return Item.objects.filter(pk__in=units.values("item"))


def names_lacking_ground_truth(scenario: Scenario) -> set[str]:
    """Names the training phases in which some unit has no known answer, or has it only from a ruling."""
    truth = "ground_truth" if scenario.task.has_spans else "item__ground_truth"
    return {
        phase.name
        for phase in _shown_phases(scenario)
        if Unit.objects.filter(item__phase=phase, **{f"{truth}__isnull": True}).exists()
        or items_lacking_answers(phase).exists()
    }


def _lacking(scenario: Scenario) -> dict[Phase, list[str]]:
    return {one: _ids(items_lacking_answers(one)) for one in _shown_phases(scenario)}


def _shown_phases(scenario: Scenario) -> QuerySet[Phase]:
    return scenario.phases.filter(purpose=Phase.Purpose.TRAINING).exclude(state=Phase.State.LOCKED)


def _ids(items: QuerySet[Item]) -> list[str]:
    return list(items.values_list("external_id", flat=True))


def check_staged_items(scenario: Scenario, staged: QuerySet[Any]) -> None:
    """Checks an import that is too large for one transaction. `target` is each item's future phase."""
    for phase in _shown_phases(scenario):
        units = Unit.objects.filter(item__in=staged.filter(target=phase.pk).values("pk"))
        if ids := _ids(staged.filter(pk__in=units_without_known_answer(units, scenario.task).values("item"))):
            raise refusal_for(phase, ids)


@contextmanager
def keeping_answers_known(scenario: Scenario) -> Iterator[None]:
    """Raises an error after a change that adds such units. Use it inside the change's transaction.

    Units whose answers were deleted earlier do not stand in the way of other changes.
    """
    before = _lacking(scenario)
    yield
    for phase, ids in _lacking(scenario).items():
        earlier = set(before.get(phase, ()))
        if new := [one for one in ids if one not in earlier]:
            raise refusal_for(phase, new)


def refusal_for(phase: Phase, ids: list[str]) -> InvalidInput:
    cause = ngettext(
        "The training phase “%(name)s” needs a known answer for every unit, but %(count)d item lacks one: "
        "%(ids)s.",
        "The training phase “%(name)s” needs a known answer for every unit, but %(count)d items lack one: "
        "%(ids)s.",
        len(ids),
    )
    advice = _(
        "Add a ground truth, or keep the phase locked until you have typed the answers in the Data tab."
    )
    words = cause % {"name": phase.name, "count": len(ids), "ids": listed(ids, ITEMS_NAMED)}
    return InvalidInput(f"{words} {advice}", code="no_known_answer", field="phases")
