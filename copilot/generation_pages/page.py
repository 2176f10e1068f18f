"""The page that sets up generating, tries a case, starts the calls and shows their progress."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from copilot.generation.control import start_generation, stop_generation, try_case
from copilot.generation.filling import placeholders_of
from copilot.generation.items import lessons_and_checks_with
from copilot.generation.setup import set_up
from copilot.generation.status import GenerationStatus, failures_of, outcomes_of, status_of_generation
from copilot.generation.systems import current_systems, generation_of, planned_systems, settings_in
from copilot.generation_pages.forms import SetUpForm
from copilot.generation_pages.outlook import Outlook, has_yet_to_rate, is_attended, is_winding_down
from copilot.models import Case
from copilot.runs.cards import FAILURES_LISTED
from copilot.runs.forms import BudgetForm, as_typed
from copilot.runs.status import RunState
from labeling.importing.drafts.forms import ENDINGS
from scenarios.access import Access, authorise
from scenarios.db.transactions import write_transaction
from scenarios.errors import InvalidInput, Refusal
from scenarios.generation_shapes import GenerationSettings
from scenarios.grants import Can
from scenarios.lifecycle import change_settings
from scenarios.models import Scenario
from scenarios.pages import action, add_refusal, page, read_only_page, refusal_in, render_tab
from scenarios.shapes import Warnings, parse

CASES_SHOWN = 3
# The placeholders on offer are those of the first cases. Saving a prompt checks it against all.
CASES_SAMPLED = 200
# A worker is without a lease for a moment between two of its tasks, so one look says nothing.
LOOKS_UNTIL_UNATTENDED = 4


def page_url(scenario: Scenario, fragment: str | None = None, case: Case | None = None) -> str:
    query = {"case": case.pk} if case else None
    return reverse("copilot:generation", args=[scenario.pk], query=query, fragment=fragment)


def _number_in(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 19 else 0


def _case_in(scenario: Scenario, text: str) -> Case | None:
    return scenario.cases.filter(pk=_number_in(text)).first() if text else None


@page
def generation_page(request: HttpRequest, scenario_id: int) -> HttpResponse:
    if request.method != "POST":
        return _render(request, authorise(request.user, scenario_id, Can.VIEW_RESULTS))
    access = authorise(request.user, scenario_id, Can.EDIT)
    form = _form(request.POST, access)
    if form.is_valid():
        with refusal_in(form):
            if form.confirm(_consequences(access, form.changes())):
                return _save(request, access, form)
    return _render(request, access, form)


def _form(data: Any, access: Access) -> SetUpForm:
    return SetUpForm(data, settings_in(generation_of(access.scenario)), access.user)


def _consequences(access: Access, changes: dict[str, Any]) -> list[str]:
    """Warns before a change sets aside more than the answers to tried cases."""
    generation = generation_of(scenario := access.scenario)
    if not (generation and generation.group_id):
        return []
    planned = planned_systems(scenario, parse(GenerationSettings, changes), access.user)
    kept = {one.pk for one in planned.values()}
    lost = [one for one in current_systems(scenario) if one.pk not in kept and one.answers.exists()]
    if not lost:
        return []
    words = _(
        "This change takes the answers of %(names)s out of the study. They are kept in case you undo it. "
        "A changed prompt or setting needs new calls."
    )
    consequences = [words % {"names": ", ".join(one.name for one in lost)}]
    lessons, checks = lessons_and_checks_with(scenario, lost)
    if lessons or checks:
        words = _(
            "It also deletes the training items (%(lessons)d) and checks (%(checks)d) that show these "
            "answers, with your right answers and explanations. Undoing the change does not bring them back."
        )
        consequences.append(words % {"lessons": lessons, "checks": checks})
    return consequences


def _save(request: HttpRequest, access: Access, form: SetUpForm) -> HttpResponse:
    warnings: Warnings = set()
    set_up(access.scenario, form.changes(), by=access.user, warnings=warnings)
    for warning in sorted(warnings):
        messages.warning(request, warning)
    if "try" in request.POST:
        return _try(request, access, request.POST["try"], is_at_top=bool(warnings))
    if not warnings and "onward" in request.POST:
        return redirect(page_url(access.scenario, "run"))
    messages.success(request, _("Saved."))
    return redirect(page_url(access.scenario))


def _try(request: HttpRequest, access: Access, key: str, *, is_at_top: bool = False) -> HttpResponse:
    try:
        case = try_case(access.scenario, _case_in(access.scenario, key), by=access.user)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(page_url(access.scenario))
    return redirect(page_url(access.scenario, None if is_at_top else "trial", case))


@action
def try_one(request: HttpRequest, scenario_id: int) -> HttpResponse:
    return _try(request, authorise(request.user, scenario_id, Can.EDIT), request.POST.get("case", ""))


@action
def start(request: HttpRequest, scenario_id: int) -> HttpResponse:
    """Starts, resumes or retries."""
    access = authorise(request.user, scenario_id, Can.EDIT)
    form, outlook = (
        BudgetForm(request.POST),
        Outlook(access, status_of_generation(access.scenario), request.POST),
    )
    if form.is_valid() and (outlook.pairs is None or outlook.pairs.is_valid()):
        try:
            _check_start(outlook, request.POST.get("shown"), form.cleaned_data["budget"])
            with write_transaction():
                if outlook.pairs:
                    change_settings(access, {"config": outlook.pairs.config()}, set())
                start_generation(access.scenario, budget=form.cleaned_data["budget"], by=access.user)
            return redirect(page_url(access.scenario))
        except Refusal as refusal:
            access.scenario.refresh_from_db()
            add_refusal(form, refusal)
    return _render(request, access, budget=form)


def _check_start(outlook: Outlook, shown: str | None, budget: float | None) -> None:
    if shown not in (None, outlook.fingerprint):
        raise InvalidInput(
            _(
                "Nothing was started, because the cases, prompts or models have changed. "
                "Check them, and start again."
            )
        )
    if outlook.status.is_at_its_budget and budget is not None and budget == outlook.status.budget:
        words = _("The run stopped at this budget. Enter a larger one, or leave it empty for no limit.")
        raise InvalidInput(words, field="budget")


@action
def stop(request: HttpRequest, scenario_id: int) -> HttpResponse:
    stop_generation(scenario := authorise(request.user, scenario_id, Can.EDIT).scenario)
    return redirect(page_url(scenario))


@read_only_page
def progress(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.VIEW_RESULTS)
    return render(request, "copilot/generation/progress.html", _live_context(request, access))


def _render(
    request: HttpRequest, access: Access, form: SetUpForm | None = None, budget: BudgetForm | None = None
) -> HttpResponse:
    if not access.scenario.task.judges_systems:
        return render_tab(request, access, "copilot/generation/unsuited.html", {})
    cases = list(access.scenario.cases.all()[:CASES_SAMPLED])
    context = {
        "set_up": form or _form(None, access),
        "cases": cases[:CASES_SHOWN],
        "placeholders": placeholders_of(cases),
        "endings": ENDINGS,
    }
    context |= _live_context(request, access, budget)
    return render_tab(request, access, "copilot/generation/page.html", context)


def _live_context(request: HttpRequest, access: Access, budget: BudgetForm | None = None) -> dict[str, Any]:
    scenario, status = access.scenario, status_of_generation(access.scenario)
    is_running = status.state == RunState.RUNNING
    is_busy = is_running or status.is_trying
    looks = (
        _number_in(request.GET.get("looks", "")) + 1 if is_busy and not is_attended(scenario, status) else 0
    )
    context = {
        "access": access,
        "scenario": scenario,
        "run": status,
        "is_busy": is_busy,
        "is_winding_down": is_winding_down(scenario, status),
        "looks": looks,
        "is_unattended": looks > LOOKS_UNTIL_UNATTENDED,
        "failures": failures_of(scenario)[:FAILURES_LISTED] if status.failed else [],
        "trial": _trial(request, access, status),
        "form": budget
        or BudgetForm(initial=None if status.budget is None else {"budget": as_typed(status.budget)}),
    }
    if not is_running and (status.can_start or not status.total):
        context["outlook"] = outlook = Outlook(access, status, request.POST or request.GET)
        context |= {} if outlook.obstacle else outlook.costs()
    return context


def _trial(request: HttpRequest, access: Access, status: GenerationStatus) -> dict[str, Any] | None:
    cases = access.scenario.cases
    case = _case_in(access.scenario, request.GET.get("case", "")) or (None if status.group else cases.first())
    outcomes = outcomes_of(access.scenario, [case])[case] if case else []
    if not (case and any(one.answer or one.fault or one.is_waiting for one in outcomes)):
        return None
    return {
        "case": case,
        "outcomes": outcomes,
        "is_waiting": any(one.is_waiting for one in outcomes),
        "following": cases.filter(pk__gt=case.pk).first(),
        "is_folded": has_yet_to_rate(access, status),
    }
