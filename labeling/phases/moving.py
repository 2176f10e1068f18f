"""Moves chosen items to another phase, and says what that changes for raters."""

from collections.abc import Callable, Iterable, Mapping

from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling.items.locks import lock_items
from labeling.models import Item, Phase
from labeling.phases.changes import follow_phases, phase_of
from labeling.phases.dividing import waiting_in
from labeling.training.answers_needed import keeping_answers_known
from scenarios.access import Access, lock_scenario
from scenarios.db.transactions import large_write, write_transaction
from scenarios.errors import Conflict
from scenarios.grants import Can
from scenarios.models import Scenario


def move_items(access: Access, items: QuerySet[Item], phase_id: int) -> int:
    """Moves the items to the phase, where they stay whatever the sizes are. Returns how many have moved.

    Votes stay, and no other item changes its phase.
    """
    access.require(Can.EDIT)
    with write_transaction():
        scenario = lock_scenario(access.scenario)
        phase = phase_of(scenario, phase_id)
        moving = scenario.items.filter(pk__in=items.values("pk")).exclude(phase=phase)
        check_are_no_checks(moving)
        check_lessons_stay(moving, phase)
        lock_items(moving)
        counts = counts_by_phase(scenario, moving)
        check_may_move(counts, phase)
        with keeping_answers_known(scenario), large_write():
            moved = moving.update(phase=phase, is_moved=True, **waiting_in(phase, list(counts)))
            phase.items.filter(awaits_draw=True).exclude(lesson_of="").update(awaits_draw=False)
        if moved:
            follow_phases(scenario)
    return moved


def check_are_no_checks(items: QuerySet[Item]) -> None:
    if check := items.filter(is_check=True).first():
        cause = _("Item “%(id)s” is a check, and checks are in no phase. Nothing was moved.")
        raise Conflict(cause % {"id": check.external_id}, code="is_check", field="items")


def check_lessons_stay(items: QuerySet[Item], target: Phase) -> None:
    if not target.is_training and (lesson := items.exclude(lesson_of="").first()):
        cause = _("Item “%(id)s” is a copy for training, so it can only be in a training phase.")
        raise Conflict(cause % {"id": lesson.external_id}, code="is_lesson", field="items")


def check_may_move(counts: Mapping[Phase, int], target: Phase) -> None:
    """Refuses to move the items of `counts_by_phase` into or out of a sample."""
    if sources := [phase for phase, count in counts.items() if count and phase != target]:
        check_not_drawn([*sources, target])


def check_not_drawn(phases: Iterable[Phase]) -> None:
    for phase in phases:
        if phase.is_drawn:
            cause = _(
                "The phase “%(name)s” is a random sample, so items cannot be moved into it or out of it. "
                "To get more items, raise its size in the settings."
            )
            raise Conflict(cause % {"name": phase.name}, code="is_drawn", field="items")


def counts_by_phase(scenario: Scenario, items: QuerySet[Item]) -> dict[Phase, int]:
    """Returns the number of these items in each of the scenario's phases."""
    counts = dict(items.order_by().values_list("phase").annotate(Count("pk")))
    return {phase: counts.get(phase.pk, 0) for phase in scenario.phases.all()}


def effects_of_move(scenario: Scenario, counts: Mapping[Phase, int], target: Phase) -> list[str]:
    """Says what changes for raters if the items of `counts_by_phase` are moved to `target`."""

    def coming_from(applies: Callable[[Phase], bool]) -> int:
        return sum(count for phase, count in counts.items() if phase != target and applies(phase))

    effects = []
    if target.is_corpus and coming_from(lambda phase: True):
        effects.append(
            _("Only models label the corpus. Raters will not see its items, or their votes on them.")
        )
    elif count := coming_from(lambda phase: target.is_locked and not phase.is_locked):
        words = ngettext(
            "Raters will not see %(count)d item, or their votes on it, until you open this phase.",
            "Raters will not see %(count)d items, or their votes on them, until you open this phase.",
            count,
        )
        effects.append(words % {"count": count})
    if count := coming_from(lambda phase: phase.is_locked and not target.is_locked):
        words = ngettext(
            "Raters will see %(count)d item that is hidden from them now.",
            "Raters will see %(count)d items that are hidden from them now.",
            count,
        )
        effects.append(words % {"count": count})
    if count := coming_from(lambda phase: target.is_closed and not phase.is_closed):
        words = ngettext(
            "Raters will be able to read %(count)d item, but not to vote on it.",
            "Raters will be able to read %(count)d items, but not to vote on them.",
            count,
        )
        effects.append(words % {"count": count})
    if count := coming_from(lambda phase: phase.is_closed and target.state == Phase.State.OPEN):
        words = ngettext(
            "Raters will be able to vote on %(count)d item again, and to change their votes.",
            "Raters will be able to vote on %(count)d items again, and to change their votes.",
            count,
        )
        effects.append(words % {"count": count})
    if coming_from(lambda phase: phase.rulings_released != target.rulings_released):
        effects.append(
            _("This phase’s rulings are released, so raters will see those on the moved items.")
            if target.rulings_released
            else _("Raters will no longer see the rulings on these items, but may have read them.")
        )
    if coming_from(lambda phase: phase.is_corpus):
        effects.append(
            _("If you take many items of one kind out of the corpus, a test sample no longer represents it.")
        )
    if scenario.task.has_copilot and coming_from(lambda phase: phase.copilot != target.copilot):
        effects.append(
            _("Raters will get the co-pilot’s suggestions in this phase.")
            if target.copilot
            else _("Raters will get no suggestions from the co-pilot in this phase.")
        )
    return effects
