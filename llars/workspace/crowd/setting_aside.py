"""Takes some of a crowd study's items out of it, with their known answers, as its training or its checks."""

from collections.abc import Collection, Mapping
from itertools import zip_longest

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.checks.marking import mark_as_checks
from labeling.items.locks import lock_items
from labeling.known_answers.editing import AnswerChange, change_known_answers
from labeling.models import Item, Phase
from labeling.phases.dividing import is_held
from labeling.phases.lessons import add_phase_for_lessons
from labeling.phases.moving import move_items
from labeling.training.standing import training_phases
from scenarios.access import Access, lock_scenario
from scenarios.db.transactions import write_transaction
from scenarios.errors import Conflict
from scenarios.lifecycle import change_settings
from scenarios.models import Scenario
from scenarios.phase_shapes import PhaseShape, unused_name
from scenarios.tasktypes.pairs import digest

ITEMS_CONSIDERED = 2_000
CHECKS_PER_WORKER = 4
FEWEST_ITEMS_PER_CHECK = 3
# The changes to each item's known answers, by its id.
Answers = Mapping[int, Mapping[int | None, AnswerChange]]


def items_to_rate(scenario: Scenario) -> QuerySet[Item]:
    others = [Phase.Purpose.TRAINING, Phase.Purpose.CORPUS]
    return scenario.items.filter(is_check=False).exclude(phase__purpose__in=others)


def spare_items(scenario: Scenario) -> QuerySet[Item]:
    """Returns the items that can leave the study: nobody has opened them, and no sample has them."""
    return items_to_rate(scenario).exclude(phase__purpose__in=Phase.DRAWN).filter(~is_held())


def proposals(scenario: Scenario) -> list[int]:
    """Shuffles the spare items, the same way each time. Clusters take turns, and untouched ones begin."""
    taken = scenario.items.exclude(pk__in=items_to_rate(scenario).values("pk")).exclude(cluster="")
    used = set(taken.values_list("cluster", flat=True))
    rows = spare_items(scenario).values_list("pk", "external_id", "cluster")[:ITEMS_CONSIDERED]
    by_cluster: dict[str, list[int]] = {}
    for pk, id_, cluster in sorted(rows, key=lambda row: digest(row[1])):
        by_cluster.setdefault(cluster or id_, []).append(pk)
    groups = [by_cluster[key] for key in sorted(by_cluster, key=lambda key: (key in used, digest(key)))]
    return [pk for turn in zip_longest(*groups) for pk in turn if pk]


def use_for_training(access: Access, answers: Answers) -> None:
    """Adds the items to the first training phase, or to a new one that is open."""
    with write_transaction():
        items, scenario = _with_answers(access, answers), access.scenario
        if (phase := next(iter(training_phases(scenario)), None)) is None:
            name = unused_name(str(Phase.Purpose.TRAINING.label), list(scenario.phases.all()))  # type: ignore[arg-type]
            phase = add_phase_for_lessons(access, PhaseShape(name=name, purpose="training", size=0), 0)
        move_items(access, items, phase.pk)


def use_as_checks(access: Access, answers: Answers) -> None:
    """Also turns checks on. A setting that someone has chosen stays."""
    with write_transaction():
        items = _with_answers(access, answers)
        scenario = lock_scenario(access.scenario)
        is_chosen = scenario.checks not in (None, _usual_checks(scenario))
        mark_as_checks(access, items)
        if not is_chosen:
            change_settings(access, {"checks": _usual_checks(scenario)}, set())


def checks_per_worker(scenario: Scenario) -> int:
    return min(scenario.items.checks().count(), _share(scenario) // scenario.checks["every"])


def _share(scenario: Scenario) -> int:
    items = items_to_rate(scenario).count()
    return min(items, scenario.items_per_rater or items)


def _usual_checks(scenario: Scenario) -> dict[str, int]:
    """Prolific allows a rejection only after two failed checks, so one failure is allowed."""
    share = _share(scenario)
    wanted = max(1, min(CHECKS_PER_WORKER, scenario.items.checks().count()))
    return {"every": min(share, max(FEWEST_ITEMS_PER_CHECK, share // wanted)), "allowed_failures": 1}


def _with_answers(access: Access, answers: Answers) -> QuerySet[Item]:
    scenario = lock_scenario(access.scenario)
    # Otherwise a rater could vote on one after the check, and that vote would count in no figure.
    lock_items(items := scenario.items.filter(pk__in=list(answers)))
    _check_are_spare(scenario, answers.keys())
    for item, changes in answers.items():
        change_known_answers(access, item, changes)
    return items


def _check_are_spare(scenario: Scenario, ids: Collection[int]) -> None:
    if spare_items(scenario).filter(pk__in=list(ids)).count() < len(ids):
        raise Conflict(_("Some of these items have been used meanwhile. Nothing was saved."))
    if not items_to_rate(scenario).exclude(pk__in=list(ids)).exists():
        raise Conflict(_("No item would be left to rate. Leave some unanswered. Nothing was saved."))
