"""Feedback, passing and attempts, as a rater and a manager see them through the API and the pages."""

from datetime import timedelta

import pytest
from django.utils import timezone

from labeling.models import Item, Phase, Rater, Revision, Vote
from labeling.phases.progress import own_progress
from labeling.training.standing import is_in_training, training_of
from llars.accounts.erasing import erase_people
from scenarios.models import Scenario
from tests import of_each_type
from tests.labeling.training.studies import MAIN, TRAINING, conversations, texts


def phase_path(name="Training"):
    return f"/phases/{Phase.objects.get(name=name).pk}"


def rater_path(person):
    return f"/raters/{Rater.objects.get(user=person.user).pk}"


def answer(study, person, values):
    for item, value in enumerate(values):
        study.label(person, [value], item)


def queue(study, person):
    return [study.items.index(row["id"]) for row in study.get(person, "/queue")["results"]]


def state(study, person):
    own = study.get(person, "/training")
    return own["state"], own["attempts"], own["score"]


def retry(study, person):
    response = study.call(person, "POST", phase_path() + "/retry")
    return response.status_code, response.json().get("code")


@pytest.mark.parametrize("name", [name for name in of_each_type.CASES if "conversation" not in name])
def test_each_type_gives_feedback_after_the_decision_and_not_before(study_of, ana, ben, name):
    case = of_each_type.CASES[name]
    right, wrong = case.answers

    def by_id(value):
        return f"secret-{value}" if value in ("x", "y") else value

    truth = {by_id(key): one for key, one in right.items()} if isinstance(right, dict) else by_id(right)
    items = [item | {"ground_truth": truth, "explanation": "Why"} for item in case.document["items"][:2]]
    study = study_of(case.document | {"items": items, "phases": [TRAINING | {"tolerance": 0}]})
    served = study.open(ana)
    assert "Why" not in str([served, study.get(ana, f"/queue/{study.items[0]}/ahead")])
    feedback = of_each_type.vote(study, ana, wrong).json()["feedback"]
    assert (feedback["correct"], feedback["explanation"]) == (False, "Why")
    assert feedback["expected"] == of_each_type.under_keys(right, served)
    assert "secret" not in str(feedback)
    assert of_each_type.vote(study, ben, right).json()["feedback"]["correct"] is True


def test_only_a_real_decision_gets_feedback_and_the_first_counts(study_of, ana):
    study = study_of(texts())
    [unit] = study.units()
    for ballot in ({"note": "Hm"}, {"time_ms": 5}, {"value": None}):
        assert "feedback" not in study.put(ana, unit, **ballot).json()
    first = study.put(ana, unit, value="R").json()["feedback"]
    assert (first["correct"], first["expected"], first["given_text"]) == (False, "Q", "Reflection")
    assert [study.put(ana, unit, value=value).json()["feedback"] for value in "RQ"] == [first, first]
    assert study.open(ana)["units"][0]["feedback"] == first
    study.label(ana, ["Q"], 1)
    assert state(study, ana) == ("open", 1, 0.5)


def test_an_answer_without_its_confidence_is_no_decision(study_of, ana):
    items = [{"id": "a", "content": "Text", "ground_truth": "llm"}]
    config = {"show_confidence": True}
    study = study_of(texts(phases=[TRAINING]) | {"type": "authenticity", "config": config, "items": items})
    [unit] = study.units()
    assert "feedback" not in study.put(ana, unit, value="human").json()
    assert "feedback" not in study.open(ana)["units"][0]
    study.put(ana, unit, value="llm")
    assert study.put(ana, unit, confidence=75).json()["feedback"]["correct"] is True


def test_later_phases_open_for_each_person_when_they_pass_and_stay_open(study_of, olga, ana, ben):
    study = study_of(texts())
    assert (queue(study, ana), study.get(ana, "/queue")["progress"]) == ([0, 1], {"done": 0, "total": 2})
    assert len(study.get(ana, f"/queue/{study.items[0]}/ahead")["items"]) == 1
    for path in ("", "/version", "/ahead"):
        assert study.call(ana, "GET", f"/queue/{study.items[2]}{path}").status_code == 404
    assert study.put(ana, study.units(2)[0], value="Q").status_code == 404
    assert own_progress_of(ana) == (0, 2)
    answer(study, ana, "QQQ")
    assert (queue(study, ana), queue(study, ben)) == ([0, 1, 2, 3, 4], [0, 1])
    assert "You have passed" in study.page(ana, f"label/training/{Phase.objects.first().pk}/").text
    Item.objects.update(ground_truth="R")
    assert study.call(olga, "PATCH", phase_path(), {"pass_mark": 1, "size": 4}).status_code == 200
    assert (state(study, ana), retry(study, ana)) == (("passed", 1, 1.0), (409, "passed"))
    assert [is_in_training(rater) for rater in Rater.objects.all()] == [False, True]


def own_progress_of(person):
    [own] = own_progress(list(Scenario.objects.all()), person.user).values()
    return own.done, own.total


@pytest.mark.postgres
def test_a_new_attempt_starts_afresh_and_loses_no_decision(study_of, ana):
    study = study_of(conversations())
    assert retry(study, ana) == (409, "not_finished")
    study.label(ana, "QRR")
    earlier = timezone.now() - timedelta(seconds=1)
    page = study.page(ana, f"label/training/{Phase.objects.first().pk}/").text
    assert ("33.3 percent" in page, "Try again" in page, page.count("It &lt;b&gt;asks")) == (True, True, 2)
    assert [retry(study, ana), retry(study, ana)] == [(200, None)] * 2
    served = study.open(ana)
    assert [(unit["vote"], "feedback" in unit) for unit in served["units"]] == [(None, False)] * 2
    late = study.put(ana, study.units()[0], value="A", decided_at=earlier.isoformat())
    assert (late.status_code, late.json()["code"]) == (409, "earlier_attempt")
    kept = Revision.objects.exclude(event="saved").values_list("reason", "value")
    assert sorted(kept) == [("earlier_attempt", "A"), ("retry", "Q"), ("retry", "R"), ("retry", "R")]
    study.label(ana, "QQQ")
    assert (state(study, ana), queue(study, ana)) == (("passed", 2, 1.0), [0, 1])


def test_a_tab_that_still_shows_the_last_attempt_decides_nothing_in_the_next(study_of, ana):
    study = study_of(conversations())
    study.label(ana, "QRR")
    loaded = timezone.now() - timedelta(seconds=1)
    assert retry(study, ana) == (200, None)
    stale = study.put(ana, study.units()[0], value="Q", served_at=loaded.isoformat())
    assert (stale.status_code, stale.json()["code"]) == (409, "earlier_attempt")
    assert Revision.objects.get(reason="earlier_attempt").value == "Q"


@pytest.mark.postgres
def test_the_items_of_who_failed_go_to_others_until_a_manager_steps_in(study_of, olga, ana, ben):
    distribution = {"mode": "overlap", "raters_per_item": 1}
    study = study_of(texts(4, phases=[TRAINING | {"attempts": 1}, MAIN], distribution=distribution))
    answer(study, ben, "QQ")
    assert len(queue(study, ben)) == 3
    answer(study, ana, "RR")
    assert (state(study, ana), retry(study, ana)) == (("failed", 1, 0.0), (409, "no_attempts"))
    assert queue(study, ben) == [0, 1, 2, 3]
    assert "waiting for olga" in study.page(ana, "label/").text
    assert "1 person has no attempts left" in study.page(olga).text
    assert study.call(ana, "POST", rater_path(ana) + "/let-through").status_code == 403
    grants = [study.call(olga, "POST", rater_path(ana) + "/grant-attempt").json() for _twice in range(2)]
    assert [one["attempts_left"] for one in grants] == [1, 1]
    assert study.submit(ana, f"label/training/{Phase.objects.first().pk}/retry/").status_code == 200
    assert state(study, ana) == ("open", 2, 0.0)
    assert study.call(olga, "POST", rater_path(ana) + "/let-through").json()["state"] == "passed"
    assert sorted(queue(study, ana) + queue(study, ben)[2:]) == [2, 3]


def test_a_study_is_completed_without_who_failed_and_a_late_joiner_trains_first(
    study_of, olga, ana, ben, sam
):
    study = study_of(texts(3, phases=[TRAINING | {"attempts": 1}, MAIN]))
    answer(study, ana, "RR")
    answer(study, ben, "QQQ")
    assert study.get(olga)["status"] == "completed"
    study.join(sam)
    assert queue(study, sam) == [0, 1]
    found = training_of(Scenario.objects.get(), Rater.objects.all()).values()
    assert [(one.state, one.attempts) for one in found] == [("failed", 1), ("passed", 1), ("open", 0)]


def test_a_decision_that_waits_in_a_browser_counts_when_a_training_appears(study_of, olga, ana):
    study = study_of(texts(phases=[{"name": "Training", "size": 2}, MAIN]))
    study.open(ana, 2)
    served_at = timezone.now().isoformat()
    assert study.call(olga, "PATCH", phase_path(), {"purpose": "training"}).status_code == 200
    assert queue(study, ana) == [0, 1]
    assert study.put(ana, study.units(2)[0], value="R", served_at=served_at).status_code == 200
    assert study.put(ana, study.units(2)[0], value="A").status_code == 404
    assert study.put(ana, study.units(3)[0], value="A", served_at=served_at).status_code == 404
    assert [vote.value for vote in Vote.objects.all()] == ["R"]
    assert list(Revision.objects.values_list("event", "value")) == [("saved", "R"), ("refused", "A")]


def test_a_refresher_locks_only_what_follows_it(study_of, ana):
    phases = [
        TRAINING | {"size": 1},
        {"name": "First", "size": 1},
        TRAINING | {"name": "Again", "size": 1},
        MAIN,
    ]
    study = study_of(texts(4, known=3, phases=phases))
    assert study.call(ana, "POST", phase_path("Again") + "/retry").status_code == 404
    answer(study, ana, "Q")
    assert queue(study, ana) == [0, 1, 2]
    study.label(ana, ["Q"], 2)
    assert queue(study, ana) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("new_state", "words"), [("locked", "not open yet"), ("closed", "was closed before")]
)
def test_both_sides_learn_that_a_training_cannot_be_passed(study_of, olga, ana, new_state, words):
    study = study_of(texts())
    [warning] = study.call(olga, "PATCH", phase_path(), {"state": new_state}).json()["warnings"]
    assert f"is {new_state}" in warning
    assert words in study.page(ana, "label/").text
    assert 2 not in queue(study, ana)


def test_a_unit_that_lost_its_answer_is_not_scored(study_of, olga, ana):
    study = study_of(texts())
    Item.objects.filter(external_id="t0").update(ground_truth=None)
    assert study.put(ana, study.units()[0], value="R").json()["feedback"]["correct"] is None
    study.label(ana, ["Q"], 1)
    assert state(study, ana) == ("passed", 1, 1.0)
    assert study.call(olga, "PATCH", phase_path(), {"attempts": 3}).status_code == 200
    assert study.get(olga, "/document")["phases"][0]["state"] == "locked"


@pytest.mark.parametrize("cause", ["ruling", "merge"])
def test_whoever_passes_through_a_changed_answer_gets_their_share_back(study_of, olga, ana, cause):
    phases = [TRAINING | {"attempts": 1}, MAIN]
    study = study_of(texts(6, phases=phases, distribution={"mode": "overlap", "raters_per_item": 1}))
    answer(study, ana, "QR")
    share = Item.objects.filter(assignments__rater__user=ana.user, phase__name="Main")
    assert share.count() == 0

    if cause == "ruling":
        study.call(olga, "PUT", f"/units/{study.units(1)[0]}/gold", {"value": "R"})
    else:
        study.call(olga, "POST", "/codebook/merge", {"labels": ["R"], "into": "Q"})

    assert share.count() == 2


def test_an_erased_person_has_trained_and_an_imported_rater_has_not(study_of, olga, ana, manage, write):
    study = study_of(texts())
    answer(study, ana, "QQ")
    manage("import_votes", study.id, write("rater,item_id,value\nguest,t0,Q\nguest,t1,Q\n", "votes.csv"))
    erase_people([ana.user])

    states = {row["name"]: row["training_state"] for row in study.rows("raters")}
    assert states == {"erased-1": "passed", "ben": "open", "guest": None}
    assert "1 of 1 person passed" in study.call(olga, "GET", "/report?format=md").getvalue().decode()
