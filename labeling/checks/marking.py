"""Turns stored items into checks, and checks back into items of the study."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.items.deletion import votes_on
from labeling.items.locks import lock_items
from labeling.known_answers.loading import items_without_any_known_answer
from labeling.models import Assignment, Item, Phase, Rater
from labeling.phases.changes import follow_phases
from labeling.phases.dividing import divide_items, shrink_closed_phases
from labeling.phases.drawing import drawn_test_phase
from scenarios.access import Access, lock_scenario
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict
from scenarios.grants import Can
from scenarios.models import Scenario


def mark_as_checks(access: Access, items: QuerySet[Item], *, is_check: bool = True) -> int:
    """Changes all of the items or none. Returns how many were not like that already."""
    access.require(Can.EDIT)
    with write_transaction():
        scenario = lock_scenario(access.scenario)
        keys = list(
            scenario.items.filter(pk__in=items.values("pk"))
            .exclude(is_check=is_check)
            .values_list("pk", flat=True)
        )
        if not keys:
            return 0
        lock_items(changing := Item.objects.filter(pk__in=keys))
        _check_have_no_votes(changing)
        if is_check:
            _check_may_be_checks(scenario, changing)
            shrink_closed_phases(scenario, changing)
            Assignment.objects.filter(item__in=changing, is_served=False).delete()
        # The test sample was drawn without a former check, so it counts like an item that was imported late.
        changing.update(is_check=is_check, awaits_draw=not is_check and bool(drawn_test_phase(scenario)))
        divide_items(scenario)
        follow_phases(scenario)
    return len(keys)


def _check_have_no_votes(items: QuerySet[Item]) -> None:
    by_people = votes_on(items).filter(rater__kind=Rater.Kind.HUMAN)
    if item := items.filter(pk__in=by_people.values("unit__item")).first():
        cause = _(
            "Item “%(id)s” has votes, so it is too late to change whether it is a check. Nothing was changed."
        )
        raise Conflict(cause % {"id": item.external_id}, code="item_has_votes", field="check")


def _check_may_be_checks(scenario: Scenario, items: QuerySet[Item]) -> None:
    if item := items.filter(phase__purpose__in=[*Phase.DRAWN, Phase.Purpose.TRAINING]).first():
        cause = _(
            "Item “%(id)s” is in the phase “%(name)s”. Items of a sample or a training cannot become checks. "
            "Nothing was changed."
        )
        raise Conflict(cause % {"id": item.external_id, "name": item.phase}, code="in_phase", field="check")
    if item := items_without_any_known_answer(scenario.task, items).first():
        cause = _(
            "Item “%(id)s” lacks a known answer, so it cannot be a check. Enter its known answers first. "
            "Nothing was changed."
        )
        raise Conflict(cause % {"id": item.external_id}, code="no_known_answer", field="check")
