"""Which units are examples, and which of them a prompt may show. Held-out text is in no prompt."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import F, Q, QuerySet, TextField
from django.db.models.functions import Coalesce, Substr

from copilot.models import Prompt, PromptExample
from copilot.prompts.example_text import as_example
from copilot.prompts.labels import digest_of
from labeling.codebook.examples import example_units
from labeling.models import ExampleSource, Item, Phase, Unit
from labeling.voting.write import LOOKUP_BATCH
from scenarios.db.chunks import in_chunks
from scenarios.models import Scenario

# A shorter text, such as "Go on.", is in most studies without having been taken from them.
SHORTEST_LINKED = 20


def free_items(scenario: Scenario) -> QuerySet[Item]:
    """Returns the items that are not held out, and share no cluster with one that is."""
    phases = list(Phase.objects.filter(scenario=scenario.pk, purpose__in=Phase.HELD_OUT))
    items = Item.objects.filter(scenario=scenario.pk)
    if not phases:
        return items
    is_held_out = Q(phase__in=phases) | Q(awaits_draw=True)
    # A late item may yet join the development sample. Losing an example over it would outdate paid answers.
    is_final = Q(awaits_draw=False) | Q(phase__purpose=Phase.Purpose.TEST)
    clusters = items.filter(is_final, phase__in=phases).exclude(cluster="").values("cluster")
    return items.exclude(is_held_out).filter(Q(cluster="") | ~Q(cluster__in=clusters))


def _free_among(scenario: Scenario, item_ids: set[int]) -> set[int]:
    return (
        set(free_items(scenario).filter(pk__in=item_ids).values_list("pk", flat=True)) if item_ids else set()
    )


def usable_examples(scenario: Scenario, prompt: Prompt) -> list[PromptExample]:
    """Returns the prompt's stored examples, except those that are held out now, or whose answer is gone."""
    picked = list(prompt.picked.select_related("message")) if prompt.pk else []
    free = _free_among(scenario, {one.item_id for one in picked})
    usable = [one for one in picked if one.item_id in free and as_example(scenario.task, one, {})]
    return usable[: prompt.examples]


def held_out_codebook_examples(scenario: Scenario) -> list[str]:
    """Returns the digests of the codebook's examples that were taken from items that are held out now."""
    if not (texts := codebook_examples(scenario)):
        return []
    sources = list(ExampleSource.objects.filter(item__scenario=scenario.pk).values_list("item", "text"))
    free = _free_among(scenario, {item for item, _text in sources})
    held_out = {digest_of(text) for item, text in sources if item not in free}
    return sorted(held_out.intersection(map(digest_of, texts))) if held_out else []


def codebook_examples(scenario: Scenario) -> dict[str, tuple[str, bool]]:
    """Maps the text of each example in the codebook to its label, and to whether it is a counter-example."""
    labels = scenario.task.codebook.labels.values() if scenario.task.codebook else ()
    return {
        text: (label.id, is_counter)
        for label in labels
        for is_counter, texts in ((False, label.examples), (True, label.counter_examples))
        for text in texts
    }


def link_codebook_examples(scenario: Scenario, texts: Collection[str]) -> None:
    """Stores a source for each of these examples that is the whole text of a held-out unit.

    An example has no source if it was pasted, or came with a document or a codebook file.
    """
    texts = [text for text in texts if len(text) >= SHORTEST_LINKED]
    if not (texts and (phases := list(scenario.phases.filter(purpose__in=Phase.HELD_OUT)))):
        return
    labels, linked = codebook_examples(scenario), set(held_out_codebook_examples(scenario))
    texts = [text for text in texts if digest_of(text) not in linked]
    of_span = Substr("message__content", F("start") + 1, F("end") - F("start"))
    units = Unit.objects.filter(item__phase__in=phases).annotate(
        own_text=Coalesce(of_span, "item__text", output_field=TextField())
    )
    for start in range(0, len(texts), LOOKUP_BATCH):
        found = units.filter(own_text__in=texts[start : start + LOOKUP_BATCH]).order_by("-pk")
        places: Any = found.values("own_text", "item_id", "message_id", "start", "end")
        ExampleSource.objects.bulk_create(
            ExampleSource(text=text, label=labels[text][0], is_counter_example=labels[text][1], **place)
            for text, place in {place.pop("own_text"): place for place in places}.items()
        )


def example_unit_ids(scenario: Scenario) -> set[int]:
    """Returns the units that are examples of the codebook, of a prompt, or of any prompt version.

    After a split or merge, these are all spans that overlap the one that the example was taken from.
    """
    stored = PromptExample.objects.filter(prompt__scenario=scenario)
    places = set(stored.values_list("item", "message", "start", "end"))
    for examples in scenario.model_versions.exclude(number=None).values_list("spec__examples", flat=True):
        places |= {(one["item"], one["message"], one["start"], one["end"]) for one in examples or ()}
    found = example_units(scenario)
    ranges = defaultdict(list)
    for item, message, start, end in places:
        ranges[item, message].append((start, end))
    for items in in_chunks({item for item, _message in ranges}, lambda _item: 1, LOOKUP_BATCH):
        units: Any = Unit.objects.filter(item__in=items).values_list("pk", "item", "message", "start", "end")
        for pk, item, message, start, end in units:
            own = ranges.get((item, message), ())
            if (item, None) in ranges or any(start < last and end > first for first, last in own):
                found.add(pk)
    return found
