"""Remembers, in the manager's session, the steps of a plan that leave no trace in the study."""

from django.http import HttpRequest
from django.urls import reverse

from llars.workspace.plan.steps import Button
from scenarios.models import Scenario

# The page that opens when a step is ticked off.
PAGES = {
    "preview": "labeling:worker-preview",
    "leaderboard": "evaluation:sources",
    "judge": "evaluation:judges",
}
TICKED = ("training", "checks", "consent", "workers", "approve", "no-judge", *PAGES)


def tick_button(scenario: Scenario, text: str, step: str) -> Button:
    return Button(text, reverse("workspace:crowd-step", args=[scenario.pk]), {"step": step})


def tick_off(request: HttpRequest, scenario: Scenario, step: str) -> None:
    """Notes the step, with the number of workers who have completed the study so far."""
    if step in TICKED:
        request.session[_key(scenario, step)] = scenario.participants.filter(outcome="completed").count()


def ticked_steps(request: HttpRequest, scenario: Scenario) -> dict[str, int]:
    keys = {step: _key(scenario, step) for step in TICKED}
    return {step: request.session[key] for step, key in keys.items() if key in request.session}


def _key(scenario: Scenario, step: str) -> str:
    return f"crowd:{scenario.pk}:{step}"
