"""Says how the raters were trained and checked. Excluded people are counted too."""

from collections.abc import Iterator

from django.utils.functional import cached_property
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from evaluation.report.parts import Section, prose_table
from evaluation.tables import numbers
from labeling.checks import checks_of
from labeling.models import CheckRecord, Phase, Rater
from labeling.training.standing import TrainingStanding, standings_of, training_phases
from scenarios.models import Scenario
from scenarios.phase_shapes import ATTEMPTS, PASS_MARK


class TrainingAndChecks:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.phases = scenario, training_phases(scenario)

    @cached_property
    def _people(self) -> list[Rater]:
        return list(self.scenario.raters.filter(kind=Rater.Kind.HUMAN))

    @cached_property
    def _trained(self) -> dict[Phase, list[TrainingStanding]]:
        """Maps each training phase to the standings of those who began it or were let through."""
        found: dict[Phase, list[TrainingStanding]] = {phase: [] for phase in self.phases}
        for own in standings_of(self.scenario, self._people, self.phases).values() if self.phases else ():
            for one in own:
                found[one.phase] += [one] * bool(one.attempts or one.is_let_through)
        return found

    @cached_property
    def in_words(self) -> list[str]:
        training = [self._training_in_words(*one) for one in self._trained.items() if one[1]]
        return [text for sentences in (*training, self._checks_in_words()) if (text := " ".join(sentences))]

    def section(self) -> Section | None:
        if not (self.phases or self.in_words):
            return None
        lines = [
            (
                phase.name,
                numbers.whole(phase.items.count()),
                _pass_mark(phase),
                *map(numbers.whole, (phase.attempts or ATTEMPTS, len(own), *_outcomes(own))),
            )
            for phase, own in self._trained.items()
        ]
        heads = [
            _("Phase"),
            _("Items"),
            _("Pass mark"),
            _("Attempts allowed"),
            _("People"),
            pgettext("number of people", "Passed"),
        ]
        heads += [
            _("Passed at the first attempt"),
            pgettext("number of people", "Let through"),
            pgettext("number of people", "Failed"),
        ]
        return Section(
            _("Training and checks"),
            [*self.in_words, _("Training items and checks count in none of the study’s figures.")],
            exhibits=[prose_table("training", _("Training"), heads, lines)] * bool(lines),
        )

    def _training_in_words(self, phase: Phase, standings: list[TrainingStanding]) -> Iterator[str]:
        passed, at_once, let_through, _failed = _outcomes(standings)
        attempts, items = phase.attempts or ATTEMPTS, phase.items.count()
        facts = {
            "name": phase.name,
            "mark": _pass_mark(phase),
            "items": numbers.whole(items),
            "attempts": attempts,
        }
        yield (
            ngettext(
                "In the training phase “%(name)s”, raters answered %(items)s item with known answers, and "
                "got feedback after each decision.",
                "In the training phase “%(name)s”, raters answered %(items)s items with known answers, and "
                "got feedback after each decision.",
                items,
            )
            % facts
        )
        yield (
            ngettext(
                "They needed %(mark)s right answers, and had %(attempts)d attempt.",
                "They needed %(mark)s right answers, and had %(attempts)d attempts.",
                attempts,
            )
            % facts
        )
        yield ngettext(
            "%(passed)d of %(people)d person passed (%(first)d at the first attempt).",
            "%(passed)d of %(people)d people passed (%(first)d at the first attempt).",
            len(standings),
        ) % {"passed": passed, "people": len(standings), "first": at_once}
        if more := sum(one.attempts > attempts for one in standings):
            yield ngettext(
                "%(count)d person was granted further attempts.",
                "%(count)d people were granted further attempts.",
                more,
            ) % {"count": more}
        if let_through:
            yield ngettext(
                "%(count)d person was admitted without passing.",
                "%(count)d people were admitted without passing.",
                let_through,
            ) % {"count": let_through}

    def _checks_in_words(self) -> Iterator[str]:
        if not self.scenario.items.checks().exists():
            return
        setting = self.scenario.checks or {}
        checked = [one for one in checks_of(self.scenario, self._people).values() if one.passed or one.failed]
        if not checked:
            return
        if every := setting.get("every"):
            yield ngettext(
                "Checks with known answers were mixed into the raters’ queues, at most one for each item.",
                "Checks with known answers were mixed into the raters’ queues, at most one for every "
                "%(every)d items.",
                every,
            ) % {"every": every}
        failed = sum(one.failed for one in checked)
        counts = {"failed": failed, "checks": failed + sum(one.passed for one in checked)}
        counts |= {"people": len(checked), "failing": sum(one.failed > 0 for one in checked)}
        yield _(
            "Failed checks: %(failed)s of %(checks)s, by %(failing)s of the %(people)s people checked."
        ) % {name: numbers.whole(count) for name, count in counts.items()}
        records = CheckRecord.objects.filter(rater__scenario=self.scenario, rater__user__participant=None)
        paused = [bool(at) for at, forgiven in records.values_list("paused_at", "forgiven") if at or forgiven]
        allowed, has_crowd = setting.get("allowed_failures"), self.scenario.participants.exists()
        if allowed is not None and has_crowd:
            yield ngettext(
                "The rule was to screen out a crowd worker after %(count)d failed check.",
                "The rule was to screen out a crowd worker after %(count)d failed checks.",
                allowed + 1,
            ) % {"count": allowed + 1}
        elif allowed is not None:
            yield ngettext(
                "The rule was to pause a rater after %(count)d failed check.",
                "The rule was to pause a rater after %(count)d failed checks.",
                allowed + 1,
            ) % {"count": allowed + 1}
        if paused:
            yield ngettext(
                "%(count)d person was paused (%(resumed)d resumed).",
                "%(count)d people were paused (%(resumed)d resumed).",
                len(paused),
            ) % {"count": len(paused), "resumed": paused.count(False)}
        elif allowed is not None and not has_crowd:
            yield _("Nobody was paused.")


def _pass_mark(phase: Phase) -> str:
    mark = PASS_MARK if phase.pass_mark is None else phase.pass_mark
    return numbers.share(mark, 0 if round(mark * 100, 6).is_integer() else 1)


def _outcomes(standings: list[TrainingStanding]) -> tuple[int, int, int, int]:
    """Counts those who passed, passed at the first attempt, were let through, and have no attempts left."""
    passed = [one for one in standings if one.has_passed and not one.is_let_through]
    return (
        len(passed),
        sum(one.attempts == 1 for one in passed),
        sum(one.is_let_through for one in standings),
        sum(one.state == "failed" for one in standings),
    )
