"""Checks a member's decision on a unit, and passes it to `write_votes`."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, cast

from django.db.models import BigIntegerField, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field

from labeling import hooks
from labeling.assignment.holds import renew_hold
from labeling.assignment.planned import claim
from labeling.assignment.queue import Queue
from labeling.assignment.raters import rater_of
from labeling.checks.mixing import put_into_phase
from labeling.checks.pausing import check_not_paused, follow_answer, screen_out_if_paused
from labeling.consent.agreements import check_consent
from labeling.items.deletion import why_retired
from labeling.items.locks import lock_items, share_item_of
from labeling.models import Item, Phase, Rater, Unit, Vote
from labeling.phases.states import check_phase_is_open, is_locked
from labeling.training.gate import Gate, check_is_of_this_attempt, is_hidden_by_training
from labeling.voting import reveal
from labeling.voting.candidates import Shuffle
from labeling.voting.offered import check_offered
from labeling.voting.tickets import was_sent_ahead
from labeling.voting.write import Changes, Decision, keep_refused, write_votes
from scenarios import limits
from scenarios.access import Access, User, refresh_scenario
from scenarios.db.statements import prepared
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, Forbidden, InvalidInput, NotFound, Refusal
from scenarios.grants import Can
from scenarios.lifecycle import was_once_an_answer
from scenarios.models import Scenario
from scenarios.shapes import Moment, Number, WholeNumber, parse
from scenarios.status import check_voting_is_open
from scenarios.tasktypes import TaskType

A_YEAR_IN_MS = 365 * 24 * 3600 * 1000
MOST_KNOWN = 20


class Known(BaseModel):
    """What the rater was shown of their own vote. A field that is left out is overwritten unchecked."""

    model_config = ConfigDict(extra="forbid")

    value: Annotated[list[Any], Field(max_length=MOST_KNOWN)] = []
    note: Annotated[list[str], Field(max_length=MOST_KNOWN)] = []
    confidence: Annotated[list[Number | None], Field(max_length=MOST_KNOWN)] = []


class Ballot(BaseModel):
    """A rater's decision on one unit."""

    # Otherwise a misspelt "value" would get a 200 response.
    model_config = ConfigDict(extra="forbid")

    value: Any = None
    note: Annotated[str, Field(max_length=limits.NOTE_CHARACTERS)] | None = None
    confidence: Annotated[Number, Field(ge=0, le=100)] | None = None
    time_ms: Annotated[WholeNumber, Field(ge=0, le=A_YEAR_IN_MS)] | None = None
    decided_at: Moment | None = None
    # The index of the last message that the page had shown when the decision was made.
    shown: WholeNumber | None = None
    # Whether the rater used the button that accepts the co-pilot's suggestion.
    accepted: bool = False
    # The `X-Server-Time` of the response that contained the unit. A suggestion sent later was not visible.
    served_at: Moment | None = None
    # Several values for a field, because the client may not know which of its own requests have arrived.
    known: Known | None = None
    # The `ticket` of a unit that was fetched ahead.
    ticket: str | None = None

    def changes(self) -> Changes:
        changes = {
            field: getattr(self, field) for field in self.model_fields_set & {"value", "note", "confidence"}
        }
        if "note" in changes:
            changes["note"] = self.note or ""
        if self.time_ms is not None:
            changes["time_ms"] = self.time_ms
        return cast(Changes, changes)


def cast_vote(access: Access, unit_id: int, ballot: Ballot) -> Vote:
    """Stores the decision. If the current state forbids it, it is only recorded in the history."""
    vote = _cast(access, unit_id, ballot)
    if (phase := vote.unit.item.phase) and phase.is_training and vote.is_done:
        Gate.of(access.scenario, vote.rater).store_outcomes()
    else:
        screen_out_if_paused(access, vote.rater)
    return vote


def _cast(access: Access, unit_id: int, ballot: Ballot) -> Vote:
    rater = rater_of(access)
    if rater is None:
        raise Forbidden(_("You are not an assessor in this scenario."))
    with write_transaction():
        units = _shared_unit(access.scenario, unit_id, rater)
        # This runs under the lock, so that no vote is saved for a label that is just being removed, and so
        # that decisions without `decided_at` get their times in the order in which they are saved.
        refresh_scenario(access.scenario)
        # Without consent, not even the history may keep the decision. The page keeps it and sends it again.
        check_consent(access)
        unit = units.get(unit_id)
        if unit and not put_into_phase(access.scenario, rater, unit.item):
            # A script may vote before it has read its queue.
            Queue(access, rater).place_checks()
            put_into_phase(access.scenario, rater, unit.item)
        hidden = _hidden_items(access.scenario, [unit_id], units)
        if unit and not hidden and _is_held_back(access.scenario, rater, unit, ballot):
            hidden = [unit.item_id]
        if hidden:
            if _has_received(rater, hidden, unit_id, ballot):
                _keep_from_locked_phase(rater, access, unit_id, unit, ballot)
            refused: Refusal = _no_such_unit()
        else:
            decision = _decision_of(ballot, unit_id)
            try:
                decision = _checked(decision, access.scenario, access.user, unit)
                return _vote_on(unit, access, rater, decision, ballot)
            except (Conflict, Forbidden) as refusal:
                keep_refused(rater, decision, refusal.code)
                refused = refusal
            except NotFound as refusal:
                if was_sent_ahead(rater, unit_id, ballot.ticket):
                    keep_refused(rater, decision, "not_assigned")
                refused = refusal
    raise refused


def _is_held_back(scenario: Scenario, rater: Rater, unit: Unit, ballot: Ballot) -> bool:
    """Says whether a training locks the unit. A page that got it before the training came may still save."""
    if not is_hidden_by_training(scenario, rater, unit.item):
        return False
    return not (ballot.served_at and _has_received(rater, [unit.item_id], unit.pk, ballot))


def _has_received(rater: Rater, item_ids: Sequence[int], unit_id: int, ballot: Ballot) -> bool:
    served = rater.assignments.filter(item__in=item_ids, is_served=True)
    return was_sent_ahead(rater, unit_id, ballot.ticket) or served.exists()


def _keep_from_locked_phase(
    rater: Rater, access: Access, unit_id: int, unit: Unit | None, ballot: Ballot
) -> None:
    """Records a decision that was waiting in the browser when its phase was locked.

    Validation errors are suppressed, because they would reveal that the unit exists.
    """
    with suppress(InvalidInput):
        decision = _decision_of(ballot, unit_id)
        with suppress(Conflict):
            decision = _checked(decision, access.scenario, access.user, unit)
        keep_refused(rater, decision, "locked")


def keep_from_former_member(user: User, scenario_id: int, unit_id: int, data: Any) -> None:
    """Records in the history a decision that was waiting in the browser when its rater was removed."""
    rater = Rater.objects.filter(scenario__in=Scenario.objects.filter(pk=scenario_id), user=user).first()
    if rater and rater.scenario:
        with write_transaction():
            unit = locked_units(rater.scenario, [unit_id]).get(unit_id)
            ballot = parse(Ballot, data)
            if unit and not _has_received(rater, [unit.item_id], unit_id, ballot):
                return
            decision = _decision_of(ballot, unit_id)
            with suppress(Conflict):
                decision = _checked(decision, rater.scenario, user, unit)
            keep_refused(rater, decision, "not_a_member")


def _decision_of(ballot: Ballot, unit_id: int) -> Decision:
    changes, now = ballot.changes(), timezone.now()
    if not changes:
        raise InvalidInput(
            _("A vote needs at least one of the fields value, note, confidence and time_ms."), field="value"
        )
    known = ballot.known.model_dump(exclude_unset=True) if ballot.known else None
    return Decision(unit_id, changes, decided_at=min(ballot.decided_at or now, now), is_own=True, known=known)


def _checked(decision: Decision, scenario: Scenario, user: User, unit: Unit | None) -> Decision:
    """Validates the answer, and replaces this rater's candidate keys with the imported ids."""
    task, value = scenario.task, decision.changes.get("value")
    # The candidates of a deleted unit are deleted too, so the answer cannot be checked.
    if "value" not in decision.changes or (unit is None and task.has_candidates):
        return decision
    shuffle = Shuffle.stored(task, user.pk, unit.item_id if unit else 0)
    if decision.known and "value" in decision.known:
        answers = [_as_stored(one, task, shuffle) for one in decision.known["value"] if one is not None]
        decision = replace(decision, known={**decision.known, "value": answers})
    if value is None:
        return decision
    try:
        answer = shuffle.by_ids(task.check_answer(value, shuffle.under_keys()))
    except InvalidInput:
        if was_once_an_answer(scenario, value, shuffle.under_keys()):
            cause = _("The answer that you chose has been removed from the scenario. Reload the page.")
            raise Conflict(cause, code="answer_gone", field="value") from None
        raise
    return replace(
        decision,
        changes={**decision.changes, "value": answer},
        is_complete=answer is not None and task.is_complete(answer, shuffle.shown),
        positions=shuffle.positions(),
    )


def _as_stored(value: Any, task: TaskType, shuffle: Shuffle) -> Any:
    try:
        return shuffle.by_ids(task.check_answer(value, shuffle.under_keys()))
    except InvalidInput:
        # It may have been stored under an earlier configuration. It must still name candidates by their keys,
        # or the reply would tell a rater who guesses an imported id which candidate has it.
        with suppress(AttributeError, KeyError, TypeError):
            if shuffle.by_keys(answer := shuffle.by_ids(value)) == value:
                return answer
        return None


def locked_units(scenario: Scenario, unit_ids: Sequence[int]) -> dict[int, Unit]:
    """Locks the units' items, and returns the units by id. Retired units are left out."""
    _check_range(unit_ids)
    lock_items(Item.objects.filter(units__in=unit_ids, scenario=scenario))
    return _by_key(scenario, unit_ids, _units_of(scenario).filter(pk__in=unit_ids))


def _shared_unit(scenario: Scenario, unit_id: int, rater: Rater) -> dict[int, Unit]:
    """Works like `locked_units`, but with a shared lock, so that other raters of the item need not wait."""
    _check_range([unit_id])
    share_item_of(unit_id, rater)
    return _by_key(scenario, [unit_id], _unit(scenario, unit_id))


def _check_range(unit_ids: Sequence[int]) -> None:
    if max(unit_ids) > BigIntegerField.MAX_BIGINT:
        raise _no_such_unit()


def _by_key(scenario: Scenario, unit_ids: Sequence[int], units: Iterable[Unit]) -> dict[int, Unit]:
    found = {unit.pk: unit for unit in units}
    missing = set(unit_ids) - found.keys()
    if missing and scenario.retired_units.filter(pk__in=missing).count() < len(missing):
        raise _no_such_unit()
    return found


def _units_of(scenario: Scenario) -> QuerySet[Unit]:
    return Unit.objects.filter(item__scenario=scenario).select_related("message", "item__phase")


@prepared
def _unit(scenario: Scenario, unit_id: int) -> QuerySet[Unit]:
    return _units_of(scenario).filter(pk=unit_id)


def units_for_rater(
    scenario: Scenario, unit_ids: Sequence[int], rater: Rater | None = None
) -> dict[int, Unit]:
    """Works like `locked_units`, but treats units in a phase that is locked for the rater as not found."""
    units = locked_units(scenario, unit_ids)
    for unit in units.values():
        put_into_phase(scenario, rater, unit.item)
    items = {unit.item for unit in units.values()}
    if _hidden_items(scenario, unit_ids, units) or any(
        is_hidden_by_training(scenario, rater, one) for one in items
    ):
        raise _no_such_unit()
    return units


def _hidden_items(scenario: Scenario, unit_ids: Sequence[int], found: Mapping[int, Unit]) -> list[int]:
    """Returns the ids of the items in locked phases to which these units belong or, if retired, belonged."""
    hidden = [unit.item_id for unit in found.values() if is_locked(unit.item)]
    if missing := set(unit_ids) - found.keys():
        former = scenario.retired_units.filter(pk__in=missing).values("item_external_id")
        items = scenario.items.filter(external_id__in=former, phase__state=Phase.State.LOCKED)
        hidden += items.values_list("pk", flat=True)
    return hidden


def _no_such_unit() -> NotFound:
    return NotFound(_("This scenario has no such unit."))


def _vote_on(unit: Unit | None, access: Access, rater: Rater, decision: Decision, ballot: Ballot) -> Vote:
    access.require(Can.VOTE)
    check_voting_is_open(access.scenario)
    if unit is None:
        raise Conflict(why_retired(access.scenario, decision.unit_id), code="unit_gone")
    rules = access.scenario.task.view_rules()
    renew_hold(access.scenario, rater)
    assignment = claim(rater, unit.item_id)
    check_phase_is_open(unit.item)
    check_not_paused(access.scenario, rater, decision.decided_at)
    check_is_of_this_attempt(rater, unit.item, decision.decided_at, ballot.served_at)
    reveal.check_reached(assignment, unit, rules)
    check_offered(access.scenario, rater, unit, decision.changes.get("value"))
    decision = replace(
        decision,
        is_training=bool(unit.item.phase and unit.item.phase.is_training),
        needs_confidence=access.scenario.task.needs_confidence,
        blind=bool(access.membership and access.membership.rates_blind),
        after_reveal=unit.message is not None
        and reveal.last_message_seen(assignment, ballot.shown) > unit.message.index,
    )
    [vote] = write_votes(rater, [decision])
    if "value" in decision.changes and vote.decided_at == decision.decided_at:
        for hook in hooks.vote_cast:
            hook(hooks.Casting(vote, ballot.accepted, ballot.served_at, access.scenario.task))
    if "value" in decision.changes and vote.is_done and unit.message is not None:
        reveal.advance(assignment, rules)
    if decision.changes.keys() & {"value", "confidence"}:
        follow_answer(access.scenario, rater, unit.item, lambda: Queue(access, rater).first_open())
    vote.unit, vote.rater = unit, rater
    return vote
