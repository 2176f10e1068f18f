"""A rater receives the same for a check as for the ordinary item beside it."""

import itertools
import json
import re

import pytest

from labeling.models import Item, Unit, Vote
from labeling.phases.progress import own_progress
from scenarios.models import Scenario
from tests import studies
from tests.labeling.checks.conftest import checks, texts

# These differ between any two items. The other tests are about them.
OWN_VALUES = {"id", "unit", "ticket", "address", "place", "progress", "decided_at"}


def general(data):
    if isinstance(data, dict):
        return {key: "own" if key in OWN_VALUES else general(value) for key, value in data.items()}
    if isinstance(data, list):
        return [*map(general, data)]
    return re.sub(r"Conversation \d+", "Conversation", data) if isinstance(data, str) else data


def conversation(name, **fields):
    item = studies.conversation(name, ["Good day.", "How are you?"], "Fine.", ["Good."], **fields)
    for message in item["content"]["messages"]:
        for span in message.get("spans", ()) if fields.get("check") else ():
            span |= {"ground_truth": "Q", "explanation": "secret-why"}
    return item


def received(study, person, browser, item_id):
    """Does everything that a rater can do with an item, and returns the replies."""
    first, second, last = (
        Unit.objects.filter(item=item_id).in_reading_order().values_list("pk", flat=True)[:3]
    )
    replies = [
        study.call(person, "GET", f"/queue/{item_id}"),
        study.call(person, "GET", f"/queue/{item_id}/version"),
        study.put(person, last, value="Q"),
        study.put(person, first, value="nothing"),
        study.put(person, first, value="R"),
        study.call(person, "PUT", f"/units/{second}/vote?after=0", {"value": "Q", "note": "Hm."}),
        study.call(person, "PUT", f"/units/{first}/feedback", {"helpful": True}),
        study.call(person, "POST", f"/units/{last}/split", {"offset": 2}),
        study.call(person, "GET", f"/items/{item_id}"),
    ]
    page = browser.get(f"/scenarios/{study.id}/label/{item_id}/")
    html = re.sub(rf'("item": |label/){item_id}\b|\w{{64}}|name="item" value="\d+"', "", page.text)
    assert "secret" not in html + "".join(reply.text for reply in replies)
    rows = [(reply.status_code, sorted(reply.headers), general(reply.json())) for reply in replies]
    return [*rows, (page.status_code, html)]


@pytest.mark.parametrize(
    ("state", "has_copilot", "statuses"),
    [
        ("open", True, [200, 200, 409, 400, 200, 200, 200, 200, 403, 200]),
        ("open", False, [200, 200, 409, 400, 200, 200, 409, 200, 403, 200]),
        ("closed", True, [200, 200, 409, 400, 409, 409, 409, 409, 403, 200]),
        ("locked", True, [404, 404, 404, 404, 404, 404, 404, 404, 403, 404]),
    ],
)
def test_every_reply_is_the_same(make, add_model, ana, state, has_copilot, statuses):
    add_model()
    study = make(
        [conversation("plain", label="Sleep"), conversation("secret", check=True, label="secret-title")],
        {"copilot": {"model": "gpt", "hidden_control_ratio": 0}, "allow_split_merge": True},
        type="conversation_labeling",
        checks={"every": 1, "allowed_failures": 5},
        distribution={"mode": "overlap", "raters_per_item": 2},
        phases=[{"name": "Main", "copilot": has_copilot}],
        llm_assessors=["gpt"],
    )
    assert study.run()[1:] == (3, 0, 3)
    assert not Vote.objects.filter(unit__item__is_check=True).exists()
    assert study.queue(ana) == study.items[::-1]
    study.set_phase("Main", state)
    browser = ana.browser()
    plain, check = (received(study, ana, browser, pk) for pk in study.items)
    assert check == plain
    assert [row[0] for row in check] == statuses
    if state == "open":
        assert bool(check[0][2]["units"][0]["suggestion"]) == has_copilot
        assert {row["item_id"] for row in study.rows()} == {"plain"}


def test_lists_and_counts_treat_checks_like_the_rest(make, ana):
    phases = [{"name": "One", "size": 4}, {"name": "Two"}]
    study = make(texts(6) + checks(5), checks={"every": 2}, phases=phases)
    scenario, queue = Scenario.objects.get(), study.queue(ana)
    ahead = study.get(ana, f"/queue/{queue[0]}/ahead")["items"]
    assert [one["title"] for one in ahead] == [f"Item {number}" for number in range(2, 10)]
    assert len({json.dumps(general(one | {"title": "", "content": ""})) for one in ahead}) == 1
    for done, pk in enumerate(queue[:4], start=1):
        study.answer(ana, pk, "R")
        own = own_progress([scenario], ana.user)[study.id]
        assert (own.done, own.total, own.left) == (done, 9, 9 - done)
        assert study.get(ana, "/queue")["progress"] == {"done": done, "total": 9}
    study.set_phase("One", "closed")
    assert own_progress([scenario], ana.user)[study.id].left == 3
    page = study.page(ana, "label/")
    assert [row["is_closed"] for row in page.context["rows"]] == [True] * 6 + [False] * 3
    assert study.page(ana, "label/continue/").context["setup"]["item"] == queue[6]
    assert "secret" not in page.text and "checks" not in study.get(ana)
    study.set_phase("One", "locked")
    assert study.queue(ana) == queue[6:]
    assert study.get(ana, "/queue")["progress"] == {"done": 0, "total": 3}


def test_ids_say_nothing_about_the_place_in_the_file(make, ana):
    study = make(texts(60) + checks(30), checks={"every": 2})
    rows = Item.objects.filter(scenario=study.id)
    for key in ("pk", "units"):
        ids = list(rows.values_list(key, flat=True))
        assert 15 < sum(one > other for one, other in itertools.pairwise(ids)) < 75
        assert min(ids[60:]) < sorted(ids)[45] < max(ids[60:])


def test_addresses_of_pages_show_no_id(make, ana):
    study = make(texts(2) + checks(1), checks={"every": 2})
    rows = study.page(ana, "label/").context["rows"]
    assert all(re.fullmatch(rf"/scenarios/{study.id}/label/at/[0-9a-f]{{18}}/", row["url"]) for row in rows)
    assert study.page(ana, "label/continue/").redirect_chain[0][0] == rows[0]["url"]
    assert study.get(ana, f"/queue/{rows[1]['item'].pk}")["address"] == rows[1]["address"]
    assert study.page(ana, f"label/{rows[1]['address']}/").context["setup"]["item"] == rows[1]["item"].pk
    assert study.page(ana, f"label/at/{'0' * 18}/").status_code == 404
