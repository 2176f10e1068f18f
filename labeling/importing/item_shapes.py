"""An item as an import writes it."""

import hashlib
import json
from typing import Annotated, Any

from django.utils.translation import gettext as _
from pydantic import BeforeValidator, model_validator

from labeling.models import Item
from scenarios.shapes import Name, Shape, Text, WholeNumber, Wording, number_as_text


def _text_or_number(value: Any) -> Any:
    if isinstance(value, bool | list | dict):
        raise ValueError(_("must be a text or a number"))
    return value


TextOrNumber = Annotated[Any, BeforeValidator(_text_or_number)]


class SpanShape(Shape):
    place = "spans"

    span_id: Annotated[str, number_as_text]
    start: WholeNumber
    end: WholeNumber
    text: str | None = None


class MessageShape(Shape):
    place = "messages"

    message_id: TextOrNumber = None
    role: Name
    content: Text
    timestamp: TextOrNumber = None
    labelable: bool | None = None
    spans: list[SpanShape] | None = None

    @model_validator(mode="after")
    def _normalise(self) -> "MessageShape":
        self.spans = sorted(self.spans, key=lambda span: span.start) if self.spans else None
        if self.labelable is None:
            self.labelable = bool(self.spans)
        return self


class ContentShape(Shape):
    """The three ways to write content, as one: a text, a list of messages, or `{messages}`."""

    place = "content"

    form: Item.Form
    text: Text = ""
    messages: list[MessageShape] = []


class Conversation(Shape):
    messages: list[MessageShape]


def _as_content(content: Any) -> Any:
    if isinstance(content, list):
        return {"form": Item.Form.LIST, "messages": content}
    if isinstance(content, dict) and "messages" in content and "text" not in content:
        return {**content, "form": Item.Form.OBJECT}
    if isinstance(content, str):
        return {"form": Item.Form.TEXT, "text": content}
    raise ValueError(_('must be a text, a list of messages, or {"messages": […]}'))


class ReferenceShape(Shape):
    place = "reference"

    label: Wording | None = None
    content: Text


class SourceShape(Shape):
    place = "source"

    type: Name
    name: Name | None = None


class ItemShape(Shape):
    place = "items"

    id: Name
    label: Wording | None = None
    content: Annotated[
        ContentShape,
        BeforeValidator(_as_content, json_schema_input_type=str | list[MessageShape] | Conversation),
    ]
    reference: ReferenceShape | None = None
    source: SourceShape | None = None
    ground_truth: Any = None
    metadata: Any = None

    def span_count(self) -> int:
        return sum(len(message.spans or ()) for message in self.content.messages)

    def unit_count(self) -> int:
        return self.span_count() or 1

    def fingerprint(self) -> str:
        """The same for two items that mean the same, however they were written."""
        span_texts = {"__all__": {"spans": {"__all__": {"text"}}}}
        meaning = self.model_dump(
            exclude={"content": {"form": True, "messages": span_texts}}, exclude_none=True
        )
        return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()
