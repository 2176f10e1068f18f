from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from labeling.models import Participant, Vote
from labeling.voting.outbox import outbox_owner
from llars import rate_limits
from llars.accounts.models import User
from llars.logs import SECRET_PARTS
from scenarios.guests import is_guest
from scenarios.models import JoinLink
from tests.crowd import Worker, arrive, crowd_link, crowd_study


@pytest.fixture
def study(olga):
    return crowd_study(olga)


def signed_in(worker, study):
    return study.call(worker, "GET", "/queue").status_code == 200


def test_a_worker_arrives_with_both_cookies_and_can_vote_at_once(study):
    worker = Worker(Client(enforce_csrf_checks=True))
    response = worker.open(study.link, "5f1a", SESSION_ID="s1", STUDY_ID="x")
    assert response["Location"] == f"/scenarios/{study.id}/label/step/"
    assert response["Referrer-Policy"] == "strict-origin"
    assert "no-store" in response["Cache-Control"]
    assert not [one for one in response.cookies.values() if "5f1a" in one.value.split(":")[0]]
    assert is_guest(worker.user)
    assert not worker.user.has_usable_password()
    assert "5f1a" not in SECRET_PARTS.sub("", response.wsgi_request.get_full_path())

    worker.client.defaults["HTTP_X_CSRFTOKEN"] = response.cookies["csrftoken"].value
    study.open(worker)
    study.label(worker, "Q")
    assert Vote.objects.get().rater.name == worker.name


def test_another_browser_resumes_only_with_the_session_id_of_the_first_visit(study):
    first = arrive(study, "w", SESSION_ID="s1")
    for parameters in ({}, {"SESSION_ID": ""}, {"SESSION_ID": "s2"}):
        stranger = Worker()
        assert stranger.open(study.link, "w", **parameters).status_code == 409
        assert not signed_in(stranger, study)
    assert arrive(study, "w", SESSION_ID="s1").user == first.user
    assert first.open(study.link, "w", SESSION_ID="s2").status_code == 302
    assert Worker().open(study.link, "w", SESSION_ID="s2").status_code == 409
    assert signed_in(first, study)
    assert JoinLink.objects.get().uses == Participant.objects.count() == 1


@pytest.mark.parametrize("session", [{}, {"SESSION_ID": "{{%SESSION_ID%}}"}])
def test_without_a_session_id_only_the_first_browser_resumes_even_after_signing_out(study, session):
    first, other = arrive(study, "w", **session), arrive(study, "other")
    assert other.open(study.link, "w", **session).status_code == 409
    first.client.post("/accounts/logout/")
    assert not signed_in(first, study)
    assert first.open(study.link, "w").status_code == 302
    assert signed_in(first, study)


def test_a_second_tab_that_had_no_cookie_yet_tries_again_for_a_moment(study):
    arrive(study, "w")
    assert Worker().open(study.link, "w")["Refresh"] == "2"
    Participant.objects.update(arrived_at=timezone.now() - timedelta(minutes=1))
    assert "Refresh" not in Worker().open(study.link, "w")


def test_a_bad_id_or_a_link_checker_makes_no_guest(study):
    worker, address = Worker(), f"/join/{study.link.token}/"
    for bad in ("", " ", "{{%PROLIFIC_PID%}}", "${workerId}", "x" * 256, "a,b", "a\nb", "a\u200bb"):
        response = worker.open(study.link, bad)
        assert response.status_code == 400
        assert "participant ID" in response.text
    assert worker.client.get(address).status_code == 400
    assert worker.client.head(f"{address}?PROLIFIC_PID=w").status_code == 200
    assert User.objects.count() == 1

    worker.client.get(address + "?PROLIFIC_PID={{%PROLIFIC_PID%}}&PROLIFIC_PID=w")
    assert Participant.objects.get().worker_id == "w"
    assert worker.client.get(address).status_code == 302


def test_no_id_opens_an_existing_account(study, olga):
    first = arrive(study, "olga")
    second = arrive(study, first.name)
    assert len({olga.user, first.user, second.user}) == 3
    assert study.call(first, "GET", "/members").status_code == 403


def test_an_account_becomes_a_worker_only_after_choosing_to(study, olga):
    manager, address = Worker(olga.browser()), f"/join/{study.link.token}/?PROLIFIC_PID=w"
    assert "You are signed in as olga" in manager.client.get(address).text
    assert study.call(manager, "GET", "/members").status_code == 200
    assert not Participant.objects.exists()
    assert manager.client.post(address).status_code == 302
    assert study.call(manager, "GET", "/members").status_code == 403
    assert signed_in(manager, study)


def test_two_studies_in_one_browser_both_go_on_saving(study, olga):
    other, worker = crowd_study(olga), arrive(study, "w")
    first, token = worker.user, worker.client.cookies["csrftoken"].value
    study.open(worker)
    worker.open(other.link, "w")
    assert worker.user != first
    assert worker.client.cookies["csrftoken"].value == token
    other.open(worker)
    other.label(worker, "R")

    worker.client.defaults["HTTP_X_OUTBOX_OWNER"] = outbox_owner(first)
    assert worker.client.get("/api/v1/preferences").status_code == 200
    study.label(worker, "Q")
    assert [vote.rater.user for vote in Vote.objects.order_by("pk")] == [worker.user, first]

    del worker.client.defaults["HTTP_X_OUTBOX_OWNER"]
    assert other.call(worker, "POST", "/withdraw").status_code < 300
    assert signed_in(worker, study)


def test_a_deactivated_guest_does_not_go_on_through_the_browsers_other_study(study, olga):
    other, worker = crowd_study(olga), arrive(study, "w")
    first = worker.user
    worker.open(other.link, "w")
    User.objects.filter(pk=first.pk).update(is_active=False)
    assert study.call(worker, "GET", "/queue").status_code == 404
    assert worker.client.get(f"/scenarios/{study.id}/label/consent/").status_code == 404
    assert signed_in(worker, other)


def test_the_next_worker_at_a_computer_does_not_get_the_waiting_decisions_of_the_last(study):
    browser = arrive(study, "first")
    study.open(browser)
    browser.client.defaults["HTTP_X_OUTBOX_OWNER"] = outbox_owner(browser.user)
    browser.open(study.link, "second")
    assert study.put(browser, study.units()[0], value="Q").status_code == 401
    browser.open(study.link, "first")
    assert study.put(browser, study.units()[0], value="Q").status_code == 200


def test_a_link_that_has_ended_lets_workers_resume_and_admits_nobody_else(study):
    arrive(study, "w", SESSION_ID="s")
    for ending in ({"max_uses": 1}, {"expires_at": timezone.now()}, {"ended_as": "revoked"}):
        JoinLink.objects.update(**{"max_uses": None, "expires_at": None, **ending})
        assert Worker().open(study.link, "new").status_code == 409
        assert signed_in(arrive(study, "w", SESSION_ID="s"), study)
    assert Worker().open(crowd_link(study), "w", SESSION_ID="s").status_code == 302
    assert User.objects.count() == 2


def test_a_removed_worker_does_not_come_back(study, olga):
    worker = arrive(study, "w")
    study.call(olga, "DELETE", f"/members/{worker.name}")
    assert "removed you" in worker.open(study.link, "w").text


def test_arrivals_have_a_limit_of_their_own(study, monkeypatch):
    assert rate_limits.Arrivals.rate == (1000, timedelta(minutes=1))
    monkeypatch.setattr(rate_limits.Joins, "rate", (0, timedelta(minutes=1)))
    monkeypatch.setattr(rate_limits.Arrivals, "rate", (2, timedelta(minutes=1)))
    assert [Worker().open(study.link, name).status_code for name in "abc"] == [302, 302, 429]
