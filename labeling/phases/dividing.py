"""Divides a scenario's items among its phases."""

import secrets
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import BigIntegerField, Case, Exists, F, OuterRef, Q, QuerySet, When
from django.utils.translation import ngettext

from labeling import hooks
from labeling.importing.staging import batches_being_published
from labeling.items.locks import lock_items
from labeling.models import Assignment, Item, Phase, Rater, Vote
from labeling.phases import drawing
from scenarios.db.transactions import large_write
from scenarios.models import Scenario
from scenarios.phase_shapes import TRAINING_SETTINGS, PhaseShape, missing_corpus

# A random seed is short enough to be quoted in a paper.
SEEDS = 10**6


def is_held() -> Q:
    """Returns a filter for items that must stay in their phase, because a person opened or voted on them.

    The votes of models do not count, because models vote in every phase.
    """
    served = Assignment.objects.filter(item=OuterRef("pk"), is_served=True)
    votes = Vote.objects.holding_work().filter(unit__item=OuterRef("pk"), rater__kind=Rater.Kind.HUMAN)
    return Q(Exists(served)) | Q(Exists(votes))


def holding_work(phases: QuerySet[Phase]) -> QuerySet[Phase]:
    """Returns the phases with items that a person has opened or voted on."""
    return phases.filter(Exists(Item.objects.filter(is_held(), phase=OuterRef("pk"))))


def found_phases(scenario: Scenario, shapes: Sequence[PhaseShape]) -> None:
    """Creates the phases of a new scenario, before it gets its items."""
    Phase.objects.bulk_create(
        Phase(scenario=scenario, position=position, is_automatic=position == len(shapes), **with_seed(shape))
        for position, shape in enumerate([*shapes, *missing_corpus(shapes)])
    )
    if any(shape.purpose == Phase.Purpose.TRAINING for shape in shapes):
        mark_phases_after_training(scenario)


def mark_phases_after_training(scenario: Scenario) -> None:
    earlier = scenario.phases.filter(purpose=Phase.Purpose.TRAINING, position__lt=OuterRef("position"))
    scenario.phases.update(follows_training=Exists(earlier))


def with_seed(shape: PhaseShape) -> dict[str, Any]:
    """Returns the fields of a phase, with a random seed if it needs one."""
    needs_seed = shape.is_drawn and shape.seed is None
    return dict(shape) | ({"seed": secrets.randbelow(SEEDS)} if needs_seed else {})


def divide_items(scenario: Scenario, dropped: Collection[int] = (), *, ends_import: bool = False) -> int:
    """Puts each item into its phase, draws the samples that are empty, and returns the number of moves.

    Call it with the scenario locked, after phases or items have changed. `dropped` has the ids of phases that
    are about to be deleted, and so lose all their items.
    """
    phases = [phase for phase in scenario.phases.exclude(pk__in=dropped) if not phase.is_for_lessons]
    if phases or dropped:
        checks = scenario.items.checks().filter(Q(phase__isnull=False) | Q(awaits_draw=True))
        checks.update(phase=None, draw_order=None, is_moved=False, awaits_draw=False)
    moved = _follow_sizes(scenario, phases, dropped)
    # A draw waits for the last items of an import.
    if not any(one.is_drawn for one in phases) or (not ends_import and batches_being_published(scenario)):
        return moved
    for place, phase in enumerate(phases):
        later = [one for one in phases[place:] if not one.is_drawn]
        if phase.is_drawn and not phase.items.exists():
            moved += drawing.draw(phase, later)
            if len(later) > 1:
                moved += _follow_sizes(scenario, phases, dropped)
        elif phase.is_drawn and phase.items.filter(draw_order=None).exists():
            # A document has named the sample's items.
            drawing.number_items(phase)
    if test := drawing.drawn_test_phase(scenario):
        drawing.stop_waiting(Item.objects.filter(phase__in=phases[: phases.index(test)]))
        return moved
    drawing.stop_waiting(scenario.items.all())
    return moved + drawing.join_clusters(scenario)


def announce_phases(scenario: Scenario) -> None:
    """Tells the other apps that the phases, or the items in them, have changed."""
    for hook in hooks.phases_changed:
        hook(scenario)


def _follow_sizes(scenario: Scenario, phases: Sequence[Phase], dropped: Collection[int]) -> int:
    """Divides the items that are in no sample among the phases that are not drawn."""
    misplaced = {phase: share & ~Q(phase=phase) for phase, share in shares_by_size(scenario, dropped).items()}
    if misplaced:
        # Only these items are locked, so that the raters of the others can keep saving.
        lock_items(scenario.items.filter(reduce(or_, misplaced.values())))
    corpus = Q(phase__in=[phase for phase in phases if phase.is_corpus])
    may_move = Q(phase=None) | Q(phase__in=dropped) | Q(is_moved=False) & (corpus | ~is_held())
    with large_write():
        return sum(
            scenario.items.filter(one, may_move).update(phase=phase, **waiting_in(phase, phases))
            for phase, one in misplaced.items()
        )


def waiting_in(target: Phase, phases: Sequence[Phase]) -> dict[str, Any]:
    """Returns `awaits_draw` for items that move to `target`. They wait if the draw has not covered them."""
    if not (any(one.is_drawn for one in phases) and (test := drawing.drawn_test_phase(target.scenario))):
        return {}
    earlier = phases[: phases.index(test)]
    if target in earlier:
        return {"awaits_draw": False}
    return (
        {"awaits_draw": Case(When(phase__in=earlier, then=True), default=F("awaits_draw"))} if earlier else {}
    )


def phase_of_staged_item(scenario: Scenario, start: int) -> Case:
    """Returns an expression for the phase that a staged item gets when it is added to a scenario with phases.

    `start` is the staged position of the first item that is added.
    """
    phases = list(scenario.phases.exclude(purpose__in=Phase.DRAWN).exclude(size=0))
    cases = [When(is_check=True, then=None), When(phase__isnull=False, then=F("phase"))]
    end = start - scenario.items.filter(_in_no_sample(scenario.phases.all())).count()
    for phase in phases[:-1]:
        cases.append(When(position__lt=max(0, end := end + (phase.size or 0)), then=phase.pk))
    return Case(*cases, default=phases[-1].pk, output_field=BigIntegerField())


def _in_no_sample(phases: Iterable[Phase]) -> Q:
    """Returns a filter for the items that the sizes divide, which checks and lessons are not."""
    samples = [phase for phase in phases if phase.is_drawn]
    return Q(is_check=False, lesson_of="") & (~Q(phase__in=samples) if samples else Q())


def shares_by_size(scenario: Scenario, dropped: Collection[int] = ()) -> dict[Phase, Q]:
    """Returns, for each phase that is not drawn, a filter for the items it would have by the sizes alone."""
    kept, shares = list(scenario.phases.exclude(pk__in=dropped)), {}
    phases = [phase for phase in kept if not (phase.is_drawn or phase.is_for_lessons)]
    start: int | None = 0
    for phase in phases:
        if start is None:
            shares[phase] = Q(pk__in=[])
            continue
        shares[phase] = Q(position__gte=start) & _in_no_sample(kept)
        positions = scenario.items.filter(shares[phase]).values_list("position", flat=True)
        start = None if phase == phases[-1] else next(iter(positions[phase.size :][:1]), None)
        if start is not None:
            shares[phase] &= Q(position__lt=start)
    return shares


def size_mismatches(scenario: Scenario, *, with_moved: bool = False) -> list[str]:
    """Says which phases have more or fewer items than their size because items with work stay.

    `with_moved` also names the phases that differ only because a manager has moved items.
    """
    sentences = []
    # The last phase gets all remaining items, whatever its size.
    for phase, share in list(shares_by_size(scenario).items())[:-1]:
        count = phase.items.filter(lesson_of="").count()
        if count in (phase.size, scenario.items.filter(share).count()):
            continue
        exceptions = scenario.items.filter(share & ~Q(phase=phase) | ~share & Q(phase=phase))
        if exceptions.filter(is_moved=False).exists():
            words = ngettext(
                "The phase “%(name)s” has %(count)d item, not %(size)d, because items that raters have "
                "opened or voted on stay in their phase: to move them, select them in the Data tab.",
                "The phase “%(name)s” has %(count)d items, not %(size)d, because items that raters have "
                "opened or voted on stay in their phase: to move them, select them in the Data tab.",
                count,
            )
        elif with_moved:
            words = ngettext(
                "The phase “%(name)s” has %(count)d item, not %(size)d, because items that were moved stay "
                "where they were put: to move them again, select them in the Data tab.",
                "The phase “%(name)s” has %(count)d items, not %(size)d, because items that were moved stay "
                "where they were put: to move them again, select them in the Data tab.",
                count,
            )
        else:
            continue
        sentences.append(words % {"name": phase.name, "count": count, "size": phase.size})
    return sentences


def shrink_closed_phases(scenario: Scenario, going: QuerySet[Item]) -> None:
    """Shrinks each closed phase by the number of items in its size that are about to be deleted (`going`).

    Otherwise a later item would move into the closed phase, where nobody can rate it. After the draw of a
    test sample, all phases shrink, so that the corpus keeps the items that the sample stands for. A training
    phase always shrinks, because the next item may have no known answer.
    """
    has_sample = drawing.drawn_test_phase(scenario) is not None
    shrinking = Q(state=Phase.State.CLOSED) | Q(purpose=Phase.Purpose.TRAINING)
    if not (has_sample or scenario.phases.filter(shrinking).exists()):
        return
    shares = shares_by_size(scenario)
    for phase, share in shares.items():
        shrinks = phase.is_closed or phase.is_training or has_sample
        if shrinks and phase.size and (count := going.filter(share).values("pk").distinct().count()):
            may_be_empty = phase.is_training and phase != list(shares)[-1]
            phase.size = max(0 if may_be_empty else 1, phase.size - count)
            phase.save(update_fields=["size"])


def settings_of_phase(phase: Phase) -> dict[str, Any]:
    return {field: getattr(phase, field) for field in PhaseShape.model_fields}


def applicable_settings(phase: Phase) -> dict[str, Any]:
    """Returns the settings without those of a training, unless the phase is one."""
    unused = () if phase.is_training else TRAINING_SETTINGS
    return {field: value for field, value in settings_of_phase(phase).items() if field not in unused}


def phases_document(scenario: Scenario, *, with_items: bool) -> list[dict[str, Any]]:
    """Was released under this path. It is now in `labeling.phases.documents`, which imports this module."""
    from labeling.phases import documents

    return documents.phases_document(scenario, with_items=with_items)
