"""The sources' scores and ranks, the matrix of their differences, and the list of the tests."""

from collections.abc import Sequence
from dataclasses import replace

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.leaderboard import Leaderboard, Standing, leaderboard_in
from evaluation.analysis.scope import Scope
from evaluation.stats.bradley_terry import Strength
from evaluation.stats.differences import Difference
from evaluation.tables import numbers, wording
from evaluation.tables.leaderboard import sentences
from evaluation.tables.leaderboard.records import records_of
from evaluation.tables.parts import Cell, Exhibit, Ranks, Row
from evaluation.tables.reasons import REASONS

MOST_SOURCES = 200
MOST_IN_THE_MATRIX = 50
MOST_PAIRS_LISTED = 15


def leaderboard_tables(scope: Scope, agreement: Agreement) -> list[Exhibit]:
    board = leaderboard_in(scope, agreement)
    exhibits = [_scores(scope, agreement, board)]
    if any(one.figure.value is not None or one.signs for one in board.differences):
        exhibits += [_matrix(board)] if len(board.standings) > 2 else []
        exhibits.append(_tests(board))
    records = records_of(board, agreement.dimension.id)
    return [replace(one, records=records) for one in exhibits]


def _scores(scope: Scope, agreement: Agreement, board: Leaderboard) -> Exhibit:
    if scope.task.has_candidates:
        score, counts, ends, cites = _("Strength"), [_("Comparisons"), _("Won")], [0.0], ["bradley"]
        reading = _(
            "Bradley-Terry strength on a log scale, estimated from pairwise comparisons. A tie counts as "
            "half a win. The average strength is 0. A system whose strength is 1 higher than another’s is "
            "expected to win about 73 of 100 comparisons with it."
        )
    else:
        score, counts, cites = _("Mean"), [_("Votes"), _("Items")], []
        ends = agreement.matrix.points()[[0, -1]].tolist()
        reading = _("The mean of all votes on each system’s items. The highest mean comes first.")
    shown = board.standings[:MOST_SOURCES]
    rows = [_standing(one, board) for one in shown]
    notes = [*numbers.notes_on((one.name, one.score.figure) for one in shown)]
    notes += _first(len(shown), board)
    notes += sentences.cautions(board) if rows else []
    if len(shown) != 1 and (reason := sentences.why_no_differences(scope, agreement, board)):
        notes.append(reason)
    method = [sentences.of_ranks(), sentences.of_tests(board)] if board.differences else []
    rank = [pgettext("of a source", "Rank")] if board.differences else []
    return Exhibit(
        "leaderboard",
        _("Leaderboard"),
        " ".join([reading, *method[:1]]),
        [_("System"), score, wording.interval_heading(), *rank, *counts],
        rows,
        numbers.axis_for(rows, *ends, reference=0 if scope.task.has_candidates else None),
        verdict=sentences.verdict(board),
        notes=notes,
        cites=[*cites, *(["holm"] if method else [])] if rows else [],
        caption=[reading, *method] if method else [],
        wraps=bool(method),
    )


def _standing(standing: Standing, board: Leaderboard) -> Row:
    name, score, (best, worst) = standing
    if isinstance(score, Strength):
        counts = numbers.whole(score.duels), numbers.share(score.wins / score.duels if score.duels else None)
    else:
        counts = numbers.whole(score.votes), numbers.whole(score.items)
    row = numbers.figure_row(name, score.figure, *counts, write=numbers.short)
    if not board.differences:
        return row
    text = str(best) if best == worst else f"{best}–{worst}"
    rank = Cell(text, ranks=Ranks(best, worst, len(board.standings)))
    return replace(row, cells=[*row.cells[:2], rank, *row.cells[2:]])


def _first(shown: int, board: Leaderboard) -> list[str]:
    words = _("Only the first %(shown)d of %(all)d systems are shown.")
    return [words % {"shown": shown, "all": len(board.standings)}] if shown < len(board.standings) else []


def _matrix(board: Leaderboard) -> Exhibit:
    shown = board.standings[:MOST_IN_THE_MATRIX]
    grid = [[Cell("")] * len(shown) for _one in shown]
    pairs = [one for one in board.differences if one.b < len(shown)]
    for one in pairs:
        grid[one.a][one.b], grid[one.b][one.a] = _cell(one, board, 1), _cell(one, board, -1)
    # Numbers head the columns, because names would not fit on a phone or a page.
    labels = [f"({number})" for number in range(1, len(shown) + 1)]
    rows = [
        Row(Cell(f"{label} {one.name}"), cells) for label, one, cells in zip(labels, shown, grid, strict=True)
    ]
    reading = _(
        "The score of the row’s system minus that of the column’s. An asterisk marks a difference that is "
        "significant after Holm’s adjustment (p < 0.05)."
    )
    untested = any(one.p is None for one in pairs)
    notes = [_("A difference in brackets has no test. A dash means that a system has no score.")] * untested
    if any(one.signs for one in pairs):
        notes.append(
            _(
                "Two numbers with a colon mark a sign test. They count the items or clusters in which the "
                "row’s system is ahead, and those in which the column’s is."
            )
        )
    return Exhibit(
        "differences",
        _("Differences between systems"),
        reading,
        ["", *labels],
        rows,
        is_grid=True,
        notes=[*notes, *_first(len(shown), board)],
        caption=[reading],
        has_numbered_columns=True,
    )


def _cell(difference: Difference, board: Leaderboard, sign: int) -> Cell:
    figure = difference.figure
    hint = f"{_name(difference, board)}: {numbers.with_interval(figure, numbers.short)}"
    if difference.signs:
        text, hint = _counts(difference.signs[::sign]), _name_with_test(difference, board)
        sign *= 1 if difference.order[0] == difference.a else -1
    elif figure.value is None:
        return Cell(numbers.MISSING, tone="thin")
    else:
        text = "+" * (sign * round(figure.value, 2) > 0) + numbers.short(sign * figure.value)
        if figure.reason:
            return Cell(f"({text})", tone="thin", hint=f"{hint}. {REASONS[figure.reason]}")
    hint += f", {_adjusted()}: {numbers.p_value(difference.p_holm)}"
    if not difference.is_significant:
        return Cell(text, tone="shade-1", hint=hint)
    return Cell(f"{text}*", tone=f"{'shade-4' if sign > 0 else 'fair'} significant", hint=hint)


def _tests(board: Leaderboard) -> Exhibit:
    pairs: Sequence[Difference] = board.differences
    notes = numbers.notes_on((_name(one, board), one.figure) for one in pairs)
    if len(pairs) > MOST_PAIRS_LISTED:
        pairs = [one for one in pairs if one.b == one.a + 1]
        words = _(
            "Only neighbours in the order are listed. The leaderboard’s CSV file has all %(count)s pairs."
        )
        notes.append(words % {"count": numbers.whole(len(board.differences))})
    rows = [
        numbers.figure_row(
            _name_with_test(one, board),
            one.figure,
            numbers.p_value(one.p),
            numbers.p_value(one.p_holm) + "*" * one.is_significant,
            write=numbers.short,
        )
        for one in pairs
    ]
    reading = " ".join([sentences.of_tests(board), _("The intervals are not adjusted.")])
    return Exhibit(
        "difference-tests",
        _("Tests of the differences"),
        reading,
        [_("Systems"), _("Difference"), wording.interval_heading(), "p", _adjusted()],
        rows,
        numbers.axis_for(rows, 0, reference=0),
        notes=notes,
        cites=["holm"],
        caption=[reading],
        wraps=True,
    )


def _name(difference: Difference, board: Leaderboard) -> str:
    return " − ".join(board.names_of(difference))


def _name_with_test(difference: Difference, board: Leaderboard) -> str:
    name = _name(difference, board)
    if not difference.signs:
        return name
    return _("%(pair)s (sign test, %(counts)s)") % {"pair": name, "counts": _counts(difference.signs)}


def _counts(signs: Sequence[int]) -> str:
    return ":".join(map(str, signs))


def _adjusted() -> str:
    return _("p (Holm)")
