"""Makes the pairs of a comparison from cases, so that they fit those that the scenario has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, pairwise, zip_longest
from operator import attrgetter, itemgetter
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labeling.importing.case_parts import (
    HASH_CHARACTERS,
    id_of_part,
    outputs_of,
    part_of,
    stem_of,
    system_names,
)
from labeling.importing.item_shapes import CandidateShape, ItemShape
from labeling.importing.unit_limit import check_unit_count
from labeling.known_answers.reading import TruthReader, is_given
from labeling.models import Candidate
from labeling.names import listed
from labeling.voting.candidates import source_name
from scenarios import limits
from scenarios.errors import InvalidInput, TooLarge
from scenarios.models import Scenario
from scenarios.shapes import Warnings
from scenarios.tasktypes.pairs import Pair, Pairing, choose_pairs, connected_groups, digest

Outputs = Mapping[str, CandidateShape]


class Stored(NamedTuple):
    pair: Pair
    cluster: str
    is_check: bool


def items_of_pairs(
    scenario: Scenario, pairing: Pairing, items: Sequence[ItemShape], warnings: Warnings, are_generated: bool
) -> list[ItemShape]:
    is_case = {item.id: are_generated or _is_case(item, pairing) for item in items}
    if not any(is_case.values()):
        return list(items)
    outputs = {item.id: outputs_of(item) for item in items}
    systems = {item.id: list(outputs[item.id]) for item in items if is_case[item.id] and not item.check}
    stored = _stored_pairs(scenario)
    if not are_generated:
        _check_baseline(pairing, systems)
    _check_count(sum(map(pairing.count_of, systems.values())))
    kept = _kept_pairs(systems, stored)
    # The pairs of the file that are finished, and those of the study that belong to none of these cases.
    others = {id_: one.pair for id_, one in stored.items() if not one.is_check}
    others |= {one.id: _pair_of(outputs[one.id]) for one in items if not (is_case[one.id] or one.check)}
    for id_ in chain.from_iterable(ids.values() for ids in kept.values()):
        others.pop(id_, None)
    chosen = choose_pairs(pairing, systems, {case: [*ids] for case, ids in kept.items()}, others.values())
    check_unit_count(len(others) + sum(map(len, chosen.values())))
    warnings.update(_warnings_on(pairing, systems, chosen, others.values()))
    maker = _Maker(scenario, stored, warnings)
    by_case = [
        maker.items(item, outputs[item.id], chosen.get(item.id), kept.get(item.id, {}))
        if is_case[item.id]
        else [item]
        for item in items
    ]
    if not (are_generated or any(by_case)):
        raise InvalidInput(_("No case has the outputs of two systems, so there is no pair."), field="items")
    if pairing.mode == "baseline":
        # One after the other, a case's pairs would show the baseline as the text that is in all of them.
        return [item for turn in zip_longest(*by_case) for item in turn if item]
    return [*chain.from_iterable(by_case)]


def _is_case(item: ItemShape, pairing: Pairing) -> bool:
    if len(item.candidates or ()) != 2:
        return True
    return item.is_case and pairing.count_of(outputs_of(item)) > 0


def _pair_of(systems: Iterable[str]) -> Pair:
    first, second = systems
    return first, second


def _stored_pairs(scenario: Scenario) -> dict[str, Stored]:
    if scenario.pk is None:
        return {}
    candidates = Candidate.objects.filter(item__scenario=scenario).order_by("item_id", "index")
    rows = candidates.values_list(
        "item__external_id", "item__cluster", "item__is_check", "source", "external_id"
    )
    return {
        id_: Stored(_pair_of(system_names([(source_name(row[3]), row[4]) for row in own])), cluster, is_check)
        for (id_, cluster, is_check), own in groupby(rows.iterator(), itemgetter(0, 1, 2))
    }


def _kept_pairs(
    systems: Mapping[str, Sequence[str]], stored: Mapping[str, Stored]
) -> dict[str, dict[Pair, str]]:
    """Returns the ids of each case's stored pairs. One that came with two outputs has the case's own id."""
    by_stem = defaultdict(list)
    for id_ in stored:
        by_stem[id_[: -HASH_CHARACTERS - 1]].append(id_)
    kept = {}
    for case, names in systems.items() if stored else ():
        ids = [id_ for id_ in by_stem.get(stem_of(case), ()) if id_ == id_of_part(case, *stored[id_].pair)]
        ids += [case] if case in stored else []
        kept[case] = {stored[id_].pair: id_ for id_ in ids if {*stored[id_].pair} <= {*names}}
    return kept


def _check_baseline(pairing: Pairing, systems: Mapping[str, Sequence[str]]) -> None:
    names = {*chain.from_iterable(systems.values())}
    if pairing.mode == "baseline" and names and pairing.baseline not in names:
        cause = _(
            "No case has an output of the baseline “%(baseline)s”. The systems are: %(systems)s. "
            "Correct the baseline in the settings, or its name in the file."
        )
        raise InvalidInput(
            cause % {"baseline": pairing.baseline, "systems": listed(sorted(names))}, field="items"
        )


def _check_count(pairs: int) -> None:
    if pairs > limits.UNITS_PER_SCENARIO:
        cause = _(
            "These cases would give %(count)s pairs, but a scenario can have at most %(limit)s. "
            "Choose a balanced subset with fewer pairs per case, or import fewer cases."
        )
        raise TooLarge(
            cause % {"count": f"{pairs:,}", "limit": f"{limits.UNITS_PER_SCENARIO:,}"}, field="items"
        )


def _warnings_on(
    pairing: Pairing,
    systems: Mapping[str, Sequence[str]],
    chosen: Mapping[str, Sequence[Pair]],
    others: Iterable[Pair],
) -> Iterator[str]:
    if lone := [case for case, names in systems.items() if len(names) < 2]:
        yield ngettext(
            "%(count)d case was left out, because it has fewer than two outputs: %(ids)s.",
            "%(count)d cases were left out, because they have fewer than two outputs: %(ids)s.",
            len(lone),
        ) % {"count": len(lone), "ids": listed(lone)}
    if lacking := [case for case, names in systems.items() if len(names) > 1 and not chosen[case]]:
        yield ngettext(
            "%(count)d case was left out, because it has no output of the baseline: %(ids)s.",
            "%(count)d cases were left out, because they have no output of the baseline: %(ids)s.",
            len(lacking),
        ) % {"count": len(lacking), "ids": listed(lacking)}
    if pairing.mode != "balanced":
        return
    names = {name for own in systems.values() if len(own) > 1 for name in own}
    groups = connected_groups(names, chain(others, *chosen.values()))
    if len(groups) > 1:
        possible = chain(others, *map(pairwise, systems.values()))
        words = (
            _(
                "There are too few pairs to connect all systems, so these groups cannot be ranked against "
                "each other: %(groups)s. Raise the pairs per case and import the file again, or add cases."
            )
            if len(connected_groups(names, possible)) == 1
            else _(
                "These groups of systems have no case in common, so they cannot be ranked against each "
                "other: %(groups)s. Add cases with outputs from several groups."
            )
        )
        yield words % {"groups": listed([f"({listed(group)})" for group in groups])}


class _Maker:
    def __init__(self, scenario: Scenario, stored: Mapping[str, Stored], warnings: Warnings) -> None:
        self.reader, self.stored, self.warnings = TruthReader(scenario.task), stored, warnings

    def items(
        self, case: ItemShape, outputs: Outputs, pairs: Sequence[Pair] | None, ids: Mapping[Pair, str]
    ) -> list[ItemShape]:
        keeps_id = case.is_case and len(outputs) == 2
        if keeps_id and case.id in self.stored and not self.stored[case.id].cluster:
            return [case]  # It was imported before the scenario had `pairs`.
        truth = self._truth_of(case, outputs)
        # A ground truth names the best output, and says nothing about two others.
        best = next((name for name, one in outputs.items() if one.id == truth), None)
        if pairs is None:
            known = [
                pair
                for pair in choose_pairs(Pairing(), {case.id: [*outputs]})[case.id]
                if best in (None, *pair)
            ]
            pairs = [_pair_of(sorted(pair, key=lambda name: digest(case.id, name, *pair))) for pair in known]
        items = []
        for pair in pairs:
            two = [outputs[name] for name in pair]
            id_ = ids.get(pair) or (case.id if keeps_id else id_of_part(case.id, *pair))
            own = truth if best in (None, *pair) else None
            items.append(item := part_of(case, two, id=id_, candidates=two, ground_truth=own))
            if id_ == case.id and id_ in self.stored and not (case.cluster or self.stored[id_].cluster):
                item.cluster = None
                self.warnings.add(
                    _(
                        "Some cases were imported earlier with two outputs. Those items stay as they are, "
                        "without a cluster. Import each one’s id as its cluster, with “Import metadata”."
                    )
                )
        return sorted(items, key=attrgetter("id"))

    def _truth_of(self, case: ItemShape, outputs: Outputs) -> str | None:
        if not (is_given(case.ground_truth) or case.check):
            return None
        truth = self.reader.answer_or_none(case.ground_truth, case.outline().candidates)
        if truth is None and isinstance(case.ground_truth, str) and case.ground_truth.strip() in outputs:
            truth = outputs[case.ground_truth.strip()].id
        if truth is None and case.check:
            cause = _("The case “%(id)s” is a check, so its ground truth must name the best of: %(systems)s.")
            raise InvalidInput(cause % {"id": case.id, "systems": listed([*outputs])}, field="items")
        if truth is None:
            self.warnings.add(
                _("The ground truth of some cases was left out, because it names none of their outputs.")
            )
        return truth
