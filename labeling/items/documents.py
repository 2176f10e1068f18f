"""Converts a scenario and its items back to the import format."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from labeling.hooks import document_keys
from labeling.known_answers.loading import known_answers
from labeling.known_answers.reading import TruthReader
from labeling.models import Candidate, Item, Message, Unit
from labeling.phases.documents import phases_beyond_sizes, phases_document, samples_beyond_seeds
from labeling.training.answers_needed import names_lacking_ground_truth
from scenarios import hooks
from scenarios.db.chunks import batched
from scenarios.document import members_of, settings_of
from scenarios.models import Scenario

ITEMS_PER_QUERY = 500
AS_STORED = ("reference", "source", "ground_truth", "metadata")
ITEM_FIELDS = ("id", "external_id", "label", "form", "text", "cluster", "explanation", "is_check", *AS_STORED)
# The model's field for each key of a message.
MESSAGE_FIELDS = {"message_id": "external_id"} | {
    name: name for name in ("role", "content", "timestamp", "labelable")
}


def scenario_document(
    scenario: Scenario, *, with_items: bool = True, with_team: bool = True
) -> dict[str, Any]:
    return settings_of(scenario) | {
        **{key: value for hook in hooks.document_keys for key, value in hook(scenario).items()},
        **{key: value for hook in document_keys for key, value in hook(scenario, with_items).items()},
        "members": members_of(scenario) if with_team else [],
        "phases": _phases(scenario, with_items=with_items),
        "items": _item_documents(scenario) if with_items else [],
    }


def _phases(scenario: Scenario, *, with_items: bool) -> list[dict[str, Any]]:
    phases = phases_document(scenario, with_items=with_items)
    # A document has no rulings, and an import refuses an open training that lacks known answers.
    lacking = names_lacking_ground_truth(scenario) if with_items and phases else ()
    return [one | {"state": "locked"} if one["name"] in lacking else one for one in phases]


def _item_documents(scenario: Scenario) -> list[dict[str, Any]]:
    keys = samples_beyond_seeds(scenario)
    for pk, name in phases_beyond_sizes(scenario).items():
        if name:
            keys.setdefault(pk, {})["moved_to_phase"] = name
    for pk, original in scenario.items.exclude(lesson_of="").values_list("pk", "lesson_of"):
        keys.setdefault(pk, {})["lesson_of"] = original
    documents = {pk: document | keys.get(pk, {}) for pk, document in documents_of(scenario.items.all())}
    _make_checks_importable(scenario, documents)
    if scenario.task.has_spans:
        _mark_spans_without_ground_truth(TruthReader(scenario.task), documents.values())
    return list(documents.values())


def _mark_spans_without_ground_truth(reader: TruthReader, documents: Iterable[dict[str, Any]]) -> None:
    """Without a null, an import would give these spans the label that is their conversation's."""
    for document in documents:
        if reader.answer_or_none(document.get("ground_truth")) is not None:
            for span in _spans_of(document):
                span.setdefault("ground_truth", None)


def _make_checks_importable(scenario: Scenario, documents: dict[int, dict[str, Any]]) -> None:
    """An import refuses a check without a valid ground truth, and a document has no rulings.

    So a ruling stands in for such a ground truth, and a check that has lost its known answers is left out.
    """
    if not any("check" in document for document in documents.values()):
        return
    units, reader = Unit.objects.filter(item__in=scenario.items.checks()), TruthReader(scenario.task)
    known, usable = known_answers(scenario.task, units), set()
    for pk, item, span_id in units.values_list("pk", "item", "span_id"):
        if (answer := known.get(pk)) and item in documents:
            usable.add(item)
            holder = _span_in(documents[item], span_id) if span_id else documents[item]
            truth = holder.get("ground_truth")
            is_valid = reader.answer_or_none(truth, answer.candidates) is not None
            if not is_valid or reader.why_not_possible(truth, answer.candidates):
                holder["ground_truth"] = answer.value
                holder |= {"explanation": answer.explanation} if answer.explanation else {}
    for item in [pk for pk, document in documents.items() if "check" in document and pk not in usable]:
        del documents[item]


def _span_in(document: dict[str, Any], span_id: str) -> dict[str, Any]:
    return next(span for span in _spans_of(document) if span["span_id"] == span_id)


def _spans_of(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    content = document["content"]
    messages = content["messages"] if isinstance(content, dict) else content
    return (span for one in messages for span in one.get("spans", ()))


def item_document(item: Item) -> dict[str, Any]:
    return next(_documents([item]))[1]


def documents_of(items: QuerySet[Item]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields each item's primary key and document."""
    # Model instances and `prefetch_related`, which builds a queryset for each item, take far longer.
    rows = items.values_list(*ITEM_FIELDS, named=True).iterator(chunk_size=ITEMS_PER_QUERY)
    for chunk in batched(rows, ITEMS_PER_QUERY):
        yield from _documents(chunk)


def _documents(items: Sequence[Any]) -> Iterator[tuple[int, dict[str, Any]]]:
    candidates = _candidates_of([item.id for item in items])
    messages = _messages_of([item.id for item in items if item.form != Item.Form.TEXT])
    for item in items:
        content = item.text if item.form == Item.Form.TEXT else messages[item.id]
        document = {
            "id": item.external_id,
            "label": item.label,
            "content": {"messages": content} if item.form == Item.Form.OBJECT else content or None,
            "candidates": candidates.get(item.id),
            **{name: getattr(item, name) for name in AS_STORED},
            "cluster": item.cluster or None,
            "explanation": item.explanation or None,
            "check": item.is_check or None,
        }
        yield item.id, _without_nulls(document)


def _candidates_of(item_ids: list[int]) -> dict[int, list[dict[str, Any]]]:
    rows = Candidate.objects.filter(item__in=item_ids)
    by_item = defaultdict(list)
    for item, name, content, source, group in rows.values_list(
        "item", "external_id", "content", "source", "group"
    ):
        by_item[item].append(
            _without_nulls({"id": name, "content": content, "source": source, "group": group or None})
        )
    return by_item


def _messages_of(item_ids: list[int]) -> dict[int, list[dict[str, Any]]]:
    units = Unit.objects.filter(item__in=item_ids, message__isnull=False).order_by("start")
    spans = defaultdict(list)
    of_spans = units.values_list("message", "span_id", "start", "end", "ground_truth", "explanation")
    for message, span_id, start, end, truth, explanation in of_spans:
        span = {"span_id": span_id, "start": start, "end": end}
        if truth is not None or explanation:
            span |= _without_nulls({"ground_truth": truth, "explanation": explanation or None})
        spans[message].append(span)
    rows = Message.objects.filter(item__in=item_ids).values_list("item", "pk", *MESSAGE_FIELDS.values())
    by_item = defaultdict(list)
    for item, pk, *values in rows:
        by_item[item].append(
            _without_nulls(dict(zip(MESSAGE_FIELDS, values, strict=True), spans=spans.get(pk)))
        )
    return by_item


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
