"""The form fields that join links and crowd links share."""

from django import forms
from django.utils.translation import gettext_lazy as _

from scenarios.fields import MomentField
from scenarios.links import MOST_USES


def expiry_field() -> MomentField:
    help_text = _("Leave empty if the link should never expire.")
    return MomentField(label=_("Expires"), required=False, help_text=help_text)


def uses_field(initial: int | None = None) -> forms.IntegerField:
    return forms.IntegerField(
        label=_("Maximum number of uses"),
        min_value=1,
        max_value=MOST_USES,
        required=False,
        initial=initial,
        help_text=_("Leave empty for no limit."),
    )
