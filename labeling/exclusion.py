"""Excludes a rater from the study's figures, and takes that back. Neither deletes a vote."""

from django.utils.translation import gettext as _

from labeling.assignment.planned import take_seats_back
from labeling.assignment.sharing import redistribute
from labeling.models import Rater
from scenarios import limits
from scenarios.access import Access, lock_scenario
from scenarios.db.transactions import write_transaction
from scenarios.errors import InvalidInput, NotFound
from scenarios.grants import Can


def exclude(access: Access, rater: Rater, reason: str) -> Rater:
    """Leaves the rater out of every figure, gold and table. For an excluded rater, it changes the reason."""
    access.require(Can.EDIT)
    return _store(access, rater, checked_reason(reason))


def include(access: Access, rater: Rater) -> Rater:
    """Undoes an exclusion. Items that went to others stay with them if they have opened them."""
    access.require(Can.EDIT)
    return _store(access, rater, "")


def checked_reason(reason: str) -> str:
    if not (reason := reason.replace("\0", "").strip()):
        raise InvalidInput(_("Give a reason for the exclusion. The report will state it."), field="reason")
    if len(reason) > limits.NOTE_CHARACTERS:
        words = _("The reason is too long. It may have up to %(most)d characters.")
        raise InvalidInput(words % {"most": limits.NOTE_CHARACTERS}, field="reason")
    return reason


def _store(access: Access, rater: Rater, reason: str) -> Rater:
    with write_transaction():
        scenario = lock_scenario(access.scenario)
        stored = scenario.raters.filter(pk=rater.pk).first()
        if stored is None:
            raise NotFound(_("This scenario has no such rater."))
        rater.is_excluded, rater.exclusion_reason = bool(reason), reason
        rater.save(update_fields=["is_excluded", "exclusion_reason"])
        if stored.is_excluded != rater.is_excluded and stored.has_work and not stored.is_model:
            if not rater.is_excluded:
                take_seats_back(rater)
            redistribute(scenario)
    return rater
