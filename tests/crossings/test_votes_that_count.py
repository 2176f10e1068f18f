"""Merged labels and excluded raters behind known answers, examples, gold and the findings."""

import pytest

from labeling.models import Unit
from tests.conftest import Study
from tests.evaluation.analysis.test_estimates import estimates, row
from tests.evaluation.helpers import set_excluded, tab, table, texts, votes
from tests.evaluation.test_exclusion import work_through


def merge(study, label, into):
    body = {"labels": [label], "into": into}
    assert study.call(study.owner, "POST", "/codebook/merge", body).status_code == 200


def test_a_merged_label_counts_as_its_target_in_training_checks_and_accuracy(olga, ana, ben):
    document = texts(4, ground_truth="AAAR", check=[False, True, False, False])
    phases = [{"name": "Training", "purpose": "training", "size": 1}, {"name": "Main"}]
    study = Study(olga, document | {"phases": phases, "checks": {"every": 1}}, [ana, ben])
    work_through(study, ana, {"i0": "A", "i1": "Q", "i2": "Q", "i3": "A"})

    def ana_has():
        [checks] = [one["checks"] for one in study.get(olga, "/raters")["results"] if one["name"] == "ana"]
        [scores] = [cells for name, cells in table(tab(study, "truth/"), "live").items() if name == "ana"]
        return checks["passed"], checks["failed"], scores[0]

    assert ana_has() == (0, 1, "0.000")
    merge(study, "A", "Q")
    assert ana_has() == (1, 0, "0.500")

    feedback = study.put(ben, study.units()[0], value="Q").json()["feedback"]
    assert (feedback["correct"], feedback["expected"], feedback["expected_text"]) == (True, "Q", "Question")
    copy = study.call(olga, "POST", "/duplicate", {"items": True}).json()["id"]
    copied = olga.call("GET", f"/{copy}/document").json()
    assert (len(copied["items"]), copied["phases"][0]["state"]) == (4, "open")


def test_a_merge_warns_that_only_the_targets_examples_are_left(olga, add_model, provider):
    add_model()
    labels = [
        {"id": "Q", "examples": ["Why?"], "counter_examples": ["Try this."]},
        {"id": "R"},
        {"id": "A", "examples": ["Sleep more."]},
        {"id": "B"},
    ]
    study = Study(olga, texts(1, config={"labels": labels}) | {"llm_assessors": ["gpt"]}, [])

    def warns(label, into):
        preview = study.call(olga, "POST", "/codebook/merge/preview", {"labels": [label], "into": into})
        return "counter-examples of" in "".join(preview.json()["warnings"])

    assert [warns("B", "Q"), warns("A", "R"), warns("B", "R")] == [True, True, False]
    merge(study, "A", "Q")
    study.run()
    assert [text in provider.asked[0].prompt for text in ("Why?", "Sleep more.")] == [True, False]


def test_gold_and_the_findings_follow_an_exclusion_and_a_merge(olga, manage, write):
    study = Study(olga, texts(12), [])
    given = votes(a="QQQQQQRRRRAA", b="QQQQRRRRRRAA", c="RRRRRRRRRRRQ", gpt="QQQQQQRRRRRR")
    manage("import_votes", study.id, write(given, "votes.json"))

    def found(query=""):
        gold = {one["item_id"]: one["value"] for one in study.rows("gold", query)}
        share = row(estimates(study, f"sample=voted&{query}"))["people"]["value"]
        return "".join(gold.get(f"i{n}") or "." for n in range(12)), pytest.approx(share)

    assert found() == ("QQQQRRRRRRAA", 11 / 36)
    set_excluded(study, "c", "Guessed")
    assert found() == ("QQQQ..RRRRAA", 10 / 24)
    assert found("excluded=include") == ("QQQQRRRRRRAA", 11 / 36)
    unit = Unit.objects.get(item__external_id="i4").pk
    assert study.call(olga, "PUT", f"/units/{unit}/gold", {"value": "A"}).status_code == 200
    assert found() == ("QQQQA.RRRRAA", 4.5 / 12)
    merge(study, "A", "Q")
    assert found() == ("QQQQQ.RRRRQQ", 7.5 / 12)
    # The model says Q on six units, where people have 5.5 of their 7.5: (5.5 - 7.5 / 2) / (12 / 4).
    assert row(estimates(study))["weight"] == pytest.approx(7 / 12)
