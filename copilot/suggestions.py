"""Shows suggestions to raters, and logs what each rater was shown and did with it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from copilot.control_group import arm_of
from copilot.models import Arm, Draw, Exposure, Suggestion
from copilot.models.versions import title_of
from copilot.versions import of_the_chosen_prompt
from labeling.assignment.raters import rater_of
from labeling.hooks import Assistance, Casting, Serving
from labeling.items.locks import lock_items
from labeling.models import Item, Rater, Unit, Vote
from labeling.phases.states import check_phase_is_open
from labeling.voting.cast import units_for_rater
from scenarios.access import Access, refresh_scenario
from scenarios.db.bulk import pairs_table, select_many
from scenarios.db.statements import insert, prepared, update
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, InvalidInput
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.status import check_voting_is_open
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.prompting import DRAW


def expose(serving: Serving) -> dict[int, dict[str, Any]]:
    """Logs and returns the suggestions for the served units, keyed by unit id.

    A unit in the control group is omitted, so it looks like a unit whose suggestion is not ready.
    """
    scenario = serving.scenario
    if not (serving.units and scenario.task.copilot):
        return {}
    units = {unit.pk: unit for unit in serving.units}
    served = set(units)
    own = _exposures(serving.rater, serving.item, min(served), max(served))
    logged = {exposure.unit_id: exposure for exposure in own if exposure.unit_id in served}
    undecided = [exposure for exposure in logged.values() if not exposure.is_decided]
    if not scenario.task.has_copilot or (serving.phase and not serving.phase.copilot):
        _remove_from_groups(undecided)
        return {}
    if not _draw(scenario) and Draw.objects.get_or_create(scenario=scenario)[1]:
        refresh_scenario(scenario)  # Use the salt that was just frozen, not an earlier one.
    for exposure in undecided:
        if not _choices(exposure, scenario.task, units[exposure.unit_id]):
            # The suggested label is no longer valid. In either group, a newer suggestion may replace it.
            logged.pop(exposure.unit_id).delete()
    _restore_groups(serving, [one for one in logged.values() if not (one.is_decided or one.arm)])
    logged |= _create_exposures(serving, served - logged.keys())
    return {
        unit_id: _card(exposure, *choices)
        for unit_id, exposure in logged.items()
        if exposure.is_shown and (choices := _choices(exposure, scenario.task, units[unit_id]))
    }


def _remove_from_groups(undecided: list[Exposure]) -> None:
    """Takes undecided units out of both groups while the co-pilot is off.

    A visible suggestion may already have been seen, so its exposure is kept without a group.
    """
    for exposure in undecided:
        if exposure.arm == Arm.CONTROL:
            exposure.delete()
        elif exposure.arm:
            exposure.arm = ""
            exposure.save(update_fields=["arm"])


def _restore_groups(serving: Serving, ungrouped: list[Exposure]) -> None:
    """Puts units back into their group when the co-pilot is on again.

    Control units get a new exposure at that point, so the units with a visible suggestion must rejoin their
    group too.
    """
    units, copilot = {unit.pk: unit for unit in serving.units}, serving.scenario.task.copilot
    for exposure in ungrouped:
        if copilot and (arm := arm_of(copilot, serving.item, units[exposure.unit_id])):
            exposure.arm, exposure.served_at = arm, _now()
            exposure.save(update_fields=["arm", "served_at"])


def _now() -> datetime:
    """Returns the current time in whole milliseconds, the precision that the page sends back."""
    now = timezone.now()
    return now.replace(microsecond=now.microsecond // 1000 * 1000)


def _create_exposures(serving: Serving, unit_ids: set[int]) -> dict[int, Exposure]:
    """Creates the exposures, except for units that are already decided: those votes stay unassisted."""
    units = {
        unit.pk: unit
        for unit in serving.units
        if unit.pk in unit_ids and not _was_decided(serving.votes.get(unit.pk))
    }
    copilot = serving.scenario.task.copilot
    if not (units and copilot):
        return {}
    ready = _suggestions(serving.scenario, str(copilot.model), serving.item, min(units), max(units))
    now = _now()
    exposures = [
        Exposure(
            unit_id=unit_id,
            rater=serving.rater,
            arm=arm_of(copilot, serving.item, units[unit_id]),
            label=label,
            label_2=label_2,
            rationale=rationale,
            evidence=evidence,
            model=title_of(str(copilot.model), prompt),
            version_number=number,
            served_at=now,
        )
        for unit_id, label, label_2, rationale, evidence, number, prompt in ready
        if unit_id in units
    ]
    exposures = [one for one in exposures if _choices(one, serving.scenario.task, units[one.unit_id])]
    insert(exposures)
    return {exposure.unit_id: exposure for exposure in exposures}


def _units_in_range(item: Item, first: int, last: int) -> QuerySet[Unit]:
    """Returns the item's units in a range of primary keys, which avoids one SQL parameter per unit."""
    return Unit.objects.filter(item=item, pk__gte=first, pk__lte=last)


@prepared
def _exposures(rater: Rater, item: Item, first: int, last: int) -> QuerySet[Exposure]:
    return Exposure.objects.filter(rater=rater, unit__in=_units_in_range(item, first, last))


@prepared
def _suggestions(
    scenario: Scenario, model: str, item: Item, first: int, last: int
) -> QuerySet[Suggestion, Any]:
    current = of_the_chosen_prompt(scenario).filter(name=model)
    ready = Suggestion.objects.filter(version__in=current, unit__in=_units_in_range(item, first, last))
    return ready.values_list(
        "unit", "value", "second_value", "rationale", "evidence", "version__number", "version__prompt__name"
    )


@prepared
def _draw(scenario: Scenario) -> QuerySet[Draw]:
    return Draw.objects.filter(scenario=scenario)


def _was_decided(vote: Vote | None) -> bool:
    return vote is not None and (vote.value is not None or vote.first_value is not None)


def _card(exposure: Exposure, label: Any, label_2: Any) -> dict[str, Any]:
    return {
        "label": label,
        "label_2": label_2,
        "rationale": exposure.rationale,
        "evidence": exposure.evidence or None,
        "helpful": exposure.is_helpful,
    }


def _choices(exposure: Exposure, task: TaskType, unit: Unit) -> tuple[Any, Any] | None:
    """Returns the first and second choice for the card, or None if a rater could not give the first."""
    first, second = (_if_still_valid(one, task, unit) for one in _after_merges(exposure, task))
    return None if first is None else (first, second)


def _after_merges(exposure: Exposure, task: TaskType) -> tuple[Any, Any]:
    """Returns both choices with each merged label replaced by its target. They may become one."""
    first, second = map(task.counting().counted, (exposure.label, exposure.label_2))
    return first, None if second == first else second


def _if_still_valid(answer: Any, task: TaskType, unit: Unit) -> Any:
    try:
        answer = None if answer is None else task.check_answer(answer)
    except InvalidInput:
        return None
    return None if task.not_offered(answer, unit.speaker) else answer


def follow_vote(casting: Casting) -> None:
    """Updates the exposure after a vote: marks it as decided, and notes whether it was accepted."""
    vote = casting.vote
    exposure = _exposure.first(vote.unit_id, vote.rater_id)
    if exposure is None or not (exposure.is_decided or _was_decided(vote)):
        return
    came_late = casting.served_at and exposure.served_at and exposure.served_at > casting.served_at
    if came_late and not exposure.is_decided:
        # The suggestion was sent to another tab, or in a response that never arrived.
        if exposure.arm == Arm.CONTROL:
            exposure.delete()
            return
        exposure.arm = ""
    choices = _after_merges(exposure, casting.task) if casting.task else (exposure.label, exposure.label_2)
    if not exposure.is_decided:
        # Until now the card followed every merge and its undoing. From now on, the log keeps what it showed.
        exposure.label, exposure.label_2 = choices
    exposure.is_decided = True
    if casting.is_accepted and exposure.is_shown and vote.value in choices:
        exposure.accepted = vote.value
    elif vote.value != exposure.accepted:
        exposure.accepted = None
    update(exposure, "arm", "is_decided", "accepted", "label", "label_2")


@prepared
def _exposure(unit_id: int, rater_id: int) -> QuerySet[Exposure]:
    return Exposure.objects.filter(unit=unit_id, rater=rater_id)


def give_feedback(access: Access, unit_id: int, is_helpful: bool | None) -> None:
    access.require(Can.VOTE)
    with write_transaction():
        units = units_for_rater(access.scenario, [unit_id], rater_of(access))
        check_voting_is_open(access.scenario)
        for unit in units.values():
            check_phase_is_open(unit.item)
        shown = Exposure.objects.filter(unit=unit_id, rater=rater_of(access)).exclude(arm=Arm.CONTROL)
        if not shown.update(is_helpful=is_helpful):
            raise Conflict(_("You have not been shown a suggestion for this unit."), code="no_suggestion")


def keep_arms(before: Scenario, after: Scenario) -> None:
    """Refuses a change to the control group's ratio or salt once raters have started with the co-pilot on."""
    changed = [
        key
        for key in DRAW
        if getattr(before.task.copilot, key, None) != getattr(after.task.copilot, key, None)
    ]
    if changed:
        # Lock the items, because a rater may be starting at this moment.
        lock_items(after.items.all())
    if changed and Draw.objects.filter(scenario=after).exists():
        cause = _(
            "The size and salt of the control group can no longer be changed, because raters have already "
            "started with the co-pilot on."
        )
        raise Conflict(cause, code="frozen", field="config")


def store_imported(rater: Rater, said: Mapping[int, Assistance]) -> None:
    """Stores one rater's imported exposures. Kept for released callers."""
    if said:
        store_imported_exposures({(rater.pk, unit_id): one for unit_id, one in said.items()})


def store_imported_exposures(said: Mapping[tuple[int, int], Assistance]) -> None:
    """Stores imported exposures, but never overwrites one that was logged when the rater decided in LLARS."""
    logged = (
        f"{pairs_table(said)} CROSS JOIN {Exposure._meta.db_table} "
        "WHERE rater_id = column1 AND unit_id = column2 AND is_decided AND served_at IS NOT NULL"
    )
    exposures = []
    for rater_id, unit_id in said.keys() - set(select_many(Exposure, ("rater", "unit"), logged)):
        fields = dict(vars(said[rater_id, unit_id]))
        fields["accepted"] = fields["label"] if fields.pop("is_accepted") else None
        exposures.append(Exposure(unit_id=unit_id, rater_id=rater_id, is_decided=True, **fields))
    changing = [field.name for field in Exposure._meta.fields if field.name not in ("id", "unit", "rater")]
    Exposure.objects.bulk_create(
        exposures, update_conflicts=True, unique_fields=["unit", "rater"], update_fields=changing
    )
