"""The alternative annotator test for each model of a scenario."""

from typing import Annotated, TypeVar

import numpy as np
from pydantic import BaseModel, Field

from evaluation.analysis.copilot import without_assisted
from evaluation.analysis.scope import Scope
from evaluation.stats.alt_test import AltTest, alt_test
from scenarios.models import Scenario

Epsilon = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
FOR_EXPERTS, FOR_TRAINED_RATERS, FOR_CROWD_WORKERS = 0.2, 0.15, 0.1
ADVISED_PEOPLE = 3
Query = TypeVar("Query", bound=BaseModel)


def usual_epsilon(scenario: Scenario) -> float:
    return FOR_CROWD_WORKERS if scenario.participants.exists() else FOR_EXPERTS


def with_epsilon(query: Query, usual: float) -> Query:
    """Returns the query with the usual margin, unless it names one."""
    return query if "epsilon" in query.model_fields_set else query.model_copy(update={"epsilon": usual})


def everyone_in(scope: Scope) -> Scope:
    """Returns the scope without its rater and co-pilot filters, since the test selects its own votes."""
    return scope.under(raters="all", copilot=None)


def alt_tests(scope: Scope, dimension: str, epsilon: float) -> dict[int, AltTest]:
    """Returns the test's result for each model."""
    everyone = everyone_in(scope)
    if not everyone.models:
        return {}
    matrix = everyone.agreements[dimension].matrix
    ratings = matrix.ratings
    people = without_assisted(ratings.where(~np.isin(ratings.raters, everyone.models)), everyone)
    return {
        model: alt_test(people, ratings.where(ratings.raters == model), epsilon, numeric=matrix.is_ordered)
        for model in everyone.models
    }
