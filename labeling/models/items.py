from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from labeling.models.phases import Phase
from scenarios import limits
from scenarios.models import Scenario


class ImportBatch(models.Model):
    """Holds items and raters without a scenario: those of a running import, or of a deleted scenario."""

    touched_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Import {self.pk}"


class ItemQuerySet(models.QuerySet["Item"]):
    def checks(self) -> "ItemQuerySet":
        return self.filter(is_check=True)

    def count_units(self) -> int:
        return self.aggregate(units=models.Sum("unit_count", default=0))["units"]


class Item(models.Model):
    class Form(models.TextChoices):
        """The form in which the content was imported, so that it is exported in the same form."""

        TEXT = "text"
        LIST = "list"
        OBJECT = "object"

    scenario = models.ForeignKey(
        Scenario, models.CASCADE, null=True, related_name="items", db_index=False, verbose_name=_("scenario")
    )
    batch = models.ForeignKey(ImportBatch, models.CASCADE, null=True, blank=True, related_name="items")
    position = models.PositiveIntegerField()
    phase = models.ForeignKey(Phase, models.SET_NULL, null=True, blank=True, related_name="items")
    # Whether a manager has moved the item to its phase. The phases' sizes then no longer move it.
    is_moved = models.BooleanField(default=False, db_default=False)
    # Raters get a drawn phase's items in this order. Null for an item that was not drawn.
    draw_order = models.BigIntegerField(null=True, blank=True)
    # True for an item that was imported after the draw, until its share of the test phase has been drawn.
    awaits_draw = models.BooleanField(default=False, db_default=False)
    external_id = models.CharField(_("id in the import"), max_length=limits.NAME_CHARACTERS)
    label = models.JSONField(_("title"), null=True, blank=True)
    form = models.CharField(max_length=6, choices=Form)
    text = models.TextField(blank=True)
    reference = models.JSONField(null=True, blank=True)
    source = models.JSONField(null=True, blank=True)
    ground_truth = models.JSONField(null=True, blank=True)
    # Why the ground truth is right. Raters read it after a decision in a training phase.
    explanation = models.TextField(_("explanation"), blank=True, default="", db_default="")
    # A check has known answers, and is mixed into the raters' queues. It is in no figure of the study.
    is_check = models.BooleanField(_("check"), default=False, db_default=False)
    # A lesson is a copy of an adjudicated item in a training phase. This is the original's imported id.
    lesson_of = models.CharField(max_length=limits.NAME_CHARACTERS, blank=True, default="", db_default="")
    metadata = models.JSONField(null=True, blank=True)
    # Items of the same prompt or source text share this text. Empty if the item stands alone.
    cluster = models.CharField(
        _("cluster"), max_length=limits.NAME_CHARACTERS, blank=True, default="", db_default=""
    )
    # `[metadata, cluster]` as the fingerprint saw them. Null until one of the two is changed.
    imported_metadata = models.JSONField(null=True, blank=True)
    # Increases whenever the metadata or the cluster is changed, so that cached summaries can notice.
    metadata_version = models.PositiveIntegerField(default=0, db_default=0)
    # A hash of the item as it was imported.
    fingerprint = models.CharField(max_length=64)
    unit_count = models.PositiveIntegerField(_("units"))
    # How LLARS cut the messages into spans. Empty if the spans came with the file, or if it is not known.
    cut = models.CharField(max_length=9, blank=True, default="", db_default="")
    # Increases whenever the item's units change, so that an open page can notice.
    version = models.PositiveIntegerField(default=0)

    objects = ItemQuerySet.as_manager()

    class Meta:
        verbose_name = _("item")
        verbose_name_plural = _("items")
        ordering = ["position"]
        indexes = [
            models.Index(fields=["scenario", "position"]),
            models.Index(fields=["scenario"], condition=Q(is_check=True), name="checks_of_a_scenario"),
            models.Index(fields=["scenario"], condition=~Q(cluster=""), name="clustered_items_of_a_scenario"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["scenario", "external_id"], name="item_id_once_in_a_scenario"),
            models.CheckConstraint(
                condition=Q(scenario__isnull=True, batch__isnull=False)
                | Q(scenario__isnull=False, batch__isnull=True),
                name="item_is_staged_or_published",
            ),
        ]

    def __str__(self) -> str:
        return self.external_id

    @property
    def is_sampled(self) -> bool:
        """Whether it is in the development or test sample, where people never see a model's answer."""
        return self.phase is not None and self.phase.is_drawn

    @property
    def is_held_out(self) -> bool:
        """Whether it is in the test sample or the corpus, from which no example may come."""
        return self.phase is not None and self.phase.purpose in self.phase.HELD_OUT


class Message(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="messages", db_index=False)
    index = models.PositiveIntegerField()
    role = models.CharField(max_length=limits.NAME_CHARACTERS)
    content = models.TextField()
    labelable = models.BooleanField()
    # The id and the timestamp are each a number or a text, as in the import.
    external_id = models.JSONField(null=True, blank=True)
    timestamp = models.JSONField(null=True, blank=True)

    class Meta:
        ordering = ["index"]
        constraints = [
            models.UniqueConstraint(fields=["item", "index"], name="message_index_once_in_an_item")
        ]

    def __str__(self) -> str:
        return f"Message {self.index}"


class Candidate(models.Model):
    """One of an item's texts or conversations that raters rank or compare."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="candidates", db_index=False)
    index = models.PositiveIntegerField()
    external_id = models.CharField(max_length=limits.NAME_CHARACTERS)
    group = models.CharField(max_length=limits.NAME_CHARACTERS, blank=True)
    source = models.JSONField(null=True, blank=True)
    # This has the same format as an item's content in an import.
    content = models.JSONField()

    class Meta:
        ordering = ["index"]
        constraints = [
            models.UniqueConstraint(fields=["item", "external_id"], name="candidate_id_once_in_an_item")
        ]

    def __str__(self) -> str:
        return self.external_id


class UnitQuerySet(models.QuerySet["Unit"]):
    def in_reading_order(self) -> "UnitQuerySet":
        return self.order_by("message__index", "start")


class Unit(models.Model):
    """What a rater answers once: a whole item or a span. Offsets count code points; `end` is exclusive."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="units", db_index=False)
    message = models.ForeignKey(Message, models.CASCADE, null=True, blank=True, related_name="units")
    start = models.PositiveIntegerField(null=True, blank=True)
    end = models.PositiveIntegerField(null=True, blank=True)
    span_id = models.CharField(max_length=limits.SPAN_ID_CHARACTERS, blank=True)
    # `[span_id, start, end]` of each span that this span was split from, oldest first.
    lineage = models.JSONField(null=True, blank=True)
    # The ids of the imported spans from which splits and merges made this span. Null for an imported span.
    origins = models.JSONField(null=True, blank=True)
    # A span's own ground truth and explanation. Those of a whole item are on the item.
    ground_truth = models.JSONField(null=True, blank=True)
    explanation = models.TextField(_("explanation"), blank=True, default="", db_default="")

    objects = UnitQuerySet.as_manager()

    class Meta:
        # Lets a study of a million spans learn at once that none has a ground truth.
        indexes = [
            models.Index(fields=["item"], condition=Q(ground_truth__isnull=False), name="span_with_truth")
        ]
        constraints = [
            models.UniqueConstraint(fields=["item", "span_id"], name="span_id_once_in_an_item"),
            models.CheckConstraint(
                condition=Q(message=None, start=None, end=None, span_id="")
                | Q(message__isnull=False, start__isnull=False, end__isnull=False, end__gt=F("start"))
                & ~Q(span_id=""),
                name="unit_is_an_item_or_a_span",
            ),
        ]

    def __str__(self) -> str:
        return self.span_id or f"Unit {self.pk}"

    @property
    def imported_ids(self) -> list[str]:
        return self.origins or [self.span_id]

    @property
    def message_index(self) -> int | None:
        return self.message.index if self.message else None

    @property
    def speaker(self) -> str | None:
        return self.message.role if self.message else None

    @property
    def text(self) -> str | None:
        return self.message.content[self.start : self.end] if self.message else None
