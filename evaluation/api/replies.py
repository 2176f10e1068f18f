"""The body of `stats`, as the OpenAPI schema gives it."""

from pydantic import BaseModel


class Figure(BaseModel):
    """Where a part is null, `reason` says why."""

    value: float | None
    ci: tuple[float, float] | None
    reason: str = ""


class RaterProgress(BaseModel):
    name: str
    kind: str
    done: int
    total: int


class TeamProgress(BaseModel):
    done: int
    total: int
    raters: list[RaterProgress]


class Pair(BaseModel):
    a: str
    b: str
    units: int
    percent: float | None
    cohen_kappa: float | None
    weighted_kappa: float | None


class Agreement(BaseModel):
    dimension: str
    level: str
    headline: str
    units: int
    items: int
    raters: int
    metrics: dict[str, Figure]
    pairs: list[Pair]
    distribution: dict[str, int]
    per_label: dict[str, Figure] | None
    flags: int


class Results(BaseModel):
    progress: TeamProgress
    agreement: list[Agreement]
