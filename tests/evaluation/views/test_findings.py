"""The Findings page, its downloads, and its section of the report."""

import csv
import io
import json
import zipfile
from xml.etree import ElementTree

import pytest
from django.template.defaultfilters import floatformat

from labeling.importing.votes import import_votes
from labeling.metadata.changes import change_item
from labeling.metadata.values import Update
from labeling.models import Phase
from scenarios.access import authorise
from scenarios.models import Scenario
from tests.evaluation.helpers import follow, tab, table, texts, votes, words
from tests.pages import soup

ITEMS, SAMPLE = 120, 48
AWKWARD = "=SUM(A1) <b>&"
# A quarter of the items are reflections, and all of them are in the first group.
PEOPLE = "RQAQRQQQ" * (ITEMS // 8)
# The model also takes advice for a reflection.
MODEL = PEOPLE.replace("A", "R")
METADATA = [{"kind": "good" if n % 2 == 0 else AWKWARD, "serial": n, "same": "x"} for n in range(ITEMS)]


def store(study, rows):
    import_votes(Scenario.objects.get(pk=study.id), json.dumps(rows).encode(), mapping={}, warnings=set())


@pytest.fixture
def drawn(make_study):
    phases = [
        {"name": "Test", "purpose": "test", "size": SAMPLE, "seed": 1},
        {"name": "Rest", "purpose": "corpus"},
    ]
    return make_study(**texts(ITEMS, metadata=METADATA), phases=phases)


def sample_of(study):
    return Phase.objects.get(scenario=study.id, purpose="test")


def label_the_sample(study, **models):
    ids = set(sample_of(study).items.values_list("external_id", flat=True))
    store(study, [row for row in votes(cleo=PEOPLE) if row["item_id"] in ids] + votes(**models))


def percent(value):
    return floatformat(100 * value, 1)


def cell(figure, unit=" %"):
    return f"{percent(figure['value'])}{unit} {percent(figure['ci'][0])} to {percent(figure['ci'][1])}"


def download(study, query):
    return study.page(study.owner, f"evaluation/findings/?{query}").content


def test_the_chart_and_the_sentences_have_the_figures_of_the_api(drawn):
    assert "waits for people to finish the first item" in words(
        tab(drawn, "findings/").select_one("#no-findings")
    )
    label_the_sample(drawn, gpt=MODEL)
    reply = drawn.get(drawn.owner, "/estimates?by=kind")
    [result] = [one for one in reply["results"] if one["label"] == "R" and not one["group"]]
    page = tab(drawn, "findings/?raters=llm")
    assert table(page, "findings")["Reflection"] == [
        cell(result["people"]),
        "37.5 %",
        cell(result["corrected"]),
    ]
    assert len(page.select("#findings tbody tr:first-child g")) == 3
    assert "The model underestimates “Advice”: it says 0.0 %" in words(page.select_one(".verdict"))
    page = tab(drawn, "findings/?about=label/R")
    passage = words(page.select_one("#passage"))
    assert f"“Reflection” is {percent(result['corrected']['value'])} %" in passage
    assert "random sample of 48 from 120 items" in passage and "Angelopoulos et al., 2023" in passage
    assert f"as precise as {result['worth']:.1f} times the sample" in words(page.select_one("#worth"))
    assert [words(one) for one in page.select(".findings-filters .choices")] == [
        "Compare by Whole corpus kind"
    ]

    page = follow(drawn, page.find("a", string="kind"))
    [difference] = [one for one in reply["differences"] if one["label"] == "R"]
    shown = table(page, "differences")["Reflection higher in “good”"]
    assert shown[2] == cell(difference["corrected"], "").replace("-", "−")
    assert "not adjusted for the number of labels" in words(page.select_one("#differences"))
    assert f"more frequent in “good” than in “{AWKWARD}”" in words(page.select_one(".verdict"))
    assert len(table(page, "groups")) == 6
    passage = words(tab(drawn, "findings/?by=kind&about=label/A").select_one("#passage"))
    assert "By kind, the estimated share of “Advice”" in passage and "Newcombe (1998)" in passage


def test_the_downloads_and_the_report_have_the_same_findings(drawn, manage, tmp_path):
    label_the_sample(drawn, gpt=MODEL)
    reply = drawn.get(drawn.owner, "/estimates?by=kind")
    rows = list(
        csv.DictReader(io.StringIO(download(drawn, "by=kind&download=findings.csv").decode("utf-8-sig")))
    )
    expected = [one["corrected"]["ci"][1] for one in reply["results"] + reply["differences"]]
    assert [float(row["corrected_high"]) for row in rows] == expected
    assert (rows[-1]["group"], rows[-1]["minus_group"]) == (f"'{AWKWARD}", "good")
    chart = ElementTree.fromstring(download(drawn, "by=kind&download=groups.svg"))
    # Three marks in each of six rows, and three in the legend.
    assert len(chart.findall("{*}path")) == 21

    passage = words(tab(drawn, "findings/?by=kind").select_one("#passage"))
    manage("report", drawn.id, "--by", "kind", "--output", tmp_path / "report.zip")
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        html, markdown, latex = (
            archive.read(name).decode() for name in ("report.html", "report.md", "tables/differences.tex")
        )
        assert "charts/findings.svg" in archive.namelist()
    assert all(work in html for work in ("arXiv:2311.01453", "Wilson, E. B.", "Newcombe, R. G."))
    assert "<b>&" not in html
    assert all(
        passage.partition("People labelled")[2] in text
        for text in (html.replace("&amp;", "&"), markdown.replace("\\", ""), latex.replace("\\", ""))
    )


def test_a_useless_model_is_worth_nothing_and_several_must_be_chosen_from(drawn):
    label_the_sample(drawn, gpt=MODEL, useless_gpt="Q" * ITEMS)
    page = tab(drawn, "findings/?model=gone&by=gone")
    assert len(page.select(".notice.warning")) == 2
    assert page.select_one("#choose-a-model") and not page.select_one("#worth")
    page = follow(drawn, page.find("a", string="useless_gpt"))
    assert "the model was worth nothing" in words(page.select_one("#worth"))


def test_one_button_draws_the_planned_sample_once_and_reopens_it(drawn, sam):
    label_the_sample(drawn)
    drawn.call(drawn.owner, "PATCH", f"/phases/{sample_of(drawn).pk}", {"state": "closed"})
    page = tab(drawn, "findings/?half_width=0.1")
    assert [words(one) for one in page.select("#findings thead th")] == ["Label", "People"]
    size = drawn.get(drawn.owner, "/estimates?half_width=0.1")["plan"]["items"]
    assert words(page.select_one("#grow")) == f"Reopen and draw {size - SAMPLE} more items"
    assert f"With 2 people on each item, it costs about {2 * (size - SAMPLE)} decisions" in words(page)
    drawn.join(sam, manager_role="viewer", evaluation_role="none")
    assert not soup(drawn.page(sam, "evaluation/findings/?half_width=0.1")).select("#more form")
    assert "too small for that" in words(tab(drawn, "findings/?half_width=0.01").select_one("#needs"))

    form = page.select_one("#more form")
    for _click in range(2):
        fields = {one["name"]: one["value"] for one in form.select("input")}
        page = soup(drawn.owner.browser().post(form["action"], fields, follow=True))
    assert (sample_of(drawn).items.count(), sample_of(drawn).state) == (size, "open")
    assert page.select_one("#caveat-unfinished") and not page.select_one("#grow")


def test_late_items_get_their_share_with_one_button(drawn):
    label_the_sample(drawn)
    late = [{"id": f"late{n}", "content": f"Late {n}"} for n in range(10)]
    assert drawn.call(drawn.owner, "POST", "/items", {"items": late}).status_code < 300
    form = tab(drawn, "findings/").select_one("#caveat-late_items form")
    page = soup(drawn.owner.browser().post(form["action"], follow=True))
    assert sample_of(drawn).items.count() == SAMPLE + 4
    assert not page.select_one("#caveat-late_items")


def test_a_partly_labelled_study_is_asked_and_a_finished_one_is_not(make_study):
    study = make_study(**texts(ITEMS, metadata=METADATA))
    store(study, votes(cleo=PEOPLE[:SAMPLE], dan=PEOPLE[:SAMPLE], gpt=MODEL))
    offer = tab(study, "findings/")
    assert "not drawn at random" in words(offer.select_one("#no-findings")) and not offer.select(".exhibit")
    assert b"## Findings" not in study.call(study.owner, "GET", "/report?format=md").content
    page = follow(study, offer.find("a", string="kind"))
    assert page.select_one("#differences") and page.select_one("#caveat-not_random")
    assert "which we treated as a random sample" in words(page.select_one("#passage"))
    assert "did not draw" in words(page.select_one("#more")) and not page.select("#more form")
    assert b"not drawn at random" in download(study, "sample=voted&download=findings.tex")

    store(study, votes(cleo="." * SAMPLE + PEOPLE[SAMPLE:]))
    page = tab(study, "findings/")
    assert [value[:6] for [value] in table(page, "findings").values()] == ["62.5 %", "25.0 %", "12.5 %"]
    assert not page.select("#caveats, #worth, #more, #choose-a-model")
    assert "PPI" not in words(page.select_one("#passage"))


def test_a_poll_computes_nothing_until_something_has_changed(drawn):
    label_the_sample(drawn)
    poll = tab(drawn, "findings/?by=kind").select_one("[hx-headers]")
    client, headers = drawn.owner.browser(), json.loads(poll["hx-headers"])
    assert client.get(poll["hx-get"], headers=headers).status_code == 204
    change_item(authorise(drawn.owner.user, drawn.id, None), drawn.items[0], Update({"kind": "new"}))
    assert "Reflection · new" in client.get(poll["hx-get"], headers=headers).text


def test_a_provisional_figure_says_why_and_is_not_reported(drawn):
    ids = set(sample_of(drawn).items.values_list("external_id", flat=True))
    store(drawn, [row for row in votes(cleo=PEOPLE, gpt=MODEL) if row["item_id"] in ids])
    page = tab(drawn, "findings/?by=kind")
    assert all(cells[2] == cells[0] for cells in table(page, "groups").values())
    assert "provisional" in words(page.select_one("#caveat-model_unfinished"))
    assert "Let the model label the corpus" in words(page.select_one("#worth"))
    assert "PPI" not in words(page.select_one("#passage"))
    follow(drawn, page.select_one("#caveat-model_unfinished a"))


def test_a_comparison_plans_for_the_groups_and_the_export_offers_the_models_labels(drawn):
    label_the_sample(drawn, gpt=MODEL)

    def size(query):
        return int(
            words(tab(drawn, f"findings/?half_width=0.14&{query}").select_one("#needs strong")).split()[0]
        )

    assert "already large enough" in words(tab(drawn, "findings/?half_width=0.14").select_one("#needs"))
    assert SAMPLE < size("by=kind") <= ITEMS
    page = tab(drawn, "export/")
    assert not follow(drawn, page.select_one("#without-models a")).select("#without-models")
    assert "Rest" not in table(tab(drawn), "phases")


def test_the_plan_says_that_differences_are_wider_and_why_an_interval_remains(drawn):
    label_the_sample(drawn, gpt=MODEL)
    whole, by_kind = (
        words(tab(drawn, f"findings/?half_width=0.01&{query}").select_one("#more"))
        for query in ("", "by=kind")
    )
    assert "differences between groups are wider" in by_kind and "differences" not in whole
    assert "for the population that your corpus comes from" in whole


def test_the_report_says_how_the_votes_of_several_people_are_combined(drawn):
    def report():
        return drawn.call(drawn.owner, "GET", "/report?format=md").content.decode()

    label_the_sample(drawn, gpt=MODEL)
    assert "the mean of its votes" not in report()
    store(drawn, votes(dan=PEOPLE))
    sentence = "adjudicated answer if it had one, and otherwise the mean of its votes"
    assert sentence in report() and "from the gold set can differ" in report()
    assert sentence in words(tab(drawn, "findings/"))
