"""Stores lessons: copies of items in a training phase. `evaluation.learning` supplies their answers."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.importing.item_shapes import ItemShape
from labeling.importing.publishing import check_no_import_is_unfinished, publish_batch
from labeling.importing.scenario import mark_lessons
from labeling.importing.staging import staged
from labeling.importing.unit_limit import check_unit_count
from labeling.items.documents import documents_of
from labeling.known_answers import KnownAnswer
from labeling.models import Item, Phase, Unit
from labeling.phases.changes import Wanted, editing, follow_phases
from scenarios import limits
from scenarios.access import Access
from scenarios.phase_shapes import PhaseShape, unused_name
from scenarios.status import check_not_archived


def add_phase_for_lessons(access: Access, shape: PhaseShape, position: int) -> Phase:
    """Adds a training phase that takes no imported items. The other phases keep their items and sizes."""
    with editing(access) as phases:
        if not phases:
            phases.append(Wanted(None, PhaseShape(name=unused_name(_("Main phase"), [shape]))))
        end = len(phases) - (phases[-1].shape.purpose == Phase.Purpose.CORPUS)
        phases.insert(min(position, end), Wanted(None, shape))
    return access.scenario.phases.get(name=shape.name)


def store_lessons(phase: Phase, items: QuerySet[Item], answers: Mapping[int, KnownAnswer]) -> None:
    """Copies the items into the phase, with these answers by unit id. Call it with the scenario locked."""
    scenario = phase.scenario
    check_not_archived(scenario)
    check_no_import_is_unfinished(scenario)
    copies = list(_copies(phase, items, answers))
    stored = scenario.items.count_units()
    check_unit_count(stored + sum(copy.unit_count() for copy in copies))
    with staged(copies) as batch:
        batch.items.update(phase=phase, is_moved=True)
        mark_lessons(batch, {copy.id: str(copy.lesson_of) for copy in copies}, phase)
        publish_batch(batch, scenario, new=len(copies), fields=[], in_steps=False)
    follow_phases(scenario)


def _copies(phase: Phase, items: QuerySet[Item], answers: Mapping[int, KnownAnswer]) -> Iterator[ItemShape]:
    units = Unit.objects.filter(item__in=items).values_list("item", "span_id", "pk")
    keys = {(item, span): _keys_of(answers[pk]) for item, span, pk in units}
    taken = set(
        phase.scenario.items.filter(external_id__contains=" (lesson").values_list("external_id", flat=True)
    )
    for pk, document in documents_of(items):
        id_ = next(one for one in _ids_for(document["id"]) if one not in taken)
        taken.add(id_)
        # A cluster would pull the copy into the sample that has the others of that cluster.
        own = {"id": id_, "cluster": None, "ground_truth": None, "explanation": None}
        own["lesson_of"] = document["id"]
        copy = ItemShape.model_validate(document | own | keys.get((pk, ""), {}))
        for span in (span for message in copy.content.messages for span in message.spans or ()):
            vars(span).update(keys[pk, span.span_id])
        yield copy


def _keys_of(answer: KnownAnswer) -> dict[str, Any]:
    return {"ground_truth": answer.value, "explanation": answer.explanation[: limits.NOTE_CHARACTERS] or None}


def _ids_for(original: str) -> Iterator[str]:
    for number in count(1):
        ending = " (lesson)" if number == 1 else f" (lesson {number})"
        yield original[: limits.NAME_CHARACTERS - len(ending)] + ending
