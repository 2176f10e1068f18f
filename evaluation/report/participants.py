"""Describes the people who took part: how many came and finished, their consent, and their answers."""

from collections import Counter
from collections.abc import Collection, Iterator
from statistics import fmean, median, stdev

from django.db.models import Count
from django.utils.functional import cached_property
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluation.participants.roster import STATES, Asked, Roster
from evaluation.raters.standing import standings_in
from evaluation.report.parts import Section, Verbatim, prose_table
from evaluation.tables import numbers
from evaluation.tables.parts import Cell, Exhibit, Row, cells
from labeling.consent.agreements import scenario_agreements
from labeling.consent.questions import answers_of
from labeling.consent.withdrawal import withdrawals_of
from scenarios.tasktypes.scales import tidy


class Participants:
    def __init__(self, roster: Roster, counted: Collection[int]) -> None:
        """`counted` has the ids of the people whose votes are in the report's figures."""
        self.scenario, self.counted, self.roster = roster.scenario, counted, roster

    @cached_property
    def in_words(self) -> list[str]:
        return [*self._crowd_in_words(), *self._consent_in_words()]

    def section(self) -> Section | None:
        tables = [one for one in (self._states(), self._answers()) if one]
        if not (self.in_words or tables):
            return None
        paragraphs = [" ".join(self.in_words)] * bool(self.in_words)
        return Section(_("Participants"), paragraphs, exhibits=tables, verbatims=[*self._consent_texts()])

    @cached_property
    def _screened_out(self) -> dict[str, int]:
        """Counts them by cause. The reasons for their exclusion are free text, and may be in any language."""
        raters = [one.rater for one in self.roster.entries if one.state == "screened_out" and one.rater]
        standings = standings_in(self.scenario, raters).values() if raters else []
        training = sum(one.has_failed_training for one in standings)
        checks = sum(one.checks.is_paused and not one.has_failed_training for one in standings)
        causes = {
            _("failed the training"): training,
            _("failed the checks"): checks,
            _("other reasons"): self.roster.counts["screened_out"] - training - checks,
        }
        return {cause: count for cause, count in causes.items() if count}

    def _crowd_in_words(self) -> Iterator[str]:
        if not (arrived := len(self.roster.entries)):
            return
        counts = self.roster.counts
        yield ngettext(
            "Of %(arrived)s crowd worker who arrived, %(completed)s completed the study.",
            "Of %(arrived)s crowd workers who arrived, %(completed)s completed the study.",
            arrived,
        ) % {"arrived": numbers.whole(arrived), "completed": numbers.whole(counts["completed"])}
        if (seconds := self.roster.median_seconds) is not None:
            words = _("The median time from arrival to completion was %(time)s.")
            yield words % {"time": numbers.duration(seconds)}
        if count := counts["screened_out"]:
            causes = "; ".join(f"{cause}: {numbers.whole(n)}" for cause, n in self._screened_out.items())
            yield ngettext(
                "%(count)s worker was screened out (%(causes)s).",
                "%(count)s workers were screened out (%(causes)s).",
                count,
            ) % {"count": numbers.whole(count), "causes": causes}
        others = {
            "left": ngettext(
                "%(count)s worker left without finishing.",
                "%(count)s workers left without finishing.",
                counts["left"],
            ),
            "full": ngettext(
                "%(count)s worker got no items before the study was full.",
                "%(count)s workers got no items before the study was full.",
                counts["full"],
            ),
            "working": ngettext(
                "%(count)s worker had not finished yet.",
                "%(count)s workers had not finished yet.",
                counts["working"],
            ),
        }
        yield from (
            words % {"count": numbers.whole(counts[key])} for key, words in others.items() if counts[key]
        )
        unfinished = [one.rater for one in self.roster.entries if one.state != "completed" and one.rater]
        if count := sum(rater.pk in self.counted for rater in unfinished):
            yield ngettext(
                "The figures include the votes of %(count)s worker who did not complete the study.",
                "The figures include the votes of %(count)s workers who did not complete the study.",
                count,
            ) % {"count": numbers.whole(count)}

    @cached_property
    def _agreed(self) -> set[int]:
        return set(scenario_agreements(self.scenario).values_list("rater", flat=True))

    def _consent_in_words(self) -> Iterator[str]:
        if self.counted and (self._agreed or self.scenario.consent):
            agreed, people = len(self._agreed.intersection(self.counted)), len(self.counted)
            yield (
                _("Everyone whose votes are counted agreed to a consent text.")
                if agreed == people
                else _(
                    "Consent was recorded for %(agreed)s of the %(people)s people whose votes are counted."
                )
                % {"agreed": numbers.whole(agreed), "people": numbers.whole(people)}
            )
        gone = withdrawals_of(self.scenario)
        if count := gone["declined"]:
            yield ngettext(
                "%(count)s further person declined to take part.",
                "%(count)s further people declined to take part.",
                count,
            ) % {"count": numbers.whole(count)}
        if count := gone["withdrew"]:
            yield ngettext(
                "%(count)s further person withdrew, and their data was deleted.",
                "%(count)s further people withdrew, and their data was deleted.",
                count,
            ) % {"count": numbers.whole(count)}

    def _consent_texts(self) -> Iterator[Verbatim]:
        texts = self.scenario.consent_texts.annotate(people=Count("agreements__rater", distinct=True))
        for one in texts.filter(people__gt=0).order_by("pk"):
            heading = ngettext(
                "Consent text to which %(count)s person agreed",
                "Consent text to which %(count)s people agreed",
                one.people,
            )
            yield Verbatim(heading % {"count": numbers.whole(one.people)}, one.text)

    def _states(self) -> Exhibit | None:
        if not (arrived := len(self.roster.entries)):
            return None
        lines = [(_("Arrived"), arrived)]
        for state, count in self.roster.counts.items():
            causes = self._screened_out if state == "screened_out" else {}
            lines += [(f"{STATES[state]}: {cause}", n) for cause, n in causes.items()] or [
                (str(STATES[state]), count)
            ]
        rows = [Row(Cell(name), cells(numbers.whole(n), numbers.share(n / arrived))) for name, n in lines]
        reading = _(
            "A worker counts as having left after %(time)s without a decision. Those who declined or "
            "withdrew were deleted, and are not in this table."
        ) % {"time": numbers.duration(self.scenario.hold_seconds)}
        return Exhibit("participants", _("Crowd workers"), reading, ["", _("Number"), _("Share")], rows)

    def _answers(self) -> Exhibit | None:
        if not (self.roster.questions and self.counted):
            return None
        given = [own for rater, own in answers_of(self.scenario).items() if rater in self.counted]
        lines = [
            (question.text, *_summary(question, [own[question.id] for own in given if question.id in own]))
            for question in self.roster.questions
        ]
        title = _("What the people whose votes are counted said about themselves (n = %(count)s)")
        heads = [_("Question"), _("Answers"), _("Summary")]
        return prose_table("about-raters", title % {"count": numbers.whole(len(self.counted))}, heads, lines)


def _summary(question: Asked, answers: list[str | float]) -> tuple[str, str]:
    """Returns the number of answers, and what they say."""
    if question.type == "number":
        # Texts are from before the question's type was changed.
        values = [one for one in answers if not isinstance(one, str)]
        return numbers.whole(len(values)), _numbers_in_words(values) if values else "–"
    if question.type == "text":
        return numbers.whole(len(answers)), _("Free text is not shown, because it could identify someone.")
    counts = Counter(answers)
    shares = [(name, counts.pop(value, 0)) for value, name in question.options.items()]
    shares.append((_("Options that were removed"), counts.total()))
    parts = [f"{name}: {numbers.whole(n)} ({numbers.share(n / len(answers), 0)})" for name, n in shares if n]
    return numbers.whole(len(answers)), "; ".join(parts) or "–"


def _numbers_in_words(values: list[float]) -> str:
    return _("Mean %(mean)s (SD %(sd)s), median %(median)s, range %(low)s to %(high)s") % {
        "mean": numbers.short(fmean(values)),
        "sd": numbers.short(stdev(values) if len(values) > 1 else None),
        "median": numbers.plain(tidy(round(float(median(values)), 6))),
        "low": numbers.plain(min(values)),
        "high": numbers.plain(max(values)),
    }
