"""The phases of a study, and the versions of the guidelines that were used in each."""

from itertools import pairwise

from django.db.models import Count
from django.utils.translation import gettext as _

from evaluation.report.facts import Facts
from evaluation.report.parts import Section, Verbatim, prose_table
from evaluation.tables import numbers
from labeling.guidelines.entries import Texts, texts_of
from labeling.guidelines.versions import versions_by_phase, versions_of
from labeling.models import GuidelineVersion, Phase
from scenarios.shapes import in_language


def phases_and_versions(facts: Facts) -> Section | None:
    scenario = facts.scenario
    whole, phases = facts.scope.under(raters="human", copilot=None, phase=None), facts.scope.phases
    versions, used = versions_of(scenario), versions_by_phase(scenario, whole.stored)
    if not phases and len(versions) < 2:
        return None
    has_copilot = scenario.task.has_copilot
    sizes = dict(whole.items.order_by().values_list("phase").annotate(Count("pk")))
    lines = [
        (
            phase.name,
            numbers.whole(sizes.get(phase.pk, 0)),
            _("Models only") if phase.purpose == Phase.Purpose.CORPUS else phase.get_state_display(),
            *[_("on") if phase.copilot else _("off")] * has_copilot,
            _numbers(used[phase.pk]),
        )
        for phase in phases
    ]
    columns = [_("Phase"), _("Items"), _("State"), *[_("Co-pilot")] * has_copilot, _("Guidelines version")]
    paragraphs = [
        _("The instructions and codebook above are version %(number)d of the guidelines.")
        % {"number": versions[-1].number}
    ]
    if not phases:
        paragraphs.append(
            _("People voted under these versions: %(numbers)s.") % {"numbers": _numbers(used.get(None, []))}
        )
    return Section(
        _("Phases and versions of the guidelines") if phases else _("Versions of the guidelines"),
        paragraphs,
        exhibits=[prose_table("course", _("Phases"), columns, lines)] if phases else [],
        verbatims=[_changes(before, after) for before, after in pairwise(versions)],
    )


def _numbers(versions: list[int]) -> str:
    return ", ".join(map(str, versions)) or numbers.MISSING


def _changes(before: GuidelineVersion, after: GuidelineVersion) -> Verbatim:
    old, new = map(_entries, (before, after), texts_of(before, after))
    parts = [
        _("Before: %(text)s") % {"text": old.get(key, numbers.MISSING)}
        + "\n"
        + _("After: %(text)s") % {"text": new.get(key, numbers.MISSING)}
        for key in old | new
        if old.get(key) != new.get(key)
    ]
    heading = _("Changes in version %(number)d") % {"number": after.number}
    return Verbatim(heading, "\n\n".join(parts) or _("Only the wording in another language changed."))


def _entries(version: GuidelineVersion, texts: Texts) -> dict[str | None, str]:
    """Returns a version's texts by key, in the reader's language. The instructions have the key None."""
    entries: dict[str | None, str] = {None: in_language(version.instructions) or numbers.MISSING}
    for key, name_and_text in texts.items():
        entries[key] = ": ".join(filter(None, name_and_text))
    return entries
