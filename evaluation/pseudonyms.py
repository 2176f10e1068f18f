"""The names under which people appear in what leaves LLARS."""

from hashlib import sha256

from labeling.models import Rater
from scenarios.models import Scenario

NUMBERS_PER_BLOCK = 1000


def names_in(scenario: Scenario, *, pseudonyms: bool) -> dict[int, str]:
    """By the rater's key, and sorted by the name given, since the order of the real ones would tell."""
    raters = list(scenario.raters.all())
    names = {rater.pk: rater.name for rater in raters}
    if pseudonyms:
        people = pseudonyms_for(scenario, "P", [rater.pk for rater in raters if rater.kind != Rater.Kind.LLM])
        taken = {*people.values()}
        names = {pk: f"{name} (model)" if name in taken else name for pk, name in names.items()} | people
    return dict(sorted(names.items(), key=lambda entry: entry[1]))


def pseudonyms_for(scenario: Scenario, letter: str, keys: list[int]) -> dict[int, str]:
    """Such as P417. Each depends on its own database key alone, and no two keys get the same.

    The keys are shuffled, because people are often added in the order of the alphabet. The shuffle rests on
    the scenario and not on the secret key, so that it outlasts a new key or a move to another server.
    """
    salt = f"{scenario.pk} {scenario.created_at.isoformat(timespec='milliseconds')}"
    shuffled = sorted(range(NUMBERS_PER_BLOCK), key=lambda n: sha256(f"{salt} {n}".encode()).digest())
    places = {key: divmod(key, NUMBERS_PER_BLOCK) for key in keys}
    return {key: f"{letter}{block or ''}{shuffled[place]:03}" for key, (block, place) in places.items()}
