"""Releases the rulings of a closed phase to its raters. `evaluation.learning` shows them."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.models import Item, Phase
from scenarios.access import Access, lock_scenario
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, NotFound
from scenarios.grants import Can
from scenarios.models import Scenario


def release_rulings(access: Access, phase_id: int, *, is_released: bool = True) -> Phase:
    """Lets each rater see the phase's rulings beside their own answers, or takes that back."""
    access.require(Can.EDIT)
    with write_transaction():
        phase = lock_scenario(access.scenario).phases.filter(pk=phase_id).first()
        if phase is None:
            raise NotFound(_("This scenario has no such phase."))
        if is_released and (cause := why_not_releasable(phase)):
            raise Conflict(cause, code="not_releasable", field="rulings_released")
        phase.rulings_released = is_released
        phase.save(update_fields=["rulings_released"])
    return phase


def why_not_releasable(phase: Phase) -> str | None:
    if phase.is_training:
        words = _("“%(name)s” is a training phase. Its raters see each known answer after their decision.")
    elif phase.is_corpus:
        words = _("Only models label the corpus “%(name)s”, so it has no rulings to release.")
    elif not phase.is_closed:
        words = _("Close the phase “%(name)s” first, so that nobody can change an answer to match a ruling.")
    else:
        return None
    return words % {"name": phase.name}


def release_warnings(phase: Phase) -> list[str]:
    """Says what it could spoil if raters read the phase's rulings."""
    scenario, warnings = phase.scenario, []
    if phase.purpose == Phase.Purpose.TEST:
        warnings.append(
            _(
                "This is the test sample. If you reopen it or let it grow, raters will label its new items "
                "after they have learnt from these rulings, and can change their earlier answers. Release "
                "them only when the sample is final."
            )
        )
    elif scenario.phases.filter(purpose=Phase.Purpose.TEST, state=Phase.State.OPEN).exists():
        warnings.append(
            _(
                "The test sample is open. Raters who learn from these rulings may label the rest of it "
                "differently from its beginning."
            )
        )
    if phase.items.filter(external_id__in=lessons_ahead(scenario).values("lesson_of")).exists():
        warnings.append(
            _(
                "Some of these items are lessons in a training phase. Their rulings are hidden from a rater "
                "who is in training, but a rater who has read them earlier knows the answers."
            )
        )
    return warnings


def lessons_ahead(scenario: Scenario) -> QuerySet[Item]:
    """Returns the lessons of the training phases that are not closed."""
    phases = scenario.phases.filter(purpose=Phase.Purpose.TRAINING).exclude(state=Phase.State.CLOSED)
    return Item.objects.filter(phase__in=phases).exclude(lesson_of="")


def why_release_ended(was_released: bool, phase: Phase) -> list[str]:
    """Returns a warning if a change of the phase's state has ended the release of its rulings."""
    if not was_released or phase.is_closed:
        return []
    words = _(
        "The rulings of “%(name)s” are no longer shown to raters. Those who have read them can now change "
        "their answers to match, which would raise the agreement."
    )
    if phase.is_locked:
        words = _("The rulings of “%(name)s” are no longer shown to raters.")
    return [words % {"name": phase.name}]
