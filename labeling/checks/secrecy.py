"""Keeps a rater from telling checks by their place or by the ids that they are sent."""

import random
import re

from django.utils.crypto import salted_hmac

from labeling.models import Rater
from scenarios.models import Scenario

TAG_CHARACTERS, ID_CHARACTERS = 6, 12


def random_for(rater: Rater, subject: str) -> random.Random:
    """Returns random numbers that are always the same for this rater, and that only the server can know."""
    return random.Random(salted_hmac("checks", f"{rater.pk}:{subject}", algorithm="sha256").digest())


def address_part(scenario: Scenario, item_id: int) -> str:
    """Returns what follows "label/" in an item's address. With checks, it does not show the item's id.

    A check that was imported or marked later has an id that does not fit those of its neighbours.
    """
    return f"at/{code_of(scenario.pk, item_id)}" if scenario.checks else str(item_id)


def code_of(scenario_id: int, item_id: int) -> str:
    tag = _digest(scenario_id, f"tag {item_id}")[:TAG_CHARACTERS]
    return f"{tag}{item_id ^ _mask(scenario_id, tag):0{ID_CHARACTERS}x}"


def item_at(scenario_id: int, code: str) -> int:
    """Returns the id that `code_of` has encoded, or 0, which no item has."""
    if not re.fullmatch(f"[0-9a-f]{{{TAG_CHARACTERS + ID_CHARACTERS}}}", code):
        return 0
    tag = code[:TAG_CHARACTERS]
    item_id = int(code[TAG_CHARACTERS:], 16) ^ _mask(scenario_id, tag)
    return item_id if _digest(scenario_id, f"tag {item_id}").startswith(tag) else 0


def _mask(scenario_id: int, tag: str) -> int:
    return int(_digest(scenario_id, f"mask {tag}")[:ID_CHARACTERS], 16)


def _digest(scenario_id: int, text: str) -> str:
    return salted_hmac("item address", f"{scenario_id}:{text}", algorithm="sha256").hexdigest()
