"""The response bodies of the comparison of prompts."""

from pydantic import BaseModel

from evaluation.api.schemas.results import Figure


class PromptScore(BaseModel):
    model: str
    # These two are null for a model whose votes were imported.
    prompt: str | None
    version: int | None
    # False for a version that a later one has replaced.
    current: bool
    dimension: str
    # The units that are scored, and those of them without a usable answer.
    units: int
    failed: int
    # The settled units that it has not been run on yet.
    not_reached: int
    # A scale has the third instead of the first two.
    accuracy: Figure | None = None
    macro_f1: Figure | None = None
    mean_absolute_error: Figure | None = None
    behind_best: Figure
    cost: float | None


class PromptComparison(BaseModel):
    phase: int | None
    # False while some row has not reached every settled unit.
    complete: bool
    results: list[PromptScore]
