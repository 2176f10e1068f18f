"""Pauses a rater who has failed too many checks, and resumes them."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling.assignment.raters import rater_in
from labeling.checks.results import allowed_failures, failed_checks, record_of
from labeling.checks.secrecy import random_for
from labeling.crowd.screening import FAILED_CHECKS, readmit, screen_out
from labeling.items.locks import take_turn_of
from labeling.models import CheckRecord, Item, Participant, Rater, Vote
from scenarios.access import Access
from scenarios.db.statements import prepared, update
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict
from scenarios.grants import Can
from scenarios.guests import is_guest
from scenarios.models import Scenario

# The pause begins up to this many items after the failure, so that it does not point at the check.
MOST_ITEMS_BEFORE_PAUSE = 4
# For so long after a pause began, decisions that were made before it still count. The limit keeps a client
# from going on by backdating its decisions.
GRACE = timedelta(minutes=5)


def why_paused(scenario: Scenario, rater: Rater | None) -> str | None:
    return _message() if _paused_at(scenario, rater) else None


def check_not_paused(scenario: Scenario, rater: Rater, decided_at: datetime | None = None) -> None:
    since = _paused_at(scenario, rater)
    if since and not (decided_at and decided_at < since and timezone.now() < since + GRACE):
        raise Conflict(_message(), code="paused")


def _paused_at(scenario: Scenario, rater: Rater | None) -> datetime | None:
    if rater is None or allowed_failures(scenario) is None:
        return None
    return record.paused_at if (record := record_of(rater)) else None


def _message() -> str:
    return _(
        "Thank you for your work so far. Your rating is paused, because some of your answers differ from "
        "what the study expects. Your answers are kept. Please read the guidelines again, and ask a manager "
        "of the study to let you continue."
    )


def follow_answer(scenario: Scenario, rater: Rater, item: Item, next_item: Callable[[], int | None]) -> None:
    """Call it in the transaction that has stored the rater's answer on a unit of the item.

    `next_item` returns the id of the rater's first open item.
    """
    if allowed_failures(scenario) is None:
        return
    record = record_of(rater) or CheckRecord.objects.get_or_create(rater=rater)[0]
    if record.paused_at or not (item.is_check or record.due_at):
        return
    if not _has_too_many_failures(scenario, rater, record):
        record.due_at = None
    else:
        record.due_at = record.due_at or timezone.now()
        votes = Vote.objects.done().filter(rater=rater)
        is_finished = votes.filter(unit__item=item).count() >= item.unit_count
        since = votes.filter(created_at__gt=record.due_at).values("unit__item").distinct()
        if is_finished and (since.count() >= _delay(rater, record) or _cannot_wait(next_item())):
            record.due_at, record.paused_at = None, timezone.now()
    update(record, "due_at", "paused_at")


def _cannot_wait(next_item: int | None) -> bool:
    """The pause comes before the next check, so that a rater fails only one more than is allowed."""
    return next_item is None or Item.objects.filter(pk=next_item, is_check=True).exists()


def _delay(rater: Rater, record: CheckRecord) -> int:
    return random_for(rater, f"pause {len(record.forgiven)}").randint(1, MOST_ITEMS_BEFORE_PAUSE)


def has_failed_checks(scenario: Scenario, rater: Rater) -> bool:
    """Whether the rater is paused, or will be within a few items."""
    record = record_of(rater) if scenario.checks else None
    return record is not None and _has_too_many_failures(scenario, rater, record)


def screen_out_if_paused(access: Access, rater: Rater) -> None:
    """A guest cannot wait for a manager, so their pause ends their work. Call it outside a transaction."""
    if is_guest(access.user) and _paused_at(access.scenario, rater):
        screen_out(access.scenario, rater, FAILED_CHECKS)


def screen_out_leavers(scenario: Scenario) -> None:
    """Screens out the guests who have left between their last failure and the pause."""
    if allowed_failures(scenario) is None:
        return
    since = timezone.now() - min(GRACE, timedelta(seconds=scenario.hold_seconds))
    for record in _failing_guests(scenario, since):
        if _has_too_many_failures(scenario, record.rater, record):
            screen_out(scenario, record.rater, FAILED_CHECKS)


@prepared
def _failing_guests(scenario: Scenario, since: datetime) -> QuerySet[CheckRecord]:
    working = Participant.objects.filter(scenario=scenario, outcome="").values("user")
    records = CheckRecord.objects.filter(rater__scenario=scenario, rater__user__in=working)
    return records.filter(Q(due_at__lt=since) | Q(paused_at__isnull=False)).select_related("rater")


def _has_too_many_failures(scenario: Scenario, rater: Rater, record: CheckRecord) -> bool:
    allowed = allowed_failures(scenario)
    return allowed is not None and len(failed_checks(scenario, rater).difference(record.forgiven)) > allowed


def resume(access: Access, rater: Rater) -> None:
    """Lets a paused rater continue, with all allowed failures again. For other raters it changes nothing."""
    access.require(Can.EDIT)
    rater = rater_in(access.scenario, rater.pk)
    with write_transaction():
        take_turn_of(rater)
        paused = CheckRecord.objects.filter(rater=rater, paused_at__isnull=False)
        paused.update(paused_at=None, due_at=None, forgiven=sorted(failed_checks(access.scenario, rater)))
    readmit(access.scenario, rater, FAILED_CHECKS)


def follow_check_settings(before: Scenario, after: Scenario) -> None:
    """Ends the pauses of those who no longer have too many failures."""
    if before.checks != after.checks:
        records = CheckRecord.objects.filter(rater__scenario=after, paused_at__isnull=False)
        for record in records.select_related("rater"):
            if not _has_too_many_failures(after, record.rater, record):
                records.filter(pk=record.pk).update(paused_at=None)
                readmit(after, record.rater, FAILED_CHECKS)
