from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.test import Client
from django.utils import timezone

from labeling.crowd.completion import Completion, states_of
from labeling.models import Assignment, CheckRecord, Hold, Participant, Rater
from scenarios.models import Scenario
from tests.conftest import Study
from tests.crowd import COMPLETION_URL, SCREEN_OUT_URL, Worker, arrive, crowd_study
from tests.labeling.crowd.ways import CHECKS, CONSENT, TRAINING, document, open_units, state, step, work

WORKING, FULL = ("working", None), ("full", None)
COMPLETED, SCREENED_OUT = ("completed", COMPLETION_URL), ("screened_out", SCREEN_OUT_URL)
LONG_AGO = timezone.now() - timedelta(days=1)


def rater_of(worker):
    return Rater.objects.get(user=worker.user)


def manage(study, worker, method, path="", body=None):
    response = study.call(study.owner, method, f"/raters/{rater_of(worker).pk}{path}", body)
    assert response.status_code == 200, response.content


def exclude(study, worker, excluded=True):
    manage(
        study,
        worker,
        "PATCH",
        body={"excluded": excluded, "reason": "Too quick"} if excluded else {"excluded": False},
    )


def states(study):
    scenario = Scenario.objects.get(pk=study.id)
    return list(states_of(scenario, list(scenario.participants.all())).values())


def test_the_steps_follow_each_other_without_a_menu_and_the_code_comes_last(olga):
    study = crowd_study(olga, document=document(**CONSENT, **TRAINING))
    worker, seen = arrive(study), []

    def expect(name, words):
        page, text = step(study, worker)
        assert (page, words in text) == (name, True)
        seen.append(text)

    assert state(study, worker) == WORKING
    expect("consent", "Step 1 of 6")
    study.call(worker, "POST", "/consent", {"agree": True})
    expect("questions", "Withdraw from the study")
    assert study.call(worker, "POST", "/answers", {"answers": {"age": 30}}).status_code == 200
    expect("instructions", "You rate up to 2 items")
    work(study, worker)
    assert not Assignment.objects.filter(item__external_id="i0").exists()
    seen.append(study.page(worker, f"label/training/{study.get(worker, '/training')['phase']}/").text)
    assert "Start the study" in seen[-1]
    expect("item", "way-progress")
    (first, _), (last, _) = open_units(study, worker)
    study.put(worker, first, value="FLAG")
    study.put(worker, last, note="I skip this")
    assert state(study, worker) == WORKING
    assert study.page(worker, "label/completion/").resolver_match.url_name == "item"
    assert not any("DONE" in text for text in seen)
    study.put(worker, last, value="R")
    expect("completion", f'href="{COMPLETION_URL}"')
    assert 'value="DONE"' in seen[-1]
    assert "mostly-flagged" not in seen[-1]
    assert not any(word in text for text in seen for word in ("Sign out", "Account", "olga"))


@pytest.mark.postgres
def test_an_outcome_stays_and_is_found_for_those_who_never_asked(olga):
    study = crowd_study(olga, document=document(6))
    asked, silent, slow, late = (arrive(study, f"w{n}") for n in range(4))
    work(study, asked), work(study, silent), open_units(study, slow)
    assert state(study, asked) == COMPLETED
    study.put(asked, rater_of(asked).votes.first().unit_id, value=None)
    assert states(study) == ["completed", "completed", "working", "full"]
    assert state(study, late) == FULL
    work(study, slow), exclude(study, slow)
    assert [state(study, one) for one in (asked, silent, slow, late)] == [COMPLETED] * 3 + [WORKING]


def test_those_without_places_are_told_why(olga):
    study = crowd_study(olga, document=document(**TRAINING))
    away, trained, quick = (arrive(study, f"w{n}") for n in range(3))
    work(study, trained), work(study, away), open_units(study, away)
    Hold.objects.update(active_at=LONG_AGO)
    work(study, quick), work(study, quick)
    for worker, words in (
        (away, "away for a while"),
        (trained, "while you were training"),
        (arrive(study), "is full"),
    ):
        page, text = step(study, worker)
        assert (state(study, worker), page, words in text, "DONE" in text) == (
            FULL,
            "completion",
            True,
            False,
        )


def test_someone_who_left_halfway_is_not_listed_as_completed(olga):
    study = crowd_study(olga, document=document())
    away = arrive(study)
    study.put(away, open_units(study, away)[0][0], value="Q")
    Hold.objects.update(active_at=LONG_AGO)
    work(study, arrive(study, "other"))
    assert states(study) == ["working", "completed"]


@pytest.mark.parametrize(
    ("dates", "words"),
    [({"ends_at": LONG_AGO}, "has ended"), ({"starts_at": LONG_AGO + timedelta(days=9)}, "not open yet")],
)
def test_a_closed_study_says_so_before_it_asks_for_consent(olga, dates, words):
    study = crowd_study(olga, document=document(**CONSENT))
    worker = arrive(study)
    Scenario.objects.update(**dates)
    assert words in step(study, worker)[1]


@pytest.mark.postgres
def test_failing_the_training_screens_out_until_a_manager_allows_more(olga):
    study = crowd_study(olga, document=document(**TRAINING))
    worker = arrive(study)
    work(study, worker, "R")
    assert rater_of(worker).exclusion_reason == "Did not pass the training"
    assert state(study, worker) == SCREENED_OUT
    assert 'value="OUT"' in step(study, worker)[1]
    exclude(study, worker, False)
    assert (state(study, worker), rater_of(worker).is_excluded) == (SCREENED_OUT, False)
    manage(study, worker, "POST", "/grant-attempt")
    assert step(study, worker)[0] == "training"
    study.call(worker, "POST", f"/phases/{study.get(worker, '/training')['phase']}/retry")
    work(study, worker, "R")
    assert rater_of(worker).is_excluded
    manage(study, worker, "POST", "/let-through")
    assert (work(study, worker), rater_of(worker).is_excluded) == ([200, 200], False)
    assert state(study, worker) == COMPLETED


@pytest.mark.parametrize(
    "undo", [lambda *both: exclude(*both, False), lambda *both: manage(*both, "POST", "/resume")]
)
def test_failing_a_check_as_the_last_item_screens_out_and_frees_the_places(olga, undo):
    study = crowd_study(olga, document=document(**CHECKS))
    worker, other = arrive(study), arrive(study, "other")
    for unit, _is_check in sorted(open_units(study, worker), key=lambda one: one[1]):
        study.put(worker, unit, value="R")
    assert rater_of(worker).exclusion_reason == "Failed too many checks"
    assert (state(study, worker), state(study, other)) == (SCREENED_OUT, WORKING)
    undo(study, worker)
    assert (state(study, worker), rater_of(worker).is_excluded) == (COMPLETED, False)


def test_leaving_after_a_failed_check_screens_out_too(olga):
    study = crowd_study(olga, document=document(**CHECKS))
    worker = arrive(study)
    study.put(worker, next(unit for unit, is_check in open_units(study, worker) if is_check), value="R")
    assert states(study) == ["working"]
    CheckRecord.objects.update(due_at=LONG_AGO)
    assert (states(study), rater_of(worker).is_excluded) == (["screened_out"], True)


def test_a_managers_exclusion_screens_out_and_only_its_undoing_ends_it(olga):
    study = crowd_study(olga, document=document())
    worker = arrive(study)
    exclude(study, worker)
    manage(study, worker, "POST", "/resume")
    assert (state(study, worker), "Too quick" in step(study, worker)[1]) == (SCREENED_OUT, False)
    exclude(study, worker, False)
    assert (state(study, worker), Participant.objects.get().ended_at) == (WORKING, None)


def test_members_have_a_state_but_no_address(olga, ana, ben, sam):
    study = Study(olga, document(**TRAINING), [ana, ben, sam])
    assert (state(study, ana), step(study, ana)[0]) == (WORKING, "overview")
    work(study, ana), work(study, ana), work(study, ben, "R")
    assert [state(study, one) for one in (ana, ben, sam)] == [
        ("completed", None),
        ("screened_out", None),
        FULL,
    ]
    assert not Rater.objects.filter(is_excluded=True).exists()


def test_a_lost_session_and_an_error_page_lead_back_without_an_account(olga, study):
    crowd = crowd_study(olga, document=document())
    lost = Client().get(f"/scenarios/{crowd.id}/label/step/", follow=True).text
    assert ("link again" in lost, "password" in lost) == (True, False)
    assert "password" in Client().get(f"/scenarios/{study.id}/label/", follow=True).text
    missing = arrive(crowd).browser().get("/nothing/here/").text
    assert ("Back to the study" in missing, "Sign out" in missing) == (True, False)


def test_the_code_and_the_panel_are_read_from_the_address():
    prolific = Completion("completed", "https://app.prolific.com/submissions/complete?cc=C1A")
    other = Completion("completed", "https://panel.example.org/done")
    assert [(one.code, one.panel) for one in (prolific, other)] == [
        ("C1A", "Prolific"),
        (None, "panel.example.org"),
    ]


def test_a_full_study_offers_no_training(olga):
    study = crowd_study(olga, document=document(**TRAINING))
    first = arrive(study, "first")
    assert work(study, first) + work(study, first) == [200] * 3
    late = arrive(study, "late")
    assert (study.get(late, "/queue")["results"], state(study, late)) == ([], FULL)


def test_a_study_that_shares_its_items_out_can_be_full_too(olga):
    study = crowd_study(olga, document=document(distribution={"mode": "overlap", "raters_per_item": 1}))
    work(study, arrive(study, "first"))
    late = arrive(study, "late")
    assert (state(study, late), states(study)) == (FULL, ["completed", "full"])
    assert "is full" in step(study, late)[1]


@pytest.mark.parametrize("route", ["/queue", "/completion"])
def test_the_next_workers_script_frees_the_places_of_someone_who_failed_and_left(olga, route):
    study = crowd_study(olga, document=document(**CHECKS))
    leaver = arrive(study, "leaver")
    study.put(leaver, next(unit for unit, is_check in open_units(study, leaver) if is_check), value="R")
    CheckRecord.objects.update(due_at=LONG_AGO)
    study.get(arrive(study, "next"), route)
    assert rater_of(leaver).is_excluded


@pytest.mark.parametrize(("is_excluded", "is_own", "status"), [(1, 1, 409), (0, 1, 302), (1, 0, 302)])
def test_withdrawing_does_not_undo_a_screening(olga, is_excluded, is_own, status):
    study = crowd_study(olga, document=document())
    worker = arrive(study, "secret")
    exclude(study, worker, bool(is_excluded))
    if is_own:
        assert study.call(worker, "POST", "/withdraw").status_code == 200
    else:
        manage(study, worker, "POST", "/withdraw")
    assert not Participant.objects.exists()
    assert Worker().open(study.link, "secret").status_code == status
    arrive(study, "other")


def test_erasing_a_worker_deletes_the_hash_that_bars_them(olga, manage):
    study = crowd_study(olga, document=document())
    for name in ("secret", "other"):
        exclude(study, worker := arrive(study, name), True)
        study.call(worker, "POST", "/withdraw")
    with pytest.raises(CommandError, match="Add --yes"):
        manage("erase_person", "secret")
    assert Worker().open(study.link, "secret").status_code == 409
    manage("erase_person", "secret", "--yes")
    assert [Worker().open(study.link, name).status_code for name in ("secret", "other")] == [302, 409]
    assert Scenario.objects.get().withdrawals.count() == 2


def test_a_worker_who_only_flags_gets_the_code_and_both_sides_are_told(olga):
    study = crowd_study(olga, document=document())
    work(study, worker := arrive(study), "FLAG")
    assert state(study, worker) == COMPLETED
    assert "you reported a problem instead" in step(study, worker)[1]
    assert "1 of them flagged most items" in study.page(olga).text
