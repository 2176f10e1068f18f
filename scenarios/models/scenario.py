import json
from functools import lru_cache
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _

from scenarios import limits
from scenarios.tasktypes import TASK_TYPES, TaskType


class Status(models.TextChoices):
    DRAFT = "draft", _("Draft")
    COLLECTING = "collecting", _("Collecting data")
    EVALUATING = "evaluating", _("Evaluating")
    ANALYSIS = "analysis", _("Analysis")
    COMPLETED = "completed", _("Completed")
    ARCHIVED = "archived", _("Archived")


class Order(models.TextChoices):
    FIXED = "fixed", _("As imported, the same for everyone")
    RANDOM = "random", _("Random, but fixed for each rater")


class Visibility(models.TextChoices):
    PRIVATE = "private", _("Private: only members see the scenario")
    LISTED = "listed", _("Listed: all researchers see its name")


class ScaleGold(models.TextChoices):
    CONSENSUS = "consensus", _("Consensus")
    MEAN = "mean", _("Mean")
    MEDIAN = "median", _("Median")


class Scenario(models.Model):
    """A study's task and settings.

    Change it through `scenarios.lifecycle`, which runs the other apps' hooks.
    """

    name = models.CharField(_("name"), max_length=limits.NAME_CHARACTERS)
    description = models.JSONField(_("description"), default=str, blank=True)
    instructions = models.JSONField(_("instructions"), default=str, blank=True)
    type = models.CharField(_("type"), max_length=40)
    config = models.JSONField(_("configuration"))
    # The names of model connections.
    llm_assessors = models.JSONField(_("LLM assessors"), default=list, blank=True)
    order = models.CharField(_("order"), max_length=10, choices=Order, default=Order.FIXED)
    # Null if everyone rates every item.
    raters_per_item = models.PositiveIntegerField(_("raters per item"), null=True, blank=True)
    # This many items, the first in import order, are assigned to every rater regardless of `raters_per_item`.
    common_items = models.PositiveIntegerField(_("common items"), default=0)
    # Null unless raters take their items from a pool.
    items_per_rater = models.PositiveIntegerField(_("items per rater"), null=True, blank=True)
    # A rater's unfinished places go back to the pool after this long without activity.
    hold_seconds = models.PositiveIntegerField(_("hold time in seconds"), default=3600, db_default=3600)
    # Markdown, in one language or several. Null if raters need not agree to anything.
    consent = models.JSONField(_("consent"), null=True, blank=True)
    # What raters are asked about themselves, as in the scenario document. Null if nothing.
    questions = models.JSONField(_("questions"), null=True, blank=True)
    # `{every, allowed_failures, tolerance}`, as in the scenario document. Null if raters get no checks.
    checks = models.JSONField(_("checks"), null=True, blank=True)
    # If false, a unit with a disagreement enters the gold set only through a ruling.
    majority_settles = models.BooleanField(_("a majority settles a unit"), default=True)
    scale_gold = models.CharField(
        _("gold on a scale"), max_length=10, choices=ScaleGold, default=ScaleGold.CONSENSUS
    )
    visibility = models.CharField(
        _("visibility"), max_length=10, choices=Visibility, default=Visibility.PRIVATE
    )
    # Empty if the status is derived from the data and the dates.
    fixed_status = models.CharField(_("fixed status"), max_length=12, choices=Status, blank=True)
    starts_at = models.DateTimeField(_("start"), null=True, blank=True)
    ends_at = models.DateTimeField(_("end"), null=True, blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("scenario")
        verbose_name_plural = _("scenarios")
        ordering = ["-pk"]
        permissions = [
            ("view_results", "Can read the team, the items and the results"),
            ("manage_owners", "Can make and unmake owners"),
            ("read_queue", "Can read their own items"),
            ("cast_vote", "Can rate their own items"),
        ]
        constraints = [
            models.CheckConstraint(condition=Q(ends_at__gt=F("starts_at")), name="scenario_ends_after_start"),
            models.CheckConstraint(condition=Q(raters_per_item__gte=1), name="an_item_needs_a_rater"),
            models.CheckConstraint(
                condition=Q(items_per_rater=None) | Q(items_per_rater__gte=1, raters_per_item__isnull=False),
                name="a_pool_has_both_sizes",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        vars(self).pop("task", None)
        super().refresh_from_db(*args, **kwargs)

    @cached_property
    def task(self) -> TaskType:
        # An unsaved config bypasses the cache, because it may still have to generate its own salt.
        return (_task.__wrapped__ if self._state.adding else _task)(self.type, json.dumps(self.config))

    @property
    def shares_out_items(self) -> bool:
        """Whether each item is assigned to only some of the raters."""
        return self.raters_per_item is not None

    @property
    def has_pool(self) -> bool:
        """Whether raters take their items when they come, instead of being planned for."""
        return self.items_per_rater is not None

    @property
    def copilot_model(self) -> str | None:
        copilot = self.task.copilot
        return copilot.model if copilot and copilot.enabled else None

    @property
    def model_names(self) -> list[str]:
        """The names of the connections that the co-pilot and the LLM assessors use."""
        return [*filter(None, dict.fromkeys([self.copilot_model, *self.llm_assessors]))]


@lru_cache(maxsize=64)
def _task(type_: str, config: str) -> TaskType:
    """Builds a task, cached across requests: parsing a long codebook takes longer than saving a vote."""
    return TASK_TYPES[type_](json.loads(config))


class FormerConfig(models.Model):
    """A replaced configuration. It is kept because a page opened earlier may still send answers for it."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="former_configs")
    config = models.JSONField()
    replaced_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.scenario} until {self.replaced_at}"
