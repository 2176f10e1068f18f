"""Summarises the scenario that the wizard will create, and creates it."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from copilot.generation.setup import store_cases
from copilot.models import Generation
from labeling.assignment.pool import workers_needed
from labeling.codebook.files.plan import speaker_warnings
from labeling.importing.drafts import storage
from labeling.importing.drafts.preview import Look, items_of
from labeling.importing.generation_cases import case_document
from labeling.importing.scenario import storing
from labeling.models import Phase
from llars.workspace import inviting
from llars.workspace.plan.sizes import share_of_a_rater
from llars.workspace.wizard.state import STEPS, Wizard
from scenarios import links
from scenarios.access import Access, User, access_to, check_is_researcher
from scenarios.background.kinds import user_of
from scenarios.background.steps import Reporter, store_result
from scenarios.document import read_plan
from scenarios.errors import Conflict, Refusal
from scenarios.models import BackgroundTask, EvaluationRole, JoinLink, Membership, Scenario
from scenarios.phase_shapes import PhaseShape, missing_corpus
from scenarios.team import Roles


def summary_of(wizard: Wizard) -> dict[str, Any]:
    warnings = wizard.items.warnings | wizard.data.warnings
    try:
        plan = read_plan(wizard.document(), warnings, user=wizard.draft.user)
    except Refusal as refusal:
        return {"look": Look(faults=refusal.lines())}
    scenario, people = plan.scenario, wizard.team.roles()
    warnings.update(speaker_warnings(scenario.task, wizard.items.labeled_roles), wizard.truth_warnings())
    if wizard.offer.generates and wizard.items.first:
        case_document(wizard.items.first, warnings)
    raters = sum(roles.evaluation_role == EvaluationRole.ASSESSOR for roles in people.values())
    counts, items = wizard.items.counts, wizard.team.frame.items
    phases = _with_counts([*plan.phases, *missing_corpus(plan.phases)], items)
    rated = items - sum(count for phase, count in phases if phase.is_corpus)
    share = share_of_a_rater(raters, scenario.raters_per_item, scenario.common_items, rated)
    if scenario.items_per_rater and rated:
        share = min(1, scenario.items_per_rater / rated)
    has_samples = any(phase.is_drawn for phase, _count in phases)
    pooled = rated - sum(count for phase, count in phases if phase.is_training)
    outputs = wizard.items.outputs if scenario.task.has_candidates else None
    workers = workers_needed(pooled, scenario.raters_per_item or 1, scenario.items_per_rater or 1)
    return {
        "scenario": scenario,
        "workers": workers if wizard.team.is_for_crowd else None,
        "counts": counts,
        "systems": wizard.systems,
        "sources": list(outputs.systems) if outputs and outputs.have_sources else [],
        "pairs": wizard.pairs,
        "items": items,
        "phases": phases,
        "has_samples": has_samples,
        "has_clusters": wizard.team.frame.has_clusters,
        "warnings": sorted(warnings),
        "people": list(people.items()),
        "raters": raters,
        "decisions": ceil(share * wizard.team.frame.units_in(rated)),
        "is_estimate": share < 1
        or bool(wizard.systems and wizard.systems.are_assumed)
        or (has_samples and (wizard.team.frame.has_clusters or scenario.task.has_spans)),
    }


def _with_counts(shapes: Sequence[PhaseShape], items: int) -> list[tuple[Phase, int]]:
    phases = []
    for shape in shapes:
        count = items if shape is shapes[-1] else min(items, shape.size or 0)
        phases.append((Phase(**dict(shape)), count))
        items -= count
    return phases


def create(request: HttpRequest, wizard: Wizard) -> None:
    """Creates the scenario before it returns. The wizard's page uses `create_in_task`."""
    with storage.running(wizard.draft) as report:
        scenario = _store(wizard, report, lambda scenario: None)
    inviting.announce(request, *_invited_to(scenario, wizard.draft.user))


def create_in_task(task: BackgroundTask, report: Reporter) -> dict[str, Any]:
    user = user_of(task)
    if "result" not in task.checkpoint:
        check_is_researcher(user)
        wizard = Wizard(storage.draft_of(task))
        # Someone in the team may have been erased, or a model removed, while the task waited.
        if wizard.first_open_step(until=STEPS[-1]) != STEPS[-1]:
            raise Conflict(_("The draft is no longer complete. Check it, and create the scenario again."))
        _store(wizard, report, lambda scenario: store_result(task, {"scenario": scenario.pk}))
    result = task.checkpoint["result"]
    if "messages" not in result and (scenario := Scenario.objects.filter(pk=result["scenario"]).first()):
        access, invited = _invited_to(scenario, user)
        if invited and settings.SENDS_MAIL:
            # After a crash, it is not known which e-mails went out, so none is sent again.
            words = _(
                "The server stopped while it was sending the invitations, so some people may have no e-mail. "
                "The Team tab lists the invitations and their links."
            )
            store_result(task, result | {"messages": [(messages.WARNING, words)]})
        result["messages"] = inviting.send_invitations(task.arguments["site"], access, invited)
        store_result(task, result)
    storage.remove_files_of(task)
    return result


def _store(wizard: Wizard, report: Reporter, when_stored: Callable[[Scenario], None]) -> Scenario:
    draft, plan = wizard.draft, read_plan(wizard.document(), set(), user=wizard.draft.user)
    items = items_of(draft, wizard.read_as, wizard.cutting, Look(), wizard.choices)
    with storing(plan, [] if wizard.offer.generates else items, draft.user, report) as scenario:
        if wizard.offer.generates:
            store_cases(scenario, items, set())
        [access] = access_to(draft.user, [scenario])
        for name, roles in wizard.team.roles().items():
            if inviting.is_address(name) and name.lower() != draft.user.email.lower():
                links.invite_by_email(access, name, roles)
        if wizard.team.is_for_crowd:
            links.create_link([access], Roles(), crowd=wizard.team.crowd())
        storage.finish(draft, scenario)
        when_stored(scenario)
    return scenario


def first_page(scenario_id: int) -> str:
    """Returns the address at which the wizard ends."""
    awaits_answers = Generation.objects.filter(scenario_id=scenario_id, scenario__items=None).exists()
    return reverse("copilot:generation" if awaits_answers else "workspace", args=[scenario_id])


def _invited_to(scenario: Scenario, owner: User) -> tuple[Access, list[Membership | JoinLink]]:
    members = [one for one in scenario.memberships.all() if one.is_pending]
    return access_to(owner, [scenario])[0], [*members, *scenario.links.exclude(email="").order_by("pk")]
