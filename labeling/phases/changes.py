"""Adds, changes and deletes the phases of a stored scenario."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple
from uuid import uuid4

from django.utils.translation import gettext as _

from labeling.assignment.sharing import redistribute
from labeling.items.locks import lock_items
from labeling.models import Item, Phase
from labeling.phases import drawing
from labeling.phases.dividing import (
    announce_phases,
    divide_items,
    holding_work,
    mark_phases_after_training,
    settings_of_phase,
    with_seed,
)
from labeling.phases.refilling import phases_to_refill
from labeling.phases.release import why_not_releasable
from labeling.phases.sample_checks import why_fixed
from labeling.training.answers_needed import keeping_answers_known
from labeling.training.attempts import follow_training
from scenarios.access import Access, lock_scenario
from scenarios.db.transactions import large_write, write_transaction
from scenarios.errors import Conflict, Fault, InvalidInput, NotFound
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.phase_shapes import PhaseShape, faults_of_phases, last_with_imports, missing_corpus
from scenarios.shapes import parse


class Wanted(NamedTuple):
    """A phase as it should be after an edit."""

    # None for a new phase.
    id: int | None
    shape: PhaseShape


def phase_of(scenario: Scenario, phase_id: int) -> Phase:
    phase = scenario.phases.filter(pk=phase_id).first()
    if phase is None:
        raise NotFound(_("This scenario has no such phase."))
    return phase


def add_phase(access: Access, shape: PhaseShape, position: int | None = None) -> Phase:
    """Adds a phase at `position`, which counts from 0, or else at the end, but before a corpus.

    If the previous last phase has no size, it gets one that keeps its items.
    """
    access.require(Can.EDIT)
    with write_transaction():
        _add(access, shape, position)
        added = access.scenario.phases.filter(name=shape.name)
        added.update(is_automatic=False)
        return added.get()


def _add(access: Access, shape: PhaseShape, position: int | None) -> None:
    with editing(access) as phases:
        end = _place_before_corpus(phases)
        if position is not None and position < end:
            phases.insert(position, Wanted(None, shape))
        elif shape.size == 0:
            phases.insert(end, Wanted(None, shape))
        elif not shape.is_drawn and access.scenario.phases.filter(is_automatic=True).exists():
            phases[-1] = Wanted(phases[-1].id, shape)
        else:
            if end == len(phases) and (last := last_of(phases)) and last.size is None:
                last.size = _size_of_last(access.scenario, phases, shape)
            phases.insert(end, Wanted(None, shape))


def last_of(phases: Sequence[Wanted]) -> PhaseShape | None:
    """Returns the phase that gets all remaining items."""
    return last_with_imports([one.shape for one in phases])


def _place_before_corpus(phases: Sequence[Wanted]) -> int:
    return len(phases) - any(one.shape.purpose == Phase.Purpose.CORPUS for one in phases)


def _size_of_last(scenario: Scenario, phases: Sequence[Wanted], following: PhaseShape) -> int:
    """Returns the size with which the last phase keeps its items when another follows it."""
    sized = [one for one in phases if not one.shape.is_drawn]
    drawn = scenario.items.filter(phase__purpose__in=Phase.DRAWN).count()
    rest = (
        scenario.items.filter(is_check=False, lesson_of="").count()
        - drawn
        - sum(one.shape.size or 0 for one in sized)
    )
    if following.is_drawn:
        cause = _(
            "The phase “%(name)s” gets all remaining items, so none would be left to draw. "
            "Give it a size, or add the sample before it."
        )
    elif rest < 1:
        cause = _(
            "The phase “%(name)s” has no size and no items yet. Give it a size before you add another phase."
        )
    else:
        return rest
    raise Conflict(cause % {"name": (last_of(phases) or following).name}, code="no_size", field="size")


def change_phase(access: Access, phase_id: int, changes: Mapping[str, Any]) -> Phase:
    """Changes the given fields of the phase. `position`, which counts from 0, moves it among the others."""
    with editing(access) as phases:
        shape = parse(PhaseShape, {**settings_of_phase(phase_of(access.scenario, phase_id)), **changes})
        phases[:] = [Wanted(phase_id, shape) if one.id == phase_id else one for one in phases]
        if (position := changes.get("position")) is not None:
            before = list(phases)
            phases.remove(moved := Wanted(phase_id, shape))
            phases.insert(position, moved)
            last, new = last_of(before), last_of(phases)
            if last and new and new is not last and last.size is None and last.purpose == Phase.Purpose.WORK:
                last.size = _size_of_last(access.scenario, before, new)
    return phase_of(access.scenario, phase_id)


def delete_phases(access: Access, phase_ids: Collection[int]) -> None:
    """Deletes the phases, and moves their items to the remaining phases."""
    with editing(access) as phases:
        phases[:] = [one for one in phases if one.id not in phase_ids]
        if cause := why_corpus_stays(access.scenario, phase_ids):
            raise Conflict(cause, code="needs_corpus", field="phases")
        # Without a sample, it would hide all items from the raters.
        if not any(one.shape.is_drawn for one in phases):
            automatic = access.scenario.phases.filter(is_automatic=True).values_list("pk", flat=True)
            phases[:] = [one for one in phases if one.id not in automatic]


def why_corpus_stays(scenario: Scenario, phase_ids: Collection[int]) -> str | None:
    last = scenario.phases.exclude(pk__in=phase_ids).exclude(size=0).last()
    if last is None or not last.is_drawn or not scenario.phases.filter(purpose=Phase.Purpose.CORPUS).exists():
        return None
    cause = _(
        "The corpus holds the items that were not drawn for “%(name)s”, so it cannot be deleted. "
        "Delete the samples first, or all phases together."
    )
    return cause % {"name": last.name}


def set_phases(access: Access, wanted: Sequence[Wanted]) -> None:
    """Replaces all phases with those of a form. A phase that was deleted in the meantime is created again."""
    with editing(access) as phases:
        unclaimed = {one.id for one in phases}
        phases.clear()
        for phase_id, shape in wanted:
            phases.append(Wanted(phase_id if phase_id in unclaimed else None, shape))
            unclaimed.discard(phase_id)


def why_not_deletable(scenario: Scenario, phase_ids: Collection[int]) -> list[str]:
    """Returns the reasons why the phases cannot be deleted.

    All phases can be deleted together even if raters have worked in them: the scenario then has no phases
    again, and keeps its items and votes.
    """
    if with_lessons := _why_training_stays(scenario, phase_ids):
        return with_lessons
    if not scenario.phases.exclude(pk__in=phase_ids).exists():
        return []
    cause = _(
        "The phase “%(name)s” has items that raters have opened or voted on, so it cannot be deleted. "
        "Move these items to another phase in the Data tab, or delete all phases together."
    )
    phases = scenario.phases.filter(pk__in=phase_ids)
    with_work = holding_work(phases.filter(purpose__in=[Phase.Purpose.WORK, Phase.Purpose.TRAINING]))
    advice = _("It can only be deleted together with all other phases.")
    fixed = [f"{reason} {advice}" for phase in phases if phase.is_drawn and (reason := why_fixed(phase))]
    return [cause % {"name": phase.name} for phase in with_work] + fixed


def _why_training_stays(scenario: Scenario, phase_ids: Collection[int]) -> list[str]:
    cause = _(
        "The training phase “%(name)s” has copies of other items, which would count twice in the study. "
        "First delete the copies in the Data tab."
    )
    phases = scenario.phases.filter(pk__in=phase_ids, purpose=Phase.Purpose.TRAINING)
    return [cause % {"name": phase.name} for phase in phases if phase.items.exclude(lesson_of="").exists()]


def follow_phases(scenario: Scenario) -> None:
    """Updates who and what works on which item. Call it in the transaction that has moved items."""
    announce_phases(scenario)
    redistribute(scenario)
    follow_training(scenario)


@contextmanager
def editing(access: Access) -> Iterator[list[Wanted]]:
    """Yields the phases as a list for the `with` block to edit, then checks and stores the list."""
    access.require(Can.EDIT)
    with write_transaction():
        scenario = lock_scenario(access.scenario)
        stored = {phase.pk: phase for phase in scenario.phases.all()}
        wanted = [Wanted(pk, PhaseShape(**settings_of_phase(phase))) for pk, phase in stored.items()]
        before = [Wanted(pk, shape.model_copy()) for pk, shape in wanted]
        yield wanted
        if wanted != before:
            # Who has passed under the old settings stays passed.
            follow_training(scenario)
            with keeping_answers_known(scenario):
                _store(scenario, stored, wanted)
            follow_training(scenario)


def _store(scenario: Scenario, stored: dict[int, Phase], given: Sequence[Wanted]) -> None:
    if faults := faults_of_phases([one.shape for one in given]):
        raise InvalidInput.of(faults)
    wanted = _completed(stored, given)
    kept = {phase_id: shape for phase_id, shape in wanted if phase_id}
    deleted = stored.keys() - kept.keys()
    # The raters of the other phases keep saving, unless their items move.
    restricted = {pk for pk, shape in kept.items() if _changes_a_save(stored[pk], shape)}
    lock_items(Item.objects.filter(phase__in=deleted | restricted))
    repurposed = [pk for pk, shape in kept.items() if stored[pk].purpose != shape.purpose]
    if causes := why_not_deletable(scenario, deleted) + _why_training_stays(scenario, repurposed):
        raise Conflict.of([Fault("phases", cause) for cause in causes], code="has_work")
    moved = _empty(scenario, phases_to_refill(list(stored.values()), wanted), deleted)
    reopens = any(stored[pk].is_closed and shape.state != Phase.State.CLOSED for pk, shape in kept.items())
    Item.objects.filter(phase__in=deleted, is_moved=True).update(is_moved=False)
    # Temporary values come first, so that two phases can swap theirs.
    for number, pk in enumerate(stored, start=max((one.position for one in stored.values()), default=0) + 1):
        scenario.phases.filter(pk=pk).update(
            name=uuid4().hex, position=len(wanted) + number, purpose=Phase.Purpose.WORK, size=None
        )
    saved = []
    for position, (phase_id, shape) in enumerate(wanted):
        phase = Phase(pk=phase_id, scenario=scenario, position=position, **with_seed(shape))
        was = stored.get(phase_id or 0)
        is_untouched = was is not None and was.is_automatic and settings_of_phase(was) == dict(shape)
        phase.is_automatic = position == len(given) or is_untouched
        phase.first_size = was.first_size if was and phase.is_drawn else None
        is_releasable = was is not None and not why_not_releasable(phase)
        phase.rulings_released = is_releasable and stored[phase.pk].rulings_released
        phase.save()
        saved.append(phase)
    # Deleting the phases first would write each of their items twice.
    moved += divide_items(scenario, deleted)
    with large_write():
        scenario.phases.filter(pk__in=deleted).delete()
    mark_phases_after_training(scenario)
    for phase in saved:
        if phase.is_drawn and phase.pk in kept and (phase.size or 0) > (stored[phase.pk].size or 0):
            moved += drawing.grow(phase, saved[-1]) if saved[-1].is_corpus else 0
    announce_phases(scenario)
    if moved or deleted or reopens or repurposed:
        redistribute(scenario)


def _empty(scenario: Scenario, refilled: Sequence[Phase], deleted: Collection[int]) -> int:
    """Empties the phases that get other items. Items that the test sample has not covered then await it."""
    test = drawing.drawn_test_phase(scenario)
    if test in refilled:
        drawing.stop_waiting(scenario.items.all())
    elif test:
        earlier = scenario.phases.filter(position__lt=test.position)
        leaving = earlier.filter(pk__in=[*deleted, *(phase.pk for phase in refilled)])
        with large_write():
            Item.objects.filter(phase__in=leaving, lesson_of="").update(awaits_draw=True)
    return drawing.undo(refilled)


def _completed(stored: Mapping[int, Phase], given: Sequence[Wanted]) -> list[Wanted]:
    """Adds the corpus that a last sample needs, and the stored seed of each sample that is given none."""
    wanted = [Wanted(pk, shape.model_copy()) for pk, shape in given]
    for pk, shape in wanted:
        if pk and shape.is_drawn and shape.seed is None:
            shape.seed = stored[pk].seed
    removed = [one for one in stored.values() if one.is_corpus and one.pk not in dict(given)]
    corpus = removed[0].pk if removed else None
    return wanted + [Wanted(corpus, shape) for shape in missing_corpus([one.shape for one in given])]


def _changes_a_save(phase: Phase, shape: PhaseShape) -> bool:
    """Says whether the edit has to wait for the saves that are under way in the phase."""
    return shape.state not in (phase.state, Phase.State.OPEN) or shape.copilot != phase.copilot
