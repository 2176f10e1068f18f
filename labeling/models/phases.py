from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from scenarios import limits
from scenarios.models import Scenario


class Phase(models.Model):
    """A part of a scenario's items that is opened and closed as a whole.

    If a scenario has phases, each of its items is in one. Change phases through `labeling.phases.changes`,
    which moves the items.
    """

    class State(models.TextChoices):
        LOCKED = "locked", pgettext_lazy("phase", "Locked")
        OPEN = "open", pgettext_lazy("phase", "Open")
        CLOSED = "closed", pgettext_lazy("phase", "Closed")

    class Purpose(models.TextChoices):
        WORK = "work", pgettext_lazy("purpose", "Rating")
        TRAINING = "training", pgettext_lazy("purpose", "Training")
        DEVELOPMENT = "development", pgettext_lazy("purpose", "Development sample")
        TEST = "test", pgettext_lazy("purpose", "Test sample")
        CORPUS = "corpus", pgettext_lazy("purpose", "Corpus")

    # These get their items at random. People rate them without seeing a model's answer.
    DRAWN = (Purpose.DEVELOPMENT, Purpose.TEST)
    # The estimates are about these, so none of their units may become an example.
    HELD_OUT = (Purpose.TEST, Purpose.CORPUS)

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="phases", verbose_name=_("scenario"))
    position = models.PositiveIntegerField()
    name = models.CharField(_("name"), max_length=limits.NAME_CHARACTERS)
    # The number of items, counted in import order. The last phase gets all remaining items.
    size = models.PositiveIntegerField(_("size"), null=True, blank=True)
    state = models.CharField(_("state"), max_length=6, choices=State, default=State.OPEN)
    copilot = models.BooleanField(_("co-pilot"), default=True)
    purpose = models.CharField(
        _("purpose"), max_length=11, choices=Purpose, default=Purpose.WORK, db_default=Purpose.WORK.value
    )
    # Null unless the phase is drawn.
    seed = models.PositiveBigIntegerField(_("seed"), null=True, blank=True)
    # The number of items that the first draw gave it, so that the report can tell that it has grown.
    first_size = models.PositiveIntegerField(null=True, blank=True, editable=False)
    # True for a corpus that LLARS added after a sample. The next phase that is added takes its place.
    is_automatic = models.BooleanField(default=False, db_default=False)
    # The next two fields are null unless this is a training phase.
    pass_mark = models.FloatField(_("pass mark"), null=True, blank=True)
    attempts = models.PositiveIntegerField(_("attempts"), null=True, blank=True)
    # How far a score on a scale may be from the known answer. Null for one step.
    tolerance = models.FloatField(_("tolerance"), null=True, blank=True)
    # Whether an earlier phase is a training. It is stored so that other votes need no query to find out.
    follows_training = models.BooleanField(default=False, db_default=False, editable=False)
    # Whether each rater may see the rulings beside their own answers.
    rulings_released = models.BooleanField(_("rulings released"), default=False, db_default=False)

    class Meta:
        verbose_name = _("phase")
        verbose_name_plural = _("phases")
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["scenario", "name"], name="phase_name_once_in_a_scenario"),
            models.UniqueConstraint(
                fields=["scenario", "position"], name="phase_position_once_in_a_scenario"
            ),
            models.CheckConstraint(
                condition=Q(size__gte=1) | Q(purpose="training"), name="only_training_takes_no_item"
            ),
            models.CheckConstraint(
                condition=Q(rulings_released=False) | Q(state="closed"), name="released_phase_is_closed"
            ),
            models.UniqueConstraint(
                fields=["scenario", "purpose"],
                condition=Q(purpose__in=["test", "corpus"]),
                name="one_test_phase_and_one_corpus",
            ),
            models.CheckConstraint(
                condition=~Q(purpose="corpus") | Q(state="locked"), name="corpus_is_locked"
            ),
            models.CheckConstraint(
                condition=~Q(purpose__in=["development", "test", "corpus"]) | Q(copilot=False),
                name="no_copilot_in_samples_or_corpus",
            ),
            models.CheckConstraint(
                condition=Q(pass_mark__range=(0, 1), attempts__gte=1, tolerance__gte=0),
                name="training_settings_in_range",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_locked(self) -> bool:
        return self.state == self.State.LOCKED

    @property
    def is_drawn(self) -> bool:
        return self.purpose in self.DRAWN

    @property
    def is_training(self) -> bool:
        return self.purpose == self.Purpose.TRAINING

    @property
    def is_for_lessons(self) -> bool:
        """Whether it is a training phase that has only the items that were copied or moved into it."""
        return self.size == 0

    @property
    def depends_on_training(self) -> bool:
        return self.is_training or self.follows_training

    @property
    def is_corpus(self) -> bool:
        return self.purpose == self.Purpose.CORPUS

    @property
    def is_closed(self) -> bool:
        return self.state == self.State.CLOSED
