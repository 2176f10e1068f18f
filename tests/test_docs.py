"""What the docs show is what the product does."""

import re
import shlex
from pathlib import Path

from scenarios.tasktypes import TASK_TYPES
from tests.conftest import Study
from tests.of_each_type import document, vote
from tests.pages import text_of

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


def test_a_new_type_takes_a_module_a_template_and_a_line(olga, ana, ben, monkeypatch, settings, tmp_path):
    page, module = (DOCS / "task-types.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], module)
    (template := tmp_path / module["Verdict"].template).parent.mkdir(parents=True)
    template.write_text(re.search(r"```html\n(.*?)```", page, re.DOTALL)[1])
    [engine] = settings.TEMPLATES
    settings.TEMPLATES = [engine | {"DIRS": [*engine["DIRS"], tmp_path]}]
    monkeypatch.setitem(TASK_TYPES, "verdict", module["Verdict"])

    study = Study(olga, document("verdict", {}), [ana, ben])
    for person in (ana, ben):
        for item, answer in enumerate(("true", "false")):
            vote(study, person, answer, item)
    assert "Does it hold? 1 False" in text_of(study.page(ana, f"label/{study.items[0]}/"))
    assert study.agreement()["metrics"]["alpha_ordinal"]["value"] == 1
    assert "Does it hold?" in study.page(olga, "settings/").text
