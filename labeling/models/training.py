from django.db import models
from django.db.models import Q

from labeling.models.phases import Phase
from labeling.models.raters import Rater


class Trainee(models.Model):
    """A person's attempts at one training phase. Their votes in the phase are those of the latest attempt."""

    class Outcome(models.TextChoices):
        PASSED = "passed"
        LET_THROUGH = "let_through"
        # No attempts are left.
        FAILED = "failed"

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="trainings", db_index=False)
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="trainees")
    attempt = models.PositiveIntegerField(default=1)
    # When that attempt began. Null for the first.
    retried_at = models.DateTimeField(null=True, blank=True)
    # The number of the last attempt that a manager has granted.
    granted_up_to = models.PositiveIntegerField(default=0)
    outcome = models.CharField(max_length=11, choices=Outcome, blank=True)
    # The share of right answers in the last finished attempt.
    score = models.FloatField(null=True, blank=True)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["rater", "phase"], name="one_trainee_for_a_rater_and_phase"),
            models.CheckConstraint(condition=Q(attempt__gte=1), name="attempts_count_from_one"),
        ]

    def __str__(self) -> str:
        return f"{self.rater} in {self.phase}"

    @property
    def is_through(self) -> bool:
        return self.outcome in (self.Outcome.PASSED, self.Outcome.LET_THROUGH)
