"""Picks a prompt's examples from the settled units, spread over the answers."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice
from operator import or_
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from copilot import hooks
from copilot.models import Prompt, PromptExample
from copilot.prompts.example_text import as_example
from copilot.prompts.examples import free_items, usable_examples
from copilot.prompts.history import keep_revision
from copilot.prompts.material import Material, materials_of
from labeling.hooks import rulings
from labeling.models import Item, Message, Phase, Rater, Unit, Vote
from labeling.study import StudyItems
from labeling.voting.candidates import candidates_by_item
from scenarios import limits
from scenarios.models import Scenario
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.dimensions import Candidates

# A large study offers its examples from a random part of its items, which has at most so many units.
MOST_ITEMS = 2_000
MOST_UNITS = 20_000
CONTEXT_CHARACTERS = 500


def gold_of(scenario: Scenario, items: QuerySet[Item]) -> dict[int, Any]:
    return {unit: value for hook in hooks.settled_answers for unit, value in hook(scenario, items).items()}


def pick_examples(
    scenario: Scenario, prompt: Prompt, *, kept: Sequence[PromptExample] | None = None, seed: str = ""
) -> list[PromptExample]:
    """Fills up `kept`, or else the stored examples, to the prompt's number. It saves nothing."""
    picked = usable_examples(scenario, prompt) if kept is None else [*kept]
    if len(picked) < prompt.examples:
        picked += islice(_further_examples(scenario, [*picked], seed), prompt.examples - len(picked))
    return picked


def store_examples(prompt: Prompt, picked: Sequence[PromptExample]) -> None:
    prompt.picked.all().delete()
    for one in picked:
        one.pk, one.prompt = None, prompt
    PromptExample.objects.bulk_create(picked)
    keep_revision(prompt)


def _further_examples(scenario: Scenario, kept: list[PromptExample], seed: str) -> Iterator[PromptExample]:
    task, items = scenario.task, _rated_items(scenario, seed)
    gold, candidates = gold_of(scenario, items), candidates_by_item(task, item__in=items)
    units = Unit.objects.filter(item__in=items).values_list("pk", "item", "item__external_id", "span_id")
    by_answer: dict[frozenset[Any], list[int]] = defaultdict(list)
    for key, item, *_names in sorted(units, key=lambda row: _rank(seed, *row[2:]), reverse=True):
        if key in gold:
            by_answer[_values_in(task, gold[key], candidates.get(item, ()))].append(key)
    shown = Counter(value for one in kept for value in _values_in(task, one.value, one.known_candidates))
    taken, test_texts = {one.material for one in kept}, _test_texts(scenario) if by_answer else set()
    while by_answer:
        values = min(by_answer, key=lambda one: _crowding(one, shown, len(by_answer[one])))
        key = by_answer[values].pop()
        if not by_answer[values]:
            del by_answer[values]
        example = _example_of(task, key, gold[key], test_texts)
        if example and example.material not in taken and as_example(task, example, {}):
            taken.add(example.material)
            shown.update(values)
            yield example


def _rank(*names: str) -> bytes:
    return hashlib.sha256("\0".join(names).encode()).digest()


def is_rated(path: str) -> Q:
    """Returns a filter for what people have voted or ruled on. `path` leads there from a vote or a ruling."""
    own = {path: OuterRef("pk")}
    votes = Vote.objects.done().filter(rater__kind=Rater.Kind.HUMAN, rater__is_excluded=False)
    decisions = [votes, *(hook() for hook in rulings)]
    return reduce(or_, (Q(Exists(one.filter(**own))) for one in decisions))


def _rated_items(scenario: Scenario, seed: str) -> QuerySet[Item]:
    rated = StudyItems([scenario]).items(free_items(scenario)).filter(is_rated("unit__item"))
    keys, units = [], 0
    rows = rated.values_list("pk", "external_id", "unit_count")
    for key, _name, count in sorted(rows, key=lambda row: _rank(seed, row[1]))[:MOST_ITEMS]:
        keys.append(key)
        if (units := units + count) >= MOST_UNITS:
            break
    return Item.objects.filter(pk__in=keys)


def _values_in(task: TaskType, answer: Any, candidates: Candidates) -> frozenset[tuple[str, Any]]:
    dimensions = {one.id: one for one in task.dimensions()}
    return frozenset(
        (cell.dimension, dimensions[cell.dimension].category_of(cell, candidates))
        for cell in task.cells(answer, candidates)
    )


def _crowding(values: frozenset[tuple[str, Any]], shown: Counter[tuple[str, Any]], units: int) -> Any:
    """Sorts the least shown values first, then scores far from those shown, then frequent answers."""
    distance = sum(
        min((abs(value - other) for of, other in shown if of == dimension), default=abs(value))
        for dimension, value in values
        if not isinstance(value, str)
    )
    return (
        sum(shown[one] for one in values) / max(1, len(values)),
        -distance,
        -units,
        sorted(map(str, values)),
    )


def _test_texts(scenario: Scenario) -> set[str]:
    """Returns the texts of the test phase, because an item outside it can repeat one of them."""
    items = scenario.items.filter(phase__purpose=Phase.Purpose.TEST)
    texts = {*items.exclude(text="").values_list("text", flat=True)}
    messages = dict(Message.objects.filter(item__in=items).values_list("pk", "content"))
    spans = Unit.objects.filter(~Q(message=None), item__in=items).values_list("message", "start", "end")
    texts.update(messages.values(), (messages[message][start:end] for message, start, end in spans))
    return {text.strip() for text in texts}


def _example_of(task: TaskType, unit_id: int, value: Any, test_texts: set[str]) -> PromptExample | None:
    unit = Unit.objects.select_related("item", "message").filter(pk=unit_id).first()
    if unit is None or not (material := materials_of(task, "example", [unit_id]).get(unit_id)):
        return None
    if unit.message:
        material = _with_little_context(material, test_texts)
    own = [text for part in material.parts if part.tag != "title" for text in part.texts()]
    text = material.written(material.parts)
    if len(text) > limits.EXAMPLE_CHARACTERS or test_texts.intersection(map(str.strip, own)):
        return None
    return PromptExample(
        item=unit.item,
        message=unit.message,
        start=unit.start,
        end=unit.end,
        name=f"{unit.item.external_id} {unit.span_id}".strip(),
        material=text,
        value=value,
        candidates={letter: list(one) for letter, one in material.candidates.items()},
    )


def _with_little_context(material: Material, test_texts: set[str]) -> Material:
    """Keeps a span with its message, and the end of the message before."""
    *earlier, own = (part for part in material.parts if part.tag == "message")
    before = [
        replace(part, content=text if len(text) <= CONTEXT_CHARACTERS else f"…{text[-CONTEXT_CHARACTERS:]}")
        for part in earlier[-1:]
        if (text := str(part.content)).strip() not in test_texts
    ]
    return replace(material, parts=[*before, own, *material.focus])
