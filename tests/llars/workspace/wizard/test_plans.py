import json

import pytest

from labeling.models import Draft, Phase
from llars.workspace.plan.sizes import DEVELOPMENT, TEST, SamplingFrame
from tests.evaluation.helpers import texts
from tests.llars.workspace.wizard.test_steps import Researcher
from tests.pages import soup, text_of

FORTY = "id,text\n" + "\n".join(f"{n},Text {n}" for n in range(40))


@pytest.mark.parametrize(
    ("frame", "sizes"),
    [
        (SamplingFrame(50_000, 50_000, 50_000), (150, 400)),
        (SamplingFrame(40, 40, 40), (6, 14)),
        (SamplingFrame(2_000, 80_000, 2_000), (8, 30)),
        (SamplingFrame(20_000, 20_000, 500), (320, 1_200)),
        (SamplingFrame(3, 3, 1), (1, 1)),
        (SamplingFrame(0, 0, 0), (150, 400)),
    ],
)
def test_the_proposed_sizes_follow_the_units_and_clusters(frame, sizes):
    assert (frame.proposal(DEVELOPMENT), frame.proposal(TEST)) == sizes


def test_the_plan_with_samples_sets_up_the_phases_and_the_models(olga, ana, ben, add_model):
    add_model()
    wizard = Researcher(olga, FORTY).go("type", "task", "team")
    assert [wizard.fields()[name] for name in ("plan", "development", "test")] == [
        ["everything"],
        ["6"],
        ["14"],
    ]
    assert "about 20 decisions per rater" in text_of(wizard.page, "#outcome")
    wizard.go("summary", plan="sample", test=34)
    assert (wizard.step, "fewer than 40 items" in text_of(wizard.page, ".errorlist")) == ("team", True)
    team = {"assessors": "ana, ben", "distribution": "overlap", "llm_assessors": "gpt", "test": 24}
    typed = wizard.client.post(
        wizard.page.request["PATH_INFO"], wizard.fields() | team, HTTP_HX_REQUEST="true"
    )
    assert "about 20 decisions per rater . A model labels the other 10 items" in text_of(typed, "p")
    # What the plan hides does not count.
    wizard.go("summary", **team, copilot_model="gpt", control_percent="", **{"phases-size": "many"})
    assert text_of(wizard.page, ".big") == "≈ 20"
    assert text_of(wizard.page, "#plan") == "People label a sample, a model the rest"
    created = wizard.create()
    assert [(one.purpose, one.items.count()) for one in Phase.objects.all()] == [
        ("development", 6),
        ("test", 24),
        ("corpus", 10),
    ]
    assert (created["llm_assessors"], created["config"].get("copilot")) == (["gpt"], None)


def test_a_draft_without_a_plan_opens_and_sizes_count_only_with_samples(olga):
    wizard = Researcher(olga, FORTY).go("type", "task", "team").go("summary", test="none")
    assert (wizard.step, text_of(wizard.page, ".big"), text_of(wizard.page, "#plan")) == ("summary", "40", "")
    draft = Draft.objects.get()
    for name in ("plan", "development", "test"):
        del draft.typed["team"][name]
    draft.save()
    assert [wizard.go("team").fields()[name] for name in ("plan", "test")] == [["everything"], ["14"]]
    assert not wizard.go("summary").create().get("phases")


def test_a_file_with_samples_keeps_its_own_plan(olga):
    phases = [{"name": "Mine", "purpose": "test", "size": 3, "seed": 7}]
    wizard = Researcher(olga, json.dumps(texts(10) | {"phases": phases})).go("type", "task", "team")
    assert "plan" not in wizard.fields()
    assert text_of(wizard.go("summary").page, ".big") == "3"
    wizard.create()
    assert list(Phase.objects.values_list("purpose", "seed")) == [("test", 7), ("corpus", None)]


def test_checks_are_in_no_phase_and_in_nobodys_share(olga):
    rows = [f"{n},Text {n},{'ab'[n % 2]},{'yes' * (n < 3)}" for n in range(10)]
    wizard = Researcher(olga, "\n".join(["id,text,ground_truth,check", *rows])).go("type", "task", "team")
    assert soup(wizard.page).select_one(".phase-editor")["data-items"] == "7"
    assert text_of(wizard.go("summary").page, ".big") == "7"


def test_columns_of_known_scores_become_the_dimensions_and_a_wrong_score_is_named(olga):
    table = "id,text,ground_truth.fluency,ground_truth.depth\na,One,4,2\nb,Two,9,1\nc,Three,,"
    wizard = Researcher(olga, table).go("type", "task")
    assert "Item “b”: the ground truth is not valid" in text_of(wizard.page)
    assert "Item “b”: the ground truth is not valid" in text_of(wizard.go("team", "summary").page)
    assert [one["id"] for one in wizard.create()["config"]["dimensions"]] == ["fluency", "depth"]


def test_a_training_and_a_calibration_come_before_the_samples(olga):
    wizard = Researcher(olga, FORTY).go("type", "task", "team")
    wizard.go("summary", plan="sample", training=2, calibration=3, test=29)
    assert "fewer than 35 items" in text_of(wizard.page, ".errorlist")
    wizard.go("summary", test=10)
    assert text_of(wizard.page, ".big") == "21"
    wizard.create()
    assert [(one.purpose, one.state, one.items.count()) for one in Phase.objects.all()] == [
        ("training", "locked", 2),
        ("work", "open", 3),
        ("development", "locked", 6),
        ("test", "locked", 10),
        ("corpus", "locked", 19),
    ]
