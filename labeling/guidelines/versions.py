"""Numbered versions of the instructions and of the descriptions in the config.

A vote belongs to the version that was current when it was made, so saving a vote writes nothing here.
"""

import hashlib
import json
from functools import lru_cache
from typing import Any

from django.db.models import Case, Exists, OuterRef, QuerySet, Value, When
from django.utils import timezone

from labeling.guidelines.entries import codebook_details
from labeling.models import Assignment, GuidelineVersion, Rater, Vote
from scenarios.models import Scenario
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.guidance import Words


def versions_of(scenario: Scenario) -> list[GuidelineVersion]:
    """Returns the versions, oldest first. Version 1 is only stored once the wording changes."""
    return list(scenario.guideline_versions.all()) or [_first_version(scenario)]


def versions_by_phase(scenario: Scenario, among: QuerySet[Vote] | None = None) -> dict[int | None, list[int]]:
    """Returns the numbers of the versions under which people made their current votes.

    The keys are phase ids, or None in a scenario without phases. `among` narrows the votes.
    """
    first, *later = versions_of(scenario)
    since = [When(decided_at__gte=one.created_at, then=Value(one.number)) for one in reversed(later)]
    votes = _votes_made_in_llars(scenario).filter(value__isnull=False)
    votes = votes if among is None else votes & among
    used = votes.annotate(number=Case(*since, default=Value(first.number)))
    numbers: dict[int | None, list[int]] = {phase.pk: [] for phase in scenario.phases.all()} or {None: []}
    for phase_id, number in used.values_list("unit__item__phase", "number").distinct().order_by("number"):
        numbers.setdefault(phase_id, []).append(number)
    return numbers


def stamp_of(scenario: Scenario) -> str:
    """Returns a hash of the current guidelines.

    It needs no query, so every save can return it and an open page can notice a change.
    """
    return _cached_stamp(scenario.task, json.dumps(scenario.instructions))


@lru_cache(maxsize=64)
def _cached_stamp(task: TaskType, instructions: str) -> str:
    wording = json.dumps(_content(_build_version(task, json.loads(instructions))), sort_keys=True)
    return hashlib.sha256(wording.encode()).hexdigest()[:12]


def follow_wording(before: Scenario, after: Scenario) -> None:
    """Stores a new version if the guidelines have changed.

    Call it with the items locked, so that no vote is saved under a version that is being replaced.
    """
    if stamp_of(before) == stamp_of(after):
        return
    *earlier, last = versions_of(before)
    new = _first_version(after)
    new.number, new.created_at = last.number, timezone.now()
    has_begun = Exists(Assignment.objects.filter(rater=OuterRef("pk"), is_served=True))
    after.raters.filter(has_begun, known_guidelines=None).update(known_guidelines=last.number)
    if _is_used(last):
        last.save()
        new.number += 1
    elif last.pk:
        # The replacement gets a new primary key. Otherwise someone who is reading the old text would mark the
        # new one as read.
        last.delete()
        if earlier and _content(earlier[-1]) == _content(new):
            return
    new.save()


def _is_used(version: GuidelineVersion) -> bool:
    return (
        version.scenario.raters.filter(known_guidelines=version.number).exists()
        or _votes_made_in_llars(version.scenario).filter(decided_at__gte=version.created_at).exists()
    )


def _votes_made_in_llars(scenario: Scenario) -> QuerySet[Vote]:
    return Vote.objects.filter(
        rater__scenario=scenario, rater__kind=Rater.Kind.HUMAN, decided_at__isnull=False
    )


def _first_version(scenario: Scenario) -> GuidelineVersion:
    return _build_version(
        scenario.task, scenario.instructions, scenario=scenario, number=1, created_at=scenario.created_at
    )


def _build_version(task: TaskType, instructions: Words, **fields: Any) -> GuidelineVersion:
    details = codebook_details(task)
    descriptions = [
        {
            "key": key,
            "name": _normalised(name),
            "description": _normalised(description),
            **details.get(key, {}),
        }
        for key, name, description in task.guidance()
    ]
    return GuidelineVersion(instructions=_normalised(instructions), descriptions=descriptions, **fields)


def _content(version: GuidelineVersion) -> Any:
    """Returns the version's content without the order of its entries, which does not affect decisions."""
    return version.instructions, {one["key"]: one for one in version.descriptions}


def _normalised(words: Words) -> Words:
    """Normalises a text as a form would return it, so that saving an untouched form is not a change."""
    if isinstance(words, str):
        return words.replace("\r\n", "\n").strip()
    texts = {language: str(_normalised(text)) for language, text in words.items() if text.strip()}
    return texts.get("en", "") if texts.keys() <= {"en"} else texts
