"""Imports items into a scenario: all of them or none."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Sum
from django.utils.translation import gettext as _

from labeling.checks.notices import check_marks_stay, warnings_on_import
from labeling.importing.cases import read_items_for
from labeling.importing.cutting import Cutting
from labeling.importing.earlier_cutting import differences_in_cutting
from labeling.importing.generation_cases import case_store_for
from labeling.importing.item_checks import check_items_suit
from labeling.importing.item_shapes import ItemShape
from labeling.importing.publishing import can_take_steps, check_no_import_is_unfinished, publish_batch
from labeling.importing.replacing import replaced_by, with_work
from labeling.importing.same_ids import check_for_new_metadata, differing, warnings_on_metadata
from labeling.importing.staging import Reporter, fields_of, staged
from labeling.importing.unit_limit import check_unit_count
from labeling.items.locks import lock_items
from labeling.models import ImportBatch, Item
from labeling.phases.drawing import drawn_test_phase
from labeling.phases.sample_checks import check_clusters_may_change
from labeling.voting.write import LOOKUP_BATCH
from scenarios.access import lock_scenario
from scenarios.db.chunks import with_keys
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, Fault
from scenarios.models import Scenario
from scenarios.shapes import Warnings
from scenarios.status import check_not_archived


@dataclass
class ItemImport:
    new: list[ItemShape] = field(default_factory=list)
    # The new data, by the primary key of the stored item.
    changed: dict[int, ItemShape] = field(default_factory=dict)
    unchanged: int = 0
    # The counts of an import that gave cases to generate from, and no items.
    of_cases: dict[str, int] | None = None

    def counts(self) -> dict[str, int]:
        return self.of_cases or {
            "created": len(self.new),
            "replaced": len(self.changed),
            "unchanged": self.unchanged,
        }


def import_items(
    scenario: Scenario,
    raw_items: Any,
    warnings: Warnings,
    *,
    cutting: Cutting | None = None,
    dry_run: bool = False,
    report: Reporter | None = None,
) -> ItemImport:
    check_not_archived(scenario)
    items = read_items_for(scenario, raw_items, warnings, cutting)
    return store_items(scenario, items, warnings, dry_run=dry_run, report=report)


def store_items(
    scenario: Scenario,
    items: Sequence[ItemShape],
    warnings: Warnings,
    *,
    dry_run: bool = False,
    report: Reporter | None = None,
    when_stored: Callable[[ItemImport], None] = lambda plan: None,
) -> ItemImport:
    """`when_stored` is called in the transaction that accepts the import. A large one is published later."""
    check_not_archived(scenario)
    if store_cases := case_store_for(scenario, items):
        return _as_cases(
            partial(store_cases, items, warnings, dry_run=dry_run), warnings, None if dry_run else when_stored
        )
    if not dry_run:
        check_no_import_is_unfinished(scenario)
    check_items_suit(scenario.task, items, warnings)
    plan = _plan(scenario, items)
    warnings.update(differences_in_cutting(scenario, [*plan.new, *plan.changed.values()]))
    warnings.update(warnings_on_metadata(scenario, items, plan.changed))
    for item in scenario.items.filter(span_changes__isnull=False).distinct():
        if item.pk in plan.changed:
            warnings.add(
                _("Replacing item “%(id)s” undoes the splits and merges in it.") % {"id": item.external_id}
            )
    adds_items = any(not shape.check for shape in plan.new)
    if adds_items and (last := scenario.phases.exclude(size=0).last()) and last.is_closed:
        warnings.add(
            _(
                "New items are added to the last phase, “%(name)s”, which is closed. "
                "Raters cannot vote on them until you open it."
            )
            % {"name": last.name}
        )
    if adds_items and drawn_test_phase(scenario):
        warnings.add(
            _(
                "The test sample has been drawn already. Estimates leave the new items out until you draw "
                "their share in the Data tab."
            )
        )
    warnings.update(warnings_on_import(scenario, plan.new))
    if dry_run:
        return plan
    if not (plan.new or plan.changed):
        with write_transaction():
            when_stored(plan)
        return plan
    shapes, in_steps = [*plan.new, *plan.changed.values()], can_take_steps()
    units = sum(shape.unit_count() for shape in shapes)
    with staged(shapes, report, mix_keys=bool(scenario.checks)) as batch, write_transaction():
        check_not_archived(locked := lock_scenario(scenario))
        check_no_import_is_unfinished(scenario)
        if locked.config != scenario.config:
            check_items_suit(locked.task, items)
        _check_again(scenario, plan, batch, units)
        fields = list(fields_of(shapes[0]))
        publish_batch(batch, scenario, new=len(plan.new), fields=fields, in_steps=in_steps)
        when_stored(plan)
    return plan


def _as_cases(
    store: Callable[[], dict[str, int]], warnings: Warnings, when_stored: Callable[[ItemImport], None] | None
) -> ItemImport:
    warnings.add(
        _("This scenario generates its items, so these texts are cases. Generate to get their items.")
    )
    with write_transaction():
        plan = ItemImport(of_cases=store())
        if when_stored:
            when_stored(plan)
    return plan


def publish(batch: ImportBatch, scenario: Scenario) -> None:
    """Moves the staged items into the scenario at once, and gives them their phases and raters."""
    publish_batch(batch, scenario, new=batch.items.count(), fields=[], in_steps=False)


def _plan(scenario: Scenario, items: Sequence[ItemShape]) -> ItemImport:
    rows = scenario.items.order_by().values_list("external_id", "unit_count")
    stored = dict(rows.iterator())
    plan = ItemImport([shape for shape in items if shape.id not in stored], differing(scenario, items))
    plan.unchanged = len(items) - len(plan.new) - len(plan.changed)
    check_for_new_metadata(scenario, plan.changed)
    check_marks_stay(scenario, plan.changed)
    if check_clusters_may_change(scenario, {pk: shape.cluster or "" for pk, shape in plan.changed.items()}):
        cause = _(
            "This import would change the clusters by which a sample was drawn. Nothing was stored. "
            "Import the clusters as metadata first, which draws the sample again."
        )
        raise Conflict(cause, code="is_drawn", field="cluster")
    _check_no_work(with_keys(Item.objects.all(), list(plan.changed), LOOKUP_BATCH))
    stored |= {shape.id: shape.unit_count() for shape in (*plan.new, *plan.changed.values())}
    check_unit_count(sum(stored.values()))
    return plan


def _check_again(scenario: Scenario, plan: ItemImport, batch: ImportBatch, units: int) -> None:
    """Looks for votes and other imports that were saved while the items, with so many units, were staged."""
    new = batch.items.filter(position__lt=len(plan.new))
    replacements = batch.items.filter(position__gte=len(plan.new)) if plan.changed else Item.objects.none()
    lock_items(replaced := replaced_by(replacements, scenario))
    same_id = scenario.items.filter(external_id=OuterRef("external_id"))
    still_differing = replacements.filter(Exists(same_id.exclude(fingerprint=OuterRef("fingerprint"))))
    if new.filter(Exists(same_id)).exists() or still_differing.count() != len(plan.changed):
        raise Conflict(
            _("Another import changed these items in the meantime. Nothing was stored. Try again.")
        )
    _check_no_work([replaced])
    check_unit_count(_unit_count(scenario.items.all()) - _unit_count(replaced) + units)


def _check_no_work(chunks: Iterable[QuerySet[Item]]) -> None:
    """Refuses to replace items that have votes or rulings."""
    has_votes = _(
        "Item “%(id)s” differs from the stored item with this id, which has votes and cannot "
        "be replaced. Give the new item another id."
    )
    has_rulings = _(
        "Item “%(id)s” differs from the stored item with this id, which has rulings and "
        "cannot be replaced. Give the new item another id."
    )
    faults = [
        Fault("items", (has_votes if is_voted else has_rulings) % {"id": item.external_id})
        for items in chunks
        for item, is_voted in with_work(items)
    ]
    if faults:
        raise Conflict.of(faults, code="item_has_votes")


def _unit_count(items: QuerySet[Item]) -> int:
    return items.aggregate(units=Sum("unit_count", default=0))["units"]
