"""Tells a manager which items can be handed over, and what that has done."""

from django.contrib import messages
from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling.assignment.planned import HandOver, left_unfinished
from scenarios.models import Scenario


def unfinished_in(scenario: Scenario) -> dict[str, int]:
    """Returns the context of labeling/unfinished.html."""
    left = left_unfinished(scenario).values("item").distinct()
    return {
        "unfinished": left.filter(rater__is_excluded=False).count(),
        "of_excluded": left.filter(rater__is_excluded=True).count(),
    }


def report_hand_over(request: HttpRequest, result: HandOver) -> None:
    if result.reassigned:
        message = ngettext(
            "%(count)d item was reassigned to another rater.",
            "%(count)d items were reassigned to other raters.",
            result.reassigned,
        )
        messages.success(request, message % {"count": result.reassigned})
    if result.waiting:
        message = ngettext(
            "%(count)d item still has too few raters, because nobody else can take it. "
            "Invite another assessor, who will get it automatically.",
            "%(count)d items still have too few raters, because nobody else can take them. "
            "Invite another assessor, who will get them automatically.",
            result.waiting,
        )
        messages.warning(request, message % {"count": result.waiting})
    elif not result.reassigned:
        messages.info(request, _("No items are left to reassign."))
