"""Views in which managers create, show and revoke join links."""

from datetime import timedelta
from typing import Any

import segno
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy as _

from llars.addresses import is_local_only
from llars.workspace import inviting
from llars.workspace.crowd_links import panel_address
from llars.workspace.link_fields import expiry_field, uses_field
from scenarios import limits, links, team
from scenarios.access import Access, access_to, authorise, scenarios_granting
from scenarios.errors import Forbidden
from scenarios.fields import RowsField, TimedForm
from scenarios.grants import Can
from scenarios.models import JoinLink, Scenario, Status
from scenarios.pages import action, page, posted, read_only_page, refusal_as_message, refusal_in

USUAL_LIFE = timedelta(days=14)
USUAL_USES = 50


class LinkForm(inviting.RolesForm, TimedForm):
    name = forms.CharField(
        label=_("Name of the link"),
        max_length=limits.NAME_CHARACTERS,
        required=False,
        help_text=_("Optional. For example, the name of a class. Only managers see this name."),
    )
    manager_role = forms.ChoiceField(
        label=_("Manager role"), choices=[(role, role.label) for role in links.LINK_MANAGER_ROLES]
    )
    expires_at = expiry_field()
    max_uses = uses_field(USUAL_USES)
    others = RowsField(
        Scenario.objects.none(),
        label=_("Also valid for these scenarios"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, data: Any, access: Access) -> None:
        super().__init__(data, initial={"expires_at": timezone.now() + USUAL_LIFE})
        others = scenarios_granting(access.user, Can.EDIT).exclude(pk=access.scenario.pk)
        self.fields["others"].queryset = others.exclude(fixed_status=Status.ARCHIVED)  # type: ignore[attr-defined]


@page
def new_link(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    form = LinkForm(posted(request), access)
    if form.is_valid():
        with refusal_in(form):
            accesses = [access, *access_to(access.user, list(form.cleaned_data["others"]))]
            terms = {name: form.cleaned_data[name] for name in ("name", "expires_at", "max_uses")}
            return redirect("link", scenario_id, links.create_link(accesses, form.roles(), **terms).pk)
    return render(request, "workspace/new_link.html", {"scenario": access.scenario, "form": form})


def _link(request: HttpRequest, scenario_id: int, link_id: int) -> tuple[Access, JoinLink]:
    access = authorise(request.user, scenario_id, Can.EDIT)
    return access, get_object_or_404(access.scenario.links, pk=link_id)


@read_only_page
def show_link(request: HttpRequest, scenario_id: int, link_id: int) -> HttpResponse:
    access, link = _link(request, scenario_id, link_id)
    if not links.links_shown_to(access.user, [link]):
        raise Forbidden(
            str(
                _(
                    "You cannot view this link. "
                    "It grants roles that you may not grant, or it is an e-mail invitation that someone "
                    "else created."
                )
            )
        )
    context = {"scenario": access.scenario, "link": link, "is_local_only": is_local_only(request)}
    if link.crowd:
        return render(
            request, "workspace/crowd_link.html", context | {"address": panel_address(request, link)}
        )
    address = inviting.address_of(request, link)
    # The QR code is dark on light in both themes, because scanners expect that.
    code = segno.make_qr(address, error="m").svg_inline(omitsize=True, dark="#000", light="#fff")
    return render(request, "workspace/link.html", context | {"address": address, "qr_code": mark_safe(code)})


@action
def revoke_link(request: HttpRequest, scenario_id: int, link_id: int) -> HttpResponse:
    access, link = _link(request, scenario_id, link_id)
    links.revoke_link(access, link)
    messages.success(
        request, _("The link was revoked for this scenario. People who have already joined remain members.")
    )
    if link.is_open:
        messages.warning(
            request, _("The link is still valid for its other scenarios until it is revoked there too.")
        )
    return redirect("team", scenario_id)


@action
def invite_again(request: HttpRequest, scenario_id: int, link_id: int) -> HttpResponse:
    access, link = _link(request, scenario_id, link_id)
    if link.email:
        with refusal_as_message(request):
            links.check_is_no_member(access.scenario, link.email)
            renewed = links.invite_by_email(access, link.email, team.roles_of(link))
            inviting.announce(request, access, [renewed])
    return redirect("team", scenario_id)
