"""The shapes in which coders' sheets come all give the same raters and votes."""

import pytest

from scenarios.errors import InvalidInput
from tests.labeling.importing.readers.test_studies import read, table

NAMES = ["Anna", "Ben", "Cem"]
CODES = [[1, 1, 1], [2, 2, 3], [3, "", 3], [1, 2, 1], [2, 2, 2], [3, 3, 3], [1, 1, ""], [2, 1, 2]]
NUMBERED = [[number, *row] for number, row in enumerate(CODES, start=1)]
SHEETS = {
    "a running number": [["Essay", *NAMES], *NUMBERED],
    "numbers that repeat": [["Subject", *NAMES], *([max(2, n), *row] for n, *row in NUMBERED)],
    "no header": CODES,
    "numbered coders": [[1, 2, 3], *CODES],
    "notes": [[*NAMES, "Remark"], [*CODES[0], "a hard one"], *CODES[1:]],
    "totals": [["Item", *NAMES], *NUMBERED, [], ["Total", 15, 12, 15], ["Mean:", 1.88, 1.71, 2.14]],
    "a row for each coder": [["Coder", *"abcdefgh"], *zip(NAMES, *CODES, strict=True)],
}


def answers(study):
    [votes] = study.votes.values()
    raters = sorted(study.votes_by_rater)
    return [["".join(votes.get((item, rater), "")) for rater in raters] for item in study.found.items]


EXPECTED = [[*map(str, row)] for row in CODES]


@pytest.mark.parametrize("shape", SHEETS)
def test_each_shape_gives_the_same_votes(shape):
    assert answers(read(table(*SHEETS[shape]))) == EXPECTED


def test_a_column_of_units_is_no_rater_wherever_it_stands():
    sheet = table([*NAMES, "Unit"], *([*row, number] for number, *row in NUMBERED[:5]))
    assert answers(read(sheet)) == EXPECTED[:5]


def test_raters_on_a_fine_scale_need_share_no_score():
    study = read(table(["Anna", "Ben"], [12, 15], [80, 71], [45, 52], [63, 60]), answers="scale")
    assert study.votes_by_rater == {"Anna": 4, "Ben": 4}
    with pytest.raises(InvalidInput, match="which columns"):
        read(table(["year", "pages"], [2012, 15], [1980, 71], [1980, 52]))


def test_a_chosen_header_row_is_not_read_as_answers():
    assert answers(read(table([3, 2, 1], *CODES), header_row=1)) == [row[::-1] for row in EXPECTED]


@pytest.mark.parametrize(
    "rows",
    [
        [["good", "good"], ["poor", "good"], ["average", "great"]],
        [["sum", 1, 1], ["mean", 7, 8], ["cat", 1, 2]],
        [["cat", 1, 2], ["dog", 2, 2], ["total", 2, 1]],
    ],
)
def test_an_item_or_an_answer_may_be_named_like_a_summary(rows):
    study = read(table(["text", "Coder 1", "Coder 2"][-len(rows[0]) :], *rows))
    assert study.votes_by_rater.total() == 6


def test_a_code_for_a_missing_answer_counts_until_it_is_marked():
    sheet = table(NAMES, *([cell or "99.0" for cell in row] for row in CODES))
    unmarked, marked = read(sheet), read(sheet, missing="98, 99")
    assert unmarked.votes_by_rater.total() == 24
    assert any("count as votes: 99" in warning for warning in unmarked.warnings)
    assert (answers(marked), marked.left_out["missing"]) == (EXPECTED, 2)
    assert not any("99" in warning for warning in marked.warnings)


@pytest.mark.parametrize("points", [(-1, 0, 1), (1, 7, 9), (40, 88, 99)])
def test_the_end_of_a_scale_is_not_taken_for_a_missing_answer(points):
    assert not read(table(["Coder 1", "Coder 2"], *zip(points, points, strict=True))).likely_missing


def test_words_become_a_scale_in_the_order_given():
    words = {1: "Low", 2: "so, so", 3: "high", "": "NA"}
    sheet = table(NAMES, *([words[cell] for cell in row] for row in CODES))
    study = read(sheet, order="low; so, so; high")
    assert answers(study) == EXPECTED
    assert study.config["scale"]["labels"] == {"1": "low", "2": "so, so", "3": "high"}
    for order, cause in [("", "list them in"), ("low; high", "lacks these answers"), ("low;Low", "twice")]:
        with pytest.raises(InvalidInput, match=cause):
            read(sheet, answers="scale", order=order)


def test_a_coder_whose_initials_name_a_summary_keeps_their_votes():
    rows = [[coder, n, "yes", time + n] for coder, time in (("MK", 10), ("SD", 20)) for n in (1, 2, 3)]
    study = read(table(["coder", "item", "label", "seconds"], *rows))
    assert study.votes_by_rater == {"MK": 3, "SD": 3}


@pytest.mark.parametrize(
    ("header", "codes"), [(["A", "B"], "AB"), (["", "A", "B"], "AB"), (["", 1, 2], "12"), (["", 0, 1], "01")]
)
def test_coders_may_be_numbered_or_lettered_like_their_answers(header, codes):
    rows = [[f"t{n}", codes[n % 2], codes[n % 2]][-len(header) :] for n in range(6)]
    assert read(table(header, *rows)).votes_by_rater == dict.fromkeys(codes, 6)
