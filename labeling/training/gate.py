"""Locks the phases after a training for the person who has not passed it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.models import Item, Phase, Rater, Trainee
from labeling.phases.states import phases_of
from labeling.training.attempts import follow_training, outcome_of
from labeling.training.standing import TrainingStanding, current_of, latest_of, standings_of
from scenarios.db.statements import prepared
from scenarios.errors import Conflict, NotFound
from scenarios.models import Scenario


class Gate:
    """What the training phases mean for one person. Without such phases, it makes no query."""

    def __init__(self, scenario: Scenario, rater: Rater | None, phases: Sequence[Phase]) -> None:
        self.scenario, self.rater = scenario, rater
        training = [phase for phase in phases if phase.is_training]
        self.standings = standings_of(scenario, [rater], training)[rater.pk] if rater else []
        self.current = current = current_of(self.standings)
        # The ids of the phases whose items the person does not get.
        self.hidden = [one.pk for one in phases if current and one.position > current.phase.position]
        self.hidden += [one.phase.pk for one in self.standings if one.is_let_through]

    @classmethod
    def of(cls, scenario: Scenario, rater: Rater | None) -> "Gate":
        return cls(scenario, rater, phases_of(scenario))

    @property
    def latest(self) -> TrainingStanding | None:
        """The training that the person has to pass next, or else the last that they have passed."""
        return latest_of(self.standings)

    def standing_in(self, phase_id: int | None) -> TrainingStanding | None:
        return next((one for one in self.standings if one.phase.pk == phase_id), None)

    def refusal(self) -> NotFound | None:
        """Returns the reply for any item that a person in training does not get, whether it exists or not."""
        if self.current is None:
            return None
        return NotFound(_("You have a training to pass first. Your overview leads you to it."))

    def store_outcomes(self) -> None:
        """Call it without a lock on an item, because it may lock the scenario."""
        if self.rater and any(outcome_of(one) != one.trainee.outcome for one in self.standings):
            follow_training(self.scenario, [self.rater])


def is_hidden_by_training(scenario: Scenario, rater: Rater | None, item: Item) -> bool:
    if item.phase is None or not item.phase.depends_on_training:
        return False
    return item.phase_id in Gate.of(scenario, rater).hidden


def check_is_of_this_attempt(
    rater: Rater, item: Item, decided_at: datetime, served_at: datetime | None
) -> None:
    """Refuses a decision that was made, or whose page was loaded, before the attempt began."""
    if item.phase is None or not item.phase.is_training:
        return
    # The page knows the server's time only to the millisecond.
    earliest = min(decided_at, served_at or decided_at) + timedelta(milliseconds=1)
    if _retried_after(rater, item.phase, earliest):
        cause = _("This decision belongs to your earlier attempt, so it does not count in the new one.")
        raise Conflict(cause, code="earlier_attempt")


@prepared
def _retried_after(rater: Rater, phase: Phase, moment: datetime) -> QuerySet[Trainee]:
    return Trainee.objects.filter(rater=rater, phase=phase, retried_at__gt=moment)
