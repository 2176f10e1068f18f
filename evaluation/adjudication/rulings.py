"""Makes and withdraws rulings."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field

from evaluation.adjudication import history
from evaluation.adjudication.choices import refuse_barred_labels
from evaluation.adjudication.digests import Digests, Place
from evaluation.adjudication.guards import (
    checked_value,
    count_on,
    keep_ruled_answers,
    keep_ruled_spans,
    rulings_in_words,
)
from evaluation.adjudication.history import Event
from evaluation.models import Ruling
from labeling.items.deletion import why_retired
from labeling.models import Unit
from labeling.training.attempts import follow_training
from labeling.voting.candidates import candidates_by_item
from labeling.voting.cast import locked_units
from scenarios import limits
from scenarios.access import Access, refresh_scenario
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, InvalidInput
from scenarios.grants import Can
from scenarios.models import Status
from scenarios.shapes import Moment, WholeNumber
from scenarios.tasktypes import TaskType

# These were released in this module.
__all__ = ["count_on", "keep_ruled_answers", "keep_ruled_spans", "rulings_in_words"]


class UnitRuling(BaseModel):
    model_config = ConfigDict(extra="forbid")

    value: Any
    note: Annotated[str, Field(max_length=limits.NOTE_CHARACTERS)] | None = None


class CellRuling(UnitRuling):
    """A ruling on one dimension or candidate. `value` contains only that part. Null withdraws the ruling."""

    dimension: str
    candidate: str = ""
    # The digest of the votes that the page showed. If they have changed since, the ruling is marked for
    # review at once.
    seen: Annotated[str, Field(max_length=64)] | None = None
    decided_at: Moment | None = None
    # The id of the ruling that the page showed, or 0 for none. A ruling by someone else that the page did not
    # show is never overwritten.
    replaces: WholeNumber | None = None
    # The reason that the page showed. If `note` is the same, a reason that was written since is kept.
    note_seen: Annotated[str, Field(max_length=limits.NOTE_CHARACTERS)] | None = None


class CellReason(BaseModel):
    """The reason on one dimension or candidate. `decided_at` and `replaces` are as in a ruling."""

    model_config = ConfigDict(extra="forbid")

    dimension: str
    candidate: str = ""
    note: Annotated[str, Field(max_length=limits.NOTE_CHARACTERS)]
    decided_at: Moment | None = None
    replaces: WholeNumber | None = None


def rule_on_unit(access: Access, unit_id: int, given: UnitRuling) -> None:
    """Replaces all rulings on the unit. A cell that the value leaves out is settled by its votes."""
    with _ruling_on(access, unit_id) as unit:
        now = timezone.now()
        parts = _parts_of(given.value, access.scenario.task, unit)
        stored = {one.place[1:]: one for one in unit.rulings.order_by("pk")}
        for cell, old in stored.items():
            if cell not in parts:
                _withdraw(access, unit, old, given.note, now)
        digests = Digests(access.scenario.task, [unit_id])
        for cell, value in parts.items():
            new = _ruling(access, (unit_id, *cell), value, given.note, digests.of((unit_id, *cell)), now)
            _store(access, unit, stored.get(cell), new)


def withdraw_rulings(access: Access, unit_id: int) -> None:
    with _ruling_on(access, unit_id) as unit:
        for old in unit.rulings.order_by("pk"):
            _withdraw(access, unit, old, "", timezone.now())


def rule_on_cell(access: Access, unit_id: int, given: CellRuling) -> None:
    now, place = timezone.now(), (unit_id, given.dimension, given.candidate)
    at = min(given.decided_at or now, now)
    with _ruling_on(access, unit_id) as unit:
        parts = {} if given.value is None else _parts_of(given.value, access.scenario.task, unit)
        if parts.keys() - {place[1:]}:
            raise InvalidInput(
                _("The value may answer only the dimension and candidate that the request names."),
                field="value",
            )
        stored = Ruling.objects.filter(unit=unit, dimension=given.dimension, candidate=given.candidate)
        if old := stored.first():
            is_unseen = _is_unseen(access, old, given.replaces)
            counted = access.scenario.task.counting().counted(old.value)
            if is_unseen and counted == parts.get(place[1:]) and not given.note:
                return
            if is_unseen:
                raise Conflict(
                    _(
                        "Your change was not saved, because someone else has made a ruling on this unit "
                        "in the meantime."
                    ),
                    code="stale",
                )
            if old.ruled_at > at:
                raise Conflict(
                    _("Your change was not saved, because this unit has a newer ruling."), code="stale"
                )
        note = given.note
        if note is not None and note == given.note_seen:
            note = history.current_reason(old, history.changes_at(place).last())
        if parts:
            seen = given.seen or Digests(access.scenario.task, [unit_id]).of(place)
            new = _ruling(access, place, parts[place[1:]], note, seen, at)
            _refuse_a_tie(access.scenario.task, unit, new)
            _store(access, unit, old, new)
        elif old:
            _withdraw(access, unit, old, note, at)


def save_reason(access: Access, unit_id: int, given: CellReason) -> None:
    """Changes the reason of the cell's ruling, or keeps it for a later ruling. It never makes a ruling.

    If someone else has made a ruling that the page did not show, the reason goes only into the history.
    """
    now, place = timezone.now(), (unit_id, given.dimension, given.candidate)
    at = min(given.decided_at or now, now)
    with _ruling_on(access, unit_id) as unit:
        _check_place(access.scenario.task, unit, place)
        ruling = unit.rulings.filter(dimension=given.dimension, candidate=given.candidate).first()
        changes = history.changes_at(place)
        is_outdated = changes.filter(user=access.user, decided_at__gt=at).exists()
        if is_outdated or given.note == history.current_reason(ruling, changes.last()):
            return
        value = None
        if ruling and not _is_unseen(access, ruling, given.replaces):
            ruling.note, value = given.note, ruling.value
            ruling.save(update_fields=["note"])
        history.record(access, unit, place, Event.NOTED, value, given.note, at)


def _is_unseen(access: Access, ruling: Ruling, shown: int | None) -> bool:
    return shown not in (None, ruling.pk) and ruling.user_id != access.user.pk


def _check_place(task: TaskType, unit: Unit, place: Place) -> None:
    dimension = next((one for one in task.dimensions() if one.id == place[1]), None)
    candidates = [one.id for one in candidates_by_item(task, item=unit.item_id)[unit.item_id]]
    if dimension is None or place[2] not in (candidates if dimension.per_candidate else [""]):
        raise InvalidInput(_("This unit has no such dimension or candidate."), field="dimension")


def _refuse_a_tie(task: TaskType, unit: Unit, new: Ruling) -> None:
    if not any(one.forbids_ties for one in task.dimensions() if one.id == new.dimension):
        return
    candidates = candidates_by_item(task, item=unit.item_id)[unit.item_id]
    [wanted] = task.cells(new.value, candidates)
    for other in unit.rulings.filter(dimension=new.dimension).exclude(candidate=new.candidate):
        if any(cell.value == wanted.value for cell in task.cells(other.value, candidates)):
            cause = _(
                "Ties are not allowed, and a ruling has put “%(candidate)s” into this bucket. Change or "
                "withdraw that ruling first."
            )
            raise Conflict(cause % {"candidate": other.candidate}, code="tie")


def _ruling(access: Access, place: Place, value: Any, note: str | None, seen: str, at: datetime) -> Ruling:
    unit_id, dimension, candidate = place
    return Ruling(
        unit_id=unit_id,
        dimension=dimension,
        candidate=candidate,
        value=value,
        note=note or "",
        votes_seen=seen,
        user=access.user,
        user_name=access.user.get_username(),
        ruled_at=at,
    )


def _store(access: Access, unit: Unit, old: Ruling | None, new: Ruling) -> None:
    if old and access.scenario.task.counting().counted(old.value) == new.value:
        # Confirming a merged label must not replace it, or undoing the merge would not bring it back.
        new.value = old.value
    if event := history.event_between(old, new):
        history.record(access, unit, new.place, event, new.value, new.note, new.ruled_at)
    if old:
        old.delete()
    new.save()


def _withdraw(access: Access, unit: Unit, old: Ruling, note: str | None, at: datetime) -> None:
    history.record(access, unit, old.place, Event.WITHDRAWN, old.value, note or "", at)
    old.delete()


@contextmanager
def _ruling_on(access: Access, unit_id: int) -> Iterator[Unit]:
    """Opens a transaction in which the unit's item is locked."""
    with write_transaction():
        yield (unit := _unit_to_rule_on(access, unit_id))
    # A ruling is a known answer. This locks the scenario, so it must wait until the item is released.
    if unit.item.phase and unit.item.phase.is_training:
        follow_training(access.scenario)


def _unit_to_rule_on(access: Access, unit_id: int) -> Unit:
    access.require(Can.EDIT)
    unit = locked_units(access.scenario, [unit_id]).get(unit_id)
    refresh_scenario(access.scenario)
    if access.scenario.fixed_status == Status.ARCHIVED:
        raise Conflict(_("The scenario is archived, so rulings cannot be made or changed."), code="archived")
    if unit is None:
        raise Conflict(why_retired(access.scenario, unit_id), code="unit_gone")
    return unit


def _parts_of(value: Any, task: TaskType, unit: Unit) -> dict[tuple[str, str], Any]:
    """Splits an answer into one answer per cell, keyed by dimension and candidate."""
    candidates = candidates_by_item(task, item=unit.item_id)[unit.item_id]
    answer, cells = checked_value(value, task, candidates), defaultdict(list)
    refuse_barred_labels(task, unit, answer)
    for cell in task.cells(answer, candidates):
        cells[cell.dimension, cell.candidate or ""].append(cell)
    return {key: task.answer_from(of_key) for key, of_key in cells.items()}
