"""The Team tab."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from labeling.assignment.planned import hand_over_unfinished
from labeling.assignment.pool_state import pool_state
from labeling.assignment.progress import RaterProgress, progress_by_rater
from labeling.views.handing_over import report_hand_over, unfinished_in
from llars.addresses import is_local_only
from llars.workspace import inviting
from llars.workspace.assessors import assessors_of
from llars.workspace.crowd_links import panel_address
from scenarios import links, team
from scenarios.access import Access, access_to, authorise
from scenarios.db.transactions import write_transaction
from scenarios.grants import Can
from scenarios.guarded_forms import GuardedForm
from scenarios.guests import guests
from scenarios.models import EvaluationRole, JoinLink, ManagerRole, Membership
from scenarios.pages import action, page, posted, refusal_as_message, render_tab
from scenarios.shapes import parse

PEOPLE_PER_PAGE = 100


class MemberRolesForm(GuardedForm):
    """One member's roles. The page leaves out a role that its user may not change."""

    evaluation_role = forms.ChoiceField(label=gettext_lazy("Evaluation role"), choices=EvaluationRole.choices)
    manager_role = forms.ChoiceField(label=gettext_lazy("Manager role"), choices=ManagerRole.choices)

    def __init__(self, data: QueryDict | None, membership: Membership) -> None:
        super().__init__(data, initial=dict(team.roles_of(membership)), auto_id=False)
        for axis in team.Roles.model_fields:
            self.fields[axis].disabled = data is not None and axis not in data


@dataclass(frozen=True)
class Person:
    membership: Membership
    progress: RaterProgress | None
    # Whether the signed-in user may change this person's manager role, remove them or invite them again.
    is_managed: bool

    @property
    def form(self) -> MemberRolesForm:
        return MemberRolesForm(None, self.membership)

    @property
    def is_not_blind(self) -> bool:
        """Returns whether the person rates, or has rated, without being blind.

        Former raters are included, because the export marks their votes as not blind too.
        """
        return self.progress is not None and not self.membership.rates_blind


@dataclass(frozen=True)
class Link:
    link: JoinLink
    # The link's URL, or empty if the link has ended or the signed-in user may not see it.
    address: str
    is_managed: bool


@page
def team_tab(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT if request.method == "POST" else Can.VIEW_RESULTS)
    form = inviting.InviteForm(posted(request), access)
    if form.is_valid():
        refused = inviting.invite(request, access, form.cleaned_data["people"], form.roles())
        if not refused:
            return redirect("team", scenario_id)
        form.data["people"] = ", ".join(refused)  # type: ignore[index]
        form.add_error("people", forms.ValidationError(list(refused.values())))
    context = {
        **_people(access, request.GET.get("page")),
        **_links(request, access),
        **assessors_of(access.scenario, access.user),
        "form": form,
        "manager_roles": inviting.manager_roles_for(access),
        "evaluation_roles": EvaluationRole.choices,
        **unfinished_in(access.scenario),
        "pool": access.scenario.has_pool and pool_state(access.scenario),
        "is_local_only": is_local_only(request),
    }
    return render_tab(request, access, "workspace/team.html", context)


def _people(access: Access, page_number: str | None) -> dict[str, Any]:
    raters = progress_by_rater([access.scenario], with_excluded=True)
    by_user = {one.rater.user_id: one for one in raters}
    people = [
        Person(membership, by_user.get(membership.user_id), team.may_grant(access, membership.manager_role))
        for membership in access.scenario.memberships.exclude(guests("user")).select_related("user", "link")
    ]
    members = [person for person in people if not person.membership.is_removed]
    without_account = [one for one in raters if one.rater.user_id is None and not one.rater.has_work]
    shown = Paginator([*members, *without_account], PEOPLE_PER_PAGE).get_page(page_number)
    return {
        "page": shown,
        "guests": access.scenario.participants.count(),
        "members": [one for one in shown if isinstance(one, Person)],
        "former": [person for person in people if person.membership.is_removed],
        "without_account": [one for one in shown if isinstance(one, RaterProgress)],
    }


def _address_of(request: HttpRequest, link: JoinLink) -> str:
    return panel_address(request, link) if link.crowd else inviting.address_of(request, link)


def _links(request: HttpRequest, access: Access) -> dict[str, Any]:
    stored = list(access.scenario.links.prefetch_related("scenarios"))
    shown = links.links_shown_to(access.user, stored)
    rows = [
        Link(
            link,
            _address_of(request, link) if link.is_open and link.pk in shown else "",
            team.may_grant(access, link.manager_role),
        )
        for link in stored
    ]
    unused = [row for row in rows if not row.link.uses and row.link.state != JoinLink.State.REVOKED]
    return {
        "is_crowd_study": any(link.crowd for link in stored),
        "by_email": [row for row in unused if row.link.email],
        "join_links": [row for row in rows if not row.link.email],
    }


def _member(request: HttpRequest, scenario_id: int, member_id: int) -> tuple[Access, Membership]:
    access = authorise(request.user, scenario_id, Can.EDIT)
    return access, get_object_or_404(access.scenario.memberships, pk=member_id)


@contextmanager
def _warning_of_ended_crowd_links(request: HttpRequest, membership: Membership) -> Iterator[None]:
    """A member's links end with their right to edit, and a panel may still be sending workers to one."""
    created = membership.scenario.links.filter(crowd__isnull=False, created_by=membership.user)
    were_open = [link.pk for link in created if link.is_open]
    yield
    if created.filter(pk__in=were_open, ended_as=JoinLink.State.REVOKED).exists():
        words = _(
            "The crowd link that %(name)s created has been revoked. Workers who have started can go on. "
            "For new workers, create a new address and paste it into the panel."
        )
        messages.warning(request, words % {"name": membership})


def _to_same_page(request: HttpRequest, scenario_id: int) -> HttpResponse:
    number = request.GET.get("page")
    return redirect(reverse("team", args=[scenario_id], query={"page": number} if number else None))


def _redirect_back(request: HttpRequest, access: Access, membership: Membership) -> HttpResponse:
    """Redirects to the Team tab, or to the home page if the user has just given up their manager role."""
    if membership.user == access.user and not access_to(access.user, [access.scenario])[0].is_manager:
        return redirect("home")
    return _to_same_page(request, access.scenario.pk)


@action
def change_roles(request: HttpRequest, scenario_id: int, member_id: int) -> HttpResponse:
    access, membership = _member(request, scenario_id, member_id)
    if membership.is_removed:
        words = _("The roles were not saved, because %(name)s is no longer in the team.")
        messages.error(request, words % {"name": membership})
        return _to_same_page(request, scenario_id)
    form = MemberRolesForm(request.POST, membership)
    if not form.is_valid():
        # The page comes back with the stored roles, so the form's own advice to save again does not apply.
        causes = form.clashes or [str(cause) for errors in form.errors.values() for cause in errors]
        words = _("The roles of %(name)s were not saved. Check them and save again.") % {"name": membership}
        messages.error(request, " ".join([*causes, words]))
        return _to_same_page(request, scenario_id)
    with refusal_as_message(request), _warning_of_ended_crowd_links(request, membership):
        given = {axis: form.cleaned_data[axis] for axis in form.changed_data}
        team.change_roles(access, membership.user.get_username(), parse(team.Roles, given))
        messages.success(request, _("The roles of %(name)s were saved.") % {"name": membership})
    return _redirect_back(request, access, membership)


@action
def invite_again(request: HttpRequest, scenario_id: int, member_id: int) -> HttpResponse:
    access, membership = _member(request, scenario_id, member_id)
    member = team.Member(username=membership.user.get_username(), **dict(team.roles_of(membership)))
    with refusal_as_message(request):
        inviting.announce(request, access, [team.add_member(access, member)])
    return _redirect_back(request, access, membership)


@page
def remove(request: HttpRequest, scenario_id: int, member_id: int) -> HttpResponse:
    access, membership = _member(request, scenario_id, member_id)
    team.check_may_grant(access, membership.manager_role)
    known = links.links_known_to(membership)
    if request.method != "POST":
        context = {"scenario": access.scenario, "member": membership, "links": known}
        return render(request, "workspace/remove.html", context)
    with refusal_as_message(request), _warning_of_ended_crowd_links(request, membership), write_transaction():
        for link in known if "revoke" in request.POST else ():
            links.revoke_link(access, link)
        team.remove_member(access, membership.user.get_username())
        messages.success(
            request, _("%(name)s was removed from the team. Their votes are kept.") % {"name": membership}
        )
    return _redirect_back(request, access, membership)


@action
def hand_over(request: HttpRequest, scenario_id: int) -> HttpResponse:
    result = hand_over_unfinished(authorise(request.user, scenario_id, Can.EDIT))
    report_hand_over(request, result)
    return redirect("team", scenario_id)
