import io

import pytest
from django.core.management import CommandError

from copilot.models import Connection
from tests.provider import answering, error

KEY = "sk-very-secret-key"
ADMIN = "/admin/copilot/connection/"


def form_of(connection, **changes):
    fields = (
        "base_url",
        "model",
        "concurrency",
        "timeout",
        "reply_tokens",
        "reply_format",
        "limit_parameter",
        "sends_temperature",
    )
    return {name: getattr(connection, name) for name in fields} | changes


def save(root, connection, **changes):
    page = root.browser().post(f"{ADMIN}{connection.pk}/change/", form_of(connection, **changes), follow=True)
    connection.refresh_from_db()
    return page.content.decode()


def test_add_model_stores_the_key_encrypted_and_sends_nothing(manage, provider, monkeypatch, make_study):
    monkeypatch.setattr("sys.stdin", io.StringIO(KEY + "\n"))
    said = manage("add_model", "gpt", "--base-url", provider.url + "/", "--model", "m", "--api-key-stdin")
    study = make_study(llm_assessors=["gpt"])
    assert KEY not in f"{said} {list(Connection.objects.values())}"
    assert (study.work(), provider.asked) == (("idle", 0, 0, 9), [])
    study.run()
    assert {asked.headers["authorization"] for asked in provider.asked} == {f"Bearer {KEY}"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gpt", "--base-url", "http://127.0.0.1/v1"], "already exists"),
        (["new", "--base-url", "127.0.0.1:8000"], "such as https"),
        (["new", "--base-url", "file:///v1"], "such as https"),
        (["new", "--base-url", "http://127.0.0.1:port/v1"], "such as https"),
        (["new", "--base-url", "http://me:secret@127.0.0.1/v1"], "must not contain a user name, a password"),
        (
            ["new", "--base-url", "http://127.0.0.1/v1/chat/completions"],
            "Remove /chat/completions from the end",
        ),
        (["new", "--base-url", "http://127.0.0.1/v1", "--concurrency", "0"], "concurrency"),
        ([" ", "--base-url", "http://127.0.0.1/v1"], "name"),
    ],
)
def test_add_model_names_what_is_wrong(manage, add_model, arguments, cause):
    add_model()
    with pytest.raises(CommandError, match=cause):
        manage("add_model", *arguments, "--model", "m")
    assert Connection.objects.count() == 1


def test_the_environments_key_and_ids_go_to_no_provider(add_model, make_study, provider, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "from-the-environment")
    add_model()
    assert make_study(llm_assessors=["gpt"]).run() == ("finished", 9, 0, 9)
    assert "from-the-environment" not in str([asked.headers for asked in provider.asked])


def test_a_key_that_the_provider_quotes_is_shown_nowhere(add_model, make_study, provider, olga, root):
    connection = add_model(key=KEY)
    study = make_study(llm_assessors=["gpt"])
    provider.reply = lambda asked: (
        error(400, f"Bad {KEY}") if "<span>\nGood." in asked.user else answering(rationale=KEY)(asked)
    )
    assert study.run() == ("finished", 8, 1, 9)
    paths = ("", "/document", "/llm", "/llm/outputs", "/llm/failures", "/export?format=json")
    shown = [str(study.get(olga, path)) for path in paths] + [
        study.page(olga, "models/").text,
        save(root, connection),
    ]
    shown += [root.browser().get(f"{ADMIN}{connection.pk}/{path}/").text for path in ("change", "history")]
    assert "Bad [key]" in "".join(shown)
    assert not [page for page in shown if KEY in page or connection.encrypted_key in page]


@pytest.mark.postgres
def test_a_new_url_clears_the_key_and_stops_the_runs(add_model, make_study, root, olga, provider):
    connection = add_model(key=KEY)
    study = make_study(llm_assessors=["gpt"])
    study.call(olga, "POST", "/llm")
    save(root, connection, concurrency=2)
    assert connection.encrypted_key
    page = save(root, connection, base_url=provider.url.replace("v1", "v2"))
    assert "The stored API key was removed." in page
    assert (connection.encrypted_key, study.work(), provider.asked) == ("", ("stopped", 0, 0, 9), [])
    assert "new address" in study.get(olga, "/llm")["message"]


def test_a_new_model_is_a_new_version_and_a_deleted_connection_keeps_its_votes(
    add_model, make_study, root, olga
):
    connection = add_model()
    study = make_study(llm_assessors=["gpt"])
    study.run()
    save(root, connection, model="gpt-2")
    assert (study.work(), study.run()) == (("idle", 0, 0, 9), ("finished", 9, 0, 9))
    root.browser().post(f"{ADMIN}{connection.pk}/delete/", {"post": "yes"})
    study.change(name="Renamed")
    assert [row["rater"] for row in study.rows()] == ["gpt (v2)"] * 9
    assert study.call(olga, "POST", "/llm").json()["code"] == "no_connection"


def test_a_key_from_under_another_secret_stops_the_run(add_model, make_study, settings, olga):
    add_model(key=KEY)
    study = make_study(llm_assessors=["gpt"])
    settings.SECRET_KEY = "another"
    assert study.run() == ("stopped", 0, 0, 9)
    assert "enter the API key again" in study.get(olga, "/llm")["message"]


@pytest.mark.parametrize(
    ("refused", "found"),
    [
        ([], ("bounded_schema", True, "max_tokens")),
        (["maxLength"], ("json_schema", True, "max_tokens")),
        (["'max_tokens'", "temperature"], ("bounded_schema", False, "max_completion_tokens")),
        (["json_schema"], ("json_object", True, "max_tokens")),
        (["response_format", "_tokens"], ("text", True, "none")),
    ],
)
def test_test_finds_what_the_provider_takes(
    add_model, provider, root, make_study, django_capture_on_commit_callbacks, refused, found
):
    def reply(asked):
        if any(word in str(asked.body | {"messages": None}) for word in refused):
            return error(400, "Unsupported parameter")
        return answering()(asked)

    connection, provider.reply = add_model(), reply
    with django_capture_on_commit_callbacks(execute=True):
        save(root, connection, _test="")
    connection.refresh_from_db()
    assert (connection.reply_format, connection.sends_temperature, connection.limit_parameter) == found
    assert make_study(llm_assessors=["gpt"]).run() == ("finished", 9, 0, 9)


def test_a_bounded_schema_limits_the_reason_and_the_quote(add_model, make_study, provider):
    add_model(reply_format="bounded_schema")
    make_study(llm_assessors=["gpt"]).run()
    fields = provider.asked[0].body["response_format"]["json_schema"]["schema"]["properties"]
    assert [fields[name]["maxLength"] for name in ("rationale", "evidence")] == [500, 500]


@pytest.mark.postgres
def test_test_says_why_it_failed(add_model, provider, root):
    connection, provider.reply = add_model(), lambda asked: error(401)
    page = root.browser().post(ADMIN, {"action": "test", "_selected_action": connection.pk}, follow=True)
    assert "does not accept the API key" in page.text


def test_researchers_see_names_and_hosts(add_model, provider, olga):
    add_model(key=KEY)
    host = f"127.0.0.1:{provider.server_port}"
    assert olga.client.get("/api/v1/models").json()["results"] == [
        {"name": "gpt", "model": "gpt-1", "host": host, "concurrency": 4, "is_own": False}
        | {"price_in": None, "price_out": None}
    ]


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"llm_assessors": ["nobody"]}, "llm_assessors"),
        ({"config": {"copilot": {"enabled": True, "model": "nobody"}}}, "config"),
        ({"config": {"copilot": {"enabled": True}}}, "config"),
        ({"config": {"copilot": {"model": "gpt", "top_k": 3}}}, "config"),
        ({"config": {"copilot": {"model": "gpt", "hidden_control_ratio": 0.6}}}, "config"),
    ],
)
def test_bad_settings_are_refused_by_field(add_model, study, olga, fields, field):
    add_model()
    response = study.call(olga, "PATCH", "", fields)
    assert (response.status_code, field in response.json()) == (400, True)
