"""The steps that a worker goes through, and the one that is next."""

from dataclasses import dataclass

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from labeling.assignment.pool import can_take_places
from labeling.assignment.queue import Queue
from labeling.consent.agreements import needs_consent
from labeling.consent.questions import needs_answers
from labeling.crowd.completion import completion_of
from labeling.models import Item, Phase
from labeling.study import StudyItems
from scenarios.access import Access
from scenarios.guests import is_guest
from scenarios.models import Scenario
from scenarios.status import why_voting_is_closed


def steps_of(scenario: Scenario) -> dict[str, str]:
    """Returns the names of the steps that this study has, in their order."""
    steps = {
        "consent": scenario.consent and _("Consent"),
        "questions": scenario.questions and _("About you"),
        "instructions": _("Instructions"),
        "training": _training_items(scenario) and pgettext("purpose", "Training"),
        "items": _("Items"),
        "completion": _("Completion code"),
    }
    return {step: name for step, name in steps.items() if name}


@dataclass(frozen=True)
class Workload:
    """The numbers of items that a worker will get. Checks are among `items`."""

    training: int
    items: int


def workload_of(scenario: Scenario) -> Workload:
    unlocked = scenario.items.exclude(phase__state=Phase.State.LOCKED)
    items = StudyItems([scenario]).items(unlocked).count()
    items = min(items, scenario.items_per_rater or items)
    if scenario.checks:
        items += min(items // scenario.checks["every"], scenario.items.checks().count())
    return Workload(_training_items(scenario), items)


def _training_items(scenario: Scenario) -> int:
    return Item.objects.filter(phase__in=scenario.phases.filter(purpose=Phase.Purpose.TRAINING)).count()


def next_step(access: Access) -> str:
    """Returns the address of what is next for the rater. A member's overview says the rest."""
    scenario, is_worker = access.scenario, is_guest(access.user) and access.votes
    # Nobody should read and answer first, and only then learn that they cannot take part.
    if is_worker and (why_voting_is_closed(scenario) or completion_of(access).state != "working"):
        return reverse("labeling:completion", args=[scenario.pk])
    if needs_consent(access):
        return reverse("labeling:consent", args=[scenario.pk])
    if needs_answers(access):
        return reverse("labeling:questions", args=[scenario.pk])
    if not is_guest(access.user):
        return reverse("labeling:overview", args=[scenario.pk])
    queue = Queue(access)
    if phase := _to_retry(queue):
        return reverse("labeling:training", args=[scenario.pk, phase.pk])
    has_begun = queue.rater and queue.rater.assignments.filter(is_served=True).exists()
    return reverse("labeling:continue" if has_begun else "labeling:instructions", args=[scenario.pk])


def has_more_to_do(queue: Queue) -> bool:
    access = queue.access
    if needs_consent(access) or needs_answers(access) or can_take_places(access, queue.rater):
        return True
    return bool(_to_retry(queue) or queue.first_open())


def _to_retry(queue: Queue) -> Phase | None:
    training = queue.training.current
    is_due = training and training.can_retry and training.phase.state == Phase.State.OPEN
    return training.phase if training and is_due else None
