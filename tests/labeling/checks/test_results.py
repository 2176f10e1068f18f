from datetime import timedelta

import pytest
from django.utils import timezone

from labeling.checks import Checks, checks_of
from labeling.models import CheckRecord, Rater, Revision
from tests import of_each_type, studies
from tests.conftest import Study
from tests.labeling.checks.conftest import checks, texts
from tests.pages import text_of


def result(person):
    rater = Rater.objects.get(user=person.user)
    return checks_of(rater.scenario, [rater])[rater.pk]


def answer_until_refused(study, person, ids, value="R"):
    return next((n for n, pk in enumerate(ids) if study.answer(person, pk, value).status_code != 200), None)


@pytest.mark.parametrize("name", ["rating", "comparison", "ranking", "labeling, several"])
def test_a_check_is_scored_by_the_current_answer(olga, ana, name):
    document, (right, wrong), *_rest = of_each_type.CASES[name]
    truth = f"secret-{right}" if name == "comparison" else right
    truth = {f"secret-{key}": value for key, value in right.items()} if name == "ranking" else truth
    items = [document["items"][0] | {"check": True, "ground_truth": truth}, document["items"][1]]
    study = Study(olga, document | {"items": items, "checks": {"every": 1}}, [ana])
    of_each_type.vote(study, ana, wrong)
    assert result(ana) == Checks(failed=1)
    of_each_type.vote(study, ana, right)
    assert result(ana) == Checks(passed=1)
    if name == "rating":
        of_each_type.vote(study, ana, right | {"clear": 2})
        assert result(ana) == Checks(passed=1)
        study.change(checks={"every": 1, "tolerance": 0})
        assert result(ana) == Checks(failed=1)


def test_a_conversation_counts_when_finished_and_needs_four_of_five(make, ana):
    item = studies.conversation("c", [f"Span {n}." for n in range(5)], check=True)
    for span in item["content"]["messages"][0]["spans"]:
        span["ground_truth"] = "Q"
    study = make([item, studies.second_conversation()], type="conversation_labeling", checks={"every": 1})
    study.label(ana, "RRQQ")
    assert result(ana) == Checks()
    study.label(ana, "RRQQQ")
    assert result(ana) == Checks(failed=1)
    study.label(ana, "Q")
    assert result(ana) == Checks(passed=1)


@pytest.mark.postgres
def test_pausing_and_resuming(make, ana, ben):
    study = make(texts(24) + checks(6), checks={"every": 4, "allowed_failures": 1})
    queue = study.queue(ana)
    places = [n for n, pk in enumerate(queue) if pk in study.check_ids()]
    stop = answer_until_refused(study, ana, queue)
    assert 2 <= stop - places[1] <= 5
    assert result(ana).is_paused and not result(ben).is_paused
    card = text_of(ana.browser().get("/"), ".scenario")
    assert "Your rating is paused" in card and "Continue labeling" not in card
    refusal = study.answer(ana, queue[stop], "A").json()
    assert refusal["code"] == "paused" and "check" not in refusal["detail"]
    assert Revision.objects.filter(event="refused", reason="paused", value="A").count() == 1
    assert study.get(ana, f"/queue/{queue[stop]}")["closed"] == refusal["detail"]
    assert refusal["detail"] in study.page(ana, "label/").text
    assert "ana has failed too many checks" in study.page(study.owner).text

    waiting = {"decided_at": (timezone.now() - timedelta(hours=1)).isoformat()}
    assert study.answer(ana, queue[-1], "A", **waiting).status_code == 200
    CheckRecord.objects.update(paused_at=timezone.now() - timedelta(minutes=6))
    assert study.answer(ana, queue[stop], "A", **waiting).status_code == 409

    rater, failed = Rater.objects.get(user=ana.user), result(ana).failed
    assert study.post(f"/raters/{rater.pk}/resume") == {"passed": 0, "failed": failed, "is_paused": False}
    assert "too many checks" not in study.page(study.owner).text
    assert stop + answer_until_refused(study, ana, queue[stop:]) > places[failed + 1] + 1
    study.change(checks={"every": 4, "allowed_failures": 4})
    assert not result(ana).is_paused


def test_correcting_a_slip_prevents_the_pause_and_the_end_of_the_queue_brings_it(make, ana, ben):
    study = make(texts(2) + checks(1), checks={"every": 2, "allowed_failures": 0})
    study.answer(ana, study.items[2], "R")
    study.answer(ana, study.items[2], "Q")
    assert answer_until_refused(study, ana, study.items[:2]) is None
    assert result(ana) == Checks(passed=1)
    assert len(study.queue(ben)) == 3
    assert answer_until_refused(study, ben, study.items) is None
    assert result(ben) == Checks(failed=1, is_paused=True)


def test_without_allowed_failures_nobody_is_paused(make, ana):
    study = make(texts(3) + checks(3), checks={"every": 1})
    assert answer_until_refused(study, ana, study.queue(ana)) is None
    assert result(ana) == Checks(failed=3)


def test_the_pause_comes_before_the_next_check(make, ana, ben):
    study = make(texts(5) + checks(5), checks={"every": 1, "allowed_failures": 1})
    for person in (ana, ben):
        assert answer_until_refused(study, person, study.queue(person)) == 4
        assert result(person) == Checks(failed=2, is_paused=True)
