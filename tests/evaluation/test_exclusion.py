"""Excluded raters, training and checks leave no trace in the results."""

import io
import json
import re
from zipfile import ZipFile

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evaluation.analysis.scope import Scope
from evaluation.exports.tables import TABLES
from evaluation.selection import Selection
from labeling.models import Item, Phase, Unit
from scenarios.access import authorise
from tests.conftest import Person, Study
from tests.evaluation.helpers import set_excluded, tab, texts, votes, words
from tests.pages import soup

PEOPLE = {"ana": "QQRRAAQR", "ben": "QQRAAAQQ", "cem": "RAQRQ..."}
ROUTES = (
    "stats", "stats?raters=all", "anchoring?", "alt-test?", "gold?", "gold/waiting?", "prompt-comparison?",
    "estimates?sample=voted&by=topic&model=gpt",
)  # fmt: skip
PAGES = ("", "answers/", "truth/", "gold/", "stand-in/", "findings/")
# These differ between any two scenarios.
OWN = re.compile(r"^(id|scenario_id|unit_id|phase_id|.*_at)$")


def unit_of(study, name):
    return Unit.objects.get(item__scenario=study.id, item__external_id=name).pk


def work_through(study, person, answers):
    """Answers the queue in its order, as far as there are answers. The queue may grow on the way."""
    names, done = dict(Item.objects.filter(scenario=study.id).values_list("pk", "external_id")), set()
    while True:
        queue = [names[row["id"]] for row in study.get(person, "/queue")["results"]]
        if not (left := [name for name in queue if name not in done and answers.get(name, ".") != "."]):
            return
        for name in left:
            assert (
                study.put(person, unit_of(study, name), value=answers[name], time_ms=900).status_code == 200
            )
        done.update(left)


@pytest.fixture
def build(olga, ana, ben, manage, write):
    def make(*, with_more):
        document = texts(8, metadata=[{"topic": "xy"[n % 2]} for n in range(8)], ground_truth="QQRRAAQQ")
        document["phases"], people = [{"name": "First", "size": 4}, {"name": "Rest"}], [ana, ben]
        rows = votes(dora="QRRRAAQR", gpt="QQRRQAQR")
        if with_more:
            known = {"ground_truth": "Q", "metadata": {"kind": "easy"}}
            document["items"][:0] = [{"id": f"t{n}", "content": f"Lesson {n}", **known} for n in range(2)]
            document["items"] += [
                {"id": f"c{n}", "content": f"Check {n}", "check": True, **known} for n in range(2)
            ]
            document["phases"].insert(
                0, {"name": "Warm-up", "size": 2, "purpose": "training", "pass_mark": 0.5}
            )
            document["checks"], people = {"every": 2}, [*people, Person("cem")]
            rows += votes(eve="AAAAQQRR", **{"gpt-old": "AAAAAAAA"})
        study = Study(olga, document, people)
        manage("import_votes", study.id, write(rows, "votes.json"))
        for person in people:
            answers = {f"i{n}": value for n, value in enumerate(PEOPLE[person.name])}
            work_through(study, person, answers | {"t0": "Q", "t1": "R", "c0": "Q", "c1": "R"})
        ruled = study.call(olga, "PUT", f"/units/{unit_of(study, 'i3')}/gold", {"value": "R"})
        assert ruled.status_code == 200
        return study

    return make


def comparable(found):
    if isinstance(found, dict):
        return {key: comparable(value) for key, value in found.items() if not OWN.match(key)}
    if isinstance(found, float):
        return round(found, 9)
    return [*map(comparable, found)] if isinstance(found, list) else found


def results(study, query="", pages=()):
    found = {
        route: study.get(study.owner, f"/{route}{'&' if '?' in route else '?'}{query}") for route in ROUTES
    }
    scenario = authorise(study.owner.user, study.id, None).scenario
    for name, one in TABLES.items():
        if name != "raters" and not one.why_not_for(scenario):
            found[name] = study.rows(name, query)
    browser = study.owner.browser()
    for path in pages:
        page = soup(browser.get(f"/scenarios/{study.id}/evaluation/{path}?sample=voted&raters=all&{query}"))
        found[f"page {path}"] = [words(one) for one in page.select("#live tbody")]
    setup = json.loads(tab(study, f"adjudicate/?{query}").select_one("#setup").string)
    names = dict(Unit.objects.filter(item__scenario=study.id).values_list("pk", "item__external_id"))
    # An import with checks shuffles the primary keys, which these two are ordered by in a tie.
    found["docket"] = sorted((names[row // 100], *state) for row, *state in setup["entries"])
    found["history"].sort(key=lambda row: (row["item_id"], row["rater"]))
    return comparable(found)


def assert_same(found, expected):
    for key in expected:
        assert found[key] == expected[key], key


@pytest.mark.postgres
def test_the_results_are_those_of_a_study_that_never_had_them(build, olga, manage):
    study, twin = build(with_more=True), build(with_more=False)
    before, expected = results(study), results(twin, pages=PAGES)
    assert before["stats"]["agreement"] != expected["stats"]["agreement"]
    usage = "codebook/usage/?label=Q"
    assert words(soup(study.page(olga, usage))) != words(soup(twin.page(olga, usage)))
    assert study.get(olga)["status"] == "evaluating"

    for name, reason in (("cem", "Cem was tired."), ("eve", "Guessed"), ("gpt-old", "Guessed")):
        set_excluded(study, name, reason)

    assert_same(results(study, pages=PAGES), expected)
    assert_same(results(study, "excluded=include"), before)
    assert words(soup(study.page(olga, usage))) == words(soup(twin.page(olga, usage)))
    assert [study.get(olga)[key] for key in ("status", "progress")] == [
        twin.get(olga)[key] for key in ("status", "progress")
    ]
    printed = manage("agreement", study.id, "--json", "--excluded", "include")[0]
    assert comparable(json.loads(printed))["agreement"] == before["stats"]["agreement"]

    training = Phase.objects.get(name="Warm-up").pk
    assert {(row["item_id"], row["rater"]) for row in study.rows(query=f"phase={training}")} == {
        (item, rater) for item in ("t0", "t1") for rater in ("ana", "ben")
    }

    dataset = ZipFile(
        io.BytesIO(study.call(olga, "GET", "/export?format=dataset&pseudonyms=true").getvalue())
    )
    card = dataset.read("README.md").decode()
    assert [name for name in dataset.namelist() if "warm" in name] == []
    assert "cem" not in card.lower().split() and "was tired" in card
    without, with_them = (
        one["stats"]["agreement"][0]["metrics"]["alpha_nominal"]["value"] for one in (expected, before)
    )
    assert re.search(rf"α was {without:.3f} .* without the excluded people, and .?{abs(with_them):.3f}", card)
    for sentence in (
        "2 people were excluded. 1 model was excluded. Reasons: “Guessed” (2)",
        "They needed 50 % right answers, and had 2 attempts. 3 of 3 people passed (3 at the first attempt).",
        "Failed checks: 3 of 6, by 3 of the 3 people checked.",
        "Findings with and without the excluded raters",
    ):
        assert sentence in " ".join(card.split())


def test_a_plain_study_needs_no_join_and_shows_no_filter(voted):
    scenario = authorise(voted.owner.user, voted.id, None).scenario
    with CaptureQueriesContext(connection) as queries:
        scope = Scope(scenario, Selection())
        assert (scope.stored.count(), scope.items.count()) == (16, 8)
    assert not any("JOIN" in query["sql"] for query in queries)
    assert "xcluded" not in words(tab(voted))

    set_excluded(voted, "c", "Guessed")
    assert words(tab(voted).select_one("#excluded")).startswith("These figures leave out 1 excluded rater.")
    page = tab(voted, "?excluded=include")
    assert words(page.select_one("#excluded")).startswith("These figures include 1 excluded rater.")
    assert all("excluded=include" in link["href"] for link in page.select(".topics a"))


def test_rulings_stay_fresh_through_an_exclusion_and_its_undoing(imported, olga, manage, write):
    study = imported(texts(3), votes(a="QQQ", b="RRR", c="AA."))

    def rule(item):
        assert (
            study.call(olga, "PUT", f"/units/{study.units(item)[0]}/gold", {"value": "A"}).status_code == 200
        )

    def stale():
        return study.get(olga, "/gold")["results"][0]["needs_another_look"]

    rule(0), rule(2)
    manage("import_votes", study.id, write(votes(c="..A"), "late.json"))
    assert stale() == 1
    set_excluded(study, "c", "Guessed")
    rule(1)
    assert (stale(), study.get(olga, "/gold")["results"][0]["units"]["ruling"]) == (0, 3)
    set_excluded(study, "c")
    assert stale() == 1


def test_the_gold_set_does_not_wait_for_someone_who_failed_the_training(olga, ana, ben):
    phases = [{"name": "Warm-up", "size": 1, "purpose": "training", "attempts": 1}, {"name": "Rest"}]
    study = Study(olga, texts(2, ground_truth="QQ") | {"phases": phases}, [ana, ben])
    work_through(study, ana, {"i0": "Q", "i1": "R"})
    assert study.rows("gold") == []
    work_through(study, ben, {"i0": "A"})
    assert [(row["item_id"], row["value"]) for row in study.rows("gold")] == [("i1", "R")]
