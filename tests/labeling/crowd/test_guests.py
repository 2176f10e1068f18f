import re

import pytest
from django.core.management import CommandError

from labeling.crowd import guest_routes
from labeling.models import Participant, Rater, Vote
from llars.accounts.creating import set_password_path
from llars.accounts.models import User
from scenarios import lifecycle
from scenarios.models import Membership
from tests import studies, tasks
from tests.conftest import QuickClient
from tests.crowd import arrive, crowd_study
from tests.url_table import URLS

OWN = "scenarios/{scenario_id}"
LABELING = re.compile(
    rf"{OWN}/label/.*|left/|translations\.js|language/|join/.*|accounts/(login|logout|sso)/.*"
    rf"|api/(v1/)?(preferences|scenarios|{OWN}(|/consent|/answers|/withdraw|/completion|/training|/queue.*"
    r"|/phases/.*/retry|/units/merge|/units/.*/(vote|feedback|split)))"
)


@pytest.fixture
def study(olga):
    return crowd_study(olga)


@pytest.fixture
def worker(study):
    worker = arrive(study, "secret-id")
    study.open(worker)
    study.label(worker, "Q")
    return worker


def path_of(url, study):
    return "/" + re.sub(r"{\w+}", "1", url.lstrip("^").replace("{scenario_id}", str(study.id)))


def test_every_url_but_those_of_their_labeling_is_closed_to_a_guest(study, worker, olga):
    other, wrong = crowd_study(olga, name="Other study"), []
    for url, asks in URLS.items():
        if url.startswith("api/") and not url.startswith("api/v1/"):
            continue
        for method in {ask.method for ask in asks}:
            if not LABELING.fullmatch(url):
                response = worker.client.generic(method, path_of(url, study))
                is_sent_back = response.get("Location") == f"/scenarios/{study.id}/label/step/"
                if not (is_sent_back or (response.status_code == 403 and "as a guest" in response.text)):
                    wrong.append((method, url, response.status_code))
            elif OWN in url and worker.client.generic(method, path_of(url, other)).status_code != 404:
                wrong.append((method, url, "other study"))
    assert wrong == []
    assert worker.client.get(f"/api/scenarios/{study.id}/members").status_code == 403
    # The routes would refuse these too, but with other words.
    for ask in [("POST", ""), ("PATCH", f"/{study.id}"), ("DELETE", f"/{study.id}")]:
        assert (reply := worker.call(*ask)).status_code == 403 and "as a guest" in reply.text
    assert [row["id"] for row in worker.call("GET", "").json()["results"]] == [study.id]


def test_the_api_routes_that_are_open_to_guests_exist():
    assert {f"api/v1/{OWN}" + re.sub(r"<int:(\w+)>", r"{\1}", one) for one in guest_routes.API_ROUTES} <= set(
        URLS
    )


def test_a_guest_gets_no_other_role_and_no_other_scenario(study, worker, olga):
    other, name = crowd_study(olga), worker.name
    for roles in ({"manager_role": "viewer"}, {"manager_role": "owner"}, {"evaluation_role": "viewer"}):
        assert study.call(olga, "PATCH", f"/members/{name}", roles).json()["code"] == "guest"
    assert other.call(olga, "POST", "/members", {"username": name}).json()["code"] == "guest"
    assert "guest account" in olga.call("POST", "", studies.document(members=[{"username": name}])).text

    link = other.call(olga, "POST", "/links", {}).json()["url"]
    assert "Choose a user name" in worker.client.post(link).text
    assert list(Membership.objects.filter(user=worker.user).values_list("scenario", "manager_role")) == [
        (study.id, "none")
    ]


def test_a_guest_gets_no_password_and_no_key(worker, root, manage):
    for command in ("create_api_key", "changepassword"):
        with pytest.raises(CommandError, match="guest account"):
            manage(command, worker.name)
    assert not QuickClient().get(set_password_path(worker.user), follow=True).context["validlink"]
    admin, page = root.browser(), f"/admin/accounts/user/{worker.user.pk}"
    assert admin.get(f"{page}/change/").status_code == 200
    assert [admin.post(f"{page}/{one}/").status_code for one in ("change", "password")] == [403, 403]


def test_guests_stay_out_of_lists_of_accounts_until_someone_looks_for_them(study, worker, root):
    admin = root.browser()
    for page in ("/admin/accounts/user/", f"/admin/scenarios/scenario/{study.id}/change/"):
        assert worker.name not in admin.get(page).text
    for page in (
        "accounts/user/?kind=guests",
        "accounts/user/?q=secret-id",
        "labeling/participant/?q=secret",
    ):
        assert worker.name in admin.get(f"/admin/{page}").text


def test_a_document_and_a_duplicate_have_no_guests_and_no_links(study, worker, olga):
    assert [one["username"] for one in study.get(olga, "/document")["members"]] == ["olga"]
    copy = study.call(olga, "POST", "/duplicate", {"items": True, "team": True}).json()["id"]
    assert Membership.objects.filter(scenario=copy).count() == 1
    assert olga.call("GET", f"/{copy}/links").json()["count"] == 0


def test_exports_have_the_pseudonym_and_never_the_id(study, worker, olga):
    reason = {"excluded": True, "reason": "secret-id wrote that they guessed"}
    study.call(olga, "PATCH", f"/raters/{Rater.objects.get().pk}", reason)
    texts = [str(study.rows(table, "excluded=include")) for table in ("votes", "history", "raters")]
    texts.append(study.call(olga, "GET", "/report").getvalue().decode())
    assert worker.name in texts[0]
    assert "wrote that they guessed" in texts[2]
    assert not [text for text in texts if "secret-id" in text]


def test_erasing_by_worker_id_covers_each_study_and_keeps_the_votes(study, worker, olga, manage):
    arrive(crowd_study(olga), "secret-id")
    kept = arrive(study, "olga")
    reason = {"excluded": True, "reason": "Same answers as secret-id"}
    study.call(olga, "PATCH", f"/raters/{Rater.objects.get(user=kept.user).pk}", reason)
    manage("erase_person", "secret-id", "--yes")
    assert Participant.objects.get().user == kept.user
    assert Vote.objects.get().rater.name == "erased-1"
    assert Rater.objects.get(user=kept.user).exclusion_reason == "Same answers as (erased)"

    manage("erase_person", "olga", "--worker", "--yes")
    assert User.objects.get() == olga.user


@pytest.mark.postgres
def test_an_administrator_erases_a_worker_from_their_page(worker, root):
    admin = root.browser()
    page = admin.get(f"/admin/labeling/participant/{worker.participant.pk}/change/").text
    erasing = re.search(r'href="(/admin/accounts/user/\d+/delete/)"', page)[1]
    assert "The worker ID of" in admin.get(erasing).text
    admin.post(erasing, {"post": "yes"})
    assert not Participant.objects.exists()


@pytest.mark.parametrize("most_rows", [0, 2000])
def test_deleting_a_scenario_deletes_its_guests(study, worker, olga, monkeypatch, most_rows):
    monkeypatch.setattr(lifecycle, "MOST_INLINE_ROWS", most_rows)
    elsewhere = arrive(crowd_study(olga), "secret-id")
    assert study.call(olga, "DELETE").status_code == 204
    tasks.work()
    assert {*User.objects.all()} == {olga.user, elsewhere.user}
