import pytest
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext

from labeling.importing.scenario import create_scenario
from llars.accounts.models import User
from scenarios import links, team
from scenarios.access import authorise
from tests import studies
from tests.pages import text_of, texts_of


def names(person, query=""):
    return texts_of(person.browser().get(f"/?{query}"), "article h2")


def test_a_managers_card_has_the_overall_progress_and_the_counts(study, olga, ana):
    study.label(ana, "QRA")
    card = text_of(olga.browser().get("/"), "article")
    assert "Conversation labeling Evaluating" in card
    assert "3 of 18 2 people 0 models 2 items" in card


def test_a_raters_card_has_their_own_progress_only(study, ana, ben):
    study.label(ana, "QRA")
    study.label(ben, "Q")
    page = ben.browser().get("/")
    assert texts_of(page, ".tabs a") == ["My scenarios 0", "Invitations 1"]
    assert "olga has invited you" in text_of(page)
    assert text_of(page, ".progress") == "1 of 9"


@pytest.mark.parametrize(
    ("role", "menu"),
    [
        ("owner", "Open Settings Duplicate Archive Delete"),
        ("editor", "Open Settings Duplicate Archive"),
        ("viewer", "Open"),
    ],
)
def test_the_menu_goes_as_far_as_the_role(study, sam, role, menu):
    study.join(sam, manager_role=role)
    assert text_of(sam.browser().get("/"), "article .menu") == menu


@pytest.mark.postgres
def test_search_and_filters_find_cards(make_study, olga):
    make_study(name="Über den Schlaf")
    make_study({"id": 1, "content": "Text"}, name="Tweets", type="labeling", status="archived")
    assert names(olga) == ["Über den Schlaf", "Tweets"]
    assert names(olga, "search=schlaf+über") == names(olga, "status=evaluating") == ["Über den Schlaf"]
    assert names(olga, "type=labeling") == names(olga, "status=archived") == ["Tweets"]
    assert names(olga, "type=labeling&status=draft") == []


def test_a_listed_scenario_shows_its_name_to_researchers_and_no_more(make_study, sam, django_user_model):
    study = make_study(name="Listed one", description="Confidential", visibility="listed")
    page = text_of(sam.browser().get("/"))
    assert "Listed one" in page
    assert "Confidential" not in page
    assert sam.call("GET", "").json()["results"] == [
        {"id": study.id, "name": "Listed one", "visibility": "listed"}
    ]
    assert study.page(sam).status_code == 404


def test_declining_and_leaving_end_the_access(study, olga, ana, sam):
    study.call(olga, "POST", "/members", {"username": "sam"})
    assert "You have declined" in text_of(study.submit(sam, "invitation/", response="reject"))
    assert "You have left" in text_of(study.submit(ana, "invitation/", response="leave"))
    assert names(sam, "tab=invitations") == names(ana) == []


def test_who_has_no_manager_role_lands_on_their_overview(study, ana):
    assert study.page(ana).redirect_chain == [(f"/scenarios/{study.id}/label/", 302)]


def queries_of(person, path):
    browser = person.browser()
    # Otherwise an earlier request could spare this one some queries.
    cache.clear()
    with CaptureQueriesContext(connection) as queries:
        assert browser.get(path).status_code == 200
    return len(queries)


def test_home_makes_as_many_queries_for_30_scenarios_as_for_3(olga, ana):
    def add(count):
        for number in range(count):
            shared = {"mode": "overlap", "raters_per_item": 1} if number % 2 else {}
            members = [{"username": "ana"}, {"username": "olga"}]
            document = studies.document(studies.second_conversation(), members=members, distribution=shared)
            scenario = create_scenario(document, olga.user, set())
            if number % 3:
                team.answer_invitation(authorise(ana.user, scenario.pk, None), "accept")
        return [queries_of(olga, "/"), queries_of(ana, "/"), queries_of(olga, "/admin/scenarios/scenario/")]

    assert add(3) == add(27)


@pytest.mark.parametrize("distribution", [{}, {"mode": "overlap", "raters_per_item": 2}])
def test_the_workspace_makes_as_many_queries_for_30_raters_as_for_3(make_study, olga, ana, ben, distribution):
    study = make_study(distribution=distribution)
    study.call(olga, "PATCH", "", {"distribution": {}})
    study.label(ana, "QR")
    study.label(ben, "QA")
    study.call(olga, "PATCH", "", {"distribution": distribution})
    access = authorise(olga.user, study.id, None)

    def add(numbers):
        for number in numbers:
            links.join(links.create_link([access], team.Roles()), User.objects.create(username=f"r{number}"))
            links.invite_by_email(access, f"r{number}@example.org", team.Roles())
        tabs = ("", "data/", "evaluation/", "team/", "settings/", "flags/", "changes/")
        return {tab: queries_of(olga, f"/scenarios/{study.id}/{tab}") for tab in tabs}

    assert add([3]) == add(range(4, 31))
