"""Carries out a split or a merge, in one transaction. No vote is carried over to a new span."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import F
from django.utils.translation import gettext as _

from labeling import hooks
from labeling.assignment.planned import claim
from labeling.assignment.raters import rater_of
from labeling.checks.pausing import check_not_paused
from labeling.checks.results import keep_results
from labeling.consent.agreements import check_consent
from labeling.items.deletion import retire_units, why_retired
from labeling.known_answers.preserving import inherited
from labeling.models import Item, Message, RetiredUnit, SpanChange, Unit
from labeling.phases.states import check_phase_is_open
from labeling.segmentation.rules import Extent, check_cut, check_neighbours
from labeling.segmentation.span_ids import Ancestor, id_of_merge, ids_of_halves, shared_ancestors
from labeling.voting import reveal
from labeling.voting.cast import locked_units, units_for_rater
from scenarios.access import Access
from scenarios.db.statements import insert
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, Forbidden, InvalidInput
from scenarios.grants import Can
from scenarios.status import check_voting_is_open


class NewSpan(NamedTuple):
    span_id: str
    start: int
    end: int
    lineage: list[Ancestor]


def may_change_spans(access: Access) -> bool:
    task = access.scenario.task
    return task.has_spans and (access.can(Can.EDIT) or (access.votes and task.raters_may_change_spans()))


def split(access: Access, unit_id: int, offset: int) -> list[Unit]:
    with write_transaction():
        message, [unit] = _spans_to_change(access, [unit_id])
        start, end = _extent(unit)
        check_cut(message.content, (start, end), offset)
        first, second = ids_of_halves(unit.span_id, _taken_ids(message))
        lineage = [*_lineage(unit), Ancestor(unit.span_id, start, end)]
        halves = [NewSpan(first, start, offset, lineage), NewSpan(second, offset, end, lineage)]
        return _replace(access, message, [unit], halves, RetiredUnit.Cause.SPLIT)


def merge(access: Access, unit_ids: Sequence[int]) -> list[Unit]:
    with write_transaction():
        message, units = _spans_to_change(access, unit_ids)
        if len(units) < 2:
            raise InvalidInput(_("A merge needs two or more different spans."), field="units")
        extents = [_extent(unit) for unit in units]
        check_neighbours(message.content, extents)
        start, end = extents[0][0], extents[-1][1]
        lineage = shared_ancestors([_lineage(unit) for unit in units])
        if lineage and (lineage[-1].start, lineage[-1].end) == (start, end):
            span_id = lineage.pop().span_id
        else:
            span_id = id_of_merge([unit.span_id for unit in units], _taken_ids(message))
        return _replace(
            access, message, units, [NewSpan(span_id, start, end, lineage)], RetiredUnit.Cause.MERGE
        )


def _spans_to_change(access: Access, unit_ids: Sequence[int]) -> tuple[Message, list[Unit]]:
    """Locks the spans, checks that they may be changed, and returns them in reading order.

    It first checks that the rater has reached them, because other refusals could reveal hidden text.
    """
    scenario = access.scenario
    if not access.can(Can.EDIT):
        access.require(Can.VOTE)
        check_consent(access)
    check_voting_is_open(scenario)
    if not scenario.task.has_spans:
        raise InvalidInput(_("This task type has no spans, so there is nothing to split or merge."))
    if not may_change_spans(access):
        raise Forbidden(_("This scenario does not let raters split or merge spans. Flag the span instead."))
    if access.can(Can.EDIT):
        found = locked_units(scenario, unit_ids)
    else:
        found = units_for_rater(scenario, unit_ids, rater_of(access))
    for unit_id in set(unit_ids) - found.keys():
        raise Conflict(why_retired(scenario, unit_id) + " " + _("Nothing was changed."), code="unit_gone")
    units = sorted(found.values(), key=_extent)
    if not access.can(Can.EDIT) and (rater := rater_of(access)):
        for unit in units:
            assignment = claim(rater, unit.item_id)
            check_phase_is_open(unit.item)
            check_not_paused(scenario, rater)
            reveal.check_reached(assignment, unit, scenario.task.view_rules())
    message, *others = {unit.message for unit in units}
    if message is None or others:
        raise InvalidInput(_("The spans must be in the same message."), field="units")
    return message, units


def _taken_ids(message: Message) -> set[str]:
    """Returns the ids that are in use, that a merge may restore, or that another message has used."""
    item = message.item
    taken = {
        id_ for unit in item.units.all() for id_ in (unit.span_id, *(old.span_id for old in _lineage(unit)))
    }
    elsewhere = RetiredUnit.objects.filter(change__item=item).exclude(change__message_index=message.index)
    return taken.union(elsewhere.values_list("span_id", flat=True))


def _replace(
    access: Access, message: Message, old: Sequence[Unit], new: Sequence[NewSpan], cause: RetiredUnit.Cause
) -> list[Unit]:
    for check in hooks.spans_changing:
        check(access, old)
    known = inherited(access, old)
    keep_results(access, old)
    rater = rater_of(access)
    change = SpanChange.objects.create(
        scenario=access.scenario,
        item=message.item,
        message_index=message.index,
        user=access.user,
        user_name=rater.name if rater else access.user.get_username(),
        spans=[{"span_id": span.span_id, "text": message.content[span.start : span.end]} for span in new],
    )
    retire_units(message.item, old, cause, change)
    Item.objects.filter(pk=message.item_id).update(
        unit_count=F("unit_count") + len(new) - len(old), version=F("version") + 1
    )
    origins = list(dict.fromkeys(id_ for unit in old for id_ in unit.imported_ids))
    units = [
        Unit(item_id=message.item_id, message=message, origins=origins, **known, **one._asdict())
        for one in new
    ]
    insert(units)
    for hook in hooks.units_added:
        hook(access.scenario, Unit.objects.filter(pk__in=[unit.pk for unit in units]), True)
    return units


def _extent(unit: Unit) -> Extent:
    return unit.start or 0, unit.end or 0


def _lineage(unit: Unit) -> list[Ancestor]:
    return [Ancestor(*ancestor) for ancestor in unit.lineage or ()]
