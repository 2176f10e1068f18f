import pytest

from tests import studies
from tests.conftest import Study
from tests.evaluation.helpers import follow, tab, table, texts, votes, words
from tests.of_each_type import CASES, vote


@pytest.fixture
def mixed(imported):
    rows = votes(lambda n: {"time_ms": 1000 * n**2, "note": f"note {n}"}, ana="QQRA", ben="QRRQ", gpt="QQRA")
    return imported(texts(4), rows)


def test_it_opens_on_people_and_the_peoples_alpha_stays_in_sight(mixed):
    alphas = {
        kinds: f"{mixed.agreement(f'?raters={kinds}')['metrics']['alpha_nominal']['value']:.3f}"
        for kinds in ("all", "human")
    }
    assert alphas["all"] > alphas["human"]
    page = tab(mixed)
    assert words(page.select_one(".headline")) == alphas["human"]
    assert words(page.select_one("#headline h2")) == "Agreement among people"
    page = follow(mixed, page.find("a", string="People and models"))
    assert words(page.select_one(".headline")) == alphas["all"]
    assert words(page.select_one("#headline h2")) == "Agreement among people and models"
    by_models = follow(mixed, page.select_one(".lens").find("a", string="Models"))
    assert "No overlap" in words(by_models.select_one("#headline"))
    for link in by_models.select(".topics a"):
        other = follow(mixed, link)
        assert alphas["human"] in words(other.select_one("#peoples-alpha"))
        if link.string in ("Raters", "Findings"):
            # The rater filter does not apply there, but is kept for the next page.
            assert not other.find("a", string="Models", id=True)
            other = follow(mixed, other.find("a", string="Answers"))
        assert words(other.select_one(".lens [aria-current]")) == "Models"


def test_progress_has_the_median_time_of_everyone_whatever_the_filter(mixed):
    assert table(tab(mixed, "?raters=llm"), "progress") == {
        "ana": ["4 of 4", "4.0 s"],
        "ben": ["4 of 4", "4.0 s"],
        "gpt (LLM)": ["4 of 4", "–"],
        "All people": ["8 of 8", "4.0 s"],
        "All models": ["4 of 4", "–"],
    }


def test_the_heatmap_leads_to_the_confusion_matrix_and_that_to_the_units(mixed):
    page = tab(mixed, "?raters=all")
    # Ana and Ben agree on 2 of 4 units. The agreement expected by chance is 6 / 16.
    assert table(page, "pairs")["ana"] == ["", "0.20*", "1.00*"]
    pair = follow(mixed, page.select_one("#pairs td a"))
    assert table(pair, "confusion") == {
        "Question": ["1", "1", ""],
        "Reflection": ["", "1", ""],
        "Advice": ["1", "", ""],
    }
    units = follow(mixed, pair.select("#confusion td a")[-1])
    assert words(units.select_one("h2:not(dialog h2)")) == "ana chose “Advice”, and ben chose “Question”"
    [case] = units.select(".case")
    assert words(case) == (
        "i3 Text 3 Advice 1 person, 1 model ana, gpt (LLM) ana: note 3 Question ben ben: note 3 "
        "Add as example"
    )


def test_the_three_colours_need_twenty_shared_units(imported):
    rows = votes(a="QR" * 10, b="QR" * 10, c="RQ" + "QR" * 9, d="QQ" * 4 + "QR" * 5 + "RR", e="QR" * 9 + "Q")
    cells = tab(imported(texts(20), rows)).select("#pairs tbody tr")[0].select("td")[1:]
    assert [(words(cell), *cell["class"]) for cell in cells] == [
        ("1.00", "good"),
        ("0.80", "fair"),
        ("0.50", "poor"),
        ("1.00*", "thin"),
    ]


def test_a_crowd_shows_its_busiest_raters(imported):
    rows = votes(**{f"r{n:02}": "QR" if n else "Q" for n in range(41)})
    page = tab(imported(texts(2), rows))
    assert list(table(page, "pairs")) == [f"r{n:02}" for n in range(1, 41)]
    assert "the 40 raters with the most votes are shown, out of 41" in words(page.select_one("#pairs"))
    assert "share a unit: 820. Shown here: 780." in words(page.select_one("#pairs"))


def test_answers_by_rater_and_the_confusions_behind_them(mixed):
    page = tab(mixed, "answers/?raters=human")
    assert table(page, "distribution-by-rater")["Reflection"] == ["25", "50", "38"]
    assert table(page, "confused") == {
        "Question / Reflection": ["1", "50.0 %"],
        "Question / Advice": ["1", "50.0 %"],
    }
    disputes = follow(mixed, page.select_one("#confused tbody a"))
    assert [words(title) for title in disputes.select(".case h3")] == ["i1"]


@pytest.mark.parametrize(("labels", "first"), [(3, "distribution"), (40, "confused")])
def test_with_many_labels_the_confusions_come_first(imported, labels, first):
    ids = [f"L{number}" for number in range(labels)]
    document = texts(labels, config={"labels": [{"id": id_} for id_ in ids]})
    page = tab(imported(document, votes(ana=ids, ben=ids[::-1])), "answers/")
    assert page.select_one("#distribution, #confused")["id"] == first


def test_a_long_scale_comes_in_ranges_with_its_means(imported):
    document = texts(3, "rating", {"scale": {"min": 0, "max": 100}, "dimensions": ["score"]})
    study = imported(document, votes(ana=[0, 9, 100], ben=[10, 9, 90]))
    page = tab(study, "answers/")
    counts = {name: cells[0] for name, cells in table(page, "distribution").items() if cells[0] != "0"}
    assert counts == {"0 to 9": "3", "10 to 19": "1", "90 to 100": "2"}
    assert [cells[0] for cells in table(page, "mean-by-rater").values()] == ["36.33"] * 3
    pair = follow(study, tab(study).select_one("#pairs td a"))
    assert [
        words(title) for title in follow(study, pair.select("#confusion td a")[-1]).select(".case h3")
    ] == ["i2"]


def test_disputes_come_widest_first(imported):
    study = imported(texts(4, "rating", {"dimensions": ["score"]}), votes(ana="1213", ben="2253"))
    assert [words(title) for title in tab(study, "disputes/").select(".case h3")] == ["i2", "i0"]


def test_a_disputed_span_stands_in_its_context_with_flags_and_lone_notes(study, ana, ben, sam):
    study.join(sam, evaluation_role="assessor")
    for person, labels in ((ana, "QQQR"), (ben, "QQQA"), (sam, "QQQ")):
        study.label(person, labels)
    study.put(sam, study.units()[3], note="unsure")
    [case] = tab(study, "disputes/").select(".case")
    assert words(case.mark) == "So the move set it off."
    assert "Since the move in March." in words(case)
    assert "The street is loud." not in words(case)
    assert words(case.select(".sides li")[-1]) == "Note only sam sam: unsure"


@pytest.mark.postgres
def test_conversations_have_their_alpha_flags_blocks_and_transitions(study, ana, ben):
    study.label(ana, ["Q", "Q", "R", "R", "FLAG", "A"])
    study.label(ben, "QRRRRA")
    study.label(ana, "AAA", item=1)
    study.label(ben, "AAA", item=1)
    page = tab(study, "conversations/")
    assert table(page, "sequence") == {"ana": ["5", "4"], "ben": ["6", "4"]}
    bars = page.select("#sequence tbody tr")[1].select("rect")
    assert [(words(bar), bar["x"]) for bar in bars[1:3]] == [
        ("Reflection (2)", "16.667%"),
        ("Reflection (2)", "50.000%"),
    ]
    assert table(page, "transitions") == {
        "Question": ["", "2", ""],
        "Reflection": ["", "2", "2"],
        "Advice": ["", "", "2"],
    }
    # Of the ten votes (3 Q, 5 R, 2 A), two are in a pair that disagrees: 1 - 9 * 2 / (100 - 38).
    assert table(page, "alpha-by-conversation") == {
        "Sleep (import-id-1)": ["0.710", "5"],
        "import-id-2": ["–", "3"],
    }
    assert table(page, "flags") == {"Sleep (import-id-1)": ["1"]}
    assert page.select_one("#flags tbody a")["href"] == f"/scenarios/{study.id}/flags/"
    assert table(tab(study, f"conversations/?item={study.items[1]}"), "sequence")["ana"] == ["3", "2"]


@pytest.mark.parametrize("voters", [*(pytest.param(n, marks=pytest.mark.exhaustive) for n in (0, 1)), 2])
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_every_page_and_download_works_for_every_type(case, voters, olga, ana, ben):
    study, (a, b) = Study(olga, case.document, [ana, ben]), case.answers
    for person, answers in [(ana, (a, a, b)), (ben, (a, b, b))][:voters]:
        for item, answer in enumerate(answers):
            vote(study, person, answer, item)
    pages = [follow(study, link) for link in tab(study).select(".topics a")]
    for cell in pages[0].select("#pairs td a")[:1]:
        pages.append(pair := follow(study, cell))
        pages.append(follow(study, pair.select_one("#confusion td a")))
        assert pages[-1].select(".case")
    assert not [page.title for page in pages if "nan" in words(page).split()]
    assert bool(pages[2].select(".case")) == (voters == 2)
    assert study.call(olga, "GET", "/report?format=zip&raters=all").status_code == 200


def test_polling_answers_with_nothing_until_something_changes(study, olga, ana, make_study):
    def stamp():
        return tab(study).select_one("[hx-headers]")["hx-headers"].split('"')[3]

    def poll(known):
        return (
            olga.browser().get(f"/scenarios/{study.id}/evaluation/", headers={"X-Stamp": known}).status_code
        )

    unit = study.units()[0]
    for change in (
        lambda: study.put(ana, unit, value="Q"),
        lambda: study.put(ana, unit, value=None),
        lambda: study.call(olga, "POST", f"/units/{unit}/split", {"offset": 3}),
        lambda: study.call(olga, "DELETE", f"/items/{study.items[1]}"),
        lambda: study.change(config={"labels": studies.LABELS[:2]}),
    ):
        known = stamp()
        make_study().label(ana, "Q")
        assert poll(known) == 204
        change()
        assert poll(known) == 200


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("?raters=robots", 400),
        ("?dimension=gone", 200),
        ("?download=nothing.svg", 404),
        ("pair/", 404),
        ("pair/?a=1&b=99999999999999999999999", 400),
        ("disputes/?x=gone&item=987654&page=last", 200),
        ("conversations/", 404),
    ],
)
def test_an_odd_address_gets_an_answer(mixed, olga, path, status):
    assert mixed.page(olga, f"evaluation/{path}").status_code == status


def test_the_export_takes_the_pages_filters_and_shows_a_refusal_in_its_form(imported, olga, monkeypatch):
    monkeypatch.setattr("evaluation.exports.workbook.ROWS_IN_A_SHEET", 1)
    study = imported(texts(1), votes(ana="Q", gpt="R"))
    export = study.page(olga, "evaluation/export/?raters=llm&table=votes&format=jsonl").getvalue()
    assert (b'"gpt"' in export, b'"ana"' in export) == (True, False)
    assert "too many rows" in words(tab(study, "export/?table=votes&format=xlsx").select_one("#export-form"))


def test_sets_are_confused_in_the_labels_in_which_they_differ(imported):
    given = {"ana": ["QA", "Q", "QR"], "ben": ["RA", "R", "Q"]}
    rows = [
        {"item_id": f"i{n}", "rater": rater, "value": label}
        for rater, sets in given.items()
        for n, labels in enumerate(sets)
        for label in labels
    ]
    page = tab(imported(texts(3, config={"labels": studies.LABELS, "mode": "multi"}), rows), "answers/")
    assert table(page, "confused") == {
        "Question / Reflection": ["2", "66.7 %"],
        "Reflection / no other label": ["1", "33.3 %"],
    }
