"""The one place where votes are written, for every task type and every kind of rater."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import compress
from operator import attrgetter, ne
from typing import Any, TypedDict

from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling.models import Rater, Revision, Vote
from labeling.voting.rows import VOTE_FIELDS, RevisionRow, VoteRow
from scenarios.db.bulk import insert_many, update_many
from scenarios.db.statements import insert, prepared
from scenarios.errors import Conflict

# Stays under SQLite's limit on parameters.
LOOKUP_BATCH = 900

_CHANGING = [name for name in VOTE_FIELDS if name not in ("id", "rater_id", "unit_id")]
_state_of = attrgetter(*_CHANGING)


class Changes(TypedDict, total=False):
    """The fields of a vote to change. Fields that are left out keep their values."""

    value: Any
    confidence: float | None
    note: str
    time_ms: int


@dataclass(frozen=True)
class Decision:
    unit_id: int
    changes: Changes
    decided_at: datetime
    # True if the rater sent the decision, and false if it was imported.
    is_own: bool = False
    blind: bool | None = None
    after_reveal: bool = False
    # Whether the value, if there is one, is a complete answer.
    is_complete: bool = True
    positions: dict[str, int] | None = None
    # The task type's rule of that name. Imports and models are not asked for a confidence, so they have none.
    needs_confidence: Callable[[Any], bool] | None = None
    # For some fields of `changes`, the stored values that the rater knows of, and so means to replace.
    known: Mapping[str, Sequence[Any]] | None = None
    # In a training, an answer is the first one only when nothing is missing from it, not even the confidence.
    is_training: bool = False


def write_votes(rater: Rater, decisions: Sequence[Decision]) -> list[Vote]:
    """Applies one rater's checked decisions, at most one per unit, inside the caller's transaction."""
    stored = stored_votes(rater, [decision.unit_id for decision in decisions])
    votes = [stored.get(one.unit_id) or Vote(unit_id=one.unit_id, rater=rater) for one in decisions]
    apply_decisions(list(zip(votes, decisions, strict=True)))
    return votes


def apply_decisions(decisions: Sequence[tuple[Vote | VoteRow, Decision]]) -> None:
    """Applies each decision to its new or stored vote, and writes the votes and the history.

    The votes can be of any raters, and are all of one class. Only a new `Vote` gets its primary key.
    """
    now = timezone.now()
    new: list[Any] = []
    changed: list[Any] = []
    revisions = []
    changed_fields: set[str] = set()
    for vote, decision in decisions:
        before = _state_of(vote) if vote.id else ()
        if _apply(decision, vote, now):
            revisions.append(_revision_of(vote, decision.decided_at, now))
        if vote.id is None:
            new.append(vote)
        elif (after := _state_of(vote)) != before:
            changed_fields.update(compress(_CHANGING, map(ne, before, after)))
            changed.append(vote)
    update_many(Vote, changed, sorted(changed_fields))
    if new and isinstance(new[0], Vote):
        insert(new)
    else:
        insert_many(Vote, new)
    insert_many(Revision, revisions)


def mark_done(keys: Sequence[int], *, is_done: bool) -> None:
    """Updates `is_done` on the votes that become complete or incomplete under a new config."""
    for start in range(0, len(keys), LOOKUP_BATCH):
        votes = Vote.objects.filter(pk__in=keys[start : start + LOOKUP_BATCH])
        votes.update(is_done=is_done)
        if is_done:
            votes.filter(first_value__isnull=True).update(first_value=F("value"))


def keep_refused(rater: Rater, decision: Decision, code: str) -> None:
    """Records a refused decision in the history, once even if it is sent again.

    It does not count as a vote.
    """
    if decision.changes.keys() <= {"time_ms"}:
        return
    same_moment = rater.revisions.filter(unit_key=decision.unit_id, decided_at=decision.decided_at)
    content = {field: value for field, value in decision.changes.items() if field != "time_ms"}
    if not any(
        all(getattr(kept, field) == value for field, value in content.items()) for kept in same_moment
    ):
        Revision.objects.create(
            rater=rater,
            unit_key=decision.unit_id,
            decided_at=decision.decided_at,
            event=Revision.Event.REFUSED,
            reason=code,
            **decision.changes,
        )


def keep_dropped(votes: QuerySet[Vote], cause: str) -> None:
    """Records in the history the votes of units that are about to be deleted."""
    now = timezone.now()
    revisions = [_revision_of(vote, vote.decided_at or vote.updated_at or now, now) for vote in votes]
    for revision in revisions:
        revision.event, revision.reason = Revision.Event.DROPPED.value, str(cause)
    insert_many(Revision, revisions)


def stored_votes(rater: Rater, unit_ids: Sequence[int]) -> dict[int, Vote]:
    if len(unit_ids) == 1:
        return {vote.unit_id: vote for vote in _vote(rater, unit_ids[0])}
    return {
        vote.unit_id: vote
        for start in range(0, len(unit_ids), LOOKUP_BATCH)
        for vote in Vote.objects.filter(rater=rater, unit__in=unit_ids[start : start + LOOKUP_BATCH])
    }


@prepared
def _vote(rater: Rater, unit_id: int) -> QuerySet[Vote]:
    return Vote.objects.filter(rater=rater, unit=unit_id)


def _apply(decision: Decision, vote: Vote | VoteRow, now: datetime) -> bool:
    """Applies the decision to the vote, and returns whether the value, the confidence or the note changed."""
    changes = decision.changes
    value = changes.get("value", vote.value)
    confidence = changes.get("confidence", vote.confidence)
    note = changes.get("note", vote.note)
    answer_changed = (value, confidence) != (vote.value, vote.confidence)
    note_changed = note != vote.note

    # A repeated decision updates the time too. Otherwise an older, different decision that arrives later
    # would overwrite it.
    if decision.is_own and changes.keys() & {"value", "confidence"}:
        vote.decided_at = _latest(vote.decided_at, decision.decided_at, answer_changed)
    if decision.is_own and "note" in changes:
        vote.noted_at = _latest(vote.noted_at, decision.decided_at, note_changed)
    if decision.known:
        _check_known(decision, vote)
    if "time_ms" in changes:
        vote.time_ms = max(vote.time_ms or 0, changes["time_ms"])
    had_first_value = vote.first_value is not None
    if value != vote.value:
        _set_value(vote, value, decision)
    vote.confidence, vote.note = confidence, note
    if answer_changed and value is not None and (needs := decision.needs_confidence) and needs(value):
        vote.is_done = confidence is not None
    if decision.is_training and not had_first_value:
        vote.first_value = value if vote.is_done else None
    if answer_changed or note_changed:
        vote.updated_at = now
        vote.created_at = vote.created_at or vote.updated_at
    return answer_changed or note_changed


def _check_known(decision: Decision, vote: Vote | VoteRow) -> None:
    """Refuses to overwrite an answer or note that the rater's page has not shown."""
    for field, known in (decision.known or {}).items():
        stored = getattr(vote, field)
        if stored not in (None, "", decision.changes.get(field, stored), *known):
            raise Conflict(
                _(
                    "You have answered this in another tab or on another device since this page loaded it. "
                    "That answer is kept. Look at it, and decide again if you want to change it."
                )
                if field != "note"
                else _(
                    "You have changed the note in another tab or on another device since this page loaded "
                    "it. That note is kept. Read it, and write again if you want to change it."
                ),
                code="unseen",
                field="known",
            )


def _set_value(vote: Vote | VoteRow, value: Any, decision: Decision) -> None:
    # A change counts as a revision only after the first complete answer.
    if vote.first_value is None:
        vote.first_value = value if decision.is_complete else None
    else:
        vote.revisions += 1
        vote.revised_after_reveal |= decision.after_reveal
    vote.value = value
    vote.is_done = value is not None and decision.is_complete
    vote.blind, vote.positions = decision.blind, decision.positions


def _latest(stored: datetime | None, sent: datetime, differs: bool) -> datetime:
    if stored is None or sent >= stored:
        return sent
    if differs:
        raise Conflict(
            _(
                "You made a newer decision on this span or item in another tab or on another device. "
                "The newer decision is kept."
            ),
            code="stale",
            field="decided_at",
        )
    return stored


def _revision_of(vote: Vote | VoteRow, decided_at: datetime, now: datetime) -> RevisionRow:
    return RevisionRow(
        vote.rater_id, vote.unit_id, vote.value, vote.note, vote.confidence, vote.time_ms, decided_at, now
    )
