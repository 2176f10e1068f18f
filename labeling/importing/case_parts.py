"""What the items that are made of a case have in common."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from labeling.importing.item_shapes import CandidateShape, ItemShape
from labeling.metadata.values import PerRow
from scenarios import limits
from scenarios.tasktypes.pairs import digest

HASH_CHARACTERS = 10
# The heading of a case beside its outputs. Under “Reference”, raters would take it for a model answer.
CASE_LABEL = {"en": "Input", "de": "Eingabe"}


def system_names(candidates: Sequence[tuple[str | None, str]]) -> list[str]:
    """Names each candidate, given as its source and id, after its source, or else after its id."""
    seen: Counter[str] = Counter()
    names = []
    for source, id_ in candidates:
        seen[name := source or id_] += 1
        names.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return names


def outputs_of(case: ItemShape) -> dict[str, CandidateShape]:
    candidates = case.candidates or []
    named = [
        ((one.source.name or one.source.type) if one.source else None, str(one.id)) for one in candidates
    ]
    return dict(zip(system_names(named), candidates, strict=True))


def stem_of(case_id: str) -> str:
    return case_id[: limits.NAME_CHARACTERS - HASH_CHARACTERS - 1]


def id_of_part(case_id: str, *systems: str) -> str:
    """Returns an id that names no system. Sorting by it gives each case another order of the systems."""
    return f"{stem_of(case_id)}-{digest(case_id, *sorted(systems))[:HASH_CHARACTERS]}"


def part_of(case: ItemShape, outputs: Sequence[CandidateShape], **fields: Any) -> ItemShape:
    """Returns an item for these outputs. A case's own cluster stays, as it joins related cases."""
    shared = {"cluster": case.cluster or case.id, "metadata": _metadata_of(case, outputs)}
    shared["is_case"] = False
    if fields["ground_truth"] is None:
        shared["explanation"] = None
    return case.model_copy(update=shared | fields)


def _metadata_of(case: ItemShape, outputs: Sequence[CandidateShape]) -> Any:
    """If the table has a row per output, an item keeps only the cells of its own rows."""
    if not isinstance(case.metadata, dict) or PerRow not in map(type, case.metadata.values()):
        return case.metadata
    ids = [one.id for one in case.candidates or ()]
    rows = [ids.index(one.id) for one in outputs]

    def own(value: Any) -> Any:
        if not isinstance(value, PerRow):
            return value
        return value[rows[0]] if len(rows) == 1 else [value[row] for row in rows]

    return {key: own(value) for key, value in case.metadata.items()}
