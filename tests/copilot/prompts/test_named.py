"""Several named prompts: their routes, pages and history, and whose votes count."""

import pytest

from copilot.models import Exposure, Prompt
from copilot.runs import jobs
from copilot.versions import versions_for
from labeling.importing.scenario import create_scenario
from labeling.items.documents import scenario_document
from labeling.models import Rater
from scenarios.models import Scenario
from tests.pages import fields_of
from tests.provider import answering

NAME = "Kürzer & strenger?"
PATH = "/prompts/K%C3%BCrzer%20%26%20strenger%3F"


def scenario_of(study):
    return Scenario.objects.get(pk=study.id)


def run(study, *prompts):
    for version in versions_for(scenario_of(study), prompts, []):
        jobs.start(version)
    study.work()


def votes(study, query=""):
    return {(row["rater"], row["value"]) for row in study.rows(query=f"raters=llm&{query}")}


@pytest.fixture
def study(add_model, make_study, olga, provider):
    add_model()
    study = make_study(llm_assessors=["gpt"], config={"copilot": {"model": "gpt"}})
    body = {"name": NAME, "prompt": "Be strict.\n\n{context}", "temperature": 0.7}
    assert study.call(olga, "POST", "/prompts", body).status_code == 201
    provider.reply = lambda asked: answering(answer="R" if "Be strict" in asked.user else "Q")(asked)
    return study


@pytest.mark.postgres
def test_only_the_chosen_prompt_counts_and_suggests_and_nothing_is_paid_twice(study, olga, ana, provider):
    run(study, "default", NAME)
    both, calls = {("gpt", "Q"), (f"gpt / {NAME}", "R")}, len(provider.asked)
    assert {("Be strict" in one.user, one.body["temperature"]) for one in provider.asked} == {
        (False, 0),
        (True, 0.7),
    }
    assert (votes(study), votes(study, "versions=all")) == ({("gpt", "Q")}, both)

    assert study.call(olga, "PATCH", PATH, {"chosen": True}).json()["chosen"]
    assert votes(study) == {(f"gpt / {NAME}", "R")}
    assert study.get(olga)["progress"]["models"] == 1
    study.open(ana)
    assert set(Exposure.objects.values_list("model", "label")) == {(f"gpt / {NAME}", "R")}

    assert "answers are kept" in study.page(olga, f"models/prompts/{Prompt.objects.last().pk}/delete/").text
    assert study.call(olga, "DELETE", PATH).status_code == 204
    assert [(one["name"], one["chosen"]) for one in study.get(olga, "/prompts")["results"]] == [
        ("default", True)
    ]
    assert (votes(study), votes(study, "versions=all")) == ({("gpt", "Q")}, both)

    body = {"name": NAME, "prompt": "Be strict.\n\n{context}", "temperature": 0.7, "chosen": True}
    study.call(olga, "POST", "/prompts", body)
    run(study)
    assert (votes(study), len(provider.asked)) == ({(f"gpt / {NAME}", "R")}, calls)

    study.change(llm_assessors=[], config={"copilot": {"enabled": False}})
    study.call(olga, "PATCH", PATH, {"chosen": False})
    assert votes(study) == {("gpt", "Q")}


def test_the_default_prompt_and_the_config_follow_each_other_and_each_text_is_kept(study, olga):
    study.call(olga, "PATCH", "/prompts/default", study.get(olga, "/prompts/default"))
    assert scenario_of(study).config["copilot"]["prompt"] is None
    study.call(olga, "PATCH", "/prompts/default", {"prompt": "Label it with care."})
    assert scenario_of(study).config["copilot"]["prompt"] == "Label it with care."
    study.change(config={"copilot": {"prompt": "Label it with haste."}})

    history = study.get(olga, "/prompts/default/history")["results"]
    assert [one["prompt"] for one in history[1:]] == ["Label it with care.", "Label it with haste."]
    page = study.page(olga, f"models/prompts/{Prompt.objects.first().pk}/history/")
    assert "<del>care</del><ins>haste</ins>" in page.text


def test_bad_input_changes_nothing(study, olga):
    before = study.get(olga, "/prompts")
    for method, path, body, status in [
        *(
            ("POST", "/prompts", {"name": name}, 400)
            for name in ("a/b", "..", " ", "x" * 101, NAME, "default")
        ),
        ("PATCH", PATH, {"temperature": 3}, 400),
        ("PATCH", PATH, {"examples": -1}, 400),
        ("PATCH", PATH, {"prompt": "New", "chosen": True, "chosen_model": "unknown"}, 400),
        ("PATCH", "/prompts/default", {"name": "Other"}, 409),
        ("DELETE", "/prompts/default", None, 409),
        ("DELETE", "/prompts/unknown", None, 404),
    ]:
        assert study.call(olga, method, path, body).status_code == status, body
    assert study.get(olga, "/prompts") == before


def test_the_longest_names_fit_a_rater_and_renaming_follows(add_model, make_study, olga):
    study = make_study(llm_assessors=[add_model("m" * 255, model="m").name])
    study.call(olga, "POST", "/prompts", {"name": "p", "chosen": True})
    study.call(olga, "PATCH", "/prompts/p", {"name": "p" * 100})
    name = Rater.objects.get(kind="llm", is_superseded=False).name
    assert len(name) <= 255 and name.endswith(f"m / {'p' * 100}")


def test_the_document_carries_the_prompts(study, olga):
    study.call(olga, "PATCH", "/prompts/default", {"examples": 2, "codebook": "Rules"})
    study.call(olga, "PATCH", PATH, {"chosen": True, "chosen_model": "gpt"})
    copy = create_scenario(scenario_document(scenario_of(study)), olga.user, set())
    assert olga.call("GET", f"/{copy.pk}/prompts").json()["results"] == study.get(olga, "/prompts")["results"]


def test_a_copy_is_saved_on_its_page_and_a_change_asks_before_it_outdates_answers(study, olga):
    browser = olga.browser()

    def save(page, **fields):
        action = page.context["here"]
        return browser.post(action, fields_of(page, "form.halves") | fields | {"save": ""}, follow=True)

    new = study.page(olga, f"models/prompts/new/?copy={Prompt.objects.last().pk}")
    page = save(new)
    assert save(new).redirect_chain == page.redirect_chain
    copy = Prompt.objects.last()
    assert (copy.name, copy.text, copy.temperature) == (f"{NAME} 2", "Be strict.\n\n{context}", 0.7)
    run(study, copy.name)
    asked = save(page, temperature="1")
    assert "needs a new run" in asked.text and Prompt.objects.last().temperature == 0.7
    save(asked)
    assert Prompt.objects.last().temperature == 1


def test_the_admin_edits_and_chooses(study, olga):
    prompt, browser, admin = Prompt.objects.last(), olga.browser(), "/admin/copilot/prompt/"
    fields = fields_of(browser.get(f"{admin}{prompt.pk}/change/"), "#content-main form")
    assert "slash" in browser.post(f"{admin}{prompt.pk}/change/", fields | {"name": "a/b"}).text
    browser.post(f"{admin}{prompt.pk}/change/", fields | {"name": "Short", "text": "Go."})
    browser.post(admin, {"action": "choose", "_selected_action": prompt.pk})
    assert study.get(olga, "/prompts/Short").items() >= {"prompt": "Go.", "chosen": True}.items()
    assert prompt.revisions.count() == 2
