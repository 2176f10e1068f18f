import pytest

from copilot.prompts.named import choose
from copilot.runs.control import start_run, start_trial
from labeling.assignment.progress import overall_progress, progress_by_rater
from labeling.models import Phase
from scenarios.access import authorise
from scenarios.models import Scenario
from scenarios.tasktypes.prompting import Prompting
from tests.conftest import Study
from tests.evaluation.helpers import texts, words
from tests.pages import soup, text_of, texts_of


def counts():
    return [(phase.purpose, phase.items.count()) for phase in Phase.objects.all()]


def label(study, person, purpose, value="Q"):
    for item in Phase.objects.get(purpose=purpose).items.all():
        study.label(person, [value], study.items.index(item.pk))


def next_step(study, person=None):
    """Returns the step's name, what it waits for, and its button."""
    page = soup(study.page(person or study.owner))
    button = page.select_one("#next-step-button")
    return words(page.select_one("#plan [aria-current] a")), words(page.select_one("#next-step p")), button


@pytest.mark.postgres
def test_a_running_study_adds_the_plan_after_a_preview_and_draws_more_later(olga, ana):
    study = Study(olga, texts(20), [ana])
    study.label(ana, "Q")
    assert not soup(study.page(olga)).select("#plan, #to-plan, #late-items")
    assert all(soup(study.page(olga, path)).select("#to-plan a") for path in ("settings/", "models/"))
    preview = study.page(olga, "plan/?development=2&test=8")
    assert "1 item already has people’s votes" in text_of(preview, "#consequences")
    assert "about 10 decisions per rater" in text_of(preview, "#effort")
    assert "fewer than 20 items" in text_of(
        study.submit(olga, "plan/", development=10, test=10), ".errorlist"
    )
    for _double_click in range(2):
        study.submit(olga, "plan/", development=0, test=10, seed=1234)
    assert (counts(), len(study.rows())) == ([("test", 10), ("corpus", 10)], 1)
    assert texts_of(study.page(olga, "plan/"), "#samples tbody tr")[0] == "Test sample 10 10 1234"

    late = [{"id": f"late{n}", "content": "Text"} for n in range(4)]
    assert study.call(olga, "POST", "/items", {"items": late}).status_code in (200, 201)
    for path in ("", "data/", "plan/"):
        assert "4 items came after the draw" in text_of(study.page(olga, path), "#late-items")
    assert not soup(study.submit(olga, "plan/", late="")).select("#late-items")
    assert counts() == [("test", 12), ("corpus", 12)]
    assert "already has 12 items" in text_of(study.submit(olga, "plan/", size=12), ".errorlist")
    assert "now has 15 items" in text_of(study.submit(olga, "plan/", size=15), "body")


def test_the_preview_counts_only_the_items_that_the_phases_give_up(olga, ana):
    study = Study(olga, texts(20) | {"phases": [{"name": "Pilot", "size": 4}, {"name": "Main"}]}, [ana])
    study.label(ana, "Q", 4)
    preview = study.page(olga, "plan/?development=2&test=3")
    assert "5 items stay in their present phases" in text_of(preview, "#consequences")
    assert "the other 10 items" in text_of(preview, "#effort")
    study.submit(olga, "plan/", development=2, test=3)
    assert counts() == [("work", 4), ("work", 1), ("development", 2), ("test", 3), ("corpus", 10)]


def test_the_overview_leads_from_the_draw_to_the_findings(olga, ana, ben, add_model):
    phases = [
        {"name": "Dev", "purpose": "development", "size": 1},
        {"name": "Test", "purpose": "test", "size": 2, "state": "locked"},
    ]
    study = Study(olga, texts(6) | {"phases": phases}, [ana, ben])
    ids = dict(Phase.objects.values_list("purpose", "pk"))

    def press(step, text):
        name, _waits, button = next_step(study)
        assert (name, words(button)) == (step, text)
        assert olga.browser().get(button["href"]).status_code == 200
        return button["href"]

    def run(purpose):
        assert study.call(olga, "POST", "/llm", {"phase": ids[purpose]}).status_code == 200
        assert words(next_step(study)[2]) == "Show the run"
        study.work()

    label(study, ana, "development")
    assert next_step(study)[1].endswith("Waiting for ben (1 unit).")
    label(study, ben, "development", "R")
    press("People label the development sample", "Adjudicate")
    unit = Phase.objects.get(name="Dev").items.get().units.get()
    study.call(olga, "PUT", f"/units/{unit.pk}/gold", {"value": "Q"})
    press("Compare prompts", "Add a model")
    add_model()
    study.change(llm_assessors=["gpt"])
    press("Compare prompts", "Run on the development sample")
    run("development")
    press("Choose a prompt and a model", "Show the comparison")
    choose(authorise(olga.user, study.id, None), "default", "gpt")
    opening = next_step(study)[2].parent
    olga.browser().post(opening["action"], {"state": opening.select_one("[name=state]")["value"]})
    for person in (ana, ben):
        label(study, person, "test")
    assert press(*["Score on the test sample"] * 2).endswith(f"?phase={ids['test']}&prompt=default&model=gpt")
    run("test")
    press(*["Label the corpus"] * 2)
    run("corpus")
    press("Findings", "Show the findings")
    assert [one["data-state"] for one in soup(study.page(olga)).select("#plan li")] == ["done"] * 7 + ["next"]


def test_a_choice_skips_what_prepared_it_and_a_viewer_gets_no_button_for_editors(olga, ben, add_model):
    phases = [{"name": name, "purpose": name, "size": 1} for name in ("development", "test")]
    add_model()
    study = Study(olga, texts(4) | {"phases": phases}, [])
    study.join(ben, manager_role="viewer", evaluation_role="none")
    choose(authorise(olga.user, study.id, None), "default", "gpt")
    states = [one["data-state"] for one in soup(study.page(olga)).select("#plan li")]
    assert states[:5] == ["done", "skipped", "skipped", "done", "next"]
    assert (words(next_step(study)[2]), next_step(study, ben)[2]) == ("Invite raters", None)


def test_a_trial_and_a_run_at_its_budget_do_not_finish_the_comparison(olga, ana, ben, add_model):
    phases = [{"name": name, "purpose": name, "size": 2} for name in ("development", "test")]
    add_model(price_in=1000, price_out=1000)
    study = Study(olga, texts(6) | {"phases": phases, "llm_assessors": ["gpt"]}, [ana, ben])
    label(study, ana, "development")
    assert texts_of(study.page(olga), "#other-step-button") == ["Go on without waiting"]
    label(study, ben, "development")
    start_trial(Scenario.objects.get(), "gpt", Prompting())
    study.work()
    assert words(next_step(study)[2]) == "Run on the development sample"

    choice = {"phase": Phase.objects.get(name="development").pk, "prompt": "default", "model": "gpt"}
    study.submit(olga, "models/runs/new/", **choice, budget=0, start="")
    assert words(next_step(study)[2]) == "Raise the budget"
    unchanged = study.submit(olga, "models/runs/new/", **choice, budget=0, start="")
    assert "Enter a larger one" in text_of(unchanged, ".errorlist")
    study.submit(olga, "models/runs/new/", **choice, budget=100, start="")
    study.work()
    assert words(next_step(study)[2]) == "Show the comparison"


def test_only_a_model_that_has_begun_the_corpus_must_finish_it(olga, ana, add_model):
    phases = [{"name": name, "purpose": name, "size": 1} for name in ("development", "test")]
    for name in ("gpt", "tried"):
        add_model(name)
    study = Study(olga, texts(5) | {"phases": phases, "llm_assessors": ["gpt", "tried"]}, [ana])
    scenario = Scenario.objects.get()
    for purpose in ("development", "test"):
        label(study, ana, purpose)

    def after_a_run(purpose, *models):
        start_run(scenario, phase=Phase.objects.get(purpose=purpose), models=models)
        study.work()
        counts = {one.rater.name: (one.done, one.total) for one in progress_by_rater([scenario])}
        return counts["gpt"], counts["tried"], overall_progress([scenario])[scenario.pk].is_complete

    assert after_a_run("development", "gpt", "tried") == ((1, 1), (1, 1), False)
    assert after_a_run("corpus", "gpt") == ((4, 5), (1, 1), False)
    assert after_a_run("test", "gpt") == ((5, 5), (1, 1), True)


def test_the_overview_asks_only_once_for_known_answers(olga):
    phases = [
        {"name": "Training", "purpose": "training", "size": 1, "state": "locked"},
        {"name": "Test", "purpose": "test", "size": 1, "state": "locked"},
    ]
    page = soup(Study(olga, texts(3) | {"phases": phases}, []).page(olga))
    assert words(page.select_one("#next-step-button")) == "Add the known answers"
    assert not page.select("main .notice")


def test_the_overview_leads_through_a_training_and_a_calibration(olga, ana, ben):
    phases = [
        {"name": "Training", "purpose": "training", "size": 1, "state": "locked"},
        {"name": "Calibration", "size": 1},
        {"name": "Test", "purpose": "test", "size": 1, "state": "locked"},
    ]
    study = Study(olga, texts(4, ground_truth="QQQQ") | {"phases": phases}, [ana, ben])

    def submit(button, text):
        assert words(button) == text
        olga.browser().post(
            button.parent["action"], {"state": button.parent.select_one("[name=state]")["value"]}
        )

    submit(next_step(study)[2], "Open the phase")
    label(study, ana, "training")
    assert next_step(study)[1].endswith("Waiting for ben to pass the training.")
    label(study, ben, "training")
    label(study, ana, "work")
    assert next_step(study)[1] == "Next: Calibration Waiting for ben (1 unit)."
    label(study, ben, "work", "R")
    assert soup(olga.browser().get(next_step(study)[2]["href"])).select("#to-next-step")
    study.call(olga, "PUT", f"/units/{study.units(1)[0]}/gold", {"value": "Q"})
    assert words(next_step(study)[2]) == "Open the codebook"
    submit(soup(study.page(olga)).select_one("#other-step-button"), "Close the phase")
    name, _waits, button = next_step(study)
    assert (name, words(button)) == ("People label the test sample", "Open the sample")


@pytest.mark.postgres
def test_a_sample_that_is_too_small_for_a_group_says_so_before_it_is_labeled(olga, ana):
    facts = [{"kind": "rare" if n < 2 else "usual", "all": "alike"} for n in range(14)]
    phases = [{"name": "Test", "purpose": "test", "size": 3}]
    study = Study(olga, texts(14, metadata=facts) | {"phases": phases}, [ana])
    usual = sum(one.metadata["kind"] == "usual" for one in Phase.objects.get(name="Test").items.all())
    warning = f"needs 10 items or clusters in the test sample. These have fewer: usual ({usual})."
    assert next_step(study)[1].endswith(warning)
    page = olga.browser().get(soup(study.page(olga)).select_one("#other-step-button")["href"])
    assert warning in text_of(page, "#grow")
    page = study.submit(olga, "plan/", size=soup(page).select_one("[name=size]")["value"])
    assert "To compare by" not in text_of(page, "main") + next_step(study)[1]
