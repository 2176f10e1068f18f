"""Checks that every page is accessible, fits a phone's screen and logs no errors.

The pages are opened in German, because its words are longer.
"""

import json
import re

import pytest

from tests import studies
from tests.browser.tour import Tour
from tests.crowd import COMPLETION_URL
from tests.generation import PROMPT, generating
from tests.identity_provider import IdentityProvider
from tests.labeling.crowd import ways
from tests.labeling.training.studies import MAIN, TRAINING, texts
from tests.site import Site
from tests.url_table import URLS

# These URLs return a part of a page, or something other than HTML.
NOT_PAGES = re.compile(
    r"^\^?api/|^healthz|\.js$|/(sso/callback|run|usage|trial|rows|progress|losses|status|download|options|codebook/export)/$"
)
# Only these admin pages are required, because the others need an existing database row.
ADMIN_PAGES = re.compile(r"^admin/((?!password)\w+/\w+/)?$")
SPLIT = {"label": "Q", "new_labels": [{"label": "Offene Frage"}], "reason": "Zu breit"}
BY_TYPE = ("label/continue/", "settings/", "codebook/", "evaluation/answers/", "evaluation/adjudicate/")


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    """Starts a separate site, so that the scenarios of other tests do not lengthen the tour."""
    site = Site(tmp_path_factory.mktemp("tour"))
    site.add_accounts("ana", researchers=["olga"], admins=["root"])
    site.env["LLARS_OWN_MODEL_HOSTS"] = site.url
    # The name is taken, so the link on the sign-in page leads to the page that asks for another.
    provider = IdentityProvider()
    provider.person["preferred_username"] = "ana"
    site.env |= provider.variables
    site.start("--demo")
    yield site
    site.kill()
    provider.stop()
    assert "Traceback" not in site.log.read_text()


@pytest.fixture
def tour(site, new_page):
    return Tour(new_page(locale="de"), site)


def visit_the_demo(tour):
    tour.visit(tour.site.demo_link())
    [(with_findings,)] = tour.site.sql(
        "SELECT id FROM scenarios_scenario WHERE name LIKE '%counselling study%'"
    )
    tour.visit(f"/scenarios/{with_findings}/evaluation/findings/?by=counsellor")
    tour.follow_links(f"/scenarios/{with_findings}/models/comparison/")
    [(with_training,)] = tour.site.sql("SELECT id FROM scenarios_scenario WHERE name LIKE 'Demo: Training%'")
    tour.visit(f"/scenarios/{with_training}/evaluation/raters/")
    others = f"SELECT type, id FROM scenarios_scenario WHERE id > {with_training}"
    demo = dict(tour.site.sql(others))
    tour.follow_links(workspace := f"/scenarios/{demo.pop('conversation_labeling')}/")
    tour.visit(f"{workspace}codebook/")
    label = tour.page.locator("#tree [data-kind=label]").first.evaluate("(link) => link.search")
    tour.visit(f"{workspace}codebook/{label}")
    tour.visit(f"{workspace}codebook/delete/{label}")
    for scenario_id in demo.values():
        for path in BY_TYPE:
            tour.visit(f"/scenarios/{scenario_id}/{path}")
    tour.visit(f"/scenarios/{demo['comparison']}/evaluation/sources/")
    tour.visit(f"/scenarios/{demo['comparison']}/evaluation/judges/")
    tour.visit(f"/scenarios/{demo['labeling']}/evaluation/truth/")
    tour.follow_links("/accounts/me/", within="/accounts/")


def visit_a_study_with_consent(tour):
    questions = [{"type": "choice", "text": "Sprache", "options": ["Deutsch", "Andere"]}]
    more = {
        "consent": "Wir speichern Ihre Antworten.",
        "questions": questions,
        "members": [{"username": "olga"}],
    }
    number = tour.site.call("olga", "POST", "", studies.document() | more)["id"]
    study = f"/scenarios/{number}/"
    tour.sign_in("olga")
    tour.visit(f"{study}label/consent/")
    tour.site.call("olga", "POST", f"/{number}/consent", {"agree": True})
    tour.visit(f"{study}label/questions/")
    tour.follow_links(f"{study}consents/")
    tour.visit(f"{study}label/withdraw/")
    tour.visit("/left/")


def import_a_codebook(tour, address):
    tour.visit(address)
    rows = b"Code,Name,Kategorie,Beispiel\nQ,Frage,Fragen > Offen,Wie?\nN,Neu,Fragen > Offen,"
    tour.page.locator("input[type=file]").set_input_files(
        {"name": "c.csv", "mimeType": "text/csv", "buffer": rows}
    )
    tour.page.wait_for_url(re.compile(r"/\d+/$"))
    tour.check()
    tour.page.get_by_role("button", name="Importieren", exact=True).click()
    tour.page.wait_for_url(re.compile(r"/(task|codebook)/$"))
    tour.check()


def visit_the_wizard(tour):
    page = tour.page
    tour.sign_in("olga")
    tour.visit("/")
    tour.visit("/scenarios/new/")
    page.locator("[name=sample][value=conversation_labeling]").click()
    for step in ("data", "type", "task", "team"):
        page.wait_for_url(f"**/{step}/")
        tour.check()
        page.get_by_role("button", name="Weiter", exact=True).click()
    page.wait_for_url("**/summary/")
    tour.check()
    import_a_codebook(tour, (summary := page.url).replace("summary", "codebook"))
    tour.visit(summary.replace("summary", "preview"))
    tour.visit(page.url.replace("preview", "discard"))
    choose_the_pairs(tour)
    tour.visit("/scenarios/import/")
    sheet = {"name": "codes.csv", "mimeType": "text/csv", "buffer": b"text,a,b\nOne,1,1\nTwo,2,1"}
    page.locator("input[type=file]").set_input_files(sheet)
    page.wait_for_url("**/import/*/")
    tour.check()


def choose_the_pairs(tour):
    page = tour.page
    page.goto("/scenarios/new/")
    table = b"id,prompt,a,b,c\n1,Why is it?,It is so,It is not,Who knows"
    page.locator("[type=file]").first.set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": table}
    )
    for step in ("data", "type", "task"):
        page.wait_for_url(f"**/{step}/")
        if step == "type":
            page.locator("[value=comparison]").check()
        page.get_by_role("button", name="Weiter", exact=True).click()
    page.locator("#pairs").wait_for()
    tour.check()


def visit_a_study_from_empty_to_full(tour):
    page, site = tour.page, tour.site
    site.manage("add_model", "gpt", "--base-url", f"{site.url}/never-asked", "--model", "gpt")
    more = {"items": [], "members": [{"username": "ana"}], "llm_assessors": ["gpt"]}
    phases = [{"name": "Kalibrierung", "size": 1}, {"name": "Hauptrunde", "state": "locked"}]
    number = site.call("olga", "POST", "", studies.document() | more | {"phases": phases})["id"]
    study = f"/scenarios/{number}/"
    tour.sign_in("olga")
    tour.follow_links(study)
    tour.visit(f"{study}models/runs/new/")
    tour.visit(f"{study}team/participants/")

    (file := site.folder / "items.json").write_text(json.dumps(studies.document()["items"]))
    page.goto(f"{study}data/")
    page.locator("input[type=file]").first.set_input_files(file)
    page.wait_for_url("**/import/**")
    tour.check()
    site.manage("import_items", number, file)
    (file := site.folder / "topics.csv").write_text("id,outcome\nimport-id-1,good")
    tour.visit(f"{study}data/known-answers/")
    tour.visit(f"{study}data/metadata/")
    page.locator("input[type=file]").set_input_files(file)
    page.wait_for_url(re.compile(r"/metadata/\d+/"))
    tour.check()
    (file := site.folder / "votes.csv").write_text("item_id,span_id,ana,cem\nimport-id-1,m1/s1,Q,R")
    page.goto(f"{study}data/")
    page.locator("input[type=file]").last.set_input_files(file)
    page.wait_for_url("**/votes/*/")
    tour.check()
    item = site.call("olga", "GET", f"/{number}/items")["results"][0]["id"]
    for path in ("", f"data/delete/?item={item}", "models/start/", "evaluation/stand-in/"):
        tour.visit(study + path)
    for path in (
        f"data/move/?item={item}",
        f"data/checks/?item={item}",
        f"data/{item}/spans/",
        "data/?key=meta.outcome",
        f"data/{item}/metadata/",
        "links/new/",
    ):
        tour.visit(study + path)
    page.get_by_role("button", name="Link erstellen").click()
    link = page.locator("main input[readonly]").input_value()
    tour.check()
    tour.visit(f"{study}links/new/crowd/")
    page.locator("[name=completion_url]").fill("C0DE")
    page.get_by_role("button", name="Link erstellen").click()
    page.locator("main input[readonly]").wait_for()
    tour.check()

    form = {"table": "votes", "format": "csv"}
    tour.visit(site.visit("olga", f"{study}evaluation/export/", form).headers["Location"])
    page.locator(".task a[download]").wait_for()
    tour.visit(study)

    site.call("olga", "POST", f"/{number}/codebook/splits", SPLIT)
    for path in ("merge/?label=A", "merge/?label=A&into=R", "retire/?label=A", "restore/?label=Q"):
        tour.visit(f"{study}codebook/{path}")
    for label in "AQ":
        tour.visit(f"{study}codebook/split/?label={label}")

    import_a_codebook(tour, f"{study}codebook/import/")
    tour.visit(f"{study}codebook/print/")

    site.call("olga", "POST", f"/{number}/prompts", {"name": "Knapp", "examples": 2})
    [(prompt,)] = site.sql("SELECT id FROM copilot_prompt WHERE name = 'Knapp'")
    for path in ("choose/", "examples/", "delete/"):
        tour.visit(f"{study}models/prompts/{prompt}/{path}")

    tour.sign_in("ana")
    tour.visit("/")
    site.call("ana", "POST", f"/{number}/invitation", {"response": "accept"})
    for path in ("label/", "leave/"):
        tour.visit(study + path)
    learn_from_a_ruling(tour)
    page.context.clear_cookies()
    tour.visit(link)
    tour.follow_links("/accounts/login/", within="/accounts/")
    tour.visit(re.search(r"http\S+", site.manage("create_account", "new").stdout)[0])


def learn_from_a_ruling(tour):
    site, more = tour.site, {"members": [{"username": "ana"}], "phases": [{"name": "Runde"}]}
    document = studies.document(studies.conversation("kurz", "Hallo.", ["Wie geht es?"]), **more)
    number = site.call("olga", "POST", "", document)["id"]
    site.call("ana", "POST", f"/{number}/invitation", {"response": "accept"})
    [(phase, item, unit)] = site.sql(
        "SELECT phase_id, item_id, u.id FROM labeling_unit u JOIN labeling_item i ON i.id = item_id "
        f"WHERE scenario_id = {number}"
    )
    site.call("ana", "PUT", f"/{number}/units/{unit}/vote", {"value": "R"})
    site.call("olga", "PUT", f"/{number}/units/{unit}/gold", {"value": "Q", "note": "Ana, es fragt."})
    site.call("olga", "PATCH", f"/{number}/phases/{phase}", {"state": "closed", "rulings_released": True})
    tour.visit(f"/scenarios/{number}/rulings/")
    tour.sign_in("olga")
    for path in (f"phases/{phase}/release/", f"evaluation/lessons/?item={item}"):
        tour.visit(f"/scenarios/{number}/{path}")


def visit_a_training(tour):
    document = texts(2, phases=[TRAINING | {"size": 1}, MAIN], members=[{"username": "ana"}])
    # With a check, the labeling page has an address without the item's id.
    document["items"].append({"id": "check", "content": "Why?", "ground_truth": "Q", "check": True})
    number = tour.site.call("olga", "POST", "", document | {"checks": {"every": 1}})["id"]
    tour.site.call("ana", "POST", f"/{number}/invitation", {"response": "accept"})
    tour.sign_in("ana")
    tour.page.goto(f"/scenarios/{number}/label/continue/")
    tour.page.get_by_role("button", name="Spiegelung").click()
    (onward := tour.page.locator("#feedback-next")).wait_for()
    tour.check()
    onward.click()
    tour.page.wait_for_url("**/training/*/")
    tour.check()


def visit_a_workers_way(tour):
    number = tour.site.call("olga", "POST", "", ways.document(1))["id"]
    link = tour.site.call("olga", "POST", f"/{number}/links", {"crowd": {"completion_url": COMPLETION_URL}})
    tour.sign_in("olga")
    tour.visit(f"/scenarios/{number}/links/{link['id']}/crowd/")
    tour.visit(f"/scenarios/{number}/crowd/training/")
    tour.visit(f"/scenarios/{number}/crowd/checks/")
    tour.visit(f"/scenarios/{number}/worker-preview/")
    tour.page.context.clear_cookies()
    tour.visit(f"/scenarios/{number}/label/step/")
    tour.visit(f"{link['url'].partition('?')[0]}?PROLIFIC_PID=w1")
    tour.visit(f"/scenarios/{number}/label/continue/")
    tour.page.get_by_role("button", name="Spiegelung").click()
    tour.page.get_by_role("button", name="Abschließen").click()
    tour.page.wait_for_url("**/completion/")
    tour.check()
    tour.page.context.clear_cookies()


def visit_a_generation(tour):
    page, site = tour.page, tour.site
    document = generating(models=["gpt"], prompts=[PROMPT, {"name": "kurz", "text": "Kurz: {text}"}])
    study = f"/scenarios/{site.call('olga', 'POST', '', document)['id']}/"
    tour.sign_in("olga")
    tour.follow_links(f"{study}models/generation/")
    page.goto(f"{study}models/generation/")
    table = {"name": "cases.csv", "mimeType": "text/csv", "buffer": b"id,question\nq1,Why is that?"}
    page.locator("input[type=file]").first.set_input_files(table)
    page.wait_for_url("**/upload/*/")
    tour.check()


def visit_the_admin(tour):
    tour.sign_in("root")
    tour.visit("/connections/add/")
    for field in ("name", "model"):
        tour.page.locator(f"[name={field}]").fill("never-asked")
    tour.page.get_by_role("button", name="Speichern", exact=True).click()
    tour.page.wait_for_url("**/connections/")
    tour.follow_links("/connections/")
    tour.visit("/admin/")
    for path in ("scenarios/scenario/", "accounts/user/", "copilot/connection/"):
        tour.visit(f"/admin/{path}")


@pytest.mark.slow
def test_every_page_is_in_order(tour):
    for visit in (visit_the_demo, visit_the_wizard, visit_a_study_from_empty_to_full, visit_the_admin):
        visit(tour)
    visit_a_generation(tour)
    visit_a_training(tour)
    visit_a_workers_way(tour)
    visit_a_study_with_consent(tour)
    assert tour.problems == []
    assert {page for page in pages_missed(tour) if not page.startswith("admin/")} == set()


@pytest.mark.exhaustive
def test_every_admin_page_is_in_order(tour):
    tour.sign_in("root")
    tour.follow_links("/admin/")
    assert tour.problems == []
    assert {page for page in pages_missed(tour) if page.startswith("admin/")} == set()


def pages_missed(tour):
    pages = {
        shape(path)
        for path, asks in URLS.items()
        if any(ask.method == "GET" for ask in asks)
        and (ADMIN_PAGES.match(path) if path.startswith("admin/") else not NOT_PAGES.search(path))
    }
    return pages - set(map(shape, tour.routes))


def shape(route):
    return re.sub(r"<.*?>|{.*?}", "*", route)
