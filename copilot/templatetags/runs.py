from django import template
from django.urls import reverse

from copilot.runs.cards import cards_of, shows_whole_card
from copilot.runs.forms import ALL_ITEMS
from copilot.runs.status import Progress, Run
from scenarios.access import User
from scenarios.models import Scenario

register = template.Library()
register.filter("cards", cards_of)
register.filter("shows_whole_card", shows_whole_card)


@register.filter
def can_be_started_by(progress: Progress, user: User) -> bool:
    parts = progress.models if isinstance(progress, Run) else progress.parts
    return progress.can_start and any(one.can_start and one.owner in (None, user) for one in parts)


@register.filter
def resume_url(progress: Progress, scenario: Scenario) -> str:
    first = progress.parts[0]
    query = {"group": first.group.pk} if first.group else {"phase": ALL_ITEMS, "prompt": first.prompt}
    return reverse("copilot:new-run", args=[scenario.pk], query=query)


@register.filter
def start_url(progress: Progress, scenario: Scenario) -> str:
    """Leads to the start of all models on the whole scenario, or to an unfinished start that named some."""
    for one in progress.parts:
        if one.group and one.group.is_selective and one.can_start:
            return resume_url(Progress([one]), scenario)
    return reverse(
        "copilot:start", args=[scenario.pk], query={"phase": ALL_ITEMS} if scenario.phases.exists() else None
    )
