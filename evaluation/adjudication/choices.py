"""Which labels of a codebook a new ruling may have."""

from collections.abc import Collection, Iterable
from typing import Any

from django.utils.translation import gettext as _

from labeling.models import Unit, Vote
from scenarios.errors import InvalidInput
from scenarios.tasktypes import TaskType
from scenarios.tasktypes.codebook import Codebook, fits_speaker


def barred_labels(
    codebook: Codebook, unit: Unit, voted: Collection[str], ruled: Collection[str]
) -> dict[str, str]:
    """Maps each label that a new ruling on the unit cannot have to the message that says why.

    `voted` and `ruled` are the labels that the unit's votes and its ruling count as. A retired label can
    still settle a unit on which it was chosen, and a ruling can always be confirmed.
    """
    speaker, merges = unit.speaker, codebook.merges
    fitting = {merges.get(id_, id_) for id_, one in codebook.labels.items() if fits_speaker(one, speaker)}
    merged = _("“%(label)s” is merged into “%(target)s”. Choose that label instead.")
    unfit = _("“%(label)s” does not apply to the speaker “%(speaker)s”. Choose another label.")
    retired = _("“%(label)s” is retired, and no vote on this unit has it. Choose another label.")
    barred = {}
    for id_, label in codebook.labels.items():
        if id_ in merges:
            barred[id_] = merged % {"label": label.name, "target": codebook.labels[merges[id_]].name}
        elif id_ in ruled:
            continue
        elif id_ not in fitting:
            barred[id_] = unfit % {"label": label.name, "speaker": speaker}
        elif label.retired and id_ not in voted:
            barred[id_] = retired % {"label": label.name}
    return barred


def refuse_barred_labels(task: TaskType, unit: Unit, answer: Any) -> None:
    if task.codebook is None:
        return
    stored = Vote.objects.shown_to_people().filter(unit=unit, value__isnull=False), unit.rulings.all()
    voted, ruled = (_labels_in(task.counting(), rows.values_list("value", flat=True)) for rows in stored)
    barred = barred_labels(task.codebook, unit, voted, ruled)
    if refused := sorted(barred.keys() & _labels_in(task, [answer])):
        raise InvalidInput(barred[refused[0]], field="value")


def _labels_in(task: TaskType, answers: Iterable[Any]) -> set[str]:
    return {cell.value for answer in answers for cell in task.cells(answer, ())}
