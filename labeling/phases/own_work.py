"""Tells whether a manager still has to label units of a sample, and so should not read models' answers."""

from labeling.models import Phase
from labeling.phases.progress import progress_by_phase
from scenarios.access import Access


def units_left_to_label(access: Access, phase: Phase) -> int:
    """Counts the user's own open units in a development or test sample. Any other phase has none."""
    if not (access.votes and phase.is_drawn) or phase.is_closed:
        return 0
    [own] = progress_by_phase([phase], access.user)
    return own.total - own.done
