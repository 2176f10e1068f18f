"""Gives an import's known answers to its spans, and checks them against the task."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling.importing.item_shapes import ItemShape, MessageShape
from labeling.importing.readers.rater_columns import MISSING
from labeling.known_answers.reading import TruthReader, is_given
from scenarios import limits
from scenarios.errors import Fault, InvalidInput
from scenarios.shapes import Warnings
from scenarios.tasktypes import TaskType


def answered_rows(item: ItemShape) -> list[MessageShape]:
    """Returns the messages whose rows in a table have an answer of their own."""
    return [one for one in item.content.messages if one.of_row] if item.ground_truth is None else []


def has_answer(message: MessageShape) -> bool:
    """The rows of speakers who are not labeled often have a filler such as "n/a"."""
    truth = message.of_row and message.of_row.ground_truth
    return truth is not None and str(truth).casefold() not in MISSING


def give_to_spans(item: ItemShape, warnings: Warnings) -> None:
    for message in answered_rows(item):
        if not message.spans and has_answer(message):
            words = _("The ground truth of “%(speaker)s” was left out, because this speaker is not labeled.")
            warnings.add(words % {"speaker": message.role})
        elif len(message.spans or ()) > 1:
            warnings.add(
                _(
                    "Some rows with a ground truth were cut into several spans, which all have that answer. "
                    "To keep each row as one span, cut by whole messages."
                )
            )
        for span in message.spans or ():
            vars(span).update(message.of_row or ())


def give_to_item(item: ItemShape) -> Iterator[str]:
    """Gives the rows' answer to their item, for a task without spans. Yields the faults."""
    rows = [one.of_row for one in answered_rows(item) if one.of_row]
    for key in ("ground_truth", "explanation") if rows else ():
        values = {repr(value): value for row in rows if (value := getattr(row, key)) is not None}
        setattr(item, key, next(iter(values.values()), None))
        if len(values) > 1:
            yield _("its rows differ in %(field)s, but this task type has one answer for each item.") % {
                "field": key
            }


def fit_known_answers(task: TaskType, items: Sequence[ItemShape], warnings: Warnings) -> None:
    """Refuses invalid answers of spans and checks. Those of other items have always been let through."""
    reader = TruthReader(task)
    for item in items if task.has_spans else ():
        _hand_down(reader, item, warnings)
    causes = (
        cause
        for item in items
        for cause in (_faults_of_spans(reader, item) if task.has_spans else _faults_of_check(reader, item))
    )
    if faults := [Fault("items", cause) for cause in islice(causes, limits.FAULTS_COUNTED + 1)]:
        raise InvalidInput.of(faults)
    stated = (item for item in items if not task.has_spans and is_given(item.ground_truth))
    invalid = [(one, why) for one in stated if (why := _fault(reader, one, one.ground_truth, strict=False))]
    if invalid:
        words = ngettext(
            "%(count)d item has a ground truth that is not a valid answer, so it is not used. %(cause)s",
            "%(count)d items have a ground truth that is not a valid answer, so it is not used. %(cause)s",
            len(invalid),
        )
        item, why = invalid[0]
        warnings.add(words % {"count": len(invalid), "cause": f"{_named(item)}: {why}"})


def _faults_of_check(reader: TruthReader, item: ItemShape) -> Iterator[str]:
    if item.check and not is_given(item.ground_truth):
        yield _("%(item)s: a check needs a ground truth.") % {"item": _named(item)}
    elif item.check and (why := _fault(reader, item, item.ground_truth, strict=True)):
        yield _("%(item)s: the ground truth is not valid. %(cause)s") % {"item": _named(item), "cause": why}


def _hand_down(reader: TruthReader, item: ItemShape, warnings: Warnings) -> None:
    """Gives a conversation's ground truth to its spans, if it is a label and none has its own, or null."""
    if (answer := reader.answer_or_none(item.ground_truth)) is None:
        return
    spans = [(message, span) for message in item.content.messages for span in message.spans or ()]
    if any(span.states_ground_truth() for _message, span in spans):
        return
    for message, span in spans:
        if message.of_row or not reader.task.not_offered(answer, message.role):
            span.ground_truth, span.explanation = item.ground_truth, span.explanation or item.explanation
            if not message.of_row:
                warnings.add(_("Where a conversation’s ground truth is a label, its spans got it too."))


def _faults_of_spans(reader: TruthReader, item: ItemShape) -> Iterator[str]:
    has_any = False
    for message in item.content.messages:
        for span in message.spans or ():
            if span.ground_truth is None:
                continue
            has_any = True
            if why := reader.fault_of(span.ground_truth):
                name = _("span “%(id)s”") % {"id": span.span_id}
                cause = _("%(item)s: the ground truth is not valid. %(cause)s")
                yield cause % {"item": f"{_named(item)}, {name}", "cause": why}
    if item.check and not has_any:
        yield _("%(item)s: a check needs a ground truth on its spans.") % {"item": _named(item)}


def _fault(reader: TruthReader, item: ItemShape, truth: Any, *, strict: bool) -> str | None:
    candidates = item.outline().candidates if item.candidates else ()
    return reader.fault_of(truth, candidates) or (
        reader.why_not_possible(truth, candidates) if strict else None
    )


def _named(item: ItemShape) -> str:
    return _("Item “%(id)s”") % {"id": Truncator(item.id).chars(limits.NAME_CHARACTERS)}
