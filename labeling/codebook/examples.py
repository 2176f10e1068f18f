"""Puts the text of a real unit into the codebook, and remembers which units are examples."""

from dataclasses import dataclass
from typing import Annotated, Any

from django.db.models import F, Q
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from labeling.codebook.changes import change_codebook, codebook_of, consequences_of_edit, entry_in
from labeling.models import ExampleSource, Unit
from scenarios import limits
from scenarios.access import Access, lock_scenario
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, InvalidInput, NotFound
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.shapes import Name
from scenarios.tasktypes.base import Config
from scenarios.tasktypes.codebook_shapes import CodebookLabel


class NewExample(BaseModel):
    """Without `text`, the example is the unit's whole text."""

    label: Name
    counter_example: bool = False
    text: Annotated[str, Field(min_length=1)] | None = None


@dataclass(frozen=True)
class AddedExample:
    label: CodebookLabel
    is_counter_example: bool
    text: str
    # False if the label already had it, as after a double click.
    is_new: bool
    warnings: list[str]


def add_example(access: Access, unit_id: int, example: NewExample) -> AddedExample:
    access.require(Can.EDIT)
    with write_transaction():
        scenario = lock_scenario(access.scenario)
        unit = unit_for_an_example(scenario, unit_id)
        label = _label_for(scenario, unit, example.label)
        text = (text_of(unit) if example.text is None else example.text).replace("\r\n", "\n").strip()
        is_new, warnings = _is_new(label, text, example.counter_example), []
        if is_new:

            def append(lists: Config) -> None:
                key = "counter_examples" if example.counter_example else "examples"
                entry_in(lists["labels"], label.id).setdefault(key, []).append(text)

            warnings = consequences_of_edit(scenario, append)
            change_codebook(access, append)
        place: dict[str, Any] = {
            "item": unit.item,
            "message": unit.message,
            "start": unit.start,
            "end": unit.end,
        }
        ExampleSource.objects.get_or_create(
            **place, label=label.id, is_counter_example=example.counter_example, text=text
        )
    return AddedExample(label, example.counter_example, text, is_new, warnings)


def unit_for_an_example(scenario: Scenario, unit_id: int) -> Unit:
    """Returns the unit, or refuses one that may not become an example. The page and the API both ask here."""
    codebook_of(scenario)
    units = Unit.objects.filter(item__scenario=scenario).select_related("item__phase", "message")
    if (unit := units.filter(pk=unit_id).first()) is None:
        raise NotFound(_("This unit has been split, merged or deleted in the meantime."))
    if unit.item.is_held_out:
        cause = _(
            "A unit of the test sample or the corpus cannot be an example, because models read the examples. "
            "Choose a unit of the development sample."
        )
        raise Conflict(cause, code="held_out")
    return unit


def labels_for(scenario: Scenario, unit: Unit) -> list[CodebookLabel]:
    return codebook_of(scenario).offered(unit.speaker)


def text_of(unit: Unit) -> str:
    if unit.message:
        return unit.text or ""
    return unit.item.text or "\n".join(f"{one.role}: {one.content}" for one in unit.item.messages.all())


def consequences_of_an_example(scenario: Scenario) -> list[str]:
    """Returns the warnings that a new example would bring, such as a model that needs a new run."""
    label = next(one for one in codebook_of(scenario).offered() if not one.flag)
    other = [] if label.examples else ["…"]
    return consequences_of_edit(
        scenario, lambda lists: entry_in(lists["labels"], label.id).update(examples=other)
    )


def example_units(scenario: Scenario) -> set[int]:
    """Returns the ids of the units whose text is still an example or a counter-example of any label.

    After a split or merge, these are all spans that overlap the one that the example was taken from.
    """
    labels = scenario.task.codebook.labels.values() if scenario.task.codebook else ()
    texts = {_plain(text) for label in labels for text in (*label.examples, *label.counter_examples)}
    sources = ExampleSource.objects.filter(item__scenario=scenario)
    overlaps = Q(message=None) | Q(
        item__units__message=F("message"), item__units__start__lt=F("end"), item__units__end__gt=F("start")
    )
    found = sources.filter(overlaps, item__units__isnull=False).values_list("item__units", "text")
    return {unit_id for unit_id, text in found if _plain(text) in texts}


def _label_for(scenario: Scenario, unit: Unit, id_: str) -> CodebookLabel:
    for label in labels_for(scenario, unit):
        if label.id == id_:
            return label
    cause = _(
        "The label “%(id)s” does not exist, is retired, or is not for this speaker. Choose another one."
    )
    raise InvalidInput(cause % {"id": id_}, field="label")


def _is_new(label: CodebookLabel, text: str, is_counter_example: bool) -> bool:
    """Returns whether the label lacks the text, and refuses a text that it cannot take."""
    own, opposite = label.examples, label.counter_examples
    if is_counter_example:
        own, opposite = opposite, own
    names = {"label": label.name, "limit": limits.EXAMPLES_PER_LABEL}
    if not text:
        raise InvalidInput(_("The example has no text."), field="text")
    if len(text) > limits.EXAMPLE_CHARACTERS:
        cause = _("The text has %(count)d characters, and an example can have %(limit)d. Shorten it.")
        raise InvalidInput(cause % {"count": len(text), "limit": limits.EXAMPLE_CHARACTERS}, field="text")
    if _plain(text) in map(_plain, own):
        return False
    if _plain(text) in map(_plain, opposite):
        cause = _(
            "A text cannot be both an example and a counter-example of “%(label)s”. "
            "Remove it from that label in the Codebook tab first."
        )
        raise Conflict(cause % names, code="opposite_example")
    if len(own) >= limits.EXAMPLES_PER_LABEL:
        cause = _("“%(label)s” already has %(limit)d of these. Remove one in the Codebook tab first.")
        raise Conflict(cause % names, code="too_many_examples")
    return True


def _plain(text: str) -> str:
    return " ".join(text.split())
