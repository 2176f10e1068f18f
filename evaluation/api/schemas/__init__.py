"""The routes' response bodies, for the OpenAPI schema."""

from evaluation.api.schemas.alt_test import AltTest, AltTests, TestedPerson
from evaluation.api.schemas.estimates import CorpusEstimates
from evaluation.api.schemas.gold import (
    AwaitedRaters,
    GoldOfADimension,
    GoldSet,
    Ruling,
    RulingChange,
    Rulings,
    Score,
)
from evaluation.api.schemas.leaderboard import Leaderboards
from evaluation.api.schemas.learning import LessonsReport, OwnRuling, ReleasePreview
from evaluation.api.schemas.prompts import PromptComparison
from evaluation.api.schemas.results import (
    Agreement,
    Anchoring,
    AnchoringArm,
    Figure,
    Pair,
    RaterProgress,
    Reception,
    Results,
    TeamProgress,
)

__all__ = [
    "Agreement",
    "AltTest",
    "AltTests",
    "Anchoring",
    "AnchoringArm",
    "AwaitedRaters",
    "CorpusEstimates",
    "Figure",
    "GoldOfADimension",
    "GoldSet",
    "Leaderboards",
    "LessonsReport",
    "OwnRuling",
    "Pair",
    "PromptComparison",
    "RaterProgress",
    "Reception",
    "ReleasePreview",
    "Results",
    "Ruling",
    "RulingChange",
    "Rulings",
    "Score",
    "TeamProgress",
    "TestedPerson",
]
