"""The plans that the Team step offers. A plan sets up the phases."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from labeling.models import Phase
from llars.workspace.plan.sizes import SamplingFrame, SizesForm
from scenarios.phase_shapes import PhaseShape
from scenarios.shapes import parse

EVERYTHING, SAMPLE = "everything", "sample"
PLANS = {
    EVERYTHING: (_("People rate everything"), _("Every item gets people’s votes. Models can rate it too.")),
    SAMPLE: (
        _("People label a sample, a model the rest"),
        _("For more items than people can label. The sample shows how far you can trust the model."),
    ),
}
# A plan's page hides these fields, so neither their values nor their errors count.
UNUSED = {
    EVERYTHING: ("development", "test"),
    SAMPLE: ("phases", "copilot_model", "control_percent"),
}


class PlanForm(SizesForm):
    plan = forms.ChoiceField(
        label=_("Plan"), choices=[(key, name) for key, (name, _summary) in PLANS.items()], initial=EVERYTHING
    )

    def offer_plans(self, frame: SamplingFrame, phases_in_file: Any) -> None:
        self.ask_for_sizes(frame)
        listed = phases_in_file if isinstance(phases_in_file, list) else []
        # A file with samples has its own plan, which the editor of the phases shows.
        self.offers_plans = not any(
            isinstance(one, dict) and one.get("purpose") in Phase.DRAWN for one in listed
        )
        if self.is_bound:
            # A draft from an earlier release has none of these.
            data: Any = self.data.copy()  # type: ignore[attr-defined]
            for name in ("plan", "development", "test"):
                data.setdefault(name, self.fields[name].initial)
            self.data = data

    def plans(self) -> list[tuple[str, Any, Any, bool]]:
        """Returns each plan's key, name and summary, and whether it is chosen."""
        return [(key, *words, key == self.chosen_plan) for key, words in PLANS.items()]

    @property
    def chosen_plan(self) -> str:
        return self["plan"].value() if self.offers_plans and self["plan"].value() in PLANS else EVERYTHING

    def check_plan(self) -> None:
        for name in UNUSED[self.chosen_plan]:
            self.errors.pop(name, None)
            self.cleaned_data.pop(name, None)
        if self.chosen_plan == SAMPLE:
            self.check_sizes()

    def phase_shapes(self) -> list[PhaseShape]:
        if self.chosen_plan == EVERYTHING:
            return [one.shape for one in self.cleaned_data["phases"]]
        sizes = {purpose: self.cleaned_data[purpose.value] for purpose in Phase.DRAWN}
        return [
            parse(PhaseShape, {"name": str(purpose.label), "size": size, "purpose": purpose.value})
            for purpose, size in (sizes | {Phase.Purpose.CORPUS: None}).items()
            if size != 0
        ]
