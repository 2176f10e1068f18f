"""Says which sources can be told apart, how that was tested, and what the tests assume."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.leaderboard import Leaderboard
from evaluation.analysis.scope import Scope
from evaluation.stats.bradley_terry import Strength
from evaluation.stats.differences import MOST_COMPARED, Difference
from evaluation.stats.figure import Reason
from evaluation.tables import numbers
from evaluation.tables.reasons import REASONS

MOST_PAIRS_IN_A_SENTENCE = 6
FEW_CLUSTERS = 20


def why_no_differences(scope: Scope, agreement: Agreement, board: Leaderboard) -> str:
    if board.differences:
        return ""
    if board.is_too_large:
        words = _("Differences are tested only among up to %(most)d systems. Any system could have any rank.")
        return words % {"most": MOST_COMPARED}
    if board.standings:
        return _("There is only one system, so there is no difference to test.")
    if not len(agreement.ratings):
        return str(REASONS[Reason.NO_VOTES])
    if scope.task.has_candidates:
        return _(
            "No vote compares candidates from two different sources. Give the candidates a source when you "
            "import them."
        )
    return _("No rated item has a source. Give the items a source when you import them.")


def verdict(board: Leaderboard) -> str:
    """Names pairs and never groups, because A may be close to B, and B to C, while A is better than C."""
    pairs = board.differences
    alike = [one for one in pairs if _is_alike(one)]
    significant = [one for one in pairs if one.is_significant]
    sentences = [*_won_or_lost_all(board)]
    if len(pairs) == 1 and significant:
        a, b = (board.standings[source].name for source in pairs[0].order)
        sentences.append(_("%(a)s scores significantly higher than %(b)s.") % {"a": a, "b": b})
    elif pairs and len(significant) == len(pairs):
        sentences.append(_("Every system can be told apart from every other."))
    elif len(alike) == len(pairs) > 1:
        sentences.append(_("No two of the systems can be told apart."))
    else:
        sentences += _of_some_pairs(board, alike, len(significant))
    if untested := len(pairs) - len(alike) - len(significant):
        words = ngettext("%(count)s pair cannot be tested.", "%(count)s pairs cannot be tested.", untested)
        only = _("The difference cannot be tested.")
        sentences.append(words % {"count": numbers.whole(untested)} if len(pairs) > 1 else only)
    return " ".join(sentences)


def _is_alike(difference: Difference) -> bool:
    """A pair that could not be tested may well differ, unless it is level everywhere."""
    if difference.p is None:
        return difference.figure.reason == Reason.NO_DIFFERENCE
    return not difference.is_significant


def _won_or_lost_all(board: Leaderboard) -> Iterator[str]:
    said = {Reason.UNBEATEN: _("%(name)s won all of its comparisons.")}
    if len(board.standings) > 2:
        said[Reason.NEVER_WON] = _("%(name)s lost all of its comparisons.")
    for reason, words in said.items():
        names = [one.name for one in board.standings if one.score.figure.reason == reason]
        if len(names) == 1:
            yield words % {"name": names[0]}


def _of_some_pairs(board: Leaderboard, alike: Sequence[Difference], significant: int) -> Iterator[str]:
    is_short = len(alike) <= MOST_PAIRS_IN_A_SENTENCE
    below = defaultdict(list)
    for one in alike:
        if is_short or one.a == alike[0].a:
            below[board.standings[one.a].name].append(board.standings[one.b].name)
    for name, others in below.items():
        if len(others) > MOST_PAIRS_IN_A_SENTENCE:
            words = _("%(name)s cannot be told apart from %(count)d other systems.")
            yield words % {"name": name, "count": len(others)}
        else:
            words = _("%(name)s cannot be told apart from %(others)s.")
            yield words % {"name": name, "others": numbers.enumerated(others)}
    counts = {"count": numbers.whole(significant), "pairs": numbers.whole(len(board.differences))}
    if not is_short:
        words = _("In all, %(alike)s of the %(pairs)s pairs cannot be told apart.")
        yield words % (counts | {"alike": numbers.whole(len(alike))})
    elif significant:
        words = ngettext(
            "%(count)s of the %(pairs)s pairs differs significantly.",
            "%(count)s of the %(pairs)s pairs differ significantly.",
            significant,
        )
        yield words % counts


def cautions(board: Leaderboard) -> Iterator[str]:
    alike = sum(map(_is_alike, board.differences))
    if alike:
        yield _("Systems that cannot be told apart need not be equal: more items may show a difference.")
    if alike > 1 and any(one.is_significant for one in board.differences):
        yield _("Two systems can differ from each other even if neither can be told apart from a third.")
    if (
        len({one.score.figure.value is None for one in board.standings if isinstance(one.score, Strength)})
        > 1
    ):
        yield _("The average of 0 is that of the systems that have a strength.")
    if board.lacks_sources:
        yield _("Items or candidates without a source are left out.")
    if any(one.p is not None for one in board.differences):
        count = {"count": numbers.whole(board.clusters)}
        if board.is_clustered:
            yield _("The intervals and tests are based on %(count)s clusters.") % count
        else:
            words = _(
                "The intervals and tests treat the %(count)s items as independent. That does not hold if "
                "several items share a prompt or a source text, and have no common cluster."
            )
            yield words % count
        if board.clusters < FEW_CLUSTERS:
            words = _("With fewer than %(count)d items or clusters, the tests are only approximate.")
            yield words % {"count": FEW_CLUSTERS}


def of_ranks() -> str:
    return _(
        "A system’s range of ranks leaves out only the places of the systems that are significantly better "
        "or worse."
    )


def of_tests(*boards: Leaderboard) -> str:
    usual = _(
        "Each difference is tested with a two-sided t-test on its jackknife standard error, leaving out one "
        "item or cluster at a time. It is significant if p is below 0.05 after Holm’s adjustment for all "
        "pairs."
    )
    if not any(one.signs for board in boards for one in board.differences):
        return usual
    exception = _(
        "Where that standard error does not exist, as when one system always wins, an exact two-sided sign "
        "test over the items or clusters is used instead."
    )
    return f"{usual} {exception}"
