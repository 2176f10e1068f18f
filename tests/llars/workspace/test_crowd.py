"""The researcher's side of a crowd study: setting it up, following it, and its participants."""

import csv
import io
from datetime import timedelta

import pytest
from django.utils import timezone

from evaluation.api.participants import ParticipantRow
from labeling.models import Draft, Hold, Participant, Vote
from llars.workspace.crowd.warnings import address_warnings
from scenarios.models import JoinLink, Scenario
from tests.conftest import Study
from tests.crowd import arrive, crowd_study
from tests.evaluation.helpers import texts
from tests.llars.workspace.wizard.test_plans import FORTY
from tests.llars.workspace.wizard.test_steps import Researcher
from tests.pages import fields_of, soup, text_of, texts_of

POOL = {"mode": "pool", "raters_per_item": 2, "items_per_rater": 2}
QUESTIONS = [
    {"id": "age", "text": "Age", "type": "number"},
    {"id": "hand", "text": "Hand", "type": "choice", "options": ["Left", "Right"]},
    {"id": "job", "text": "Job", "type": "text"},
]


def work(study, worker_id, items=None, label="Q", **answers):
    worker = arrive(study, worker_id)
    study.call(worker, "POST", "/consent", {"agree": True})
    assert study.call(worker, "POST", "/answers", {"answers": answers}).status_code == 200
    for row in study.get(worker, "/queue")["results"][:items]:
        study.label(worker, [label], study.items.index(row["id"]))
    return worker


def leave(worker):
    earlier = timezone.now() - timedelta(hours=2)
    Participant.objects.filter(user=worker.user).update(arrived_at=earlier)
    Hold.objects.filter(rater__user=worker.user).update(active_at=earlier)
    Vote.objects.filter(rater__user=worker.user).update(updated_at=earlier)


def test_the_wizard_ends_at_the_address_for_prolific(olga):
    wizard = Researcher(olga, FORTY).go("type", "task", "team").go("summary")
    draft = Draft.objects.get()
    for name in ("plan", "crowd_raters", "crowd_items", "completion_url", "screen_out_url", "consent"):
        del draft.typed["team"][name]
    draft.save()
    assert "You need 6 workers" in text_of(wizard.go("team").page, "#workers")
    wizard.go("summary", plan="crowd", crowd_items=7, screen_out_url="javascript:alert(1)")
    assert (wizard.step, len(texts_of(wizard.page, ".errorlist"))) == ("team", 2)
    wizard.go("summary", completion_url="C0DE", screen_out_url="", consent="May we?", assessors="no body!")
    assert text_of(wizard.page, ".big") == "18"
    created, link = wizard.create(), JoinLink.objects.get()
    assert created["distribution"] == POOL | {
        "raters_per_item": 3,
        "items_per_rater": 7,
        "hold_seconds": 3600,
    }
    assert (created["consent"], Scenario.objects.get().raters.count()) == ("May we?", 0)
    assert created["order"] == "random"
    assert link.crowd["completion_url"] == "https://app.prolific.com/submissions/complete?cc=C0DE"
    overview = soup(olga.browser().get(f"/scenarios/{Scenario.objects.get().pk}/"))
    assert (
        f"/join/{link.token}/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}"
        in overview.select_one(".copy input")["value"]
    )
    assert overview.select("#crowd-preview")


def test_an_existing_study_becomes_a_crowd_study_and_the_overview_leads_to_the_evaluation(olga):
    study, browser = Study(olga, texts(3), []), olga.browser()
    assert not soup(study.page(olga)).select("#crowd")
    assert "You need 2 workers" in text_of(
        study.page(olga, "crowd/?crowd_raters=2&crowd_items=9"), "#workers"
    )
    fields = fields_of(study.page(olga, "crowd/"), "#crowd-form") | {"crowd_raters": 2, "crowd_items": 2}
    for _double_click in range(2):
        study.submit(olga, "crowd/", **fields | {"completion_url": "C0DE"})
    study.link = JoinLink.objects.get()

    def next_step(ticked=None):
        if ticked:
            browser.post(f"/scenarios/{study.id}/crowd/step/", {"step": ticked})
        return text_of(browser.get(f"/scenarios/{study.id}/"), "#crowd-next-step p")

    names = [next_step(ticked).split()[1] for ticked in (None, "training", "checks", "consent")]
    assert names == ["Training", "Checks", "Consent", "Preview"]
    assert "Waiting for 3 more workers" in next_step("preview")
    work(study, "a")
    slow = work(study, "b", items=0)
    assert "Waiting for 1 more worker. 1 worker is at work." in next_step()
    leave(slow)
    assert next_step().endswith("Waiting for 2 more workers.")
    assert "cannot reach" in study.page(olga).text
    work(study, "c"), work(study, "d")
    assert "3 workers have completed the study" in next_step()
    assert "cannot reach" not in study.page(olga).text
    assert next_step("approve").startswith("Next: Evaluation")


def test_the_overview_warns_of_settings_that_prolific_does_not_allow(olga, settings):
    settings.BASE_URL = "https://llars.example.org"
    document = texts(4) | {"distribution": POOL, "checks": {"every": 2, "allowed_failures": 0}}
    document["phases"] = [
        {"name": "Try", "purpose": "training", "size": 1, "attempts": 1, "state": "locked"},
        {"name": "Main"},
    ]
    study = crowd_study(olga, document=document)
    missing, first, second = texts_of(study.page(olga), ".crowd-warning")
    assert "no instructions" in missing
    assert "at least two tries" in first
    assert "only after two" in second
    assert "no known answer" in text_of(study.page(olga), "#crowd-next-step")


@pytest.mark.parametrize(
    ("site", "words"),
    [
        *(
            (f"https://{host}", "cannot reach")
            for host in ("localhost", "[::1]", "10.1.2.3", "lab", "pc.local")
        ),
        ("http://llars.example.org", "does not use HTTPS"),
    ],
)
def test_an_address_that_workers_cannot_use_gets_a_warning(site, words):
    [warning] = address_warnings(f"{site}/join/x/")
    assert words in warning.words


@pytest.mark.postgres
def test_the_table_and_the_report_describe_the_participants_and_only_editors_see_ids(olga, ana, monkeypatch):
    monkeypatch.setattr("evaluation.report.building.MOST_WORKERS_LISTED", 3)
    study = crowd_study(
        olga, document=texts(4) | {"distribution": POOL, "consent": "May we?", "questions": QUESTIONS}
    )
    study.join(ana, manager_role="viewer", evaluation_role="none")
    done = work(study, "secret-1", age=30, hand="Left", job="=SUM(A1)")
    work(study, "secret-2", age=40, hand="Left")
    leave(work(study, "secret-3", items=1, age=80, hand="Right"))
    out = work(study, "secret-4", items=1, age=99)
    rater = Scenario.objects.get().raters.get(user=out.user)
    study.call(olga, "PATCH", f"/raters/{rater.pk}", {"excluded": True, "reason": "Guessed"})
    study.call(arrive(study, "secret-5"), "POST", "/consent", {"agree": False})

    rows = study.get(olga, "/participants")["results"]
    assert [(row["worker_id"], row["state"], row["items_done"]) for row in rows] == [
        ("secret-1", "completed", 2),
        ("secret-2", "completed", 2),
        ("secret-3", "left", 1),
        ("secret-4", "screened_out", 1),
    ]
    assert [ParticipantRow(**row).model_dump() for row in rows] == rows
    page = study.page(olga, "team/participants/")
    assert [one["value"] for one in soup(page).select(".copy input")] == ["secret-1,secret-2", "secret-4"]
    file = study.page(olga, "team/participants/download/").content.decode("utf-8-sig")
    first = next(csv.DictReader(io.StringIO(file)))
    assert (first["worker_id"], first["answer.age"], first["answer.job"]) == ("secret-1", "30", "'=SUM(A1)")
    searches = [study.page(one, "team/participants/?name=secret-1") for one in (olga, ana)]
    assert [len(texts_of(one, "tbody tr")) for one in searches] == [1, 0]
    for response in (
        *(study.page(ana, path) for path in ("", "team/participants/", "team/participants/download/")),
        study.call(ana, "GET", "/participants"),
        *(study.call(olga, "GET", f"/export?table={table}") for table in ("votes", "raters")),
    ):
        assert (response.status_code, b"secret-" in response.getvalue()) == (200, False)
    assert done.name not in text_of(study.page(olga, "team/"))

    report = study.call(olga, "GET", "/report?format=md").content.decode().replace("\\", "")
    for words in (
        "Of 4 crowd workers who arrived, 2 completed the study.",
        "1 worker left without finishing.",
        "The figures include the votes of 1 worker who did not complete the study.",
        "1 further person declined",
        "Mean 50.00 (SD 26.46), median 40, range 30 to 80",
        "Left: 2 (67",
        "Items per rater: up to 2",
        "3 crowd workers",
        "May we?",
    ):
        assert words in report
    assert "SUM(A1)" not in report
    assert "secret-" not in report
    assert done.name not in report


def test_the_ids_to_approve_point_out_who_only_flagged_and_who_did_a_part(olga):
    study = crowd_study(olga, document=texts(2) | {"distribution": POOL})
    leave(late := work(study, "late", items=1))
    work(study, "flagged", label="FLAG"), work(study, "last")
    assert study.get(late, "/completion")["state"] == "completed"
    rows = study.get(olga, "/participants")["results"]
    assert [(row["items_done"], row["flags"]) for row in rows] == [(1, 0), (2, 2), (1, 0)]
    page = study.page(olga, "team/participants/")
    assert texts_of(page, "#flagging a") == ["flagged"]
    assert texts_of(page, "#in-part a") == ["late"]
    assert texts_of(page, ".flags") == ["2 flagged"]


def test_the_report_says_why_workers_were_screened_out(olga):
    document = texts(3) | {"distribution": POOL, "checks": {"every": 1, "allowed_failures": 0}}
    document["phases"] = [{"name": "Try", "purpose": "training", "size": 1, "attempts": 1}, {"name": "Main"}]
    document["items"][0]["ground_truth"] = "Q"
    document["items"].append({"id": "check", "content": "Why?", "ground_truth": "R", "check": True})
    study = crowd_study(olga, document=document)
    for name, value in (("untrained", "A"), ("careless", "Q")):
        worker = arrive(study, name)
        for _round in range(4):
            rows = study.call(worker, "GET", "/queue").json().get("results", [])
            if row := next((one for one in rows if one["state"] != "done"), None):
                study.put(worker, study.units(study.items.index(row["id"]))[0], value=value)
    report = study.call(olga, "GET", "/report?format=md").content.decode()
    assert "2 workers were screened out (failed the training: 1; failed the checks: 1)." in report
    assert "paused" not in report
    cells = texts_of(study.page(olga, "team/participants/"), "tbody td")
    assert {"No attempts left attempt 1", "0 of 1 passed"} <= set(cells)
