"""The plans that the Team step offers. A plan sets up the phases, or a pool with a crowd link."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from labeling.models import Phase
from llars.workspace.crowd.forms import CODES, SIZES, CrowdForm
from llars.workspace.form_parts import SharingForm
from llars.workspace.plan.sizes import SamplingFrame, SizesForm
from scenarios import limits
from scenarios.fields import WordingField
from scenarios.models import Order
from scenarios.phase_shapes import PhaseShape
from scenarios.shapes import parse

EVERYTHING, SAMPLE, CROWD = "everything", "sample", "crowd"
PLANS = {
    EVERYTHING: (_("People rate everything"), _("Every item gets people’s votes. Models can rate it too.")),
    SAMPLE: (
        _("People label a sample, a model the rest"),
        _("For more items than people can label. The sample shows how far you can trust the model."),
    ),
    CROWD: (_("A crowd rates it"), _("Workers from Prolific rate a few items each, without an account.")),
}
BEFORE_SAMPLES = ("training", "calibration")
OF_SAMPLES, OF_A_CROWD = (*BEFORE_SAMPLES, "development", "test"), (*SIZES, *CODES, "consent")
# A plan's page hides these fields, so neither their values nor their errors count.
UNUSED = {
    EVERYTHING: (*OF_SAMPLES, *OF_A_CROWD),
    SAMPLE: ("phases", "copilot_model", "control_percent", *OF_A_CROWD),
    CROWD: (*OF_SAMPLES, "rates_too", "assessors", *(SharingForm.base_fields.keys() - {"order"})),
}


class PlanForm(SizesForm, CrowdForm):
    plan = forms.ChoiceField(
        label=_("Plan"), choices=[(key, name) for key, (name, _summary) in PLANS.items()], initial=EVERYTHING
    )

    training = forms.IntegerField(
        label=_("Items for a training"),
        help_text=_("Raters get feedback on these, and must pass. You can type the known answers later."),
        min_value=0,
        max_value=limits.UNITS_PER_SCENARIO,
        required=False,
    )
    calibration = forms.IntegerField(
        label=_("Items for a calibration"),
        help_text=_("Raters label these, and you improve the codebook before you open the samples."),
        min_value=0,
        max_value=limits.UNITS_PER_SCENARIO,
        required=False,
    )

    consent = WordingField(
        label=_("Consent text"),
        rows=3,
        help_text=_("Optional. Workers must agree to it before they start. You can use Markdown."),
    )

    def offer_plans(self, frame: SamplingFrame, in_file: dict[str, Any], *, compares: bool = False) -> None:
        """A study that `compares` candidates ends with the question whether a model could be the judge."""
        self.ask_for_sizes(frame)
        tests_a_judge = compares or bool(in_file.get("llm_assessors"))
        self.ask_for_crowd(frame.items, in_file.get("distribution"), tests_a_judge=tests_a_judge)
        self.has_order_in_file = "order" in in_file
        if not isinstance(self.fields["consent"].initial, str | dict):
            self.fields["consent"].initial = None
        listed = in_file["phases"] if isinstance(in_file.get("phases"), list) else []
        # A file with samples has its own plan, which the editor of the phases shows.
        self.offers_plans = not any(
            isinstance(one, dict) and one.get("purpose") in Phase.DRAWN for one in listed
        )
        if self.is_bound:
            # A draft from an earlier release has none of these.
            data: Any = self.data.copy()  # type: ignore[attr-defined]
            for name in ("plan", "development", "test", *SIZES):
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
        if self.is_for_crowd:
            self.check_crowd()

    def items_before_samples(self) -> int:
        return sum(self.typed_number(name) or 0 for name in BEFORE_SAMPLES)

    def workers(self) -> int | None:
        """Leaves out the items of training phases, as far as the phases are valid."""
        self.is_valid()
        phases = getattr(self, "cleaned_data", {}).get("phases", ())
        training = sum(one.shape.size or 0 for one in phases if one.shape.purpose == Phase.Purpose.TRAINING)
        self.items_for_crowd = max(0, self.frame.items - training)
        return super().workers()

    @property
    def is_for_crowd(self) -> bool:
        return self.chosen_plan == CROWD

    def crowd_settings(self) -> dict[str, Any]:
        """Returns the keys of the scenario document that the plan "A crowd rates it" sets."""
        data = self.cleaned_data
        # The plan hides the field. A fixed order would give the same items the tired end of every visit.
        order = data["order"] if self.has_order_in_file else Order.RANDOM.value
        return {"distribution": self.pool_distribution(), "order": order, "consent": data["consent"]}

    def phase_shapes(self) -> list[PhaseShape]:
        if self.chosen_plan != SAMPLE:
            return [one.shape for one in self.cleaned_data["phases"]]
        data, purposes = self.cleaned_data, Phase.Purpose

        def shape(purpose: Phase.Purpose, size: int | None, **more: Any) -> PhaseShape:
            given = {"name": str(purpose.label), "size": size, "purpose": purpose.value}
            return parse(PhaseShape, given | more)

        shapes = []
        if data["training"]:
            # It stays locked until the manager has seen to its known answers.
            shapes.append(shape(purposes.TRAINING, data["training"], state="locked"))
        if data["calibration"]:
            shapes.append(
                shape(purposes.WORK, data["calibration"], name=str(_("Calibration")), copilot=False)
            )
        # A calibration changes the codebook, so the samples wait for it.
        state = "locked" if data["calibration"] else "open"
        shapes += [shape(one, data[one.value], state=state) for one in Phase.DRAWN if data[one.value]]
        return [*shapes, shape(purposes.CORPUS, None)]
