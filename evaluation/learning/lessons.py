"""Copies adjudicated items into a training phase, with their gold as known answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from pydantic import BaseModel, ConfigDict, Field

from evaluation.adjudication.answers import settled_answers
from evaluation.models import Ruling
from labeling.items.locks import lock_items
from labeling.known_answers import KnownAnswer, is_right, known_answers
from labeling.known_answers.loading import as_offered, why_not_possible
from labeling.models import Item, Phase, Unit
from labeling.phases.changes import phase_of
from labeling.phases.lessons import add_phase_for_lessons, store_lessons
from scenarios import limits
from scenarios.access import Access, lock_scenario, refresh_scenario
from scenarios.db.transactions import write_transaction
from scenarios.digests import digest_of
from scenarios.errors import Conflict, Fault, InvalidInput
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.phase_shapes import Attempts, PassMark, PhaseName, PhaseShape
from scenarios.shapes import WholeNumber

# Every rater has to do them all, and raters wait to save while they are copied.
MOST_UNITS = 10_000


class NewTraining(BaseModel):
    """A new, open phase. `position` counts from 0, and by default is before the first unclosed phase."""

    model_config = ConfigDict(extra="forbid")

    name: PhaseName
    position: Annotated[WholeNumber, Field(ge=0, le=limits.PHASES_PER_SCENARIO)] | None = None
    pass_mark: PassMark | None = None
    attempts: Attempts | None = None


class Obstacle(NamedTuple):
    code: str
    message: str
    # The page on which it can be removed.
    link: str = ""


@dataclass
class Lesson:
    """What the copy of an item would be, or why there can be none."""

    item: Item
    # By unit id.
    answers: dict[int, KnownAnswer] = field(default_factory=dict)
    # The number of units with a ruling.
    ruled: int = 0
    obstacle: Obstacle | None = None

    @property
    def explained(self) -> int:
        return sum(bool(answer.explanation) for answer in self.answers.values())


class Copied(NamedTuple):
    # None in a dry run for a new phase.
    phase: Phase | None
    # Without the items that the phase has a copy of already.
    lessons: list[Lesson]


def plan_lessons(scenario: Scenario, items: QuerySet[Item]) -> list[Lesson]:
    items = scenario.items.filter(pk__in=items.values("pk"))
    chosen = items.select_related("phase").defer("text", "reference", "metadata")
    lessons = {item.pk: Lesson(item, obstacle=_why_never(item)) for item in chosen}
    if sum(one.item.unit_count for one in lessons.values()) > MOST_UNITS:
        cause = _("At most %(limit)d units can be copied at once. Choose fewer items.")
        raise InvalidInput(cause % {"limit": MOST_UNITS}, field="items")
    items = items.filter(pk__in=[pk for pk, lesson in lessons.items() if not lesson.obstacle])
    task, units = scenario.task, Unit.objects.filter(item__in=items)
    gold, known, notes = settled_answers(scenario, items), known_answers(task, units), _notes_on(units)
    for unit, item, speaker in units.order_by("pk").values_list("pk", "item", "message__role"):
        lessons[item].ruled += unit in notes
        if unit in gold and not why_not_possible(task, value := as_offered(task, gold[unit]), speaker):
            explanation = "\n\n".join(dict.fromkeys(filter(None, notes.get(unit, ()))))
            if not explanation and unit in known and is_right(task, value, known[unit], 0):
                explanation = known[unit].explanation
            lessons[item].answers[unit] = KnownAnswer(value, explanation)
    for lesson in lessons.values():
        lesson.obstacle = lesson.obstacle or _why_not_yet(lesson)
    return list(lessons.values())


def digest_of_lessons(lessons: Sequence[Lesson]) -> str:
    """Changes with the answers and explanations, so that a page copies only what it has shown."""
    return digest_of([(one.item.pk, one.answers) for one in lessons])


def copy_to_training(
    access: Access,
    items: QuerySet[Item],
    target: int | NewTraining,
    *,
    dry_run: bool = False,
    shown: str | None = None,
) -> Copied:
    """Copies all the items into the phase with this id, or into a new one, or else none of them.

    An item of which the phase has a copy is left out. `shown` is the digest of the preview.
    """
    access.require(Can.EDIT)
    with write_transaction():
        lock_scenario(scenario := access.scenario)
        refresh_scenario(scenario)
        # No span is split and no ruling is changed meanwhile.
        lock_items(items := scenario.items.filter(pk__in=items.values("pk")))
        planned = plan_lessons(scenario, items)
        phase = _stored_target(scenario, target, planned)
        lessons = _not_yet_in(phase, planned) if phase else planned
        if obstacles := [one.obstacle for one in lessons if one.obstacle]:
            faults = [Fault("items", f"{one.message} {one.link}".strip()) for one in obstacles]
            raise Conflict.of(faults, code=obstacles[0].code)
        if lessons and shown not in (None, digest_of_lessons(planned)):
            cause = _("Nothing was copied, because the answers have changed since you opened this page.")
            raise Conflict(cause, code="stale")
        if lessons and not dry_run:
            phase = phase or _add_phase(access, NewTraining.model_validate(target))
            answers = {unit: answer for one in lessons for unit, answer in one.answers.items()}
            store_lessons(phase, items.filter(pk__in=[one.item.pk for one in lessons]), answers)
    return Copied(phase, lessons)


def _not_yet_in(phase: Phase, lessons: Sequence[Lesson]) -> list[Lesson]:
    copied = set(phase.items.values_list("lesson_of", flat=True))
    return [one for one in lessons if one.item.external_id not in copied]


def usual_position(phases: Sequence[Phase]) -> int:
    """Returns the place before the phase that raters are working on, or will get next."""
    return next(
        (n for n, phase in enumerate(phases) if not (phase.is_closed or phase.is_training)), len(phases)
    )


def _add_phase(access: Access, new: NewTraining) -> Phase:
    position = usual_position(list(access.scenario.phases.all())) if new.position is None else new.position
    shape = PhaseShape(size=0, purpose="training", **new.model_dump(exclude={"position"}))
    return add_phase_for_lessons(access, shape, position)


def _stored_target(scenario: Scenario, target: int | NewTraining, lessons: Sequence[Lesson]) -> Phase | None:
    if isinstance(target, NewTraining):
        phase = scenario.phases.filter(name=target.name).first()
        # If it has all the copies, this request is a repetition of the one that added it.
        if phase and _not_yet_in(phase, lessons):
            cause = _("There is already a phase named “%(name)s”. Choose another name.")
            raise InvalidInput(cause % {"name": phase.name}, field="name")
        return phase
    if not (phase := phase_of(scenario, target)).is_training:
        cause = _("“%(name)s” is not a training phase. Choose one, or add a new one.")
        raise Conflict(cause % {"name": phase.name}, code="not_training", field="phase")
    return phase


def _notes_on(units: QuerySet[Unit]) -> dict[int, list[str]]:
    notes = defaultdict(list)
    for unit, note in Ruling.objects.filter(unit__in=units).order_by("pk").values_list("unit", "note"):
        notes[unit].append(note)
    return notes


def _why_never(item: Item) -> Obstacle | None:
    if item.is_check:
        code, words = "is_check", _("“%(id)s” is a check. A rater who learnt it would recognise it.")
    elif item.is_held_out:
        code = "held_out"
        words = _("“%(id)s” is in the test sample or the corpus. Training on it would bias the estimates.")
    elif item.phase and item.phase.is_training:
        code, words = "in_training", _("“%(id)s” is in a training phase already.")
    else:
        return None
    return Obstacle(code, words % {"id": item.external_id})


def _why_not_yet(lesson: Lesson) -> Obstacle | None:
    item = lesson.item
    if not (count := item.unit_count - len(lesson.answers)):
        return None
    words = ngettext(
        "“%(id)s” has %(count)d unit that is not settled on an answer that raters can give.",
        "“%(id)s” has %(count)d units that are not settled on an answer that raters can give.",
        count,
    )
    link = f"{reverse('evaluation:adjudicate', args=[item.scenario_id])}?item={item.pk}"
    return Obstacle("unsettled", words % {"id": item.external_id, "count": count}, link)
