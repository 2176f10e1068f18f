"""The form of a crowd link, and the address that researchers paste into a panel."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from llars.workspace.inviting import address_of
from llars.workspace.link_fields import expiry_field, uses_field
from scenarios import limits, links, team
from scenarios.access import authorise
from scenarios.crowd_shapes import (
    ADDRESS_CHARACTERS,
    PROLIFIC_ID,
    SESSION_PARAMETER,
    Crowd,
    checked_parameter,
    checked_web_address,
)
from scenarios.fields import PlainForm, TimedForm
from scenarios.grants import Can
from scenarios.guarded_forms import GuardedForm
from scenarios.models import JoinLink
from scenarios.pages import page, posted, refusal_in

PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc="


def panel_address(request: HttpRequest, link: JoinLink) -> str:
    """Returns the link with the placeholders that Prolific fills in for each worker."""
    placeholders = {links.crowd_of(link).id_parameter: PROLIFIC_ID, SESSION_PARAMETER: SESSION_PARAMETER}
    query = "&".join(name + "={{%" + placeholder + "%}}" for name, placeholder in placeholders.items())
    return f"{address_of(request, link)}?{query}"


def return_address(code_or_address: str) -> str:
    """Turns a Prolific completion code into its address. Raises ValueError if the text is neither."""
    if re.fullmatch(r"[A-Za-z0-9_-]{1,100}", code_or_address):
        return PROLIFIC_RETURN + code_or_address
    return checked_web_address(code_or_address)


class ReturnField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        widget = forms.TextInput({"autocomplete": "off", "spellcheck": "false"})
        super().__init__(max_length=ADDRESS_CHARACTERS, widget=widget, **options)

    def clean(self, value: Any) -> str:
        try:
            return (text := super().clean(value)) and return_address(text)
        except ValueError:
            raise forms.ValidationError(
                _("Enter a Prolific code, or a whole address that begins with https:// or http://.")
            ) from None


class CrowdFields(PlainForm):
    completion_url = ReturnField(
        label=_("Completion code or address"),
        help_text=_("Prolific’s completion code, or the address to which workers return when they are done."),
    )
    screen_out_url = ReturnField(
        label=_("Code or address for screening out"),
        required=False,
        help_text=_("Optional. For workers who fail the training or the checks."),
    )
    id_parameter = forms.CharField(
        label=_("Parameter with the worker’s ID"),
        initial=PROLIFIC_ID,
        required=False,
        help_text=_("Change it only for a panel other than Prolific."),
    )

    def clean_id_parameter(self) -> str:
        try:
            return checked_parameter(self.cleaned_data["id_parameter"] or PROLIFIC_ID)
        except ValueError as error:
            raise forms.ValidationError(_("The parameter %(cause)s.") % {"cause": error}) from None

    def crowd(self) -> Crowd:
        return Crowd(**{name: self.cleaned_data[name] or None for name in Crowd.model_fields})


class NewCrowdLinkForm(CrowdFields, TimedForm):
    name = forms.CharField(label=_("Name of the link"), max_length=limits.NAME_CHARACTERS, required=False)
    expires_at = expiry_field()
    max_uses = uses_field()


class ChangedCrowdForm(GuardedForm, CrowdFields):
    pass


@page
def new_crowd_link(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    form = NewCrowdLinkForm(posted(request))
    if form.is_valid():
        with refusal_in(form):
            terms = {name: form.cleaned_data[name] for name in ("name", "expires_at", "max_uses")}
            link = links.create_link([access], team.Roles(), crowd=form.crowd(), **terms)
            return redirect("link", scenario_id, link.pk)
    return render(request, "workspace/crowd_link_form.html", {"scenario": access.scenario, "form": form})


@page
def change_crowd_link(request: HttpRequest, scenario_id: int, link_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    link = get_object_or_404(access.scenario.links, pk=link_id, crowd__isnull=False)
    form = ChangedCrowdForm(posted(request), initial=link.crowd)
    if form.is_valid():
        links.change_crowd(access, link, form.crowd())
        messages.success(request, _("Saved."))
        return redirect("link", scenario_id, link.pk)
    context = {"scenario": access.scenario, "form": form, "link": link}
    return render(request, "workspace/crowd_link_form.html", context)
