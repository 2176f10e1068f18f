"""Merges and retires labels, and undoes that. No vote is changed."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from pydantic import BaseModel, ConfigDict, Field

from labeling.codebook.changes import change_codebook, codebook_of, consequences_of_edit, entry_in, lists_of
from labeling.codebook.editing import name_of
from labeling.models import Message
from scenarios import limits
from scenarios.access import Access
from scenarios.db.search import fold
from scenarios.errors import Conflict, InvalidInput
from scenarios.models import Scenario
from scenarios.shapes import Name
from scenarios.tasktypes.base import Config
from scenarios.tasktypes.codebook_shapes import CodebookLabel


class LabelMerge(BaseModel):
    """The ids of the labels to merge, and of the label that they are counted as."""

    model_config = ConfigDict(extra="forbid")

    labels: Annotated[list[Name], Field(min_length=1, max_length=limits.LABELS)]
    into: Name


def label_in(scenario: Scenario, label_id: str) -> CodebookLabel:
    entry_in(lists_of(scenario)["labels"], label_id)
    return codebook_of(scenario).labels[label_id]


def merge_labels(access: Access, merge: LabelMerge) -> Scenario:
    return change_codebook(access, partial(apply_merge, merge))


def apply_merge(merge: LabelMerge, lists: Config) -> None:
    target = entry_in(lists["labels"], merge.into)
    if merge.into in merge.labels:
        raise InvalidInput(_("A label cannot be merged into itself. Choose another label."), field="into")
    check_not_merged(target)
    for label in (entry_in(lists["labels"], id_) for id_ in merge.labels):
        if label.get("merged_into") != merge.into:
            check_not_merged(label)
        if label["flag"] != target["flag"]:
            raise InvalidInput(_("A flag can only be merged with another flag."), field="into")
        label["merged_into"] = merge.into
    check_one_is_left(lists)


def check_not_merged(label: Config) -> None:
    if label.get("merged_into"):
        cause = _("“%(name)s” is already merged into another label. Undo that merge first.")
        raise Conflict(cause % {"name": name_of(label)}, code="merged")


def check_one_is_left(lists: Config) -> None:
    if all(one.get("retired") or one.get("merged_into") or one["flag"] for one in lists["labels"]):
        raise Conflict(_("Raters would have no label left to choose. Add a label first."), code="last_label")


def undo_merge(access: Access, label_id: str) -> Scenario:
    """A label that was retired before its merge stays retired."""
    return change_codebook(access, partial(apply_unmerge, label_id))


def apply_unmerge(label_id: str, lists: Config) -> None:
    entry_in(lists["labels"], label_id).pop("merged_into", None)


def set_retired(access: Access, label_id: str, *, retired: bool) -> Scenario:
    return change_codebook(access, partial(apply_retire if retired else apply_restore, label_id))


def apply_retire(label_id: str, lists: Config) -> None:
    check_not_merged(label := entry_in(lists["labels"], label_id))
    label["retired"] = True
    check_one_is_left(lists)


def apply_restore(label_id: str, lists: Config) -> None:
    check_not_merged(label := entry_in(lists["labels"], label_id))
    label["retired"] = False


def warnings_of(scenario: Scenario, edit: Callable[[Config], object]) -> list[str]:
    """Returns what to know before saving the edit, such as model votes that it outdates. Saves nothing."""
    return [*consequences_of_edit(scenario, edit), *_speakers_left_without_labels(scenario, edit)]


def labeled_roles(scenario: Scenario) -> QuerySet[Message, str]:
    messages = Message.objects.filter(item__scenario=scenario, labelable=True)
    return messages.order_by("role").values_list("role", flat=True).distinct()


def _speakers_left_without_labels(scenario: Scenario, edit: Callable[[Config], object]) -> Iterator[str]:
    before = codebook_of(scenario)
    if not (scenario.task.has_spans and any(label.speakers for label in before.labels.values())):
        return
    edit(lists := lists_of(scenario))
    after = type(scenario.task)(scenario.config | lists).codebook or before
    roles = labeled_roles(scenario)
    if left := [role for role in roles if before.has_label_for(role) and not after.has_label_for(role)]:
        words = _("No label is left for these speakers, so raters cannot label their spans: %(speakers)s.")
        yield words % {"speakers": ", ".join(left[: limits.SPEAKERS_PER_LABEL])}


def merge_warnings(scenario: Scenario, merge: LabelMerge) -> list[str]:
    of_any_edit, warnings = warnings_of(scenario, partial(apply_merge, merge)), []
    labels = codebook_of(scenario).labels
    target = labels[merge.into]
    split = scenario.label_splits.labels()
    for label in (labels[id_] for id_ in dict.fromkeys(merge.labels)):
        names = {"name": label.name, "target": target.name, "speakers": ", ".join(target.speakers)}
        fits = label.speakers and {*map(fold, label.speakers)} <= {*map(fold, target.speakers)}
        if target.speakers and not fits:
            words = _(
                "“%(target)s” applies only to: %(speakers)s. “%(name)s” also applies to other speakers. "
                "Their votes will count as “%(target)s”, but raters cannot choose it for them."
            )
            warnings.append(words % names)
        if label.examples or target.counter_examples:
            words = _(
                "Raters and new prompts will get only the examples and counter-examples of “%(target)s”. "
                "Check that these also fit “%(name)s”."
            )
            warnings.append(words % names)
        if label.id in split:
            warnings.append(_("The units of “%(name)s” will no longer be sent back to raters.") % names)
    if target.id in split:
        words = _("“%(name)s” has been split, so the units of the merged labels will be sent back too.")
        warnings.append(words % {"name": target.name})
    elif target.retired:
        warnings.append(_("“%(name)s” is retired, so raters cannot choose it.") % {"name": target.name})
    return warnings + of_any_edit
