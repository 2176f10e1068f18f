"""Tells managers how a training stands, and what keeps people from finishing it."""

from collections import Counter
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling.models import Phase
from labeling.training.answers_needed import items_lacking_answers
from labeling.training.standing import standings_of, training_phases
from scenarios.models import Scenario


@dataclass(frozen=True)
class Summary:
    phase: Phase
    # Numbers of assessors.
    passed: int
    open: int
    failed: int
    items: int
    items_lacking_answers: int
    # These people are also counted in `passed`.
    let_through: int = 0

    @property
    def counts(self) -> list[str]:
        """Says how many people are in each state that anyone is in."""
        counts = (
            (_("Passed: %(count)d"), self.passed - self.let_through),
            (_("Let through: %(count)d"), self.let_through),
            (_("Yet to pass: %(count)d"), self.open),
            (_("No attempts left: %(count)d"), self.failed),
        )
        return [words % {"count": count} for words, count in counts if count]

    @property
    def waits_for_decision(self) -> bool:
        return bool(self.failed or (self.open and self.phase.is_closed))

    @property
    def first_item_lacking_answers(self) -> int | None:
        return items_lacking_answers(self.phase).values_list("pk", flat=True).first()

    @property
    def warnings(self) -> list[str]:
        phase, found = self.phase, []
        if not self.items:
            return [
                _("The training “%(name)s” has no items, so nobody has to pass it.") % {"name": phase.name}
            ]
        if count := self.items_lacking_answers:
            words = ngettext(
                "%(count)d item of the training “%(name)s” lacks a known answer. Type it in the Data tab.",
                "%(count)d items of the training “%(name)s” lack a known answer. Type them in the Data tab.",
                count,
            )
            found.append(words % {"name": phase.name, "count": count})
        if phase.is_locked and self.open:
            words = _(
                "The training “%(name)s” is locked. Until you open it, raters cannot get to later phases."
            )
            found.append(words % {"name": phase.name})
        if phase.is_closed and self.open:
            words = ngettext(
                "The training “%(name)s” is closed, but %(count)d person has not passed it. Reopen it, or "
                "let them through on the Raters page.",
                "The training “%(name)s” is closed, but %(count)d people have not passed it. Reopen it, or "
                "let them through on the Raters page.",
                self.open,
            )
            found.append(words % {"name": phase.name, "count": self.open})
        if self.failed:
            words = ngettext(
                "%(count)d person has no attempts left in the training “%(name)s”. On the Raters page, you "
                "can grant another attempt or let them through.",
                "%(count)d people have no attempts left in the training “%(name)s”. On the Raters page, you "
                "can grant another attempt or let them through.",
                self.failed,
            )
            found.append(words % {"name": phase.name, "count": self.failed})
        return found


def summaries_of(scenario: Scenario) -> dict[int, Summary]:
    """Returns a summary by the id of each training phase."""
    if not (phases := training_phases(scenario)):
        return {}
    people = list(scenario.raters.counted().filter(is_assessor=True, user__isnull=False))
    standings = standings_of(scenario, people, phases).values()
    states = Counter((one.phase, one.state) for own in standings for one in own)
    return {
        phase.pk: Summary(
            phase,
            states[phase, "passed"],
            states[phase, "open"],
            states[phase, "failed"],
            phase.items.count(),
            items_lacking_answers(phase).count(),
            sum(one.is_let_through for own in standings for one in own if one.phase == phase),
        )
        for phase in phases
    }


def training_warnings(scenario: Scenario) -> list[str]:
    return [words for summary in summaries_of(scenario).values() for words in summary.warnings]
