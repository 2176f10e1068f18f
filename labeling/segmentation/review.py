"""Queries for the managers' pages on spans: the flags, and the votes that splits and merges delete."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import or_

from django.db.models import Q, QuerySet
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling import hooks
from labeling.models import Message, Phase, RetiredUnit, Revision, SpanChange, Unit, Vote
from scenarios.models import Scenario


def flags_in(scenario: Scenario) -> QuerySet[Vote]:
    flags = [Q(value=answer) for answer in scenario.task.flag_answers()]
    votes = Vote.objects.shown_to_people()
    return votes.filter(reduce(or_, flags), rater__scenario=scenario) if flags else votes.none()


def flagged_messages(scenario: Scenario) -> QuerySet[Message]:
    messages = Message.objects.filter(pk__in=flags_in(scenario).values("unit__message"))
    return messages.select_related("item").prefetch_related("units").order_by("item__position", "index")


def flags_by_message(scenario: Scenario, messages: Iterable[Message]) -> dict[int | None, list[Vote]]:
    flags = (
        flags_in(scenario).filter(unit__message__in=list(messages)).select_related("rater", "unit__message")
    )
    grouped = defaultdict(list)
    for flag in flags.order_by("unit__start", "rater__name"):
        grouped[flag.unit.message_id].append(flag)
    return grouped


@dataclass(frozen=True)
class Losses:
    summary: str
    # One line for each vote.
    votes: list[str]


def losses_with(scenario: Scenario, units: QuerySet[Unit]) -> Losses:
    """Names the votes and rulings that a split or merge of these spans would delete."""
    votes = Vote.objects.holding_work().filter(unit__in=units).select_related("rater", "unit__message")
    shown = set(votes.shown_to_people().values_list("pk", flat=True))
    in_order = votes.order_by("unit__start", "rater__name")
    lines = [_vote_in_words(scenario, vote, is_shown=vote.pk in shown) for vote in in_order]
    words = ngettext(
        "%(count)d vote will be deleted. It will remain only in the history.",
        "%(count)d votes will be deleted. They will remain only in the history.",
        len(lines),
    )
    summary = words % {"count": len(lines)} if lines else _("No votes will be lost.")
    if rulings := sum(count(units) for count in hooks.rulings_on_units):
        words = ngettext(
            "%(count)d ruling will be deleted too.", "%(count)d rulings will be deleted too.", rulings
        )
        summary += " " + words % {"count": rulings}
    return Losses(summary, lines)


def _vote_in_words(scenario: Scenario, vote: Vote, *, is_shown: bool) -> str:
    answer = [] if vote.value is None else [scenario.task.describe(vote.value)]
    note = [_("note “%(note)s”") % {"note": Truncator(vote.note).chars(80)}] if vote.note else []
    return _("%(rater)s on “%(span)s”: %(answer)s") % {
        "rater": vote.rater.name,
        "span": Truncator(vote.unit.text or "").chars(40),
        "answer": ", ".join([*answer, *note]) if is_shown else _("hidden in a sample"),
    }


@dataclass(frozen=True)
class OldSpan:
    unit: RetiredUnit
    votes: list[Revision]


def old_spans_by_change(changes: Iterable[SpanChange]) -> dict[int | None, list[OldSpan]]:
    units = RetiredUnit.objects.filter(change__in=list(changes)).order_by("start")
    dropped = Revision.objects.filter(
        rater__scenario__in=units.values("scenario"),
        unit_key__in=units.values("pk"),
        event=Revision.Event.DROPPED,
    )
    votes = defaultdict(list)
    for revision in dropped.select_related("rater").order_by("rater__name"):
        votes[revision.unit_key].append(revision)
    sampled = set(units.filter(change__item__phase__purpose__in=Phase.DRAWN).values_list("pk", flat=True))
    grouped = defaultdict(list)
    for unit in units:
        shown = [one for one in votes[unit.pk] if not (one.rater.is_model and unit.pk in sampled)]
        grouped[unit.change_id].append(OldSpan(unit, shown))
    return grouped
