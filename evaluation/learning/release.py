"""Tells a manager what releasing a phase's rulings would show."""

from dataclasses import dataclass
from typing import NamedTuple

from evaluation.learning.names import name_finder, warnings_on_names
from evaluation.learning.own_answers import released_units
from evaluation.models import Ruling
from labeling.models import Phase, Rater, Vote
from labeling.phases.release import release_warnings, why_not_releasable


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
    warnings += warnings_on_names(note.names for note in notes)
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
    names_in = name_finder(phase.scenario, phase.items.all())
    notes = [Note(*row, names_in(row[2])) for row in distinct]
    return sorted(notes, key=lambda note: not note.names)
