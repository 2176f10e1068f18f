"""What the docs show is what the product does."""

import inspect
import json
import pkgutil
import re
import shlex
import textwrap
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class
from django.utils import translation
from django.utils.translation.trans_real import DjangoTranslation
from pydantic import BaseModel

from scenarios.tasktypes import TASK_TYPES, TaskType
from tests.conftest import Study
from tests.of_each_type import document, vote
from tests.pages import text_of
from tests.provider import answering, completion

DOCS = Path(__file__).resolve().parent.parent / "docs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]


def blocks(page, language):
    """Returns a page's code blocks, without the indent that they have in a numbered step."""
    found = re.findall(rf"```{language}\n(.*?) *```", (DOCS / page).read_text(), re.DOTALL)
    return [textwrap.dedent(block) for block in found]


EXAMPLES = {one["type"]: one for one in map(json.loads, blocks("reference/data-formats.md", "json"))}


def test_the_first_study_runs_as_written(manage, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study.json").write_text(blocks("guides/first-study.md", "json")[0])
    scenario_id = None
    for line in re.findall(r"^llars (.*)", "".join(blocks("guides/first-study.md", "sh")), re.MULTILINE):
        out, err = manage(*(scenario_id if word == "1" else word for word in shlex.split(line)))
        assert "Warning" not in err
        if line.startswith("create_scenario"):
            scenario_id = out.strip()
    assert Path("votes.csv").read_text(encoding="utf-8-sig").startswith("scenario_id,")


def test_a_new_type_takes_a_module_a_template_and_a_line(olga, ana, ben, monkeypatch, settings, tmp_path):
    exec(blocks("guides/adding-a-task-type.md", "python")[0], module := {})
    (template := tmp_path / module["Verdict"].template).parent.mkdir(parents=True)
    template.write_text(blocks("guides/adding-a-task-type.md", "html")[0])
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


@pytest.mark.parametrize("type_", sorted(TASK_TYPES.keys() - {"conversation_labeling"}))
def test_each_type_has_an_example_that_a_rater_can_open(type_, olga, ana, manage, write):
    _out, warnings = manage("create_scenario", write(EXAMPLES[type_]), "--owner", "olga")
    assert "Warning" not in warnings
    assert len(Study(olga, EXAMPLES[type_], [ana]).open(ana)["units"]) == 1


@pytest.mark.postgres
def test_the_model_of_the_docs_suggests_and_votes(olga, ana, manage, provider):
    command = blocks("guides/using-a-model.md", "sh")[0].replace("http://127.0.0.1:11434/v1", provider.url)
    provider.reply = lambda _asked: completion({"answer": "yes"})
    assert "answered" in "".join(manage(*shlex.split(command)[1:]))
    provider.reply = answering()
    first, models = (
        json.loads(blocks(page, "json")[0]) for page in ("guides/first-study.md", "guides/using-a-model.md")
    )
    del first["members"]
    study = Study(olga, first | models | {"config": first["config"] | models["config"]}, [ana])
    assert study.run() == ("finished", 2, 0, 2)
    assert len(study.rows(query="raters=llm")) == 2


def test_the_phases_of_the_docs_hold_back_the_main_phase(olga, ana):
    phases = json.loads("{" + blocks("reference/phases.md", "json")[0] + "}")
    study = Study(olga, document("authenticity", {}, count=7) | phases, [ana])
    assert study.get(ana, "/queue")["count"] == 5


def test_the_german_guide_names_the_keys_and_buttons_of_the_english_one():
    english, german = ((DOCS / page).read_text() for page in ("guides/labeling.md", "guides/labeling.de.md"))
    keys = [re.findall(r"`(.)`", page) for page in (english, german)]
    assert sorted(keys[0]) == sorted(keys[1])
    buttons = set(re.findall(r"\*\*([A-Z][^*]*)\*\*", english))
    of_scripts = DjangoTranslation("de", domain="djangojs")
    with translation.override("de"):
        names = {of_scripts.gettext(translation.gettext(name)) for name in buttons}
    assert {name for name in names if f"**{name}**" not in german} == set()


def test_the_example_of_the_python_api_prints_its_alpha(manage, db, capsys):
    for account in (["me", "--researcher"], ["rater1"], ["rater2"]):
        manage("create_account", *account)
    [example] = blocks("reference/python-api.md", "python")
    exec(example, names := {})
    assert capsys.readouterr().out == "1.0\n"
    assert names["warnings"] == set()


def test_every_name_of_the_python_api_imports_and_takes_its_arguments():
    page = "".join(one.read_text() for one in DOCS.glob("reference/python-*.md"))
    tables = re.findall(r"^\| name \| what it is \|\n.*\n((?:\|.*\n)+)", page, re.MULTILINE)
    assert len(tables) == page.count("| name |") > 0
    for row in "".join(tables).splitlines():
        path, arguments = re.match(r"\| `([\w.]+)(?:\((.*?)\))?` \|", row).groups()
        named = pkgutil.resolve_name(path)
        if arguments is not None:
            check_arguments(named, arguments, path)


def check_arguments(named, arguments, path):
    """Checks that the listed arguments exist in that order, and that a call needs no others."""
    signature = inspect.signature(named)
    before_star, _star, after_star = arguments.partition("*, ")
    positional, keywords = re.findall(r"\w+", before_star), re.findall(r"\w+", after_star)
    if isinstance(named, type) and issubclass(named, BaseModel):
        positional, keywords = [], positional
    elif "self" in signature.parameters:
        positional.insert(0, "self")
    assert list(signature.parameters)[: len(positional)] == positional, path
    assert set(keywords) <= set(signature.parameters), path
    signature.bind(*positional, **dict.fromkeys(keywords))


def test_the_python_api_lists_the_attributes_that_a_task_type_must_set():
    page = (DOCS / "reference/python-task-types.md").read_text()
    table = page.split("| attribute | value |")[1].split("\n\n")[0]
    listed = {
        name for row in table.strip().splitlines() for name in re.findall(r"`(\w+)`", row.split("|")[1])
    }
    assert listed == {name for name in TaskType.__annotations__ if not hasattr(TaskType, name)}


def test_the_paths_in_the_architecture_exist():
    paths = re.findall(
        r"`(\w+/[\w/.]*)`",
        "".join((DOCS / f"reference/{name}.md").read_text() for name in ("architecture", "folders", "rules")),
    )
    from_the_root = [path for path in paths if (DOCS.parent / path.split("/")[0]).is_dir()]
    assert from_the_root
    assert [path for path in from_the_root if not (DOCS.parent / path).exists()] == []


def test_the_commands_in_the_docs_exist_and_have_their_options():
    text = "".join(page.read_text() for page in PAGES)
    table = (DOCS / "reference/commands.md").read_text()
    calls = re.findall(r"(?:^ *|`)llars ([a-z_]+)([^`\n]*)", text, re.MULTILINE)
    calls += re.findall(r"^\| `(\w+)([^`]*)`", table, re.MULTILINE)
    assert {"serve", "erase_person"} <= {name for name, _options in calls}
    for name, options in set(calls):
        usage = load_command_class(get_commands()[name], name).create_parser("llars", name).format_help()
        assert set(re.findall(r"--[\w-]+", options)) <= set(re.findall(r"--[\w-]+", usage)), name


def test_the_index_lists_every_page():
    index = (DOCS / "README.md").read_text()
    pages = [page.relative_to(DOCS).as_posix() for page in DOCS.glob("*/*.md")]
    assert [page for page in pages if f"]({page})" not in index] == []


def test_no_page_is_over_1500_words():
    lengths = {page.name: len(page.read_text().split()) for page in PAGES}
    assert {name: words for name, words in lengths.items() if words > 1500} == {}


def test_links_lead_to_a_page_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}
