"""Which votes and items the estimates use, and when they warn. The formulas have tests of their own."""

import json

import numpy as np
import pytest
from django.core.management import CommandError

from copilot.held_out import record_use
from copilot.prompts.named import choose
from copilot.versions import versions_for
from evaluation.stats.corpus import Sums, estimate
from labeling.models import ExampleSource, Item, Rater, Vote
from scenarios.access import authorise
from scenarios.models import Scenario
from tests import studies
from tests.conftest import Study
from tests.evaluation.helpers import tab, texts, votes
from tests.of_each_type import CASES, candidates, document, vote

PEOPLE, MODEL = "QRRQAQRQQRRA" * 2, "QRQQAQRQQQRA" * 4
PHASES = [
    {"name": "Development", "purpose": "development", "size": 4, "seed": 1},
    {"name": "Test", "purpose": "test", "size": 24, "seed": 1},
    {"name": "Corpus", "purpose": "corpus"},
]


def estimates(study, query="sample=voted"):
    return study.get(study.owner, f"/estimates?{query}")


def refusal(study, query):
    response = study.call(study.owner, "GET", f"/estimates?{query}")
    return response.status_code, response.content.decode()


def row(reply, label="Q", group=None):
    [found] = [one for one in reply["results"] if (one["label"], one["group"]) == (label, group)]
    return found


def caveat(reply, code):
    return dict(zip(reply["caveat_codes"], reply["caveats"], strict=True))[code]


@pytest.fixture
def drawn(olga, manage, write):
    """Returns a study with the three phases, and a function that imports votes on a phase in its order."""
    study = Study(olga, texts(52) | {"phases": PHASES}, [])

    def label(purpose, **by_rater):
        ids = [*Item.objects.filter(phase__purpose=purpose).values_list("external_id", flat=True)]
        rows = [one | {"item_id": ids[int(one["item_id"][1:])]} for one in votes(**by_rater)]
        manage("import_votes", study.id, write(rows, "votes.json"))

    return study, label


def test_the_sample_is_the_test_phase_and_the_corpus_leaves_out_development_and_late_items(drawn, olga):
    study, label = drawn
    label("development", a="AAAA", gpt="AAAA")
    label("test", a=PEOPLE, b=PEOPLE, gpt=MODEL[:24])
    label("corpus", a="AAA", gpt="Q" * 18 + "R" * 6)
    reply = estimates(study, "")
    assert (reply["sample"]["items"], reply["corpus"]["items"], reply["caveats"]) == (24, 48, [])
    people, model = (np.array([one == "Q" for one in given], dtype=float) for given in (PEOPLE, MODEL[:24]))
    sums = Sums(np.arange(24), np.ones(24), np.ones(24), people, 48, model, 32 / 48)
    expected = estimate(sums, is_share=True)
    assert row(reply)["corrected"]["ci"] == pytest.approx(expected.corrected.ci)
    assert (row(reply)["model"], row(reply)["weight"]) == pytest.approx((32 / 48, expected.weight))

    study.call(olga, "POST", "/items", {"items": [{"id": "late", "content": "Late"}]})
    later = estimates(study, "")
    assert later["results"] == reply["results"]
    assert "after the draw: 1." in caveat(later, "late_items")
    assert estimates(study)["corpus"]["items"] == 53


def test_an_unfinished_sample_says_what_is_missing(drawn):
    study, label = drawn
    empty = estimates(study, "half_width=0.1")
    assert row(empty)["people"]["value"] is None and "no label from people" in row(empty)["people"]["reason"]
    assert empty["plan"] is None
    label("test", a=PEOPLE[:9], gpt=MODEL[:24])
    label("corpus", gpt=MODEL[:24])
    reply = estimates(study, "")
    assert reply["caveat_codes"] == ["unfinished", "small_sample", "unknown_agreement"]
    assert "9 of its 24" in caveat(reply, "unfinished")
    assert row(reply)["people"]["ci"] and row(reply)["weight"] is None
    assert row(reply)["corrected"]["value"] is None and "at least 10" in row(reply)["corrected"]["reason"]


def test_a_model_that_has_not_labelled_everything(drawn):
    study, label = drawn
    label("test", a=PEOPLE, b=PEOPLE, gpt=MODEL[:24])
    label("corpus", gpt2=MODEL[:24])
    reply = estimates(study, "model=gpt")
    assert reply["caveat_codes"] == ["model_unfinished"]
    assert row(reply)["weight"] > 0 and row(reply)["worth"] is None and row(reply)["provisional"]
    for key in ("value", "ci"):
        assert row(reply)["corrected"][key] == pytest.approx(row(reply)["people"][key])
    reply = estimates(study, "model=gpt2")
    assert reply["caveat_codes"] == ["model_not_in_sample"]
    assert row(reply)["weight"] == 0
    assert row(reply)["corrected"]["ci"] == pytest.approx(row(reply)["people"]["ci"])

    label("corpus", gpt="QQQQ")
    begun = row(estimates(study, "model=gpt"))
    assert begun["corrected"]["value"] == pytest.approx(10 / 24 + begun["weight"] * (18 / 28 - 14 / 24))

    label("corpus", gpt=[*"Q" * 20, "FLAG"])
    reply = estimates(study, "model=gpt")
    assert reply["units_without_model"] == 4 and "4 of 48 units" in caveat(reply, "model_missing")
    assert row(reply)["model"] == pytest.approx(34 / 44) and row(reply)["corrected"]["ci"]


def test_the_model_is_the_named_one_the_chosen_one_or_the_only_one(drawn, add_model):
    study, label = drawn
    label("development", gpt0="QQQQ")
    label("test", a=PEOPLE, b=PEOPLE)
    assert [row(estimates(study, ""))[key] for key in ("model", "corrected", "weight")] == [None] * 3
    label("corpus", gpt1=MODEL[:24])
    assert estimates(study, "")["model"] == "gpt1"
    Rater.objects.filter(name="gpt1").update(is_superseded=True)
    assert [estimates(study, query)["model"] for query in ("", "versions=all")] == [None, "gpt1"]
    Rater.objects.update(is_superseded=False)
    label("corpus", gpt2=MODEL[:24])
    for query in ("", "model=a"):
        status, message = refusal(study, query)
        assert status == 400 and "gpt1, gpt2." in message

    add_model("gpt")
    choose(authorise(study.owner.user, study.id, None), "default", "gpt")
    study.run()
    assert estimates(study, "")["model"] == "gpt"
    Rater.objects.filter(name="gpt1").update(is_superseded=True)
    assert estimates(study, "model=gpt1")["model"] == "gpt1"


def test_a_model_that_may_have_been_fitted_to_the_sample(drawn, add_model):
    study, label = drawn
    label("test", a=PEOPLE, b=PEOPLE, gpt=MODEL[:24])
    label("corpus", gpt=MODEL[:24])
    study.change(llm_assessors=[add_model(name).name for name in ("one", "other")])
    first, second = versions_for(Scenario.objects.get(), ["default"], ["one", "other"])
    Vote.objects.filter(rater__name="gpt").update(rater=first.rater)
    record_use(first)
    assert estimates(study, "")["caveats"] == []
    record_use(second)
    assert "used 2 times" in caveat(estimates(study, ""), "tuned_on_test")
    item = Item.objects.filter(phase__purpose="test")[0]
    labels = [studies.LABELS[0] | {"examples": [item.text]}, *studies.LABELS[1:]]
    study.change(config={"labels": labels})
    ExampleSource.objects.create(item=item, label="Q", text=item.text)
    assert "codebook: 1." in caveat(estimates(study, ""), "examples_in_sample")


def test_prompts_that_were_tried_before_the_draw_count_as_uses_of_the_sample(olga, add_model):
    add_model("gpt")
    study = Study(olga, texts(3) | {"llm_assessors": ["gpt"]}, [])
    study.run()
    study.change(config={"copilot": {"prompt": "Judge {context}"}})
    study.run()
    assert study.call(olga, "POST", "/phases", PHASES[1] | {"size": 2}).status_code == 201
    assert "used 2 times" in caveat(estimates(study, ""), "tuned_on_test")


def test_a_test_phase_without_a_corpus_is_its_own_corpus(olga):
    study = Study(olga, texts(30) | {"phases": [PHASES[1], {"name": "Rest"}]}, [])
    reply = estimates(study, "")
    assert reply["corpus"]["items"] == 24 and "no_corpus" in reply["caveat_codes"]


def test_a_study_without_a_sample_is_refused(voted, manage):
    status, message = refusal(voted, "")
    assert status == 409 and "no_sample" in message
    with pytest.raises(CommandError, match="no test sample"):
        manage("estimate", voted.id)
    for query in ("sample=all", "sample=voted&half_width=0", "sample=voted&half_width=0.1&label=X"):
        assert refusal(voted, query)[0] == 400


def test_a_unit_counts_as_its_ruling_or_the_mean_of_its_votes_and_a_flag_is_only_a_decision(voted, olga):
    reply = estimates(voted)
    assert (reply["sample"]["units"], reply["raters"]) == (7, 3)
    assert row(reply)["people"]["value"] == pytest.approx((1 + 1 + 2 / 3 + 1 / 3 + 1 / 3 + 1) / 6)
    assert {"not_random", "low_agreement"} <= {*reply["caveat_codes"]}
    for item, value in ((2, "R"), (7, "Q")):
        assert (
            voted.call(olga, "PUT", f"/units/{voted.units(item)[0]}/gold", {"value": value}).status_code
            == 200
        )
    reply = estimates(voted)
    assert reply["sample"]["units"] == 8
    assert row(reply)["people"]["value"] == pytest.approx((1 + 1 + 0 + 1 / 3 + 1 / 3 + 1 + 1) / 7)


def test_votes_with_a_suggestion_visible_do_not_count(imported):
    def arms(n):
        return {"copilot_arm": "shown" if n < 2 else "control", "copilot_label": "Q"}

    reply = estimates(imported(texts(6), votes(arms, a="QQQR")))
    assert (reply["sample"]["units"], row(reply)["people"]["value"]) == (2, 0.5)
    assert "visible: 2." in caveat(reply, "assisted_votes")


def test_where_people_labelled_everything_the_corrected_figure_is_theirs(imported):
    study = imported(texts(24), votes(a=PEOPLE, b=PEOPLE, gpt=MODEL[:24]))
    reply = estimates(study)
    assert reply["caveat_codes"] == ["all_labelled"]
    assert row(reply)["model"] == pytest.approx(14 / 24)
    assert row(reply)["corrected"]["ci"] == pytest.approx(row(reply)["people"]["ci"])
    assert "Model alone" not in tab(study, "findings/").text


def test_repeating_each_item_within_its_cluster_does_not_narrow_the_corrected_interval(imported):
    def corrected(times):
        document = texts(24 * times, cluster=[f"c{n // times}" for n in range(24 * times)])
        people, model = ("".join(one * times for one in given) for given in (PEOPLE[:12], MODEL[:24]))
        return row(estimates(imported(document, votes(a=people, gpt=model))))["corrected"]["ci"]

    assert corrected(2) == pytest.approx(corrected(1))


def test_a_cluster_counts_as_one_and_only_when_it_is_finished(imported):
    clustered = texts(48, cluster=[f"c\n{n // 2}" for n in range(48)], metadata=[n % 2 for n in range(48)])
    doubled = "".join(one * 2 for one in PEOPLE[:12])
    reply = estimates(imported(clustered, votes(a=doubled + "Q")), "sample=voted&by=metadata")
    assert reply["sample"] == {"items": 24, "units": 24, "clusters": 12}
    assert "unfinished: 1." in caveat(reply, "unfinished")
    assert row(reply)["people"]["ci"] == pytest.approx(row(reply, group="0")["people"]["ci"])
    assert reply["differences"][0]["paired"]


@pytest.mark.postgres
@pytest.mark.parametrize("key", ["kind", "7", 'Gü"te'])
def test_groups_by_metadata(imported, key):
    values = ["b", "b", ["a", "b"], "a\nz", True, 2.5, None, " "]
    metadata = [{key: value, "n": 8 + n % 3} for n, value in enumerate(values)]
    study = imported(texts(10, metadata=[*metadata, {}, None]), votes(a="QRRQQRQQQ"))
    reply = estimates(study, f"sample=voted&by={key}")
    found = {one["group"]: one["people"]["value"] for one in reply["results"] if one["label"] == "Q"}
    assert found == pytest.approx({None: 6 / 9, "2.5": 0, "a": 0, "a\nz": 1, "b": 1 / 3, "true": 1})
    assert [(one["a"], one["b"]) for one in reply["differences"] if one["paired"]] == [("a", "b")] * 3
    assert caveat(reply, "no_group").endswith(": 4.") and "b (3)" in caveat(reply, "small_group")
    pairs = [(one["a"], one["b"]) for one in estimates(study, "sample=voted&by=n")["differences"]]
    assert pairs[:3] == [("8", "9"), ("8", "10"), ("9", "10")]


def test_a_key_that_cannot_be_compared_by_is_refused(imported):
    study = imported(texts(51, metadata=[{"n": n} for n in range(51)]), votes(a="Q"))
    for by, words in (("n", "more than 50"), ("speaker", "compare by: n."), ("source", "No item")):
        status, message = refusal(study, f"sample=voted&by={by}")
        assert status == 400 and words in message


@pytest.mark.postgres
def test_speakers_share_their_conversations_and_a_rare_label_has_a_caveat(imported):
    def talk(n):
        messages = [studies.message(0, ["One.", "Two."]), studies.message(1, ["Three."]) | {"role": "client"}]
        return {"id": f"i{n}", "content": {"messages": messages}}

    rows = [
        {"item_id": f"i{n}", "span_id": span, "rater": "a", "value": value}
        for n in range(20)
        for span, value in (("m0/s1", "Q"), ("m0/s2", "QR"[n % 2]), ("m1/s1", "A" if n == 0 else "QR"[n % 2]))
    ]
    reply = estimates(imported(studies.document(*map(talk, range(21))), rows), "sample=voted&by=speaker")
    assert row(reply, group="client")["sample"] == {"items": 20, "units": 20, "clusters": 20}
    first = reply["differences"][0]
    assert (first["label"], first["a"], first["b"], first["paired"]) == ("Q", "client", "counsellor", True)
    assert first["people"]["value"] == pytest.approx(9 / 20 - 30 / 40)
    assert caveat(reply, "rare_label").endswith(": Advice.")


def test_merged_labels_and_levels_are_counted_as_in_the_other_figures(imported):
    labels = [
        {"id": "Q", "group": "g"},
        {"id": "R", "group": "g"},
        {"id": "A"},
        {"id": "B", "merged_into": "A"},
    ]
    config = {"labels": labels, "groups": [{"id": "g", "label": "Group"}]}
    study = imported(texts(5, config=config), votes(a="QRAB", gpt="QRRRB"))
    assert row(estimates(study), "A")["people"]["value"] == 0.5
    grouped = row(estimates(study, "sample=voted&depth=1"), "g")
    assert (grouped["people"]["value"], grouped["model"]) == pytest.approx((0.5, 0.8))


# The first dimension's figure after the first answer on two items and the second on one.
FIRST_FIGURES = {
    "conversation_labeling": ("Q", 2 / 3),
    "labeling": ("Q", 2 / 3),
    "labeling, several": ("Q", 1),
    "labeling, none": ("Q", 1 / 3),
    "authenticity": ("human", 2 / 3),
    "rating": (None, 4 / 3),
    "rating, slider": (None, 3.4 / 3),
    "mail_rating": (None, 4 / 3),
    "comparison": ("first", 2 / 3),
    "communication_comparison": ("first", 2 / 3),
    "ranking": ("good", 1 / 2),
    "ranking, groups": ("good", 2 / 3),
}


@pytest.mark.parametrize("name", CASES)
def test_every_type_has_estimates(name, olga, ana):
    study = Study(olga, CASES[name].document, [ana])
    for item, answer in enumerate((0, 0, 1)):
        vote(study, ana, CASES[name].answers[answer], item)
    first = estimates(study)["results"][0]
    assert (first["label"], first["people"]["value"]) == pytest.approx(FIRST_FIGURES[name])
    status, reply = refusal(study, "sample=voted&by=source")
    assert (status, "both of their sources" in reply) == (
        (400, True) if "comparison" in name else (200, False)
    )


def test_a_ranking_is_split_by_its_candidates_sources_and_a_ruling_replaces_one_candidate(olga, ana):
    study = Study(
        olga, document("ranking", {"buckets": ["good", "poor"]}, candidates=candidates(None, None)), [ana]
    )
    for item in range(2):
        vote(study, ana, {"x": "good", "y": "poor"}, item)
    for item in (1, 2):
        ruling = {"dimension": "rank", "candidate": "secret-y", "value": {"secret-y": "good"}}
        assert study.call(olga, "PUT", f"/units/{study.units(item)[0]}/gold/cell", ruling).status_code == 200
    reply = estimates(study, "sample=voted&by=source")
    assert reply["sample"]["units"] == 2
    found = [
        row(reply, "good", group)["people"]["value"] for group in (None, "secret-model-x", "secret-model-y")
    ]
    assert found == [0.75, 1, 0.5]


def test_planning_finds_the_smallest_sample_or_says_that_there_is_none(imported):
    study = imported(texts(96), votes(a=PEOPLE, gpt=MODEL * 2))

    def plan(query):
        return estimates(study, f"sample=voted&half_width={query}")["plan"]

    assert plan(0.5)["more"] == 0
    needed = plan(0.12)
    assert 24 < needed["items"] == 24 + needed["more"] < 96 and needed["half_width"] <= 0.12
    assert plan(needed["half_width"] - 1e-9)["items"] == needed["items"] + 1
    assert plan("0.12&label=A")["items"] < needed["items"]
    assert plan(0.01)["items"] is None and 0.09 < plan(0.01)["half_width"] < 0.11


def test_the_command_prints_the_reply_or_a_table(imported, manage):
    halves = [{"half": "ab"[n % 2]} for n in range(48)]
    study = imported(texts(48, metadata=halves), votes(a=PEOPLE, gpt=MODEL))
    arguments = "estimate", study.id, "--sample", "voted", "--by", "half", "--half-width", "0.01"
    reply = estimates(study, "sample=voted&by=half&half_width=0.01")
    assert json.loads(manage(*arguments, "--json")[0]) == reply
    printed = manage(*arguments)[0]
    assert "{:.4f} to {:.4f}".format(*row(reply)["corrected"]["ci"]) in printed
    assert all(words in printed for words in ("a less b", "cannot be reached", *reply["caveats"]))
