"""A plain study shows nothing of the larger plans until someone asks, and a study that uses them does."""

import re

import pytest

from tests.conftest import Study
from tests.evaluation.helpers import texts
from tests.llars.workspace.wizard.test_steps import Researcher
from tests.pages import soup

EXTRAS = re.compile(
    r"\b(?:pool|prompt|sample(?! data)|corpus|crowd|prolific|generat|train|checks|consent|findings)\w*", re.I
)
TABS = ("", "data/", "codebook/", "team/", "models/", "settings/", "evaluation/", "evaluation/export/")
TEXTS = "id,text\n1,I cannot sleep.\n2,My boss shouts."
TALKS = "conversation,speaker,text\nc1,Client,I cannot sleep.\nc1,Counsellor,Since when?"


def extras_on(response, but="template"):
    """Returns the extras that a page names, other than in a fold, its title, or a closed drop-down list."""
    assert response.status_code == 200
    page = soup(response).main
    for hidden in page.select(f"details:not([open]), [hidden], dialog, option:not([selected]), {but}"):
        hidden.extract()
    return {word.lower() for word in EXTRAS.findall(page.get_text(" "))}


@pytest.mark.parametrize("table", [TEXTS, TALKS], ids=["texts", "conversations"])
def test_a_plain_study_shows_no_extras(table, olga, ana, add_model):
    add_model()
    assert not extras_on(olga.browser().get("/scenarios/new/"))
    wizard = Researcher(olga, table)
    assert not extras_on(wizard.page)
    for step in ("type", "task", "team"):
        # The Team step offers the three plans, and the style sheet hides the fields of those not chosen.
        plans = ".types:has([name=plan]), .for-other-plans, .for-sample, template"
        assert not extras_on(wizard.go(step).page, but=plans), step
    assert not extras_on(wizard.go("summary", assessors="ana").page)
    study = Study(olga, wizard.create(), [ana])
    study.label(ana, [study.get(olga)["config"]["labels"][0]["id"]])
    assert {tab: found for tab in TABS if (found := extras_on(study.page(olga, tab)))} == {}


@pytest.mark.parametrize(
    "setting",
    [
        {"distribution": {"mode": "pool", "raters_per_item": 2, "items_per_rater": 2}},
        {"phases": [{"name": "First"}]},
        {"checks": {"every": 5}},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_what_a_study_uses_is_not_folded(setting, olga):
    study = Study(olga, texts(3) | setting, [])
    assert soup(study.page(olga, "settings/")).select("#more[open]")
    assert "findings" in extras_on(study.page(olga, "evaluation/"))


def test_a_fold_is_open_at_its_page_its_choice_and_its_error(olga):
    study = Study(olga, texts(3), [])
    assert soup(study.page(olga, "evaluation/raters/")).select("#more-topics[open] [aria-current]")
    wizard = Researcher(olga, TEXTS).go("type", "task", "team")
    assert soup(wizard.go("summary", distribution="overlap").go("team").page).select("#more[open]")
    assert soup(wizard.go("summary", distribution="all", common_items="many").page).select("#more[open]")
