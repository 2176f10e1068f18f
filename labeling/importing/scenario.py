"""Creates a scenario with its team and its items: all of it or nothing."""

from typing import Any

from labeling.importing.item_checks import read_items
from labeling.importing.items import publish
from labeling.importing.staging import staged
from scenarios.access import User, check_is_researcher
from scenarios.document import read_draft, task_type_in
from scenarios.errors import Fault, InvalidInput
from scenarios.models import Scenario
from scenarios.shapes import Warnings
from scenarios.transactions import write_transaction


def create_scenario(document: Any, owner: User, warnings: Warnings) -> Scenario:
    check_is_researcher(owner)
    faults: list[Fault] = []
    items = []
    try:
        draft = read_draft(document, warnings)
    except InvalidInput as refusal:
        faults += refusal.faults
    if (task_type := task_type_in(document)) and document.get("items") is not None:
        try:
            items = read_items(document["items"], task_type, warnings)
        except InvalidInput as refusal:
            faults += refusal.faults
    if faults:
        raise InvalidInput.of(faults)
    with staged(items) as batch, write_transaction():
        scenario = draft.store(owner)
        publish(batch, scenario)
    return scenario
