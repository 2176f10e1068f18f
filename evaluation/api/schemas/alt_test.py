"""The response bodies of the alt-test."""

from pydantic import BaseModel


class TestedPerson(BaseModel):
    rater: str
    units: int
    p_value: float
    is_beaten: bool
    advantage: float


class AltTestOverClusters(BaseModel):
    """The outcome if each t-test takes its standard error from a jackknife over clusters."""

    clusters: int
    winning_rate: float
    passed: bool


class AltTest(BaseModel):
    model: str
    dimension: str
    winning_rate: float | None
    advantage_probability: float | None
    passed: bool | None
    reason: str | None
    caveats: list[str]
    units: int
    people: list[TestedPerson]
    untested: dict[str, int]
    over_clusters: AltTestOverClusters | None


class AltTests(BaseModel):
    epsilon: float
    results: list[AltTest]
