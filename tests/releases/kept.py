"""What each release left: a data folder, its backup, its answers, its public names and unfinished work."""

import gzip
import json
import re
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging.version import Version

from evaluation.stats.figure import Reason
from evaluation.tables.reasons import REASONS

HERE = Path(__file__).resolve().parent
TABLES = ("votes", "matrix", "blocks", "gold", "history")
# Messages that a release sent and that have been reworded since. They must still give the same reason.
REWORDED = {
    "No variation: on the units that they share, all raters always chose the same label, "
    "so agreement cannot be told from chance.": REASONS[Reason.NO_VARIATION],
    "It takes only the units that every rater rated, and there are fewer than two.": REASONS[
        Reason.TOO_FEW_COMPLETE
    ],
}


class Release:
    def __init__(self, name, parent=HERE):
        self.name, self.folder = name, parent / name
        self.data, self.backup = self.folder / "data.zip", self.folder / "backup.zip"
        self.notes = self.folder / "answers.json.gz"
        self.names = self.folder / "names.json.gz"
        # The data folder with work under way, and what a test needs to finish that work.
        self.unfinished, self.unfinished_notes = (
            self.folder / "unfinished.zip",
            self.folder / "unfinished.json",
        )

    def read_names(self):
        return json.loads(gzip.decompress(self.names.read_bytes()))

    def read_notes(self):
        return json.loads(gzip.decompress(self.notes.read_bytes()))

    def unpack_into(self, site, *, unfinished=False):
        with ZipFile(self.unfinished if unfinished else self.data) as archive:
            archive.extractall(site.folder / "data")

    def check_answers_of(self, site):
        notes = self.read_notes()
        site.keys |= notes["keys"]
        for name, answers in notes["answers"].items():
            for path, then in answers.items():
                assert_holds(site.call(name, "GET", path), then, path)


def releases():
    names = (path.parent.name for path in HERE.glob("*/backup.zip"))
    return [Release(name) for name in sorted(names, key=Version)]


def assert_holds(now, then, place):
    """A later version may add fields to a reply, and must not change the others."""
    if isinstance(then, dict) and isinstance(now, dict):
        assert then.keys() <= now.keys(), place
        for key in then:
            assert_holds(now[key], then[key], f"{place} {key}")
    elif isinstance(then, list) and isinstance(now, list):
        assert len(now) == len(then), place
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{place} {number}")
    elif then is None and re.search(r"table=gold \d+ text$", place):
        # The first release left this column empty for whole items.
        assert now is None or isinstance(now, str), place
    elif isinstance(then, str):
        assert now == REWORDED.get(then, then), place
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then), place
