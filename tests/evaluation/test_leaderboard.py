import csv
import io
import zipfile

import pytest
from scipy import stats

from evaluation.api.schemas import Leaderboards
from labeling.models import Rater
from tests.conftest import Study
from tests.evaluation.helpers import set_excluded, tab, table, texts, votes, words
from tests.of_each_type import BUCKETS, candidates

# Only the first and the last differ.
SCORES = {"=A&": "545454", "B": "152525", "C": "221212"}
X, Y, Z = "secret-x", "secret-y", "secret-z"


@pytest.fixture
def rated(imported):
    sources = [{"type": "llm", "name": name} for name in SCORES for _case in range(6)] + [None]
    document = texts(19, "rating", {"dimensions": ["score"]}, source=sources, cluster=[*"uvwxyz" * 3, "u"])
    given = "".join(SCORES.values()) + "1"
    return imported(document, votes(ana=given, gpt=given[::-1]))


def board(study, query=""):
    reply = study.get(study.owner, f"/leaderboard{query}")
    Leaderboards.model_validate(reply)
    [found] = reply["results"]
    return found


def ranks(found):
    return [(one["source"], one["rank"]) for one in found["sources"]]


def test_the_route_pairs_the_sources_by_cluster_and_follows_the_selection(rated):
    found = board(rated)
    assert ranks(found) == [("=A&", [1, 2]), ("B", [1, 3]), ("C", [2, 3])]
    assert [(one["a"], one["b"]) for one in found["differences"]] == [("=A&", "B"), ("=A&", "C"), ("B", "C")]
    for one in found["differences"]:
        expected = stats.ttest_rel(*([*map(int, SCORES[one[side]])] for side in "ab"))
        assert one["p"] == pytest.approx(expected.pvalue)
    assert found["differences"][1]["p_holm"] == pytest.approx(3 * found["differences"][1]["p"])
    assert ranks(board(rated, "?raters=llm"))[0][0] == "C"
    assert rated.call(rated.owner, "GET", "/leaderboard?phase=999").status_code == 400
    set_excluded(rated, "ana", "Too fast")
    assert board(rated)["reason"] == "The selected raters have not rated anything yet."
    assert board(rated, "?excluded=include") == found


def test_the_page_and_its_downloads_say_which_sources_cannot_be_told_apart(rated):
    page = tab(rated, "sources/")
    assert words(page.select_one("#leaderboard .verdict")) == (
        "=A& cannot be told apart from B. B cannot be told apart from C. "
        "1 of the 3 pairs differs significantly."
    )
    for caution in ("need not be equal", "from a third", "without a source", "based on 6 clusters"):
        assert caution in words(page.select_one("#leaderboard"))
    assert [len(one.select(".in")) for one in page.select(".ranks")] == [2, 3, 2]
    assert table(page, "differences") == {
        "(1) =A&": ["", "+1.17", "+2.83*"],
        "(2) B": ["−1.17", "", "+1.67"],
        "(3) C": ["−2.83*", "−1.67", ""],
    }

    def download(name):
        return rated.page(rated.owner, f"evaluation/sources/?download={name}").content.decode("utf-8-sig")

    assert ">1–3<" in download("leaderboard.svg")
    rows = list(csv.DictReader(io.StringIO(download("differences.csv"))))
    assert [row["worst_rank"] or row["minus_source"] for row in rows] == [*"233BCC"]
    assert float(rows[4]["value"]) == pytest.approx(17 / 6)
    assert rows[0]["source"] == "'=A&"


def test_the_report_has_the_table_with_its_method_in_every_format(rated):
    archive = zipfile.ZipFile(io.BytesIO(rated.call(rated.owner, "GET", "/report?format=zip").content))
    for name in ("report.html", "report.md", "tables/leaderboard.tex"):
        text = archive.read(name).decode()
        assert all(part in text for part in ("1–2", "Holm (1979)", "two-sided t-test", "told apart from C"))
    assert "A simple sequentially rejective" in archive.read("report.md").decode()
    assert r"(1) =A\& &  & +1.17 & +2.83{*}" in archive.read("tables/differences.tex").decode()


def test_the_paragraph_for_a_paper_has_the_peoples_leaderboard(rated):
    scores = [*map(int, SCORES["=A&"])]
    low, high = stats.t.interval(0.95, 5, 4.5, stats.sem(scores))
    report = rated.call(rated.owner, "GET", "/report?raters=llm").getvalue().decode()
    assert (
        f"=A&amp; comes first, with a mean of 4.50 (95% interval {low:.2f} to {min(high, 5):.2f}). "
        "=A&amp; cannot be told apart from B." in report
    )


def test_the_report_shows_the_ranks_with_and_without_an_excluded_rater(rated):
    rater = Rater.objects.get(scenario=rated.id, name="ana")
    rated.call(rated.owner, "PATCH", f"/raters/{rater.pk}", {"excluded": True, "reason": "Guessed"})
    page = rated.call(rated.owner, "GET", "/report?format=md").getvalue().decode().replace("\\", "")
    assert "| =A& | – | 1–2 (4.50) |" in " ".join(page.split())


def test_an_unbeaten_source_is_not_called_indistinguishable(imported):
    x, y, z = candidates(None, None, None)
    document = texts(
        12, "comparison", {"allow_tie": True}, candidates=[[x, y], [z, y]] * 6, cluster="aabbccddeeff"
    )
    study = imported(document, votes(ana=[X, Y, X, Y, X, Y, X, Z, X, "tie", X, Y]))
    found = board(study)
    assert [(name[-1], rank) for name, rank in ranks(found)] == [(name, [1, 3]) for name in "xyz"]
    assert "won every comparison" in found["sources"][0]["score"]["reason"]
    assert [one["test"] for one in found["differences"]] == ["sign", None, "jackknife"]
    assert found["differences"][0]["p_holm"] == pytest.approx(3 * 2 / 2**6)
    assert table(tab(study, "sources/"), "differences")["(2) secret-model-y"][0] == "0:6"
    report = study.call(study.owner, "GET", "/report").getvalue().decode()
    assert all(part in report for part in ("(sign test, 6:0)", "exact two-sided sign test"))
    assert words(tab(study, "sources/").select_one("#leaderboard .verdict")) == (
        "secret-model-x won all of its comparisons. secret-model-x cannot be told apart from secret-model-y. "
        "secret-model-y cannot be told apart from secret-model-z. 1 pair cannot be tested."
    )


def test_rankings_are_tested_and_a_source_without_a_name_goes_by_its_type(imported):
    x, y = candidates(None, None)
    document = texts(
        40, "ranking", {"buckets": BUCKETS}, candidates=[[x, y | {"source": {"type": "human"}}]] * 40
    )
    of_x = votes(lambda n: {"candidate_id": X}, ana=["poor"] * 34 + ["good"] * 6)
    of_y = votes(lambda n: {"candidate_id": Y}, ana=["good"] * 34 + ["poor"] * 6)
    study = imported(document, of_x + of_y)
    assert ranks(board(study)) == [("human", [1, 1]), ("secret-model-x", [2, 2])]
    page = words(tab(study, "sources/"))
    assert "human scores significantly higher than secret-model-x." in page
    assert "treat the 40 items as independent" in page


def test_many_sources_get_a_short_sentence_and_only_neighbours_are_listed(imported):
    sources = [{"type": "llm", "name": f"S{n // 4}"} for n in range(36)]
    document = texts(36, "rating", {"dimensions": ["score"]}, source=sources, cluster="abcd" * 9)
    page = tab(imported(document, votes(ana="5555" + "3535" * 7 + "1111")), "sources/")
    assert words(page.select_one("#leaderboard .verdict")) == ("No two of the systems can be told apart.")
    assert len(table(page, "difference-tests")) == 8
    assert table(page, "differences")["(1) S0"][-1] == "4:0"


def test_a_source_that_always_wins_is_first(imported):
    document = texts(8, "comparison", {}, candidates=[candidates(None, None)] * 8)
    study = imported(document, votes(ana=[Y] * 8))
    assert ranks(board(study)) == [("secret-model-y", [1, 1]), ("secret-model-x", [2, 2])]
    page = words(tab(study, "sources/"))
    assert all(part in page for part in ("secret-model-y scores significantly higher", "(sign test, 8:0)"))


def test_a_study_of_labels_says_why_it_has_no_leaderboard(olga):
    assert Study(olga, texts(1), []).get(olga, "/leaderboard") == {
        "results": [],
        "reason": "A leaderboard needs ratings, rankings or comparisons.",
    }
