import pytest
from django.core.management import CommandError

from labeling.importing.item_shapes import ItemShape
from labeling.importing.readers.item_files import Choices, open_items
from labeling.models import Item, Unit
from scenarios.errors import InvalidInput
from tests import of_each_type, studies
from tests.conftest import Study
from tests.labeling.known_answers.test_known_answers import MULTI, SCALES, known_in

MAP = ["--map", "explanation=why", "--map", "check=control"]
ROWS = """id,role,text,ground_truth,why,control
a,client,I cannot sleep.,n/a,,
a,counsellor,Since when? Tell me.,question,It asks.,
a,counsellor,Try earplugs.,A,,
b,counsellor,So it is loud.,Spiegelung,It mirrors.,JA
"""


def empty_study(olga, kind=("conversation_labeling", {"labels": studies.LABELS})):
    return Study(olga, of_each_type.document(*kind, count=0), [])


def test_a_row_of_a_conversation_becomes_a_span_with_its_answer(olga, manage, write):
    study = empty_study(olga)
    manage("import_items", study.id, write(ROWS, "rows.csv"), *MAP)

    assert known_in(study) == [("Q", "It asks."), ("A", ""), ("R", "It mirrors.")]
    assert list(Item.objects.values_list("is_check", "ground_truth")) == [(False, None), (True, None)]
    copy = study.call(olga, "POST", "/duplicate", {"items": True}).json()["id"]
    assert olga.call("GET", f"/{copy}/document").json()["items"] == study.get(olga, "/document")["items"]


def test_the_sentences_of_a_row_all_get_its_answer(olga, manage, write):
    study = empty_study(olga)
    said = manage("import_items", study.id, write(ROWS, "rows.csv"), "--speaker", "counsellor")

    assert [one and one[0] for one in known_in(study)] == ["Q", "Q", "A", "R"]
    assert "cut by whole messages" in "".join(said)


@pytest.mark.parametrize(("value", "known"), [("Q", ("Q", "")), ("went well", None)])
def test_one_value_for_a_conversation_keeps_its_released_fingerprint(olga, manage, write, value, known):
    study, file = empty_study(olga), write(f"id,role,text,ground_truth\na,counsellor,Why?,{value}\n", "a.csv")
    manage("import_items", study.id, file, "--speaker", "counsellor")

    assert known_in(study) == [known]
    assert Item.objects.values_list("ground_truth", "fingerprint").get() == (value, RELEASED[value])


RELEASED = {
    "Q": "293dade55f2a8713b461d66f88a0578dc972b2ad19b537a9860808adb8dfd574",
    "went well": "276e0cdbcf959494f06e2481f868efdb662c8d9f6797785380671653cb0c393d",
}


def test_an_explanation_or_a_check_changes_the_fingerprint_only_if_there_is_one():
    more = ({}, {"check": False, "explanation": " "}, {"check": True}, {"explanation": "Why"})
    prints = [ItemShape.model_validate({"id": "1", "content": "Text", **one}).fingerprint() for one in more]
    assert [prints.index(one) for one in prints] == [0, 0, 2, 3]


def test_each_dimension_may_have_a_column(olga, manage, write):
    study, file = (
        empty_study(olga, SCALES),
        write("text;Clarity (gold);ground_truth.kind\nA;2;5\nB;NA;1\nC;;\n"),
    )
    columns = ["--map", "ground_truth=Clarity (gold)", "--map", "ground_truth=ground_truth.kind"]
    manage("import_items", study.id, file, *columns)

    assert known_in(study) == [({"clear": 2, "kind": 5}, ""), ({"kind": 1}, ""), None]


def test_the_new_columns_are_guessed_only_for_a_review():
    def fields(table, guess):
        found = open_items("a.csv", table, Choices(guess=guess), None, warnings := set())
        return [found.columns[name] for name in ("explanation", "check")], len(warnings)

    table = b"id,text,ground_truth,explanation,check\n1,Some text,Q,It asks.,x\n"
    assert fields(table, guess=True) == (["explanation", "check"], 0)
    assert fields(table, guess=False) == (["metadata", "metadata"], 2)
    assert fields(table.replace(b",x", b",spelling"), guess=True)[0] == ["explanation", "metadata"]
    assert fields(table.replace(b"ground_truth", b"other"), guess=True)[0] == ["metadata", "metadata"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("question", "Frage", "Item “a”, span “m2/s1”: the ground truth is not valid. The value “Frage”"),
        ("Spiegelung", "", "Item “b”: a check needs a ground truth on its spans"),
        ("JA", "perhaps", "Row 5, column control: the cell must be yes"),
    ],
)
def test_a_faulty_row_stores_nothing(olga, manage, write, old, new, cause):
    with pytest.raises(CommandError, match=cause):
        manage("import_items", empty_study(olga).id, write(ROWS.replace(old, new), "rows.csv"), *MAP)
    assert not Unit.objects.exists()


def test_an_invalid_ground_truth_is_a_warning_but_for_a_check(olga):
    reply = olga.call("POST", "", of_each_type.document(*MULTI))
    assert reply.status_code == 201
    assert "3 items have a ground truth that is not a valid answer" in str(reply.json()["warnings"])
    with pytest.raises(InvalidInput, match="is retired"):
        Study(olga, of_each_type.document(*MULTI, ground_truth="GONE", check=True), [])
