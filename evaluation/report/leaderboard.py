"""Says in the paragraph for a paper which system the people put first, and which differences are real."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from evaluation.analysis.leaderboard import Leaderboard, leaderboard_in, ranks_sources
from evaluation.report.facts import Facts
from evaluation.tables import numbers
from evaluation.tables.leaderboard import sentences


def leaderboard_in_words(facts: Facts) -> Iterator[str]:
    agreements = list(facts.people.agreements.values()) if ranks_sources(facts.task) else []
    boards = [(one.dimension, leaderboard_in(facts.people, one)) for one in agreements]
    tested = [(dimension, board) for dimension, board in boards if _has_a_test(board)]
    if not tested:
        return
    yield (
        _("We compared the systems by their Bradley-Terry strengths.")
        if facts.task.has_candidates
        else _("We compared the systems by their mean scores.")
    )
    yield sentences.of_tests(*(board for _dimension, board in tested))
    for dimension, board in tested:
        first = board.standings[0]
        words = sentences.verdict(board)
        if first.score.figure.value is not None:
            score = numbers.with_interval(first.score.figure, numbers.short)
            top = _("%(name)s comes first, with %(score)s.") % {"name": first.name, "score": score}
            words = f"{top} {words}"
        yield f"{dimension.name}: {words}" if len(agreements) > 1 else words


def _has_a_test(board: Leaderboard) -> bool:
    return any(one.test for one in board.differences)
