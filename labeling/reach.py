"""Turn by turn: a rater reaches the next labelable message by deciding every span before it."""

from django.db import connection
from django.db.models import Exists, Max, Min, OuterRef, QuerySet
from django.utils.translation import gettext as _

from labeling.models import Assignment, Item, Unit, Vote
from scenarios.errors import Conflict
from scenarios.tasktypes.base import ViewRules


def lock_items(items: QuerySet[Item]) -> None:
    """Whatever changes an item's units, or the votes on them, takes turns on the item's row."""
    # SQLite has one writer anyway.
    if connection.features.has_select_for_update:
        list(items.select_for_update(no_key=True, of=["self"]).order_by("pk").only("pk"))


def lock_item(item_id: int) -> None:
    lock_items(Item.objects.filter(pk=item_id))


def advance(assignment: Assignment, rules: ViewRules) -> None:
    """Moves the reach as far as the rater's decisions have earned. What is reached stays reached."""
    earned = _earned(assignment, rules)
    if earned > assignment.reached:
        assignment.reached = earned
        assignment.save(update_fields=["reached"])


def note_as_sent(assignment: Assignment) -> None:
    if assignment.reached > assignment.sent:
        assignment.sent = assignment.reached
        assignment.save(update_fields=["sent"])


def check_reached(assignment: Assignment, unit: Unit, rules: ViewRules) -> None:
    if unit.message is not None and unit.message.index > assignment.reached:
        advance(assignment, rules)
        if unit.message.index > assignment.reached:
            raise Conflict(_("Decide every span before this message first."), code="not_reached")


def last_message_seen(assignment: Assignment, shown: int | None) -> int:
    """The page says how far it had shown the conversation. Any other client has seen what it was sent."""
    if shown is None:
        return assignment.sent
    if min(shown, assignment.sent) > assignment.shown:
        assignment.shown = min(shown, assignment.sent)
        assignment.save(update_fields=["shown"])
    return assignment.shown


def _earned(assignment: Assignment, rules: ViewRules) -> int:
    if not rules.turn_by_turn:
        last = Item.objects.filter(pk=assignment.item_id).aggregate(last=Max("messages__index", default=-1))
        return last["last"]
    units = Unit.objects.filter(item=assignment.item_id)
    decided = Exists(Vote.objects.done().filter(unit=OuterRef("pk"), rater=assignment.rater_id))
    first_open = units.filter(~decided).aggregate(index=Min("message__index"))["index"]
    if first_open is not None:
        return first_open
    return units.aggregate(index=Max("message__index", default=-1))["index"]
