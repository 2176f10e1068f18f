"""Every route of a scenario, as every kind of caller."""

import re

import pytest
from django.test import Client
from django.urls import get_resolver

from tests import studies

MANAGERS = {"owner", "editor", "results viewer", "administrator"}
EDITORS = MANAGERS - {"results viewer"}
READERS = {"assessor", "reader"}
MEMBERS = MANAGERS | READERS | {"invited"}
OUTSIDERS = {"declined", "removed", "stranger"}

API = {
    ("GET", ""): MEMBERS,
    ("GET", "/document"): MANAGERS,
    ("GET", "/members"): MANAGERS,
    ("POST", "/members"): EDITORS,
    ("PATCH", "/members/{username}"): EDITORS,
    ("GET", "/items"): MANAGERS,
    ("POST", "/items"): EDITORS,
    ("GET", "/items/{item_id}"): MANAGERS,
    ("GET", "/queue"): READERS,
    ("GET", "/queue/{item_id}"): READERS,
    ("PUT", "/units/{unit_id}/vote"): {"assessor"},
    ("GET", "/queue/{item_id}/version"): READERS,
    ("POST", "/units/merge"): EDITORS | {"assessor"},
    ("POST", "/units/{unit_id}/split"): EDITORS | {"assessor"},
    ("GET", "/stats"): MANAGERS,
    ("GET", "/export"): MANAGERS,
    ("DELETE", "/items/{other_item_id}"): EDITORS,
    ("DELETE", "/members/{username}"): EDITORS,
    ("POST", "/invitation"): MEMBERS - {"administrator"},
}
BODIES = {
    "/members": {"username": "extra"},
    "/members/{username}": {"evaluation_role": "viewer"},
    "/items": {"items": [studies.conversation("new", ["Hello."])]},
    "/units/{unit_id}/vote": {"value": "Q"},
    "/units/{unit_id}/split": {"offset": 3},
    "/invitation": {"response": "accept"},
}
PAGES = {
    "/label/": READERS,
    "/label/continue/": READERS,
    "/label/{item_id}/": READERS,
    "/evaluation/": MANAGERS,
    "/flags/": MANAGERS,
    "/changes/": MANAGERS,
}


@pytest.fixture(params=sorted(MEMBERS | OUTSIDERS))
def caller(request, study, olga, sam, root, django_user_model):
    django_user_model.objects.create_user("extra")
    role = request.param
    roles = {
        "editor": {"manager_role": "editor", "evaluation_role": "none"},
        "results viewer": {"manager_role": "viewer", "evaluation_role": "none"},
        "assessor": {},
        "reader": {"evaluation_role": "viewer"},
        "removed": {"manager_role": "editor"},
    }
    if role in roles:
        study.join(sam, **roles[role])
    if role in ("invited", "declined"):
        study.call(olga, "POST", "/members", {"username": "sam", "manager_role": "editor"})
    if role == "declined":
        study.call(sam, "POST", "/invitation", {"response": "reject"})
    if role == "removed":
        study.call(olga, "DELETE", "/members/sam")
    return role, {"owner": olga, "administrator": root}.get(role, sam)


def filled(path, study):
    return path.format(
        username="ben", item_id=study.items[0], other_item_id=study.items[1], unit_id=study.units()[0]
    )


def verdict(response):
    return "allowed" if response.status_code < 400 else response.status_code


def expected(role, allowed):
    return "allowed" if role in allowed else 404 if role in OUTSIDERS else 403


def test_the_api_answers_by_role(study, caller):
    role, person = caller
    bodies = BODIES | {"/units/merge": {"units": study.units()[1:3]}}
    answers = {
        (method, path): verdict(study.call(person, method, filled(path, study), bodies.get(path)))
        for method, path in API
    }
    table = {route: expected(role, allowed) for route, allowed in API.items()}
    if role == "administrator":
        table["POST", "/invitation"] = 404
    assert answers == table


def test_the_pages_answer_by_role(study, caller):
    role, person = caller
    browser = person.browser()
    answers = {path: verdict(browser.get(f"/scenarios/{study.id}{filled(path, study)}")) for path in PAGES}
    assert answers == {path: expected(role, allowed) for path, allowed in PAGES.items()}
    assert (b"Study" in browser.get("/").content) == (role in MEMBERS)
    assert person.call("GET", "").json()["count"] == (role in MEMBERS)


def test_nobody_gets_in_without_signing_in(study):
    for method, path in API:
        assert (
            Client().generic(method, f"/api/v1/scenarios/{study.id}{filled(path, study)}").status_code == 401
        )
    for path in PAGES:
        assert Client().get(f"/scenarios/{study.id}{filled(path, study)}").url.startswith("/accounts/login/")


def routes(patterns, prefix=""):
    for pattern in patterns:
        path = prefix + str(pattern.pattern)
        yield from routes(pattern.url_patterns, path) if hasattr(pattern, "url_patterns") else [path]


def test_the_table_knows_every_api_route_of_a_scenario():
    prefix = "api/v1/scenarios/<int:scenario_id>"
    paths = [
        path.removeprefix(prefix) for path in routes(get_resolver().url_patterns) if path.startswith(prefix)
    ]
    assert {re.sub(r"<\w+:(\w+)>", r"{\1}", path) for path in paths} - {path for _, path in API} == set()
    assert len(paths) > 10


def test_items_and_units_of_another_scenario_are_out_of_reach(study, make_study, olga, ana):
    other = make_study()
    assert study.call(ana, "GET", f"/queue/{other.items[0]}").status_code == 404
    assert study.put(ana, other.units()[0], value="Q").status_code == 404
    assert study.call(olga, "DELETE", f"/items/{other.items[0]}").status_code == 404


def test_only_researchers_create_scenarios(ana):
    assert ana.call("POST", "", studies.document()).status_code == 403
