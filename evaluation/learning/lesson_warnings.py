"""Says what copying items into a training phase could spoil."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from django.db.models import Count
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluation.learning.lessons import Lesson
from evaluation.learning.names import name_finder, warnings_on_names
from labeling.assignment.sharing import assignable_raters
from labeling.models import Assignment, Item, Phase, Vote
from labeling.training.standing import standings_of
from scenarios.models import Scenario


def warnings_on_originals(scenario: Scenario, lessons: Sequence[Lesson]) -> Iterator[str]:
    items = [one.item for one in lessons]
    unclosed = [item for item in items if not (item.phase and item.phase.is_closed)]
    if count := _unfinished(scenario, unclosed):
        yield ngettext(
            "Raters still have to label %(count)d of the originals. After the training they know its "
            "answers, which raises their agreement.",
            "Raters still have to label %(count)d of the originals. After the training they know their "
            "answers, which raises their agreement.",
            count,
        ) % {"count": count}
    elif unclosed:
        yield _(
            "Raters can still change their answers on the originals after the training. To prevent that, put "
            "the originals into a closed phase."
        )
    if count := _drawable(scenario, items):
        yield ngettext(
            "If you draw a test sample later, it could get %(count)d of the originals, whose answers raters "
            "have learnt. To prevent that, keep it in a phase before the sample.",
            "If you draw a test sample later, it could get %(count)d of the originals, whose answers raters "
            "have learnt. To prevent that, keep them in a phase before the sample.",
            count,
        ) % {"count": count}
    if any(item.phase and item.phase.rulings_released for item in items):
        yield _("The rulings on the originals are released, so raters may have read the answers already.")
    names_in = name_finder(scenario, scenario.items.filter(pk__in=[item.pk for item in items]))
    yield from warnings_on_names(
        names_in(one.explanation) for each in lessons for one in each.answers.values()
    )


def warnings_on_phase(phase: Phase, items: Iterable[Item]) -> Iterator[str]:
    """Call it before the items are copied into this training phase."""
    if count := phase.items.filter(lesson_of__in=[item.external_id for item in items]).count():
        yield ngettext(
            "%(count)d item has a copy in this phase already, which keeps its answers. To copy it anew, "
            "delete that copy in the Data tab.",
            "%(count)d items have copies in this phase already, which keep their answers. To copy them anew, "
            "delete those copies in the Data tab.",
            count,
        ) % {"count": count}
    standings = standings_of(phase.scenario, list(assignable_raters(phase.scenario)), [phase])
    if count := sum(one.has_passed for [one] in standings.values()):
        yield ngettext(
            "%(count)d rater has passed this phase, and stays passed. For a refresher, add a new phase.",
            "%(count)d raters have passed this phase, and stay passed. For a refresher, add a new phase.",
            count,
        ) % {"count": count}
    if phase.state != Phase.State.OPEN:
        yield _("Until you open this phase, raters can neither pass it nor go on with later phases.")


def _unfinished(scenario: Scenario, items: Sequence[Item]) -> int:
    """Counts the items that one of their raters has not finished."""
    raters = assignable_raters(scenario)
    votes = Vote.objects.done().filter(unit__item__in=items, rater__in=raters)
    done = dict(votes.values_list("unit__item").annotate(Count("pk")))
    if scenario.shares_out_items:
        assigned = Assignment.objects.filter(item__in=items, rater__in=raters, is_given_up=False)
        people = Counter(assigned.values_list("item", flat=True))
    else:
        people = Counter(dict.fromkeys((item.pk for item in items), raters.count()))
    return sum(done.get(item.pk, 0) < people[item.pk] * item.unit_count for item in items)


def _drawable(scenario: Scenario, items: Sequence[Item]) -> int:
    """Counts the items in the phases from which a test sample is drawn, or would be."""
    phases = [phase for phase in scenario.phases.all() if not phase.is_for_lessons]
    test = next((n for n, phase in enumerate(phases) if phase.purpose == Phase.Purpose.TEST), len(phases) - 1)
    return sum(item.phase is None or (item.phase in phases[test:] and not item.is_sampled) for item in items)
