"""Reveals a conversation turn by turn.

A rater reaches the next labelable message by labeling every span before it.
"""

from django.db.models import Max, OuterRef, QuerySet, Subquery
from django.utils.translation import gettext as _

from labeling.models import Assignment, Message, Unit, Vote
from scenarios.db.statements import prepared, update
from scenarios.errors import Conflict
from scenarios.tasktypes.base import ViewRules


def advance(assignment: Assignment, rules: ViewRules) -> None:
    """Moves `assignment.reached` as far as the rater's votes allow. It never moves back."""
    reachable = _last_reachable_message(assignment, rules)
    if reachable > assignment.reached:
        assignment.reached = reachable
        update(assignment, "reached")


def note_as_sent(assignment: Assignment) -> None:
    if assignment.reached > assignment.sent:
        assignment.sent = assignment.reached
        update(assignment, "sent")


def check_reached(assignment: Assignment, unit: Unit, rules: ViewRules) -> None:
    if unit.message is not None and unit.message.index > assignment.reached:
        advance(assignment, rules)
        if unit.message.index > assignment.reached:
            raise Conflict(_("First label all spans in the earlier messages."), code="not_reached")


def last_message_seen(assignment: Assignment, shown: int | None) -> int:
    """Returns the index of the last message that the rater has seen.

    The labeling page reports it as `shown`. Any other client is assumed to have seen all that it was sent.
    """
    if shown is None:
        return assignment.sent
    if min(shown, assignment.sent) > assignment.shown:
        assignment.shown = min(shown, assignment.sent)
        update(assignment, "shown")
    return assignment.shown


def _last_reachable_message(assignment: Assignment, rules: ViewRules) -> int:
    if not rules.turn_by_turn:
        return (_last_message.first(assignment.item_id) or (-1,))[0]
    if first_open := _first_open_message.first(assignment.item_id, assignment.rater_id):
        return first_open[0]
    return Unit.objects.filter(item=assignment.item_id).aggregate(last=Max("message__index", default=-1))[
        "last"
    ]


@prepared
def _first_open_message(item_id: int, rater_id: int) -> QuerySet[Message, tuple[int]]:
    # EXISTS would become joins, which PostgreSQL plans anew for each save. That takes longer than the query.
    vote = Vote.objects.done().filter(unit=OuterRef("pk"), rater=rater_id).values("pk")
    spans = Unit.objects.filter(message=OuterRef("pk")).alias(done=Subquery(vote)).filter(done__isnull=True)
    messages = Message.objects.filter(item=item_id).alias(open_span=Subquery(spans.values("pk")[:1]))
    return messages.filter(open_span__isnull=False).order_by("index").values_list("index")[:1]


@prepared
def _last_message(item_id: int) -> QuerySet[Message, tuple[int]]:
    return Message.objects.filter(item=item_id).order_by("-index").values_list("index")[:1]
