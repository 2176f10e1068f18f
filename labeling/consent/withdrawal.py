"""Declining consent, and withdrawing it with everything that the rater gave."""

from dataclasses import dataclass
from functools import partial

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from labeling.assignment.raters import rater_in, rater_of
from labeling.assignment.sharing import redistribute
from labeling.consent.agreements import end_agreement, own_rater, scenario_agreements
from labeling.crowd.barring import hash_of_id
from labeling.crowd.guests import delete_guest
from labeling.exclusion import Names, take_out_of_reasons
from labeling.items.locks import take_turn_of
from labeling.models import Participant, Rater, RaterAnswers, SpanChange, Withdrawal
from scenarios.access import Access, lock_scenario
from scenarios.background.files import delete_downloads
from scenarios.db.deleting import delete_at_once
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, NotFound
from scenarios.grants import Can
from scenarios.links import give_use_back
from scenarios.models import EvaluationRole, ManagerRole, MembershipStatus, Scenario
from scenarios.team import check_may_grant, save_membership

WITHDRAWN = "(withdrawn)"


@dataclass(frozen=True)
class Losses:
    """What a withdrawal deletes."""

    votes: int
    has_answers: bool
    is_guest: bool
    # A hash of their id stays if they withdraw themselves.
    is_screened_out: bool = False


def losses_of(rater: Rater) -> Losses:
    has_answers = RaterAnswers.objects.filter(rater=rater).exclude(values={}).exists()
    is_guest = _participant(rater) is not None
    return Losses(rater.votes.holding_work().count(), has_answers, is_guest, is_guest and rater.is_excluded)


def _participant(rater: Rater) -> Participant | None:
    return Participant.objects.filter(scenario=rater.scenario_id, user=rater.user_id).first()


def decline(access: Access) -> bool:
    """Deletes a guest, and returns True. A member loses nothing, and gets no items until they agree."""
    with write_transaction():
        rater = own_rater(access)
        if _participant(rater) is None:
            end_agreement(rater)
            return False
        _delete(access.scenario, rater, is_decline=not has_begun(rater), is_own=True)
    return True


def has_begun(rater: Rater) -> bool:
    return rater.agreements.exists() or rater.votes.exists()


def people_of(scenario: Scenario, search: str = "") -> QuerySet[Rater]:
    """Returns the members and guests who rate or have rated. `search` is a name, or a whole worker ID."""
    has_agreed = Q(pk__in=scenario_agreements(scenario).values("rater"))
    people = scenario.raters.filter(Q(user__isnull=False) | has_agreed).select_related("user__participant")
    if search:
        return people.filter(Q(name__finds=search) | Q(user__participant__worker_id=search))
    return people


def can_withdraw(scenario: Scenario, rater: Rater) -> bool:
    """In a study that never asked for consent, a member's votes outlive their membership."""
    if rater.is_model:
        return False
    is_asked = bool(scenario.consent) and rater.user_id is not None
    return is_asked or rater.agreements.exists() or _participant(rater) is not None


def rater_to_withdraw(access: Access, rater_id: int | None = None) -> Rater:
    """Returns the caller's own rater or, for an editor, the one that is named."""
    if rater_id is None:
        if (rater := rater_of(access)) is None:
            raise NotFound(_("You have not rated in this scenario, so there is nothing to withdraw."))
    else:
        access.require(Can.EDIT)
        rater = rater_in(access.scenario, rater_id)
        if membership := access.scenario.memberships.filter(user=rater.user_id).first():
            check_may_grant(access, membership.manager_role)
    if not can_withdraw(access.scenario, rater):
        cause = _("%(name)s was not asked for consent in this scenario, so there is none to withdraw.")
        raise Conflict(cause % {"name": rater}, code="no_consent")
    return rater


def withdraw(access: Access, rater_id: int | None = None) -> Losses:
    """Deletes all that the caller, or the named rater, gave to the study, and frees their places."""
    with write_transaction():
        take_turn_of(rater_to_withdraw(access, rater_id))
        lock_scenario(access.scenario)
        rater = rater_to_withdraw(access, rater_id)
        losses = losses_of(rater)
        _delete(access.scenario, rater, is_decline=False, is_own=rater_id is None)
    return losses


def _delete(scenario: Scenario, rater: Rater, *, is_decline: bool, is_own: bool) -> None:
    scenario, participant = lock_scenario(scenario), _participant(rater)
    had_votes = rater.votes.exists()
    barred = (
        hash_of_id(scenario, participant.worker_id) if participant and is_own and rater.is_excluded else ""
    )
    # Splits and merges stay, because other raters' votes are on these spans.
    changes = SpanChange.objects.filter(scenario=scenario)
    own = changes.filter(user=rater.user_id) if rater.user_id else changes.filter(user_name=rater.name)
    own.update(user=None, user_name=WITHDRAWN)
    membership = scenario.memberships.filter(user=rater.user_id).first()
    # Votes, history, exposures, places, training, checks, agreements and answers all depend on this row.
    delete_at_once(Rater.objects.filter(pk=rater.pk))
    if participant:
        # Once the id is gone, exports could no longer find it in the reason for someone else's exclusion.
        take_out_of_reasons(scenario.raters.all(), Names([participant.worker_id]), WITHDRAWN)
        delete_guest(participant)
        if is_decline and participant.link_id:
            give_use_back(participant.link_id)
    elif membership:
        # Otherwise they would get new places, and a withdrawal would undo a failed training.
        membership.evaluation_role = EvaluationRole.NONE
        if membership.manager_role == ManagerRole.NONE:
            membership.membership_status = MembershipStatus.ARCHIVED
        save_membership(membership)
    redistribute(scenario)
    Withdrawal.objects.create(scenario=scenario, is_decline=is_decline, barred=barred)
    if had_votes:
        transaction.on_commit(partial(delete_downloads, scenario.pk))


def withdrawals_of(scenario: Scenario) -> dict[str, int]:
    """Counts the guests who `declined`, and the people who `withdrew`."""
    rows = scenario.withdrawals
    return {
        "declined": rows.filter(is_decline=True).count(),
        "withdrew": rows.filter(is_decline=False).count(),
    }
