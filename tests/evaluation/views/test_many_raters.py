import json
import random
from itertools import combinations

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evaluation.analysis.ground_truth import ground_truth, scores_against
from evaluation.analysis.scope import Scope
from evaluation.exports import source
from evaluation.selection import Selection
from evaluation.stats import overlap
from evaluation.stats.ratings import Ratings
from evaluation.tables import paging
from evaluation.views import adjudication
from scenarios.models import Scenario
from tests.conftest import Study
from tests.evaluation.helpers import follow, tab, table, texts, votes, words
from tests.of_each_type import vote
from tests.pages import soup

PAGES = ("", "answers/", "disputes/", "sources/", "truth/", "gold/", "adjudicate/")
ROUTES = ("/report", "/stats", "/gold", "/export", "/export?table=gold", "/export?table=matrix")
ITEMS = 30


def crowd(raters, per_item=4):
    return [
        {"item_id": f"i{n}", "rater": f"r{(per_item * n + k) % raters:03}", "value": 1 + (n + k // 3) % 5}
        for n in range(ITEMS)
        for k in range(per_item)
    ]


def costs(study):
    """Returns the number of queries for each address, and the number of table rows for each page."""
    queries, rows = {}, {}
    for path in ("", *(f"evaluation/{page}" for page in PAGES), *ROUTES):
        with CaptureQueriesContext(connection) as made:
            response = (
                study.call(study.owner, "GET", path) if path in ROUTES else study.page(study.owner, path)
            )
            body = response.getvalue()
        assert response.status_code == 200
        queries[path], rows[path] = len(made), body.count(b"<tr")
    return queries, rows


def test_raters_who_are_scored_a_few_at_a_time_get_the_same_scores(imported, monkeypatch):
    study = imported(texts(ITEMS, "rating", {"dimensions": ["a"]}, ground_truth=[1, 2, 3] * 10), crowd(7))

    def scores():
        scope = Scope(Scenario.objects.get(pk=study.id), Selection())
        return scores_against(ground_truth(scope)[0], scope, "a")

    at_once = scores()
    monkeypatch.setattr("evaluation.analysis.scores.MOST_VOTES_AT_ONCE", 40)
    assert len(at_once) == 7 and scores() == at_once


@pytest.mark.postgres
def test_queries_and_tables_do_not_grow_with_the_raters(imported):
    document = texts(ITEMS, "rating", {"dimensions": ["a"]}, ground_truth=[1] * ITEMS)
    fewer, more = (costs(imported(document, crowd(raters))) for raters in (60, 120))
    assert fewer == more


def test_every_rater_is_on_one_page_of_a_table_and_the_sums_cover_all(imported, monkeypatch):
    monkeypatch.setattr(paging, "RATERS_PER_PAGE", 2)
    study = imported(texts(3), votes(a="Q..", b="QQQ", c="QQ.", gpt="Q.."))
    first = tab(study)
    second = tab(study, first.select_one("#progress-next")["href"])
    assert list(table(first, "progress")) == ["gpt (LLM)", "b", "All people", "All models"]
    assert list(table(second, "progress"))[:2] == ["c", "a"]
    assert table(second, "progress")["All people"] == ["6 of 6"]
    assert "raters 3 to 4 of 4" in words(second.select_one("#progress"))
    assert second.select_one("#progress-next") is None
    assert list(table(tab(study, "gold/?rater_page=9"), "against-gold")) == ["a"]


def test_a_sparse_crowd_lists_the_pairs_that_share_most_units(imported):
    rows = [{"item_id": f"i{n}", "rater": f"{side}{n:02}", "value": "Q"} for n in range(30) for side in "ab"]
    study = imported(texts(34), rows + votes(x="." * 30 + "QQRR", y="." * 30 + "QQRQ"))
    page = tab(study)
    listed = table(page, "pairs")
    assert (len(listed), next(iter(listed.items()))) == (20, ("x and y", ["0.50*", "75.0 %", "4"]))
    assert "share a unit: 31. Shown here: 20." in words(page.select_one("#pairs"))
    assert "Shared units: 4." in words(follow(study, page.select_one("#pairs tbody a")))


@pytest.mark.postgres
def test_a_crowd_is_told_why_it_has_no_iccs_and_its_gold_is_read_without_the_raters_index(
    imported, monkeypatch
):
    study = imported(texts(ITEMS, "rating", {"dimensions": ["a"]}), crowd(60))
    page = tab(study)
    assert not [name for name in table(page, "measures") if "ICC" in name]
    assert "all 60 raters rated, but the most votes on one unit are 4." in words(page.select_one("#measures"))
    assert "use the Raters page" in words(page.select_one("#pairs"))
    assert "every rater" in study.agreement()["metrics"]["icc_2_1"]["reason"]
    gold = study.call(study.owner, "GET", "/export?table=gold").getvalue()
    monkeypatch.setattr("evaluation.selection.MOST_RATERS_TO_LOOK_UP", 60)
    assert study.call(study.owner, "GET", "/export?table=gold").getvalue() == gold
    assert gold.count(b"majority") == ITEMS


@pytest.mark.parametrize("seed", range(5))
def test_overlap_is_what_going_through_all_pairs_finds(seed, monkeypatch):
    generator = random.Random(seed)
    units_of = {3 * rater: set(generator.sample(range(30), generator.randint(1, 9))) for rater in range(70)}
    units, raters = np.array([(unit, rater) for rater, own in units_of.items() for unit in own]).T
    ratings = Ratings(units, units, raters, (units + raters) % 2, 2)
    shared = sorted((-len(units_of[a] & units_of[b]), a, b) for a, b in combinations(units_of, 2))
    assert overlap.overlapping_pair_count(ratings) == sum(count < 0 for count, *_raters in shared)
    assert sorted((-one.units, one.a, one.b) for one in overlap.most_overlapping(ratings, 7)) == shared[:7]
    monkeypatch.setattr(overlap, "MEETINGS_AT_ONCE", 0)
    assert 0 < (overlap.searchable(ratings).votes_per_row ** 2).sum() <= 10 * len(ratings)


def test_pairs_can_be_skipped_and_nothing_else_changes(voted, manage):
    whole, without = voted.agreement(), voted.agreement("?pairs=none")
    assert (len(whole["pairs"]), without) == (3, whole | {"pairs": []})
    assert json.loads(manage("agreement", voted.id, "--json", "--pairs", "none")[0])["agreement"] == [without]
    assert voted.call(voted.owner, "GET", "/stats?pairs=some").status_code == 400


def test_many_pairs_are_streamed_with_the_same_content(imported, manage, monkeypatch):
    given = {'"pairs":[]': "1123", "Zoë": "1223", "a": "11..", "b": "...5"}
    rows = [row | {"dimension": one} for one in "xy" for row in votes(**given)]
    study = imported(texts(4, "rating", {"dimensions": ["x", "y"]}), rows)
    whole = study.call(study.owner, "GET", "/stats")
    monkeypatch.setattr("evaluation.api.pairs.PAIRS_AT_ONCE", 4)
    streamed = study.call(study.owner, "GET", "/stats")
    assert (whole.streaming, streamed.streaming, streamed.getvalue()) == (False, True, whole.content)
    assert json.loads(manage("agreement", study.id, "--json")[0]) == whole.json()


def test_a_unit_names_some_of_its_raters_and_shows_every_note(imported):
    rows = votes(**{f"r{n:02}": "Q" if n else "R" for n in range(24)})
    rows[-1]["note"] = "Unsure."
    side = words(tab(imported(texts(1), rows), "disputes/").select_one(".sides li"))
    assert side.endswith("r19, r20 and 3 more r23: Unsure.")


def test_a_long_list_of_awaited_assessors_is_cut_and_can_be_changed_at_once(olga, ana, ben, sam, monkeypatch):
    monkeypatch.setattr(adjudication, "ASSESSORS_LISTED", 1)
    study = Study(olga, texts(1), [ana, ben, sam])
    vote(study, ana, "Q")
    for name, waits in (("skip", False), ("wait", True)):
        notice = tab(study, "gold/").select_one("#waiting")
        assert ("and 1 more" in words(notice), "sam" in words(notice)) == (True, False)
        for _twice in range(2):
            study.submit(olga, "evaluation/gold/waiting/", **{name: notice.select("button")[-1]["value"]})
        assert [row["wait"] for row in study.get(olga, "/gold/waiting")["results"]] == [waits, waits]


def test_a_deactivated_rater_does_not_look_finished(olga, ana, ben):
    study = Study(olga, texts(3), [ana, ben])
    vote(study, ana, "Q")
    ana.user.is_active = False
    ana.user.save()
    assert table(tab(study), "progress")["ana"][0] == "1 (no longer rating)"
    team = words(soup(study.page(olga, "team/")))
    assert ("1 (no longer rating)" in team, "1 of 1" in team) == (True, False)


def test_an_export_reads_fewer_units_at_once_if_they_have_many_votes(voted, monkeypatch):
    whole = voted.rows()
    monkeypatch.setattr(source, "VOTES_PER_QUERY", 7)
    scenario = Scenario.objects.get()
    batches = source.Source(scenario, Selection(raters="all"), pseudonyms=False).batches()
    assert ([*map(len, batches)], voted.rows()) == ([2, 2, 2, 2], whole)
