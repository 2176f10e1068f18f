"""Finds, adds and grows the development and test samples of a scenario."""

from itertools import takewhile

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.models import Item, Phase
from labeling.phases import drawing
from labeling.phases.changes import Wanted, change_phase, editing, follow_phases
from labeling.phases.dividing import divide_items, is_held
from labeling.phases.sample_checks import why_fixed
from scenarios.access import Access, lock_scenario
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.phase_shapes import PhaseShape, unused_name
from scenarios.shapes import parse


def phase_for(scenario: Scenario, purpose: str) -> Phase | None:
    """Returns the first phase with this purpose."""
    return scenario.phases.filter(purpose=purpose).first()


def late_items(scenario: Scenario) -> QuerySet[Item]:
    """Returns the items that came after the test phase was drawn, and whose share has not been drawn.

    If the phase has grown by less than their share, some of them are in it already.
    """
    return scenario.items.filter(awaits_draw=True)


def draw_late_share(access: Access) -> int:
    """Draws the late items' share, and raises the test phase's size. Returns how many items it has gained."""
    access.require(Can.EDIT)
    with write_transaction():
        scenario = lock_scenario(access.scenario)
        test = drawing.drawn_test_phase(scenario)
        if test is None or not late_items(scenario).exists():
            return 0
        before = test.items.count()
        drawing.join_clusters(scenario)
        drawing.take_late_share(test)
        count = test.items.count()
        scenario.phases.filter(pk=test.pk, size__lt=count).update(size=count)
        divide_items(scenario)
        follow_phases(scenario)
    return count - before


def draw_again(access: Access) -> None:
    """Draws the test phase, and every other sample that is still unused, from the items as they are now."""
    access.require(Can.EDIT)
    with write_transaction():
        scenario = lock_scenario(access.scenario)
        if reason := why_fixed(_test_phase(scenario)):
            raise Conflict(reason, code="has_work")
        redraw_unused(scenario)


def redraw_unused(scenario: Scenario) -> None:
    """Draws the samples again that nobody has used. Call it with the scenario locked."""
    drawing.undo([phase for phase in scenario.phases.all() if phase.is_drawn and not why_fixed(phase)])
    divide_items(scenario)
    follow_phases(scenario)


def grow_test_phase(access: Access, size: int) -> Phase:
    """Raises the test phase's size. It keeps its items, and draws more from the corpus."""
    access.require(Can.EDIT)
    with write_transaction():
        test = _test_phase(lock_scenario(access.scenario))
        return test if 0 < size <= (test.size or 0) else change_phase(access, test.pk, {"size": size})


def add_sample_phases(access: Access, *, development: int, test: int, seed: int | None = None) -> None:
    """Adds a development sample, unless its size is 0, a test sample and, if there is none, a corpus.

    A last phase without a size keeps the items that raters have worked on, and is removed if there are none.
    """
    with editing(access) as phases:
        if any(one.shape.purpose == Phase.Purpose.TEST for one in phases):
            raise Conflict(_("This scenario already has a test sample."), code="has_sample")
        corpus = [phases.pop()] if phases and phases[-1].shape.purpose == Phase.Purpose.CORPUS else []
        last = next((one for one in reversed(phases) if one.shape.size != 0), None)
        if last and last.shape.size is None:
            last.shape.size = _size_for_work(access.scenario.items.filter(phase=last.id))
            if last.shape.size is None:
                phases.remove(last)
        sizes = {Phase.Purpose.DEVELOPMENT: development} if development else {}
        for purpose, size in (sizes | {Phase.Purpose.TEST: test}).items():
            name = unused_name(str(purpose.label), [one.shape for one in (*phases, *corpus)])
            given = {"name": name, "size": size, "purpose": purpose.value, "seed": seed}
            phases.append(Wanted(None, parse(PhaseShape, given)))
        name = unused_name(str(Phase.Purpose.CORPUS.label), [one.shape for one in phases])
        phases += corpus or [Wanted(None, PhaseShape(name=name, purpose="corpus"))]


def _size_for_work(items: QuerySet[Item]) -> int | None:
    """Returns the size with which a phase keeps little more than the items that must stay in it."""
    staying = set((items.filter(is_held()) | items.filter(is_moved=True)).values_list("pk", flat=True))
    first = items.values_list("pk", flat=True)[: len(staying)]
    return max(1, len(list(takewhile(staying.__contains__, first)))) if staying else None


def _test_phase(scenario: Scenario) -> Phase:
    if (test := phase_for(scenario, Phase.Purpose.TEST)) is None:
        raise Conflict(_("This scenario has no test sample."), code="no_sample")
    return test
