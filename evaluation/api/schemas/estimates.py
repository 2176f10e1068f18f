"""The response bodies of the estimates for a corpus."""

from pydantic import BaseModel

from evaluation.api.schemas.results import Figure


class CorpusSize(BaseModel):
    items: int
    units: int
    # An item without a cluster counts as one.
    clusters: int


class _Estimated(BaseModel):
    dimension: str
    # Null for a scale's mean.
    label: str | None
    people: Figure
    model: float | None
    corrected: Figure | None
    # The model is far from finished, so `corrected` may be biased.
    provisional: bool


class CorpusEstimate(_Estimated):
    # Null for the whole corpus.
    group: str | None
    weight: float | None
    worth: float | None
    sample: CorpusSize
    corpus: CorpusSize


class GroupDifference(_Estimated):
    """Group a less group b. `paired` says whether they share an item or cluster."""

    a: str
    b: str
    paired: bool


class SamplePlan(BaseModel):
    """`items` and `more` are null if the wanted half-width cannot be reached."""

    wanted: float
    items: int | None
    more: int | None
    half_width: float


class CorpusEstimates(BaseModel):
    sample: CorpusSize
    corpus: CorpusSize
    raters: int
    model: str | None
    units_without_model: int | None
    caveats: list[str]
    caveat_codes: list[str]
    results: list[CorpusEstimate]
    differences: list[GroupDifference]
    plan: SamplePlan | None
