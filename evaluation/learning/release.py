"""Tells a manager what releasing a phase's rulings would show."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.translation import ngettext

from evaluation.learning.own_answers import released_units
from evaluation.models import Ruling
from labeling.models import Candidate, Phase, Rater, Vote
from labeling.phases.release import release_warnings, why_not_releasable
from labeling.voting.candidates import source_name

# A shorter name, such as the candidate id "a", is too often an ordinary word.
SHORTEST_NAME = 3


class Note(NamedTuple):
    item: int
    item_id: str
    text: str
    # The raters and hidden sources that the note names.
    names: list[str]


@dataclass(frozen=True)
class ReleasePreview:
    units: int
    ruled_units: int
    # The number of members who have answered a ruled unit.
    raters: int
    # Those that name someone come first.
    notes: list[Note]
    warnings: list[str]
    refusal: str | None


def preview_release(phase: Phase) -> ReleasePreview:
    units = released_units([phase])
    rulings = Ruling.objects.filter(unit__in=units)
    voters = Vote.objects.filter(unit__in=rulings.values("unit"), value__isnull=False).values("rater")
    notes, warnings = _notes(phase), release_warnings(phase)
    if count := sum(bool(note.names) for note in notes):
        words = ngettext(
            "%(count)d reason names a rater, a model or a hidden source. Edit it if raters should not read "
            "that.",
            "%(count)d reasons name a rater, a model or a hidden source. Edit them if raters should not read "
            "that.",
            count,
        )
        warnings.append(words % {"count": count})
    return ReleasePreview(
        units=units.count(),
        ruled_units=rulings.values("unit").distinct().count(),
        raters=Rater.objects.filter(pk__in=voters, user__isnull=False).count(),
        notes=notes,
        warnings=warnings,
        refusal=why_not_releasable(phase),
    )


def _notes(phase: Phase) -> list[Note]:
    rulings = Ruling.objects.filter(unit__in=released_units([phase])).exclude(note="")
    rows = rulings.order_by("unit__item__position", "pk")
    distinct = dict.fromkeys(rows.values_list("unit__item", "unit__item__external_id", "note"))
    names = _hidden_names(phase) if distinct else []
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", re.IGNORECASE)
    notes = [Note(*row, sorted(set(pattern.findall(row[2]))) if names else []) for row in distinct]
    return sorted(notes, key=lambda note: not note.names)


def _hidden_names(phase: Phase) -> list[str]:
    sources = list(phase.items.exclude(source=None).order_by().values_list("source", flat=True).distinct())
    if not phase.scenario.task.view_rules().shows_source:
        candidates = Candidate.objects.filter(item__phase=phase).exclude(source=None).order_by()
        sources += candidates.values_list("source", flat=True).distinct()
    names = {*phase.scenario.raters.values_list("name", flat=True), *map(source_name, sources)}
    return sorted((name for name in names if name and len(name) >= SHORTEST_NAME), key=len, reverse=True)
