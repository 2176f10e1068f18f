"""Finds the phases that an edit gives other items, and refuses the edit if their work contradicts that."""

from collections.abc import Sequence
from itertools import takewhile

from django.utils.translation import gettext as _

from labeling.items.locks import lock_items
from labeling.models import Phase
from labeling.phases.dividing import holding_work
from labeling.phases.sample_checks import why_fixed
from scenarios.errors import Conflict
from scenarios.phase_shapes import PhaseShape

# Each phase's id, or None if it is new, and its settings.
Edit = Sequence[tuple[int | None, PhaseShape]]


def phases_to_refill(stored: Sequence[Phase], wanted: Edit) -> list[Phase]:
    """Returns the phases that must give up all their items: those of outdated draws, and new samples."""
    # A phase for lessons takes no imported item, wherever it stands.
    taking = {pk for pk, shape in wanted if shape.size != 0}
    stored = [phase for phase in stored if not phase.is_for_lessons or phase.pk in taking]
    wanted = [(pk, shape) for pk, shape in wanted if shape.size != 0]
    shapes = {pk: shape for pk, shape in wanted if pk}
    reordered = _reordered([phase for phase in stored if phase.pk in shapes], list(shapes))
    for phase in reordered:
        _check_is_unused(phase, _("It cannot change its place, because it would get other items."))
    refilled: list[Phase] = []
    for phase in stored:
        if (shape := shapes.get(phase.pk)) is None:
            is_refilled = phase.is_drawn
        elif not (phase.is_drawn or shape.is_drawn):
            is_refilled = False
        elif advice := _why_drawn_again(phase, shape, has_corpus=wanted[-1][1].purpose == "corpus"):
            _check_is_unused(phase, advice)
            is_refilled = True
        else:
            has_other_pool = bool(refilled) or _earlier_phases_change(phase, stored, wanted)
            is_refilled = has_other_pool and not _why_used(phase)
            if phase.purpose == Phase.Purpose.TEST and _earlier_phases_grow(phase, stored, wanted):
                advice = _(
                    "An earlier phase cannot take more items, because the sample would no longer stand for "
                    "the corpus. Add a development sample instead."
                )
                _check_is_unused(phase, advice)
        if is_refilled:
            refilled.append(phase)
    return refilled


def _reordered(phases: Sequence[Phase], order: Sequence[int]) -> Sequence[Phase]:
    """Returns the phases from the first to the last that changes its place."""
    places = [place for place, phase in enumerate(phases) if phase.pk != order[place]]
    return phases[places[0] : places[-1] + 1] if places else []


def _why_drawn_again(phase: Phase, shape: PhaseShape, *, has_corpus: bool) -> str | None:
    """If the new settings need a new draw, returns what to tell someone who cannot have one."""
    old, new = phase.size or 0, shape.size or 0
    if shape.purpose != phase.purpose:
        return _("Its purpose cannot be changed. Add another phase instead.")
    if shape.seed != phase.seed:
        return _("Its seed cannot be changed.")
    if new < old and new < phase.items.count():
        return _("Its size can be raised, but not lowered. If you close it early, it is still random.")
    if new > old and not has_corpus and new > phase.items.count():
        return _("It can only grow from a corpus. Make the last phase a corpus first.")
    return None


def _earlier_phases_change(sample: Phase, stored: Sequence[Phase], wanted: Edit) -> bool:
    """Says whether the phases before the sample would leave it other items. Samples grow from the corpus."""
    before = [(one.pk, one.purpose, None if one.is_drawn else one.size) for one in stored]
    after = [(pk, shape.purpose, None if shape.is_drawn else shape.size) for pk, shape in wanted]
    count = stored.index(sample) + 1
    return before[:count] != after[:count]


def _earlier_phases_grow(sample: Phase, stored: Sequence[Phase], wanted: Edit) -> bool:
    """Says whether the phases before the sample take more items in import order."""
    before = [one.size or 0 for one in stored[: stored.index(sample)] if not one.is_drawn]
    earlier = takewhile(lambda one: one[0] != sample.pk, wanted)
    return sum(shape.size or 0 for _pk, shape in earlier if not shape.is_drawn) > sum(before)


def _why_used(phase: Phase) -> str | None:
    # Otherwise a rater could open an item between this check and the change.
    lock_items(phase.items.all())
    if phase.is_drawn:
        return why_fixed(phase)
    if holding_work(Phase.objects.filter(pk=phase.pk)).exists():
        return _("Raters have opened or voted on items of the phase “%(name)s”.") % {"name": phase.name}
    return None


def _check_is_unused(phase: Phase, advice: str) -> None:
    if reason := _why_used(phase):
        raise Conflict(f"{reason} {advice}", code="has_work", field="phases")
