"""Importing a finished study: with the command, the API and the pages, and when it is interrupted."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.urls import reverse

from labeling.importing import finished_study
from labeling.importing.vote_steps import VoteWriter
from labeling.models import Draft, ImportBatch, Item, Rater, Vote
from scenarios.errors import Conflict
from scenarios.models import BackgroundTask, Scenario
from tests.pages import soup, text_of
from tests.tasks import ask, stored_files, upload, work, work_until_killed

# Krippendorff's four observers and twelve units: alpha is 0.743 for categories, and 0.815 for ranks.
OBSERVERS = ("123321412000", "123322412503", "033323422510", "123324412510")
SHEET = "text,A,B,C,D\n" + "\n".join(
    ",".join([f"Unit {number}", *cells])
    for number, cells in enumerate(zip(*(one.replace("0", "-") for one in OBSERVERS), strict=True))
)


def alpha(person, scenario_id):
    [found] = person.call("GET", f"/{scenario_id}/stats").json()["agreement"]
    return round(found["metrics"][found["headline"]]["value"], 3)


def stored():
    return [model.objects.count() for model in (Scenario, Item, Rater, Vote, ImportBatch)]


@pytest.mark.parametrize(("options", "expected"), [((), 0.815), (("--answers", "categories"), 0.743)])
def test_the_command_prints_the_id_and_says_what_it_took(olga, manage, write, options, expected):
    out, err = manage("import_study", write(SHEET, "Pilot.csv"), "--owner", "olga", *options)
    scenario = Scenario.objects.get()
    assert (out, scenario.name, alpha(olga, scenario.pk)) == (f"{scenario.pk}\n", "Pilot", expected)
    assert "Items: 12. Raters: 4. Votes: 41." in err
    assert "read as no vote: 7" in err
    assert ("were read as a scale" in err) == (not options)
    assert olga.call("GET", f"/{scenario.pk}/gold/waiting").json()["results"] == []


def test_awkward_names_stay_as_they_are(olga, manage, write):
    manage("import_study", write("id,text,OLGA,=b\n''=1,Hi,-x,-x\n007,Ho,none,-x"), "--owner", "olga")
    assert set(Vote.objects.values_list("unit__item__external_id", "rater__name", "value")) == {
        ("'=1", "olga", "-x"), ("'=1", "=b", "-x"), ("007", "olga", "none"), ("007", "=b", "-x"),
    }  # fmt: skip


def test_the_route_previews_and_imports(olga, ana):
    def send(person, **options):
        return person.client.post("/api/v1/scenarios/import", {"file": upload(SHEET), **options})

    assert send(ana).status_code == 403
    assert send(olga, map="votes=E").status_code == 400
    preview = send(olga, dry_run=True, map=["votes=A", "votes=B"]).json()
    assert (preview["scenario"], preview["votes"], preview["left_out"]) == (None, 20, {"missing": 4})
    assert stored() == [0] * 5
    reply = send(olga, name="Mine", answers="categories")
    assert (reply.status_code, reply.json()["name"], reply.json()["labels"]) == (201, "Mine", [*"12345"])


@pytest.mark.postgres
@pytest.mark.parametrize("error", [Conflict("Changed"), KeyboardInterrupt()])
def test_a_fault_while_the_votes_are_stored_leaves_nothing(
    olga, manage, write, monkeypatch, settings, error, django_capture_on_commit_callbacks
):
    def fail(*_arguments):
        raise error

    monkeypatch.setattr(VoteWriter, "_publish", fail)
    with django_capture_on_commit_callbacks(execute=True), pytest.raises(CommandError):
        manage("import_study", write(SHEET), "--owner", "olga")
    assert (stored(), stored_files(settings), BackgroundTask.objects.get().state) == ([0] * 5, [], "failed")


@pytest.mark.postgres
@pytest.mark.parametrize("place", ["storing", "import_votes", "store_result"])
def test_a_crash_gives_one_study(olga, monkeypatch, place):
    assert ask(olga, "POST", "/import", {"file": upload(SHEET)}).status_code == 202
    with monkeypatch.context() as patch:
        patch.setattr(finished_study, "_take_back", lambda task: False)  # A killed process cleans nothing up.
        work_until_killed(monkeypatch, finished_study, place)
    result = work().result
    assert (stored(), result["votes"], alpha(olga, result["scenario"])) == ([1, 12, 4, 41, 0], 41, 0.815)


def test_a_task_that_is_given_up_leaves_no_scenario(olga, monkeypatch):
    ask(olga, "POST", "/import", {"file": upload(SHEET)})
    with monkeypatch.context() as patch:
        patch.setattr(finished_study, "_take_back", lambda task: False)
        for _start in range(3):
            work_until_killed(monkeypatch, finished_study, "import_votes")
    assert Scenario.objects.count() == 1
    assert (work().state, Scenario.objects.count()) == ("failed", 0)


def test_the_pages_lead_from_the_home_page_to_alpha(olga, settings):
    browser = olga.browser()
    assert "/scenarios/import/" in browser.get("/").text
    page = browser.post("/scenarios/import/", {"file": upload(SHEET)}, follow=True)
    address = page.request["PATH_INFO"]
    assert "Items: 12. Raters: 4. Votes: 41." in page.text
    assert "could be codes or ratings" in page.text
    assert "unfinished import" in browser.get("/").text
    assert "file.csv" not in browser.get("/scenarios/new/").text
    assert (
        "not clear which columns"
        in browser.post(address, {"column:A": "rater", "column:B": "votes", "import": ""}).text
    )
    assert not Scenario.objects.exists()
    for _click in range(2):
        page = browser.post(address, {"name": "Pilot", "answers": "categories", "import": ""}, follow=True)
        assert page.request["PATH_INFO"] == f"/scenarios/{Scenario.objects.get(name='Pilot').pk}/evaluation/"
        assert "0.74" in page.text
    assert stored_files(settings) == []


def test_perfect_agreement_is_not_reported_with_an_interval_of_no_width(olga, manage, write):
    manage("import_study", write("A,B\nx,x\nx,x\ny,y\ny,y"), "--owner", "olga")
    page = olga.browser().get(f"/scenarios/{Scenario.objects.get().pk}/evaluation/")
    assert "was 1.000 (95% interval not estimable)" in text_of(page, "#sentence p")
    assert "so its interval could not be estimated" in text_of(page, "#sentence p")
    assert "That does not make the figure certain." in page.text
    assert "1.000 to 1.000" not in page.text


def test_the_count_of_missing_answers_names_no_code_that_the_sheet_lacks(olga, manage, write):
    _out, err = manage("import_study", write("A,B\n1,1\n2,99\n3,2"), "--owner", "olga", "--missing", "99")
    assert "Cells that stand for a missing answer, and were read as no vote: 1." in err
    assert "NA" not in err


def test_an_upload_can_be_discarded(olga, settings):
    browser = olga.browser()
    browser.post(browser.post("/scenarios/import/", {"file": upload("")})["Location"], {"discard": ""})
    assert (Draft.objects.count(), stored_files(settings)) == (0, [])


def test_the_preview_takes_missing_codes_and_an_order_and_ends_with_a_sentence(olga):
    words = dict(zip("-12345", ("99", "never", "rarely", "at times", "often", "always"), strict=True))
    rows = (line.split(",")[1:] for line in SHEET.splitlines()[1:])
    sheet = "\n".join(["A,B,C,D", *(",".join(words[cell] for cell in row) for row in rows)])
    client, file = olga.browser(), SimpleUploadedFile("coders.csv", sheet.encode())
    address = client.post(reverse("labeling:import-study"), {"file": file}).url
    fields = {"missing:99": "on", "answers": "scale", "import": ""}
    asked = client.post(address, fields)
    assert len(soup(asked).select("#order, [name='missing:99'][checked]")) == 2
    assert text_of(asked, ".faults").endswith("list them in their order.")
    page = client.post(address, fields | {"order": ", ".join([*words.values()][1:])}, follow=True)
    assert text_of(page, "#sentence p").startswith(
        "On 11 items, each rated by 2 to 4 people, Krippendorff’s α (ordinal; Krippendorff, 2011) was 0.815"
    )
    assert "(interval; Krippendorff, 2011) was 0.849" in text_of(page, "#other-level p")
    # With phases, the sentence alone would not say which votes it covers.
    Scenario.objects.get().phases.create(name="First", position=0)
    shown = soup(client.get(page.request["PATH_INFO"])).select("#sentence, #to-report")
    assert [one["id"] for one in shown] == ["to-report"]
