"""Keeps rulings valid: checks a value, and refuses or counts what a change would cost."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluation.models import Ruling
from labeling.models import Item, Unit
from labeling.voting.candidates import candidates_by_item
from scenarios.access import Access
from scenarios.errors import Conflict, Forbidden, InvalidInput
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.dimensions import Candidates


def checked_value(value: Any, task: TaskType, candidates: Candidates) -> Any:
    answer = None if value is None else task.check_answer(value, candidates)
    if answer is None:
        raise InvalidInput(_("A ruling needs a value."), field="value")
    if answer in task.flag_answers():
        raise InvalidInput(
            _("A flag cannot be part of the gold set. Choose a label that is not a flag."), field="value"
        )
    # An incomplete label set would count as a different answer. Other incomplete answers only have
    # fewer cells.
    if task.dimensions()[0].level == "set" and not task.is_complete(answer, candidates):
        raise InvalidInput(_("The ruling has fewer labels than this scenario requires."), field="value")
    return answer


def keep_ruled_spans(access: Access, units: Sequence[Unit]) -> None:
    """Refuses a rater's split or merge of a span that has a ruling, without revealing the ruling."""
    if not access.can(Can.EDIT) and Ruling.objects.filter(unit__in=units).exists():
        raise Forbidden(_("Only an owner or editor can split or merge this span now. Ask one of them."))


def keep_ruled_answers(before: Scenario, after: Scenario) -> None:
    """Refuses a change to the task that would make a ruling invalid."""
    if before.task.config == after.task.config:
        return
    task, invalid = after.task, 0
    candidates = candidates_by_item(task, item__scenario=after)
    dimensions = {dimension.id for dimension in task.dimensions()}
    rulings = Ruling.objects.filter(unit__item__scenario=after)
    for item, dimension, value in rulings.values_list("unit__item", "dimension", "value"):
        try:
            checked_value(value, task, candidates[item])
            invalid += dimension not in dimensions
        except InvalidInput:
            invalid += 1
    invalid = invalid or max(0, _tied(task, rulings, candidates) - _tied(before.task, rulings, candidates))
    if invalid:
        cause = ngettext(
            "This change would make %(count)d ruling invalid. Withdraw that ruling first.",
            "This change would make %(count)d rulings invalid. Withdraw those rulings first.",
            invalid,
        )
        if (
            before.task.codebook
            and task.codebook
            and before.task.codebook.labels.keys() - task.codebook.labels
        ):
            cause += " " + _("You can also retire a label instead of removing it.")
        raise Conflict(cause % {"count": invalid}, code="has_rulings", field="config")


def _tied(task: TaskType, rulings: QuerySet[Ruling], candidates: Mapping[int, Candidates]) -> int:
    """Counts the rulings that would have to go, for none of the others to make a forbidden tie."""
    strict = rulings.filter(dimension__in=[one.id for one in task.dimensions() if one.forbids_ties])
    holders = Counter(
        (item, cell.dimension, cell.value)
        for item, value in strict.values_list("unit__item", "value")
        for cell in task.cells(value, candidates[item])
    )
    return holders.total() - len(holders)


def count_on(items: QuerySet[Item] | list[Item]) -> int:
    """Counts the rulings on these items."""
    return Ruling.objects.filter(unit__item__in=items).count()


def count_on_units(units: QuerySet[Unit]) -> int:
    return Ruling.objects.filter(unit__in=units).count()


def rulings_in_words(scenario: Scenario) -> list[str]:
    count = count_on(scenario.items.all())
    return [ngettext("%(count)d ruling", "%(count)d rulings", count) % {"count": count}] if count else []
