import pytest
from django.test import Client

from llars.accounts.models import User
from llars.workspace.inviting import people_in
from scenarios.models import JoinLink, Membership
from tests.conftest import Person
from tests.pages import fields_of, soup, text_of, texts_of
from tests.site import PASSWORD, free_port


def invite(study, people, manager_role="none"):
    return study.submit(
        study.owner, "team/", people=people, manager_role=manager_role, evaluation_role="assessor"
    )


def member_path(name):
    return f"team/{Membership.objects.get(user__username=name).pk}"


def link_on(page):
    return soup(page).select_one(".copy input")["value"].removeprefix("http://testserver")


@pytest.mark.parametrize(
    "typed",
    [
        "ana, b@example.org",
        "ana\r\n\r\nb@example.org;ANA",
        "ana b@example.org",
        'ana; "B, Dr." <b@example.org>',
    ],
)
def test_people_are_read_as_they_are_typed_or_pasted(typed):
    assert people_in(typed) == ["ana", "b@example.org"]


def test_several_are_invited_at_once_and_the_rest_stay_in_the_box(study, sam):
    page = invite(study, "SAM, nobody, ana, new@example.org, not@an@address")
    assert study.members()["sam"] == ("none", "assessor", "pending", "active")
    assert fields_of(page, "main form")["people"] == ["nobody, ana, not@an@address"]
    assert len(texts_of(page, ".errorlist li")) == 3
    assert "new@example.org Pending" in text_of(page)


def test_each_person_is_shown_with_their_progress(study, olga, ana):
    study.label(ana, "QRA")
    assert texts_of(study.page(olga, "team/"), ".person .progress") == ["3 of 9", "0 of 9"]


def test_someone_who_declined_is_invited_again(study, olga, sam):
    invite(study, "sam", "viewer")
    study.call(sam, "POST", "/invitation", {"response": "reject"})
    assert "sam Declined" in text_of(study.page(olga, "team/"))
    study.submit(olga, f"{member_path('sam')}/again/")
    assert study.members()["sam"] == ("viewer", "assessor", "pending", "active")


def test_votes_come_back_to_someone_who_rejoins(study, olga, ana):
    study.label(ana, "QR")
    study.submit(olga, f"{member_path('ana')}/remove/")
    assert study.page(ana, "label/").status_code == 404
    assert len(study.rows()) == 2
    study.submit(olga, f"{member_path('ana')}/again/")
    study.submit(ana, "invitation/", response="accept")
    assert study.get(ana, "/queue")["progress"] == {"done": 2, "total": 9}


def test_the_last_owner_cannot_step_down(study, olga):
    assert "needs an owner" in text_of(
        study.submit(olga, f"{member_path('olga')}/roles/", manager_role="editor")
    )
    assert "needs an owner" in text_of(study.submit(olga, f"{member_path('olga')}/remove/"))
    assert study.members()["olga"] == ("owner", "none", "accepted", "active")


def test_a_deactivated_owner_is_no_replacement_for_the_last_one(study, olga, sam):
    study.join(sam, manager_role="owner")
    User.objects.filter(username="sam").update(is_active=False)
    assert "needs an owner" in text_of(study.submit(olga, f"{member_path('olga')}/remove/"))
    study.submit(olga, f"{member_path('sam')}/remove/")
    assert [study.members()[name][3] for name in ("olga", "sam")] == ["active", "archived"]


def test_an_editor_invites_no_owner_not_even_by_mail(study, sam):
    study.join(sam, manager_role="editor")
    page = study.submit(sam, "team/", people="me@example.org", manager_role="owner", evaluation_role="none")
    assert "Select a valid choice" in text_of(page)


def test_who_was_an_evaluation_viewer_is_not_blind(study, olga):
    for role in ("viewer", "assessor"):
        study.submit(olga, f"{member_path('ana')}/roles/", evaluation_role=role)
    assert texts_of(study.page(olga, "team/"), ".who")[1:] == ["ana Accepted Not blind", "ben Accepted"]


def test_an_invitation_by_mail_makes_an_account_once(study, mailbox):
    invite(study, "new@example.org", "editor")
    assert (mailbox[0]["To"], mailbox[0]["Subject"]) == ("new@example.org", "Invitation to “Study”")
    Client().post(mailbox.link_in(), {"username": "newcomer", "password": PASSWORD})
    assert study.members()["newcomer"] == ("editor", "assessor", "accepted", "active")
    assert Client().post(mailbox.link_in(), {"username": "second", "password": PASSWORD}).status_code == 409
    assert not User.objects.filter(username="second").exists()


def test_an_invitation_belongs_to_its_token_and_not_to_an_account_with_that_address(study, mailbox, sam):
    claimant = Person("claimant", email="new@example.org")
    invite(study, "new@example.org")
    assert claimant.call("GET", "").json()["count"] == 0
    sam.browser().post(mailbox.link_in())
    assert study.members().keys() == {"olga", "ana", "ben", "sam"}


@pytest.mark.postgres
def test_a_member_is_not_invited_again_by_address(study, olga, mailbox, sam):
    invite(study, "ana@example.org, sam@example.org")
    sam.browser().post(mailbox.link_in())
    User.objects.filter(username="ana").update(email="ana@example.org")
    refusals = texts_of(invite(study, "ANA@example.org, sam@example.org", "viewer"), ".errorlist li")
    assert ["is the address of a member" in one for one in refusals] == [True, True]
    again = study.submit(olga, f"links/{JoinLink.objects.get(uses=0).pk}/again/")
    assert "is the address of a member" in text_of(again)
    assert len(mailbox) == 2


def test_the_address_of_someone_outside_the_team_is_not_revealed(study, olga, mailbox, sam):
    invite(study, "sam")
    study.call(olga, "DELETE", "/members/ben")
    for name in ("sam", "ben"):
        User.objects.filter(username=name).update(email=f"{name}@example.org")
        assert f"Invited by e-mail: {name}@example.org" in text_of(invite(study, f"{name}@example.org"))


def test_a_name_with_line_breaks_stays_text_in_the_mail(make_study, mailbox):
    invite(make_study(name="A & <b>\nBcc: x@example.org"), "new@example.org")
    assert (mailbox[0]["Subject"].strip(), mailbox[0]["Bcc"]) == (
        "Invitation to “A & <b> Bcc: x@example.org”",
        None,
    )


def test_a_member_is_told_in_their_own_language(study, mailbox):
    User.objects.create(username="jo", email="jo@example.org", language="de")
    invite(study, "jo")
    assert mailbox[0]["Subject"] == "Einladung zu „Study“"


def test_without_a_mail_server_the_link_is_there_to_copy(study):
    page = invite(study, "new@example.org")
    assert "No mail server is set up" in text_of(page)
    assert "You are invited to Study" in text_of(Client().get(link_on(page)))


def test_a_mail_server_that_is_away_loses_no_invitation(study, mailbox, settings):
    settings.EMAIL_PORT = free_port()
    page = invite(study, "new@example.org")
    assert "could not be sent" in text_of(page)
    assert Client().get(link_on(page)).status_code == 200


@pytest.mark.postgres
def test_a_declined_mail_invitation_ends_and_a_new_one_has_a_new_link(study, olga):
    first = link_on(invite(study, "new@example.org"))
    Client().post(first, {"decline": ""})
    assert "new@example.org Declined" in text_of(study.page(olga, "team/"))
    second = link_on(invite(study, "New@example.org"))
    assert [Client().get(link).status_code for link in (first, second)] == [404, 200]


def test_only_its_maker_sees_the_link_of_a_mail_invitation(study, sam):
    study.join(sam, manager_role="editor")
    link = link_on(invite(study, "new@example.org", "editor"))
    assert link.encode() not in study.page(sam, "team/").content
    assert study.page(sam, f"links/{JoinLink.objects.get().pk}/").status_code == 403


def test_an_address_that_cannot_be_mailed_is_refused(study, mailbox):
    assert "not an e-mail address" in text_of(invite(study, f"a@{'ü' * 60}.de"))


def test_a_large_team_has_pages_and_a_change_returns_to_its_page(study, monkeypatch):
    monkeypatch.setattr("llars.workspace.team.PEOPLE_PER_PAGE", 2)
    first, second = (soup(study.page(study.owner, f"team/?page={n}")).select("form.person") for n in (1, 2))
    assert sorted(form["aria-label"] for form in first + second) == ["ana", "ben", "olga"]
    [form] = second
    fields = {one["name"]: one.get("value", "") for one in form.select("input")}
    saved = study.owner.browser().post(form["action"], fields | {"evaluation_role": "viewer"})
    assert saved.url == f"/scenarios/{study.id}/team/?page=2"
    assert Membership.objects.get(user__username=form["aria-label"]).evaluation_role == "viewer"
