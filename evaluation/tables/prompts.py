"""The table that compares models and prompts, and the table of one row's confusions."""

from collections.abc import Iterator

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from copilot.costs import as_money
from evaluation.analysis.bands import MOST_IN_A_GRID
from evaluation.analysis.copilot import assisted_votes
from evaluation.comparison.mistakes import Confusion
from evaluation.comparison.scoring import PromptComparison, Ranking, Result
from evaluation.stats.figure import Figure, Reason
from evaluation.tables import numbers, reasons, wording
from evaluation.tables.parts import Cell, Exhibit, Mark, Row, cells

FEW_GROUPS = 10


def measure_of(ranking: Ranking) -> str:
    return _("Mean absolute error") if ranking.dimension.is_scale else _("Accuracy")


def score_in_words(ranking: Ranking, result: Result, *, with_f1: bool = False) -> str:
    facts = {
        "measure": measure_of(ranking),
        "score": numbers.with_interval(result.scores.score),
        "units": numbers.whole(result.units),
    }
    words = ngettext(
        "%(measure)s %(score)s on %(units)s unit", "%(measure)s %(score)s on %(units)s units", result.units
    )
    if with_f1 and (f1 := result.scores.macro_f1) and f1.value is not None:
        return " ".join([f"{words % facts},", _("Macro F1"), numbers.with_interval(f1)])
    return words % facts


def prompt_table(comparison: PromptComparison, ranking: Ranking, chosen: int | None = None) -> Exhibit:
    """`chosen` is the key of the entry to set in bold."""
    is_scale, costs = ranking.dimension.is_scale, comparison.costs
    has_costs = any(cost is not None for cost in costs.values())
    compares = len(ranking.results) > 1

    def row(result: Result) -> Row:
        entry, scores, cost = result.entry, result.scores, costs[result.entry.key]
        name = _("%(name)s (chosen)") % {"name": entry.name} if entry.key == chosen else entry.name
        first = numbers.figure_row(Cell(name, wording.link("mistakes", entry=entry.key)), scores.score)
        is_best = result.units and result is ranking.results[0]
        behind = Cell(_("best")) if is_best else _with_interval(scores.behind_best, "poor" * scores.is_worse)
        rest = [
            *([_with_interval(scores.macro_f1)] if scores.macro_f1 else []),
            *[behind] * compares,
            Cell(numbers.whole(result.failed) if result.units else numbers.MISSING),
            *[Cell(numbers.MISSING if cost is None else as_money(cost))] * has_costs,
        ]
        return Row(first.name, [*first.cells, *rest], first.marks, is_sum=entry.key == chosen)

    rows = [*map(row, ranking.results)]
    columns = [
        _("Model / prompt"),
        measure_of(ranking),
        wording.interval_heading(),
        *[_("Macro F1")] * (not is_scale),
        *[_("Behind the best")] * compares,
        _("Failures"),
        *[_("Cost")] * has_costs,
    ]
    return Exhibit(
        "prompts",
        _("Models and prompts against the people’s gold"),
        _reading(is_scale, compares),
        columns,
        rows,
        numbers.axis_for(rows, 0) if is_scale else numbers.axis_for(rows, 1),
        verdict=" ".join(filter(None, [_incompleteness(ranking), _verdict(ranking)])),
        basis=wording.phase_and_counting(comparison.scope),
        leads_to=_("Select a row to see what it got wrong, and why."),
        notes=[*_basis(comparison, ranking), *filter(None, [" ".join(_gaps(ranking)), _model_ids(ranking)])],
    )


def _model_ids(ranking: Ranking) -> str:
    """The rows have the connections' names, which say nothing to the reader of a paper."""
    ids: dict[str, set[str]] = {}
    for version in (one.entry.version for one in ranking.results):
        if version and (id_ := version.spec.get("model")):
            ids.setdefault(version.name, set()).add(id_)
    pairs = [f"{name} = {', '.join(sorted(ids[name]))}" for name in sorted(ids) if ids[name] != {name}]
    return _("Model ids at the provider: %(models)s.") % {"models": "; ".join(pairs)} if pairs else ""


def _with_interval(figure: Figure, tone: str = "") -> Cell:
    return Cell(
        numbers.decimal(figure.value), tone=tone, detail=numbers.interval(figure) if figure.ci else ""
    )


def _reading(is_scale: bool, compares: bool) -> str:
    score = (
        _(
            "The dot shows the mean distance from the gold in scale points, so lower is better. A failed "
            "call counts as the distance to the farther end of the scale."
        )
        if is_scale
        else _(
            "The dot shows the share of answers that equal the gold, and a failed call counts as wrong. "
            "Macro F1 is lower when rare answers are missed."
        )
    )
    paired = _(
        "“Behind the best” compares a row with the best one on the same units. If its interval includes 0, "
        "the two cannot be told apart."
    )
    return f"{score} {paired}" if compares else score


def _verdict(ranking: Ranking) -> str:
    if len(ranking.scored) < 2:
        return ""
    best, *others = ranking.scored
    close = [one.entry.name for one in others if not one.scores.is_worse]
    sentence = (
        _("%(best)s scores best, but on these units it cannot be told apart from %(others)s.")
        if close
        else _("%(best)s scores best, and can be told apart from each of the others.")
    )
    return sentence % {"best": best.entry.name, "others": numbers.enumerated(close)}


def _basis(comparison: PromptComparison, ranking: Ranking) -> Iterator[str]:
    if not ranking.scored:
        return
    scope = comparison.scope
    left_out = _("Conversations") if scope.task.has_spans else _("Items")
    counts = {wording.rows_name(scope, ranking.dimension): len(ranking.rows)}
    counts[_("Clusters") if ranking.has_clusters else left_out] = ranking.groups
    more = {_("Left out as examples"): ranking.examples, _("Not settled yet"): ranking.unsettled}
    counts |= {name: count for name, count in more.items() if count}
    yield " ".join(
        [
            _("All scores are on the same settled units."),
            *(f"{name}: {numbers.whole(count)}." for name, count in counts.items()),
        ]
    )
    if ranking.groups == 1:
        yield str(reasons.REASONS[Reason.SINGLE_CLUSTER if ranking.has_clusters else Reason.ONE_ITEM])
    elif ranking.groups < FEW_GROUPS and ranking.has_clusters:
        yield _("With so few clusters, the intervals are only rough.")
    elif ranking.groups < FEW_GROUPS:
        yield _("With so few items, the intervals are only rough.")
    if assisted_votes(scope.under(raters="human", copilot=None)):
        yield _("Some people saw a suggestion before they voted, so the gold may favour the co-pilot.")


def _incompleteness(ranking: Ranking) -> str:
    if not 0 < len(ranking.rows) < ranking.settled:
        return ""
    sentence = _("The table is incomplete: it covers %(scored)s of %(settled)s settled units.")
    return sentence % {"scored": numbers.whole(len(ranking.rows)), "settled": numbers.whole(ranking.settled)}


def _gaps(ranking: Ranking) -> Iterator[str]:
    if not ranking.settled:
        yield str(reasons.REASONS[Reason.NO_GOLD])
    elif not ranking.is_complete:
        yield _("Units that a run has not reached are not failures.")
    for one in (one for one in ranking.results if one.reached < ranking.settled):
        sentence = (
            _("%(name)s has reached %(reached)s of %(settled)s.")
            if one.units
            else _("%(name)s is not scored, because it has reached only %(reached)s of %(settled)s units.")
        )
        reached, settled = numbers.whole(one.reached), numbers.whole(ranking.settled)
        yield sentence % {"name": one.entry.name, "reached": reached, "settled": settled}


def confusions_table(confusions: list[Confusion], entry: int) -> Exhibit:
    total = sum(len(one.places) for one in confusions)
    rows = [
        Row(
            Cell(
                f"{one.gold.name} → {one.given.name}",
                wording.link("mistakes", entry=entry, x=one.gold.key, y=one.given.key),
            ),
            cells(numbers.whole(len(one.places)), numbers.share(len(one.places) / total)),
            [Mark(0, len(one.places) / total)],
        )
        for one in confusions[:MOST_IN_A_GRID]
    ]
    rarer = len(confusions) - len(rows)
    note = ngettext(
        "%(count)d rarer confusion is not listed.", "%(count)d rarer confusions are not listed.", rarer
    )
    return Exhibit(
        "confusions",
        _("Confusions"),
        _("Each row has the gold, and then the model’s answer. The share is out of all its mistakes."),
        [_("Gold → answer"), _("Units"), _("Share")],
        rows,
        numbers.axis_for(rows, 0, in_percent=True),
        leads_to=_("Select a row to see the units with these two answers."),
        notes=[note % {"count": rarer}] * bool(rarer),
    )
