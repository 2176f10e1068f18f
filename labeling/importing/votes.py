"""Imports votes that were collected elsewhere: all of them or none."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling.importing.tables import Layout, read_table
from labeling.importing.vote_rows import RaterRows, VoteRowReader, row_fault
from labeling.models import Rater, Vote
from labeling.raters import new_rater_for
from labeling.reach import lock_items
from labeling.votes import Decision, stored_votes, write_votes
from scenarios.errors import Conflict, Fault
from scenarios.models import Scenario
from scenarios.shapes import Warnings
from scenarios.status import check_not_archived
from scenarios.transactions import write_transaction

REQUIRED = ("item_id", "rater", "value")
OPTIONAL = ("span_id", "dimension", "candidate_id", "rater_kind", "note", "confidence", "time_ms")


@dataclass
class VoteImport:
    raters: int = 0
    created: int = 0
    changed: int = 0
    unchanged: int = 0


def import_votes(
    scenario: Scenario, data: bytes, mapping: Mapping[str, str], warnings: Warnings, *, dry_run: bool = False
) -> VoteImport:
    check_not_archived(scenario)
    rows = read_table(data, Layout(REQUIRED, OPTIONAL, mapping), warnings)
    filled = [row for row in rows if row["value"].strip() or row["note"].strip()]
    if len(filled) < len(rows):
        warnings.add(
            _("Rows without a value count as no vote: %(count)d.") % {"count": len(rows) - len(filled)}
        )
    retired = scenario.retired_units.count()
    by_rater = VoteRowReader(scenario).read(filled)
    report = VoteImport(raters=len(by_rater))
    faults: list[Fault] = []
    with write_transaction():
        lock_items(scenario.items.all())
        if scenario.retired_units.count() != retired:
            raise Conflict(
                _("Spans or items changed while the file was read. Nothing was stored; try again.")
            )
        for given in by_rater:
            rater = _rater_named(scenario, given, warnings)
            stored = stored_votes(rater, list(given.changes))
            faults += _conflicts(rater, given, stored)
            _count(report, given, stored)
            if not faults and not dry_run:
                now = timezone.now()
                write_votes(rater, [Decision(unit, changes, now) for unit, changes in given.changes.items()])
        if faults:
            raise Conflict.of(faults)
        transaction.set_rollback(dry_run)
    return report


def _rater_named(scenario: Scenario, given: RaterRows, warnings: Warnings) -> Rater:
    """A member's name means that member, so that nobody is counted as two raters."""
    rater = scenario.raters.filter(name=given.name).first()
    if rater is None:
        users = (membership.user for membership in scenario.memberships.select_related("user"))
        user = next((user for user in users if user.get_username() == given.name), None)
        if user is None:
            rater = Rater(scenario=scenario, name=given.name, kind=given.kind)
        else:
            rater = scenario.raters.filter(user=user).first() or new_rater_for(scenario, user)
        rater.save()
    if rater.user_id:
        warnings.add(_("“%(name)s” is a member, so these votes count as their own.") % {"name": given.name})
    return rater


def _differs(vote: Vote, given: RaterRows) -> bool:
    changes = given.changes[vote.unit_id]
    return any(getattr(vote, field) != value for field, value in changes.items() if field != "time_ms")


def _conflicts(rater: Rater, given: RaterRows, stored: dict[int, Vote]) -> Iterator[Fault]:
    if rater.kind != given.kind:
        cause = _("The rater “%(name)s” is both a person and a model.") % {"name": given.name}
        yield row_fault(next(iter(given.by_unit.values())), cause)
    for unit_id, vote in stored.items():
        # Only a decision made on this platform knows whether it was blind.
        made_here = vote.blind is not None or (rater.user_id and vote.note)
        if made_here and _differs(vote, given):
            cause = _(
                "“%(name)s” has decided otherwise on the labeling page, and an import does not overrule that."
            )
            yield row_fault(given.by_unit[unit_id], cause % {"name": given.name})


def _count(report: VoteImport, given: RaterRows, stored: dict[int, Vote]) -> None:
    for unit_id in given.changes:
        vote = stored.get(unit_id)
        if vote is None or vote.created_at is None:
            report.created += 1
        elif _differs(vote, given):
            report.changed += 1
        else:
            report.unchanged += 1
