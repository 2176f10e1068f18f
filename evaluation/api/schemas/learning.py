"""The response bodies of released rulings and lessons."""

from typing import Any

from pydantic import BaseModel


class ReleasedNote(BaseModel):
    """`names` has the raters, models and hidden sources that the text names."""

    item: int
    item_id: str
    text: str
    names: list[str]


class ReleasePreview(BaseModel):
    """`raters` counts the members who answered a ruled unit. `refusal` says why a release would get 409."""

    rulings_released: bool
    units: int
    ruled_units: int
    raters: int
    notes: list[ReleasedNote]
    warnings: list[str]
    refusal: str | None


class RulingBesideAnswer(BaseModel):
    """The ruling (`value`) and the caller's answer (`own`) on one dimension or candidate."""

    dimension: str
    candidate: str | None
    about: str
    own: Any
    own_in_words: str
    value: Any
    in_words: str
    note: str
    differs: bool


class OwnRuling(BaseModel):
    """A unit with its texts as in the queue. A span has its message and at most two before it."""

    phase: int
    item: int
    unit: int
    title: str
    content: str | None
    focus_role: str | None
    reference: dict[str, Any] | None
    candidates: list[dict[str, Any]]
    messages: list[dict[str, Any]]
    message_index: int | None
    start: int | None
    end: int | None
    own_note: str
    differs: bool
    rulings: list[RulingBesideAnswer]


class Lesson(BaseModel):
    """`item` is the copy, or null in a dry run. `ruled` and `explained` count units."""

    original: int
    item: int | None
    units: int
    ruled: int
    explained: int


class LessonsReport(BaseModel):
    """`phase` is null in a dry run for a new phase."""

    phase: int | None
    copied: int
    lessons: list[Lesson]
    warnings: list[str]
