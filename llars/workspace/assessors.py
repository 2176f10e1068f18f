"""The LLM assessors on the Team tab."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from copilot.forms import model_choices
from copilot.runs.status import run_of
from scenarios.access import User, authorise, lock_scenario
from scenarios.db.transactions import write_transaction
from scenarios.grants import Can
from scenarios.lifecycle import change_settings
from scenarios.models import Scenario
from scenarios.pages import action, refusal_as_message


def assessors_of(scenario: Scenario, user: User = None) -> dict[str, Any]:
    run, choices = run_of(scenario), model_choices(user=user)
    return {
        "run": run,
        "llm_assessors": [one for one in run.models if one.is_assessor],
        "has_connections": bool(choices),
        "other_models": [choice for choice in choices if choice[0] not in scenario.llm_assessors],
    }


@action
def change_assessors(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    removes = "remove" in request.POST
    name = request.POST.get("remove" if removes else "add", "")
    with refusal_as_message(request), write_transaction():
        others = [one for one in lock_scenario(access.scenario).llm_assessors if one != name]
        change_settings(access, {"llm_assessors": others if removes else [*others, name]}, set())
        message = (
            _("%(name)s is no longer an LLM assessor. Its votes are kept.")
            if removes
            else _("%(name)s is now an LLM assessor.")
        )
        messages.success(request, message % {"name": name})
    return redirect("team", scenario_id)
