"""The pages on which a researcher manages their own connections."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables

from copilot.connection_form import ConnectionForm
from copilot.connections import delete_connection
from copilot.models import Connection
from copilot.own import saving
from copilot.own.hosts import is_listed, listed_hosts
from scenarios.access import User, scenarios_of
from scenarios.errors import Conflict, NotFound
from scenarios.fields import PlainForm
from scenarios.pages import action, page, posted, read_only_page, refusal_in

OPTIONS = ["concurrency", "timeout", "reply_tokens", "reply_format", "limit_parameter", "sends_temperature"]


class OwnConnectionForm(PlainForm, ConnectionForm):
    class Meta:
        model = Connection
        fields = ["name", "base_url", "model", "price_in", "price_out", *OPTIONS]

    def __init__(self, data: Any, user: User, connection: Connection) -> None:
        super().__init__(data, instance=connection)
        self.user, hosts = user, listed_hosts()
        url, key = self.fields["base_url"], self.fields["key"]
        allowed = _("Allowed hosts: %(hosts)s.") % {"hosts": ", ".join(map(str, hosts))}
        if connection.pk:
            del self.fields["name"]
            url.help_text = f"{allowed} {url.help_text}"
        else:
            url.help_text = " ".join([allowed, _("The URL usually ends in /v1.")])
            self.initial["base_url"] = f"{hosts[0]}/v1" if len(hosts) == 1 else ""
        if not connection.encrypted_key:
            del self.fields["removes_key"]
            key.help_text = _("The key is stored encrypted and never shown again.")
        for name in ("price_in", "price_out"):
            if (price := self.initial[name]) is not None:
                self.initial[name] = f"{price.normalize():f}"
        for name in ("base_url", "model"):
            self.fields[name].widget.attrs |= {"autocomplete": "off", "autocapitalize": "none"}

    def validate_unique(self) -> None:
        """Applies the rules for own connections instead, which include the uniqueness of the name."""
        for fault in () if self.errors else saving.faults_of(self.user, self.instance):
            self.add_error(fault.field, fault.message)

    def options(self) -> list[forms.BoundField]:
        return [self[name] for name in OPTIONS]

    def has_invalid_option(self) -> bool:
        return any(field.errors for field in self.options())


def has_page(user: User) -> bool:
    """Whether the user has these pages. Without listed hosts, people can still delete their keys."""
    return saving.may_add(user) or saving.connections_of(user).exists()


def _check_has_page(user: User) -> None:
    if not has_page(user):
        raise NotFound(_("There is no such page."))


@read_only_page
def connection_list(request: HttpRequest) -> HttpResponse:
    _check_has_page(request.user)
    rows = [(one, is_listed(one.base_url)) for one in saving.connections_of(request.user)]
    context = {"rows": rows, "may_add": saving.may_add(request.user)}
    return render(request, "copilot/own/list.html", context)


@sensitive_variables()
@sensitive_post_parameters("key")
@page
def edit(request: HttpRequest, connection_id: int | None = None) -> HttpResponse:
    user = request.user
    _check_has_page(user)
    connection = Connection() if connection_id is None else saving.own_connection(user, pk=connection_id)
    saving.check_may_add(user)
    had_key, form = bool(connection.encrypted_key), OwnConnectionForm(posted(request), user, connection)
    if form.is_valid():
        with refusal_in(form):
            saving.save_own_connection(user, connection, form.new_key())
            messages.success(request, _("The connection “%(name)s” was saved.") % {"name": connection})
            if had_key and not connection.encrypted_key:
                messages.warning(request, _("The stored API key was removed."))
            if "test" in request.POST and not _passes_test(request, connection):
                return redirect("copilot:edit-connection", connection.pk)
            return redirect("copilot:connections")
        form.ask_for_the_key_again()
    return render(request, "copilot/own/edit.html", {"form": form, "connection": connection})


@action
def test(request: HttpRequest, connection_id: int) -> HttpResponse:
    _passes_test(request, saving.own_connection(request.user, pk=connection_id))
    return redirect("copilot:connections")


def _passes_test(request: HttpRequest, connection: Connection) -> bool:
    try:
        messages.success(request, f"“{connection}”: {saving.try_own_connection(request.user, connection)}")
    except Conflict as refusal:
        messages.error(request, f"“{connection}”: {refusal}")
        return False
    return True


@page
def delete(request: HttpRequest, connection_id: int) -> HttpResponse:
    connection = saving.own_connection(request.user, pk=connection_id)
    if request.method == "POST":
        delete_connection(connection)
        messages.success(request, _("“%(name)s” and its key were deleted.") % {"name": connection})
        return redirect("copilot:connections" if has_page(request.user) else "/")
    used_in = connection.versions.filter(is_current=True).values("scenario")
    context = {"connection": connection, "scenarios": scenarios_of(request.user).filter(pk__in=used_in)}
    return render(request, "copilot/own/delete.html", context)
