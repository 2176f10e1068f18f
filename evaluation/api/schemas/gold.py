"""The response bodies of the gold set and its rulings."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from evaluation.api.schemas.results import Figure


class Ruling(BaseModel):
    dimension: str
    candidate: str | None
    value: Any
    note: str
    by: str
    at: datetime
    needs_another_look: bool


class Rulings(BaseModel):
    """The rulings on one unit. `value` combines all of them into one answer."""

    unit: int
    value: Any
    rulings: list[Ruling]


class Score(BaseModel):
    rater: str
    kind: str
    units: int
    accuracy: Figure
    macro_f1: Figure
    mean_error: float | None


Standing = Literal["single", "unanimous", "majority", "ruling", "open", "waiting", "mean", "median"]


class GoldOfADimension(BaseModel):
    dimension: str
    units: dict[Standing, int]
    # The same counts for the units that the co-pilot filter selects, as on the Gold set page.
    selected_units: dict[Standing, int]
    needs_another_look: int
    scores: list[Score]


class GoldSet(BaseModel):
    results: list[GoldOfADimension]


class AwaitedRater(BaseModel):
    id: int
    rater: str
    # False if the gold set goes on without this assessor.
    wait: bool
    # The units without a ruling that the assessor has not finished.
    units: int


class AwaitedRaters(BaseModel):
    results: list[AwaitedRater]


class RulingChange(BaseModel):
    item: int
    unit: int
    dimension: str
    candidate: str | None
    event: Literal["made", "changed", "confirmed", "withdrawn", "noted", "dropped"]
    value: Any
    note: str
    by: str
    decided_at: datetime
    received_at: datetime
