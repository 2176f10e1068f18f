"""A rater's queue: their items in their order, with their progress on each."""

from collections.abc import Sequence

from django.db.models import (
    QuerySet,
)

# Before Python 3.12, that of functools has one lock for all instances. A request that waits for the database
# with it would block the request that it waits for.
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from labeling.assignment.holds import GONE_TO_SOMEONE_ELSE, PLACE_GONE, lost_items

# `State`, `title_of` and the two constants were released in this module.
from labeling.assignment.listing import Place, QueuedItem, State, numbered_title, title_of  # noqa: F401
from labeling.assignment.long_list import AllItems, LongList
from labeling.assignment.order import RANKS_PER_PHASE, SHUFFLE_PRIME  # noqa: F401
from labeling.assignment.planned import NO_MORE_ITEMS
from labeling.assignment.raters import rater_of
from labeling.assignment.sharing import is_being_shared_out
from labeling.assignment.short_list import Entry, ShortList
from labeling.checks.mixing import put_into_phase
from labeling.checks.pausing import why_paused
from labeling.checks.secrecy import address_part
from labeling.codebook.sent_back import SentBack
from labeling.models import Item, Phase, Rater, Vote
from labeling.phases.states import is_locked, phases_of, why_phase_is_closed
from labeling.training.gate import Gate
from scenarios.access import Access
from scenarios.db.statements import prepared
from scenarios.errors import NotFound
from scenarios.models import Scenario
from scenarios.status import why_voting_is_closed


class Queue:
    def __init__(self, access: Access, rater: Rater | None = None) -> None:
        self.access = access
        self.scenario = access.scenario
        self.rater = rater or rater_of(access)

    @cached_property
    def sent_back(self) -> SentBack:
        return SentBack(self.scenario)

    @cached_property
    def training(self) -> Gate:
        return Gate(self.scenario, self.rater if self.access.votes else None, self.phases)

    def items(self) -> QuerySet[QueuedItem]:
        """Returns the items, annotated with `rank`, `done` and `state`."""
        return self._long_list.items()

    def entries(self) -> Sequence[Entry] | QuerySet[QueuedItem]:
        """Works like `items`, for a caller that only slices and counts them."""
        return self._list.entries()

    def open_items(self) -> QuerySet[QueuedItem]:
        return self._long_list.open_items()

    def closed_among(self, item_ids: list[int]) -> set[int]:
        """Returns those of the ids whose items are in a closed phase."""
        return self._long_list.closed_among(item_ids)

    def heading_of(self, item: Item, number: int) -> dict[str, str]:
        """Returns the item's title and, with checks, the end of its address. Both could give a check away."""
        if self.has_checks:
            return {"title": numbered_title(item, number), "address": address_part(self.scenario, item.pk)}
        return {"title": title_of(item, number)}

    def item(self, item_id: int) -> QueuedItem:
        item = self._list.find(item_id)
        if item is None and self.scenario.has_pool and item_id in lost_items(self.rater):
            raise NotFound(str(GONE_TO_SOMEONE_ELSE), code=PLACE_GONE)
        return self.if_visible(item)

    def state_of(self, item_id: int) -> Item:
        """Works like `item`, but loads only the version and the phase, which every idle page polls for."""
        if self.scenario.shares_out_items and self.access.votes:
            item = _assigned_state.first(self.scenario, item_id, self.rater) if self.rater else None
            if item is None and self.has_checks:
                item = self.scenario.items.checks().filter(pk=item_id).first()
            return self.if_visible(item)
        return self.if_visible(_state.first(self.scenario, item_id))

    def if_visible(self, item: Item | None) -> Item:
        if item:
            put_into_phase(self.scenario, self.rater if self.has_checks else None, item)
        is_trained = item and item.phase and item.phase.depends_on_training
        if item is None or is_locked(item) or (is_trained and item.phase_id in self.training.hidden):
            raise self.training.refusal() or NotFound(_("This item is not assigned to you."))
        return item

    def phases_in(self, state: Phase.State) -> list[int]:
        """Returns the ids of the phases that have this state for the rater."""
        hidden = self.training.hidden
        return [
            one.pk for one in self.phases if state == (Phase.State.LOCKED if one.pk in hidden else one.state)
        ]

    @property
    def is_excluded(self) -> bool:
        """Whether the person was excluded. They then have only the items that they have opened."""
        return self.rater is not None and self.rater.is_excluded and self.access.votes

    @property
    def why_ended(self) -> str | None:
        return str(NO_MORE_ITEMS) if self.is_excluded else None

    @property
    def more_may_follow(self) -> bool:
        if self.is_excluded:
            return False
        will_open = any(phase.is_locked and not phase.is_corpus for phase in self.phases)
        return will_open or is_being_shared_out(self.scenario)

    @property
    def has_released_rulings(self) -> bool:
        """Whether the rater has voted in a phase whose rulings are released."""
        released = [phase for phase in self.phases if phase.rulings_released]
        votes = Vote.objects.filter(rater=self.rater, unit__item__phase__in=released, value__isnull=False)
        return bool(released) and votes.exists()

    def progress(self) -> dict[str, int]:
        return self._list.progress()

    def units_closed_unanswered(self) -> int:
        return self._list.units_closed_unanswered() if self.phases_in(Phase.State.CLOSED) else 0

    def first_open(self) -> int | None:
        return None if self.is_excluded else self._list.first_open()

    def place_of(self, item: QueuedItem) -> Place:
        return self._list.place_of(item)

    def open_after(self, item: QueuedItem, count: int) -> dict[int, Place]:
        """Returns the places of the next open items by id, in the order in which the rater gets them."""
        return self._list.open_after(item, count)

    def place_checks(self) -> None:
        """Brings the places of the rater's checks up to date."""
        self._list.place_checks()

    def why_closed(self, item: Item) -> str | None:
        if self.is_excluded:
            return self.why_ended
        if self.access.votes:
            reason = why_voting_is_closed(self.scenario) or why_phase_is_closed(item)
            return reason or why_paused(self.scenario, self.rater)
        return _("You can read this scenario, but not vote in it.")

    @cached_property
    def phases(self) -> list[Phase]:
        return phases_of(self.scenario)

    @property
    def has_checks(self) -> bool:
        return bool(self.scenario.checks and self.rater and self.access.votes)

    @property
    def _list(self) -> ShortList | LongList:
        # A guest can be excluded while their request is being answered.
        return self._long_list if self.is_excluded else self._short_list or self._long_list

    @cached_property
    def _short_list(self) -> ShortList | None:
        return ShortList.of(self)

    @cached_property
    def _long_list(self) -> LongList:
        return LongList(self)


class Preview(Queue):
    """A manager's view of all items as raters see them. It assigns no items and shows no votes."""

    def __init__(self, access: Access) -> None:
        self.access, self.scenario, self.rater = access, access.scenario, None

    def if_visible(self, item: Item | None) -> Item:
        return item or super().if_visible(None)

    def why_closed(self, item: Item) -> str:
        return _("This is a preview of what raters see. Nothing is saved.")

    @cached_property
    def _long_list(self) -> LongList:
        return AllItems(self)


@prepared
def _state(scenario: Scenario, item_id: int) -> QuerySet[Item]:
    item = Item.objects.filter(scenario=scenario, pk=item_id)
    return item.select_related("phase").only("version", "phase", "is_check")


@prepared
def _assigned_state(scenario: Scenario, item_id: int, rater: Rater) -> QuerySet[Item]:
    return _state.build(scenario, item_id).filter(assignments__rater=rater)
