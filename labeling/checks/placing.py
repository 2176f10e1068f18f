"""Chooses which checks a rater gets, and where. The choice is stored, so it stays as the queue grows."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from django.db import IntegrityError
from django.db.models import Count, QuerySet, Sum

from labeling.checks.secrecy import random_for
from labeling.items.locks import take_turn_of
from labeling.models import CheckPlace, CheckRecord, Item, Phase, Rater
from labeling.voting.write import LOOKUP_BATCH
from scenarios.db.statements import insert_rows
from scenarios.db.transactions import write_transaction
from scenarios.models import Scenario

# An item's primary key, and that of its phase.
Row = tuple[int, int | None]


def place_checks(
    scenario: Scenario,
    rater: Rater,
    share: QuerySet[Item],
    locked: Collection[int],
    closed: Collection[int],
) -> None:
    """Brings the places up to date. `share` has the rater's items outside training, in the rater's order."""
    state = {
        "every": scenario.checks["every"],
        "items": _summary(share),
        "checks": _summary(scenario.items.checks()),
        "closed": list(closed),
    }
    record = CheckRecord.objects.filter(rater=rater).values_list("placed_for", flat=True)
    if record.first() == state:
        return
    rows: list[Row] = list(share.values_list("pk", "phase"))
    # If an item is deleted meanwhile, the next request tries again.
    with suppress(IntegrityError), write_transaction():
        take_turn_of(rater)
        if (before := record.first() or {}) != state:
            _Placing(scenario, rater, rows, locked, closed).store(before)
            CheckRecord.objects.update_or_create(rater=rater, defaults={"placed_for": state})


def _summary(items: QuerySet[Item]) -> list[int]:
    """Returns numbers that change when an item is added, taken away, or exchanged for another."""
    summary = items.order_by().aggregate(count=Count("pk"), keys=Sum("pk", default=0))
    return [summary["count"], int(summary["keys"])]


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
        self.served = set(rater.assignments.filter(is_served=True).values_list("item", flat=True))
        # A check before any other item would be behind the rater, or could not be answered.
        self.ahead = {pk for pk, phase in rows if pk not in self.served and phase not in closed}

    def store(self, before: dict[str, Any]) -> None:
        anchors = self._kept(keeps_unopened=before.get("every") == self.every)
        hidden = self.rater.check_places.filter(anchor__phase__in=self.locked).values_list("item", "anchor")
        in_locked = {item for item, anchor in hidden if anchors.get(item) == anchor}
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
        places = self.rater.check_places.filter(item__is_check=True)
        unusable = (Phase.Purpose.TRAINING, Phase.Purpose.CORPUS)
        usable = places.filter(anchor__is_check=False).exclude(anchor__phase__purpose__in=unusable)
        anchors = {
            item: anchor
            for item, anchor, phase in usable.values_list("item", "anchor", "anchor__phase")
            if item in self.served or (keeps_unopened and (anchor in self.number or phase in self.locked))
        }
        lost = [pk for pk in places.values_list("item", flat=True) if pk in self.served and pk not in anchors]
        # These go to where the rater is, which is about where they were.
        taken = set(anchors.values())
        free = (pk for is_ahead in (True, False) for pk in self.order if (pk in self.ahead) == is_ahead)
        return anchors | dict(zip(lost, (pk for pk in free if pk not in taken), strict=False))

    def _new(self, anchors: dict[int, int], count: int, earlier: int) -> dict[int, int]:
        """Gives a check to each run of `every` items that has none. The rater had `earlier` items before."""
        chance, taken = random_for(self.rater, f"places {len(self.order)}"), set(anchors.values())
        checks = self.scenario.items.checks()
        answered = self.rater.votes.holding_work().filter(unit__item__in=checks).values("unit__item")
        unused = [
            pk for pk in checks.exclude(pk__in=answered).values_list("pk", flat=True) if pk not in anchors
        ]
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
        stored = dict(self.rater.check_places.values_list("item", "anchor"))
        gone = [item for item, anchor in stored.items() if item not in anchors or anchors[item] != anchor]
        for start in range(0, len(gone), LOOKUP_BATCH):
            self.rater.check_places.filter(item__in=gone[start : start + LOOKUP_BATCH]).delete()
        new = [(item, anchor) for item, anchor in anchors.items() if stored.get(item) != anchor]
        insert_rows(CheckPlace, [{"rater": self.rater.pk, "item": item, "anchor": one} for item, one in new])
