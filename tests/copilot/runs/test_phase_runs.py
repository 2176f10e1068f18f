import pytest
from django.core.management import CommandError

from copilot.costs import as_money, cost_of
from copilot.held_out import uses_of_test_phase
from copilot.models import Connection, Job, Lease, Run, Version
from copilot.prompts.named import save_prompt
from copilot.runs.batches import Batch
from copilot.runs.recording import record
from labeling.models import Phase, Unit
from scenarios.access import authorise
from scenarios.models import Scenario
from tests.pages import text_of
from tests.provider import answering, completion, with_fields
from tests.studies import conversation

PHASES = [
    {"name": "Pilot", "size": 2},
    {"name": "Dev", "purpose": "development", "size": 3, "seed": 1},
    {"name": "Test", "purpose": "test", "size": 4, "seed": 2},
    {"name": "Rest", "purpose": "corpus"},
]
# A call of the fake provider has 70 input and 9 output tokens, so it costs 0.1.
PRICES = {"price_in": 1300, "price_out": 1000}


@pytest.fixture
def make(add_model, make_study):
    """Makes a study with 2 units in Pilot, 3 in Dev, 4 in Test and 6 in Rest."""
    add_model(**PRICES)
    add_model("llama")
    items = [conversation(f"i{n}", [f"Text {n}."]) for n in range(15)]
    return lambda **fields: make_study(*items, phases=PHASES, **fields)


@pytest.fixture
def study(make):
    return make(llm_assessors=["gpt"])


def start(study, **body):
    response = study.call(study.owner, "POST", "/llm", body)
    assert response.status_code == 200, response.content
    return response.json()


def run(study, **body):
    start(study, **body)
    return study.work()


def phase(name):
    return Phase.objects.get(name=name)


def change_phase(study, name, method="PATCH", **changes):
    response = study.call(study.owner, method, f"/phases/{phase(name).pk}", changes or None)
    assert response.status_code < 300, response.content


def uses():
    return [(one.model, one.prompt) for one in uses_of_test_phase(Scenario.objects.get())]


def test_prompts_and_models_run_on_one_phase_and_no_call_is_repeated(study, olga, provider):
    save_prompt(authorise(olga.user, study.id, None), {"name": "terse", "prompt": "Label {text}"})
    asked = study.get(olga, "/llm/estimate?phase=Dev&prompt=default&prompt=terse&model=gpt&model=llama")
    assert [(one["calls"], one["cost"] is None) for one in asked["results"]] == [(3, False), (3, True)] * 2
    assert (asked["cost"], Version.objects.count()) == (None, 1)

    both = {"prompts": ["default", "terse"], "models": ["gpt", "llama"]}
    assert run(study, phase=phase("Dev").pk, **both) == ("finished", 12, 0, 12)
    assert (study.get(olga)["llm_assessors"], uses()) == (["gpt", "llama"], [])
    assert study.get(olga, "/llm/outputs?prompt=terse&name=llama")["count"] == 3
    assert run(study, phase=["Test", "Rest"], prompts=["terse"], models=["gpt"]) == ("finished", 10, 0, 10)
    assert study.get(olga, "/llm/estimate?prompt=terse&model=gpt")["results"][0]["calls"] == 2
    assert run(study, prompts=["terse"], models=["gpt"]) == ("finished", 15, 0, 15)
    assert (len(provider.asked), max(provider.counts.values()), uses()) == (24, 1, [("gpt", "terse")])
    assert [one["cost"] for one in study.get(olga, "/llm")["runs"]] == [0.3, None, 0.3, None, 0.4, 0.6, 0.2]


def test_bad_requests_start_nothing(study, olga):
    for field, body in [
        ("phase", {"phase": "Nowhere"}),
        ("prompts", {"prompts": ["none"]}),
        ("models", {"models": ["none"]}),
        ("budget", {"budget": -1}),
        ("budget", {"models": ["llama"], "budget": 1}),
        ("budjet", {"budjet": 1}),
    ]:
        response = study.call(olga, "POST", "/llm", body)
        assert (response.status_code, field in response.json()) == (400, True), response.content
    assert (Run.objects.count(), study.get(olga)["llm_assessors"]) == (0, ["gpt"])


@pytest.mark.postgres
def test_a_run_stops_at_its_budget_and_others_take_over_and_hand_back_its_jobs(study, olga, provider):
    assert (start(study, budget=0)["state"], uses()) == ("stopped", [])
    assert run(study, phase="Rest", budget=0.35) == ("stopped", 3, 0, 6)
    assert start(study, phase="Rest", budget=0.35)["runs"][1]["is_at_its_budget"]
    assert run(study, phase="Rest", budget=0.5) == ("stopped", 5, 0, 6)
    start(study)
    # The run on the phase takes its last job back, stops at once, and leaves it to the other.
    start(study, phase="Rest", budget=0.5)
    study.work()
    runs = study.get(olga, "/llm")["runs"]
    assert [(one["state"], one["done"], one["cost"]) for one in runs] == [
        ("finished", 15, 1),
        ("finished", 6, 0.5),
    ]
    assert (len(provider.asked), Job.objects.count(), uses()) == (15, 0, [("gpt", "default")])


def test_workers_cannot_spend_the_same_part_of_a_budget(study):
    run(study, phase="Rest", budget=0.1)
    start(study, phase="Rest", budget=0.4)
    lane = Connection.objects.get(name="gpt").lane
    leases = [Lease.objects.create(lane=lane, process=name, held_until="2999-01-01T00:00Z") for name in "ab"]
    batches = [Batch(lease, is_short=False) for lease in leases]
    for batch in batches:
        batch.refresh(0, [])
    assert [len(batch.ready) for batch in batches] == [3, 0]
    for call in (calls := list(batches[0].ready)):
        call.make()
    record(calls)
    batches[0].ready.clear()
    batches[0].refresh(0, [])
    assert (Run.objects.get().stop_cause, Run.objects.get().group.left) == ("budget", 0)


def test_a_run_with_a_budget_makes_one_call_until_it_knows_what_a_call_costs(study):
    start(study, phase="Rest", budget=100)
    lane = Connection.objects.get(name="gpt").lane
    batch = Batch(Lease.objects.create(lane=lane, held_until="2999-01-01T00:00Z"), is_short=False)
    batch.refresh(0, [])
    [first] = batch.ready
    first.make()
    record([first])
    batch.ready.clear()
    batch.refresh(0, [])
    assert len(batch.ready) > 1


def test_one_budget_covers_all_models_at_the_prices_of_the_time(study, olga, provider):
    Connection.objects.update(**PRICES)
    body = {"phase": "Dev", "models": ["gpt", "llama"]}
    assert run(study, **body, budget=0.4) == ("stopped", 4, 0, 6)
    Connection.objects.update(price_in=2600, price_out=2000)
    start(study, **body, budget=5)
    Connection.objects.update(price_in=None, price_out=None)
    assert (study.work()[0], "no prices" in study.get(olga, "/llm")["message"]) == ("stopped", True)
    Connection.objects.update(price_in=2600, price_out=2000)
    assert (run(study, **body, budget=0.8)[0], study.get(olga, "/llm")["cost"]) == ("finished", 0.8)


def test_unusable_replies_cost_too_and_failures_outlive_their_run(study, olga, provider):
    bad = Unit.objects.filter(item__phase=phase("Test")).first()
    text = bad.text
    provider.reply = lambda asked: completion("No") if text in asked.user else answering()(asked)
    assert run(study, phase="Test") == ("finished", 3, 1, 4)
    assert (run(study, phase=["Test", "Rest"]), len(provider.asked)) == (("finished", 9, 1, 10), 12)
    version = Version.objects.get()
    assert (cost_of(version), cost_of(version, Unit.objects.filter(pk=bad.pk))) == (1.2, 0.3)
    study.change(instructions="Other instructions")
    assert (version.jobs.get(has_failed=True).unit, Run.objects.count()) == (bad, 0)
    assert [study.get(olga, f"/llm/failures{query}")["count"] for query in ("", "?prompt_version=1")] == [
        0,
        1,
    ]


def test_missing_token_counts_are_estimated(study, olga, provider):
    provider.reply = lambda asked: with_fields(answering()(asked), usage=None)
    expected = study.get(olga, "/llm/estimate?phase=Dev")["cost"]
    run(study, phase="Dev")
    state = study.get(olga, "/llm")
    assert (state["cost"], state["cost_is_estimated"]) == (pytest.approx(expected, rel=0.3), True)


def test_the_copilot_is_only_run_where_it_is_on(make, olga, provider):
    study = make(config={"copilot": {"enabled": True, "model": "gpt"}})
    assert study.call(olga, "POST", "/llm", {"phase": "Dev"}).json()["code"] == "no_models"
    start(study)
    change_phase(study, "Pilot", copilot=False)
    assert (study.work(), Job.objects.count()) == (("finished", 0, 0, 0), 0)
    change_phase(study, "Pilot", copilot=True)
    assert study.work() == ("finished", 2, 0, 2)
    # Naming it makes it an assessor, but does not widen the run that is already started.
    assert run(study, phase="Dev", models=["gpt"]) == ("finished", 3, 0, 3)
    change_phase(study, "Test", size=5)
    study.work()
    assert (len(provider.asked), uses()) == (5, [])


def test_jobs_follow_items_to_their_new_phase(study, olga, provider):
    start(study, phase="Rest")
    change_phase(study, "Test", size=6)
    assert (study.work(), uses()) == (("finished", 4, 0, 4), [])
    assert run(study, phase="Test") == ("finished", 6, 0, 6)
    change_phase(study, "Test", size=7)
    assert study.call(olga, "POST", "/items", [conversation("late", ["Late."])]).status_code < 300
    study.work()
    assert (len(provider.asked), max(provider.counts.values())) == (11, 1)


def test_deleting_a_phase_leaves_its_jobs_to_the_run_on_everything(study, provider):
    start(study)
    start(study, phase="Pilot")
    change_phase(study, "Pilot", "DELETE")
    assert (study.work(), Run.objects.count()) == (("finished", 15, 0, 15), 1)


def test_the_command_says_that_it_stopped_at_the_budget(study, manage):
    out, _err = manage("run_llm", study.id, "--phase", "Dev", "--estimate")
    assert (out.startswith("gpt on Dev: 3 calls"), "Expected cost: " in out) == (True, True)
    run(study, phase="Dev", budget=0.1)
    with pytest.raises(CommandError, match=r"budget of 0\.15, and has spent 0\.10\. Repeat"):
        manage("run_llm", study.id, "--phase", phase("Dev").pk, "--model", "gpt", "--budget", "0.15")


def test_the_page_shows_the_cost_first_and_resumes_with_a_higher_budget(study, olga, provider):
    assert "Run prompts and models" in text_of(study.submit(olga, "models/start/"))
    page = study.page(olga, f"models/runs/new/?phase={phase('Rest').pk}")
    assert [(one.phase.name, one.calls) for one in page.context["estimates"]] == [("Test", 4), ("Rest", 6)]
    fields = {"phase": phase("Dev").pk, "prompt": "default", "model": "gpt", "start": "", "budget": "0.2"}
    stale = study.submit(olga, "models/runs/new/", **fields, shown=page.context["shown"])
    assert ("your choice has changed" in text_of(stale), Run.objects.count()) == (True, 0)
    for _click in range(2):
        study.submit(olga, "models/runs/new/", **fields, shown=stale.context["shown"])
    study.work()
    assert "Cost so far: 0.20. Budget: 0.20." in text_of(study.page(olga, "models/"))
    again = study.page(olga, f"models/runs/new/?group={Run.objects.get().group_id}")
    assert (again.context["form"]["budget"].value(), again.context["spent"]) == ("0.2", pytest.approx(0.2))


def test_add_model_takes_prices(manage, olga, provider):
    arguments = ("add_model", "gpt", "--base-url", provider.url, "--model", "m", "--price-out", "0.6")
    with pytest.raises(CommandError, match="price_in"):
        manage(*arguments, "--price-in", "nan")
    manage(*arguments, "--price-in", "0.15")
    [row] = olga.client.get("/api/v1/models").json()["results"]
    assert (row["price_in"], row["price_out"]) == (0.15, 0.6)


def test_small_amounts_keep_two_digits():
    assert [*map(as_money, (0, 0.00001234, 0.05, 0.0999, 1234.5))] == [
        "0.00",
        "0.000012",
        "0.05",
        "0.10",
        "1,234.50",
    ]
