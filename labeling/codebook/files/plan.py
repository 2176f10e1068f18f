"""Works out what a table would make of a codebook, for the preview and for the import."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.functional import cached_property
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling.codebook.changes import lists_in
from labeling.codebook.files.columns import PARTS, CodebookChoices
from labeling.codebook.files.rows import EXAMPLES, FileEntry
from labeling.codebook.files.updating import Update
from labeling.codebook.files.writing import cells_of
from labeling.names import listed
from scenarios import limits
from scenarios.db.search import fold
from scenarios.digests import digest_of
from scenarios.errors import InvalidInput
from scenarios.shapes import Warnings
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.base import Config
from scenarios.tasktypes.codebook import Codebook
from scenarios.tasktypes.codebook_shapes import CodebookLabel, Group
from scenarios.tasktypes.names import check_names


class Change(NamedTuple):
    entry: CodebookLabel | Group
    part: str
    old: str
    new: str


@dataclass
class Plan:
    before: Codebook
    after: Codebook
    task: TaskType
    # The stored labels that the table lacks: those that can be removed, and those that votes need.
    unused: list[CodebookLabel]
    needed: list[CodebookLabel]
    empty_cells: int

    @cached_property
    def changes(self) -> list[Change]:
        """The changed values of the entries that exist before and after."""
        groups = [(old, self.after.groups.get(id_)) for id_, old in self.before.groups.items()]
        labels = [(old, self.after.labels.get(id_)) for id_, old in self.before.labels.items()]
        pairs: list[tuple[CodebookLabel | Group, CodebookLabel | Group | None]] = [*groups, *labels]
        return [change for old, new in pairs if new and old != new for change in self._changes_of(old, new)]

    def _changes_of(self, old: CodebookLabel | Group, new: CodebookLabel | Group) -> Iterator[Change]:
        before, after = cells_of(old, self.before), cells_of(new, self.after)
        words = {"yes": _("Yes"), "": _("No")}
        for part in before | after:
            texts = before.get(part, ""), after.get(part, "")
            if texts[0] != texts[1]:
                shown = [words[text] for text in texts] if part in ("flag", "retired") else texts
                yield Change(new, str(PARTS.get(part, part)), *shown)

    @cached_property
    def added(self) -> set[str]:
        return self.after.labels.keys() - self.before.labels.keys()

    @cached_property
    def changed(self) -> set[str]:
        return {change.entry.id for change in self.changes if isinstance(change.entry, CodebookLabel)}

    @property
    def is_reordered(self) -> bool:
        kept = [id_ for id_ in self.before.labels if id_ in self.after.labels]
        return kept != [id_ for id_ in self.after.labels if id_ in self.before.labels]

    def counts(self) -> dict[str, int]:
        return {
            "created": len(self.added),
            "changed": len(self.changed),
            "unchanged": len(self.after.labels) - len(self.added) - len(self.changed),
            "removed": len(self.before.labels.keys() - self.after.labels.keys()),
            "groups": len(self.after.groups),
        }

    @property
    def lists(self) -> Config:
        return lists_in(self.after)

    @property
    def digest(self) -> str:
        """Changes with the outcome, so that a page can tell whether its preview is still true."""
        return digest_of(lists_in(self.before), self.lists)


def plan_for(
    task: TaskType,
    before: Codebook,
    entries: Sequence[FileEntry],
    choices: CodebookChoices,
    warnings: Warnings,
    *,
    speakers: Collection[str],
    used: Collection[str] = (),
) -> Plan:
    """`speakers` has the roles whose spans are labeled, and `used` the ids of the labels with votes."""
    update = Update(lists_in(before), speakers, clear_empty=choices.clear_empty)
    update.apply(entries)
    unused = update.lacking(used)
    needed = [id_ for id_ in before.labels if id_ not in update.named_labels and id_ not in unused]
    if choices.remove_unused:
        update.remove(unused)
    if (size := max(len(update.labels), len(update.groups))) > limits.LABELS:
        cause = _(
            "With this table, the codebook would have %(count)d labels or groups, but the limit is "
            "%(limit)d. Shorten the table, or remove the labels that it lacks."
        )
        raise InvalidInput(cause % {"count": size, "limit": limits.LABELS}, field="file")
    # The order decides the raters' keys, so it stays once they have started.
    is_whole = all(id_ in update.named_labels or one.get("flag") for id_, one in update.labels.items())
    try:
        new = type(task)(task.config_for_raters() | update.lists(in_file_order=is_whole and not used))
    except InvalidInput as refusal:
        cause = _("With this table, the codebook would not be valid: %(cause)s")
        raise InvalidInput(cause % {"cause": refusal}, field="file") from refusal
    check_names(new.config, task.config)
    warnings.update(speaker_warnings(new, speakers))
    warnings.update(_doubts(update, before))
    return Plan(
        before,
        Codebook(new.config.labels, new.config.groups),
        new,
        [before.labels[id_] for id_ in unused],
        [before.labels[id_] for id_ in needed],
        update.empty_cells,
    )


def _doubts(update: Update, before: Codebook) -> Iterator[str]:
    if update.empty_cells and not update.clear_empty:
        yield ngettext(
            "%(count)d cell is empty where the codebook has a value. That value stays.",
            "%(count)d cells are empty where the codebook has a value. Those values stay.",
            update.empty_cells,
        ) % {"count": update.empty_cells}
    lacking = {fold(id_) for id_ in before.labels.keys() - update.named_labels.keys() if id_ in update.labels}
    if ids := [id_ for id_ in update.named_labels.keys() - before.labels.keys() if fold(id_) in lacking]:
        words = _("These codes are new, but differ from stored ones only in upper and lower case: %(ids)s.")
        yield words % {"ids": listed(sorted(ids))}
    if losing := [
        label.name
        for id_, label in before.labels.items()
        for part in EXAMPLES
        if id_ in update.labels and {*getattr(label, part)} - {*update.labels[id_].get(part, ())}
    ]:
        words = _("These labels lose examples that are not in the file: %(names)s.")
        yield words % {"names": listed(sorted({*losing}))}
    if update.untranslated:
        words = _("These entries get a new text, but keep their German one, which the file lacks: %(ids)s.")
        yield words % {"ids": listed(sorted(update.untranslated))}


def speaker_warnings(task: TaskType, speakers: Collection[str]) -> Iterator[str]:
    if not (codebook := task.codebook):
        return
    named = {fold(name): name for label in codebook.offered() for name in label.speakers}
    if named and not task.has_spans:
        yield _("The labels’ speakers have no effect here, because raters label whole items.")
    if not (named and speakers and task.has_spans):
        return
    known = {*map(fold, speakers)}
    if unknown := [name for key, name in named.items() if key not in known]:
        yield _(
            "No item has spans of these speakers: %(unknown)s. "
            "A label that is only for them cannot be chosen. The speakers with spans are: %(known)s."
        ) % {"unknown": listed(sorted(unknown)), "known": listed(sorted(speakers))}
    if left := [name for name in speakers if not codebook.has_label_for(name)]:
        yield _("No label is left for these speakers, so raters cannot label their spans: %(speakers)s.") % {
            "speakers": listed(sorted(left))
        }
