"""Walks every URL as every kind of caller, through a study that holds bait."""

import re

import pytest
from django.urls import get_resolver, resolve

from tests.url_table import ANYONE, ASSESSORS, MANAGERS, OUTSIDERS, READERS, URLS
from tests.url_walk import NAME, KnownAnswersWalk, Walk

FOR_MANAGERS = ["bait-note", "bait-rater", "secret-source", "secret-truth", "secret-outcome", "import-id-1"]
FOR_MANAGERS += ["bait-salt", "bait-codebook", "bait-phase", "bait-locked-text", "bait-locked-title"]
FOR_MANAGERS += ["bait-worker"]
LATER_MESSAGE = "Since the move in March."
FOR_MEMBERS = ["I cannot sleep.", "bait-instructions"]


def urls_of_the_project(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from urls_of_the_project(pattern.url_patterns, path)
        else:
            path = re.sub(r"\^?\(\?P<(\w+)>[^)]*\)", r"{\1}", path).removesuffix("$")
            yield re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", path)


def test_the_table_knows_every_url():
    assert set(urls_of_the_project()) == set(URLS)


def expected(role, url, ask):
    not_found = ask.not_found if ask.not_found is not None else OUTSIDERS if "{scenario_id}" in url else ()
    if role in ask.allowed:
        return ask.refusal or "allowed"
    return 404 if role in not_found else "sign in" if role == "nobody" else 403


def with_marks(role):
    """CI walks as each role once, except the plain assessor, who can do less than the assessor."""
    marks = {
        "assessor": [],
        "stranger": [],
        "owner": ["slow", "postgres", "postgres_suffices"],
        "plain assessor": ["exhaustive"],
    }
    return pytest.param(role, marks=[getattr(pytest.mark, name) for name in marks.get(role, ["slow"])])


@pytest.mark.parametrize("role", [*map(with_marks, sorted(ANYONE))])
def test_every_url_answers_as_the_table_says_and_gives_no_bait_away(olga, add_model, role):
    walk = Walk(olga, role, add_model("bait-model", key="bait-provider-key"))
    wrong, replies = [], {}
    for url, asks in URLS.items():
        # The next test holds that the views are the same.
        if role != "assessor" and "api/v1/" + url.removeprefix("api/") in URLS:
            continue
        for ask in asks:
            verdict, replies[url, ask.method, ask.query, str(ask.body), ask.draft, ask.is_locked] = walk.ask(
                url, ask
            )
            if verdict != expected(role, url, ask):
                wrong.append((ask.method, url, ask.query, ask.is_locked, verdict))
    assert wrong == []

    assert not [where for where, reply in replies.items() if "bait-provider-key" in reply]
    bait = [*FOR_MANAGERS, LATER_MESSAGE, *FOR_MEMBERS, NAME, walk.link.token]
    allowed = {NAME} if role == "pending" else set()
    if role in READERS:
        allowed = {NAME, *FOR_MEMBERS} | (set() if role in ASSESSORS else {LATER_MESSAGE})
    if role in MANAGERS:
        allowed = set(bait) - ({walk.link.token} if role == "manager viewer" else set())
    # Equal, so that the bait is known to be there for those who may see it.
    found = {one: [where for where, reply in replies.items() if one in reply] for one in bait}
    assert {one for one, places in found.items() if places} == allowed, found


def test_no_route_and_no_prompt_gives_a_known_answer_away_early(olga, add_model, provider):
    walk = KnownAnswersWalk(olga, add_model("bait-model"))
    study, rater = walk.study, walk.person
    study.run()
    assert any("Go on." in one.prompt for one in provider.asked)
    assert not any("bait-explanation" in one.prompt for one in provider.asked)

    # The walk votes on the first span. That this reply tells shows that the walk would notice a leak.
    study.open(rater)
    vote = "PUT", "api/v1/scenarios/{scenario_id}/units/{unit_id}/vote"
    assert walk.routes_that_tell(walk.training, slice(0, 1), "/vote") == {vote}
    study.label(rater, "Q")
    assert walk.routes_that_tell(walk.training, slice(1, 3)) == set()

    study.label(rater, "QQQ")
    assert walk.check in [one["id"] for one in study.get(rater, "/queue")["results"]]
    study.get(rater, f"/queue/{walk.check}")
    assert walk.routes_that_tell(walk.check, slice(0, 2)) == set()


def test_each_route_has_the_same_view_with_and_without_the_version():
    paths = ["/" + re.sub(r"{\w+}", "1", url) for url in URLS if url.startswith("api/v1/")]
    assert len(paths) > 30
    assert [resolve(path).func for path in paths] == [resolve(path.replace("/v1", "")).func for path in paths]


def test_the_table_asks_each_api_route_with_each_of_its_methods():
    for url in (url for url in URLS if url.startswith("api/v1/scenarios")):
        view = resolve("/" + re.sub(r"{\w+}", "1", url)).func.view_class
        methods = {method.upper() for method in view.http_method_names if hasattr(view, method)}
        assert {ask.method for ask in URLS[url]} == methods - {"OPTIONS"}, url
