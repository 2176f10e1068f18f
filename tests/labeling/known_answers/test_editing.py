import pytest

from labeling.models import Item
from tests import of_each_type, studies
from tests.conftest import Study
from tests.labeling.known_answers.test_known_answers import known_in
from tests.pages import fields_of, text_of

PAGE = "data/known-answers/"


def answered(item_id, *truths, **fields):
    item = studies.conversation(item_id, [f"Span number {n}." for n in range(len(truths))], **fields)
    for span, truth in zip(item["content"]["messages"][0]["spans"], truths, strict=True):
        span.update({"ground_truth": truth, "explanation": f"It is {truth}."} if truth else {})
    return item


def change(study, **body):
    return study.call(study.owner, "PATCH", f"/items/{study.items[0]}", body)


@pytest.mark.parametrize(
    ("name", "chosen", "answer"),
    [
        ("conversation_labeling", ["R"], "R"),
        ("labeling, several", [["Q", "A"]], ["A", "Q"]),
        ("labeling, none", [["[]"]], []),
        ("rating", ["", "3"], {"kind": 3}),
        ("comparison", ["secret-y"], "secret-y"),
        ("ranking, groups", ["poor", "good"], {"secret-x": "poor", "secret-y": "good"}),
    ],
)
def test_an_answer_is_chosen_in_the_data_tab(olga, name, chosen, answer):
    study = Study(olga, of_each_type.CASES[name].document, [])
    [unit], shown = study.units(), fields_of(study.page(olga, PAGE), ".known-answers")
    typed = {f"truth-{unit}-{n}": one for n, one in enumerate(chosen)} | {f"explanation-{unit}": " Why "}
    page = study.submit(olga, PAGE, **shown | typed | {"next": ""})

    assert "Known answers of item “secret-id-2”" in text_of(page)
    assert known_in(study)[0] == (answer, "Why")


def test_two_tabs_keep_each_others_answers_and_notice_a_split(make_study, olga):
    study = make_study(answered("c", "Q", None))
    (first, second), shown = study.units(), fields_of(study.page(olga, PAGE), ".known-answers")
    change(study, units=[{"id": first, "ground_truth": "advice"}])
    study.submit(olga, PAGE, **shown | {f"truth-{second}-0": "R"})
    assert known_in(study) == [("A", "It is Q."), ("R", "")]

    assert study.call(olga, "POST", f"/units/{second}/split", {"offset": 19}).status_code < 300
    page = study.submit(olga, PAGE, **shown)
    assert "were split or merged while this page was open" in text_of(page)
    assert "were saved" in text_of(study.submit(olga, PAGE, **fields_of(page, ".known-answers")), "body")
    assert known_in(study)[1:] == [("R", ""), ("R", "")]


def test_the_admin_saves_an_answer_and_keeps_an_invalid_one_that_was_left_alone(olga):
    study = Study(olga, of_each_type.CASES["labeling"].document, [])
    [unit], address = study.units(), f"/admin/labeling/item/{study.items[0]}/change/"
    shown = fields_of((browser := olga.browser()).get(address), "#item_form")

    browser.post(address, shown | {f"explanation-{unit}": "Why"})
    assert Item.objects.values_list("ground_truth", "explanation").first() == ("secret-truth", "Why")
    browser.post(address, shown | {f"truth-{unit}-0": "Q"})
    assert known_in(study)[0] == ("Q", "Why")


def test_the_api_refuses_an_invalid_answer_and_then_stores_nothing(make_study):
    study = make_study(answered("c", "Q", check=True), answered("d", "Q"))
    bodies = [
        {"units": [{"id": study.units()[0], "ground_truth": "nonsense"}], "cluster": "new"},
        {"ground_truth": "Q"},
        {"units": [{"id": study.units(1)[0], "ground_truth": "R"}]},
        {"units": [{"id": study.units()[0], "ground_truth": None}]},
    ]
    assert [change(study, **body).status_code for body in bodies] == [400, 400, 409, 409]
    assert known_in(study) == [("Q", "It is Q.")] * 2
    assert not Item.objects.exclude(cluster="").exists()


def test_neither_the_first_file_nor_the_document_replaces_an_edited_item(make_study, olga):
    study = make_study(first := answered("c", "Q"))
    change(study, units=[{"id": study.units()[0], "ground_truth": "R", "explanation": None}])

    for items in ([first], study.get(olga, "/document")["items"]):
        assert study.call(olga, "POST", "/items", {"items": items}).json()["unchanged"] == 1
    assert known_in(study) == [("R", "")]


def test_a_check_that_is_known_by_a_ruling_can_be_duplicated(make_study, olga):
    study = make_study(answered("c", None))
    study.call(olga, "PUT", f"/units/{study.units()[0]}/gold", {"value": "R", "note": "It mirrors."})
    Item.objects.update(is_check=True)
    study.id = study.call(olga, "POST", "/duplicate", {"items": True}).json()["id"]

    assert known_in(study) == [("R", "It mirrors.")]


def test_merged_spans_keep_an_answer_on_which_they_agree(make_study, olga):
    study = make_study(answered("c", "Q", "question", None, "A", "R"))
    for units in (study.units()[3:], study.units()[:3]):
        assert study.call(olga, "POST", "/units/merge", {"units": units}).status_code < 300

    assert known_in(study) == [("Q", "It is Q.\n\nIt is question."), None]


def test_training_spans_keep_their_answers(make_study, olga, ana):
    phases = [{"name": "Training", "size": 1, "purpose": "training"}, {"name": "Main"}]
    study = make_study(answered("c", "Q", "R"), answered("d", None), phases=phases)
    study.open(ana)

    assert study.call(ana, "POST", f"/units/{study.units()[0]}/split", {"offset": 4}).status_code == 403
    assert study.call(olga, "POST", "/units/merge", {"units": study.units()}).status_code == 409
    assert change(study, units=[{"id": study.units()[0], "ground_truth": ""}]).status_code == 409


@pytest.mark.postgres
def test_a_config_change_cannot_break_a_known_answer(make_study, olga):
    study = make_study(answered("plain", "advice"), answered("control", "R", check=True))

    def with_labels(**changes):
        labels = [one | more for one in studies.LABELS if (more := changes.get(one["id"], {})) is not None]
        reply = study.call(olga, "PATCH", "", {"config": {"labels": labels}})
        return reply.status_code, [name for name in ("plain", "control") if f": {name}." in reply.text]

    assert with_labels(A=None) == with_labels(A={"label": "Tip"}) == (409, ["plain"])
    assert with_labels(R={"retired": True}) == (409, ["control"])
    assert with_labels(A={"retired": True}, R={"merged_into": "Q"}) == (200, [])


def test_accuracy_and_the_votes_table_use_the_ground_truth_of_spans(make_study, olga, ana):
    study = make_study(answered("c", "Q", "R", "A", "A", None, ground_truth="of the item"))
    study.open(ana)
    study.label(ana, "QRAQQ")

    assert [row["ground_truth"] for row in study.rows()] == ["Q", "R", "A", "A", "of the item"]
    assert "75" in text_of(study.page(olga, "evaluation/truth/"), "table")


def test_a_check_that_a_rater_has_merged_can_be_repaired_and_stops_no_duplicate(make_study, olga, ana):
    study = make_study(answered("c", "Q", "R", check=True), answered("d", None), checks={"every": 1})
    study.open(ana)
    assert study.call(ana, "POST", "/units/merge", {"units": study.units()}).status_code == 200

    [span] = Item.objects.get(external_id="c").units.all()
    assert span.explanation == "Span number 0. → Q\nIt is Q.\n\nSpan number 1. → R\nIt is R."
    assert "lost their known answers" in text_of(study.page(olga), "#not-scored")
    assert [item["id"] for item in study.get(olga, "/document")["items"]] == ["d"]
    assert study.call(olga, "POST", "/duplicate", {"items": True}).status_code == 201


def test_a_ruling_stands_in_for_the_invalid_ground_truth_of_a_check(olga):
    study = Study(olga, of_each_type.CASES["labeling"].document, [])
    study.call(olga, "PUT", f"/units/{study.units()[0]}/gold", {"value": "R"})
    assert change(study, check=True).status_code == 200

    assert study.get(olga, "/document")["items"][0]["ground_truth"] == "R"
    assert study.call(olga, "POST", "/duplicate", {"items": True}).status_code == 201
