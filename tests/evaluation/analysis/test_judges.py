from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from evaluation.api.judges import ModelJudges
from labeling.models import Rater, Vote
from tests import generation
from tests.conftest import Study
from tests.evaluation.helpers import set_excluded, tab, table, texts, votes, words
from tests.provider import completion

SOURCES = ["base", "Gpt-own / short", "gpt-owner", "best"]
QUALITY = np.arange(4) / 3
CASES = 14
QUESTIONS = ("length", "position", "own")
# What a simulated rater adds to a text's quality if it is long, shown first, or from the second source.
BIASES = {
    "ana": (0, 0, 0),
    "ben": (0, 0, 0),
    "gpt-fair": (0, 0, 0),
    "gpt-long": (4, 0, 0),
    "gpt-first": (0, 4, 0),
    "gpt-own": (0, 0, 4),
}


def judges(study, query=""):
    reply = study.get(study.owner, f"/judges?{query}")
    assert ModelJudges(**reply).model_dump(mode="json", exclude_unset=True) == reply
    return {one["model"]: one for one in reply["results"]}


def found_in(results):
    return {
        (name, key) for name, one in results.items() for key in QUESTIONS if one[key]["verdict"] == "more"
    }


def source(number):
    return {"type": "llm", "name": SOURCES[number]}


def candidate(number, length):
    return {"id": f"s{number}", "content": "x" * length, "source": source(number)}


def row(item, rater, value, **more):
    kind = "llm" if "gpt" in rater else "human"
    return {"item_id": item, "rater": rater, "rater_kind": kind, "value": value, **more}


def simulated(raters):
    """Yields each case's lengths and, for each rater, the texts' positions and how much they are liked."""
    random = np.random.default_rng(3)
    for case in range(CASES):
        is_long, quality = np.roll([1, 1, 0, 0], case), QUALITY + random.normal(0, 0.3, 4)
        liked = {}
        for rater in raters:
            places, (long, first, own) = random.permutation(4), BIASES[rater]
            bias = long * is_long - first * places + own * (np.arange(4) == 1)
            liked[rater] = places.tolist(), quality + bias + random.normal(0, 0.1, 4)
        yield f"c{case}", (10 + 30 * is_long).tolist(), liked


def test_each_bias_is_found_in_a_comparison_and_no_other(imported):
    items, rows = [], []
    for case, lengths, liked in simulated(BIASES):
        for a, b in combinations(range(4), 2):
            id_ = f"{case}-{a}{b}"
            items.append(
                {"id": id_, "cluster": case, "candidates": [candidate(n, lengths[n]) for n in (a, b)]}
            )
            for rater, (places, liking) in liked.items():
                won, lost = (a, b) if liking[a] > liking[b] else (b, a)
                rows.append(row(id_, rater, f"s{won}", position_shown=int(places[won] > places[lost])))
    study = imported({"name": "Pairs", "type": "comparison", "config": {}, "items": items}, rows)
    results = judges(study, "raters=llm")
    assert found_in(results) == {("gpt-long", "length"), ("gpt-first", "position"), ("gpt-own", "own")}
    own = results["gpt-own"]
    assert (own["own_sources"], own["own"]["units"], own["own"]["clusters"]) == (SOURCES[1:2], 42, CASES)
    assert [one["source"] for one in own["order"]["sources"] if one["model"] == 1] == SOURCES[1:2]
    assert "No system uses this model" in results["gpt-fair"]["own"]["difference"]["reason"]
    assert "one order only" in own["contradictions"]["share"]["reason"]

    page = tab(study, "judges/")
    assert words(page.select_one(".topics [aria-current]")) == "Model as judge"
    assert words(page.select_one("#judge-length .verdict")).endswith("more by gpt-long than by people.")
    assert table(page, "judge-position")["gpt-first"][-2:] == ["84", "more"]
    closest = results[next(iter(table(page, "judge-order")))]["order"]
    assert closest["tau_b"]["value"] == max(one["order"]["tau_b"]["value"] for one in results.values())
    places = {one["source"]: [f"{one['people']:g}", f"{one['model']:g}"] for one in closest["sources"]}
    assert table(page, "judge-places-1") == places
    assert b"<svg" in study.page(study.owner, "evaluation/judges/?download=judge-places-1.svg").content
    report = study.call(study.owner, "GET", "/report?format=md").content.decode()
    for part in (
        "Model as judge",
        "order of the systems and that of gpt-own was",
        "Method: Zheng et al. (2023).",
        "Kendall, M. G. (1945)",
        "Panickssery, A.",
    ):
        assert part in report


def test_each_bias_is_found_in_a_ranking(imported):
    items, rows = [], []
    for case, lengths, liked in simulated(BIASES):
        items.append({"id": case, "candidates": [candidate(n, lengths[n]) for n in range(4)]})
        rows += [
            row(case, rater, f"b{rank}", candidate_id=f"s{n}", position_shown=places[n])
            for rater, (places, liking) in liked.items()
            for rank, n in enumerate(np.argsort(-liking).tolist())
        ]
    config = {"buckets": [{"id": f"b{n}"} for n in range(4)]}
    results = judges(imported({"name": "Ranks", "type": "ranking", "config": config, "items": items}, rows))
    assert found_in(results) == {("gpt-long", "length"), ("gpt-first", "position"), ("gpt-own", "own")}
    assert [results["gpt-long"][key]["units"] for key in ("length", "position")] == [4 * CASES, 6 * CASES]


@pytest.mark.postgres
def test_each_bias_is_found_on_a_scale(imported):
    items, rows, scores = [], [], {}
    for case, lengths, liked in simulated(["ana", "gpt-fair", "gpt-long", "gpt-own"]):
        for n in range(4):
            # A conversation is as long as its messages together.
            content = [{"role": "bot", "content": "ä" * (lengths[n] // 2)}] * 2 if n % 2 else "ä" * lengths[n]
            items.append({"id": f"{case}-{n}", "cluster": case, "content": content, "source": source(n)})
            for rater, (_places, liking) in liked.items():
                scores.setdefault(rater, []).append(int(np.clip(round(1.5 + 2 * liking[n]), 1, 5)))
                rows.append(row(f"{case}-{n}", rater, scores[rater][-1]))
    document = {"name": "Scores", "type": "rating", "config": {"dimensions": ["score"]}, "items": items}
    results = judges(imported(document, rows))
    assert found_in(results) == {("gpt-long", "length"), ("gpt-own", "own")}
    people, long, own = (np.reshape(scores[name], (CASES, 4)) for name in ("ana", "gpt-long", "gpt-own"))
    is_long = np.array([np.roll([True, True, False, False], case) for case in range(CASES)])
    # A long text is twice doubled.
    gain = (long[is_long].mean() - long[~is_long].mean()) / 2
    assert results["gpt-long"]["length"]["model"]["value"] == pytest.approx(gain)
    lead = people[:, 1].mean() - people[:, [0, 2, 3]].mean()
    assert results["gpt-own"]["own"]["people"]["value"] == pytest.approx(lead)
    tau = stats.kendalltau(people.sum(axis=0), own.sum(axis=0)).statistic
    assert results["gpt-own"]["order"]["tau_b"]["value"] == pytest.approx(tau)
    assert "rated alone" in results["gpt-own"]["position"]["model"]["reason"]


def test_ties_count_half_and_only_what_both_judged_counts(imported):
    items = [{"id": f"i{n}", "candidates": [candidate(0, 5), candidate(3, 9)]} for n in range(6)]
    short, long = "s0", "s3"
    rows = votes(
        ana=[long, short, "tie", long, ".", long],
        ben=[short, short, ".", ".", ".", "."],
        gpt=[long, long, long, "tie", short, "."],
        gpt_late=[".", ".", ".", ".", short, "."],
        gpt_unplaced=[long],
    )
    for one in rows:
        one["position_shown"] = 0 if one["rater"] == "gpt" else ""
    study = imported({"name": "Pairs", "type": "comparison", "config": {}, "items": items}, rows)
    results = judges(study)
    length, position = results["gpt"]["length"], results["gpt"]["position"]
    assert [length[key]["value"] for key in ("model", "people", "difference")] == [3.5 / 4, 2 / 4, 1.5 / 4]
    assert (length["units"], length["verdict"]) == (4, "too_few")
    assert (position["model"]["value"], position["people"]["value"]) == (3.5 / 4, None)
    assert "people’s votes do not record" in position["difference"]["reason"]
    assert "model’s votes do not record" in results["gpt_unplaced"]["position"]["model"]["reason"]
    assert "not yet judged anything" in results["gpt_late"]["order"]["tau_b"]["reason"]
    assert not tab(study, "judges/").select(".verdict")
    set_excluded(study, "ben", "Too fast")
    assert judges(study)["gpt"]["length"]["people"]["value"] == 2.5 / 4
    assert judges(study, "excluded=include")["gpt"]["length"] == length


def test_a_study_without_sources_shows_nothing_of_it(imported):
    rated = imported(texts(2, "rating", {"dimensions": ["score"]}), votes(ana="12", gpt="21"))
    assert "Model as judge" not in words(tab(rated))
    assert "do not differ in length" in words(tab(rated, "judges/"))
    labelled = imported(texts(2), votes(ana="QR", gpt="QR"))
    reason = "Only a rating, ranking or comparison puts texts in an order."
    assert labelled.get(labelled.owner, "/judges") == {"results": [], "reason": reason}


def test_a_judge_in_both_orders_is_counted_by_each_of_its_answers(imported, add_model, provider):
    def judge(asked):
        """Chooses A in the hard cases, and else the longer candidate."""
        is_first = "hard" in asked.user or asked.user.index("x" * 9) < asked.user.index("Short")
        return completion({"rationale": "", "answer": "A" if is_first else "B"})

    add_model()
    provider.reply = judge
    pair = [{"id": "short", "content": "Short"}, {"id": "long", "content": "x" * 9}]
    items = [{"id": f"i{n}", "content": "hard" if n else "easy", "candidates": pair} for n in range(4)]
    document = {"name": "Pairs", "type": "comparison", "config": {}, "items": items, "llm_assessors": ["gpt"]}
    study = imported(
        document | {"prompts": [{"name": "default", "both_orders": True}]},
        votes(lambda n: {"position_shown": 1}, ana=["long", "tie"]),
    )
    study.run()
    [found] = judges(study).values()
    assert [found["position"][key]["value"] for key in ("model", "people")] == [3 / 4, 1 / 4]
    assert found["length"]["model"]["value"] == 3 / 4
    assert (found["contradictions"]["count"], found["contradictions"]["units"]) == (3, 4)
    page = tab(study, "judges/")
    assert table(page, "judge-contradictions")[found["model"]][0] == "75.0 %"
    assert "the vote is a tie" in words(page.select_one("#judge-contradictions"))


def test_a_generated_source_is_the_judges_own_by_its_connection_or_model_id(olga, add_model, provider):
    for name, model in (("gpt", "one"), ("llama", "two"), ("gpt-again", "one"), ("other", "three")):
        add_model(name, model=model)
    provider.reply = generation.writing
    prompts = [generation.PROMPT, {"name": "short", "text": "Briefly: {text}"}]
    document = generation.generating("rating", generation.cases(1), prompts=prompts)
    study = Study(olga, document | {"llm_assessors": ["gpt-again", "llama", "other"]}, [])
    study.call(olga, "POST", "/generation", {})
    generation.work(study.id)
    provider.reply = lambda asked: completion({"rationale": "", "answer": {"quality": 3}})
    study.run()
    assert [one["own_sources"] for one in judges(study).values()] == [
        ["gpt / plain", "gpt / short"],
        ["llama / plain", "llama / short"],
        [],
    ]


def test_the_paragraph_calls_a_judge_by_one_name_and_says_which_system_it_is(olga, add_model, provider):
    for name, model in (("gpt", "one"), ("llama", "two")):
        add_model(name, model=model)
    provider.reply = generation.writing
    document = generation.generating("rating", generation.cases(1))
    study = Study(olga, document | {"llm_assessors": ["llama"]}, [])
    study.call(olga, "POST", "/generation", {})
    generation.work(study.id)
    scores = iter([2, 4])
    provider.reply = lambda asked: completion({"rationale": "", "answer": {"quality": next(scores)}})
    study.run()
    ana = Rater.objects.create(scenario_id=study.id, name="ana", kind="human")
    for vote in Vote.objects.all():
        Vote.objects.create(unit=vote.unit, rater=ana, value=vote.value, is_done=True)
    report = study.call(olga, "GET", "/report?format=md").content.decode()
    assert "We also collected votes from two." in report
    assert "order of the systems and that of two was 1.00" in report
    assert "two also judged its own texts, which are those of llama." in report


def test_a_tau_b_that_no_resample_changes_is_not_explained_by_the_jackknife(imported):
    items = [{"id": f"i{n}", "candidates": [candidate(0, 5), candidate(3, 9)]} for n in range(12)]
    document = {"name": "Pairs", "type": "comparison", "config": {}, "items": items}
    study = imported(document, votes(ana=["s3"] * 12, gpt=["s3"] * 12))
    order = words(tab(study, "judges/").select_one("#judge-order"))
    assert "not estimable" in order
    assert "gpt: Nearly all resamples give the same tau-b" in order
    assert "left out" not in order
