"""Answers are paid for once and become blind items. A later answer never changes what raters have seen."""

import json
from concurrent.futures import Future, ThreadPoolExecutor

import pytest

from copilot.connections import save_connection
from copilot.generation.placing import queue_placing
from copilot.models import Case, Connection, GeneratedAnswer, Job, System, Version
from copilot.runs.control import start_trial
from labeling.models import Item, Vote
from scenarios import lifecycle
from scenarios.background.running import run_unless_taken
from scenarios.models import BackgroundTask, Scenario
from scenarios.tasktypes.prompting import Prompting
from tests.conftest import Study
from tests.generation import PROMPT, cases, generating, work, writing
from tests.provider import answering, completion, error

SHORT = {"name": "short", "text": "Briefly: {text}"}
THREE = ["gpt", "llama", "qwen"]


@pytest.fixture(autouse=True)
def models(add_model, provider):
    provider.reply = writing
    for name in THREE:
        add_model(name, price_in=1000, price_out=0)  # 0.07 a call


@pytest.fixture
def make(olga, ana):
    return lambda *kind, **fields: Study(olga, generating(*kind, **fields), [ana])


def start(study, **body):
    response = study.call(study.owner, "POST", "/generation", body)
    assert response.status_code == 200, response.content


def generate(study, **body):
    start(study, **body)
    work(study.id)
    state = study.get(study.owner, "/generation")
    return state["state"], state["done"], state["failed"], state["total"], state["items"]


def items_of(study):
    return study.get(study.owner, "/document")["items"]


def sources(study, case="c1"):
    own = (item for item in items_of(study) if item["cluster"] == case)
    return sorted(sorted(one["source"]["name"] for one in item.get("candidates", [item])) for item in own)


def vote_on_first(study, rater):
    item = Item.objects.filter(scenario=study.id).first()
    shown = study.get(rater, f"/queue/{item.pk}")
    keys = [one["key"] for one in shown["candidates"]]
    value = dict.fromkeys(keys, "good") if item.scenario.type == "ranking" else keys[0]
    response = study.put(rater, item.units.get().pk, value=value)
    assert response.status_code == 200, response.content


def failing(model, case="question 1", said=None):
    def reply(asked):
        return (
            said or completion("") if asked.body["model"] == model and case in asked.user else writing(asked)
        )

    return reply


@pytest.mark.parametrize(("kind", "items"), [("comparison", 3), ("ranking", 3), ("rating", 6)])
def test_answers_become_blind_items_and_their_document_pays_nothing_again(
    make, olga, ana, provider, kind, items
):
    study = make(kind)
    assert (study.get(olga)["status"], study.get(olga, "/generation")["state"]) == ("draft", "idle")
    start(study)  # A double click.
    assert generate(study) == ("finished", 6, 0, 6, items)
    document = study.get(olga, "/document")
    assert document["generate"]["cases"] == cases()
    shown = [(one["cluster"], one["reference"]["content"]) for one in document["items"]]
    assert list(dict.fromkeys(shown)) == [(one["id"], one["content"]) for one in cases()]
    seen = json.dumps([study.get(ana, path) for path in ("", "/queue", f"/queue/{Item.objects.first().pk}")])
    assert "Reply" in seen
    assert not any(word in seen for word in ("gpt", "llama", "plain", "stand-in", "{text}"))
    copy = Study(olga, document, [])
    assert copy.get(olga, "/generation")["state"] == "finished"
    assert generate(copy) == ("finished", 6, 0, 6, items)
    assert (copy.get(olga, "/document")["generate"], items_of(copy)) == (
        document["generate"],
        document["items"],
    )
    assert len(provider.asked) == 6


def test_a_prompt_is_filled_in_once_and_sent_as_plain_text(make, provider):
    case = {"id": "a", "content": "{meta.n} {text} \\1", "metadata": {"n": 7, "who": "{text}"}}
    prompt = {"name": "p", "text": '{"a": {text}} {other} {meta.n} {meta.who}'}
    generate(make("rating", [case], models=["gpt"], prompts=[prompt], temperature=0.7, seed=5))
    message = {"role": "user", "content": '{"a": {meta.n} {text} \\1} {other} 7 {text}'}
    settings = {"model": "gpt-1", "temperature": 0.7, "seed": 5, "max_tokens": 4000}
    assert [one.body for one in provider.asked] == [{"messages": [message], **settings}]


def test_what_cannot_work_is_refused_before_any_call(olga):
    for document, words in [
        (generating(prompts=[{"name": "p", "text": "{meta.topik}"}]), "{meta.topik}"),
        (generating(prompts=[PROMPT, PROMPT]), "two prompts"),
        (generating(models=["gpt", "unknown"]), "no model connection"),
        (generating(models=["gpt"]), "two systems"),
        (generating(models=[]), "at least one model"),
        (generating(config={"pairs": {"baseline": "qwen"}}), "none of the systems"),
        (generating("ranking", config={"allow_ties": False}, models=THREE), "do not fit"),
        (generating("rating") | {"type": "mail_rating"}, "Only a rating"),
    ]:
        response = olga.call("POST", "", document)
        assert (response.status_code, words in response.content.decode()) == (400, True), response.content
    assert not (Scenario.objects.exists() or Version.objects.exists())


def test_unusable_answers_are_listed_and_asked_again_only_on_request(make, olga, provider):
    replies = {
        "question 1": completion("Half a sen", "length"),
        "question 2": completion(" ", reasoning_content="Let me think."),
        "question 3": completion("<think>Hm.</think>\n"),
        "question 4": error(400),
        "question 5": completion("<think>I am GPT.</think> Yes."),
    }
    provider.reply = lambda asked: (
        replies[asked.user[7:]] if asked.body["model"] == "gpt-1" else writing(asked)
    )
    study = make(items=cases(5), models=THREE)
    assert (generate(study), len(provider.asked)) == (("finished", 11, 4, 15, 7), 15)
    failures = study.get(olga, "/generation/failures")["results"]
    assert [(one["case"], one["source"], one["cause"]) for one in failures] == [
        (f"c{n}", "gpt", cause) for n, cause in enumerate(["too_long", "empty", "empty", "rejected"], start=1)
    ]
    assert (sources(study), GeneratedAnswer.objects.get(system__name="gpt").text) == (
        [["llama", "qwen"]],
        "Yes.",
    )
    provider.reply = writing
    study.change(generate={"token_limit": 9000})
    assert (generate(study), len(provider.asked)) == (("finished", 15, 0, 15, 15), 19)
    assert provider.asked[-1].body["max_tokens"] == 9000


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("kind", "config", "with_vote", "without"),
    [
        ("ranking", {}, [3, 2], [3]),
        ("comparison", {"pairs": "balanced", "pairs_per_case": 1}, [2, 2], [2]),
    ],
)
def test_a_retry_adds_to_a_case_with_votes_and_remakes_the_others(
    make, ana, provider, kind, config, with_vote, without
):
    provider.reply = failing("gpt-1", "question")
    study = make(kind, cases(2), config, models=THREE)
    generate(study)
    vote_on_first(study, ana)
    voted, provider.reply = items_of(study)[0], writing
    assert generate(study)[:3] == ("finished", 6, 0)
    assert (items_of(study)[0], Vote.objects.done().count()) == (voted, 1)
    assert ([*map(len, sources(study))], [*map(len, sources(study, "c2"))]) == (with_vote, without)
    assert "gpt" in sources(study)[0]


def test_a_retry_keeps_a_check_that_was_made_of_a_pair(make, olga, provider):
    provider.reply = failing("gpt-1", "question")
    study = make("comparison", cases(1), {"pairs": "all"}, models=THREE)
    generate(study)
    check, provider.reply = Item.objects.get().pk, writing
    study.call(olga, "PATCH", f"/items/{check}", {"ground_truth": "tie"})
    study.call(olga, "PATCH", f"/items/{check}", {"check": True})
    generate(study)
    assert (Item.objects.count(), Item.objects.checks().get().pk) == (3, check)


def test_an_added_prompt_model_or_case_costs_only_its_own_calls(make, olga, ana, provider):
    study = make(items=cases(1), config={"pairs": {"baseline": "gpt"}})
    generate(study)
    vote_on_first(study, ana)
    study.change(generate={"prompts": [PROMPT, SHORT], "models": THREE})
    assert study.get(olga)["config"]["pairs"] == {"baseline": "gpt / plain"}
    added = study.call(olga, "POST", "/items", {"items": cases(2)}).json()
    assert (added["created"], added["unchanged"], len(provider.asked)) == (1, 1, 2)
    assert "2 cases wait" in study.get(olga, "/generation")["message"]
    assert (generate(study), len(provider.asked)) == (("finished", 12, 0, 12, 10), 12)
    assert sources(study) == sources(study, "c2")
    for method, path, body in [
        ("PATCH", "", {"generate": {"temperature": 1}}),
        ("POST", "/items", {"items": [{"id": "c1", "content": "Another question"}]}),
    ]:
        assert study.call(olga, method, path, body).status_code == 409
    assert Vote.objects.done().count() == 1


def test_a_changed_prompt_takes_its_items_back_and_undoing_it_is_free(make, provider):
    study = make("rating", cases(1), models=["gpt"], prompts=[PROMPT, SHORT])
    generate(study)
    study.change(generate={"prompts": [PROMPT, SHORT | {"text": "Tersely: {text}"}]})
    assert sources(study) == [["gpt / plain"]]
    generate(study)
    assert "Tersely" in items_of(study)[-1]["content"]
    study.change(generate={"prompts": [PROMPT, SHORT]})
    assert (generate(study), len(provider.asked)) == (("finished", 2, 0, 2, 2), 3)
    assert "Briefly" in items_of(study)[-1]["content"]


def test_an_edited_document_keeps_the_answers_that_it_still_asks_for(make, olga, provider):
    generate(study := make("rating", cases(1), models=["gpt"]))
    document = study.get(olga, "/document")
    for changes, calls, texts in [
        ({"systems": []}, 0, {"gpt": "Answer"}),
        ({"prompts": [PROMPT, SHORT]}, 1, {"gpt / plain": "Answer", "gpt / short": "Briefly:"}),
        ({"prompts": [SHORT | {"name": "plain"}]}, 1, {"gpt": "Briefly:"}),
    ]:
        provider.asked.clear()
        generate(copy := Study(olga, document | {"generate": document["generate"] | changes}, []))
        found = sorted((one["source"]["name"], one["content"].split()[3]) for one in items_of(copy))
        assert (len(provider.asked), found) == (calls, list(texts.items()))


def test_a_tried_case_is_kept_and_a_budget_stops_the_rest(make, olga, provider):
    study = make(items=cases(4))
    assert generate(study, case="c2") == ("idle", 2, 0, 8, 0)
    assert [one["case"] for one in study.get(olga, "/generation/outputs")["results"]] == ["c2", "c2"]
    estimates = study.get(olga, "/generation/estimate")["results"]
    assert [(one["calls"], one["reply_tokens"]) for one in estimates] == [(3, 27)] * 2
    assert generate(study, budget=0.36) == ("stopped", 5, 0, 8, 1)
    state = study.get(olga, "/generation")
    assert (state["cost"], state["budget_left"], state["is_at_its_budget"]) == (0.35, 0.01, True)
    start(study)
    assert study.call(olga, "DELETE", "/generation").json()["state"] == "stopped"
    assert work(study.id).done == 5
    assert (generate(study), len(provider.asked)) == (("finished", 8, 0, 8, 4), 8)


def test_a_judge_and_the_generation_leave_each_other_alone(make, olga, provider):
    study = make()
    start(study)
    study.change(llm_assessors=["qwen"], config={"question": "Which?"})
    study.call(olga, "DELETE", "/llm")
    assert study.work()[0] == "idle"
    assert study.get(olga, "/generation")["state"] == "running"
    queue_placing()  # As a worker does.
    run_unless_taken(BackgroundTask.objects.get())
    provider.reply = answering()
    start_trial(Scenario.objects.get(), "qwen", Prompting())
    assert study.run() == ("finished", 3, 0, 3)
    assert [one["name"] for one in study.get(olga, "/llm")["runs"]] == ["qwen"]
    assert {*Scenario.objects.get().raters.values_list("name", flat=True)} == {"ana", "qwen"}
    assert (study.get(olga, "/generation")["state"], GeneratedAnswer.objects.count()) == ("finished", 6)
    report = study.call(olga, "GET", "/report").getvalue().decode()
    assert all(
        words in report for words in ("Answer {text}", "llama-1", "stand-in-2026", "Token limit: 4000")
    )


def test_only_its_owner_pays_with_a_connection_and_a_copy_keeps_its_answers(
    make, olga, sam, provider, settings
):
    settings.OWN_MODEL_HOSTS = [provider.url.removesuffix("/v1")]
    Connection.objects.filter(name="llama").update(owner=olga.user)
    study = make()
    study.join(sam, manager_role="editor")
    assert study.call(sam, "POST", "/generation").status_code == 403
    generate(study)
    copy = study.call(sam, "POST", "/duplicate", {"items": True}).json()["id"]
    assert sam.call("POST", f"/{copy}/generation").json()["done"] == 6
    assert sam.call("POST", f"/{copy}/items", {"items": cases(4)}).json()["created"] == 1
    assert sam.call("POST", f"/{copy}/generation").status_code == 403
    empty = study.call(sam, "POST", "/duplicate", {}).json()["id"]
    assert sam.call("GET", f"/{empty}/document").json()["generate"]["models"] == ["gpt"]
    assert len(provider.asked) == 6


def test_one_system_never_mixes_two_models(make, olga, provider):
    provider.reply = failing("gpt-1")
    study = make()
    generate(study)
    connection = Connection.objects.get(name="gpt")
    connection.model = "gpt-2"
    save_connection(connection)
    assert study.call(olga, "POST", "/generation").json()["code"] == "model_changed"


@pytest.mark.parametrize("inline_rows", [2000, 1])
def test_the_admin_shows_the_record_and_deleting_leaves_nothing(
    make, olga, provider, monkeypatch, django_capture_on_commit_callbacks, inline_rows
):
    monkeypatch.setattr(lifecycle, "MOST_INLINE_ROWS", inline_rows)
    provider.reply = failing("gpt-1")
    generate(study := make())
    for model in (Case, System, GeneratedAnswer):
        page = f"/admin/copilot/{model._meta.model_name}/"
        for path in (page, f"{page}{model.objects.first().pk}/change/") if inline_rows == 1 else ():
            assert olga.browser().get(path).status_code == 200
    with django_capture_on_commit_callbacks(execute=True):
        assert study.call(olga, "DELETE").status_code == 204
    assert not any(one.objects.exists() for one in (Scenario, Case, System, GeneratedAnswer, Job, Version))


def test_the_command_tries_a_case_and_generates(make, manage, provider, monkeypatch):
    def in_this_thread(_pool, function, *arguments):
        """Only this thread sees the test's transaction."""
        (future := Future()).set_result(function(*arguments))
        return future

    monkeypatch.setattr(ThreadPoolExecutor, "submit", in_this_thread)
    study = make()
    assert "gpt: 3 calls" in manage("generate", study.id, "--estimate")[0]
    assert "[llama]\nReply 613 to: Answer question 3" in manage("generate", study.id, "--case", "c3")[0]
    assert "6 of 6 done, 0 failed" in manage("generate", study.id)[0]
    assert (len(items_of(study)), len(provider.asked)) == (3, 6)
