from django.db import models

from labeling.models.items import Item
from labeling.models.raters import Rater


class CheckPlace(models.Model):
    """A check in one rater's queue. It comes just before its anchor, and is in the anchor's phase."""

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="check_places", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="check_places")
    # Null from the deletion of that item until the rater's checks are placed again.
    anchor = models.ForeignKey(Item, models.SET_NULL, null=True, related_name="anchored_checks")

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["rater", "item"], name="each_check_once_for_a_rater"),
            models.UniqueConstraint(fields=["rater", "anchor"], name="one_check_before_an_item"),
        ]

    def __str__(self) -> str:
        return f"{self.item} for {self.rater}"


class CheckRecord(models.Model):
    """What is stored about one rater's checks, apart from their places. The results follow from the votes."""

    rater = models.OneToOneField(Rater, models.CASCADE, primary_key=True, related_name="check_record")
    # The numbers from which the places were chosen. They are chosen again when one of these changes.
    placed_for = models.JSONField(default=dict)
    # Since when the rater has had too many failures. The pause begins a few items later.
    due_at = models.DateTimeField(null=True, blank=True)
    paused_at = models.DateTimeField(null=True, blank=True)
    # The primary keys of the checks that the rater had failed when they were last resumed.
    forgiven = models.JSONField(default=list)
    # Whether the rater had passed, by the key of each check whose spans changed after they had finished it.
    kept_results = models.JSONField(default=dict)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Checks of {self.rater}"
