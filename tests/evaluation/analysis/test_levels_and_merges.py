"""Figures by level and after a merge, held against votes that are recoded here."""

import io
import json
import random
from itertools import combinations
from zipfile import ZipFile

import krippendorff
import numpy as np
import pytest

from evaluation.report.building import report_on
from evaluation.tables.topics import Inquiry
from scenarios.models import Scenario
from tests import studies
from tests.evaluation.helpers import docket, follow, tab, table, texts, votes, words

GROUPS = [
    {"id": "top", "label": "Top"},
    {"id": "inner", "label": "Inner", "parent": "top"},
    {"id": "side", "label": "Side"},
]
PLACES = {"a": "inner", "b": "inner", "c": "top", "d": "side", "e": "side", "f": None}
AT_LEVEL = {
    1: {"a": "top", "b": "top", "c": "top", "d": "side", "e": "side"},
    2: {"a": "inner", "b": "inner"},
}
# Across groups, and through a label that is merged itself.
MERGES, MERGED = {"e": "b", "b": "a"}, {"e": "a", "b": "a"}
ITEMS = 36
MODES = pytest.mark.parametrize("mode", ["single", "multi"])


def labels(merges=(), without=(), **more):
    return [
        {"id": id_, "label": id_.upper(), "color": "#0072b2", "group": group}
        | {"merged_into": dict(merges).get(id_), **more.get(id_, {})}
        for id_, group in PLACES.items()
        if id_ not in without
    ]


def config(mode="single", **changes):
    return {"labels": labels(**changes), "groups": GROUPS, "mode": mode}


def simulated(mode, raters=("ann", "bob", "cem")):
    draw = random.Random(17)

    def answer():
        return (
            draw.choice("abcdef") if mode == "single" else sorted(draw.sample("abcdef", draw.randint(1, 3)))
        )

    truths = [answer() for _item in range(ITEMS)]
    return {rater: [one if draw.random() < 0.6 else answer() for one in truths] for rater in raters}


def recoded(by_rater, *mappings):
    def recode(answer):
        if isinstance(answer, list):
            return sorted(set(map(recode, answer)))
        for mapping in mappings:
            answer = mapping.get(answer, answer)
        return answer

    return {rater: [*map(recode, answers)] for rater, answers in by_rater.items()}


def masi(x, y):
    weight = 1 if x == y else 2 / 3 if x <= y or y <= x else 1 / 3
    return 1 - weight * len(x & y) / len(x | y)


def alpha_of(by_rater):
    rows = [[frozenset(one if isinstance(one, list) else [one]) for one in own] for own in by_rater.values()]
    sets = list({one for row in rows for one in row})
    distances = np.array([[masi(x, y) for y in sets] for x in sets])
    return krippendorff.alpha(
        [[sets.index(one) for one in row] for row in rows],
        level_of_measurement=lambda v1, v2, i1, i2, **_rest: distances[i1, i2],
    )


def alpha_in(study, query):
    found = study.agreement(f"?{query}")
    return found["metrics"][found["headline"]]["value"]


def rule(study, item, value):
    return study.call(study.owner, "PUT", f"/units/{study.units(item)[0]}/gold", {"value": value})


@MODES
def test_alpha_by_level_and_after_a_merge_is_alpha_on_recoded_votes(imported, manage, mode):
    given = simulated(mode)
    study = imported(texts(ITEMS, config=config(mode)), votes(**given))
    for depth in (1, 2, 3):
        expected = alpha_of(recoded(given, AT_LEVEL.get(depth, {})))
        assert alpha_in(study, f"depth={depth}") == pytest.approx(expected)
    assert list(study.agreement("?depth=1")["distribution"]) == ["top", "side", "f"]
    study.change(config={"labels": labels(MERGES)})
    expected = {
        "": recoded(given, MERGED),
        "depth=1": recoded(given, MERGED, AT_LEVEL[1]),
        "merges=ignore": given,
        "merges=ignore&depth=2": recoded(given, AT_LEVEL[2]),
    }
    for query, by_hand in expected.items():
        assert alpha_in(study, query) == pytest.approx(alpha_of(by_hand))
    printed, _errors = manage("agreement", study.id, "--depth", "1")
    assert f"{alpha_of(expected['depth=1']):.4f}" in printed
    assert "group at level 1" in printed
    assert study.call(study.owner, "GET", "/stats?depth=0").status_code == 400


def everything_in(study, query=""):
    """Returns the routes' figures, the export tables and the report's tables, without database ids."""
    found = {
        path: study.get(study.owner, f"/{path}?raters=all&{query}")
        for path in ("stats", "anchoring", "alt-test", "gold")
    }
    for name in ("matrix", "units", "gold"):
        found[f"table {name}"] = [row | {"scenario_id": 0} for row in study.rows(name, query)]
    inquiry = Inquiry(raters="all", depth=query.removeprefix("depth="))
    for one in report_on(Scenario.objects.get(pk=study.id), inquiry, pseudonyms=False).exhibits:
        if not one.is_prose and one.key != "merges":
            rows = [[cell.text for cell in (row.name, *row.cells)] for row in one.rows]
            found[f"report {one.key}"] = rows, one.verdict, one.notes
    return found


@MODES
def test_a_merged_study_has_the_figures_and_tables_of_a_twin_with_recoded_votes(imported, mode):
    def study_of(answers, settings):
        by_rater = {name: answers[name] for name in ("ann", "bob", "cem", "gpt")}

        def copilot(n):
            return {"copilot_arm": "control" if n % 8 else "shown", "copilot_label": answers["suggested"][n]}

        study = imported(
            texts(ITEMS, config=settings, ground_truth=answers["truth"]), votes(copilot, **by_rater)
        )
        for item in range(6):
            assert rule(study, item, answers["ruled"][item]).status_code == 200
        return study

    given = simulated(mode, ("ann", "bob", "cem", "gpt", "truth", "suggested", "ruled"))
    given["ruled"][0] = "e" if mode == "single" else ["a", "e"]
    study = study_of(given, config(mode))
    twin = study_of(recoded(given, MERGED), config(mode, without=MERGED))
    as_chosen = {name: study.rows(name) for name in ("votes", "history", "rulings")}
    before = everything_in(study)

    study.change(config={"labels": labels(MERGES)})
    for query in ("", "depth=1"):
        merged, expected = everything_in(study, query), everything_in(twin, query)
        assert {"report truth", "report anchoring", "report against-gold", "report levels"} <= merged.keys()
        for name in expected:
            assert json.loads(json.dumps(merged[name]), parse_float=rounded) == json.loads(
                json.dumps(expected[name]), parse_float=rounded
            ), name
        assert merged["stats"] != before["stats"]
    assert docket(study) == docket(twin)
    assert {name: study.rows(name) for name in as_chosen} == as_chosen

    study.change(config={"labels": labels()})
    assert everything_in(study) == before


def rounded(number):
    return round(float(number), 9)


def test_blocks_and_transitions_follow_a_merge(imported):
    talk = studies.conversation("c", ["One.", "Two.", "Three."])
    rows = [
        {"item_id": "c", "span_id": f"m0/s{n}", "rater": "ann", "value": value}
        for n, value in enumerate("abc", start=1)
    ]
    study = imported(studies.document(talk, config={"labels": labels(), "groups": GROUPS}), rows)
    study.change(config={"labels": labels(MERGES)})
    assert [(row["label"], row["span_count"]) for row in study.rows("blocks")] == [("a", 2), ("c", 1)]
    assert [(row["label"], row["span_count"]) for row in study.rows("blocks", "depth=1")] == [("top", 3)]
    assert table(tab(study, "conversations/"), "transitions")["A"] == ["", "1", "", ""]


@pytest.fixture
def small(imported):
    return imported(texts(4, config=config()), votes(ann="aacd", bob="bacf", gpt="bbdd"))


def test_a_ruling_follows_a_merge_and_needs_no_review(small, olga):
    def ruling():
        found = small.get(olga, f"/units/{small.units(0)[0]}/gold")
        return found["value"], found["rulings"][0]["value"], found["rulings"][0]["needs_another_look"]

    rule(small, 0, "b")
    small.change(config={"labels": labels(MERGES)})
    assert ruling() == ("a", "a", False)
    assert small.get(olga, "/gold")["results"][0]["needs_another_look"] == 0
    hearing = tab(small, f"adjudicate/rows/?row={small.units(0)[0] * 100}")
    pressed = {one["data-name"]: one["aria-pressed"] for one in hearing.select(".options button")}
    assert pressed == {"A": "true", "C": "false", "D": "false", "F": "false"}
    refused = rule(small, 3, "e")
    assert refused.status_code == 400
    assert "“E” is merged into “A”" in refused.content.decode()
    small.change(config={"labels": labels()})
    assert ruling() == ("b", "b", False)


def test_a_new_ruling_fits_the_speaker_and_has_a_retired_label_only_if_a_vote_does(imported):
    talk = studies.conversation("c", ["One."])
    rows = [{"item_id": "c", "span_id": "m0/s1", "rater": "ann", "value": "a"}]
    study = imported(studies.document(talk, config={"labels": labels(), "groups": GROUPS}), rows)
    changes = {"a": {"retired": True}, "b": {"retired": True}}
    changes |= {"c": {"speakers": ["client"]}, "d": {"speakers": ["Counsellor"]}}
    study.change(config={"labels": labels(**changes)})
    hearing = tab(study, f"adjudicate/rows/?row={study.units(0)[0] * 100}")
    assert [one["data-name"] for one in hearing.select(".options button")] == ["A", "D", "E", "F"]
    assert [rule(study, 0, label).status_code for label in "abcd"] == [200, 400, 400, 200]


def test_the_gold_set_is_settled_on_labels_and_then_counted_by_group(small, olga):
    [found] = small.get(olga, "/gold?depth=1")["results"]
    assert found["units"] == small.get(olga, "/gold")["results"][0]["units"]
    assert (found["units"]["open"], found["units"]["unanimous"]) == (2, 2)
    accuracies = {one["rater"]: one["accuracy"]["value"] for one in found["scores"]}
    assert accuracies == {"ann": 0.75, "bob": 0.75, "gpt": 0.5}
    assert [(row["item_id"], row["value"]) for row in small.rows("gold", "depth=1")] == [
        ("i1", "top"),
        ("i2", "top"),
    ]
    assert sorted(docket(small, "depth=1")) == [0, 3]


def test_the_level_filter_stays_while_moving_through_the_tab(small, voted):
    page = tab(small)
    assert [(name, row[2]) for name, row in table(page, "levels").items()] == [
        (name, f"{share} %") for name, share in (("Level 1", "75.0"), ("Level 2", "75.0"), ("Labels", "50.0"))
    ]
    page = follow(small, page.select_one("#levels tbody a"))
    assert words(page.select("[aria-current=true]")[1]) == "1"
    assert "depth" not in page.select("#levels tbody a")[-1]["href"]
    answers = follow(small, page.select_one("#topic-2"))
    assert list(table(answers, "alpha-by-label")) == ["Top", "Side", "F"]
    disputes = follow(small, answers.select_one("#confused tbody a"))
    assert [words(one) for one in disputes.select(".case .answer")] == ["Side", "F"]
    assert tab(small, "export/?depth=1").select_one("#report-form [name=depth]")["value"] == "1"
    plain = words(tab(voted, "?depth=1").select_one("#live"))
    assert not {"Level", "level", "Merged"} & set(plain.split())


def test_an_open_page_updates_after_a_merge(small, olga):
    headers = json.loads(tab(small).select_one("[hx-headers]")["hx-headers"])
    address = f"/scenarios/{small.id}/evaluation/"
    assert olga.browser().get(address, headers=headers).status_code == 204
    small.change(config={"labels": labels(MERGES)})
    assert b"Without the merges" in olga.browser().get(address, headers=headers).content


def test_the_report_and_the_dataset_tell_of_the_tree_and_the_merges(small, olga):
    small.change(config={"labels": labels(MERGES, d={"retired": True})})
    given = {"ann": "aacd", "bob": "bacf"}
    merged, apart = (f"{alpha_of(one):.3f}" for one in (recoded(given, MERGED), given))
    report = small.call(olga, "GET", "/report?format=md").content.decode().replace("\\", "")
    for expected in (
        f"The people’s alpha is {merged} with the merges and {apart} without them.",
        "Merging labels after seeing the data tends to raise alpha",
        "Raters chose one of 6 labels.",
        "2 labels were merged into others. "
        f"For the labels as they were chosen, without merging, α was {apart}",
        "| B | b | Merged into “A” (a) | 1 |",
        "| D | d | Retired. Its votes still count for it. | 1 |",
        "| F | f |\n| 1 Top (group) | top |\n| C | c |\n"
        "| 1.1 Inner (group) | inner |\n| A | a |\n| B (merged) | b |\n| 2 Side (group) | side |",
    ):
        assert expected in report
    dataset = ZipFile(io.BytesIO(small.call(olga, "GET", "/export?format=dataset").getvalue()))
    codebook = json.loads(dataset.read("codebook.json"))
    assert codebook["merges"] == MERGED
    assert [(one["id"], one["parent"], one["labels"]) for one in codebook["groups"]] == [
        ("top", None, ["c"]),
        ("inner", "top", ["a", "b"]),
        ("side", None, ["d", "e"]),
    ]
    assert [one["id"] for one in codebook["dimensions"][0]["values"]] == ["a", "c", "d", "f"]


def test_a_group_and_a_label_with_one_name_are_told_apart(imported):
    settings = {"labels": labels(f={"label": "Side"}), "groups": GROUPS}
    study = imported(texts(2, config=settings), votes(ann="df"))
    assert list(table(tab(study, "?depth=1"), "distribution")) == ["Top", "Side (group)", "Side"]


def test_with_many_labels_lists_of_the_largest_cells_replace_the_grids(imported):
    ids = [f"L{n}" for n in range(40)]
    # The two labels that are confused most often are the rarest.
    common = [(one, one) for one in ids[:38] for _twice in range(2)]
    pairs = [*common, *[("L38", "L39")] * 2, *combinations(ids[:8], 2)]
    talk = studies.conversation("c", ["Word."] * len(pairs))
    rows = [
        {"item_id": "c", "span_id": f"m0/s{n}", "rater": rater, "value": value}
        for n, pair in enumerate(pairs, start=1)
        for rater, value in zip(("ann", "bob"), pair, strict=True)
    ]
    study = imported(studies.document(talk, config={"labels": ids}), rows)
    overview = tab(study)
    assert len(table(overview, "distribution")) == 20
    assert "20 most chosen of the 40 answers" in words(overview.select_one("#distribution"))
    assert len(table(tab(study, "answers/"), "distribution")) == 40
    pair = follow(study, overview.select_one("#pairs tbody a"))
    listed = table(pair, "confusion")
    assert (len(listed), next(iter(listed.items()))) == (20, ("L38 / L39", ["2", "6.7 %"]))
    assert len(follow(study, pair.select_one("#confusion tbody a")).select(".case")) == 2
    transitions = table(tab(study, "conversations/"), "transitions")
    assert (len(transitions), transitions["L6 → L7"][0]) == (20, "8")


@pytest.mark.parametrize(("group", "answer"), [("other", ["other"]), ("[]", [])])
def test_a_group_is_not_counted_as_the_built_in_answer_with_its_id(imported, group, answer):
    settings = {"mode": "multi", "min_labels": 0, "allow_other": True, "groups": [{"id": group}]}
    settings["labels"] = [{"id": "a", "group": group}, {"id": "b"}]
    given = {"ann": [["a"], ["b"], answer, ["b"]], "bob": [answer, ["b"], answer, ["b"]]}
    study = imported(texts(4, config=settings), votes(**given))
    assert alpha_in(study, "depth=1") == pytest.approx(alpha_in(study, ""))
    assert study.agreement("?depth=1")["distribution"][f"{group} >"] == 1


def test_a_ruling_that_is_confirmed_during_a_merge_comes_back_with_its_undoing(small, olga):
    path = f"/units/{small.units(0)[0]}/gold"
    rule(small, 0, "b")
    small.change(config={"labels": labels(MERGES)})
    small.call(olga, "PUT", path, {"value": "a", "note": "Checked"})
    small.call(olga, "PUT", f"{path}/cell", {"dimension": "label", "value": "a"})
    assert small.get(olga, path)["value"] == "a"
    small.change(config={"labels": labels()})
    assert small.get(olga, path)["value"] == "b"
    assert {row["value"] for row in small.rows("rulings")} == {"b"}


def test_the_report_counts_the_votes_that_came_after_a_merge(make_study, olga, ana, ben):
    study = make_study(**texts(3, config=config()))
    study.label(ana, "b")
    study.change(config={"labels": labels(MERGES)})
    for person in (ana, ben):
        study.label(person, "a", 1)
    study.label(ben, "c")
    assert b"3 votes were made after that change" in study.call(olga, "GET", "/report?format=md").content
