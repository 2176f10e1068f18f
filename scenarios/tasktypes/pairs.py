"""Chooses which of a case's systems are compared, and which of the two comes first. No Django, no chance."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from itertools import chain, combinations
from typing import Literal

from scenarios.tasktypes.pair_links import Pair, connected_groups, connecting
from scenarios.tasktypes.pair_sides import with_sides

# The keys of a config that choose the pairs.
PAIR_KEYS = {"pairs", "pairs_per_case"}

__all__ = ["Pair", "Pairing", "choose_pairs", "connected_groups", "digest"]


@dataclass(frozen=True)
class Pairing:
    mode: Literal["all", "balanced", "baseline"] = "all"
    per_case: int = 1
    baseline: str = ""

    def count(self, systems: int) -> int:
        """Returns the number of pairs that a case with so many systems gives."""
        possible = systems * (systems - 1) // 2
        return min(possible, {"balanced": self.per_case, "baseline": systems - 1}.get(self.mode, possible))

    def count_of(self, systems: Collection[str]) -> int:
        return 0 if self.mode == "baseline" and self.baseline not in systems else self.count(len(systems))


def choose_pairs(
    pairing: Pairing,
    cases: Mapping[str, Sequence[str]],
    kept: Mapping[str, Sequence[Pair]] | None = None,
    others: Iterable[Pair] = (),
) -> dict[str, list[Pair]]:
    """Returns the pairs of each case, whatever the order of the cases and of their systems.

    `cases` has the systems by the case's id. `kept` has the pairs that a case has already, which stay as they
    are. `others` are the rest of the study's pairs. The new pairs even out both.
    """
    kept = kept or {}
    fixed = [*others, *chain.from_iterable(kept.values())]
    # A case with few systems has little choice, so it chooses first. The hash keeps a pattern in the file's
    # rows from meeting the cycle of the pairs.
    order = sorted(cases, key=lambda case: (len(cases[case]), digest(case)))
    ordered = {case: sorted(cases[case]) for case in order}
    if pairing.mode == "balanced":
        new = _balanced(pairing.per_case, ordered, kept, fixed)
    else:
        new = [
            (case, pair)
            for case, systems in ordered.items()
            for pair in _free(systems, kept.get(case, ()))
            if pairing.mode == "all" or pairing.baseline in pair
        ]
    chosen = {case: list(kept.get(case, ())) for case in cases}
    for (case, _pair), pair in zip(new, with_sides([pair for _case, pair in new], fixed), strict=True):
        chosen[case].append(pair)
    return chosen


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()


def _balanced(
    per_case: int,
    cases: Mapping[str, Sequence[str]],
    kept: Mapping[str, Sequence[Pair]],
    fixed: Sequence[Pair],
) -> list[tuple[str, Pair]]:
    room = {case: per_case - len(kept.get(case, ())) for case in cases}
    new, taken = connecting(cases, room, fixed), defaultdict(list)
    uses = Counter(map(_sorted, chain(fixed, (pair for _case, pair in new))))
    for case, pair in new:
        taken[case].append(pair)
    places = {system: place for place, system in enumerate(sorted({*chain.from_iterable(cases.values())}))}

    def turn(pair: Pair) -> tuple[int, int]:
        """The least used pair is next, in the rounds of a tournament, in which no system plays twice."""
        one, other, count = places[pair[0]], places[pair[1]], len(places)
        if count % 2:
            return uses[pair], (one + other) % count
        return uses[pair], (one + (one if other == count - 1 else other)) % (count - 1)

    for case, systems in cases.items():
        has = [*kept.get(case, ()), *taken.get(case, ())]
        if len(has) < per_case:
            uses.update(pairs := nsmallest(per_case - len(has), _free(systems, has), key=turn))
            new += [(case, pair) for pair in pairs]
    return new


def _free(systems: Sequence[str], pairs: Sequence[Pair]) -> list[Pair]:
    taken = {*map(_sorted, pairs)}
    return [pair for pair in combinations(systems, 2) if pair not in taken]


def _sorted(pair: Pair) -> Pair:
    return pair if pair[0] <= pair[1] else (pair[1], pair[0])
