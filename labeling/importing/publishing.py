"""Moves checked, staged items into their scenario: a few at once, and many in a background task.

The transaction that accepts a large import stores that task, so the import is completed after any crash.
"""

from dataclasses import asdict, dataclass
from typing import Any

from django.db import connection
from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling import hooks
from labeling.assignment.sharing import leave_share_out_to, redistribute
from labeling.importing.replacing import replace_items, replaced_by, with_work
from labeling.importing.staging import PUBLISHING, batches_being_published, discard, keep_alive
from labeling.items.locks import lock_items
from labeling.models import ImportBatch, Item, Unit
from labeling.names import listed
from labeling.phases.dividing import announce_phases, divide_items, phase_of_staged_item
from labeling.phases.drawing import drawn_test_phase
from labeling.training.answers_needed import check_staged_items, keeping_answers_known
from labeling.training.attempts import follow_training
from scenarios.access import existing_scenarios, lock_scenario
from scenarios.background.running import leaves_work_to_workers, start_task
from scenarios.background.steps import Reporter, step
from scenarios.db.chunks import in_chunks
from scenarios.db.transactions import large_write
from scenarios.errors import Conflict, NotFound
from scenarios.models import BackgroundTask, Scenario

# Counts items and units, because each unit may get jobs.
ROWS_PER_STEP = 20_000
# Replacing an item takes so many times longer than adding it.
COST_OF_REPLACING = 5


@dataclass(frozen=True)
class Publication:
    batch: int
    # The batch starts with so many new items. The others replace stored items.
    new: int
    # The fields that a replacement changes.
    fields: list[str]
    # The position that the first new item gets.
    first_position: int

    @property
    def items(self) -> QuerySet[Item]:
        return Item.objects.filter(batch=self.batch)

    def rows_of(self, position: int, units: int) -> int:
        return (1 + units) * (1 if position < self.new else COST_OF_REPLACING)


def can_take_steps() -> bool:
    """Says whether a task would run in time. Inside a caller's transaction, it would only run after that."""
    return leaves_work_to_workers() or not connection.in_atomic_block


def check_no_import_is_unfinished(scenario: Scenario) -> None:
    if batches_being_published(scenario):
        raise Conflict(
            _(
                "An earlier import is still adding its items to this scenario. Nothing was stored. "
                "Try again when it is done."
            )
        )


def publish_batch(
    batch: ImportBatch, scenario: Scenario, *, new: int, fields: list[str], in_steps: bool
) -> None:
    """Call it with the scenario locked, after all checks. `in_steps` allows leaving the work to a task."""
    keep_alive(batch)
    first_position = scenario.items.aggregate(last=Max("position", default=-1))["last"] + 1
    publication = Publication(batch.pk, new, fields, first_position)
    sizes = publication.items.order_by("pk").values_list("position", "unit_count")[: ROWS_PER_STEP + 1]
    if in_steps and sum(publication.rows_of(*one) for one in sizes) > ROWS_PER_STEP:
        if scenario.phases.exists():
            added = publication.items.filter(position__lt=new)
            check_staged_items(scenario, added.alias(target=phase_of_staged_item(scenario, 0)))
        leave_share_out_to(start_task(PUBLISHING, asdict(publication), scenario=scenario), scenario)
        return
    follow_training(scenario)
    with keeping_answers_known(scenario):
        _replace(publication, publication.items, scenario)
        _add(publication, publication.items, scenario, start=0)
        _finish(scenario)
    follow_training(scenario)


def publish_in_steps(task: BackgroundTask, report: Reporter) -> dict[str, Any]:
    """Leaves a stored item as it is if it has got a vote or a ruling since the import was accepted."""
    publication = Publication(**task.arguments)
    batch = ImportBatch(pk=publication.batch)
    try:
        if not task.checkpoint.get("is_published"):
            _take_steps(task, publication, batch, report)
    except NotFound:  # The scenario has been deleted.
        task.checkpoint.pop("kept", None)
    discard(batch)
    if kept := task.checkpoint.get("kept"):
        cause = ngettext(
            "%(count)d item was not replaced, because it got a vote or a ruling during the import: %(ids)s. "
            "All other items were imported.",
            "%(count)d items were not replaced, because they got votes or rulings during the import: "
            "%(ids)s. All other items were imported.",
            len(kept),
        )
        raise Conflict(cause % {"count": len(kept), "ids": listed(kept)}, code="item_has_votes")
    return {}


def _take_steps(task: BackgroundTask, publication: Publication, batch: ImportBatch, report: Reporter) -> None:
    # A task that an earlier version began has stored the last primary key, and not the next position.
    left = publication.items.filter(
        pk__gt=task.checkpoint.get("last", 0), position__gte=task.checkpoint.get("next", 0)
    )
    rows = list(left.order_by("position").values_list("pk", "position", "unit_count"))
    for chunk in in_chunks(rows, lambda row: publication.rows_of(*row[1:]), ROWS_PER_STEP):
        start, end, keys = chunk[0][1], chunk[-1][1], [row[0] for row in chunk]
        # The primary keys have an index. They rise with the positions, unless they were mixed for checks.
        items = publication.items.filter(pk__range=(min(keys), max(keys)), position__range=(start, end))
        with step(task):
            scenario = _locked_scenario_of(task)
            keep_alive(batch)
            if start < publication.new:
                _add(publication, items, scenario, start=start)
            if end >= publication.new:
                task.checkpoint.setdefault("kept", []).extend(_replace(publication, items, scenario))
            leave_share_out_to(task, scenario)
            task.checkpoint["next"] = end + 1
        report(end + 1, rows[-1][1] + 1)
    with step(task, pauses=False):
        scenario = _locked_scenario_of(task)
        keep_alive(batch)
        _finish(scenario)
        task.checkpoint["is_published"] = True


def _finish(scenario: Scenario) -> None:
    if divide_items(scenario, ends_import=True):
        announce_phases(scenario)
    redistribute(scenario)


def _locked_scenario_of(task: BackgroundTask) -> Scenario:
    scenario = lock_scenario(Scenario(pk=task.scenario_id))
    if not existing_scenarios().filter(pk=scenario.pk).exists():
        raise NotFound(_("The scenario has been deleted."))
    return scenario


def _add(publication: Publication, staged: QuerySet[Item], scenario: Scenario, *, start: int) -> None:
    """Adds the new items among `staged`, whose positions begin at `start`."""
    first = publication.first_position
    # Each column that is set costs the update of an index, even if its value stays.
    phase: dict[str, Any] = {}
    if scenario.phases.exists():
        phase["phase"] = phase_of_staged_item(scenario, start)
        if drawn_test_phase(scenario):
            phase["awaits_draw"] = Q(lesson_of="")
    with large_write():
        new = staged.filter(position__lt=publication.new)
        new.update(scenario=scenario, batch=None, position=F("position") + first, **phase)
    _call_units_added_hooks(scenario, scenario.items.filter(position__gte=first + start))


def _replace(publication: Publication, staged: QuerySet[Item], scenario: Scenario) -> list[str]:
    """Uses the replacements among `staged`. Returns the ids of the items that stay because they have work."""
    # An item that has been deleted since the import was accepted stays deleted.
    same_id = scenario.items.filter(external_id=OuterRef("external_id"))
    replacements = staged.filter(Exists(same_id), position__gte=publication.new)
    if not replacements.exists():
        return []
    lock_items(replaced_by(replacements, scenario))
    kept = [item.external_id for item, _has_votes in with_work(replaced_by(replacements, scenario))]
    replacements = replacements.exclude(external_id__in=kept)
    replace_items(replacements, scenario, publication.fields)
    _call_units_added_hooks(scenario, replaced_by(replacements, scenario))
    return kept


def _call_units_added_hooks(scenario: Scenario, items: QuerySet[Item]) -> None:
    for hook in hooks.units_added:
        hook(scenario, Unit.objects.filter(item__in=items), False)
