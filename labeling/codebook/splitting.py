"""Splits a label: retires it, adds new labels, and sends its units back to their raters."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

from django.db.models import Count
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from labeling.codebook.changes import change_codebook, entry_in
from labeling.codebook.editing import Edit, free_id
from labeling.codebook.merging import check_not_merged, check_one_is_left
from labeling.codebook.sent_back import counted_as, has_any_of
from labeling.models import LabelSplit, Phase, Vote
from scenarios import limits
from scenarios.access import Access, lock_scenario
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict, InvalidInput
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.shapes import Name, Wording, in_language
from scenarios.tasktypes.base import Config

REASON_CHARACTERS = 1000
INHERITED = ("group", "speakers", "flag")


class NewLabel(BaseModel):
    """It gets the group and the speakers of the split label. Without an id, one is made from its name."""

    model_config = ConfigDict(extra="forbid")

    id: Name | None = None
    label: Wording
    description: Wording | None = None


class SplitPlan(BaseModel):
    """`new_labels` may be empty if the label is already retired. Raters see the `reason`."""

    model_config = ConfigDict(extra="forbid")

    label: Name
    new_labels: Annotated[list[NewLabel], Field(max_length=limits.LABELS)] = []
    reason: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=REASON_CHARACTERS)
    ]


def split_label(access: Access, plan: SplitPlan) -> LabelSplit:
    access.require(Can.EDIT)
    with write_transaction():
        before = lock_scenario(access.scenario)
        if before.label_splits.filter(label=plan.label).exists():
            raise Conflict(_("This label has already been split."), code="already_split")
        after = change_codebook(access, partial(apply_split, plan))
        known = {label.id for label in before.task.config.labels}
        new_ids = [label.id for label in after.task.config.labels if label.id not in known]
        return after.label_splits.create(label=plan.label, new_labels=new_ids, reason=plan.reason)


def apply_split(plan: SplitPlan, lists: Config) -> None:
    old = entry_in(lists["labels"], plan.label)
    check_not_merged(old)
    if not (plan.new_labels or old.get("retired")):
        raise InvalidInput(_("Name at least one new label."), field="new_labels")
    old["retired"] = True
    taken = {label["id"] for label in lists["labels"]}
    for id_ in filter(None, (new.id for new in plan.new_labels)):
        if id_ in taken:
            cause = _("Another label already has the id “%(id)s”. Choose a different one.")
            raise InvalidInput(cause % {"id": id_}, field="new_labels")
        taken.add(id_)
    inherited = {key: old[key] for key in INHERITED if key in old}
    previous = plan.label
    for new in plan.new_labels:
        if not (name := in_language(new.label).strip()):
            raise InvalidInput(_("Each new label needs a name."), field="new_labels")
        taken.add(id_ := new.id or free_id(name, taken))
        lists["labels"].append(new.model_dump(exclude_none=True) | inherited | {"id": id_})
        Edit.of(lists, "label", id_).place(old.get("group"), ("label", previous), after=True)
        previous = id_
    check_one_is_left(lists)


def withdraw_split(access: Access, label_id: str) -> None:
    """Stops sending the label's units back. The labels and all decisions stay as they are."""
    access.require(Can.EDIT)
    with write_transaction():
        lock_scenario(access.scenario).label_splits.filter(label=label_id).delete()


def follow_codebook(scenario: Scenario) -> None:
    """Ends the splits of labels that have been brought back, merged or removed."""
    if codebook := scenario.task.codebook:
        retired = [one.id for one in codebook.labels.values() if one.retired and not one.merged_into]
        scenario.label_splits.exclude(label__in=retired).delete()


@dataclass
class Remaining:
    """The votes that have a label, by whether their raters can decide again."""

    # By the name of the assessor.
    waiting: Counter[str] = field(default_factory=Counter)
    # Assessors' votes in closed and locked phases, which wait once the phase is open.
    in_closed_phases: int = 0
    # The votes of imported raters, and of people who are no longer assessors.
    of_other_people: int = 0
    of_models: int = 0


def remaining_votes(scenario: Scenario, label_id: str) -> Remaining:
    raters = {rater.pk: rater for rater in scenario.raters.counted().filter(is_superseded=False)}
    votes = Vote.objects.done().filter(has_any_of(counted_as(scenario, label_id)), rater__in=raters)
    remaining = Remaining()
    for pk, state, number in votes.values_list("rater", "unit__item__phase__state").annotate(Count("pk")):
        if raters[pk].is_model:
            remaining.of_models += number
        elif not raters[pk].has_work:
            remaining.of_other_people += number
        elif state not in (None, Phase.State.OPEN):
            remaining.in_closed_phases += number
        else:
            remaining.waiting[raters[pk].name] += number
    return remaining
