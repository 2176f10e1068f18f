from collections import Counter
from itertools import combinations

import pytest
from django.core.files.base import ContentFile
from django.db import connection

from copilot.models import Draw, Exposure
from labeling.assignment.queue import Queue
from labeling.models import Assignment, Item
from labeling.voting.payload import serve_messages
from scenarios import limits
from scenarios.access import authorise
from scenarios.errors import NotFound
from tests import studies
from tests.conftest import Person, Study
from tests.pages import text_of, texts_of

PILOT, MAIN = {"name": "pilot", "size": 2}, {"name": "main", "state": "locked"}
UNKNOWN = 999_999


def conversations(count, first=0):
    return [studies.conversation(f"c{n}", ["One two.", "Three."]) for n in range(first, first + count)]


@pytest.fixture
def make(make_study):
    return lambda *phases, items=5, **fields: make_study(*conversations(items), phases=[*phases], **fields)


@pytest.fixture
def study(make):
    return make(PILOT, MAIN)


def phases(study):
    return {row["name"]: row for row in study.get(study.owner, "/phases")["results"]}


def layout(study):
    """Returns the first letter of each item's phase."""
    return "".join((row["phase"] or "-")[0] for row in study.get(study.owner, "/items")["results"])


def call(study, method, name, **body):
    return study.call(study.owner, method, f"/phases/{phases(study)[name]['id']}", body or None)


def change(study, name, **body):
    response = call(study, "PATCH", name, **body)
    assert response.status_code == 200, response.content


def add(study, **body):
    return study.call(study.owner, "POST", "/phases", body)


def import_votes(study, rows):
    table = ContentFile("item_id,span_id,rater,value,rater_kind\n" + rows, "votes.csv")
    assert study.owner.client.post(f"/api/v1/scenarios/{study.id}/votes", {"file": table}).status_code < 300


def queue(study, person):
    return [study.items.index(row["id"]) for row in study.get(person, "/queue")["results"]]


def refused(study):
    return [(row["value"], row["reason"]) for row in study.rows("history") if row["event"] == "refused"]


# Which item is in which phase


def test_a_phase_takes_the_next_items_and_the_last_one_the_rest(make, olga, ana):
    study = make(PILOT, {"name": "second", "size": 1, "copilot": False}, MAIN | {"size": 1})
    study.label(ana, "Q")
    assert layout(study) == "ppsmm"
    assert [{key: row[key] for key in row if key != "id"} for row in phases(study).values()] == [
        {"name": name, "size": size, "state": state, "copilot": copilot, "items": items, "units": 2 * items}
        | {"purpose": "work", "seed": None, "progress": {"done": done, "total": 4 * items}}
        for name, size, state, copilot, items, done in [
            ("pilot", 2, "open", True, 2, 1),
            ("second", 1, "open", False, 1, 0),
            ("main", 1, "locked", True, 2, 0),
        ]
    ]
    assert study.get(olga, f"/items?phase={phases(study)['main']['id']}")["count"] == 2


def test_later_imports_fill_the_phases_in_order(make, olga):
    study = make(PILOT, MAIN, items=1)
    study.call(olga, "POST", "/items", {"items": conversations(3, first=1)})
    assert layout(study) == "ppmm"
    change(study, "main", state="closed")
    [warning] = study.call(olga, "POST", "/items", {"items": conversations(1, first=4)}).json()["warnings"]
    assert "“main”, which is closed" in warning


def test_an_item_that_was_served_or_has_peoples_votes_stays(make, ana):
    study = make(PILOT | {"size": 4}, MAIN)
    study.open(ana, 1)
    import_votes(study, "c2,m0/s1,imported,Q,human\nc3,m0/s1,model,Q,llm")
    change(study, "pilot", size=1)
    assert layout(study) == "pppmm"
    change(study, "main", state="open")
    study.open(ana, 3)
    change(study, "pilot", size=5)
    assert layout(study) == "pppmp"


def test_the_first_phases_of_a_running_study(make, ana):
    study = make()
    study.label(ana, "QQ", item=3)
    assert layout(study) == "-----"
    assert [add(study, **phase).status_code for phase in (PILOT, MAIN)] == [201, 201]
    assert (layout(study), queue(study, ana)) == ("ppmpm", [0, 1, 3])


def test_a_phase_that_took_the_rest_keeps_it_when_another_follows(study, olga):
    assert add(study, name="extra").json()["items"] == 0
    assert phases(study)["main"]["size"] == 3
    response = add(study, name="yet another")
    assert (response.status_code, response.json()["code"]) == (409, "no_size")
    study.call(olga, "POST", "/items", {"items": conversations(1, first=5)})
    assert layout(study) == "ppmmme"


def test_a_phase_that_holds_work_is_deleted_only_as_the_only_one(study, ana):
    study.label(ana, "Q")
    response = call(study, "DELETE", "pilot")
    assert (response.status_code, response.json()["code"]) == (409, "has_work")
    assert call(study, "DELETE", "main").status_code == 204
    assert layout(study) == "ppppp"
    assert call(study, "DELETE", "pilot").status_code == 204
    assert (layout(study), len(study.rows())) == ("-----", 1)


@pytest.mark.postgres
@pytest.mark.parametrize(("state", "after"), [("open", "ppmm"), ("closed", "pmmm")])
def test_an_item_moves_up_for_a_deleted_one_but_not_into_a_closed_phase(study, olga, state, after):
    change(study, "pilot", state=state)
    study.call(olga, "DELETE", f"/items/{study.items[0]}")
    assert layout(study) == after


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"name": " main "}, "name"),
        ({"name": " "}, "name"),
        ({"name": None}, "name"),
        ({"size": None}, "size"),
        ({"size": 0}, "size"),
        ({"size": True}, "size"),
        ({"size": 10**30}, "size"),
        ({"state": "done"}, "state"),
        ({"sate": "locked"}, "sate"),
        ({"copilot": "no"}, "copilot"),
    ],
)
def test_a_faulty_change_names_its_field_and_changes_nothing(study, body, field):
    before = phases(study)
    response = study.call(study.owner, "PATCH", f"/phases/{before['pilot']['id']}", body)
    assert (response.status_code, field in response.json(), phases(study)) == (400, True, before)


def test_a_reply_can_be_sent_back(study, olga):
    row = phases(study)["main"] | {"name": "renamed"}
    assert study.call(olga, "PATCH", f"/phases/{row['id']}", row).json() == row


def test_the_number_of_phases_is_limited(make):
    study = make(*({"name": str(n), "size": 1} for n in range(limits.PHASES_PER_SCENARIO)))
    assert "at most 50 phases" in add(study, name="more").json()["detail"]


def test_phases_change_only_through_their_own_scenario_and_route(study, make, olga):
    foreign = phases(make(PILOT))["pilot"]["id"]
    for method in ("GET", "PATCH", "DELETE"):
        assert study.call(olga, method, f"/phases/{foreign}", {"state": "closed"}).status_code == 404
    assert "/phases" in study.call(olga, "PATCH", "", {"phases": [PILOT]}).json()["phases"][0]


def test_the_document_and_a_duplicate_keep_each_items_phase(make, olga, ana):
    study = make(PILOT | {"size": 3, "copilot": False}, MAIN)
    study.label(ana, "QR", item=1)
    study.open(ana, 2)
    change(study, "pilot", size=1)
    document = study.get(olga, "/document")
    assert document["phases"] == [
        {"name": "pilot", "size": 3, "state": "open", "copilot": False},
        {"name": "main", "size": None, "state": "locked", "copilot": True},
    ]
    again = Study(olga, document | {"members": []}, [])
    export = ContentFile(study.call(olga, "GET", "/export").getvalue(), "votes.csv")
    olga.client.post(f"/api/v1/scenarios/{again.id}/votes", {"file": export})
    assert (layout(again), [row["phase"] for row in again.rows()]) == ("pppmm", ["pilot"] * 2)
    for with_items, sizes in ((True, [3, None]), (False, [1, None])):
        copy = study.call(olga, "POST", "/duplicate", {"items": with_items}).json()["id"]
        assert [row["size"] for row in olga.call("GET", f"/{copy}/phases").json()["results"]] == sizes


def test_a_scenario_with_phases_can_be_deleted(study, olga, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        assert study.call(olga, "DELETE").status_code == 204
    assert not Item.objects.exists()


# Locked phases


def test_a_locked_phase_is_in_no_list_and_no_total(study, ana, sam):
    study.join(sam, evaluation_role="viewer")
    change(study, "main", state="open")
    study.label(ana, "Q", item=0)
    study.label(ana, "QQ", item=2)
    change(study, "main", state="locked")
    assert queue(study, ana) == queue(study, sam) == [0, 1]
    served = study.open(ana, 1)
    assert served["progress"] == study.get(ana, "/queue")["progress"] == {"done": 1, "total": 4}
    assert served["place"] == {
        "number": 2,
        "previous": study.items[0],
        "next": None,
        "next_open": study.items[0],
    }
    assert texts_of(ana.browser().get("/"), ".progress") == ["1 of 4"]


def answers(study, person, item, units):
    asked = [
        ("GET", f"/queue/{item}", None),
        ("GET", f"/queue/{item}?after=0", None),
        ("GET", f"/queue/{item}/version", None),
        *[("PUT", f"/units/{units[0]}/vote", body) for body in ({"value": "R"}, {"value": "no label"}, {})],
        ("POST", f"/units/{units[0]}/split", {"offset": 4}),
        ("POST", "/units/merge", {"units": units}),
        ("PUT", f"/units/{units[0]}/feedback", {"helpful": True}),
    ]
    return [
        (response.status_code, response.json()) for response in (study.call(person, *one) for one in asked)
    ]


@pytest.mark.parametrize("was_split", [False, True])
@pytest.mark.parametrize("was_served", [False, True])
def test_a_locked_item_is_like_an_unknown_one_and_a_waiting_decision_is_kept(
    study, olga, ana, was_served, was_split
):
    units = study.units(2)
    if was_served:
        change(study, "main", state="open")
        study.open(ana, 2)
        change(study, "main", state="locked")
    if was_split:
        assert study.call(olga, "POST", f"/units/{units[0]}/split", {"offset": 4}).status_code == 200
    got = answers(study, ana, study.items[2], units)
    assert got == answers(study, ana, UNKNOWN, [UNKNOWN, UNKNOWN + 1])
    assert {status for status, _body in got} == {404}
    assert (study.rows(), refused(study)) == ([], [("R", "locked")] * was_served)
    assert Assignment.objects.count() == was_served


def test_raters_who_are_done_are_told_that_more_may_follow(study, ana):
    assert "More items may follow" not in text_of(study.page(ana, "label/"))
    for item in (0, 1):
        study.label(ana, "QQ", item)
    assert "More items may follow" in text_of(study.page(ana, "label/continue/"))
    change(study, "main", state="open")
    for item in (2, 3, 4):
        study.label(ana, "QQ", item)
    assert "You have finished all items. Thank you!" in text_of(study.page(ana, "label/"))


def test_a_study_is_not_completed_while_a_locked_phase_has_items(make, olga, ana, ben):
    study = make(PILOT | {"size": 1}, MAIN | {"state": "open", "size": 1}, MAIN | {"name": "empty"}, items=2)
    for person in (ana, ben):
        for item in (0, 1):
            study.label(person, "QQ", item)
    assert study.get(olga)["status"] == "completed"
    change(study, "main", state="locked")
    assert study.get(olga)["status"] == "evaluating"


# Closed phases


def test_in_a_closed_phase_votes_are_read_and_a_change_is_refused_and_kept(study, olga, ana):
    study.label(ana, "Q")
    change(study, "pilot", state="closed")
    served, units = study.open(ana), study.units()
    assert served["units"][0]["vote"]["value"] == "Q"
    assert "“pilot” is closed" in served["closed"]
    assert study.get(ana, f"/queue/{study.items[0]}/version")["closed"] == served["closed"]
    for response in (
        study.put(ana, units[0], value="R"),
        study.call(ana, "POST", f"/units/{units[0]}/split", {"offset": 4}),
        study.call(ana, "POST", "/units/merge", {"units": units}),
        study.call(ana, "PUT", f"/units/{units[0]}/feedback", {"helpful": True}),
    ):
        assert (response.status_code, response.json()) == (
            409,
            {"code": "closed", "detail": served["closed"]},
        )
    assert ([row["value"] for row in study.rows()], refused(study)) == (["Q"], [("R", "closed")])
    assert study.call(olga, "POST", f"/units/{units[1]}/split", {"offset": 11}).status_code == 200
    change(study, "pilot", state="open")
    assert study.put(ana, units[0], value="R").status_code == 200


def test_an_item_is_not_served_if_its_phase_was_locked_while_it_waited_for_its_turn(make, ana):
    study = make(PILOT, {"name": "main"})
    queue = Queue(authorise(ana.user, study.id, None))
    item = queue.item(study.items[2])
    change(study, "main", state="locked")
    with pytest.raises(NotFound):
        serve_messages(queue, item, after=None)


def test_an_item_of_a_later_phase_knows_its_neighbours(make, ana):
    study = make(PILOT, {"name": "main"}, items=5)
    before, after = study.items[2], study.items[4]
    place = {"number": 4, "previous": before, "next": after, "next_open": after}
    assert study.open(ana, 3)["place"].items() >= place.items()


def test_continue_and_next_open_pass_over_a_closed_phase(make, ana):
    study = make(PILOT | {"state": "closed"}, {"name": "main"}, items=3)
    assert study.page(ana, "label/continue/").request["PATH_INFO"].endswith(f"/{study.items[2]}/")
    assert [study.open(ana, item)["place"]["next_open"] for item in (0, 2)] == [study.items[2], None]
    study.label(ana, "QQ", item=2)
    page = study.page(ana, "label/continue/")
    assert texts_of(page, ".queue .state") == ["Closed Not started"] * 2 + ["Done"]
    assert "You have finished all items in the open phases." in text_of(page)
    assert "Continue" not in text_of(page)


# Order and distribution


@pytest.mark.postgres
def test_a_random_order_shuffles_within_each_phase(make, ana):
    study = make(PILOT | {"size": 10}, {"name": "main"}, items=20, order="random")
    order = queue(study, ana)
    assert sorted(order[:10]) == [*range(10)]
    assert order != sorted(order)
    assert study.open(ana, order[9])["place"]["next"] == study.items[order[10]]


def shared_out(olga, raters, k, *given, items):
    sharing = {"mode": "overlap", "raters_per_item": k}
    people = [Person(f"rater{n}") for n in range(raters)]
    return Study(olga, studies.document(*conversations(items), phases=[*given], distribution=sharing), people)


def seats_in(name):
    seats = Assignment.objects.filter(item__phase__name=name).order_by("rater")
    return [
        [seat.rater_id for seat in seats if seat.item_id == pk] for pk in {seat.item_id for seat in seats}
    ]


def test_loads_and_overlaps_are_even_within_each_phase(olga):
    study = shared_out(olga, 4, 2, items=18)
    add(study, **PILOT | {"size": 6})
    add(study, **MAIN)
    for name, each in (("pilot", 1), ("main", 2)):
        pairs = Counter(pair for raters in seats_in(name) for pair in combinations(raters, 2))
        assert list(pairs.values()) == [each] * 6
        assert phases(study)[name]["progress"]["total"] == 24 * each


def test_the_odd_seats_of_small_phases_go_round(olga):
    shared_out(olga, 3, 1, *({"name": str(n), "size": 1} for n in range(6)), items=6)
    assert list(Counter(Assignment.objects.values_list("rater", flat=True)).values()) == [2, 2, 2]


def test_a_late_rater_gets_no_seat_in_a_closed_phase_until_it_reopens(olga, ana):
    study = shared_out(olga, 1, 1, PILOT, {"name": "main"}, items=4)
    change(study, "pilot", state="closed")
    study.join(ana)
    assert [item > 1 for item in queue(study, ana)] == [True]
    change(study, "pilot", state="open")
    assert [item > 1 for item in queue(study, ana)] == [False, True]


# Language models and database queries


def test_the_copilots_card_takes_no_room_in_a_phase_without_it(make, add_model, ana):
    add_model()
    study = make(PILOT | {"copilot": False}, {"name": "main"}, config={"copilot": {"model": "gpt"}})
    pages = [study.page(ana, f"label/{study.items[item]}/") for item in (0, 2)]
    assert [len(texts_of(page, "#suggestion:not([hidden])")) for page in pages] == [0, 1]


def test_without_the_copilot_a_phase_shows_and_logs_nothing_and_models_vote_on_all(make, add_model, ana):
    add_model()
    models = {"config": {"copilot": {"model": "gpt"}}, "llm_assessors": ["gpt"]}
    study = make(PILOT | {"copilot": False}, MAIN, items=3, **models)
    not_ready = study.open(ana)
    study.run()
    assert study.open(ana) == not_ready
    study.label(ana, "Q")
    assert (Exposure.objects.count(), Draw.objects.count()) == (0, 0)
    assert Counter(row["phase"] for row in study.rows(query="raters=llm")) == {"pilot": 4, "main": 2}
    assert phases(study)["main"]["progress"]["done"] == 0
    change(study, "main", state="open")
    assert all(unit["suggestion"] for unit in study.open(ana, 2)["units"])


def test_a_save_asks_for_no_phase_and_no_guidelines(study, ana):
    study.open(ana)
    path = f"/units/{study.units()[0]}/vote?after=0"
    statements = []

    # Django's query log has no text for a statement that PostgreSQL keeps prepared.
    def record(execute, sql, *rest):
        statements.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(record):
        assert study.call(ana, "PUT", path, {"value": "Q"}).status_code == 200
    assert any(sql.startswith('INSERT INTO "labeling_vote"') for sql in statements)
    assert [sql for sql in statements if 'FROM "labeling_phase"' in sql or "guidelineversion" in sql] == []
