"""Chooses which checks a rater gets, and where. The choice is stored, so it stays as the queue grows."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from django.db import IntegrityError
from django.db.models import Count, QuerySet, Sum

from labeling.checks.results import record_of
from labeling.checks.secrecy import random_for
from labeling.items.locks import take_turn_of
from labeling.models import Assignment, CheckPlace, CheckRecord, Item, Phase, Rater, Vote
from labeling.voting.write import LOOKUP_BATCH
from scenarios.db.chunks import batched
from scenarios.db.statements import insert_rows, prepared, update
from scenarios.db.transactions import write_transaction
from scenarios.models import Scenario

# An item's primary key, and that of its phase.
Row = tuple[int, int | None]


class _Stored(NamedTuple):
    """A stored place, with its anchor's phase. If the anchor was deleted, its fields are None."""

    item: int
    anchor: Any
    phase: int | None
    purpose: str | None
    is_check: bool
    anchor_is_check: bool | None


def place_checks(
    scenario: Scenario,
    rater: Rater,
    summary: list[int],
    share: Iterable[Row],
    locked: Collection[int],
    closed: Collection[int],
) -> None:
    """Brings the places up to date. `share` has the rater's items outside training, in the rater's order.

    It is read only if its `summary_of` has changed.
    """
    [(count, keys)] = _summary_of_checks(scenario) or [(0, 0)]
    state = {
        "every": scenario.checks["every"],
        "items": summary,
        "checks": [count, int(keys)],
        "closed": list(closed),
    }
    if (record := record_of(rater)) and record.placed_for == state:
        return
    rows = list(share)
    # If an item is deleted meanwhile, the next request tries again.
    with suppress(IntegrityError), write_transaction():
        take_turn_of(rater)
        record = record_of(rater)
        if (before := record.placed_for if record else {}) != state:
            _Placing(scenario, rater, rows, locked, closed).store(before)
            placed = CheckRecord(rater_id=rater.pk, placed_for=state)
            if record:
                update(placed, "placed_for")
            else:
                placed.save(force_insert=True)


def summary_of(items: QuerySet[Item]) -> list[int]:
    """Returns numbers that change when an item is added, taken away, or exchanged for another."""
    summary = items.order_by().aggregate(count=Count("pk"), keys=Sum("pk", default=0))
    return [summary["count"], int(summary["keys"])]


@prepared
def _summary_of_checks(scenario: Scenario) -> QuerySet[Item, Any]:
    checks = Item.objects.checks().filter(scenario=scenario).order_by().values("scenario")
    return checks.annotate(count=Count("pk"), keys=Sum("pk")).values_list("count", "keys")


class _Placing:
    def __init__(
        self,
        scenario: Scenario,
        rater: Rater,
        rows: Sequence[Row],
        locked: Collection[int],
        closed: Collection[int],
    ) -> None:
        self.scenario, self.rater, self.every = scenario, rater, scenario.checks["every"]
        self.locked = locked
        self.order = [pk for pk, _phase in rows]
        self.number = {pk: number for number, pk in enumerate(self.order)}
        self.served = {item for (item,) in _served(rater)}
        self.stored = [_Stored(*row) for row in _stored(rater)]
        # A check before any other item would be behind the rater, or could not be answered.
        self.ahead = {pk for pk, phase in rows if pk not in self.served and phase not in closed}

    def store(self, before: dict[str, Any]) -> None:
        anchors = self._kept(keeps_unopened=before.get("every") == self.every)
        hidden = [one for one in self.stored if one.phase in self.locked]
        in_locked = {one.item for one in hidden if anchors.get(one.item) == one.anchor}
        missing = len(self.order) // self.every - (len(anchors) - len(in_locked))
        if missing < 0:
            unopened = [item for item in anchors if item not in self.served and anchors[item] in self.ahead]
            for item in sorted(unopened, key=lambda item: self.number[anchors[item]])[missing:]:
                del anchors[item]
        else:
            anchors |= self._new(anchors, missing, earlier=before.get("items", [0])[0])
        self._write(anchors)

    def _kept(self, *, keeps_unopened: bool) -> dict[int, int]:
        """Returns the anchors of the stored checks that stay, by check. An opened check always stays."""
        places = [one for one in self.stored if one.is_check]
        unusable = (Phase.Purpose.TRAINING, Phase.Purpose.CORPUS)
        usable = [one for one in places if one.anchor_is_check is False and one.purpose not in unusable]
        anchors = {
            item: anchor
            for item, anchor, phase, *_rest in usable
            if item in self.served or (keeps_unopened and (anchor in self.number or phase in self.locked))
        }
        lost = [one.item for one in places if one.item in self.served and one.item not in anchors]
        # These go to where the rater is, which is about where they were.
        taken = set(anchors.values())
        free = (pk for is_ahead in (True, False) for pk in self.order if (pk in self.ahead) == is_ahead)
        return anchors | dict(zip(lost, (pk for pk in free if pk not in taken), strict=False))

    def _new(self, anchors: dict[int, int], count: int, earlier: int) -> dict[int, int]:
        """Gives a check to each run of `every` items that has none. The rater had `earlier` items before."""
        chance, taken = random_for(self.rater, f"places {len(self.order)}"), set(anchors.values())
        unused = [pk for (pk,) in _unanswered_checks(self.scenario, self.rater) if pk not in anchors]
        chance.shuffle(unused)
        chosen: list[int] = []
        for start in range(0, len(self.order) - self.every + 1, self.every):
            if len(chosen) == min(count, len(unused)):
                break
            run = self.order[start : start + self.every]
            if taken.isdisjoint(run) and (ahead := [pk for pk in run if pk in self.ahead]):
                # Among items that the rater has already seen listed, a new one would stand out.
                chosen.append(chance.choice([pk for pk in ahead if self.number[pk] >= earlier] or ahead))
        return dict(zip(unused, chosen, strict=False))

    def _write(self, anchors: dict[int, int]) -> None:
        stored = {one.item: one.anchor for one in self.stored}
        gone = [item for item, anchor in stored.items() if item not in anchors or anchors[item] != anchor]
        for batch in batched(gone, LOOKUP_BATCH):
            self.rater.check_places.filter(item__in=batch).delete()
        new = [(item, anchor) for item, anchor in anchors.items() if stored.get(item) != anchor]
        insert_rows(CheckPlace, [{"rater": self.rater.pk, "item": item, "anchor": one} for item, one in new])


@prepared
def _served(rater: Rater) -> QuerySet[Assignment, tuple[int]]:
    return Assignment.objects.filter(rater=rater, is_served=True).values_list("item")


@prepared
def _stored(rater: Rater) -> QuerySet[CheckPlace, Any]:
    return CheckPlace.objects.filter(rater=rater).values_list(
        "item", "anchor", "anchor__phase", "anchor__phase__purpose", "item__is_check", "anchor__is_check"
    )


@prepared
def _unanswered_checks(scenario: Scenario, rater: Rater) -> QuerySet[Item, tuple[int]]:
    checks = Item.objects.checks().filter(scenario=scenario)
    answered = Vote.objects.holding_work().filter(rater=rater, unit__item__in=checks).values("unit__item")
    return checks.exclude(pk__in=answered).values_list("pk")
