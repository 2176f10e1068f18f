"""Proposes the sizes of the two samples, checks them, and says how much work they are."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from django import forms
from django.utils.translation import gettext_lazy as _

from scenarios import limits
from scenarios.fields import PlainForm


class Aim(NamedTuple):
    """What a sample should have, unless that is more than this share of the items."""

    units: int
    clusters: int
    largest_share: float


DEVELOPMENT = Aim(units=150, clusters=8, largest_share=0.15)
# 400 independent units give a share to within 5 percentage points. Intervals also need enough clusters.
TEST = Aim(units=400, clusters=30, largest_share=0.35)


@dataclass(frozen=True)
class SamplingFrame:
    """The items that the samples are drawn from."""

    items: int
    units: int
    # An item without a cluster counts as one.
    clusters: int

    @property
    def has_clusters(self) -> bool:
        return self.clusters < self.items

    def proposal(self, aim: Aim) -> int:
        if not (self.items and self.units):
            return aim.units
        wanted = max(aim.units * self.items / self.units, aim.clusters * self.items / self.clusters)
        size = int(min(ceil(wanted), aim.largest_share * self.items))
        # Two digits, so that it does not look like the result of a power analysis.
        return max(1, size - size % 10 ** max(0, len(str(size)) - 2))

    def units_in(self, items: int) -> float:
        return min(items, self.items) * self.units / self.items if self.items else items


class Effort(NamedTuple):
    sampled: int
    rest: int
    decisions: int


def share_of_a_rater(raters: int, raters_per_item: int | None, common_items: int, items: int) -> float:
    """Returns the share of the items that each rater gets."""
    if not (raters_per_item and raters_per_item < raters and items):
        return 1
    common = min(1, common_items / items)
    return common + (1 - common) * raters_per_item / raters


class LiveForm(PlainForm):
    """A form whose page shows what its numbers mean while they are typed."""

    def typed_number(self, name: str) -> int | None:
        """Returns the number in a field, whatever is wrong with the other fields."""
        try:
            return self.fields[name].clean(self[name].value())
        except forms.ValidationError:
            return None


class SizesForm(LiveForm):
    frame: SamplingFrame

    def ask_for_sizes(self, frame: SamplingFrame) -> None:
        self.frame = frame
        self.fields["development"] = forms.IntegerField(
            label=_("Items in the development sample"),
            help_text=_("You compare prompts and models on these. Enter 0 if your prompt is already final."),
            initial=frame.proposal(DEVELOPMENT),
            min_value=0,
            max_value=limits.UNITS_PER_SCENARIO,
            required=False,
        )
        self.fields["test"] = forms.IntegerField(
            label=_("Items in the test sample"),
            help_text=_("These score the chosen model and correct its findings. You can draw more later."),
            initial=frame.proposal(TEST),
            min_value=1,
            max_value=limits.UNITS_PER_SCENARIO,
            required=False,
        )

    def check_sizes(self) -> None:
        for name in ("development", "test"):
            if name not in self.errors and self.cleaned_data[name] is None:
                self.add_error(name, self.fields[name].error_messages["required"])
        sizes = self.cleaned_data.get("development", 0) + self.cleaned_data.get("test", 0)
        if 0 < self.frame.items <= sizes + self.items_before_samples():
            cause = _(
                "The two samples would leave nothing for the model. Together they must have fewer than "
                "%(count)d items."
            )
            self.add_error("test", cause % {"count": self.items_to_draw_from()})

    def items_before_samples(self) -> int:
        """Returns the number of items that people label first, and that no sample can draw."""
        return 0

    def items_to_draw_from(self) -> int:
        return max(0, self.frame.items - self.items_before_samples())

    def effort(self) -> Effort | None:
        """Returns None while a size is missing or too large."""
        development, test = self.typed_number("development"), self.typed_number("test")
        if development is None or test is None or development + test >= self.items_to_draw_from():
            return None
        sampled = self.items_before_samples() + development + test
        decisions = ceil(self.frame.units_in(sampled) * self.share_of_each(sampled))
        return Effort(sampled, self.frame.items - sampled, decisions)

    def share_of_each(self, items: int) -> float:
        """Returns the share of that many items that each rater gets."""
        raise NotImplementedError
