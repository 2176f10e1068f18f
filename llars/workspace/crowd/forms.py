"""The fields of a crowd study, which the wizard and the page for an existing study share."""

from copy import deepcopy
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from labeling.assignment.pool import workers_needed
from llars.workspace.crowd_links import CrowdFields
from llars.workspace.form_parts import USUAL_ITEMS_PER_RATER
from llars.workspace.plan.sizes import LiveForm
from scenarios import limits
from scenarios.crowd_shapes import PROLIFIC_ID, Crowd
from scenarios.document import distribution_of

USUAL_RATERS = 3
# The alt-test needs 30 from a worker, and leaves out those that the model or the others did not answer.
ITEMS_FOR_A_JUDGE = 40
SIZES, CODES = ("crowd_raters", "crowd_items"), ("completion_url", "screen_out_url")


class CrowdForm(LiveForm):
    def ask_for_crowd(self, items: int, distribution: Any, *, tests_a_judge: bool = False) -> None:
        """`items` is the number of items to rate. `distribution` is as in a document, and may be invalid."""
        self.items_for_crowd = items
        self.pool = distribution if isinstance(distribution, dict) else {}
        # Prompts that are written later add pairs, so the number of items does not limit the first number.
        usual = (
            ITEMS_FOR_A_JUDGE if tests_a_judge else min(USUAL_ITEMS_PER_RATER, items or USUAL_ITEMS_PER_RATER)
        )
        # No field is required for the browser, because the wizard hides them under another plan.
        self.fields["crowd_raters"] = forms.IntegerField(
            label=_("Raters per item"),
            help_text=_("Agreement needs at least two."),
            initial=self.pool.get("raters_per_item") or USUAL_RATERS,
            min_value=1,
            max_value=limits.RATERS_PER_ITEM,
            required=False,
        )
        self.fields["crowd_items"] = forms.IntegerField(
            label=_("Items per worker"),
            help_text=_(
                "Training and checks come on top. To test if a model could replace workers, give at least 30."
            ),
            initial=self.pool.get("items_per_rater") or usual,
            min_value=1,
            max_value=limits.ITEMS_PER_RATER,
            required=False,
        )
        for name in CODES:
            self.fields[name] = deepcopy(CrowdFields.base_fields[name])
            self.fields[name].required = False

    def check_crowd(self) -> None:
        for name in (*SIZES, "completion_url"):
            if name not in self.errors and not self.cleaned_data[name]:
                self.add_error(name, self.fields[name].error_messages["required"])
        completion, screen_out = map(self.cleaned_data.get, CODES)
        if completion and completion == screen_out:
            cause = _("This is the completion code. Enter another code, or leave the field empty.")
            self.add_error("screen_out_url", cause)

    def workers(self) -> int | None:
        """Returns None while a number is missing or wrong."""
        raters, items = map(self.typed_number, SIZES)
        return workers_needed(self.items_for_crowd, raters, items) if raters and items else None

    def pool_distribution(self) -> dict[str, Any]:
        raters, items = (self.cleaned_data[name] for name in SIZES)
        return distribution_of(raters, None, items, self.pool.get("hold_seconds"))

    def crowd(self, id_parameter: str = PROLIFIC_ID) -> Crowd:
        return Crowd(id_parameter=id_parameter, **{name: self.cleaned_data[name] or None for name in CODES})
