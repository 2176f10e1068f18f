"""The Overview tab, and the views that duplicate, archive or delete a scenario."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from copilot.notices import waiting_for_a_new_run
from copilot.runs.status import run_of
from evaluation.selection import Selection
from labeling.assignment.pool_state import pool_state
from labeling.checks.notices import notices_of
from labeling.codebook.sent_back import SentBack
from labeling.importing.background import duplicate_from_page
from labeling.lifecycle import Copy, name_of_copy
from labeling.phases.progress import own_progress
from labeling.phases.samples import late_items
from llars.workspace.crowd.overview import crowd_on_overview
from llars.workspace.generation_steps import generation_steps
from llars.workspace.home import invitations_url
from llars.workspace.phases import phases_of
from llars.workspace.plan.steps import steps_of
from scenarios import lifecycle, limits, team
from scenarios.access import authorise, check_is_researcher
from scenarios.background.views import response_for, show_result
from scenarios.fields import PlainForm
from scenarios.grants import Can
from scenarios.models import BackgroundTask
from scenarios.pages import action, page, posted, read_only_page, render_tab
from scenarios.status import why_voting_is_closed


@read_only_page
def overview(request: HttpRequest, scenario_id: int) -> HttpResponse:
    """Shows the Overview tab. Non-managers are redirected to their list of items or their invitations."""
    access = authorise(request.user, scenario_id, None)
    if not access.is_manager:
        return redirect("labeling:overview", scenario_id) if access.has_queue else redirect(invitations_url())
    # First, because it stores the outcomes of workers who have closed the page.
    crowd = crowd_on_overview(request, access)
    own = own_progress([access.scenario], access.user).get(scenario_id) if access.votes else None
    closed = why_voting_is_closed(access.scenario)
    sent_back = SentBack(access.scenario)
    steps = steps_of(access)
    has_open_work = bool(own and own.has_open_work and not closed)
    generation = generation_steps(
        request, access, crowd["steps"] if crowd else [], has_own_work=has_open_work
    )
    context = {
        # Once there are items, a plan with samples has the next step.
        "generation": None if generation and generation["is_generated"] and steps else generation,
        "crowd": crowd,
        "steps": steps,
        "next_step": next((step for step in steps if step.state == "next"), None),
        "late": late_items(access.scenario).count() if steps else 0,
        "has_samples": bool(steps),
        "splits": sent_back.by_split(sent_back.votes()),
        "units": Selection().items_in(access.scenario).count_units(),
        "run": run_of(access.scenario),
        "new_versions": waiting_for_a_new_run(access.scenario),
        "closed": closed,
        "own": own,
        "pool": crowd["pool"] if crowd else access.scenario.has_pool and pool_state(access.scenario),
        "has_open_work": has_open_work,
        "invited": team.invited_assessors(access.scenario),
        **notices_of(access.scenario),
        **phases_of(access.scenario),
    }
    return render_tab(request, access, "workspace/overview.html", context)


@action
def rate_too(request: HttpRequest, scenario_id: int) -> HttpResponse:
    """Makes the signed-in manager an assessor."""
    team.become_assessor(authorise(request.user, scenario_id, Can.EDIT))
    messages.success(
        request,
        _(
            "You are now an assessor. "
            "As a manager you can see everyone’s votes, so your own votes are marked as not blind."
        ),
    )
    return redirect("team" if "stay" in request.POST else "labeling:overview", scenario_id)


class DuplicateForm(PlainForm):
    name = forms.CharField(label=gettext_lazy("Name of the copy"), max_length=limits.NAME_CHARACTERS)
    items = forms.BooleanField(label=gettext_lazy("Copy the items in their current state"), required=False)
    team = forms.BooleanField(label=gettext_lazy("Invite the same team with the same roles"), required=False)


@page
def duplicate(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    check_is_researcher(request.user)
    form = DuplicateForm(posted(request), initial={"name": name_of_copy(access.scenario)})
    if form.is_valid():
        task = duplicate_from_page(request, access.scenario, Copy(**form.cleaned_data))
        if task.state != BackgroundTask.State.FAILED:
            return response_for(request, task)
        show_result(request, task, form)
    return render(request, "workspace/duplicate.html", {"scenario": access.scenario, "form": form})


@action
def archive(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    archived = "restore" not in request.POST
    lifecycle.set_archived(access, archived=archived)
    message = (
        _("“%(name)s” was archived. Its data is kept, but voting and importing are no longer possible.")
        if archived
        else _(
            "“%(name)s” is no longer archived. Its status is now set automatically, which may reopen voting."
        )
    )
    messages.success(request, message % {"name": access.scenario})
    return redirect("home")


class DeleteForm(PlainForm):
    name = forms.CharField(
        label=gettext_lazy("To confirm, type the scenario’s name"),
        widget=forms.TextInput({"autocomplete": "off"}),
    )


@page
def delete(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.DELETE)
    scenario = access.scenario
    form = DeleteForm(posted(request))
    if form.is_valid():
        # Browsers collapse white space, so the user cannot see how many spaces the name has.
        if form.cleaned_data["name"].split() == scenario.name.split():
            lifecycle.delete_scenario(access)
            messages.success(request, _("“%(name)s” was deleted.") % {"name": scenario})
            return redirect("home")
        form.add_error("name", _("This is not the scenario’s name, so nothing was deleted."))
    context = {"scenario": scenario, "form": form, "contents": lifecycle.contents_of(scenario)}
    return render(request, "workspace/delete.html", context)
