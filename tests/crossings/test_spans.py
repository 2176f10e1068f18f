"""Splits and merges of spans in a test sample, a training item and a check."""

import pytest

from labeling.models import Item, Unit
from tests import studies
from tests.conftest import Person, Study
from tests.evaluation.analysis.test_estimates import estimates, row
from tests.labeling.known_answers.test_editing import answered

TRAINING = [{"name": "Training", "purpose": "training", "size": 1}, {"name": "Main"}]


def split(study, person, unit):
    assert study.call(person, "POST", f"/units/{unit}/split", {"offset": 5}).status_code == 200


def merge(study, person, units):
    assert study.call(person, "POST", "/units/merge", {"units": units}).status_code == 200


def of_raters(study, key):
    return {one["name"]: one[key] for one in study.get(study.owner, "/raters")["results"]}


def test_a_changed_item_leaves_the_test_sample_until_its_new_spans_are_decided(olga, ana, add_model):
    add_model()
    items = [studies.conversation(f"c{n}", ["Some words.", "Other words."]) for n in range(14)]
    phases = [{"name": "Test", "purpose": "test", "size": 12}, {"name": "Corpus", "purpose": "corpus"}]
    study = Study(olga, studies.document(*items, phases=phases, llm_assessors=["gpt"]), [ana])
    study.items = drawn = [*Item.objects.filter(phase__purpose="test").values_list("pk", flat=True)]
    for item in range(12):
        study.label(ana, "QR", item)
    # The model answers Q everywhere.
    study.run()

    def figures():
        reply = estimates(study, "")
        sizes = reply["sample"]["items"], reply["sample"]["units"], reply["corpus"]["units"]
        return *sizes, pytest.approx(row(reply)["people"]["value"])

    assert figures() == (12, 24, 28, 12 / 24)
    split(study, ana, study.units(0)[0])
    assert figures() == (11, 22, 29, 11 / 22)
    study.label(ana, "QQ")
    assert figures() == (12, 25, 29, 13 / 25)
    merge(study, olga, study.units(1))
    assert figures() == (11, 23, 28, 12 / 23)
    assert study.call(olga, "PUT", f"/units/{study.units(1)[0]}/gold", {"value": "Q"}).status_code == 200
    assert figures() == (12, 24, 28, 13 / 24)

    assert study.run() == ("finished", 28, 0, 28)
    found = row(estimates(study, ""))
    assert (found["model"], found["weight"], found["corrected"]["value"]) == pytest.approx((1, 0, 13 / 24))
    assert [*Item.objects.filter(phase__purpose="test").values_list("pk", flat=True)] == drawn


def test_a_split_in_training_keeps_a_pass_and_is_scored_for_those_who_come_later(make_study, olga, ana, ben):
    study = make_study(answered("t", "Q", "R", "R", "A"), answered("c", None), phases=TRAINING)
    study.label(ana, "QRRA")
    study.label(ben, "Q")

    split(study, olga, study.units()[0])
    merge(study, olga, study.units()[2:4])

    # The spans' answers are now Q, Q, R and A.
    study.label(ben, "QRRA")
    scores = {name: (one["state"], one["score"]) for name, one in of_raters(study, "training").items()}
    assert scores == {"ana": ("passed", 1), "ben": ("open", 3 / 4)}
    assert [study.call(one, "GET", f"/queue/{study.items[1]}").status_code for one in (ana, ben)] == [
        200,
        404,
    ]


@pytest.mark.postgres
@pytest.mark.parametrize("change", ["split", "merge"])
def test_a_raters_change_to_a_check_keeps_the_results_of_the_others(olga, ana, ben, change):
    cem, document = Person("cem"), studies.document(answered("k", *"QRQQQ", check=True), answered("c", None))
    study = Study(olga, document | {"checks": {"every": 1}}, [ana, ben, cem])
    study.label(ana, "AAQQQ")
    study.label(ben, "ARQQQ")

    def results():
        return [(one["passed"], one["failed"]) for one in of_raters(study, "checks").values()]

    assert results() == [(0, 1), (1, 0), (0, 0)]
    study.open(cem)
    if change == "split":
        split(study, cem, study.units()[0])
    else:
        merge(study, cem, study.units()[:2])
    assert results() == [(0, 1), (1, 0), (0, 0)]

    # After the split, Ben's one mistake is two of six. The merged span has no known answer.
    study.label(ben, "AA" if change == "split" else "A")
    study.label(ana, "QQR" if change == "split" else "Q")
    assert results() == [(1, 0), (1, 0), (0, 0)]


def test_a_conversations_label_is_the_known_answer_of_its_spans(make_study, olga, ana):
    labels = [studies.LABELS[0] | {"speakers": ["counsellor"]}, *studies.LABELS[1:]]
    lesson = studies.conversation("t", ["Since when?", "And then?"], ground_truth="Q", explanation="It asks.")
    both = studies.conversation("c", ["Why?"], ["Because."], ground_truth="Q")
    both["content"]["messages"][1]["role"] = "client"
    own = answered("d", "R", None, ground_truth="Q")
    study = make_study(lesson, both, own, config={"labels": labels}, phases=TRAINING)

    truths = Unit.objects.order_by("pk").values_list("ground_truth", flat=True)
    assert [*truths] == ["Q", "Q", "Q", None, "R", None]
    feedback = study.put(ana, study.units()[0], value="R").json()["feedback"]
    assert (feedback["correct"], feedback["expected"], feedback["explanation"]) == (False, "Q", "It asks.")
    for items in ([lesson, both, own], study.get(olga, "/document")["items"]):
        assert study.call(olga, "POST", "/items", {"items": items}).json()["unchanged"] == 3


def test_a_copy_gives_no_ground_truth_to_spans_that_have_none(make_study, olga):
    study = make_study(studies.conversation("c", ["Why?", "Because."], ground_truth="Q"))
    # As in a study of 0.1.0, or after a manager has removed them.
    Unit.objects.update(ground_truth=None)
    document = study.get(olga, "/document")
    assert olga.call("POST", "", document).status_code == 201
    assert study.call(olga, "POST", "/duplicate", {"items": True}).status_code == 201
    assert [*Unit.objects.values_list("ground_truth", flat=True)] == [None] * 6
    assert study.call(olga, "POST", "/items", {"items": document["items"]}).json()["unchanged"] == 1


def test_an_import_says_that_spans_got_their_conversations_label(make_study, olga):
    study, item = make_study(), studies.conversation("new", ["Why?"], ground_truth="Q")
    assert "its spans got it" in study.call(olga, "POST", "/items", {"items": [item]}).text
