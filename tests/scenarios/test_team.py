import pytest
from guardian.shortcuts import get_user_perms

from scenarios.models import Scenario


def granted(person, study):
    return set(get_user_perms(person.user, Scenario.objects.get(pk=study.id)))


def test_the_owner_starts_without_an_evaluation_role(study, olga):
    assert study.get(olga, "/members")["results"][0] == {
        "username": "olga",
        "manager_role": "owner",
        "evaluation_role": "none",
        "invitation_status": "accepted",
        "membership_status": "active",
    }
    assert study.put(olga, study.units()[0], value="Q").status_code == 403


def test_grants_follow_the_membership(study, olga, sam):
    invited = study.call(olga, "POST", "/members", {"username": "sam", "evaluation_role": "assessor"})
    assert (invited.status_code, invited.json()["invitation_status"]) == (201, "pending")
    assert granted(sam, study) == set()

    study.call(sam, "POST", "/invitation", {"response": "accept"})
    assert granted(sam, study) == {"view_scenario", "read_queue", "cast_vote"}

    study.call(olga, "PATCH", "/members/sam", {"manager_role": "viewer"})
    assert granted(sam, study) == {"view_scenario", "read_queue", "cast_vote", "view_results"}

    study.call(olga, "DELETE", "/members/sam")
    assert granted(sam, study) == set()


def test_an_invitation_shows_its_card_only(study, olga, sam):
    study.call(olga, "POST", "/members", {"username": "sam"})
    [card] = sam.call("GET", "").json()["results"]
    assert (card["name"], card["invitation_status"]) == ("Study", "pending")
    assert not card.keys() & {"config", "instructions", "progress"}


def test_who_declined_can_be_invited_again(study, olga, sam):
    study.call(olga, "POST", "/members", {"username": "sam"})
    assert (
        study.call(sam, "POST", "/invitation", {"response": "reject"}).json()["invitation_status"]
        == "rejected"
    )
    assert study.call(sam, "POST", "/invitation", {"response": "accept"}).status_code == 404
    study.join(sam)
    assert study.get(sam, "/queue")["count"] == 2


def test_votes_stay_when_a_member_leaves_and_come_back_with_them(study, ana):
    study.label(ana, "QR")
    assert study.call(ana, "POST", "/invitation", {"response": "leave"}).status_code == 200
    assert study.call(ana, "GET", "/queue").status_code == 404
    assert [row["value"] for row in study.rows()] == ["Q", "R"]
    study.join(ana)
    assert study.get(ana, "/queue")["progress"] == {"done": 2, "total": 9}


def test_votes_outlive_the_account(study, olga, ana):
    study.label(ana, "QR")
    ana.user.delete()
    assert [(row["rater"], row["value"]) for row in study.rows()] == [("ana", "Q"), ("ana", "R")]
    assert study.get(olga, "/stats")["progress"]["raters"][0] == {
        "name": "ana",
        "kind": "human",
        "done": 2,
        "total": 2,
    }


@pytest.mark.parametrize(
    "request_",
    [
        ("POST", "/invitation", {"response": "leave"}),
        ("PATCH", "/members/olga", {"manager_role": "editor"}),
        ("DELETE", "/members/olga"),
    ],
)
def test_one_owner_always_remains(study, olga, request_):
    assert study.call(olga, *request_).status_code == 409
    assert "delete_scenario" in granted(olga, study)


def test_only_owners_make_and_unmake_owners(study, sam, root):
    study.join(sam, manager_role="editor")
    assert (
        study.call(sam, "POST", "/members", {"username": "root", "manager_role": "owner"}).status_code == 403
    )
    assert study.call(sam, "PATCH", "/members/sam", {"manager_role": "owner"}).status_code == 403
    assert study.call(sam, "PATCH", "/members/olga", {"manager_role": "none"}).status_code == 403
    assert study.call(sam, "DELETE", "/members/olga").status_code == 403


@pytest.mark.parametrize(
    ("member", "status", "field"),
    [
        ({"username": "nobody"}, 400, "username"),
        ({"username": "ana"}, 409, "username"),
        ({"username": "sam", "manager_role": "boss"}, 400, "manager_role"),
        ({"username": "sam", "evaluation_rol": "none"}, 400, "evaluation_rol"),
    ],
)
def test_a_bad_member_is_refused_by_field(study, olga, sam, member, status, field):
    response = study.call(olga, "POST", "/members", member)
    assert response.status_code == status
    assert field in response.json()
