"""Creates, finds and deletes the guests of crowd studies."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from hashlib import sha256

from django.contrib.auth import get_user_model
from django.db.models import QuerySet
from django.utils.crypto import constant_time_compare, get_random_string
from django.utils.translation import gettext as _

from labeling.crowd.barring import check_not_barred
from labeling.models import Participant
from scenarios import limits, links, team
from scenarios.access import Access, User, lock_scenario
from scenarios.db.statements import prepared
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, InvalidInput
from scenarios.guests import guest_password, guests, is_guest
from scenarios.models import JoinLink, Membership, Scenario

# Without the characters that are easily mistaken for each other.
PSEUDONYM_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"
PLACEHOLDER = re.compile(r"[{}]|^%.*%$|^\[.*\]$")


@dataclass(frozen=True)
class Visit:
    """What a browser brings when it opens a crowd link."""

    worker_id: str
    session_id: str = ""
    # The pseudonyms of the guests who have been signed in in this browser.
    known_guests: Collection[str] = ()


class StartedElsewhere(Conflict):
    code = "started_elsewhere"

    def __init__(self, participant: Participant) -> None:
        super().__init__(
            _(
                "This study was started with your ID in another browser. Continue there, or open the study "
                "again from the site that sent you here. If neither works, write to the researchers."
            )
        )
        self.participant = participant


def participant_of(access: Access) -> Participant | None:
    if not is_guest(access.user):
        return None
    return _participant.first(access.scenario, access.user)


@prepared
def _participant(scenario: Scenario, user: User) -> QuerySet[Participant]:
    return Participant.objects.filter(scenario=scenario, user=user)


def is_filled_in(value: str) -> bool:
    """Whether a parameter has a value, and not a placeholder such as {{%PROLIFIC_PID%}}."""
    return bool(value) and not PLACEHOLDER.search(value)


def check_worker_id(worker_id: str) -> None:
    if not worker_id:
        raise InvalidInput(_("Your participant ID is missing from the link."), code="no_id")
    if not is_filled_in(worker_id):
        raise InvalidInput(_("The link has a placeholder where your participant ID should be."), code="no_id")
    # Ids are pasted into a panel as a list, where a separator would turn one id into two.
    if (
        len(worker_id) > limits.NAME_CHARACTERS
        or not worker_id.isprintable()
        or re.search(r"[\s,;]", worker_id)
    ):
        raise InvalidInput(_("The participant ID in the link is not valid."), code="no_id")


def admit(link: JoinLink, visit: Visit) -> Participant:
    """Returns the participant who resumes with this visit, or a new one.

    Resuming needs no open link, so that nobody is shut out halfway. No account is looked up by the id.
    """
    check_worker_id(visit.worker_id)
    scenario = links.crowd_scenario(link)
    with write_transaction():
        # With the lock, two tabs that arrive at once make one guest.
        lock_scenario(scenario)
        participant = scenario.participants.filter(worker_id=visit.worker_id).select_related("user").first()
        if participant:
            _check_may_resume(participant, visit)
            return participant
        links.check_is_open(link)
        check_not_barred(scenario, visit.worker_id)
        user = _new_guest()
        # The hooks of a new membership may ask who the participant is.
        participant = Participant.objects.create(
            scenario=scenario, user=user, link=link, worker_id=visit.worker_id, session_hash=_hash_of(visit)
        )
        links.join(link, user)
    return participant


def _check_may_resume(participant: Participant, visit: Visit) -> None:
    user = participant.user
    has_the_session = participant.session_hash and constant_time_compare(
        participant.session_hash, _hash_of(visit)
    )
    if not (has_the_session or user.get_username() in visit.known_guests):
        raise StartedElsewhere(participant)
    membership = Membership.objects.filter(scenario=participant.scenario_id, user=user).first()
    if not (is_guest(user) and user.is_active and membership and membership.is_in_force):
        raise Conflict(_("The researchers have removed you from this study."), code="removed")


def _hash_of(visit: Visit) -> str:
    """The secret key is not used, so that workers can resume after a backup is restored elsewhere."""
    if not is_filled_in(visit.session_id):
        return ""
    return sha256(f"{visit.worker_id} {visit.session_id}".encode()).hexdigest()


def _new_guest() -> User:
    model = get_user_model()
    while True:
        name = {model.USERNAME_FIELD: f"guest-{get_random_string(8, PSEUDONYM_CHARACTERS)}"}
        if not model._default_manager.filter(**name).exists():
            return model._default_manager.create(password=guest_password(), **name)


def delete_guest(participant: Participant) -> None:
    """Deletes the account with the worker's id, and frees their places. Votes keep their pseudonym."""
    with write_transaction():
        team.leave_every_scenario(participant.user)
        get_user_model()._default_manager.filter(pk=participant.user_id).delete()


def delete_guests_of(scenario: Scenario) -> Callable[[], None]:
    """Deletes the guests with their scenario. As a `scenario_ending` hook, it leaves nothing for later."""
    get_user_model()._default_manager.filter(guests(), participant__scenario=scenario).delete()
    return lambda: None
