"""The part of a draft's form in which speakers get their roles, and the roles of earlier imports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from labeling.importing.cutting import speaker_key
from labeling.importing.roles import OTHERS, Roles, Speaker
from labeling.models import Draft
from scenarios import limits
from scenarios.db.transactions import write_transaction
from scenarios.models import ManagerRole, Scenario

ROLE_PREFIX = "role:"
ROWS_SHOWN = 8
ROWS_LISTED = 1_000


@dataclass(frozen=True)
class Row:
    speaker: Speaker
    # What is in the input, and the role that the speaker has if the input is empty.
    value: str
    otherwise: str


def roles_in(draft: Draft) -> dict[str, str]:
    """Returns the roles of earlier imports, with the changes that were made in the draft's form."""
    typed = {
        name.removeprefix(ROLE_PREFIX): values[-1].strip()[: limits.NAME_CHARACTERS]
        for name, values in draft.typed.get("columns", {}).items()
        if name.startswith(ROLE_PREFIX)
    }
    return _updated(draft.typed.get("roles", {}), typed)


def _updated(roles: Mapping[str, str], changes: Mapping[str, str]) -> dict[str, str]:
    merged = {speaker_key(name): role for name, role in [*roles.items(), *changes.items()]}
    return {name: role for name, role in merged.items() if role}


def last_import(scenario: Scenario) -> Draft | None:
    return Draft.objects.filter(scenario=scenario, kind=Draft.Kind.ITEMS, is_finished=True).first()


def earlier_roles(scenario: Scenario) -> dict[str, str]:
    last = last_import(scenario)
    return roles_in(last) if last else {}


def remember_roles(scenario: Scenario, roles: Mapping[str, str]) -> None:
    """Records the roles of an import that had no draft, so that the next import starts with them."""
    if not roles:
        return
    with write_transaction():
        owner = scenario.memberships.filter(manager_role=ManagerRole.OWNER).first()
        if last := last_import(scenario) or (
            owner and Draft(user_id=owner.user_id, scenario=scenario, is_finished=True)
        ):
            last.typed["roles"] = _updated(roles_in(last), roles)
            last.save()


def speakers_context(
    draft: Draft, speakers: Sequence[Speaker], *, is_document: bool
) -> dict[str, Any] | None:
    """A scenario document has its roles already, and its configuration may name them."""
    given = roles_in(draft)
    if not speakers or (is_document and not given):
        return None
    roles, rows = Roles(given), []
    for one in speakers[:ROWS_LISTED]:
        value = given.get(speaker_key(one.key), "")
        rows.append(Row(one, value, one.name if value else roles.of(one.name, one.item_id)))
    more = rows[ROWS_SHOWN:]
    return {
        "rows": rows[:ROWS_SHOWN],
        "more": more,
        "unlisted": len(speakers[ROWS_LISTED:]),
        "others": given.get(OTHERS, ""),
        "need_a_look": len(speakers) > 2 or bool(given),
        "offers_others": len(speakers) > 2 or OTHERS in given,
        "suggestions": list(dict.fromkeys([*given.values(), _("Counsellor"), _("Client")])),
    }
