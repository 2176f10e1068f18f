"""Draws the items of development and test phases, by their seeds and the ids and clusters alone.

Call the functions that write with the scenario locked.
"""

import heapq
import random
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from hashlib import blake2b
from types import SimpleNamespace

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from labeling.items.locks import lock_items
from labeling.models import Item, Phase
from labeling.voting.write import LOOKUP_BATCH
from scenarios.db.bulk import update_many
from scenarios.db.chunks import with_keys
from scenarios.db.transactions import large_write
from scenarios.models import Scenario

# An item's primary key, imported id and cluster.
Row = tuple[int, str, str]
ROWS_PER_FETCH = 10_000


def hash_for(phase: Phase) -> Callable[[Row], bytes]:
    """Returns the function by whose values the phase draws. The items of a cluster share their value.

    Stored seeds must give the same draw in every later version, so never change it.
    """
    # With the purpose, a development and a test phase that have the same seed are drawn independently.
    start = blake2b(f"{phase.purpose}:{phase.seed}:".encode(), digest_size=16)

    def hash_of(row: Row) -> bytes:
        state = start.copy()
        state.update(("cluster:" + row[2] if row[2] else "item:" + row[1]).encode())
        return state.digest()

    return hash_of


def first_drawn(phase: Phase, rows: Iterable[Row], count: int) -> list[Row]:
    """Returns the first `count` rows in the order of the draw. The last cluster may be incomplete."""
    return heapq.nsmallest(count, rows, key=hash_for(phase))


def drawn_test_phase(scenario: Scenario) -> Phase | None:
    """Returns the test phase if its items have been drawn."""
    drawn = Item.objects.filter(phase=OuterRef("pk"), draw_order__isnull=False)
    return scenario.phases.filter(Exists(drawn), purpose=Phase.Purpose.TEST).first()


def draw(phase: Phase, later: Sequence[Phase]) -> int:
    """Draws an empty phase from the items of later phases. Returns the number of items that moved."""
    pool = Item.objects.filter(phase__in=later, lesson_of="")
    moved = join_clusters(phase.scenario) + _take(phase, pool, phase.size or 0)
    phase.first_size = phase.items.count()
    phase.save(update_fields=["first_size"])
    if phase.purpose == Phase.Purpose.TEST:
        stop_waiting(phase.scenario.items.all())
    return moved


def grow(phase: Phase, corpus: Phase) -> int:
    """Fills a drawn phase up to its size from the corpus. Returns the number of items that moved."""
    # An empty phase waits for its first draw, which the end of an import brings.
    if not 0 < phase.items.count() < (size := phase.size or 0):
        return 0
    has_late_items = phase.scenario.items.filter(awaits_draw=True).exists()
    moved = join_clusters(phase.scenario) if has_late_items else 0
    if has_late_items and phase.purpose == Phase.Purpose.TEST:
        moved += take_late_share(phase, room=size - phase.items.count())
    return moved + _take(phase, corpus.items.all(), size - phase.items.count())


def undo(phases: Collection[Phase]) -> int:
    """Takes all items out of these phases, until `divide_items` gives them a phase again."""
    lock_items(items := Item.objects.filter(phase__in=phases))
    with large_write():
        return items.update(phase=None, draw_order=None, is_moved=False)


def stop_waiting(items: QuerySet[Item]) -> None:
    with large_write():
        items.filter(awaits_draw=True).update(awaits_draw=False)


def join_clusters(scenario: Scenario) -> int:
    """Moves items that came after the draw into the sample that has their cluster. Returns their number."""
    phases, moved = list(scenario.phases.all()), 0
    for place, phase in enumerate(phases):
        clusters = phase.items.exclude(cluster="").values("cluster")
        if phase.is_drawn and clusters.exists():
            later = [one for one in phases[place:] if not one.is_drawn]
            mates = Item.objects.filter(phase__in=later, cluster__in=clusters, lesson_of="")
            moved += _put(phase, list(_rows(mates)))
    return moved


def _late_share(test: Phase) -> list[list[Row]]:
    """Returns the clusters of late items that are still to be drawn, in the order of the draw.

    Each has the chance that the earlier clusters had.
    """
    scenario, hash_of = test.scenario, hash_for(test)
    covered = _covered_by(test)
    early, late = covered.filter(awaits_draw=False), covered.filter(awaits_draw=True)
    in_development = scenario.items.filter(phase__purpose=Phase.Purpose.DEVELOPMENT)
    for known in (early, in_development):
        # A cluster that is not new has had its chance.
        late = late.exclude(cluster__in=known.exclude(cluster="").values("cluster"))
    hashes = sorted(set(map(hash_of, _rows(late))))
    if not hashes:
        return []
    expected = len(hashes) * count_clusters(early.filter(phase=test)) / max(1, count_clusters(early))
    # Rounding to the nearest number would never draw from a series of small imports.
    count = int(expected + random.Random(hashes[0]).random())
    chosen: dict[bytes, list[Row]] = {one: [] for one in hashes[:count]}
    for row in _rows(late.exclude(phase=test)):
        if (cluster := chosen.get(hash_of(row))) is not None:
            cluster.append(row)
    return [cluster for cluster in chosen.values() if cluster]


def take_late_share(test: Phase, room: int | None = None) -> int:
    """Draws the late items' share, or as much as there is `room` for. They wait until all of it is drawn."""
    share, rows = _late_share(test), list[Row]()
    for cluster in share:
        if room is not None and len(rows) >= room:
            break
        rows += cluster
    _put(test, rows)
    if len(rows) == sum(map(len, share)):
        stop_waiting(test.scenario.items.all())
    return len(rows)


def number_items(phase: Phase, added: Sequence[Row] = ()) -> None:
    """Stores the order of the draw for the phase's items and for those that are added to it."""
    stored, hash_of = dict(phase.items.order_by().values_list("pk", "draw_order")), hash_for(phase)
    # Within a cluster, "u2" comes before "u10".
    rows = sorted([*_rows(phase.items.all()), *added], key=lambda row: (hash_of(row), len(row[1]), row[1]))
    changed = [
        SimpleNamespace(id=pk, phase_id=phase.pk, is_moved=False, draw_order=number)
        for number, (pk, _id, _cluster) in enumerate(rows)
        if stored.get(pk) != number
    ]
    for items in with_keys(Item.objects.all(), sorted(one.id for one in changed), LOOKUP_BATCH):
        lock_items(items)
    with large_write():
        update_many(Item, changed, ["phase", "is_moved", "draw_order"])


def _covered_by(test: Phase) -> QuerySet[Item]:
    """Returns the items that the test phase is a sample of, with those that await their share."""
    phases = test.scenario.phases.filter(position__gte=test.position)
    return Item.objects.filter(
        phase__in=list(phases.exclude(purpose=Phase.Purpose.DEVELOPMENT)), lesson_of=""
    )


def _take(phase: Phase, pool: QuerySet[Item], count: int) -> int:
    rows = first_drawn(phase, _rows(pool), count) if count > 0 else []
    if rows and (last := rows[-1][2]):
        rows = [row for row in rows if row[2] != last] + list(_rows(pool.filter(cluster=last)))
    return _put(phase, rows)


def _put(phase: Phase, rows: Sequence[Row]) -> int:
    if rows:
        number_items(phase, rows)
        if phase.purpose != Phase.Purpose.TEST:
            stop_waiting(phase.items.all())
    return len(rows)


def _rows(items: QuerySet[Item]) -> Iterator[Row]:
    return items.order_by().values_list("pk", "external_id", "cluster").iterator(ROWS_PER_FETCH)


def count_clusters(items: QuerySet[Item]) -> int:
    alone = Q(cluster="")
    counts = items.aggregate(
        alone=Count("pk", filter=alone), named=Count("cluster", distinct=True, filter=~alone)
    )
    return counts["alone"] + counts["named"]
