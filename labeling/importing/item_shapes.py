"""Pydantic models for an item in the import format."""

import hashlib
import json
from operator import attrgetter
from typing import Annotated, Any

from django.utils.translation import gettext as _
from pydantic import BeforeValidator, Field, PrivateAttr, StrictBool, model_validator
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import to_json

from labeling.models import Item
from scenarios import limits
from scenarios.shapes import Name, Shape, Text, WholeNumber, Wording, number_as_text
from scenarios.tasktypes.base import Outline
from scenarios.tasktypes.dimensions import Candidate


def _text_or_number(value: Any) -> Any:
    if isinstance(value, bool | list | dict):
        raise ValueError(_("must be a text or a number"))
    return value


def _blank_as_none(value: Any) -> Any:
    return (value.strip() or None) if isinstance(value, str) else value


_canonical = json.JSONEncoder(sort_keys=True).encode
TextOrNumber = Annotated[Any, BeforeValidator(_text_or_number)]
Cluster = Annotated[Name | None, BeforeValidator(_blank_as_none)]
Explanation = Annotated[
    Annotated[str, Field(max_length=limits.NOTE_CHARACTERS)] | None, BeforeValidator(_blank_as_none)
]
YES = {"yes", "y", "1", "1.0", "1,0", "true", "x", "ja", "j", "wahr"}
NO = {"no", "n", "0", "0.0", "0,0", "false", "", "-", "nein", "falsch", "na", "nan"}


def is_ticked(value: Any) -> bool:
    word = "" if value is None else str(value).strip().casefold()
    if word not in YES | NO:
        raise ValueError(_("must be yes, true, 1 or x for a check, and otherwise no, false, 0 or empty"))
    return word in YES


class RowAnswer(Shape):
    """The known answer in a table's row for a message. It goes to the spans that are cut from it."""

    ground_truth: Any = None
    explanation: Explanation = None


class SpanShape(Shape):
    place = "spans"

    span_id: Annotated[str, number_as_text]
    start: WholeNumber
    end: WholeNumber
    text: str | None = Field(None, exclude=True)
    ground_truth: Annotated[Any, BeforeValidator(_blank_as_none)] = None
    explanation: Explanation = None

    def states_ground_truth(self) -> bool:
        return self.ground_truth is not None or "ground_truth" in self.model_fields_set


class MessageShape(Shape):
    place = "messages"

    message_id: TextOrNumber = None
    role: Name
    content: Text
    timestamp: TextOrNumber = None
    labelable: bool | None = None
    spans: list[SpanShape] | None = None
    of_row: SkipJsonSchema[RowAnswer | None] = Field(None, exclude=True)

    @model_validator(mode="after")
    def _normalise(self) -> "MessageShape":
        if self.spans:
            self.spans.sort(key=attrgetter("start"))
        elif self.spans is not None:
            self.spans = None
        if self.labelable is None:
            self.labelable = bool(self.spans)
        return self


class ContentShape(Shape):
    """Content in any of its three forms: a text, a list of messages, or `{messages}`."""

    place = "content"

    form: Item.Form = Field(exclude=True)
    text: Text = ""
    messages: list[MessageShape] = Field([], max_length=limits.MESSAGES_PER_ITEM)

    def is_empty(self) -> bool:
        return not (self.messages or self.text.strip())

    def as_written(self) -> Any:
        """Returns the content in its imported form, without spans, for a reference or a candidate."""
        if self.form == Item.Form.TEXT:
            return self.text
        messages = [
            one.model_dump(exclude={"spans", "labelable"}, exclude_none=True) for one in self.messages
        ]
        return messages if self.form == Item.Form.LIST else {"messages": messages}


class Conversation(Shape):
    messages: list[MessageShape]


def _as_content(content: Any) -> Any:
    if isinstance(content, list):
        return {"form": Item.Form.LIST, "messages": content}
    if isinstance(content, dict) and "messages" in content and "text" not in content:
        return {**content, "form": Item.Form.OBJECT}
    if content is None or isinstance(content, str):
        return {"form": Item.Form.TEXT, "text": content or ""}
    raise ValueError(_('must be a text, a list of messages, or {"messages": […]}'))


Content = Annotated[
    ContentShape, BeforeValidator(_as_content, json_schema_input_type=str | list[MessageShape] | Conversation)
]


class ReferenceShape(Shape):
    place = "reference"

    label: Wording | None = None
    content: Content

    @model_validator(mode="before")
    @classmethod
    def _from_a_text_alone(cls, data: Any) -> Any:
        return {"content": data} if isinstance(data, str) else data

    def as_written(self) -> dict[str, Any]:
        return self.model_dump(include={"label"}, exclude_none=True) | {"content": self.content.as_written()}


class SourceShape(Shape):
    place = "source"

    type: Name
    name: Name | None = None


class CandidateShape(Shape):
    place = "candidates"

    id: Name | None = None
    content: Content
    source: SourceShape | None = None
    group: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_text_alone(cls, data: Any) -> Any:
        return {"content": data} if isinstance(data, str) else data


class ItemShape(Shape):
    place = "items"

    id: Name
    label: Wording | None = None
    content: Content = Field(default_factory=lambda: ContentShape(form=Item.Form.TEXT))
    reference: ReferenceShape | None = None
    candidates: Annotated[list[CandidateShape], Field(max_length=limits.CANDIDATES_PER_ITEM)] | None = None
    source: SourceShape | None = None
    ground_truth: Any = None
    metadata: Any = None
    # These three are None if they say nothing, so that fingerprints from before them stay valid.
    cluster: Cluster = None
    explanation: Explanation = None
    check: Annotated[bool | None, BeforeValidator(lambda value: is_ticked(value) or None)] = None
    # Read only when a scenario is created. These are no part of the item's data, and so of its fingerprint.
    moved_to_phase: Name | None = Field(None, exclude=True)
    lesson_of: Name | None = Field(None, exclude=True)
    drawn_into: Name | None = Field(None, exclude=True)
    awaits_draw: StrictBool = Field(False, exclude=True)
    # Whether the candidates are systems' outputs for a rating to rate, and in no order that somebody chose.
    is_case: StrictBool = Field(False, exclude=True)
    _cut: str = PrivateAttr("")

    @model_validator(mode="after")
    def _number_the_candidates(self) -> "ItemShape":
        for number, candidate in enumerate(self.candidates or (), start=1):
            candidate.id = candidate.id or str(number)
        return self

    @property
    def cut(self) -> str:
        """How LLARS has cut the messages into spans. Empty if it has not."""
        return self._cut

    @cut.setter
    def cut(self, by: str) -> None:
        self._cut = by

    def outline(self) -> Outline:
        return Outline(
            has_content=not self.content.is_empty(),
            roles=list(dict.fromkeys(message.role for message in self.content.messages)),
            has_spans=self.span_count() > 0,
            has_reference=self.reference is not None,
            candidates=[Candidate(str(one.id), one.group) for one in self.candidates or ()],
            ground_truth=self.ground_truth,
        )

    def span_count(self) -> int:
        return sum(len(message.spans or ()) for message in self.content.messages)

    def unit_count(self) -> int:
        return self.span_count() or 1

    def fingerprint(self) -> str:
        """Returns a hash that is equal for items with the same data, however their files wrote it."""
        # The content is most of an item and has a fixed key order, so it is dumped without sorting.
        rest = _canonical(self.model_dump(exclude={"content"}, exclude_none=True))
        content = self.content.model_dump_json(exclude_none=True)
        if self.ground_truth is not None:
            # An import once gave this value to the item alone, and now also gives it to the spans.
            content = content.replace(f',"ground_truth":{to_json(self.ground_truth).decode()}}}', "}")
        return hashlib.sha256((content + rest).encode()).hexdigest()


def marked_as_cases(raw_items: Any) -> Any:
    """Makes a rating rate the candidates of these unchecked items, instead of their own content."""
    if not isinstance(raw_items, list):
        return raw_items
    return [
        one | {"is_case": True} if isinstance(one, dict) and "candidates" in one else one for one in raw_items
    ]
