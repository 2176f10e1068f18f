"""The phases on the Overview tab."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from copilot.notices import units_without_suggestions
from evaluation.analysis.agreement import Agreement
from evaluation.analysis.phases import agreement_by_phase, assisted_phases
from evaluation.analysis.scope import Scope
from evaluation.selection import Selection
from evaluation.tables import numbers
from labeling.models import Phase
from labeling.phases.changes import change_phase, phase_of
from labeling.phases.progress import PhaseProgress, progress_by_phase
from labeling.phases.release import why_release_ended
from labeling.phases.sample_checks import sample_warnings
from labeling.training.summary import Summary, summaries_of
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.pages import action, refusal_as_message

DIMENSIONS_SHOWN = 4
# With more votes than this, computing alpha would slow down the Overview tab, which opens first.
MOST_VOTES = 100_000


@dataclass(frozen=True)
class Alpha:
    # The dimension's name, or empty if the task has only one dimension.
    dimension: str
    value: str
    interval: str
    dimension_id: str = ""


@dataclass(frozen=True)
class Row:
    progress: PhaseProgress
    alphas: list[Alpha]
    is_assisted: bool
    # The number of its units for which raters would get no suggestion, although the co-pilot is on.
    unsuggested: int = 0
    training: Summary | None = None


def phases_of(scenario: Scenario) -> dict[str, Any]:
    phases = list(scenario.phases.all())
    progress = progress_by_phase(phases)
    shows_alpha = 0 < sum(one.done for one in progress) <= MOST_VOTES
    scope = Scope(scenario, Selection())
    agreements, assisted = (agreement_by_phase(scope), assisted_phases(scope)) if shows_alpha else ({}, [])
    missing = units_without_suggestions(scenario) if phases else {}
    training = summaries_of(scenario) if any(phase.is_training for phase in phases) else {}
    return {
        "phases": [
            Row(
                one,
                _alphas(agreements.get(one.phase, {})),
                one.phase in assisted,
                missing.get(one.phase.pk, 0),
                training.get(one.phase.pk),
            )
            for one in progress
        ],
        "next_phase": next((phase for phase in phases if phase.is_locked and not phase.is_corpus), None),
        "training_items": sum(one.items for one in training.values()),
        "sample_warnings": sample_warnings(scenario) if phases else [],
        "trainings": list(training.values()),
        "shows_alpha": shows_alpha,
    }


def _alphas(by_dimension: dict[str, Agreement]) -> list[Alpha]:
    defined = (one for one in by_dimension.values() if one.alpha.value is not None)
    return [
        Alpha(
            one.dimension.name if len(by_dimension) > 1 else "",
            numbers.short(one.alpha.value),
            numbers.interval(one.alpha, numbers.short) if one.alpha.ci else "",
            one.dimension.id if len(by_dimension) > 1 else "",
        )
        for one in islice(defined, DIMENSIONS_SHOWN)
    ]


@action
def set_state(request: HttpRequest, scenario_id: int, phase_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    if not access.scenario.phases.filter(pk=phase_id).exists():
        messages.error(request, _("This phase was removed while the page was open. Nothing was changed."))
        return redirect("workspace", scenario_id)
    with refusal_as_message(request):
        was_released = phase_of(access.scenario, phase_id).rulings_released
        phase = change_phase(access, phase_id, {"state": request.POST.get("state")})
        message_by_state: dict[str, str] = {
            Phase.State.LOCKED: _("The phase “%(name)s” is locked. Raters cannot see its items."),
            Phase.State.OPEN: _("The phase “%(name)s” is open. Its items now appear in the raters’ lists."),
            Phase.State.CLOSED: _(
                "The phase “%(name)s” is closed. Raters can read their votes, but cannot change them."
            ),
        }
        messages.success(request, message_by_state[phase.state] % {"name": phase.name})
        for warning in why_release_ended(was_released, phase):
            messages.warning(request, warning)
        if phase.state == Phase.State.OPEN and (
            count := units_without_suggestions(access.scenario).get(phase.pk)
        ):
            words = ngettext(
                "Raters get no suggestion for %(count)d unit of “%(name)s” until you start the LLM run.",
                "Raters get no suggestions for %(count)d units of “%(name)s” until you start the LLM run.",
                count,
            )
            messages.warning(request, words % {"count": count, "name": phase.name})
    back = request.POST.get("back", "")
    goes_back = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
    return redirect(back) if goes_back else redirect("workspace", scenario_id)
