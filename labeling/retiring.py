"""Takes units out of a study. Their votes stop counting, and the history stays."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from labeling.models import Item, RetiredUnit, Unit, Vote
from labeling.reach import lock_item
from scenarios.access import Access
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.transactions import write_transaction


def retire_units(item: Item, units: Sequence[Unit], cause: RetiredUnit.Cause) -> None:
    # The texts of a deleted item go with it.
    keeps_text = cause != RetiredUnit.Cause.DELETED
    RetiredUnit.objects.bulk_create(
        RetiredUnit(
            id=unit.pk,
            scenario_id=item.scenario_id,
            item_external_id=item.external_id,
            span_id=unit.span_id,
            text=(unit.text or "") if keeps_text else "",
            cause=cause,
        )
        for unit in units
    )
    Unit.objects.filter(pk__in=[unit.pk for unit in units]).delete()


def why_retired(scenario: Scenario, unit_id: int) -> str:
    reasons: dict[str, str] = {
        RetiredUnit.Cause.REPLACED: _("A new import has replaced this item."),
        RetiredUnit.Cause.DELETED: _("This item has been deleted."),
    }
    return reasons[scenario.retired_units.get(pk=unit_id).cause]


def has_votes(item: Item) -> bool:
    return Vote.objects.holding_work().filter(unit__item=item).exists()


def delete_item(access: Access, item: Item) -> None:
    with write_transaction():
        lock_item(item.pk)
        if has_votes(item):
            access.require(Can.DELETE)
        retire_units(item, list(item.units.all()), RetiredUnit.Cause.DELETED)
        item.delete()
