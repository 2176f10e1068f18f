from typing import Any

from axes.models import AccessFailureLog, AccessLog
from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.forms import AdminUserCreationForm, UserChangeForm
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from knox.models import AuthToken

from llars.accounts.creating import researcher_permission, set_password_path
from llars.accounts.models import User
from llars.addresses import link_for_others
from scenarios import links, team
from scenarios.transactions import write_transaction


class WithResearcher(forms.ModelForm):
    is_researcher = forms.BooleanField(
        label=_("Researcher"), required=False, help_text=_("May create scenarios.")
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["is_researcher"] = self.instance.user_permissions.contains(researcher_permission())


class NewAccountForm(WithResearcher, AdminUserCreationForm):
    pass


class AccountForm(WithResearcher, UserChangeForm):
    pass


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin):
    add_form = NewAccountForm
    form = AccountForm
    add_fieldsets = [
        (
            None,
            {"fields": ["username", "email", "is_researcher", "usable_password", "password1", "password2"]},
        )
    ]
    fieldsets = [
        (None, {"fields": ["username", "password", "email"]}),
        (_("Rights"), {"fields": ["is_active", "is_researcher", "is_superuser", "groups"]}),
    ]
    list_display = ["username", "email", "is_superuser", "is_active", "last_login"]
    list_filter = ["is_superuser", "is_active", "groups"]
    actions = ["password_links"]

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        permissions = form.instance.user_permissions
        (permissions.add if form.cleaned_data["is_researcher"] else permissions.remove)(
            researcher_permission()
        )
        team.note_administrator(form.instance)
        links.withdraw_links_of(form.instance)

    @admin.action(description=_("Show links that set a new password"), permissions=["change"])
    def password_links(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            words = _("For %(name)s, once and within three days: %(link)s")
            self.message_user(
                request, words % {"name": user, "link": link_for_others(request, set_password_path(user))}
            )

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would ask for the right to delete each derived grant."""
        lines = [
            _("%(name)s, with their memberships and keys. Their votes stay.") % {"name": user}
            for user in objs
        ]
        return lines, {self.opts.verbose_name_plural: len(objs)}, set(), []

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        self.delete_queryset(request, User.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        with write_transaction():
            for user in queryset:
                team.leave_every_scenario(user)
                user.is_active = False
                links.withdraw_links_of(user)
                user.delete()


# Both logs are switched off. The lock-outs themselves stay, so that an administrator can lift one.
admin.site.unregister([AuthToken, AccessLog, AccessFailureLog])


@admin.register(AuthToken)
class KeyAdmin(admin.ModelAdmin):
    """To revoke keys. Each person makes their own, on their account page."""

    list_display = ["token_key", "user", "created"]
    fields = ["token_key", "user", "created"]
    search_fields = ["user__username"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_add_permission = has_change_permission
