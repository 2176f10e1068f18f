"""Runs `manage.py` in separate processes, with a new data folder."""

import socket
import sqlite3
import stat
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.test import Client

from llars.accounts.creating import create_account
from llars.accounts.models import User
from llars.demo import sign_in, study
from llars.demo.accounts import has_real_accounts
from llars.demo.study import create_demo_once
from scenarios.models import Scenario
from scenarios.tasktypes import TASK_TYPES
from tests.pages import soup
from tests.site import Site
from tests.studies import conversation, document

pytestmark = pytest.mark.slow


@pytest.fixture
def site(tmp_path, request):
    site = Site(tmp_path, **getattr(request, "param", {}))
    yield site
    site.kill()


@pytest.mark.parametrize("site", [{"empty": True, "postgres": None}], indirect=True)
def test_a_first_start_says_how_to_sign_in_and_keeps_its_data_private(site):
    site.start()
    assert "create_account NAME --admin" in site.log.read_text()
    assert site.manage("create_account", "neo").stdout.startswith(f"{site.url}/accounts/set-password/")
    assert stat.S_IMODE((site.folder / "data").stat().st_mode) == 0o700
    with closing(sqlite3.connect(site.folder / "data" / "llars.sqlite3")) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_bad_input_exits_with_a_message_and_no_traceback(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in [
            (["agreement", 1], "no scenario"),
            (["create_api_key", "nobody"], "no account"),
            (["serve", "--port", taken.getsockname()[1]], "Cannot listen"),
        ]:
            result = site.manage(*arguments, check=False)
            assert (result.returncode, result.stdout) == (1, "")
            assert cause in result.stderr
            assert "Traceback" not in result.stderr


@pytest.mark.postgres
def test_votes_sent_at_once_are_each_stored_once(site):
    site.add_account("olga", "--researcher")
    site.start()
    study = document(conversation("c", ["Yes."] * 20), members=[{"username": "olga"}])
    path = f"/{site.call('olga', 'POST', '', study)['id']}"
    [item] = site.call("olga", "GET", f"{path}/queue")["results"]
    units = site.call("olga", "GET", f"{path}/items/{item['id']}")["units"]
    votes = [f"{path}/units/{unit['id']}/vote" for unit in units for _copy in range(5)]
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda url: site.call("olga", "PUT", url, {"value": "Q"}), votes))
    site.kill()
    site.start()
    for table in ("votes", "history"):
        rows = site.call("olga", "GET", f"{path}/export?format=json&table={table}")
        assert sorted(row["span_id"] for row in rows) == sorted(unit["span_id"] for unit in units)


@pytest.mark.postgres
def test_the_demo_is_made_once_says_that_it_is_simulated_and_takes_nobodys_account(manage, monkeypatch):
    monkeypatch.setattr(sign_in, "_tokens", [])
    create_account("demo")
    create_demo_once()
    create_demo_once()
    sheet, with_crowd, with_findings, with_training, *samples = Scenario.objects.order_by("pk")
    assert sorted(one.type for one in samples) == sorted(TASK_TYPES)
    assert all("simulated" in one.description["en"] for one in Scenario.objects.all())
    assert all("simulated" in one.name for one in (sheet, with_crowd, with_findings))
    assert all(
        name.lower().startswith("simulated") for name in with_findings.raters.values_list("name", flat=True)
    )
    for scenario in (sheet, *samples):
        voters = {vote.rater.name for rater in scenario.raters.all() for vote in rater.votes.done()}
        assert voters == {"simulated-1", "simulated-2", "simulated-3"}
    assert [one.outcome for one in with_crowd.participants.all()] == ["completed"] * 10
    assert with_crowd.raters.filter(is_excluded=True).count() == 1

    client = Client()
    assert "This demo link is no longer valid" in client.get("/demo/guess/", follow=True).text
    home = client.get(f"/demo/{sign_in.open_demo_link()}/", follow=True)
    assert home.context["user"].username == "demo2"
    findings, leaderboard, alpha = (client.get(one["href"]).text for one in soup(home).select("#demo a"))
    assert "more frequent in “experienced” than in “trainee”" in findings
    assert 'id="caveats"' not in findings
    assert "Every system can be told apart from every other" in leaderboard
    assert "0.847" in alpha
    overall = client.get(f"/scenarios/{with_findings.pk}/evaluation/findings/").text
    assert "The model overestimates “Reflection”" in overall
    raters = soup(client.get(f"/scenarios/{with_training.pk}/evaluation/raters/"))
    hints = [(one.find_parent("tbody").a.text, one["data-kind"]) for one in raters.select(".hint")]
    assert hints == [("simulated-d", "fast"), ("simulated-d", "near_chance"), ("simulated-b", "drifts")]
    User.objects.filter(username="demo").delete()
    assert not has_real_accounts()
    Scenario.objects.all().delete()
    create_demo_once()
    assert not Scenario.objects.exists()


def test_the_demo_of_the_first_release_gets_the_studies(db, monkeypatch):
    monkeypatch.setattr(study, "_create_studies", (owners := []).append)
    visitor = create_account("demo", researcher=True)
    User.objects.update(is_demo=True)
    create_demo_once()
    User.objects.update(is_active=False)
    create_demo_once()
    assert owners == [visitor]


@pytest.mark.postgres
def test_of_changes_at_once_one_wins_and_no_vote_lands_on_a_new_span(site):
    site.add_account("olga", "--researcher")
    site.start()
    items = [conversation(str(number), ["One two.", "Three four.", "Five six."]) for number in range(8)]
    path = f"/{site.call('olga', 'POST', '', document(*items, members=[{'username': 'olga'}]))['id']}"

    def refusal_of(call):
        try:
            site.call("olga", call[0], path + call[1], call[2])
        except AssertionError as error:
            return str(error)
        return None

    for item in site.call("olga", "GET", f"{path}/items")["results"]:
        one, two, three = (
            unit["id"] for unit in site.call("olga", "GET", f"{path}/items/{item['id']}")["units"]
        )
        calls = [
            ("PUT", f"/units/{two}/vote", {"value": "Q"}),
            ("POST", "/units/merge", {"units": [one, two]}),
            ("POST", "/units/merge", {"units": [two, three]}),
            ("POST", f"/units/{two}/split", {"offset": 15}),
        ]
        with ThreadPoolExecutor(4) as pool:
            _vote, *changes = pool.map(refusal_of, calls)
        assert changes.count(None) == 1
        assert all(": 409 " in refusal and "in the meantime" in refusal for refusal in filter(None, changes))
    assert site.call("olga", "GET", f"{path}/export?format=json") == []
    events = [row["event"] for row in site.call("olga", "GET", f"{path}/export?format=json&table=history")]
    assert events.count("dropped") + events.count("refused") == len(items)


@pytest.mark.postgres
def test_k_holds_while_raters_open_items_and_others_join(site):
    raters = ["r1", "r2", "r3", "r4"]
    site.add_accounts(*raters, researchers=["olga"])
    site.start()
    study = document(
        *({"id": number, "content": "Text"} for number in range(40)),
        type="labeling",
        members=[{"username": name} for name in raters],
        distribution={"mode": "overlap", "raters_per_item": 2},
    )
    path = f"/{site.call('olga', 'POST', '', study)['id']}"

    def work(name):
        time.sleep(raters.index(name) / 5)
        site.call(name, "POST", f"{path}/invitation", {"response": "accept"})
        while rows := site.call(name, "GET", f"{path}/queue?state=not_started")["results"]:
            try:
                [unit] = site.call(name, "GET", f"{path}/queue/{rows[0]['id']}")["units"]
            except AssertionError as error:
                # The item has just been reassigned to a rater who joined later.
                assert "This item is not assigned to you" in str(error)
            else:
                site.call(name, "PUT", f"{path}/units/{unit['id']}/vote", {"value": "Q"})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, raters))
    rows = site.call("olga", "GET", f"{path}/export?format=json")
    assert Counter(row["item_id"] for row in rows) == {str(number): 2 for number in range(40)}


def test_postgresql_without_its_driver_says_what_to_install(site):
    without = "import sys; sys.modules['psycopg'] = None; from llars.cli import main; main()"
    environment = site.env | {"DATABASE_URL": "postgres://llars@127.0.0.1/llars"}
    result = subprocess.run([sys.executable, "-c", without, "migrate"], env=environment, capture_output=True)
    assert result.stderr == b'PostgreSQL needs its driver: pip install "psycopg[binary]"\n'
