"""Makes the items of cases from their answers, and takes them back. Call it with the scenario locked.

An item that a rater has been shown never changes. A later answer to its case is added in further items.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from copilot.models import Case, GeneratedAnswer, System
from labeling.importing.case_parts import CASE_LABEL, HASH_CHARACTERS, id_of_part, stem_of
from labeling.importing.cases import items_of_cases
from labeling.importing.item_checks import check_items_suit
from labeling.importing.item_shapes import CandidateShape, ItemShape
from labeling.importing.items import store_items
from labeling.importing.replacing import with_work
from labeling.items.deletion import delete_unvoted_items
from labeling.items.locks import lock_items
from labeling.models import Assignment, Candidate, Item, Phase
from labeling.voting.candidates import source_name
from labeling.voting.write import LOOKUP_BATCH
from scenarios.db.bulk import update_many
from scenarios.db.chunks import in_chunks
from scenarios.errors import Conflict, InvalidInput
from scenarios.models import Scenario
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.pairs import Pairing, digest

SOURCE_TYPE = "llm"
ID_CHARACTERS = 8
# The sources of each item, by its imported id.
Sources = dict[str, frozenset[str]]


class CasesOfItems(dict[str, Case]):
    """Finds a case by the id of an item that was made of it."""

    def __init__(self, cases: Sequence[Case]) -> None:
        super().__init__({one.external_id: one for one in cases})
        self.by_stem = {stem_of(one.external_id): one for one in cases}

    def __missing__(self, id_: str) -> Case:
        return self.by_stem[id_[: -HASH_CHARACTERS - 1]]


def items_per_case(task: TaskType, sources: Sequence[str]) -> int:
    if task.takes_pairs:
        return (task.pairing or Pairing()).count_of(sources)
    return int(len(sources) > 1) if task.has_candidates else len(sources)


def check_systems_suit(scenario: Scenario, sources: Sequence[str]) -> None:
    """Refuses systems whose answers the scenario could not use, before any is paid for."""
    task = scenario.task
    if task.has_candidates and len(sources) < 2:
        cause = _("Comparing or ranking needs at least two systems. Add a model or a prompt.")
        raise InvalidInput(cause, field="models", code="too_few_systems")
    if task.pairing and task.pairing.mode == "baseline" and task.pairing.baseline not in sources:
        cause = _("The baseline “%(baseline)s” is none of the systems. Choose one of these: %(systems)s.")
        raise InvalidInput(
            cause % {"baseline": task.pairing.baseline, "systems": ", ".join(sources)}, field="models"
        )
    if task.has_candidates and not task.takes_pairs:
        case = Case(external_id="1", document={"id": "1", "content": "1"})
        check_items_suit(task, [with_answers(case, dict(zip(sources, sources, strict=True)))])


def outputs_in(item: ItemShape) -> Sequence[CandidateShape | ItemShape]:
    return item.candidates if item.candidates else (item,)


def sources_in(item: ItemShape) -> frozenset[str]:
    return frozenset(one.source.name or "" if one.source else "" for one in outputs_in(item))


def with_answers(case: Case, texts: Mapping[str, str]) -> ItemShape:
    """The candidates' ids, and so their order, say nothing about the systems."""
    ids = {digest(case.external_id, name)[:ID_CHARACTERS]: name for name in texts}
    document = case.document | {
        "candidates": [
            {"id": id_, "content": texts[name], "source": {"type": SOURCE_TYPE, "name": name}}
            for id_, name in sorted(ids.items())
        ]
    }
    if "reference" not in document:
        document["reference"] = {"label": CASE_LABEL, "content": document.pop("content")}
    return ItemShape.model_validate({"cluster": case.external_id} | document)


def _batches(scenario: Scenario, ids: Collection[str]) -> Iterator[QuerySet[Item]]:
    for chunk in in_chunks(list(ids), lambda id_: 1, LOOKUP_BATCH):
        yield scenario.items.filter(external_id__in=chunk)


def _stored_sources(scenario: Scenario, ids: Collection[str]) -> Sources:
    found = defaultdict(set)
    for items in _batches(scenario, ids):
        field = "candidates__source" if scenario.task.has_candidates else "source"
        for id_, source in items.values_list("external_id", field):
            found[id_].add(source_name(source) or "")
    return {id_: frozenset(names) for id_, names in found.items()}


def _in_use(scenario: Scenario, ids: Collection[str], *, if_shown: bool) -> set[str]:
    """Locks these items, and returns the ids of those with votes or rulings.

    `if_shown` adds those that a rater has seen, those of a drawn sample, training items and checks.
    """
    used: set[str] = set()
    for items in _batches(scenario, ids):
        lock_items(items)
        used.update(item.external_id for item, _has_votes in with_work(items))
        if if_shown:
            # A rater's decision may still be on its way.
            shown = Assignment.objects.filter(item__in=items, is_served=True)
            used.update(shown.values_list("item__external_id", flat=True))
            with_answers_typed = Q(is_check=True) | Q(phase__purpose=Phase.Purpose.TRAINING)
            placed = Q(phase__purpose__in=Phase.DRAWN) | with_answers_typed & Q(ground_truth__isnull=False)
            used.update(items.filter(placed).values_list("external_id", flat=True))
    return used


def _delete(scenario: Scenario, ids: Collection[str]) -> None:
    keys = [key for items in _batches(scenario, ids) for key in items.values_list("pk", flat=True)]
    if keys:
        delete_unvoted_items(scenario, keys)


def place_cases(scenario: Scenario, cases: Sequence[Case]) -> None:
    """Makes the items for the answers that these cases have got since the last time."""
    task = scenario.task
    answers = GeneratedAnswer.objects.filter(case__in=cases, system__position__isnull=False)
    texts: defaultdict[int, dict[str, str]] = defaultdict(dict)
    new: defaultdict[int, set[str]] = defaultdict(set)
    for key, name, text, is_placed in answers.values_list("case", "system__name", "text", "is_placed"):
        texts[key][name] = text
        new[key] |= set() if is_placed else {name}
    changed = [case for case in cases if new[case.pk] and len(texts[case.pk]) > task.has_candidates]
    stored = _stored_sources(scenario, [id_ for case in changed for id_ in case.item_ids])
    # A rating's items do not depend on each other, so they all stay.
    used = _in_use(scenario, stored, if_shown=True) if task.has_candidates else set(stored)
    kept: dict[Case, Sources] = {}
    for case in changed:
        own = {id_: stored[id_] for id_ in case.item_ids if id_ in stored}
        kept[case] = own if used & own.keys() else {}
    _delete(scenario, stored.keys() - {id_ for own in kept.values() for id_ in own})
    made = items_of_cases(
        scenario, [with_answers(one, texts[one.pk]) for one in changed], set(), are_generated=True
    )
    added = _beyond_kept(scenario, made, CasesOfItems(changed), kept, new, texts)
    taken = set(_stored_sources(scenario, [item.id for _case, item in added]))
    for case in changed:
        case.item_ids = list(kept[case])
    for case, item in added:
        if item.id in taken:
            item.id = _free_id(scenario, case, item)
        case.item_ids.append(item.id)
    if added:
        store_items(scenario, [item for _case, item in added], set())
    for case in cases:
        case.is_due = False
    update_many(Case, cases, ["item_ids", "is_due"])
    answers.filter(case__in=changed).update(is_placed=True)


def _beyond_kept(
    scenario: Scenario,
    made: Sequence[ItemShape],
    cases: CasesOfItems,
    kept: Mapping[Case, Sources],
    new: Mapping[int, set[str]],
    texts: Mapping[int, Mapping[str, str]],
) -> list[tuple[Case, ItemShape]]:
    """Returns the items to add. A case that keeps its items gets only those with a new answer."""
    lacking = {case: new[case.pk].difference(*own.values()) for case, own in kept.items() if own}
    added = []
    covered: defaultdict[Case, set[str]] = defaultdict(set)
    for item in made:
        case = cases[item.id]
        if case not in lacking or lacking[case] & sources_in(item):
            added.append((case, item))
            covered[case] |= sources_in(item)
    pairing = scenario.task.pairing
    if not (pairing and pairing.mode == "balanced"):
        return added
    # A balanced subset that is full has no room for a new system, so each gets one pair beyond it.
    unpaired = {case: sorted(names - covered[case]) for case, names in lacking.items()}
    for turn in range(max(map(len, unpaired.values()), default=0)):
        two = []
        for case, names in unpaired.items():
            for name in names[turn : turn + 1]:
                others = sorted(frozenset().union(*kept[case].values()) & texts[case.pk].keys())
                pair = [name, others[case.pk % len(others)]] if others else [name]
                two.append(with_answers(case, {one: texts[case.pk][one] for one in pair}))
        pairs = items_of_cases(scenario, two, set(), are_generated=True)
        added += [(cases[item.id], item) for item in pairs]
    return added


def _free_id(scenario: Scenario, case: Case, item: ItemShape) -> str:
    ids = (id_of_part(case.external_id, *sources_in(item), str(number)) for number in count())
    return next(id_ for id_ in ids if not scenario.items.filter(external_id=id_).exists())


def withdraw_cases(scenario: Scenario, cases: Sequence[Case]) -> None:
    """Deletes the items of cases that are about to be replaced or deleted."""
    ids = {id_: case for case in cases for id_ in case.item_ids}
    if used := _in_use(scenario, ids, if_shown=False):
        words = _(
            "The answers to case “%(id)s” have votes, so it must stay as it is. Add a case with another id."
        )
        raise Conflict(words % {"id": ids[min(used)]}, code="item_has_votes", field="items")
    _delete(scenario, ids)
    _unplace(cases)


def lessons_and_checks_with(scenario: Scenario, systems: Sequence[System]) -> tuple[int, int]:
    """Counts the training items and the checks that `withdraw_systems` would delete."""
    names = {one.name for one in systems}
    generated = {id_ for own in scenario.cases.values_list("item_ids", flat=True) for id_ in own}
    set_aside = scenario.items.filter(Q(is_check=True) | Q(phase__purpose=Phase.Purpose.TRAINING))
    is_check = {id_: one for id_, one in set_aside.values_list("external_id", "is_check") if id_ in generated}
    lost = [is_check[id_] for id_, own in _stored_sources(scenario, list(is_check)).items() if own & names]
    return lost.count(False), lost.count(True)


def withdraw_systems(scenario: Scenario, systems: Sequence[System]) -> None:
    """Deletes the items with an answer of systems that are about to leave the settings."""
    names, cases = {one.name for one in systems}, list(scenario.cases.only("item_ids"))
    stored = _stored_sources(scenario, [id_ for case in cases for id_ in case.item_ids])
    ids = {id_ for id_, sources in stored.items() if sources & names}
    if used := _in_use(scenario, ids, if_shown=False):
        words = _(
            "The answers of “%(name)s” have votes, so its model, prompt, temperature and seed must stay as "
            "they are. Add a prompt or a model instead, or duplicate the scenario."
        )
        raise Conflict(
            words % {"name": min(stored[min(used)] & names)}, code="item_has_votes", field="prompts"
        )
    _delete(scenario, ids)
    GeneratedAnswer.objects.filter(system__in=systems).update(is_placed=False)
    if scenario.task.has_candidates:
        _unplace([case for case in cases if not ids.isdisjoint(case.item_ids)])


def _unplace(cases: Sequence[Case]) -> None:
    for chunk in in_chunks(cases, lambda case: 1, LOOKUP_BATCH):
        GeneratedAnswer.objects.filter(case__in=chunk).update(is_placed=False)


def rename_sources(scenario: Scenario, names: Mapping[str, str]) -> None:
    """Follows a second or a renamed prompt, so that no system has two names in the results."""
    if not (names := {old: new for old, new in names.items() if old != new}):
        return
    ids = [id_ for own in scenario.cases.values_list("item_ids", flat=True) for id_ in own]
    for items in _batches(scenario, ids):
        rows: Any = Candidate.objects.filter(item__in=items) if scenario.task.has_candidates else items
        renamed = [one for one in rows.only("source") if source_name(one.source) in names]
        for one in renamed:
            one.source |= {"name": names[one.source["name"]]}
        update_many(rows.model, renamed, ["source"])
    if (pairing := scenario.task.pairing) and pairing.baseline in names:
        config = scenario.config | {"pairs": {"baseline": names[str(pairing.baseline)]}}
        Scenario.objects.filter(pk=scenario.pk).update(config=config)
