"""Raters take their items from a pool, and places that they leave go to others."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import combinations

import pytest
from django.db import connection
from django.db.models import F

from labeling.assignment import pool_search
from labeling.assignment.pool import has_free_places, take_places, workers_needed
from labeling.assignment.pool_state import PoolState, pool_state
from labeling.consent.withdrawal import withdraw
from labeling.crowd.guests import Visit, admit
from labeling.models import Assignment, Hold, Rater, Revision, Vote
from scenarios.access import authorise
from scenarios.models import Scenario
from tests import studies
from tests.conftest import Study
from tests.crowd import arrive, crowd_study
from tests.pages import fields_of

YES = studies.LABELS[0]["id"]


def pool(per_item, per_rater, **more):
    return {"mode": "pool", "raters_per_item": per_item, "items_per_rater": per_rater, **more}


def texts(count, per_item, per_rater, **fields):
    return {
        "name": "Pool",
        "type": "labeling",
        "config": {"labels": studies.LABELS},
        "items": [{"id": f"t{number}", "content": f"Text {number}"} for number in range(count)],
        "distribution": pool(per_item, per_rater),
        **fields,
    }


def queue(study, person):
    """Returns the numbers of the person's items."""
    return [study.items.index(row["id"]) for row in study.get(person, "/queue")["results"]]


def finish(study, person):
    for item in (items := queue(study, person)):
        study.label(person, [YES] * 10, item)
    return items


def go_away(person, minutes=61):
    Hold.objects.filter(rater__user=person.user).update(active_at=F("active_at") - timedelta(minutes=minutes))


def votes_by_unit():
    return Counter(Vote.objects.done().filter(rater__is_excluded=False).values_list("unit", flat=True))


def test_items_are_taken_once_and_the_last_rater_gets_what_is_left(make_study, ana, ben):
    study = make_study(**texts(3, 1, 2))
    assert not Assignment.objects.exists()
    first = queue(study, ana)
    assert len(first) == 2
    assert queue(study, ana) == first
    assert sorted(first + queue(study, ben)) == [0, 1, 2]
    assert not has_free_places(Scenario.objects.get())


def test_a_late_decision_for_a_place_that_was_given_away_is_kept_in_the_history(make_study, ana, ben):
    study = make_study(studies.first_conversation(), distribution=pool(1, 1))
    queue(study, ana)
    study.label(ana, [YES])
    go_away(ana, minutes=59)
    assert queue(study, ben) == []
    go_away(ana, minutes=2)
    assert finish(study, ben) == [0]

    late = study.put(ana, study.units()[1], value=YES)
    assert late.status_code == 409
    assert b"place_gone" in late.content
    kept = Revision.objects.filter(rater__user=ana.user, reason="place_gone")
    assert list(kept.values_list("event", "value")) == [("dropped", YES), ("refused", YES)]
    assert votes_by_unit() == dict.fromkeys(study.units(), 1)
    assert b"gone to someone else" in study.page(ana, f"label/{study.items[0]}/").content
    assert b"This study is full" in study.page(ana, "label/").content


def test_the_search_for_a_place_reads_past_any_number_of_full_items(olga, ana, ben, monkeypatch):
    monkeypatch.setattr(pool_search, "SPARE_ITEMS", 0)
    study = Study(olga, texts(30, 1, 1), [ana, ben])
    holder, free = Rater.objects.get(user=ana.user), [1, 29]
    Assignment.objects.bulk_create(
        Assignment(rater=holder, item_id=pk) for number, pk in enumerate(study.items) if number not in free
    )
    search = pool_search.Search(Scenario.objects.get(), Rater.objects.get(user=ben.user))
    assert [study.items.index(one.item) for one in search.candidates(3)] == free


def test_an_expired_place_stays_its_raters_until_someone_takes_it(make_study, ana, ben):
    study = make_study(**texts(2, 1, 2))
    queue(study, ana)
    go_away(ana)
    assert pool_state(Scenario.objects.get()) == PoolState(0, 0, 2, 1, 1)
    study.label(ana, [YES])
    assert queue(study, ben) == []
    go_away(ana)
    study.open(ana, 1)
    assert queue(study, ben) == []


def test_finished_items_of_someone_who_left_count_and_lost_ones_are_replaced(olga):
    study = crowd_study(olga, document=texts(2, 1, 2))
    first, second = arrive(study, "first"), arrive(study, "second")
    queue(study, first)
    study.label(first, [YES])
    go_away(first)
    assert queue(study, second) == [1]
    added = study.call(olga, "POST", "/items", [{"id": "late", "content": "Late"}])
    assert added.status_code in (200, 201), added.content
    study.items = list(Scenario.objects.get().items.values_list("pk", flat=True))
    # The second guest has had their share.
    assert finish(study, second) == [1]
    assert queue(study, second) == [1]
    assert finish(study, first) == [0, 2]
    assert list(votes_by_unit().values()) == [1, 1, 1]


def accesses(study, count):
    guests = [admit(study.link, Visit(f"worker-{number}")) for number in range(count)]
    return [authorise(guest.user, study.id, None) for guest in guests]


@pytest.mark.parametrize(("items", "per_item", "per_rater"), [(20, 3, 4), (2, 3, 5)])
def test_as_many_workers_as_announced_fill_the_pool(olga, monkeypatch, items, per_item, per_rater):
    monkeypatch.setattr(pool_search, "FEWEST_CANDIDATES", 1)
    study = crowd_study(olga, document=texts(items, per_item, per_rater))
    workers = accesses(study, workers_needed(items, per_item, per_rater))
    assert {take_places(one) for one in workers} == {min(items, per_rater)}
    teams = [Assignment.objects.filter(item=item).values_list("rater", flat=True) for item in study.items]
    assert {len(team) for team in teams} == {per_item}
    # Fixed teams would make as many pairs as there are workers.
    pairs = {pair for team in teams for pair in combinations(sorted(team), 2)}
    assert items < per_rater or len(pairs) > len(workers)


@pytest.mark.postgres
@pytest.mark.skipif(
    connection.vendor == "sqlite", reason="Threads cannot share the tests' database in memory"
)
@pytest.mark.django_db(transaction=True)
def test_simultaneous_arrivals_overfill_no_item(olga):
    study = crowd_study(olga, document=texts(4, 2, 2))
    leaver, *workers = accesses(study, 7)
    take_places(leaver)
    go_away(leaver)
    start = threading.Barrier(len(workers) + 1)

    def ask(access):
        start.wait()
        try:
            return take_places(access)
        finally:
            connection.close()

    with ThreadPoolExecutor(start.parties) as threads:
        assert sum(threads.map(ask, [workers[0], *workers])) == 8
    assert Counter(Assignment.objects.values_list("item", flat=True)) == dict.fromkeys(study.items, 2)
    assert list(Counter(Assignment.objects.values_list("rater", flat=True)).values()) == [2] * 4
    assert not Assignment.objects.filter(rater__user=leaver.user).exists()


def test_an_exclusion_frees_answered_places_and_undoing_it_loses_no_vote(make_study, olga, ana, ben):
    study = make_study(**texts(2, 1, 2))
    queue(study, ana)
    study.label(ana, [YES])
    assert queue(study, ben) == []
    path = f"/raters/{Rater.objects.get(user=ana.user).pk}"
    assert study.call(olga, "PATCH", path, {"excluded": True, "reason": "Too fast"}).status_code == 200
    assert finish(study, ben) == [0, 1]
    assert list(votes_by_unit().values()) == [1, 1]
    assert study.call(olga, "PATCH", path, {"excluded": False}).status_code == 200
    assert queue(study, ana) == [0]
    assert votes_by_unit() == {study.units(0)[0]: 2, study.units(1)[0]: 1}
    study.call(olga, "PATCH", path, {"excluded": True, "reason": "Too fast"})
    page = study.submit(olga, f"evaluation{path}/decide/", step="include")
    assert "1 of their items went to someone else" in page.text


def test_a_completed_guest_keeps_an_item_that_a_split_has_made_unfinished(olga):
    study = crowd_study(olga, studies.second_conversation(), distribution=pool(1, 1))
    paid = arrive(study, "paid")
    finish(study, paid)
    assert study.get(paid, "/completion")["state"] == "completed"
    assert study.call(olga, "POST", f"/units/{study.units()[1]}/split", {"offset": 11}).status_code == 200
    go_away(paid)
    assert queue(study, arrive(study, "next")) == []
    assert Vote.objects.done().count() >= 2
    assert pool_state(Scenario.objects.get()) == PoolState(1, 0, 0, 0, 0)


def test_a_deleted_item_takes_its_places_with_it(make_study, olga, ana, ben):
    study = make_study(**texts(3, 1, 2))
    gone, kept = queue(study, ana)
    assert study.call(olga, "DELETE", f"/items/{study.items[gone]}").status_code == 204
    assert finish(study, ben) == list({0, 1, 2} - {gone, kept})
    assert finish(study, ana) == [kept]
    assert pool_state(Scenario.objects.get()) == PoolState(2, 0, 0, 0, 0)


def test_only_the_imported_votes_of_members_take_places(make_study, ana, ben, add_model, manage, write):
    add_model()
    study = make_study(**texts(2, 1, 2, llm_assessors=["gpt"]))
    assert study.run()[:2] == ("finished", 2)
    rows = [{"item_id": item, "rater": name, "value": YES} for item, name in (("t0", "ana"), ("t1", "guido"))]
    manage("import_votes", study.id, write(rows, "votes.json"))
    assert queue(study, ben) == [1]
    assert queue(study, ana) == [0]
    assert pool_state(Scenario.objects.get()) == PoolState(1, 1, 0, 0, 0)


def test_a_drawn_sample_is_the_pool_and_grows_from_the_corpus(make_study, olga, ana, ben):
    phases = [{"name": "Test", "purpose": "test", "size": 2, "seed": 1}, {"name": "All", "purpose": "corpus"}]
    study = make_study(**texts(6, 1, 4, phases=phases))
    drawn = finish(study, ana)
    assert (len(drawn), queue(study, ben)) == (2, [])
    sample = study.get(olga, "/phases")["results"][0]["id"]
    assert study.call(olga, "PATCH", f"/phases/{sample}", {"size": 3}).status_code == 200
    assert len({*drawn, *finish(study, ben)}) == 3
    assert pool_state(Scenario.objects.get()) == PoolState(3, 0, 0, 0, 0)
    assert study.get(olga)["status"] == "completed"


def test_someone_who_leaves_the_team_frees_unfinished_places_at_once(make_study, olga, ana, ben):
    study = make_study(**texts(2, 1, 2))
    queue(study, ana)
    study.label(ana, [YES])
    assert study.call(ana, "POST", "/invitation", {"response": "leave"}).status_code == 200
    assert [study.get(olga)["progress"][key] for key in ("done", "total")] == [1, 2]
    assert finish(study, ben) == [1]
    assert study.get(olga)["status"] == "completed"


def test_progress_and_gold_wait_for_the_free_places(make_study, olga, ana, ben):
    study = make_study(**texts(2, 2, 2))
    assert b"Start labeling" in ana.browser().get("/", follow=True).content
    finish(study, ana)
    scenario = study.get(olga)
    assert (scenario["status"], scenario["progress"]["total"]) == ("evaluating", 4)
    assert [row["gold"] for row in study.rows("units")] == [None, None]
    assert b"at least 1 more rater." in study.page(olga).content
    finish(study, ben)
    assert [row["gold"] for row in study.rows("units")] == [YES, YES]
    assert b"All places are finished." in study.page(olga, "team/").content


def test_places_come_after_consent_and_training_and_from_open_phases(make_study, olga, ana):
    phases = [
        {"name": "Training", "purpose": "training", "size": 1},
        {"name": "Pilot", "size": 1},
        {"name": "Main", "state": "locked"},
    ]
    document = texts(4, 1, 2, phases=phases, consent="May we?")
    document["items"][0]["ground_truth"] = YES
    study = make_study(**document)
    assert take_places(authorise(ana.user, study.id, None)) == 0
    assert study.call(ana, "POST", "/consent", {"agree": True}).status_code == 200
    assert finish(study, ana) == [0]
    assert not Hold.objects.exists()
    assert queue(study, ana) == [0, 1]
    study.label(ana, [YES], 1)
    main = Scenario.objects.get().phases.get(name="Main")
    assert study.call(olga, "PATCH", f"/phases/{main.pk}", {"state": "open"}).status_code == 200
    assert queue(study, ana) in ([0, 1, 2], [0, 1, 3])


def test_the_mode_and_the_sizes_can_change_in_a_running_study(make_study, olga, ana, ben):
    study = make_study(**texts(4, 1, 1, distribution={"mode": "overlap", "raters_per_item": 2}))
    study.label(ana, [YES], 3)
    study.change(distribution=pool(2, 4))
    assert study.get(olga, "/document")["distribution"] == pool(2, 4, hold_seconds=3600)
    assert list(Assignment.objects.values_list("item", flat=True)) == study.items[3:]
    assert queue(study, ana) == queue(study, ben) == [0, 1, 2, 3]
    study.change(distribution=pool(1, 4))
    assert (queue(study, ana), queue(study, ben)) == ([0, 1, 2, 3], [])
    study.change(distribution={"mode": "overlap", "raters_per_item": 1})
    assert not Hold.objects.exists()
    assert len(queue(study, ben)) == 2


@pytest.mark.parametrize(
    "distribution",
    [{"mode": "pool", "raters_per_item": 2}, pool(2, 2, common_items=1), {"mode": "all", "hold_seconds": 5}],
)
def test_sizes_that_do_not_suit_the_mode_are_refused(study, olga, distribution):
    response = study.call(olga, "PATCH", "", {"distribution": distribution})
    assert response.status_code == 400
    assert b"when the mode is" in response.content


def test_the_settings_page_keeps_a_hold_time_to_the_second(make_study, olga):
    study = make_study(distribution=pool(2, 5, hold_seconds=100))
    form = fields_of(study.page(olga, "settings/"), "form.guarded")
    study.submit(olga, "settings/", **form | {"items_per_rater": 7})
    assert study.get(olga)["distribution"] == pool(2, 7, hold_seconds=100)


def test_checks_come_on_top_and_a_withdrawal_frees_answered_places(make_study, olga, ana, ben):
    document = texts(3, 1, 2, checks={"every": 2}, consent="May we?")
    document["items"][2] |= {"check": True, "ground_truth": YES}
    study = make_study(**document)
    for person in (ana, ben):
        study.call(person, "POST", "/consent", {"agree": True})
    assert sorted(queue(study, ana)) == [0, 1, 2]
    go_away(ana)
    assert sorted(finish(study, ben)) == [0, 1, 2]
    assert queue(study, ana) == []
    withdraw(authorise(ben.user, study.id, None))
    assert sorted(queue(study, ana)) == [0, 1, 2]
