"""Creates a scenario with its team and its items: all of it or nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from django.utils.translation import gettext as _

from labeling import hooks
from labeling.checks.notices import warnings_on_import
from labeling.importing.cases import items_of_cases, read_items_for
from labeling.importing.generation_cases import read_cases
from labeling.importing.item_checks import check_items_suit, read_items
from labeling.importing.item_shapes import ItemShape
from labeling.importing.publishing import can_take_steps, publish_batch
from labeling.importing.readers.item_files import as_document
from labeling.importing.staging import Reporter, staged
from labeling.models import ImportBatch, Item, Phase
from labeling.phases.dividing import found_phases
from labeling.voting.write import LOOKUP_BATCH
from scenarios.access import User, check_is_researcher
from scenarios.background.steps import store_result
from scenarios.db.bulk import update_many
from scenarios.db.chunks import batched
from scenarios.db.transactions import write_transaction
from scenarios.document import Plan, read_plan, task_type_in
from scenarios.errors import Fault, InvalidInput
from scenarios.models import BackgroundTask, Scenario
from scenarios.shapes import Warnings


def create_scenario(
    document: Any,
    owner: User,
    warnings: Warnings,
    report: Reporter | None = None,
    *,
    task: BackgroundTask | None = None,
) -> Scenario:
    """Creates the scenario. With `task`, a second call after a crash returns the one that the first made."""
    if task and "result" in task.checkpoint:
        return Scenario.objects.get(pk=task.checkpoint["result"]["scenario"])
    check_is_researcher(owner)
    document = as_document(document, None, warnings)
    faults: list[Fault] = []
    items = []
    try:
        plan = read_plan(document, warnings, user=owner)
    except InvalidInput as refusal:
        faults += refusal.faults
    if (task_type := task_type_in(document)) and document.get("items") is not None:
        try:
            if isinstance(given := document.get("generate"), dict) and given.get("cases") is None:
                items = read_cases(document["items"], warnings)
            elif faults:
                read_items(document["items"], task_type, warnings, as_cases=True)
            else:
                items = read_items_for(plan.scenario, document["items"], warnings)
        except InvalidInput as refusal:
            faults += refusal.faults
    if faults:
        raise InvalidInput.of(faults)
    warnings.update(warnings_on_import(plan.scenario, items))
    with storing(plan, items, owner, report, warnings) as scenario:
        if task:
            store_result(task, {"scenario": scenario.pk, "name": scenario.name, "warnings": sorted(warnings)})
        return scenario


@contextmanager
def storing(
    plan: Plan,
    items: Sequence[ItemShape],
    owner: User,
    report: Reporter | None,
    warnings: Warnings | None = None,
) -> Iterator[Scenario]:
    """Stores the scenario with its items.

    The `with` block runs in the transaction that creates the scenario. Many items are only added after it.
    With `generate`, the items are the cases, unless it has its own.
    """
    cases: Sequence[ItemShape] = ()
    warnings = set() if warnings is None else warnings
    if plan.generate and plan.generate.cases is None:
        cases, items = items, ()
    elif plan.generate:
        cases = read_cases(plan.generate.cases, warnings)
        for keep in hooks.generated_items_given:
            items = keep(plan.generate, cases, items, warnings)
    items = items_of_cases(plan.scenario, items, warnings)
    check_items_suit(plan.scenario.task, items, warnings)
    in_steps = can_take_steps()
    with staged(items, report, mix_keys=bool(plan.scenario.checks)) as batch, write_transaction():
        scenario = plan.store(owner)
        for store in hooks.generation_given if plan.generate else ():
            store(scenario, plan.generate, cases, items, owner, warnings)
        found_phases(scenario, plan.phases)
        _put_into_named_phases(batch, scenario, items)
        publish_batch(batch, scenario, new=len(items), fields=[], in_steps=in_steps)
        yield scenario


def _put_into_named_phases(batch: ImportBatch, scenario: Scenario, items: Sequence[ItemShape]) -> None:
    moved, drawn = defaultdict(list), defaultdict(list)
    for item in items:
        moved[item.moved_to_phase].append(item.id)
        drawn[item.drawn_into].append(item.id)
    for phase in scenario.phases.all():
        if phase.is_drawn and moved[phase.name]:
            cause = _("Item “%(id)s” cannot be moved to “%(name)s”, because that phase is drawn at random.")
            raise InvalidInput(cause % {"id": moved[phase.name][0], "name": phase.name}, field="items")
        ids = (drawn if phase.is_drawn else moved)[phase.name]
        _update(batch, ids, phase=phase, is_moved=not phase.is_drawn)
        if phase.is_training:
            mark_lessons(batch, {one.id: one.lesson_of for one in items if one.lesson_of}, phase)
        if phase.purpose == Phase.Purpose.TEST and ids:
            _update(batch, [item.id for item in items if item.awaits_draw], awaits_draw=True)


def mark_lessons(batch: ImportBatch, originals: Mapping[str, str], phase: Phase) -> None:
    """Stores the id of its original for each staged item of this training phase that has one."""
    staged_ids = batch.items.filter(phase=phase).values_list("pk", "external_id")
    rows = [SimpleNamespace(id=pk, lesson_of=originals[id_]) for pk, id_ in staged_ids if id_ in originals]
    update_many(Item, rows, ["lesson_of"])


def _update(batch: ImportBatch, ids: Sequence[str], **values: Any) -> None:
    for some in batched(ids, LOOKUP_BATCH):
        # The filter for no scenario lets the query use the index of ids.
        batch.items.filter(scenario=None, external_id__in=some).update(**values)
