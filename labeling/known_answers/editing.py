"""Changes the ground truth and explanations of a stored item or its spans."""

from collections.abc import Mapping
from typing import Annotated, Any

from django.db.models import F
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, StringConstraints

from labeling.items.locks import lock_items
from labeling.items.search import item_of
from labeling.known_answers.loading import known_answers
from labeling.known_answers.preserving import needing_answers
from labeling.known_answers.reading import TruthReader, is_given
from labeling.models import Item, Unit
from labeling.training.attempts import follow_training
from labeling.voting.candidates import candidates_by_item
from scenarios import limits
from scenarios.access import Access, lock_scenario
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, InvalidInput
from scenarios.grants import Can
from scenarios.status import check_not_archived
from scenarios.tasktypes.dimensions import Candidates


class AnswerChange(BaseModel):
    """A key that is left out stays, and null removes its value."""

    model_config = ConfigDict(extra="forbid")

    ground_truth: Any = None
    explanation: (
        Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.NOTE_CHARACTERS)] | None
    ) = None

    @property
    def is_empty(self) -> bool:
        return not self.model_fields_set & AnswerChange.model_fields.keys()


def change_known_answers(access: Access, item_id: int, changes: Mapping[int | None, AnswerChange]) -> None:
    """`changes` is by unit id. None stands for the item, in a task without spans."""
    access.require(Can.EDIT)
    if not (changes := {key: one for key, one in changes.items() if not one.is_empty}):
        return
    with write_transaction():
        check_not_archived(scenario := lock_scenario(access.scenario))
        task, item = scenario.task, item_of(scenario, item_id)
        lock_items(stored := Item.objects.filter(pk=item.pk))
        units = {unit.pk: unit for unit in item.units.select_related("message")}
        needed = known_answers(task, item.units.all()) if needing_answers(stored) else {}
        reader, candidates = TruthReader(task), candidates_by_item(task, item=item.pk)[item.pk]
        for key, change in changes.items():
            unit = _unit_for(key, units)
            holder = Unit.objects.filter(pk=unit.pk) if task.has_spans else stored
            holder.update(**_values_of(change, reader, candidates, unit))
        if needed and needed.keys() - known_answers(task, item.units.all()).keys():
            cause = _("A check, or an item of an open training phase, must keep its known answers.")
            raise Conflict(cause, code="has_known_answers")
        # Tells an import that the item may now differ from its fingerprint.
        stored.update(metadata_version=F("metadata_version") + 1)
        follow_training(scenario)


def _unit_for(key: int | None, units: Mapping[int, Unit]) -> Unit:
    if key is None and (first := next(iter(units.values()))).message is None:
        return first
    if key is None:
        cause = _("In this task type, each span has its own known answer. Give them under “units”.")
        raise InvalidInput(cause, field="ground_truth")
    if key not in units:
        cause = _("The item has no unit %(id)d. It may have been split or merged. Nothing was saved.")
        raise Conflict(cause % {"id": key}, code="unit_gone")
    return units[key]


def _values_of(
    change: AnswerChange, reader: TruthReader, candidates: Candidates, unit: Unit
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if "explanation" in change.model_fields_set:
        values["explanation"] = (change.explanation or "").replace("\r\n", "\n")
    if "ground_truth" in change.model_fields_set:
        values["ground_truth"] = None
    if is_given(truth := change.ground_truth):
        if why := reader.fault_of(truth, candidates) or reader.why_not_possible(
            truth, candidates, unit.speaker
        ):
            raise InvalidInput(f"{unit.span_id}: {why}" if unit.span_id else why, field="ground_truth")
        values["ground_truth"] = reader.answer(truth, candidates)
    return values
