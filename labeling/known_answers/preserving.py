"""Keeps known answers usable when spans or the config change."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from labeling.known_answers.loading import known_answers
from labeling.known_answers.reading import TruthReader
from labeling.models import Item, Phase, Unit
from labeling.names import listed
from scenarios import limits
from scenarios.access import Access
from scenarios.errors import Conflict, Forbidden
from scenarios.files import parse_json
from scenarios.grants import Can
from scenarios.models import Scenario

QUOTED_CHARACTERS = 80


def needing_answers(items: QuerySet[Item]) -> QuerySet[Item]:
    """Returns the checks, and the items of training phases that are open."""
    return items.filter(
        Q(is_check=True) | Q(phase__purpose=Phase.Purpose.TRAINING, phase__state=Phase.State.OPEN)
    )


def inherited(access: Access, old: Sequence[Unit]) -> dict[str, Any]:
    """Returns the ground truth and explanation for the spans that replace these.

    A rater may change a check like any other item, because a refusal would give it away.
    """
    item, reader = old[0].item, TruthReader(access.scenario.task)
    is_training = item.phase is not None and item.phase.is_training
    if is_training and not access.can(Can.EDIT):
        raise Forbidden(_("Spans cannot be split or merged during training. Label the span as it is."))
    counted = reader.task.counting().counted
    answers = {counted(one) for unit in old if (one := reader.answer_or_none(unit.ground_truth)) is not None}
    is_lost = len(answers) > 1 or (is_training and not answers)
    if is_lost and access.can(Can.EDIT) and needing_answers(Item.objects.filter(pk=item.pk)).exists():
        cause = _("The new spans would have no known answer. First give these spans the same ground truth.")
        raise Conflict(cause, code="has_known_answers")
    if len(answers) > 1:
        # A manager can type the answers again from these.
        truth, explanations = None, [_former_answer(unit) for unit in old if unit.ground_truth is not None]
    else:
        truth = next((unit.ground_truth for unit in old if unit.ground_truth is not None), None)
        explanations = list(dict.fromkeys(unit.explanation for unit in old if unit.explanation))
    return {"ground_truth": truth, "explanation": "\n\n".join(explanations)[: limits.NOTE_CHARACTERS]}


def _former_answer(unit: Unit) -> str:
    text = Truncator(unit.text or "").chars(QUOTED_CHARACTERS)
    return f"{text} → {unit.ground_truth}\n{unit.explanation}".strip()


def keep_known_answers(before: Scenario, after: Scenario) -> None:
    """Refuses a config under which a span's ground truth is invalid, or training or a check lacks one."""
    units = Unit.objects.filter(item__in=needing_answers(after.items.all()))
    lost = known_answers(before.task, units).keys() - known_answers(after.task, units).keys()
    ids = [id_ for pk, id_ in units.values_list("pk", "item__external_id") if pk in lost] if lost else []
    if not ids and after.task.has_spans:
        ids = _with_invalid_spans(before, after)
    if ids:
        cause = _(
            "After this change, no rater could give the known answers of these items: %(ids)s. "
            "Change them first, under “Known answers” in the Data tab."
        )
        raise Conflict(
            cause % {"ids": listed(list(dict.fromkeys(ids)))}, code="has_known_answers", field="config"
        )


def _with_invalid_spans(before: Scenario, after: Scenario) -> list[str]:
    old, new = TruthReader(before.task), TruthReader(after.task)
    spans = Unit.objects.filter(item__scenario=after, ground_truth__isnull=False)
    spans = spans.annotate(written=Cast("ground_truth", TextField()))
    truths = {text: parse_json(text) for text in spans.values_list("written", flat=True).distinct()}
    invalid = [text for text, truth in truths.items() if new.fault_of(truth) and not old.fault_of(truth)]
    return list(spans.filter(written__in=invalid).values_list("item__external_id", flat=True).distinct())
