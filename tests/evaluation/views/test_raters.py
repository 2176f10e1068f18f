"""The Raters page with its buttons, the raters route and the raters table."""

import io
import random
from datetime import timedelta

import pyarrow.parquet
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from evaluation.raters.chart import MOST_POINTS, drawn_runs
from evaluation.stats import trends
from evaluation.stats.trends import Run
from evaluation.views import raters as views
from labeling.models import Rater, Trainee, Vote
from tests.conftest import Study
from tests.evaluation.helpers import follow, set_excluded, tab, texts, votes, words
from tests.labeling.checks.conftest import CheckedStudy, checks
from tests.labeling.training import studies as training
from tests.of_each_type import CASES, vote
from tests.pages import soup


def listed(study, query=""):
    return {row["name"]: row for row in study.get(study.owner, f"/raters?{query}")["results"]}


def rows(page):
    return {row.a.text: row for row in page.select(".raters tbody")}


def hints(page):
    return {name: [one["data-kind"] for one in row.select(".hint")] for name, row in rows(page).items()}


def buttons(page, name):
    return [one["value"] for one in rows(page)[name].select("button")]


def press(study, page, name, step):
    form = rows(page)[name].form
    assert step in buttons(page, name)
    fields = {"step": step, "stamp": form.select_one("[name=stamp]")["value"]}
    return soup(study.owner.browser().post(form["action"], fields, follow=True))


def change(study, name, **fields):
    return study.call(study.owner, "PATCH", f"/raters/{Rater.objects.get(name=name).pk}", fields)


def test_the_page_shows_who_is_good_who_guesses_and_who_tires_halfway(imported):
    generator = random.Random(1)
    truth = generator.choices("QRA", (6, 3, 1), k=400)

    def answers(early, late):
        slips = [early] * 200 + [late] * 200
        return [
            generator.choice("QRA") if generator.random() < p else one
            for one, p in zip(truth, slips, strict=True)
        ]

    study = imported(
        texts(400), votes(good=answers(0.05, 0.05), guesses=answers(1, 1), tires=answers(0.05, 0.9))
    )
    page = tab(study, "raters/")
    assert hints(page) == {"guesses": ["near_chance"], "tires": ["drifts"], "good": []}
    assert "after the first 200 decisions" in words(rows(page)["tires"])
    assert len(rows(page)["tires"].select(".trend circle")) == 2
    assert {row["name"]: row["hints"] for row in study.rows("raters")} == {
        "good": "",
        "guesses": "near_chance",
        "tires": "drifts",
    }


def test_a_fall_between_two_people_accuses_neither(imported):
    study = imported(texts(120), votes(a="QR" * 60, b="QR" * 30 + "RQ" * 30))
    page = tab(study, "raters/")
    assert hints(page) == {"a": [], "b": []}
    assert "fallen over time for a, b" in words(page.select_one("#fell-together"))


def test_speed_and_one_answer_are_pointed_out_for_people(imported):
    given = votes(a="QRA" * 10, b="QRA" * 10, c="Q" * 30, gpt="QRA" * 10)
    study = imported(texts(30), [row | {"time_ms": 4000 if row["rater"] in "ab" else 900} for row in given])
    page = tab(study, "raters/")
    assert hints(page) == {"c": ["fast", "one_answer"], "a": [], "b": [], "gpt": []}
    assert [words(one) for one in page.select(".hint")] == [
        "Much faster Takes 0.9 s for a decision, and the others take about 4.0 s.",
        "One answer 100 % of the answers are “Question”, against 33 % of the others’.",
    ]


def test_models_and_excluded_raters_are_compared_but_are_nobodys_others(voted):
    def agreement():
        return {name: row["with_others"][0]["own"]["value"] for name, row in listed(voted).items()}

    assert agreement() == pytest.approx({"a": 2 / 7, "b": 3 / 7, "c": 1 / 6, "gpt": 3 / 13})
    assert change(voted, "c", excluded=True, reason="<b>Guessed</b>").json()["excluded"]
    assert agreement() == pytest.approx({"a": 2 / 4, "b": 2 / 4, "c": 1 / 6, "gpt": 2 / 10})
    page = tab(voted, "raters/")
    assert "Excluded" in words(rows(page)["c"].th)
    assert words(rows(page)["c"].select_one(".reason")) == "Reason: <b>Guessed</b>"
    assert [words(one) for one in page.select(".raters thead th")] == [
        "Name",
        "Agreement with the others",
        "Over time",
    ]
    alone = follow(voted, rows(page)["a"].a)
    assert [one.text for one in alone.select(".case h3 a")] == ["i3", "i4"]
    assert {words(one) for one in alone.select(".sides .muted")} == {"a", "b"}
    assert list(listed(voted, "raters=llm")) == ["gpt"]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_every_type_has_its_figures_and_units(case, olga, ana, ben):
    study, (a, b) = Study(olga, case.document, [ana, ben]), case.answers
    for person, answers in ((ana, (a, a)), (ben, (a, b))):
        for item, answer in enumerate(answers):
            vote(study, person, answer, item)
    row = listed(study)["ana"]
    distances = {"clear": 0.5, "kind": 1, "mood": 2.15}
    for one in row["with_others"]:
        expected = distances.get(one["dimension"], 0.5)
        assert (one["own"]["value"], one["trend"][0]["decisions"]) == (pytest.approx(expected), 2)
    page = follow(study, rows(tab(study, "raters/"))["ana"].a)
    assert len(page.select(".case")) == row["with_others"][0]["alone"] > 0


@pytest.mark.postgres
def test_the_trend_follows_the_time_of_decision_and_imported_votes_come_first(imported, monkeypatch):
    monkeypatch.setattr(trends, "RUN", 2)
    study = imported(texts(5), votes(a="QQRQR", b="QQQQQ"))
    for item, seconds in ((0, 0.3), (1, 0.2), (3, 0.1)):
        own = Vote.objects.filter(rater__name="a", unit__item=study.items[item])
        own.update(decided_at=timezone.now() + timedelta(seconds=seconds), time_ms=1000 * 2**item)
    row = listed(study)["a"]
    assert [(run["decisions"], run["own"]) for run in row["with_others"][0]["trend"]] == [
        (2, 0),
        (2, 1),
        (1, 1),
    ]
    assert (row["decisions"], row["median_time_ms"]) == (5, 2000)


def test_the_chart_joins_a_short_last_run_and_too_many_runs():
    full = Run(200, 200, 0.9, None)
    assert drawn_runs([full, Run(25, 25, 0.0, None)]) == [Run(225, 225, pytest.approx(0.8), None)]
    assert len(drawn_runs([full, Run(50, 50, 0.0, None)])) == 2
    assert len(drawn_runs([full] * 1000)) == MOST_POINTS


def test_a_models_answers_on_a_sample_stay_hidden(imported):
    phases = [{"name": "Work", "size": 1}, {"name": "Test", "purpose": "test", "size": 2}]
    study = imported(texts(3) | {"phases": phases}, votes(a="QQQ", gpt="RRR"))
    page = follow(study, rows(tab(study, "raters/"))["gpt"].a)
    assert [one.text for one in page.select(".case h3 a")] == ["i0"]
    assert page.select_one("#hidden-answers")


def test_many_raters_can_be_paged_sorted_and_searched(voted, monkeypatch):
    monkeypatch.setattr(views, "RATERS_PER_PAGE", 3)
    assert list(rows(tab(voted, "raters/?page=2"))) == ["gpt"]
    assert list(rows(tab(voted, "raters/?sort=agreement"))) == ["c", "gpt", "a"]
    assert list(rows(tab(voted, "raters/?name=GP"))) == ["gpt"]


def test_excluding_says_what_changes_and_overwrites_no_unseen_reason(imported):
    study = imported(texts(5), votes(a="QRQ..", b="QRQQ.", c="RQQRQ"))
    before = study.agreement()["metrics"]["alpha_nominal"]["value"]
    page = follow(study, rows(tab(study, "raters/"))["c"].select("form a")[0])
    assert [one.text for one in page.select("#alphas strong")] == [f"{before:.3f}".replace("-", "−"), "1.000"]
    assert [words(one)[:27] for one in page.select("#effect li")[:3]] == [
        "5 votes are left out of eve",
        "1 unit is left without a pe",
        "1 unit is left with one per",
    ]
    path = f"evaluation/raters/{Rater.objects.get(name='c').pk}/exclude/"
    assert soup(study.submit(study.owner, path, reason=" ")).select(".errorlist")
    for _click in range(2):
        page = soup(study.submit(study.owner, path, reason="Too\r\nfast"))
        assert buttons(page, "c") == ["include"]
    stale = soup(study.submit(study.owner, path, reason="Other"))
    assert "Meanwhile the reason “Too fast” was saved" in words(stale)
    study.submit(study.owner, path, reason="Other", known=stale.select_one("[name=known]")["value"])
    assert listed(study)["c"]["reason"] == "Other"
    for _click in range(2):
        assert "The votes of c count again" in words(press(study, page, "c", "include"))
    assert study.agreement()["metrics"]["alpha_nominal"]["value"] == before


def test_the_route_excludes_only_with_a_reason(voted, olga):
    for wrong in (
        {"excluded": True},
        {"excluded": "maybe"},
        {"reason": "Only this"},
        {"excluded": True, "reason": 1},
    ):
        assert change(voted, "a", **wrong).status_code == 400
    change(voted, "a", excluded=True, reason="First")
    assert change(voted, "a", excluded=True).json()["reason"] == "First"
    assert change(voted, "a", reason="Second").json()["reason"] == "Second"
    row = change(voted, "a", excluded=False, other=1).json()
    assert (row["excluded"], row["reason"], len(row["warnings"])) == (False, "", 1)
    other = Study(olga, texts(1), [])
    assert change(other, "a", excluded=True, reason="Not theirs").status_code == 404


def test_the_table_is_the_route_flat_and_hides_who_is_behind_a_pseudonym(imported):
    study = imported(texts(3), votes(anna="QRQ", berta="QRR"))
    change(study, "berta", excluded=True, reason="berta guessed")
    route, [_anna, flat] = listed(study)["berta"], study.rows("raters")
    assert [flat[key] for key in ("id", "excluded", "reason")] == [route["id"], True, "berta guessed"]
    own = route["with_others"][0]["own"]
    assert [flat[f"agreement{end}.label"] for end in ("", "_low", "_high")] == [own["value"], *own["ci"]]
    data = study.call(study.owner, "GET", "/export?table=raters&format=parquet&pseudonyms=true").getvalue()
    table = pyarrow.parquet.read_table(io.BytesIO(data))
    assert [str(table.schema.field(name).type) for name in ("id", "excluded")] == ["int64", "bool"]
    assert table["id"].to_pylist() == [None, None]
    assert "berta" not in str(table.to_pylist())


def test_another_attempt_is_granted_once_and_a_person_is_let_through(olga, ana, ben):
    study = Study(olga, training.texts(phases=[training.TRAINING | {"attempts": 1}, training.MAIN]), [ana])

    def fail():
        for item, value in enumerate("QR"):
            study.label(ana, value, item)

    fail()
    assert listed(study)["ana"]["training"] == {"state": "failed", "attempts": 1, "score": 0.5}
    assert soup(study.page(olga)).select("a[href$='/raters/']")
    study.join(ben, manager_role="viewer", evaluation_role="none")
    assert not soup(study.page(ben, "evaluation/raters/")).select(".raters form")
    page = tab(study, "raters/")
    assert words(rows(page)["ana"].select_one(".training")) == "No attempts left 50 % right · attempt 1"
    for _click in range(2):
        assert buttons(press(study, page, "ana", "grant"), "ana") == ["let-through"]
    study.call(ana, "POST", f"/phases/{Trainee.objects.get().phase_id}/retry")
    fail()
    later = press(study, page, "ana", "grant")
    assert "Nothing was changed, because ana has answered more" in words(later)
    assert listed(study)["ana"]["training"]["state"] == "failed"
    for _click in range(2):
        assert "ana may go on without passing" in words(press(study, later, "ana", "let-through"))
    assert listed(study)["ana"]["training"]["state"] == "passed"


def test_a_paused_rater_is_resumed(olga, ana):
    document = texts(2) | {"checks": {"every": 1, "allowed_failures": 0}}
    study = CheckedStudy(olga, document | {"items": document["items"] + checks(1)}, [ana])
    for item in study.queue(ana):
        study.answer(ana, item, "R")
    page = tab(study, "raters/")
    assert words(rows(page)["ana"].select_one(".checks")) == "0 of 1 passed Paused"
    for _click in range(2):
        assert buttons(press(study, page, "ana", "resume"), "ana") == []
    row = listed(study)["ana"]
    assert (row["checks"], row["paused"], row["training"]) == ({"passed": 0, "failed": 1}, False, None)


def test_an_excluded_raters_items_go_to_others(olga, ana, ben):
    study = CheckedStudy(
        olga, texts(2) | {"distribution": {"mode": "overlap", "raters_per_item": 1}}, [ana, ben]
    )
    study.answer(ana, study.queue(ana)[0], "Q")
    change(study, "ana", excluded=True, reason="Left")
    form = tab(study, "raters/").select_one("#unfinished")
    page = soup(olga.browser().post(form["action"], follow=True))
    assert "1 item was reassigned" in words(page)
    assert (len(study.queue(ben)), list(rows(page)), page.select("#unfinished")) == (2, ["ana", "ben"], [])


def test_an_excluded_person_is_among_the_others_only_when_included(imported):
    study = imported(texts(2), votes(a="QQ", b="QQ", c="RR"))
    change(study, "c", excluded=True, reason="Guessed")

    for query, share in (("", 1), ("excluded=include", 0.5)):
        assert listed(study, query)["a"]["with_others"][0]["own"]["value"] == share
        assert study.rows("raters", query)[0]["agreement.label"] == share


def test_the_page_loads_the_answers_once_and_shows_the_alpha_of_the_people_who_count(voted):
    set_excluded(voted, "c", "Guessed")
    for query in ("", "?excluded=include"):
        expected = words(tab(voted, query).select_one("#peoples-alpha"))
        with CaptureQueriesContext(connection) as queries:
            assert words(tab(voted, f"raters/{query}").select_one("#peoples-alpha")) == expected
        assert sum('GROUP_CONCAT("labeling_vote"."value"' in one["sql"] for one in queries) == 1
