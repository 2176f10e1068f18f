"""The API bodies for models and runs. Each lists its fields explicitly, so that no API key can leak."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, StrictBool

from copilot.runs.status import RunState


class Row(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    @classmethod
    def of(cls, source: Any) -> dict[str, Any]:
        return cls.model_validate(source).model_dump()


class ConnectionRow(Row):
    name: str
    model: str
    host: str
    concurrency: int
    is_own: bool


class Counts(Row):
    state: RunState
    done: int
    failed: int
    total: int
    tokens: int
    message: str


class ModelState(Counts):
    name: str
    prompt_version: int
    is_copilot: bool
    is_assessor: bool
    paused_until: datetime | None


class LlmState(Counts):
    seconds_left: int | None
    models: list[ModelState]


class ModelEstimate(Row):
    name: str
    model: str
    host: str
    calls: int
    prompt_tokens: int
    reply_tokens: int


class Estimates(BaseModel):
    results: list[ModelEstimate]


class OnUnit(BaseModel):
    unit: int
    item_id: str
    span_id: str | None
    name: str
    prompt_version: int
    raw_reply: str


class Output(OnUnit):
    model: str
    value: Any
    second_value: Any
    rationale: str
    evidence: str
    prompt_tokens: int | None
    reply_tokens: int | None
    time_ms: int | None
    created_at: datetime


class Failure(OnUnit):
    cause: str
    message: str


class Feedback(BaseModel):
    helpful: StrictBool | None
