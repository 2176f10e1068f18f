"""Reads several files into the items of one import."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from django.utils.translation import gettext as _

from labeling.importing.item_checks import read_items
from labeling.importing.readers.item_columns import Field
from labeling.importing.readers.item_files import Choices, ItemFile, open_items
from labeling.importing.readers.uploads import faults_prefixed_with
from labeling.importing.unit_limit import check_unit_count
from labeling.names import listed
from scenarios import limits
from scenarios.errors import InvalidInput, Refusal
from scenarios.shapes import Warnings
from scenarios.tasktypes import TaskType


class ItemBatch:
    def __init__(
        self,
        files: Sequence[tuple[str, bytes]],
        choices: Choices,
        task_type: type[TaskType] | None,
        warnings: Warnings,
    ) -> None:
        self.warnings, self.has_several = warnings, len(files) > 1
        # Each file has its own warnings, so that those of a file that is left out are not shown.
        self._opened: list[tuple[ItemFile, Warnings]] = []
        refusals = []
        for name, data in files:
            own: Warnings = set()
            try:
                with faults_prefixed_with(name if self.has_several else ""):
                    self._opened.append((open_items(name, data, choices, task_type, own), own))
            except Refusal as refusal:
                warnings |= own
                refusals.append(refusal)
        if len(refusals) > 1:
            raise type(refusals[0]).of([fault for one in refusals for fault in one.faults])
        if refusals:
            raise refusals[0]
        self.has_transcripts = any(one.is_transcript for one in self.files)
        if self.has_transcripts:
            self._leave_out_other_files()
            self._name_transcripts()
        self._pass_warnings_on()

    @property
    def files(self) -> list[ItemFile]:
        return [one for one, _warnings in self._opened]

    def items(self) -> list[Any]:
        found: list[Any] = []
        ids: set[str] = set()
        for file, own in self._opened:
            with faults_prefixed_with(file.name if self.has_several else ""):
                try:
                    items = file.items(own)
                finally:
                    self.warnings.update(() if file.is_transcript else own)
                found += items if isinstance(items, list) else read_items(items, None, self.warnings)
                check_unit_count(len(found))
                if self.has_several:
                    _add_ids(items, ids)
        return found

    def _leave_out_other_files(self) -> None:
        """Leaves out the notes and lists that lie in a folder of transcripts."""
        if others := [one for one in self.files if one.table and Field.ROLE not in one.columns.values()]:
            words = _("These files were left out, because no speakers were found in them: %(names)s.")
            self.warnings.add(words % {"names": listed([one.name for one in others])})
            left_out = {*map(id, others)}
            self._opened = [(one, own) for one, own in self._opened if id(one) not in left_out]

    def _name_transcripts(self) -> None:
        """A transcript's id is its file's name, with as much of the path as tells it from the others."""
        by_stem = defaultdict(list)
        for file in (one for one in self.files if one.is_transcript):
            by_stem[PurePosixPath(file.name).stem].append(file)
        for stem, files in by_stem.items():
            paths = [PurePosixPath(one.name) for one in files]
            folders = {path.parent for path in paths}
            depths = range(max(len(one.parts) for one in folders) + 1)
            depth = next(n for n in depths if len({one.parts[::-1][:n] for one in folders}) == len(folders))
            in_folder = Counter(path.parent for path in paths)
            for file, path in zip(files, paths, strict=True):
                name = stem if in_folder[path.parent] == 1 else path.name
                item_id = "/".join([*path.parent.parts[::-1][:depth][::-1], name])
                file.json_items[0]["id"] = item_id[-limits.NAME_CHARACTERS :].strip() or "1"
                if in_folder[path.parent] > 1:
                    self.warnings.add(
                        _(
                            "Some files differ only in their suffix. Each is a conversation of its own, "
                            "so check that they are not the same recording."
                        )
                    )

    def _pass_warnings_on(self) -> None:
        """A warning about some of the transcripts names them."""
        names = defaultdict(list)
        for file, own in self._opened:
            for warning in own if file.is_transcript else ():
                names[warning].append(PurePosixPath(file.name).name)
            self.warnings.update(() if file.is_transcript else own)
        for warning, files in names.items():
            self.warnings.add(warning if len(files) == len(self._opened) else f"{warning} ({listed(files)})")


def _add_ids(items: list[Any], taken: set[str]) -> None:
    ids = [str(one["id"]) for one in items if isinstance(one, dict) and "id" in one]
    if same := next((one for one in ids if one in taken), None):
        cause = _(
            "The id “%(id)s” is also used in an earlier file. "
            "Change the ids, or do not import the id column. The id of a transcript is its file’s name."
        )
        raise InvalidInput(cause % {"id": same[:80]}, field="file")
    taken.update(ids)
