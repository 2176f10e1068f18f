"""Simulates the demo's co-pilot. No model made its suggestions, and their rationale says so."""

import random
from typing import Any

from copilot.control_group import arm_of
from copilot.models import Arm, Draw, Suggestion
from labeling.models import Unit
from llars.demo.connections import RATIONALE, add_simulated_models
from llars.demo.conversations import CONVERSATIONS, as_item
from llars.demo.simulating import Row
from scenarios.models import Scenario

NAME = "Simulated co-pilot"
# With this salt, the first span that a visitor sees is not in the control group.
CONFIG = {"model": NAME, "top_k": 2, "hidden_control_ratio": 0.3, "hidden_control_salt": "demo"}
# The probability that the first suggestion is not the intended label.
STRAYS = 0.25
# The probability that a simulated rater accepts a visible suggestion.
FOLLOWS = 0.5
QUOTED_WORDS = 4


def add_simulated_connection() -> None:
    add_simulated_models(NAME)


def with_suggestions(scenario: Scenario, votes: list[Row]) -> list[Row]:
    """Stores the suggestions, and returns the votes as if they had been made with the co-pilot on."""
    generator, copilot = random.Random(11), scenario.task.copilot
    assert copilot
    labels = [one.id for one in scenario.task.dimensions()[0].categories if not one.is_flag]
    intended = {
        (row["item_id"], row["span_id"]): row["value"] for one in CONVERSATIONS for row in as_item(one)[1]
    }
    version = scenario.model_versions.get()
    columns: dict[tuple[str, str], dict[str, Any]] = {}
    for unit in Unit.objects.filter(item__scenario=scenario).select_related("item", "message").order_by("pk"):
        key = (unit.item.external_id, unit.span_id)
        first, second = intended[key], generator.choice([one for one in labels if one != intended[key]])
        if columns and generator.random() < STRAYS:
            first, second = second, first
        quote = " ".join((unit.text or "").split()[:QUOTED_WORDS])
        Suggestion.objects.create(
            version=version,
            unit=unit,
            value=first,
            second_value=second,
            rationale=RATIONALE,
            evidence=quote,
            model="simulated",
        )
        columns[key] = {
            "copilot_arm": arm_of(copilot, unit.item, unit),
            "copilot_label": first,
            "copilot_model": NAME,
        }
    Draw.objects.create(scenario=scenario)
    votes = [vote | columns[vote["item_id"], vote["span_id"]] for vote in votes]
    return [
        vote | {"value": vote["copilot_label"], "copilot_accepted": "true"}
        if vote["copilot_arm"] == Arm.SHOWN and generator.random() < FOLLOWS
        else vote
        for vote in votes
    ]
