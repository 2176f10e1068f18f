"""Deletes units and items. Their votes no longer count, but remain in the history."""

from collections.abc import Container, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any

from django.db import connection
from django.db.models import Count, F, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Coalesce, Substr
from django.utils import timezone
from django.utils.translation import gettext as _

from labeling import hooks
from labeling.assignment.sharing import redistribute
from labeling.items.locks import lock_items
from labeling.models import Item, RetiredUnit, Revision, SpanChange, Unit, Vote
from labeling.phases.dividing import announce_phases, divide_items, shrink_closed_phases
from labeling.phases.sample_checks import used_samples_with
from labeling.voting.write import LOOKUP_BATCH, keep_dropped
from scenarios.access import Access, lock_scenario
from scenarios.background.running import start_task
from scenarios.background.steps import Reporter, step
from scenarios.db.chunks import batched, in_chunks
from scenarios.db.deleting import delete_at_once
from scenarios.db.transactions import write_transaction
from scenarios.errors import Forbidden, NotFound
from scenarios.grants import Can
from scenarios.models import BackgroundTask, Scenario

# Counts units and votes. Each item has a unit, so the keys of a step fit into one query.
ROWS_PER_STEP = LOOKUP_BATCH


def retire_units(
    item: Item, units: Sequence[Unit], cause: RetiredUnit.Cause, change: SpanChange | None = None
) -> None:
    """Deletes the units with their votes, and leaves a `RetiredUnit` for each in the history."""
    RetiredUnit.objects.bulk_create(
        RetiredUnit(
            id=unit.pk,
            scenario_id=item.scenario_id,
            change=change,
            item_external_id=item.external_id,
            span_id=unit.span_id,
            start=unit.start,
            text=unit.text or "",
            cause=cause,
        )
        for unit in units
    )
    for batch in batched([unit.pk for unit in units], LOOKUP_BATCH):
        keep_dropped(Vote.objects.holding_work().filter(unit__in=batch), cause)
        Unit.objects.filter(pk__in=batch).delete()


def retire_all_units(scenario: Scenario, items: QuerySet[Item], cause: RetiredUnit.Cause) -> None:
    """Works like `retire_units` for all units of many items, without reading their texts into Python."""
    for hook in hooks.items_emptied:
        hook(scenario, items, cause == RetiredUnit.Cause.DELETED)
    units = Unit.objects.filter(item__in=items)
    text = Substr("message__content", F("start") + 1, F("end") - F("start"))
    columns: dict[str, Any] = {
        "id": "pk",
        "scenario_id": Value(scenario.pk),
        "item_external_id": "item__external_id",
        "span_id": "span_id",
        "start": "start",
        "text": Coalesce(text, Value(""), output_field=TextField()),
        "cause": Value(cause.value),
        "retired_at": Value(timezone.now()),
    }
    # Annotations alone keep their order in every version of Django.
    named = {f"new_{name}": F(one) if isinstance(one, str) else one for name, one in columns.items()}
    rows, parameters = units.annotate(**named).values(*named).query.sql_with_params()
    names = ", ".join(map(connection.ops.quote_name, columns))
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {RetiredUnit._meta.db_table} ({names}) {rows}", parameters)
    keep_dropped(votes_on(items), cause)
    delete_at_once(units)


def why_retired(scenario: Scenario, unit_id: int) -> str:
    reasons: dict[str, str] = {
        RetiredUnit.Cause.SPLIT: _("This span has been split in the meantime."),
        RetiredUnit.Cause.MERGE: _("This span has been merged with another span in the meantime."),
        RetiredUnit.Cause.REPLACED: _("A new import has replaced this item."),
        RetiredUnit.Cause.DELETED: _("This item has been deleted."),
    }
    return reasons[scenario.retired_units.get(pk=unit_id).cause]


def votes_on(items: QuerySet[Item] | list[Item]) -> QuerySet[Vote]:
    return Vote.objects.holding_work().filter(unit__item__in=items)


def rulings_on(items: QuerySet[Item] | list[Item]) -> int:
    return sum(count(items) for count in hooks.rulings_on)


def only_owners_delete(scenario: Scenario, items: QuerySet[Item]) -> bool:
    """Says whether the items have votes, or had votes that a split or merge removed.

    The second case counts because any editor could otherwise remove the votes first. The items of a sample
    that is in use count too, because deleting them can bias it.
    """
    retired = scenario.retired_units.filter(change__item__in=items).values("pk")
    dropped = Revision.objects.filter(
        rater__scenario=scenario, unit_key__in=retired, event=Revision.Event.DROPPED
    )
    return votes_on(items).exists() or dropped.exists() or bool(used_samples_with(scenario, items))


def delete_items(access: Access, items: QuerySet[Item]) -> None:
    """Deletes a few items at once. Many are checked first, and then deleted by a task."""
    access.require(Can.EDIT)
    chunks = _in_chunks(items)
    keys = [pk for chunk in chunks for pk in chunk]
    if len(chunks) > 1:
        for chunk in chunks:
            _check_may_delete(access.scenario, Item.objects.filter(pk__in=chunk), is_owner=access.owns)
        arguments = {"items": keys, "is_owner": access.owns}
        start_task("delete_items", arguments, scenario=access.scenario, user=access.user)
        return
    with write_transaction():
        _delete_and_share_out(lock_scenario(access.scenario), keys, is_owner=access.owns)


def delete_unvoted_items(scenario: Scenario, keys: list[int]) -> None:
    """Deletes items in the caller's transaction, with the rights of an editor. Lock the scenario first."""
    _delete_and_share_out(scenario, keys, is_owner=False)


def _delete_and_share_out(scenario: Scenario, keys: list[int], *, is_owner: bool) -> None:
    for chunk in in_chunks(keys, lambda key: 1, ROWS_PER_STEP):
        _delete(scenario, chunk, is_owner=is_owner)
    if divide_items(scenario):
        announce_phases(scenario)
    redistribute(scenario)


def delete_many_items(task: BackgroundTask, report: Reporter) -> dict[str, Any]:
    """Deletes those of the task's items that still exist, each one as a whole."""
    if (scenario := task.scenario) is None:
        return {}
    keys, is_owner = task.arguments["items"], task.arguments["is_owner"]
    chunks = _in_chunks(scenario.items.all(), set(keys))
    done = len(keys) - sum(map(len, chunks))
    try:
        # The last items go first, so that the others stay in the phases that their positions give them.
        for chunk in reversed(chunks):
            with step(task):
                _delete(lock_scenario(scenario), chunk, is_owner=is_owner)
            report(done := done + len(chunk), len(keys))
    except NotFound:
        pass  # The items are deleted with their scenario.
    except Forbidden:
        cause = _(
            "%(done)d of %(total)d items were deleted. Then a rater voted on one of the others, and only an "
            "owner can delete items that have or had votes."
        )
        raise Forbidden(cause % {"done": done, "total": len(keys)}) from None
    finally:
        with suppress(NotFound), write_transaction():
            if divide_items(lock_scenario(scenario)):
                announce_phases(scenario)
            redistribute(scenario)
    return {"deleted": len(keys)}


def _in_chunks(items: QuerySet[Item], among: Container[int] | None = None) -> list[list[int]]:
    """Divides the items, in import order, into lists of keys that one short transaction can delete."""
    votes = Vote.objects.filter(unit__item=OuterRef("pk")).values("unit__item").annotate(n=Count("pk"))
    sizes = items.order_by("position").values_list(
        "pk", F("unit_count") + Coalesce(Subquery(votes.values("n")), 0)
    )
    chosen = (entry for entry in dict(sizes).items() if among is None or entry[0] in among)
    return [[pk for pk, _rows in chunk] for chunk in in_chunks(chosen, itemgetter(1), ROWS_PER_STEP)]


def _check_may_delete(scenario: Scenario, items: QuerySet[Item], *, is_owner: bool) -> None:
    if not is_owner and only_owners_delete(scenario, items):
        if used_samples_with(scenario, items):
            raise Forbidden(_("Only an owner can delete items of a sample that is in use."))
        raise Forbidden(_("Only an owner can delete items that have or had votes."))


def _delete(scenario: Scenario, keys: list[int], *, is_owner: bool) -> None:
    # With a filter for the scenario, SQLite would go through all of its items.
    items = Item.objects.filter(pk__in=keys)
    lock_items(items)
    _check_may_delete(scenario, items, is_owner=is_owner)
    shrink_closed_phases(scenario, items)
    retire_all_units(scenario, items, RetiredUnit.Cause.DELETED)
    # The items' texts are deleted from the history too.
    ids = list(items.values_list("external_id", flat=True))
    scenario.retired_units.filter(item_external_id__in=ids).exclude(text="").update(text="")
    for change in SpanChange.objects.filter(item__in=items):
        change.spans = [span | {"text": ""} for span in change.spans]
        change.save()
    delete_at_once(items)
