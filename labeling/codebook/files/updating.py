"""Applies a table's entries to the lists of labels and groups. It needs no stored scenario."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from typing import Any

from django.utils.translation import gettext as _
from pydantic import ValidationError

from labeling.codebook.files.cells import key_of, tidy
from labeling.codebook.files.columns import PARTS
from labeling.codebook.files.rows import FileEntry, row_fault
from labeling.names import numbered
from scenarios import limits
from scenarios.errors import Fault, InvalidInput
from scenarios.shapes import cause_of
from scenarios.tasktypes.base import Config
from scenarios.tasktypes.codebook_shapes import CodebookLabel, Group

EVERYONE = {"all", "both", "any", "everyone", "alle", "beide", "*"}


def texts_of(wording: str | dict[str, str] | None) -> dict[str, str]:
    """Returns a wording by language. A plain text counts as English."""
    return dict(wording) if isinstance(wording, dict) else {"en": wording or ""}


class Update:
    def __init__(self, lists: Config, speakers: Collection[str], *, clear_empty: bool) -> None:
        self.labels = {one["id"]: one for one in deepcopy(lists["labels"])}
        self.groups = {one["id"]: one for one in deepcopy(lists["groups"])}
        self.speakers = {key_of(name): name for name in speakers}
        self.clear_empty = clear_empty
        # The ids that the table names, with the first row that does.
        self.named_labels: dict[str, int] = {}
        self.named_groups: dict[str, int] = {}
        # The empty cells for which the codebook has a value.
        self.empty_cells = 0
        # The entries whose text changes, while their German text stays.
        self.untranslated: set[str] = set()
        self.faults: list[Fault] = []
        # Maps a parent and a name to a group. A renamed or moved group is also found by its former path.
        self._places: dict[tuple[str | None, str], str] = {}
        self._group_ids = {key_of(id_): id_ for id_ in self.groups}
        for group in self.groups.values():
            self._remember(group)

    def apply(self, entries: Sequence[FileEntry]) -> None:
        self._apply_groups([entry for entry in entries if entry.is_group])
        labels = [entry for entry in entries if not entry.is_group]
        groups = [self._group_at(entry.path or [], entry.row) for entry in labels]
        for entry, group, id_ in zip(labels, groups, self._ids_of(labels, groups), strict=True):
            label = self.labels.setdefault(id_, {"id": id_})
            self.named_labels[id_] = entry.row
            if entry.path is not None:
                self._set(label, "group", group)
            self._set_values(label, entry, CodebookLabel)
        if self.faults:
            raise InvalidInput.of(self.faults)

    def lacking(self, used: Collection[str]) -> list[str]:
        """Returns the labels that the table lacks, and that neither a vote nor a merge needs."""
        needed = set()
        for id_ in (*used, *self.named_labels):
            while id_ in self.labels and id_ not in needed:
                needed.add(id_)
                id_ = self.labels[id_].get("merged_into") or ""
        return [id_ for id_ in self.labels if id_ not in needed]

    def remove(self, ids: Collection[str]) -> None:
        """Removes these labels, and the groups that are then empty and that the table lacks."""
        self.labels = {id_: label for id_, label in self.labels.items() if id_ not in ids}
        needed = set()
        for id_ in (*self.named_groups, *(label.get("group") for label in self.labels.values())):
            while id_ and id_ not in needed:
                needed.add(id_)
                id_ = self.groups[id_].get("parent")
        self.groups = {id_: group for id_, group in self.groups.items() if id_ in needed}

    def lists(self, *, in_file_order: bool) -> Config:
        def ordered(entries: dict[str, Config], rows: dict[str, int]) -> list[Config]:
            ids = sorted(entries, key=lambda id_: rows.get(id_, float("inf"))) if in_file_order else entries
            return [entries[id_] for id_ in ids]

        return {
            "labels": ordered(self.labels, self.named_labels),
            "groups": ordered(self.groups, self.named_groups),
        }

    def _apply_groups(self, entries: list[FileEntry]) -> None:
        """A row may name its parent by the id of a later row, so that parent is applied first."""
        waiting = sorted(entries, key=lambda entry: len(entry.path or ()))
        while waiting:
            ids = {key_of(name) for one in waiting if len(one.path or ()) == 1 for name in (one.id, one.name)}
            ready = (one for one in waiting if not one.path or key_of(one.path[0]) not in ids)
            entry = next(ready, waiting[0])
            waiting = [one for one in waiting if one is not entry]
            self._apply_group(entry)

    def _apply_group(self, entry: FileEntry) -> None:
        parent = self._group_at(entry.path or [], entry.row)
        namesake = self._places.get((parent, key_of(entry.name)))
        id_ = entry.id if entry.id in self.groups else namesake or entry.id
        id_ = id_ or self._group_at([*(entry.path or ()), entry.name], entry.row) or ""
        group = self.groups.setdefault(id_, {"id": id_})
        self.named_groups[id_] = entry.row
        self._group_ids[key_of(entry.id or id_)] = id_
        if entry.path is not None:
            self._set(group, "parent", parent)
        self._set_values(group, entry, Group)
        self._remember(group)

    def _remember(self, group: Config) -> None:
        names = [name for name in texts_of(group.get("label")).values() if name] or [group["id"]]
        self._places |= {(group.get("parent"), key_of(name)): group["id"] for name in names}

    def _group_at(self, path: list[str], row: int) -> str | None:
        """Returns the id of the last group of the path, and adds the groups that are missing."""
        if len(path) > limits.GROUP_LEVELS:
            cause = _("The path has more than %(limit)d levels of groups.") % {"limit": limits.GROUP_LEVELS}
            raise InvalidInput.of([row_fault(row, cause)])
        parent = None
        for depth, name in enumerate(path, start=1):
            id_ = self._places.get((parent, key_of(name)))
            by_id = self._group_ids.get(key_of(name))
            if not id_ and by_id and parent in (None, self.groups[by_id].get("parent")):
                id_ = by_id
            if not id_:
                id_ = _free_id(" > ".join(path[:depth]), self.groups)
                self.groups[id_] = {"id": id_, "label": name, "parent": parent}
                self._remember(self.groups[id_])
            self.named_groups.setdefault(parent := id_, row)
        return parent

    def _ids_of(self, entries: list[FileEntry], groups: list[str | None]) -> Iterator[str]:
        """In a table without ids, a stored label is found by its name."""
        given = Counter(key_of(entry.name) for entry in entries)
        by_name: dict[str, list[Config]] = {}
        for label in self.labels.values():
            for key in {key_of(name) for name in (label["id"], *texts_of(label.get("label")).values())}:
                by_name.setdefault(key, []).append(label)
        for entry, group in zip(entries, groups, strict=True):
            key = key_of(entry.name)
            found = [one for one in by_name.get(key, ()) if one["id"] not in self.named_labels]
            if len(found) > 1 or given[key] > 1:
                found = [one for one in found if one.get("group") == group]
            if entry.id or found:
                yield entry.id or found[0]["id"]
            else:
                path = entry.path or () if given[key] > 1 else ()
                yield _free_id(" > ".join([*path, " ".join(entry.name.split())]), self.labels)

    def _set_values(self, target: Config, entry: FileEntry, shape: type[CodebookLabel | Group]) -> None:
        for part, value in entry.values.items():
            key, _underscore, language = part.partition("_")
            if key in ("label", "description"):
                self._set_text(target, key, language or "en", value, has_german=f"{key}_de" in entry.values)
            elif part == "speakers" and shape is CodebookLabel and value:
                self._set_speakers(target, value)
            elif part in shape.model_fields:
                self._set(target, part, value)
        try:
            shape.model_validate(target)
        except ValidationError as error:
            for details in error.errors():
                name = PARTS.get(str(details["loc"][0]), details["loc"][0])
                self.faults.append(row_fault(entry.row, f"“{name}” {cause_of(details)}."))

    def _set(self, target: Config, key: str, value: Any) -> None:
        if value or value is False:
            target[key] = value
        elif target.get(key):
            self.empty_cells += 1
            if self.clear_empty:
                del target[key]

    def _set_text(self, target: Config, key: str, language: str, text: str, *, has_german: bool) -> None:
        texts = texts_of(target.get(key))
        if text == tidy(texts.get(language, "")):
            return
        if text and language == "en" and texts.get("de") and not has_german:
            # A German sheet has the German texts in its main columns. They must not replace the English ones.
            if text == tidy(texts["de"]):
                return
            self.untranslated.add(target["id"])
        self._set(texts, language, text)
        texts = {code: words for code, words in texts.items() if words}
        target[key] = texts if texts.keys() - {"en"} else texts.get("en", "" if key == "label" else None)

    def _set_speakers(self, label: Config, names: list[str]) -> None:
        keys = {key_of(name): name for name in names}
        if keys.keys() == {*map(key_of, label.get("speakers", ()))}:
            return
        is_for_all = bool(keys.keys() & (EVERYONE - self.speakers.keys()))
        label["speakers"] = [] if is_for_all else [self.speakers.get(key, name) for key, name in keys.items()]


def _free_id(wanted: str, taken: Collection[str]) -> str:
    return next(id_ for id_ in numbered(wanted[: limits.NAME_CHARACTERS - 10]) if id_ not in taken)
