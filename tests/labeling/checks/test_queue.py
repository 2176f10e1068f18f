import threading

import pytest

from labeling.assignment.queue import Queue
from labeling.importing import publishing
from labeling.models import Assignment, Item
from scenarios.access import authorise
from tests.labeling.checks.conftest import checks, texts

OVERLAP = {"mode": "overlap", "raters_per_item": 1}


def without(ids, left_out):
    return [pk for pk in ids if pk not in left_out]


def test_each_rater_gets_one_check_in_each_run_at_places_of_their_own(make, ana, ben):
    study = make(texts(42) + checks(10), checks={"every": 5})
    ids, places = study.check_ids(), []
    for person in (ana, ben):
        queue = study.queue(person)
        assert without(queue, ids) == study.items[:42]
        before = [len(without(queue[:n], ids)) for n, pk in enumerate(queue) if pk in ids]
        assert [count // 5 for count in before] == list(range(8))
        assert len({count % 5 for count in before}) > 1
        assert study.queue(person) == queue
        places.append(before)
    assert places[0] != places[1]


@pytest.mark.postgres
@pytest.mark.parametrize("options", [{}, {"order": "random", "distribution": OVERLAP}])
def test_places_follow_the_queue_and_stay_as_it_grows(make, ana, options):
    phases = [{"name": "One", "size": 8}, {"name": "Two", "state": "locked"}]
    study = make(checks(7) + texts(12), checks={"every": 2}, phases=phases, **options)
    ids, first = study.check_ids(), study.queue(ana)
    served = study.get(ana, f"/queue/{first[1]}")
    assert list(served["place"].values()) == [2, first[0], first[2], first[2]]
    assert served["progress"] == {"done": 0, "total": len(first)}
    ahead = study.get(ana, f"/queue/{first[1]}/ahead")["items"]
    assert [(one["id"], one["place"]["number"]) for one in ahead[:-1]] == [
        (pk, number) for number, pk in enumerate(first[2:], start=3)
    ]
    for pk in first:
        assert study.answer(ana, pk, "Q").status_code == 200
    study.set_phase("Two", "open")
    study.post("/items", {"items": texts(4, start=12)})
    later = study.queue(ana)
    assert later[: len(first)] == first
    assert len(ids & {*later}) == min(7, len(without(later, ids)) // 2)
    assert [one["items"] for one in study.get(study.owner, "/phases")["results"]] == [8, 8]


def test_neighbours_in_import_order_are_found_near_and_far(make, ana, monkeypatch):
    monkeypatch.setattr("labeling.assignment.long_list.NEAR_RANKS", 3)
    study = make(texts(8) + checks(4), checks={"every": 2})
    queue = study.queue(ana)
    for pk in queue[2:8]:
        study.answer(ana, pk, "Q")
    first, second = (study.get(ana, f"/queue/{pk}")["place"] for pk in queue[:2])
    assert list(first.values()) == [1, None, queue[1], queue[1]]
    assert list(second.values()) == [2, queue[0], queue[2], queue[8]]
    ahead = study.get(ana, f"/queue/{queue[0]}/ahead")["items"]
    around = [(one["place"]["previous"], one["id"], one["place"]["next"]) for one in ahead]
    assert around == [(*queue, None)[n - 1 : n + 2] for n in (1, 8, 9, 10, 11)]


def test_checks_are_not_shared_out_and_do_not_hold_up_completion(make, ana, ben):
    study = make(checks(3) + texts(4), checks={"every": 2}, distribution=OVERLAP | {"common_items": 2})
    assert not Assignment.objects.filter(item__is_check=True).exists()
    for person in (ana, ben):
        queue = study.queue(person)
        assert len(queue) == 4 and {*study.items[3:5]} < {*queue}
        for pk in queue:
            assert study.answer(person, pk, "Q").status_code == 200
    row = study.get(study.owner)
    assert (row["status"], row["progress"]["done"], row["progress"]["total"]) == ("completed", 6, 6)


def test_a_draw_ignores_checks_and_raters_follow_it(make, ana):
    phases = [{"name": "Test", "purpose": "test", "size": 6, "seed": 1}]
    plain, study = (make(items + texts(20), phases=phases, checks={"every": 3}) for items in ([], checks(4)))
    names = dict(Item.objects.values_list("pk", "external_id"))
    queue = study.queue(ana)
    assert len(queue) == 8
    assert [names[pk] for pk in without(queue, study.check_ids())] == [names[pk] for pk in plain.queue(ana)]
    assert not Item.objects.checks().exclude(phase=None, awaits_draw=False).exists()
    assert "drawn_into" not in str(study.get(study.owner, "/document"))


def test_nobody_gets_checks_in_training(make, ana):
    lessons = [one | {"ground_truth": "Q"} for one in texts(2)]
    phases = [{"name": "Training", "purpose": "training", "size": 2}, {"name": "Main"}]
    study = make(checks(3) + lessons + texts(2, start=2), phases=phases, checks={"every": 1})
    assert study.queue(ana) == study.items[3:5]
    assert study.answer(ana, study.items[0], "Q").status_code == 404
    for pk in study.items[3:5]:
        study.answer(ana, pk, "Q")
    queue = study.queue(ana)
    assert queue[:2] == study.items[3:5] and len(study.check_ids() & {*queue}) == 2


def test_without_the_setting_nobody_gets_checks_and_the_manager_is_told(make, ana):
    study = make(texts(2) + checks(1))
    assert study.queue(ana) == study.items[:2]
    assert study.call(ana, "GET", f"/queue/{study.items[2]}").status_code == 404
    assert study.call(ana, "GET", f"/queue/{study.items[2]}/version").status_code == 404
    assert study.answer(ana, study.items[2], "Q").status_code == 404
    assert "raters get none until you turn on checks" in study.page(study.owner).text
    warnings = " ".join(study.post("/items", {"items": checks(1, start=1)})["warnings"])
    assert "turn on checks" in warnings and "higher database ids" in warnings


def test_an_opened_check_outlives_its_anchor_and_a_new_interval(make, ana):
    study = make(texts(6) + checks(3), checks={"every": 2})
    queue = study.queue(ana)
    opened = next(pk for pk in queue if pk in study.check_ids())
    study.answer(ana, opened, "Q")
    assert study.call(study.owner, "DELETE", f"/items/{queue[queue.index(opened) + 1]}").status_code == 204
    assert len(study.check_ids() & {*study.queue(ana)}) == 2
    study.change(checks={"every": 100})
    assert study.check_ids() & {*study.queue(ana)} == {opened}
    assert study.get(ana, "/queue")["progress"] == {"done": 1, "total": 6}
    study.change(checks=None)
    assert study.get(ana, "/queue")["progress"] == {"done": 0, "total": 5}


def test_an_import_in_steps_keeps_the_order_of_the_file(transactional_db, make, monkeypatch):
    monkeypatch.setattr(publishing, "ROWS_PER_STEP", 10)
    items = checks(3) + texts(12)
    study = make(items, checks={"every": 2}, phases=[{"name": "One", "size": 4}, {"name": "Two"}])
    stored = Item.objects.filter(scenario=study.id).values_list("external_id", "phase__name")
    phases = [None] * 3 + ["One"] * 4 + ["Two"] * 8
    assert list(stored) == [(one["id"], phase) for one, phase in zip(items, phases, strict=True)]


def test_a_request_that_waits_to_place_checks_blocks_no_other_queue(make, ana, monkeypatch):
    study = make(texts(2) + checks(1), checks={"every": 2})
    waiting, other = (Queue(authorise(ana.user, study.id, None)) for _tab in range(2))
    has_begun, may_end = threading.Event(), threading.Event()
    # It stands for the database's lock, which a vote holds while it reads its queue.
    monkeypatch.setattr(waiting._list, "place_checks", lambda: has_begun.set() or may_end.wait(5))
    thread = threading.Thread(target=lambda: waiting._list._places)
    thread.start()
    has_begun.wait()

    assert other.first_open() is not None
    may_end.set()
    thread.join()
    assert waiting._list._places is True, "The other request went on only after this one had given up."
