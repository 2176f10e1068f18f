"""Runs in real processes: inside `serve`, in `run_llm`, and in workers on Redis."""

import json
import os
import shutil
import signal
import time

import pytest
import redis

from tests import studies
from tests.counting_worker import add_counting_worker
from tests.provider import error
from tests.services import until
from tests.site import MANAGE, Site, kill_9

pytestmark = pytest.mark.slow

CONCURRENCY = 3


@pytest.fixture
def site(tmp_path, provider):
    site = Site(tmp_path)
    site.add_account("olga", "--researcher")
    site.manage("add_model", "gpt", "--base-url", provider.url, "--model", "m", "--concurrency", CONCURRENCY)
    provider.seconds = 0.05
    yield site
    site.kill()
    assert not site.log.exists() or "Traceback" not in site.log.read_text()


def new_study(site, name, spans):
    item = studies.conversation("c", *[[f"{name} {n}."] for n in range(spans)])
    (site.folder / "study.json").write_text(json.dumps(studies.document(item, llm_assessors=["gpt"])))
    return int(site.manage("create_scenario", site.folder / "study.json", "--owner", "olga").stdout)


def finish(site, study, spans):
    until(lambda: site.call("olga", "GET", f"/{study}/llm")["state"] == "finished")
    assert len(site.call("olga", "GET", f"/{study}/export?format=json&table=history")) == spans


def start_ignoring_signals(site):
    """A script's background job inherits an ignored SIGINT."""
    site.start_alone("sh", "-c", 'trap "" INT TERM; exec "$@"', "sh")


def wait_for_a_new_call(provider):
    before = len(provider.asked)
    until(lambda: len(provider.asked) > before)


def test_after_kill_9_a_restart_resumes_and_repeats_only_the_calls_in_flight(site, provider):
    study = new_study(site, "Span", 90)
    site.start()
    site.call("olga", "POST", f"/{study}/llm")
    until(lambda: len(provider.asked) >= 40)
    site.kill()
    assert len(provider.asked) < 90
    site.expire_leases()
    site.start()
    finish(site, study, 90)
    assert 90 <= len(provider.asked) <= 90 + CONCURRENCY


def test_stop_and_resume_repeat_nothing_and_ctrl_c_ends_the_server(site, provider):
    study = new_study(site, "Span", 240)
    start_ignoring_signals(site)
    site.call("olga", "POST", f"/{study}/llm")
    until(lambda: site.call("olga", "GET", f"/{study}/llm")["seconds_left"])
    assert site.call("olga", "DELETE", f"/{study}/llm")["state"] == "stopped"
    time.sleep(1.5)
    stopped_at = len(provider.asked)
    assert site.call("olga", "GET", f"/{study}/llm")["done"] == stopped_at < 240
    site.call("olga", "POST", f"/{study}/llm")
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        wait_for_a_new_call(provider)
        site.process.send_signal(stop_signal)
        assert site.process.wait(60) == 0
        # Every call in flight was stored, and the lease was given back.
        assert site.sql("SELECT COUNT(*) FROM copilot_suggestion") == [(len(provider.asked),)]
        assert site.sql("SELECT id FROM copilot_lease") == []
        assert len(provider.asked) < 240
        start_ignoring_signals(site)
    finish(site, study, 240)
    assert len(provider.asked) == 240


@pytest.mark.postgres
@pytest.mark.postgres_suffices
def test_the_concurrency_holds_across_runs_and_processes(site, provider):
    one, other = new_study(site, "One", 80), new_study(site, "Other", 40)
    site.start()
    command = site.launch(*MANAGE, "run_llm", str(one))
    until(lambda: provider.asked)
    site.call("olga", "POST", f"/{other}/llm")
    assert command.wait(60) == 0
    finish(site, one, 80)
    finish(site, other, 40)
    assert (provider.most_at_once, len(provider.asked)) == (CONCURRENCY, 120)


def test_run_llm_needs_no_server_and_says_how_it_ended(site, provider):
    study, usual = new_study(site, "Span", 5), provider.reply
    assert "5 calls to 127.0.0.1" in site.manage("run_llm", study, "--estimate").stdout
    assert provider.asked == []
    provider.reply = lambda asked: error(401)
    stopped = site.manage("run_llm", study, check=False)
    assert (stopped.returncode, "API key" in stopped.stderr, "Traceback" in stopped.stderr) == (
        1,
        True,
        False,
    )
    provider.reply = usual
    assert site.manage("run_llm", study).stdout == "5 of 5 done, 0 failed, 395 tokens.\n"


@pytest.mark.postgres
@pytest.mark.postgres_suffices
def test_workers_on_redis_share_a_run_and_survive_a_flushed_broker_and_a_kill(site, provider):
    if not shutil.which("redis-server"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no redis-server.")
    study, provider.seconds = new_study(site, "Span", 200), 1
    site.start(workers=0)
    site.call("olga", "POST", f"/{study}/llm")
    time.sleep(1.5)
    assert provider.asked == []
    first, calls_of_first = add_counting_worker(site)
    until(calls_of_first)
    _second, calls_of_second = add_counting_worker(site)
    until(calls_of_second)
    with redis.Redis.from_url(site.redis.url) as broker:
        broker.flushall()
    provider.seconds, before = 0.1, calls_of_first()
    until(lambda: calls_of_first() >= before + 5 and calls_of_second() >= 5)
    kill_9(first)
    # Only the killed worker's leases expire, and only when its calls have ended at the provider.
    time.sleep(provider.seconds)
    site.sql(
        f"UPDATE copilot_lease SET held_until = '2000-01-01 00:00:00' WHERE process LIKE '%-{first.pid}'"
    )
    provider.seconds = 0.01
    finish(site, study, 200)
    assert (provider.most_at_once, len(provider.asked) <= 200 + CONCURRENCY) == (CONCURRENCY, True)


@pytest.mark.postgres
@pytest.mark.postgres_suffices
def test_another_key_ends_a_long_pause(site, provider):
    study, usual = new_study(site, "Span", 5), provider.reply
    provider.reply = lambda asked: (
        usual(asked) if asked.headers["authorization"] == "Bearer new" else error(429, retry_after=3600)
    )
    site.start()
    site.call("olga", "POST", f"/{study}/llm")
    until(lambda: site.call("olga", "GET", f"/{study}/llm")["models"][0]["paused_until"])
    site.manage("shell", "-c", "from copilot.connections import *; save_connection(offered().get(), 'new')")
    finish(site, study, 5)
