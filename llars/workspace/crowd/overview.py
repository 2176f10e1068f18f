"""What the Overview shows of a crowd study."""

from typing import Any

from django.http import HttpRequest

from evaluation.participants.roster import STATES, Roster
from labeling.assignment.pool_state import pool_state
from llars.workspace.crowd.steps import crowd_steps
from llars.workspace.crowd.warnings import address_warnings, rule_warnings
from llars.workspace.crowd_links import panel_address
from scenarios import links
from scenarios.access import Access
from scenarios.models import JoinLink, Scenario


def crowd_link_of(scenario: Scenario) -> JoinLink | None:
    """Returns the newest crowd link that is open, or else the newest. Only a crowd study has one."""
    found = scenario.links.filter(crowd__isnull=False)
    return max(found, key=lambda link: (link.is_open, link.pk), default=None)


def address_and_warnings(
    request: HttpRequest, access: Access, link: JoinLink, *, needs_workers: bool = True
) -> dict[str, Any]:
    if not link.is_open:
        return {"address": "", "warnings": []}
    address = panel_address(request, link)
    of_address = address_warnings(address) if needs_workers else ()
    return {
        "address": address if links.links_shown_to(access.user, [link]) else "",
        "warnings": [*of_address, *rule_warnings(access.scenario, link)],
    }


def crowd_on_overview(request: HttpRequest, access: Access) -> dict[str, Any] | None:
    if (link := crowd_link_of(access.scenario)) is None:
        return None
    roster = Roster(access.scenario)
    pool = pool_state(access.scenario) if access.scenario.has_pool else None
    steps = crowd_steps(request, access, roster, link, pool)
    is_rated = pool and roster.counts["completed"] and not (pool.free or pool.held)
    return address_and_warnings(request, access, link, needs_workers=not is_rated) | {
        "pool": pool,
        "steps": steps,
        "next_step": next(step for step in steps if step.state == "next"),
        "counts": [(STATES[state], count) for state, count in roster.counts.items()],
    }
