"""From the development sample to the labelled corpus, with stand-in models of known quality."""

import io
import re
import zipfile

import pytest

from copilot.models import Connection, HeldOutUse, Job, RunGroup, Version
from evaluation.tables.findings.sentences import provider_name_of
from labeling.models import Item, Phase
from tests.conftest import Study
from tests.evaluation.helpers import table, texts, votes, words
from tests.pages import soup
from tests.provider import answering, completion, error

TRUTH = "QRA" * 7
PHASES = [
    {"name": "Dev", "purpose": "development", "size": 9, "seed": 5},
    {"name": "Test", "purpose": "test", "size": 6, "seed": 6},
    {"name": "Rest", "purpose": "corpus"},
]


def numbers_in(asked):
    """Returns the items in a prompt. The one that it asks about comes last."""
    return [int(one) for one in re.findall(r"Text (\d+)", asked.user)]


def stand_in(asked):
    """The model "good" is always right. "poor" is always wrong, and gives no answer where R is right."""
    right = TRUTH[numbers_in(asked)[-1]]
    if asked.body["model"] == "good-1":
        return answering(answer=right)(asked)
    if right == "R":
        return completion("", "content_filter")
    return answering(answer="R", rationale="It <b>mirrors</b>.")(asked)


class Course(Study):
    def ids_in(self, phase):
        items = Item.objects.filter(phase=self.phases[phase])
        return {int(one[1:]) for one in items.values_list("external_id", flat=True)}

    def start(self, phase, **scope):
        response = self.call(self.owner, "POST", "/llm", {"phase": self.phases[phase], **scope})
        assert response.status_code == 200, response.content
        self.work()

    def results(self, query=""):
        return self.get(self.owner, f"/prompt-comparison?{query}")["results"]

    def comparison(self, query="", person=None):
        return soup(self.page(person or self.owner, f"models/comparison/?{query}"))

    def press(self, page, button):
        form = page.select_one(button).find_parent("form")
        fields = {one["name"]: one["value"] for one in form.select("input")}
        return soup(self.owner.browser().post(form["action"], fields, follow=True))

    def report(self, query="", **headers):
        path = f"/api/v1/scenarios/{self.id}/report?{query}"
        return self.owner.client.get(path, headers=headers).content.decode()


@pytest.fixture
def course(olga, add_model, provider, manage, write):
    provider.reply = stand_in
    for name in ("good", "poor"):
        add_model(name, price_in=1000, price_out=0)
    study = Course(olga, texts(len(TRUTH)) | {"phases": PHASES, "llm_assessors": ["poor", "good"]}, [])
    study.phases = dict(Phase.objects.values_list("name", "pk"))
    rest = study.ids_in("Rest")
    rows = votes(a=["." if n in rest else one for n, one in enumerate(TRUTH)])
    manage("import_votes", study.id, write(rows, "votes.json"))
    return study


def test_the_whole_course(course, olga, provider):
    assert course.comparison().select("#no-run a")
    assert course.call(olga, "POST", "/prompts", {"name": "shots", "examples": 3}).status_code == 201
    course.start("Dev", prompts=["shots", "default"])
    results = course.results()
    assert [(row["model"], row["units"], row["accuracy"]["value"]) for row in results] == [
        *[("good", 6, 1)] * 2,
        *[("poor", 6, 0)] * 2,
    ]
    assert results[0]["cost"] == pytest.approx(9 * 0.07)
    page = course.comparison()
    assert "cannot be told apart from good / shots." in words(page.select_one(".verdict"))
    assert not page.select("#start-test, #start-corpus")

    assert words(page.select_one("#choose")) == "Choose good / default"
    page = course.press(soup(olga.browser().get(page.find("a", string="good / shots")["href"])), "#choose")
    assert "This sends 6 texts to 127.0.0.1" in words(page.select_one("#step-test"))
    assert "Expected cost" in words(page.select_one("#step-corpus"))
    assert not page.select("#start-corpus")
    for button in ("#start-test", "#start-corpus"):
        course.press(page, button)
        groups = list(RunGroup.objects.values())
        assert course.press(page, button).select("[hx-trigger]")
        assert list(RunGroup.objects.values()) == groups
        course.work()
        page = course.comparison()
    assert "Accuracy 1.000 (95% interval 0.610 to 1.000) on 6 units" in words(page.select_one("#step-test"))
    assert olga.browser().get(page.select_one("#to-findings")["href"]).status_code == 200

    held_out = course.ids_in("Test") | course.ids_in("Rest")
    assert sorted(n for one in provider.asked for n in numbers_in(one) if n in held_out) == sorted(held_out)
    report = soup(olga.client.get(f"/api/v1/scenarios/{course.id}/report"))
    for sentence in (
        "A development sample of 9 items was drawn at random (seed 5).",
        "4 combinations of a model and a prompt version were tried",
        "We chose the model good-1 (good) with the prompt “shots” (version 1).",
        "Test score of good-1 (prompt “shots”) against the people’s gold: Accuracy 1.000",
        "We also collected votes from good-1 (prompt “shots”)",
        "The test sample was used once",
        "the models’ figures include the development sample",
        "labelled 6 of the 6 units",
        "Temperature: 0.",
    ):
        assert sentence in words(report)
    assert "is optimistic" not in words(report)
    assert "not finished" not in words(report)
    in_full = report.find("h3", string="The chosen prompt").find_next("pre").text
    assert [int(one) for one in re.findall(r"Text (\d+)", in_full)] == numbers_in(provider.asked[-1])[:-1]
    assert table(report, "draw")["Test"] == ["Test sample", "6", "6"]


def test_the_report_counts_every_use_of_the_test_sample_and_its_growth(course, olga):
    course.start("Test", models=["good"])
    course.change(config={"copilot": {"prompt": "Judge {context}"}})
    assert course.call(olga, "PATCH", f"/phases/{course.phases['Test']}", {"size": 8}).status_code == 200
    course.start("Test", models=["good"])
    course.call(olga, "POST", "/items", {"items": [{"id": "late", "content": "Late"}]})
    HeldOutUse.objects.create(scenario_id=course.id, model="poor", prompt="deleted", number=None)
    report = course.report("format=md")
    for sentence in (
        "used 3 times",
        "prompts: 2, versions: 2, trials: 1",
        "is optimistic",
        "first draw had 6",
        "1 item was imported",
    ):
        assert sentence in report
    assert "Verwendungen der Teststichprobe" in course.report("format=tex", accept_language="de")
    assert course.comparison(f"phase={course.phases['Test']}").select("#optimistic")


def test_an_earlier_version_keeps_its_failures_and_shows_its_mistakes(course, olga):
    course.start("Dev", models=["poor"])
    failed = Job.objects.filter(has_failed=True).count()
    course.change(config={"copilot": {"prompt": "Judge {context}"}})
    course.start("Dev", models=["good"])
    earlier = course.results()[1]
    assert (earlier["current"], earlier["units"], earlier["failed"]) == (False, 9, failed)
    assert failed == sum(TRUTH[n] == "R" for n in course.ids_in("Dev")) > 0
    assert len(course.results("versions=current")) == 1
    page = course.comparison()
    assert "can be told apart from each" in words(page.select_one(".verdict"))
    page = soup(olga.browser().get(page.select("#prompts tbody a")[1]["href"]))
    assert (len(page.select(".case")), page.select("#choose, #tuning")) == (9, [])
    assert "It <b>mirrors</b>." in words(page)
    link = page.find("a", string="Reflection → No usable answer")
    assert len(soup(olga.browser().get(link["href"])).select(".case")) == failed


def test_a_manager_sees_no_answer_on_a_unit_that_they_still_have_to_rate(course, olga, ana):
    course.start("Test", models=["poor"])
    course.join(ana, manager_role="viewer", evaluation_role="assessor")
    for row in course.get(olga, "/gold/waiting")["results"]:
        course.submit(olga, "evaluation/gold/waiting/", skip=row["id"])
    first = min(course.ids_in("Test"))
    course.label(ana, TRUTH[first], first)
    link = course.comparison(f"phase={course.phases['Test']}", ana).select_one("#prompts tbody a")["href"]
    own, whole = (soup(one.browser().get(link)) for one in (ana, olga))
    assert [words(one.h3) for one in own.select(".case")] == [f"i{first}"]
    assert (len(own.select("#own-work, #tuning")), len(whole.select(".case"))) == (2, 6)


@pytest.mark.exhaustive
def test_a_page_that_is_out_of_date_or_a_stopped_run_starts_nothing(course, olga, provider):
    page = soup(course.submit(olga, "models/comparison/choose/", prompt="default", model="good"))
    course.submit(olga, "models/comparison/choose/", prompt="default", model="poor")
    assert "Nothing was started" in words(course.press(page, "#start-test"))
    assert not Job.objects.exists()
    page, provider.reply = course.comparison(), lambda asked: error(401)
    course.press(page, "#start-test")
    course.work()
    assert "Resume" in words(course.press(page, "#start-test").select_one("#step-test"))


def test_a_plain_study_shows_nothing_of_it(study, olga):
    assert "comparison" not in study.page(olga, "models/").text
    study.call(olga, "POST", "/prompts", {"name": "short"})
    assert "models/comparison/" in study.page(olga, "models/").text


def test_the_cheapest_row_says_how_far_it_is_behind_and_a_paper_gets_the_models_id(course, provider):
    Connection.objects.filter(name="poor").update(price_in=1)
    missed = min(course.ids_in("Dev"))

    def nearly_right(asked):
        [number] = numbers_in(asked)
        is_wrong = number == missed and asked.body["model"] == "poor-1"
        return answering(
            answer=next(one for one in "QR" if one != TRUTH[number]) if is_wrong else TRUTH[number]
        )(asked)

    provider.reply = nearly_right
    course.start("Dev")
    assert words(course.comparison().select_one("#gap")).startswith("It is behind the best by 0.111 (95%")
    assert provider_name_of(Version.objects.get(name="poor").rater) == "poor-1"


def test_the_comparison_gives_the_providers_model_ids(course):
    course.start("Dev")
    note = "Model ids at the provider: good = good-1; poor = poor-1."
    assert note in words(course.comparison())
    assert note in words(soup(course.owner.client.get(f"/api/v1/scenarios/{course.id}/report")))
    assert "poor-1" in course.page(course.owner, "models/comparison/?download=prompts.tex").text


def test_the_dataset_card_gives_the_model_id_of_each_models_column(course):
    def description(query):
        data = course.call(course.owner, "GET", f"/export?format=dataset&{query}").getvalue()
        card = zipfile.ZipFile(io.BytesIO(data)).read("README.md").decode()
        return card.partition("Loading the dataset")[0]

    course.start("Dev")
    assert "| vote.good | good-1 |\n| vote.poor | poor-1 |" in description("raters=all")
    assert "good-1" not in description("raters=human")
    assert "good-1" not in description("raters=all&columns=item_id,gold")
