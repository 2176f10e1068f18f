"""Says in the paragraph for a paper how the systems rank, for people and for model judges."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from evaluation.analysis.judges.results import has_judges, judges_of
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
    count = numbers.whole(len({one.name for _dimension, board in tested for one in board.standings}))
    words = (
        _("We compared %(count)s systems by their Bradley-Terry strengths (Bradley & Terry, 1952).")
        if facts.task.has_candidates
        else _("We compared %(count)s systems by their mean scores.")
    )
    yield words % {"count": count}
    yield sentences.of_tests(*(board for _dimension, board in tested))
    for dimension, board in tested:
        first = board.standings[0]
        words = sentences.verdict(board)
        if first.score.figure.value is not None:
            score = numbers.with_interval(first.score.figure, numbers.short)
            top = (
                _("%(name)s comes first, with a strength of %(score)s.")
                if facts.task.has_candidates
                else _("%(name)s comes first, with a mean of %(score)s.")
            )
            words = f"{top % {'name': first.name, 'score': score}} {words}"
        yield f"{dimension.name}: {words}" if len(agreements) > 1 else words


def judges_in_words(facts: Facts) -> Iterator[str]:
    dimensions = facts.task.dimensions() if facts.by_model and has_judges(facts.scope) else []
    words = _("Kendall’s tau-b between the people’s order of the systems and that of %(model)s was %(tau)s.")
    own: dict[int, list[str]] = {}
    for dimension in dimensions:
        for judge in judges_of(facts.scope, dimension.id):
            if judge.orders.tau_b.value is not None:
                said = words % {
                    "model": facts.paper_names[judge.rater],
                    "tau": numbers.with_interval(judge.orders.tau_b, numbers.short),
                }
                yield f"{dimension.name}: {said}" if len(dimensions) > 1 else said
            if judge.own.model.value is not None:
                own[judge.rater] = judge.own_sources
    # A system goes by its connection's name, so a reader could not tell that it is the judge.
    for rater, sources in own.items():
        words = _("%(model)s also judged its own texts, which are those of %(systems)s.")
        yield words % {"model": facts.paper_names[rater], "systems": numbers.enumerated(sources)}


def _has_a_test(board: Leaderboard) -> bool:
    return any(one.test for one in board.differences)
