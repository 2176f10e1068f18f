"""The forms of the wizard's steps."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from copilot.forms import CopilotForm, model_choices
from labeling.codebook.changes import lists_in
from labeling.phases.editor import PhasesField, has_scales
from llars.workspace import inviting
from llars.workspace.form_parts import ConfigForm, SharingForm
from llars.workspace.plan.sizes import SamplingFrame, share_of_a_rater
from llars.workspace.wizard.plans import SAMPLE, PlanForm
from scenarios import limits
from scenarios.access import User
from scenarios.errors import InvalidInput, Refusal
from scenarios.models import EvaluationRole, ManagerRole
from scenarios.pages import add_refusal
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.codebook_shapes import CodebookLabel
from scenarios.tasktypes.dimensions import Candidates
from scenarios.tasktypes.entry_editor import EntriesField
from scenarios.tasktypes.labels import Label
from scenarios.tasktypes.names import check_names
from scenarios.team import Roles

# One text field for each role. A person can have one evaluation role and one manager role.
BOXES = {
    "assessors": ("evaluation_role", EvaluationRole.ASSESSOR, _("Raters")),
    "editors": ("manager_role", ManagerRole.EDITOR, _("Editors, who manage the scenario with you")),
    "viewers": ("manager_role", ManagerRole.VIEWER, _("Viewers, who read and export the results")),
    "readers": ("evaluation_role", EvaluationRole.VIEWER, _("Evaluation viewers, who read the items only")),
    "owners": ("manager_role", ManagerRole.OWNER, _("Other owners")),
}


def labels_with_more(task: TaskType) -> list[CodebookLabel]:
    """Returns the labels that have a group, speakers, examples or anything else that the form lacks."""
    labels = task.codebook.labels.values() if task.codebook else ()
    return [label for label in labels if label.model_dump().keys() - Label.model_fields.keys()]


class TaskStepForm(ConfigForm):
    def __init__(self, typed: Any, start: TaskType, items: Sequence[tuple[str, Candidates]]) -> None:
        super().__init__(typed)
        self.configure(start)
        self.items, self.result = items, start
        # Nothing is stored yet, so ids can still be changed, and every name must be distinct. But what the
        # form has no input for, such as a label's group, is found by the id.
        fixed = frozenset(label.id for label in labels_with_more(start))
        for field in self.lists().values():
            field.widget.fixed_ids, field.named_before = fixed, []

    def config(self) -> dict[str, Any]:
        return (lists_in(self.task.codebook) if self.task.codebook else {}) | super().config()

    def lists(self) -> dict[str, EntriesField]:
        return {name: field for name, field in self.fields.items() if isinstance(field, EntriesField)}

    def clean(self) -> None:
        if not self.errors:
            self.check_config(self.config())
        if self.errors:
            return
        try:
            task = type(self.task)(self.config())
            check_names(task.config)
            self.result = task
        except Refusal as refusal:
            add_refusal(self, refusal)

    def unsuited(self) -> str | None:
        for item_id, candidates in self.items:
            for cause in self.result.faults_of_candidates(candidates):
                return _("Item “%(id)s”") % {"id": item_id} + f": {cause}"
        return None


class TeamStepForm(SharingForm, CopilotForm, PlanForm):
    rates_too = forms.BooleanField(label=_("Add me as an assessor"), required=False, initial=True)

    def __init__(
        self,
        typed: Any,
        owner: User,
        settings: dict[str, Any],
        task: TaskType,
        items: int,
        frame: SamplingFrame | None = None,
    ) -> None:
        super().__init__(typed)
        frame = frame or SamplingFrame(items=items, units=items, clusters=items)
        self.owner = owner
        self.people: dict[str, dict[str, str]] = {}
        self.fields["llm_assessors"] = forms.MultipleChoiceField(
            label=_("LLM assessors"),
            choices=model_choices(user=owner),
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )
        if task.takes_copilot:
            self.offer_copilot(task.copilot, user=owner)
        self.show(settings)
        self.fields["phases"] = PhasesField(
            settings.get("phases"), items=items, has_copilot=task.takes_copilot, has_scales=has_scales(task)
        )
        self.offer_plans(frame, settings, compares=task.has_candidates)
        listed = settings["members"] if isinstance(settings.get("members"), list) else []
        members = [one for one in listed if isinstance(one, dict)]
        for name, (axis, role, label) in BOXES.items():
            named = [
                str(one.get("username")) for one in members if one.get(axis, getattr(Roles(), axis)) == role
            ]
            self.fields[name] = forms.CharField(
                label=label,
                required=False,
                max_length=100_000,
                initial=", ".join(one for one in named if one != owner.get_username()),
                widget=forms.Textarea(
                    {"rows": 2 if name == "assessors" else 1, "autocapitalize": "none", "spellcheck": "false"}
                ),
            )
        self.fields["assessors"].help_text = _(
            "User names or e-mail addresses, separated by commas. You can also invite people later."
        )

    def other_boxes(self) -> list[forms.BoundField]:
        return [self[name] for name in BOXES if name != "assessors"]

    def has_others(self) -> bool:
        return any(box.value() for box in self.other_boxes())

    def _raters(self) -> int:
        self.is_valid()
        return sum(one.get("evaluation_role") == EvaluationRole.ASSESSOR for one in self.people.values())

    def raters_of_an_item(self) -> int | None:
        """Returns None while the number is missing, or if people rate only a sample."""
        if self.chosen_plan == SAMPLE or not self.offers_plans:
            return None
        if self.is_for_crowd:
            return self.typed_number("crowd_raters")
        if self["distribution"].value() in ("overlap", "pool"):
            return self.typed_number("raters_per_item")
        # The form of a page that was just opened is unbound, so it has not counted the people.
        listed = len(inviting.people_in(self["assessors"].value() or "")) + bool(self["rates_too"].value())
        return (self._raters() if self.is_bound else listed) or None

    def share_of_each(self, items: int) -> float:
        raters = self._raters()
        if self["distribution"].value() == "pool" and items:
            return min(1, (self.typed_number("items_per_rater") or items) / items)
        per_item = self.typed_number("raters_per_item") if self["distribution"].value() == "overlap" else None
        return share_of_a_rater(raters, per_item, self.typed_number("common_items") or 0, items)

    def clean(self) -> None:
        self.check_plan()
        for box, (axis, role, _label) in BOXES.items():
            for person in inviting.people_in(self.cleaned_data.get(box, ""))[
                : limits.INVITATIONS_AT_ONCE + 1
            ]:
                try:
                    name = inviting.checked(person)
                    roles = self.people.setdefault(name.lower() if inviting.is_address(name) else name, {})
                    if roles.setdefault(axis, role) != role:
                        raise InvalidInput(
                            _(
                                "%(name)s is also entered for another role and cannot have both roles. "
                                "Remove one of the entries."
                            )
                            % {"name": name}
                        )
                except InvalidInput as refusal:
                    self.add_error(box, refusal.message)
        if len(self.people) > limits.INVITATIONS_AT_ONCE:
            self.add_error(
                "assessors",
                _("Enter between 1 and %(limit)d people.") % {"limit": limits.INVITATIONS_AT_ONCE},
            )
        if self.cleaned_data.get("rates_too"):
            self.people.setdefault(self.owner.get_username(), {})["evaluation_role"] = EvaluationRole.ASSESSOR

    def roles(self) -> dict[str, Roles]:
        return {
            name: Roles.model_validate({"evaluation_role": "none"} | roles)
            for name, roles in self.people.items()
        }
