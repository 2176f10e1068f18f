"""What the docs show is what the product does."""

import re
import shlex
from pathlib import Path

from evaluation.exports import TABLES

DOCS = Path(__file__).resolve().parent.parent / "docs"


def test_the_first_study_runs_as_written(manage, tmp_path, monkeypatch):
    page = (DOCS / "first-study.md").read_text()
    monkeypatch.chdir(tmp_path)
    Path("study.json").write_text(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    scenario_id = None
    for line in re.findall(r"^llars (.*)", page, re.MULTILINE):
        out, err = manage(*(scenario_id if word == "1" else word for word in shlex.split(line)))
        assert "Warning" not in err
        if line.startswith("create_scenario"):
            scenario_id = out.strip()
    assert Path("votes.csv").read_text(encoding="utf-8-sig").startswith("scenario_id,")


def test_the_documented_columns_are_the_exported_ones():
    page = " ".join((DOCS / "data-formats.md").read_text().split())
    assert [name for name, (columns, _rows) in TABLES.items() if ", ".join(columns) not in page] == []
