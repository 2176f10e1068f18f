import pytest

from labeling.known_answers import KnownAnswer, in_words, is_right, known_answers, units_without_known_answer
from labeling.known_answers.reading import TruthReader
from labeling.models import Unit
from labeling.voting.candidates import Shuffle
from scenarios.errors import InvalidInput
from scenarios.models import Scenario
from scenarios.tasktypes.dimensions import Candidate
from tests import of_each_type, studies
from tests.conftest import Study

XY = (Candidate("x"), Candidate("y"))
CODEBOOK = [*studies.LABELS, {"id": "OLD", "merged_into": "Q"}, {"id": "GONE", "retired": True}]
SINGLE = "labeling", {"labels": CODEBOOK}
MULTI = "labeling", {"labels": CODEBOOK, "mode": "multi", "min_labels": 0}
SCALES = "rating", {"dimensions": [{"id": "clear", "label": "Clarity"}, "kind"]}
SLIDER = "rating", {"scale": {"min": -5, "max": 5, "step": 0.1}, "dimensions": ["mood"]}
PAIR = "comparison", {}
RANKING = "ranking", {"buckets": of_each_type.BUCKETS}


def task_of(kind):
    return Scenario(type=kind[0], config=kind[1]).task


def known_in(study):
    units = Unit.objects.filter(item__scenario=study.id).order_by("item__position", "message__index", "start")
    known = known_answers(Scenario.objects.get(pk=study.id).task, units)
    assert {*units_without_known_answer(units)} == {unit for unit in units if unit.pk not in known}
    return [known[unit.pk][:2] if unit.pk in known else None for unit in units]


@pytest.mark.parametrize(
    ("kind", "truth", "answer"),
    [
        (SINGLE, " question", "Q"),
        (SINGLE, "SPIEGELUNG", "R"),
        (SINGLE, ["r"], "R"),
        (MULTI, "reflection, a", ["A", "R"]),
        (MULTI, ["Question", "a|r"], ["A", "Q", "R"]),
        (MULTI, "[]", []),
        (SCALES, "Clarity: 2, KIND = 5", {"clear": 2, "kind": 5}),
        (SCALES, {"clarity": "2", "kind": ""}, {"clear": 2}),
        (SCALES, '{"kind": 1}', {"kind": 1}),
        (SLIDER, "-0,3", {"mood": -0.3}),
        (SLIDER, 0, {"mood": 0}),
        (PAIR, "X", "x"),
        (PAIR, "second", "y"),
        (PAIR, "Tie", "tie"),
        (RANKING, "x=Good; Y=poor", {"x": "good", "y": "poor"}),
    ],
)
def test_a_ground_truth_is_read_as_people_write_it(kind, truth, answer):
    assert TruthReader(task_of(kind)).answer(truth, XY) == answer


@pytest.mark.parametrize(
    ("kind", "truth", "cause"),
    [
        (SINGLE, "Q, R", "is not one of Q, R, A"),
        (SCALES, 3, "as in “clear=1; kind=1”"),
        (SCALES, {"clear": 9}, "must be from 1 to 5"),
        (SCALES, {}, "empty"),
        (RANKING, {"z": "good"}, "“z” is not one of x, y"),
    ],
)
def test_a_ground_truth_that_is_no_answer_says_why(kind, truth, cause):
    with pytest.raises(InvalidInput, match=cause):
        TruthReader(task_of(kind)).answer(truth, XY)


@pytest.mark.parametrize(
    ("kind", "known", "right", "wrong"),
    [
        (SINGLE, "Q", ["Q", "OLD"], ["R", "FLAG", "GONE", None]),
        (SINGLE, "OLD", ["Q"], ["R"]),
        (SINGLE, "FLAG", ["FLAG"], ["Q"]),
        (MULTI, ["A", "Q"], [["A", "OLD", "Q"], ["A", "GONE", "Q"]], [["A"], ["A", "Q", "R"], []]),
        (MULTI, [], [[]], [["A"], ["FLAG"], None]),
        (SCALES, {"clear": 3}, [{"clear": 2, "kind": 5}, {"clear": 4}], [{"clear": 5}, {"kind": 3}]),
        (SLIDER, {"mood": 0.3}, [{"mood": 0.4}, {"mood": 0.2}], [{"mood": 0.5}]),
        (PAIR, "tie", ["tie"], ["x"]),
        (PAIR, "x", ["x"], ["y", "tie"]),
        (RANKING, {"x": "good"}, [{"x": "good", "y": "poor"}], [{"x": "fair"}, {"y": "good"}]),
    ],
)
def test_which_votes_are_right(kind, known, right, wrong):
    task = task_of(kind)
    assert [one for one in right + wrong if is_right(task, one, KnownAnswer(known, "", XY))] == right


def test_the_tolerance_is_a_distance_on_the_scale():
    task, known = task_of(SCALES), KnownAnswer({"clear": 3, "kind": 3})
    assert [is_right(task, {"clear": 3, "kind": 5}, known, far) for far in (0, 1.5, 2)] == [
        False,
        False,
        True,
    ]
    assert not is_right(task, {"clear": 3, "kind": 4}, known, 0)


def test_a_rater_reads_names_and_the_letters_of_their_own_page():
    task = task_of(RANKING)
    shuffle = Shuffle(task, 1, 1, XY)
    first, second = (one.id for one in shuffle.shown)
    assert in_words(task, {second: "poor", first: "good"}, XY, shuffle) == "A: good, B: poor"
    assert in_words(task_of(PAIR), second, XY, shuffle) == "B"
    assert in_words(task_of(MULTI), ["A", "OLD"]) == "Advice, Question"


def test_spans_have_their_own_known_answers_and_a_ruling_wins(make_study, olga):
    item = studies.conversation("c", ["One.", "Two.", "Three.", "Four."], ground_truth="A", check=True)
    for span in item["content"]["messages"][0]["spans"]:
        span.update(ground_truth="question", explanation="It asks.")
    study = make_study(item, studies.conversation("d", ["Five."], ground_truth="went well"))
    rulings = [{"value": "Q"}, {"value": "R"}, {"value": "R", "note": "It mirrors."}]
    for unit, ruling in zip(study.units()[1:], rulings, strict=True):
        assert study.call(olga, "PUT", f"/units/{unit}/gold", ruling).status_code == 200

    assert known_in(study) == [("Q", "It asks."), ("Q", "It asks."), ("R", ""), ("R", "It mirrors."), None]
    assert study.get(olga, "/document")["items"][0] == item


def test_a_ruling_replaces_only_its_cell(olga):
    document = of_each_type.document(*SCALES, ground_truth={"clear": 1, "kind": 2}, explanation="Terse.")
    document["items"][2] = {"id": "3", "content": "Text", "ground_truth": "nonsense"}
    study = Study(olga, document, [])
    study.call(olga, "PUT", f"/units/{study.units()[0]}/gold", {"value": {"kind": 5}, "note": "Warm."})

    assert known_in(study) == [({"clear": 1, "kind": 5}, "Warm."), ({"clear": 1, "kind": 2}, "Terse."), None]


def test_an_answer_that_no_rater_can_give_is_not_known(olga):
    document = of_each_type.document(*MULTI)
    for item, truth in zip(document["items"], (["GONE"], ["GONE", "A"], "old"), strict=True):
        item["ground_truth"] = truth

    assert known_in(Study(olga, document, [])) == [None, (["A"], ""), (["Q"], "")]
