"""Simulated models. Their connections have no address, so LLARS never calls them."""

from collections.abc import Iterable

from copilot.connections import save_connection
from copilot.models import Connection, Suggestion, Version
from copilot.versions import vote_as

SMALL, MEDIUM, LARGE = "Simulated small", "Simulated medium", "Simulated large"
RATIONALE = "Simulated, not by a model · Simuliert, von keinem Modell."


def add_simulated_models(*names: str) -> None:
    for name in names:
        if not Connection.objects.filter(name=name).exists():
            save_connection(Connection(name=name, model=name.lower().replace(" ", "-")))


def store_answers(version: Version, answers: Iterable[Suggestion]) -> None:
    """Stores the answers as this version's, with its votes."""
    assert version.rater
    answers = list(answers)
    for one in answers:
        one.version, one.rationale, one.model = version, RATIONALE, "simulated"
    vote_as(version.rater, Suggestion.objects.bulk_create(answers))
