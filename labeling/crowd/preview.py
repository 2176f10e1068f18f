"""Chooses and words the items of "Preview as a worker". Nothing is written here."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from labeling.assignment.listing import Place, numbered_title, title_of
from labeling.known_answers import known_answers
from labeling.models import Item, Phase, Unit
from labeling.study import StudyItems
from labeling.training.feedback import feedback_for
from labeling.voting.candidates import Shuffle
from labeling.voting.payload import message_row, texts_of, unit_row
from scenarios.access import Access
from scenarios.errors import NotFound
from scenarios.grants import Can
from scenarios.models import Scenario

# The page holds all its items, so a study in which everyone rates everything is cut short.
MOST_ITEMS = 100


def items_of_a_worker(scenario: Scenario) -> list[Item]:
    """Returns as many items as a worker gets, with checks among them."""
    study = StudyItems([scenario]).items(scenario.items.exclude(phase__state=Phase.State.LOCKED))
    items = list(study.order_by("position")[: min(scenario.items_per_rater or MOST_ITEMS, MOST_ITEMS)])
    if scenario.checks:
        every = scenario.checks["every"]
        for number, check in enumerate(scenario.items.checks()[: len(items) // every]):
            items.insert(number * (every + 1) + every // 2, check)
    return items


def items_of_training(phase: Phase) -> list[Item]:
    return list(Item.objects.filter(phase=phase).order_by("position")[:MOST_ITEMS])


def served(access: Access, items: Sequence[Item], training: Phase | None) -> list[dict[str, Any]]:
    """Returns the items in the form in which a rater is sent them."""
    task, rules = access.scenario.task, access.scenario.task.view_rules()
    title = numbered_title if access.scenario.checks else title_of
    return [
        {
            **({"training": training.pk} if training else {}),
            "id": item.pk,
            "total": item.unit_count,
            "closed": None,
            "title": title(item, number),
            "place": vars(Place(number, None, None, None)),
            "messages": [*map(message_row, item.messages.all())],
            "units": [
                unit_row(unit, rules) for unit in item.units.select_related("message").in_reading_order()
            ],
            **texts_of(
                task, access.user.pk, item, list(item.candidates.all()) if task.has_candidates else []
            ),
        }
        for number, item in enumerate(items, start=1)
    ]


def feedback_in_preview(access: Access, unit_id: int, value: Any) -> dict[str, Any]:
    access.require(Can.VIEW_RESULTS)
    units = Unit.objects.filter(item__scenario=access.scenario).select_related("item__phase")
    if (unit := units.filter(pk=unit_id).first()) is None:
        raise NotFound(_("This scenario has no such unit."))
    task, phase = access.scenario.task, unit.item.phase
    shuffle = Shuffle.stored(task, access.user.pk, unit.item_id)
    answer = shuffle.by_ids(task.check_answer(value, shuffle.under_keys()))
    known = known_answers(task, [unit_id]).get(unit_id)
    return feedback_for(task, answer, known, phase.tolerance if phase else None, shuffle)
