"""Each rater's training and checks. Nothing here reads the study's votes."""

from collections.abc import Iterable
from typing import NamedTuple

from labeling.checks import Checks, checks_of
from labeling.models import Rater
from labeling.training.standing import Training, training_of
from scenarios.models import Scenario


class RaterStanding(NamedTuple):
    rater: Rater
    # None for those who do not train, such as models.
    training: Training | None
    checks: Checks

    @property
    def has_failed_training(self) -> bool:
        return self.training is not None and self.training.state == "failed"

    @property
    def is_waiting(self) -> bool:
        """Whether the person cannot go on until a manager decides."""
        is_stopped = self.has_failed_training or self.checks.is_paused
        return is_stopped and self.rater.has_work and not self.rater.is_excluded

    @property
    def stamp(self) -> str:
        """Changes when a button on a page that was opened earlier would come to mean something else."""
        training = self.training and f"{self.training.phase.pk}.{self.training.attempts}"
        return f"{training or ''}-{self.checks.failed}"


def standings_in(scenario: Scenario, raters: Iterable[Rater]) -> dict[int, RaterStanding]:
    raters = list(raters)
    training, checks = training_of(scenario, raters), checks_of(scenario, raters)
    return {one.pk: RaterStanding(one, training.get(one.pk), checks[one.pk]) for one in raters}
