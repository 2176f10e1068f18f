"""The pages on which cases are uploaded, prompts are written and answers are generated."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from copilot.models import Case, GeneratedAnswer, Generation, Job, Lease
from copilot.runs.leases import lease_those_with_work
from labeling.models import Item, Unit
from scenarios.models import Scenario
from tests.conftest import Study
from tests.crowd import COMPLETION_URL
from tests.generation import cases, generating, work, writing
from tests.provider import completion

PAGE = "models/generation/"
TWO_PROMPTS = {"prompts-id": ["plain", ""], "prompts-name": ["plain", ""], "models": ["gpt", "llama"]}
TWO_PROMPTS["prompts-text"] = ["Answer {text}", "On {meta.topic}:\r\n{text}"]


@pytest.fixture(autouse=True)
def models(add_model, provider):
    provider.reply = writing
    for name in ("gpt", "llama"):
        add_model(name, price_in=100, price_out=100)


@pytest.fixture
def study(olga):
    return Study(olga, generating(), [])


def upload(study, table):
    file = SimpleUploadedFile("cases.csv", table.encode())
    preview = study.submit(study.owner, f"{PAGE}cases/upload/", file=file)
    return preview, preview.request["PATH_INFO"].partition(f"/{study.id}/")[2]


def generate(study, **fields):
    study.submit(study.owner, f"{PAGE}start/", **fields)
    return work(study.id)


def next_step(study):
    step = study.page(study.owner).context["generation"]["next_step"]
    return step.name, step.pending.button.text


def test_the_overview_leads_from_no_cases_to_the_leaderboard(olga, provider):
    study = Study(olga, generating(models=[], prompts=[], cases=[], items=[]), [])
    assert next_step(study) == ("Generate", "Add cases")
    assert "awaits-generation" in study.page(olga, "data/").text
    _preview, path = upload(study, "id;summary;article\nq1;It is short.;Rain fell all day long.")
    study.submit(olga, path, **{"import": ""})
    assert "already been imported" in study.submit(olga, path, **{"import": ""}).text
    assert [(one.text, one.metadata) for one in Case.objects.all()] == [
        ("Rain fell all day long.", {"summary": "It is short."})
    ]
    assert next_step(study) == ("Generate", "Choose prompts and models")
    study.submit(olga, PAGE, models=["gpt", "llama"], **{"prompts-text": "Summarise {text}"})
    assert next_step(study) == ("Generate", "Generate answers")
    assert provider.asked == []
    generate(study)
    assert next_step(study) == ("Rate", "Invite raters")
    study.submit(olga, "rate/")
    assert next_step(study) == ("Rate", "Rate the answers")
    assert study.put(olga, Unit.objects.get().pk, value="tie").status_code == 200
    assert next_step(study) == ("Leaderboard", "Show the leaderboard")
    browser = olga.browser()
    for step, then in (("leaderboard", "Add a model"), ("no-judge", "Create the report")):
        browser.post(f"/scenarios/{study.id}/crowd/step/", {"step": step})
        assert (
            browser.get(f"/scenarios/{study.id}/").context["generation"]["next_step"].pending.button.text
            == then
        )


@pytest.mark.exhaustive
def test_a_crowds_steps_stand_between_generating_and_the_leaderboard(study, olga):
    study.call(olga, "POST", "/links", {"crowd": {"completion_url": COMPLETION_URL}})
    assert "crowd-preview" not in study.page(olga).text
    generate(study)
    overview = study.page(olga)
    names = [step.name for step in overview.context["generation"]["steps"]]
    assert (names[0], names[-4:]) == ("Generate", ["Approve", "Leaderboard", "Model as judge", "Report"])
    assert overview.text.count('next-step-button"') == 1
    assert "crowd-preview" in overview.text


@pytest.mark.exhaustive
def test_a_preview_refuses_cases_that_lack_a_prompts_metadata(olga):
    study = Study(olga, generating(prompts=[{"name": "a", "text": "{meta.topic} {text}"}]), [])
    _preview, path = upload(study, "id,question\nq1,Why is that?")
    assert "has no such metadata" in study.submit(olga, path, **{"import": ""}).text
    assert Case.objects.count() == 3


def test_a_tried_case_is_shown_by_system_and_the_start_gives_what_the_page_said(study, olga, provider):
    study.submit(olga, PAGE, **TWO_PROMPTS, **{"try": ""})
    assert work(study.id).items == 0
    page = study.page(olga, PAGE)
    assert [one.system.name for one in page.context["trial"]["outcomes"] if one.answer.text in page.text] == [
        "gpt / plain",
        "gpt / Prompt 1",
        "llama / plain",
        "llama / Prompt 1",
    ]
    assert "On topic 1:\nquestion 1" in [one.user for one in provider.asked]
    assert (page.context["outlook"].calls, page.context["outlook"].item_count) == (8, 18)
    choice = {"pairs": "balanced", "pairs_per_case": 2}
    assert (
        study.page(olga, f"{PAGE}progress/?pairs=balanced&pairs_per_case=2").context["outlook"].item_count
        == 6
    )
    status = generate(study, **choice, shown=page.context["outlook"].fingerprint)
    assert (len(provider.asked), status.items) == (12, 6)


def test_the_cost_of_the_pairs_counts_the_invited_raters(study, olga, ana):
    study.submit(olga, PAGE, **TWO_PROMPTS)
    before = study.page(olga, PAGE).context["outlook"].pairs.raters or 0
    study.call(olga, "POST", "/members", {"username": ana.name, "evaluation_role": "assessor"})
    assert study.page(olga, PAGE).context["outlook"].pairs.raters == before + 1


def test_a_stopped_page_follows_the_calls_in_flight(study, olga):
    study.submit(olga, f"{PAGE}start/")
    list(lease_those_with_work())
    Job.objects.update(lease=Lease.objects.first())
    assert "every 2s" in study.submit(olga, f"{PAGE}stop/").text
    Lease.objects.all().delete()
    work(study.id)
    assert "every 2s" not in study.page(olga, PAGE).text


@pytest.mark.postgres
def test_the_pages_call_a_generated_pair_and_its_case_what_they_are(olga):
    study = Study(olga, generating(config={"pairs": "all"}, items=cases(1)), [])
    generate(study)
    assert Unit.objects.get().item.reference["label"]["en"] == "Input"
    assert "Which one is better?" in study.page(olga).text
    assert [one.excerpt for one in study.page(olga, "data/").context["items"]] == ["question 1"]
    assert "All pairs of the systems in each case" in study.call(olga, "GET", "/report?format=md").text
    assert Scenario.objects.get().task.dimensions()[0].categories[0].name == "First of the pair"


def test_a_start_from_an_outdated_page_sends_nothing(study, olga):
    shown = study.page(olga, PAGE).context["outlook"].fingerprint
    study.submit(olga, PAGE, **TWO_PROMPTS)
    assert "Nothing was started" in study.submit(olga, f"{PAGE}start/", shown=shown).text
    assert not Job.objects.exists()


@pytest.mark.exhaustive
def test_a_run_at_its_budget_resumes_only_with_a_larger_one(study, olga):
    assert generate(study, budget="0.01").is_at_its_budget
    assert next_step(study) == ("Generate", "Raise the budget")
    assert "Enter a larger one" in study.submit(olga, f"{PAGE}start/", budget="0.01").text
    assert generate(study, budget="1").state == "finished"


def test_failures_are_listed_with_their_cause_and_retried(study, olga, provider):
    provider.reply = lambda asked: completion("It beg", "length") if "2" in asked.user else writing(asked)
    generate(study)
    page = study.page(olga, PAGE).text
    assert page.count(Job.objects.first().message) == 2
    assert re.findall(r'primary"[^>]*>(?:<svg.*?</svg>)?([\w ]+)', page, re.DOTALL) == ["Retry failed calls"]
    assert [row[0].external_id for row in study.page(olga, f"{PAGE}cases/?show=failed").context["rows"]] == [
        "c2"
    ]
    provider.reply = writing
    assert generate(study).items == 3


def test_calls_that_no_worker_takes_are_reported_after_a_few_looks(study, olga):
    assert "llars generate" not in study.submit(olga, f"{PAGE}start/").text
    assert f"llars generate {study.id}" in study.page(olga, f"{PAGE}progress/?looks=4").text
    study.submit(olga, f"{PAGE}stop/")
    assert work(study.id).done == 0


@pytest.mark.exhaustive
def test_a_change_that_sets_answers_aside_needs_confirming(olga):
    study = Study(olga, generating(prompts=[{"name": "plain", "text": "Answer\n{text}\n"}]), [])
    generate(study)
    typed = {"prompts-id": "plain", "prompts-name": "plain", "prompts-text": "Answer\r\n{text}\r\n"}
    typed |= {
        "models": ["gpt", "llama"],
        "fingerprint": study.page(olga, PAGE).context["set_up"]["fingerprint"].value(),
    }
    assert "Saved." in study.submit(olga, PAGE, **typed).text
    Item.objects.filter(pk=Item.objects.first().pk).update(is_check=True)
    warned = study.submit(olga, PAGE, **typed, temperature="1")
    assert "training items (0) and checks (1)" in warned.text
    assert "takes the answers of gpt, llama out" in warned.text
    assert Scenario.objects.get().items.count() == 3
    typed["fingerprint"] = warned.context["set_up"]["fingerprint"].value()
    study.submit(olga, PAGE, **typed, temperature="1")
    assert Generation.objects.get().settings["temperature"] == 1


def test_answers_are_folded_for_a_manager_who_rates_and_stay_text(olga, provider):
    study = Study(olga, generating(items=cases(2)), [])
    provider.reply = lambda asked: completion("<b>Bold</b>")
    generate(study)
    page = study.page(olga, f"{PAGE}cases/?search=QUESTION 2").text
    assert (page.count("&lt;b&gt;Bold"), page.count('class="blind"')) == (2, 0)
    study.submit(olga, "rate/")
    page = study.page(olga, f"{PAGE}cases/").text
    assert page.count("&lt;b&gt;Bold") == 4
    assert "Bold" not in re.sub(r'(?s)<details class="blind">.*?</details>', "", page)
    path = f"{PAGE}cases/{Case.objects.first().pk}/delete/"
    study.submit(olga, path)
    assert GeneratedAnswer.objects.count() == 2
    assert "already been deleted" in study.submit(olga, path).text


@pytest.mark.exhaustive
def test_looking_at_the_page_leaves_a_plain_study_plain(olga):
    document = generating(items=[])
    del document["generate"]
    study = Study(olga, document, [])
    assert "to-generation" in study.page(olga, "models/").text
    assert "There are no cases yet" in study.page(olga, PAGE).text
    assert study.page(olga).context["generation"] is None
