import ast
import gettext
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import polib
import pytest

ROOT = Path(__file__).resolve().parent.parent
CATALOGUES = "*/locale/de/LC_MESSAGES/*.po"


@pytest.mark.parametrize("path", sorted(ROOT.glob(CATALOGUES)), ids=lambda path: str(path.relative_to(ROOT)))
def test_the_compiled_catalogue_is_up_to_date(path):
    with path.with_suffix(".mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    for entry in polib.pofile(path):
        if entry.msgid_plural:
            assert compiled.ngettext(entry.msgid, entry.msgid_plural, 2) == entry.msgstr_plural[1]
        elif entry.msgctxt:
            assert compiled.pgettext(entry.msgctxt, entry.msgid) == entry.msgstr
        else:
            assert compiled.gettext(entry.msgid) == entry.msgstr


@pytest.mark.skipif(not shutil.which("xgettext") and not os.environ.get("CI"), reason="needs GNU gettext")
def test_every_string_has_its_german(tmp_path):
    for folder in ("llars", "scenarios", "labeling", "copilot", "evaluation", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "manage.py", tmp_path)
    for domain in ("django", "djangojs"):
        command = [sys.executable, "manage.py", "makemessages", "-l", "de", "-d", domain, "--no-obsolete"]
        subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"DJANGO_SETTINGS_MODULE": "llars.settings"}, check=True
        )
    entries = [entry for path in tmp_path.glob(CATALOGUES) for entry in polib.pofile(path)]
    assert all(entry.occurrences for entry in entries)
    assert [entry.msgid for entry in entries if not entry.translated()] == []


def test_no_string_hides_from_gettext_inside_an_f_string():
    hidden = [
        f"{path.relative_to(ROOT)}:{call.lineno}"
        for folder in ("llars", "scenarios", "labeling", "copilot", "evaluation")
        for path in (ROOT / folder).rglob("*.py")
        for text in ast.walk(ast.parse(path.read_text()))
        if isinstance(text, ast.JoinedStr)
        for call in ast.walk(text)
        if isinstance(call, ast.Call) and re.fullmatch(r"_|n?gettext(_lazy)?", ast.unparse(call.func))
    ]
    assert hidden == []


def test_a_string_has_one_german_in_all_catalogues():
    """Django merges them, and the first app's wins. Where the meanings differ, give the string a context."""
    germans = defaultdict(set)
    for path in ROOT.glob(CATALOGUES):
        for entry in polib.pofile(path).translated_entries():
            germans[entry.msgctxt, entry.msgid].add(entry.msgstr or entry.msgstr_plural[0])
            if entry.msgid_plural:
                germans[entry.msgctxt, entry.msgid, "plural"].add(entry.msgstr_plural[1])
    assert {key: found for key, found in germans.items() if len(found) > 1} == {}
