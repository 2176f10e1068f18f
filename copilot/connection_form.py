"""The form for a model connection. The admin and the pages for own connections share it."""

from django import forms
from django.utils.translation import gettext_lazy as _

from copilot import connections
from copilot.notices import outdated_by_connection
from scenarios.errors import Refusal
from scenarios.guarded_forms import GuardedForm


class ConnectionForm(GuardedForm, forms.ModelForm):
    key = forms.CharField(
        label=_("API key"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("The key is stored encrypted and never shown again. Leave empty to keep the stored key."),
    )
    removes_key = forms.BooleanField(label=_("Remove the stored key"), required=False)

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound and not self.errors:
            self.confirm(outdated_by_connection(self.instance))
        self.ask_for_the_key_again()

    def ask_for_the_key_again(self) -> None:
        # The page comes back without the key, so saving again would silently keep the old one.
        if self.errors and self["key"].data and "key" not in self.errors:
            self.add_error("key", _("Enter the key again. It was not saved, and is never shown on a page."))

    def clean_key(self) -> str:
        try:
            return connections.checked_key(self.cleaned_data["key"])
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None

    def new_key(self) -> str | None:
        """Returns the key as `save_connection` takes it."""
        return self.cleaned_data["key"] or ("" if self.cleaned_data.get("removes_key") else None)
