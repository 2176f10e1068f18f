"""Reads who took part in a crowd study, and how far each of them got."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import Literal, NamedTuple

from django.db.models import Count, F, Max, QuerySet
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.translation import pgettext_lazy

from evaluation.raters.standing import standings_in
from evaluation.tables import numbers
from labeling.checks import Checks
from labeling.consent.agreements import agreements_of
from labeling.consent.questions import Answers, answers_of, questions_of
from labeling.crowd.completion import states_of
from labeling.models import Hold, Rater, Vote
from labeling.segmentation.review import flags_in
from labeling.study import StudyItems
from labeling.training.standing import Training
from scenarios.models import Scenario
from scenarios.shapes import in_language

State = Literal["working", "completed", "screened_out", "left", "full"]
STATES = {
    "working": pgettext_lazy("participant", "Working"),
    "completed": pgettext_lazy("participant", "Completed"),
    "screened_out": pgettext_lazy("participant", "Screened out"),
    "left": pgettext_lazy("participant", "Left"),
    "full": pgettext_lazy("participant", "Got no items"),
}
TONES = {"working": "in_progress", "completed": "good", "screened_out": "poor", "left": "fair"}
# More raters than this are not named in a query.
MOST_NAMED = 500


@dataclass(frozen=True)
class Entry:
    name: str
    worker_id: str
    rater: Rater | None
    state: State
    arrived_at: datetime
    # None unless they completed the study or were screened out.
    ended_at: datetime | None

    @property
    def seconds(self) -> int | None:
        return max(0, round((self.ended_at - self.arrived_at).total_seconds())) if self.ended_at else None

    @property
    def is_excluded(self) -> bool:
        return self.rater is not None and self.rater.is_excluded

    @property
    def state_name(self) -> str:
        return str(STATES[self.state])

    @property
    def tone(self) -> str:
        return TONES.get(self.state, "")


class Asked(NamedTuple):
    """A question in the reader's language."""

    id: str
    text: str
    type: str
    # The name of each option, by its stored value.
    options: dict[str, str]

    def in_words(self, answer: str | float | None) -> str:
        if answer is None:
            return ""
        return self.options.get(answer, answer) if isinstance(answer, str) else numbers.plain(answer)


def questions_in(scenario: Scenario) -> list[Asked]:
    return [
        Asked(
            one.id or "",
            in_language(one.text),
            one.type,
            dict(zip(one.values, map(in_language, one.options or ()), strict=True)),
        )
        for one in questions_of(scenario)
    ]


@dataclass(frozen=True)
class Details:
    entry: Entry
    items_done: int
    flags: int
    training: Training | None
    checks: Checks
    agreed_at: datetime | None
    answers: Answers
    questions: Sequence[Asked]

    @property
    def time(self) -> str:
        return "–" if self.entry.seconds is None else numbers.duration(self.entry.seconds)

    @property
    def checks_done(self) -> int:
        return self.checks.passed + self.checks.failed

    @property
    def answers_in_words(self) -> list[str]:
        return [one.in_words(self.answers.get(one.id)) for one in self.questions]


class Roster:
    """Lists the participants. Creating it brings their outcomes up to date."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.questions = scenario, questions_in(scenario)
        # All participants, in the order of their arrival.
        self.entries = self._entries()

    def _entries(self) -> list[Entry]:
        if not (participants := list(self.scenario.participants.all())):
            return []
        states = states_of(self.scenario, participants)
        raters = {one.user_id: one for one in self.scenario.raters.exclude(user=None)}
        unended = self.scenario.raters.filter(user__participant__outcome="")
        active_at = dict(
            Vote.objects.filter(rater__in=unended).values_list("rater").annotate(Max("updated_at"))
        )
        holds = Hold.objects.filter(rater__in=unended).values_list("rater", "active_at")
        active_at |= {rater: max(at, active_at.get(rater) or at) for rater, at in holds}
        idle_since = timezone.now() - timedelta(seconds=self.scenario.hold_seconds)
        entries = []
        for one in participants:
            rater = raters.get(one.user_id)
            last = (active_at.get(rater.pk) if rater else None) or one.arrived_at
            state: State = "left" if states[one.pk] == "working" and last < idle_since else states[one.pk]
            name = rater.name if rater else str(one)
            entries.append(Entry(name, one.worker_id, rater, state, one.arrived_at, one.ended_at))
        return entries

    @cached_property
    def rater_ids(self) -> set[int]:
        return {one.rater.pk for one in self.entries if one.rater}

    @cached_property
    def counts(self) -> Counter[str]:
        """The number of participants in each state that anyone is in."""
        found = Counter[str](one.state for one in self.entries)
        return Counter({state: found[state] for state in STATES if found[state]})

    @cached_property
    def median_seconds(self) -> float | None:
        """The median time of the workers who completed the study."""
        times = [one.seconds or 0 for one in self.entries if one.state == "completed"]
        return median(times) if times else None

    @cached_property
    def flags(self) -> Counter[int]:
        """The number of flagged units, by rater id."""
        return self._by_rater(flags_in(self.scenario))

    def mostly_flagging(self) -> list[Entry]:
        """Returns those who completed the study with more flags than other decisions."""
        if not self.flags:
            return []
        decided = self._by_rater(Vote.objects.filter(rater__scenario=self.scenario))
        return [
            one
            for one in self.entries
            if one.state == "completed" and one.rater and 2 * self.flags[one.rater.pk] > decided[one.rater.pk]
        ]

    def completed_in_part(self) -> list[Entry]:
        """Returns those who completed the study, but had lost items while they were away."""
        holds = Hold.objects.filter(rater__scenario=self.scenario).exclude(lost=[])
        ids = set(holds.values_list("rater", flat=True))
        found = [
            one for one in self.entries if one.state == "completed" and one.rater and one.rater.pk in ids
        ]
        share = self.scenario.items_per_rater
        return [one.entry for one in self.details(found) if share is None or one.items_done < share]

    def _by_rater(self, votes: QuerySet[Vote]) -> Counter[int]:
        counted = StudyItems([self.scenario]).on_units(votes.filter(is_done=True))
        return Counter(dict(counted.order_by().values_list("rater").annotate(Count("pk"))))

    def worker_ids(self, state: str) -> list[str]:
        return [one.worker_id for one in self.entries if one.state == state]

    def details(self, entries: Sequence[Entry]) -> list[Details]:
        if not entries:
            return []
        raters = [one.rater for one in entries if one.rater]
        standings, done = standings_in(self.scenario, raters), self._items_done(raters)
        agreements, answers = agreements_of(self.scenario), answers_of(self.scenario)

        def of(entry: Entry) -> Details:
            if entry.rater is None:
                return Details(entry, 0, 0, None, Checks(), None, {}, self.questions)
            pk = entry.rater.pk
            agreed_at = agreements[pk].agreed_at if pk in agreements else None
            _rater, training, checks = standings[pk]
            given = answers.get(pk, {})
            return Details(
                entry, done[pk], self.flags[pk], training, checks, agreed_at, given, self.questions
            )

        return [of(entry) for entry in entries]

    def _items_done(self, raters: Sequence[Rater]) -> Counter[int]:
        named = raters if len(raters) <= MOST_NAMED else self.scenario.raters.filter(kind=Rater.Kind.HUMAN)
        votes = StudyItems([self.scenario]).on_units(Vote.objects.done().filter(rater__in=named))
        by_item = votes.values("rater", "unit__item", "unit__item__unit_count").annotate(units=Count("pk"))
        finished = by_item.filter(units=F("unit__item__unit_count"))
        return Counter(row["rater"] for row in finished.iterator())
