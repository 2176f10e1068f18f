"""The page that makes a scenario a crowd study, and later changes its numbers and codes."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from copilot.generation_pages.outlook import expected_items
from labeling.models import Rater, Vote
from llars.workspace.crowd.forms import CODES, CrowdForm
from llars.workspace.crowd.overview import address_and_warnings, crowd_link_of
from llars.workspace.crowd.setting_aside import items_to_rate
from llars.workspace.crowd_links import PROLIFIC_RETURN
from llars.workspace.ticks import PAGES, tick_off
from scenarios import links, team
from scenarios.access import Access, authorise, lock_scenario
from scenarios.db.transactions import write_transaction
from scenarios.document import settings_of
from scenarios.grants import Can
from scenarios.guarded_forms import GuardedForm
from scenarios.lifecycle import change_settings, consequences_of
from scenarios.models import JoinLink, Scenario
from scenarios.pages import action, page, posted, refusal_in, render_tab


class SetUpForm(GuardedForm, CrowdForm):
    def __init__(self, data: Any, scenario: Scenario, link: JoinLink | None) -> None:
        super().__init__(data)
        items = items_to_rate(scenario).count() or expected_items(scenario)
        tests_a_judge = bool(scenario.task.has_candidates or scenario.llm_assessors)
        self.ask_for_crowd(items, settings_of(scenario)["distribution"], tests_a_judge=tests_a_judge)
        for name in CODES:
            address = getattr(links.crowd_of(link), name) if link else None
            # A Prolific code is shown as it was typed.
            code = (address or "").removeprefix(PROLIFIC_RETURN)
            self.fields[name].initial = code if code.isascii() and code.isalnum() else address

    def clean(self) -> None:
        self.check_crowd()

    def changes(self) -> dict[str, Any]:
        return {"distribution": self.pool_distribution()}


@page
def set_up(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    scenario, link = access.scenario, crowd_link_of(access.scenario)
    typed = request.GET if "crowd_items" in request.GET else None
    form = SetUpForm(posted(request) or typed, scenario, link)
    if (
        request.method == "POST"
        and form.is_valid()
        and form.confirm(consequences_of(scenario, form.changes()))
    ):
        with refusal_in(form):
            _store(access, form)
            messages.success(request, _("Saved."))
            return redirect("workspace", scenario_id)
    by_people = Vote.objects.filter(rater__scenario=scenario, rater__kind=Rater.Kind.HUMAN)
    context = {
        "form": form,
        "crowd": link and address_and_warnings(request, access, link),
        "has_votes": by_people.done().exists(),
    }
    return render_tab(request, access, "workspace/crowd/page.html", context)


def _store(access: Access, form: SetUpForm) -> None:
    with write_transaction():
        # After a double click, the second request finds the first one's link.
        link = crowd_link_of(lock_scenario(access.scenario))
        change_settings(access, form.changes(), set())
        crowd = form.crowd(links.crowd_of(link).id_parameter) if link else form.crowd()
        if link and link.is_open:
            links.change_crowd(access, link, crowd)
        else:
            links.create_link([access], team.Roles(), crowd=crowd)


@action
def take_step(request: HttpRequest, scenario_id: int) -> HttpResponse:
    """Ticks off one of the Overview's steps that leaves no trace in the study."""
    access = authorise(request.user, scenario_id, Can.EDIT)
    tick_off(request, access.scenario, step := request.POST.get("step", ""))
    return redirect(PAGES.get(step, "workspace"), access.scenario.pk)
