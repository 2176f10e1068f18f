import pytest
from django.views.debug import ExceptionReporter

from copilot.models import Connection
from tests.copilot.own.conftest import KEY, api
from tests.provider import Provider, error

OPTIONS = {
    "concurrency": 4,
    "timeout": 120,
    "reply_tokens": 2000,
    "reply_format": "json_schema",
    "limit_parameter": "max_tokens",
}


def test_nothing_shows_while_no_host_is_listed(sam, provider):
    browser = sam.browser()
    assert b"/connections/" not in browser.get("/accounts/me/").content
    assert browser.get("/connections/add/").status_code == 404
    reply = api(sam, "POST", "", {"name": "mine", "base_url": provider.url, "model": "m"})
    assert (reply.status_code, reply.json()["code"]) == (403, "no_hosts")


def test_the_pages_add_test_change_and_delete_without_showing_the_key(listed, sam, provider):
    browser, pages = sam.browser(), []

    def send(path, **fields):
        pages.append(browser.post(f"/connections/{path}", fields, follow=True).content.decode())
        return pages[-1]

    form = OPTIONS | {"name": "mine", "base_url": provider.url, "model": "m", "key": KEY, "price_in": "0.5"}
    refused = send("add/", **form | {"base_url": provider.url.replace("http", "https")})
    assert "This host is not allowed" in refused and "Enter the key again" in refused
    assert "The model answered" in send("add/", **form, test="")
    assert "You already have a connection named" in send("add/", **form)
    pk = Connection.objects.get(owner=sam.user, price_in=0.5).pk
    send(f"{pk}/", **form | {"key": "", "name": "renamed"})
    provider.reply = lambda asked: error(400, f"Bad request with {asked.headers['authorization']}")
    assert "Bad request with Bearer [key]" in send(f"{pk}/test/")
    assert {asked.headers["authorization"] for asked in provider.asked} == {f"Bearer {KEY}"}
    send(f"{pk}/", **form | {"key": "sk-a-second-key"}, test="")
    assert provider.asked[-1].headers["authorization"] == "Bearer sk-a-second-key"
    assert "“mine” and its key were deleted" in send(f"{pk}/delete/")
    assert not Connection.objects.exists()
    assert not [page for page in pages if KEY in page or "sk-a-second-key" in page]


@pytest.mark.postgres
def test_the_api_shows_and_changes_only_what_is_the_callers(mine, add_model, add_own, sam, olga, root, ana):
    add_model("gpt")
    for person, expected in [
        (sam, {"gpt": False, "mine": True}),
        (olga, {"gpt": False}),
        (root, {"gpt": False}),
    ]:
        assert {row["name"]: row["is_own"] for row in api(person, "GET").json()["results"]} == expected
    for person, name in [(olga, "mine"), (root, "mine"), (sam, "gpt")]:
        assert {api(person, how, f"/{name}", {}).status_code for how in ("GET", "PATCH", "DELETE")} == {404}
        assert api(person, "POST", f"/{name}/test").status_code == 404
    assert olga.browser().post(f"/connections/{mine.pk}/delete/").status_code == 404
    assert add_own(ana, "hers").status_code == 403
    changed = api(sam, "PATCH", "/mine", {"price_in": 0.15})
    assert changed.json()["has_key"] and KEY not in f"{changed.content} {list(Connection.objects.values())}"
    assert "The model answered" in api(sam, "POST", "/mine/test").json()["message"]
    moved = api(sam, "PATCH", "/mine", {"base_url": mine.base_url + "/other"}).json()
    assert (moved["has_key"], moved["warnings"]) == (False, ["The stored API key was removed."])
    assert api(sam, "DELETE", "/mine").status_code == 204


def test_bad_input_is_refused_by_field(mine, add_own, olga, sam):
    for field, value in [
        ("name", "MINE"),
        ("name", "a / b"),
        ("name", ".."),
        ("base_url", ""),
        ("base_url", mine.base_url.replace("127.0.0.1", "localhost")),
        ("key", KEY + "\nX: y"),
        ("key", [KEY]),
        ("price_in", -1),
        ("price_out", "NaN"),
        ("concurrency", 33),
        ("timeout", 10**30),
        ("owner", None),
    ]:
        reply = add_own(olga, **{"name": "hers", field: value})
        assert (reply.status_code, field in reply.json(), KEY in reply.text) == (400, True, False), value
    assert api(sam, "PATCH", "/mine", {"name": "other"}).status_code == 400
    assert Connection.objects.count() == 1


def test_the_name_of_a_deleted_connection_is_only_for_editors_of_its_scenarios(shared, add_own, sam, root):
    api(sam, "DELETE", "/mine")
    assert "already in use" in add_own(root).json()["name"][0]
    assert add_own(sam).status_code == 201


def test_a_host_is_checked_at_each_call_and_redirects_are_not_followed(shared, sam, provider, settings):
    elsewhere = Provider()
    provider.reply = lambda asked: error(307, Location=f"{elsewhere.url}/chat/completions")
    try:
        assert api(sam, "POST", "/mine/test").status_code == 409
    finally:
        elsewhere.close()
    assert provider.asked and not elsewhere.asked
    provider.asked.clear()
    assert shared.call(sam, "POST", "/llm").status_code == 200
    settings.OWN_MODEL_HOSTS = []
    assert (shared.work()[0], provider.asked) == ("stopped", [])
    assert shared.call(sam, "POST", "/llm").json()["code"] == "not_listed"
    assert b"no longer allowed" in sam.browser().get("/connections/").content
    assert api(sam, "DELETE", "/mine").status_code == 204


def test_an_administrator_can_only_view_and_delete_it(mine, root, provider):
    browser, admin = root.browser(), "/admin/copilot/connection/"
    assert b"Only its owner can change" in browser.get(f"{admin}{mine.pk}/change/").content
    assert browser.post(f"{admin}{mine.pk}/change/", {"model": "dear"}).status_code == 403
    browser.post(admin, {"action": "test", "_selected_action": mine.pk})
    browser.post(f"{admin}{mine.pk}/delete/", {"post": "yes"})
    assert (provider.asked, Connection.objects.count()) == ([], 0)


def test_djangos_error_report_leaves_out_the_key(add_own, sam, provider, monkeypatch):
    monkeypatch.setattr(Connection, "save", lambda self: 1 / 0)
    browser, form = sam.browser(), OPTIONS | {"name": "a", "base_url": provider.url, "model": "m", "key": KEY}
    browser.raise_request_exception = sam.client.raise_request_exception = False
    for reply in (browser.post("/connections/add/", form), add_own(sam)):
        data = ExceptionReporter(reply.wsgi_request, *reply.exc_info).get_traceback_data()
        assert data["exception_type"] == "ZeroDivisionError"
        assert KEY not in repr([data["filtered_POST_items"], [frame["vars"] for frame in data["frames"]]])
