"""The tables that compare each model judge with the people."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.judges.results import Judge, judges_of
from evaluation.analysis.scope import Scope
from evaluation.stats.figure import Figure
from evaluation.stats.preferences import FEWEST_CLUSTERS, Preference
from evaluation.tables import numbers, reasons, wording
from evaluation.tables.parts import Axis, Cell, Exhibit, Mark, Row

MOST_TICKS = 12
# With more judges, the pictures of their orders would push the other tables off the screen.
MOST_PICTURES_AT_THE_TOP = 1


class Question(NamedTuple):
    key: str
    title: str
    reading: str
    # The verdicts, with and without the models that favour it more than people do.
    found: str
    not_found: str
    cites: Sequence[str]
    preference: Callable[[Judge], Preference]


def model_judges(scope: Scope, agreement: Agreement) -> list[Exhibit]:
    judges, is_scale = judges_of(scope, agreement.dimension.id), agreement.dimension.is_scale
    if not judges:
        return [Exhibit("judge-order", _("Can a model be the judge?"), "", notes=[str(reasons.NO_MODEL)])]
    judges.sort(key=lambda one: math.inf if one.orders.tau_b.value is None else -one.orders.tau_b.value)
    pictures = [_two_orders(one, number) for number, one in enumerate(judges, 1) if one.sources]
    tables = [_favouring(question, judges, is_scale) for question in _questions(is_scale)]
    if rule := scope.task.rule_for_both_orders():
        tables.append(_contradictions(judges, rule))
    rest = [*pictures, *tables] if len(pictures) <= MOST_PICTURES_AT_THE_TOP else [*tables, *pictures]
    return [_order(judges, is_scale), *rest]


def _questions(is_scale: bool) -> list[Question]:
    length = Question(
        "judge-length",
        _("Does the model prefer the longer answer?"),
        _("How many points a text gains when it is twice as long, by the people’s scores and by the model’s.")
        if is_scale
        else _("How often the longer of two candidates won, with a tie counted as half."),
        _("Longer answers are favoured more by %(models)s than by people."),
        _("There is no evidence that a model favours longer answers more than people do."),
        ["zheng"],
        lambda judge: judge.length,
    )
    position = Question(
        "judge-position",
        _("Does the model prefer the first position?"),
        _(
            "How often the candidate shown first won, with a tie counted as half: in a random order, a judge "
            "who ignores the position gets about 50 percent."
        ),
        _("The first position is favoured more by %(models)s than by people."),
        _("There is no evidence that a model favours the first position more than people do."),
        ["zheng"],
        lambda judge: judge.position,
    )
    own = Question(
        "judge-own",
        _("Does the model prefer its own texts?"),
        _("How many points the model’s own texts are ahead, by the people’s scores and by its own.")
        if is_scale
        else _("How often the model’s own text won against another, with a tie counted as half."),
        _("Its own texts are favoured more by %(models)s than by people."),
        _("There is no evidence that a model favours its own texts more than people do."),
        ["panickssery"],
        lambda judge: judge.own,
    )
    return [length, own] if is_scale else [length, position, own]


def _units_heading(is_scale: bool) -> str:
    return _("Items") if is_scale else pgettext("of candidates", "Pairs")


def _order(judges: list[Judge], is_scale: bool) -> Exhibit:
    rows = [
        numbers.figure_row(
            one.name,
            one.orders.tau_b,
            numbers.whole(len(one.sources)),
            numbers.whole(one.orders.units),
            write=numbers.short,
        )
        for one in judges
        if one.orders.tau_b.value is not None
    ]
    # The usual note on an interval of no width describes the jackknife.
    steady = [one.name for one in judges if one.orders.tau_b.has_zero_width]
    notes = numbers.notes_on((one.name, one.orders.tau_b) for one in judges if one.name not in steady)
    if has_interval := any(one.orders.tau_b.ci for one in judges):
        notes.append(_("The interval comes from 1,000 resamples of the items, or of their clusters."))
    if steady:
        words = _(
            "%(models)s: Nearly all resamples give the same tau-b, so they give no interval. The figure "
            "holds for these systems, and says little about others."
        )
        notes.append(words % {"models": numbers.listed(steady)})
    return Exhibit(
        "judge-order",
        _("Does the model order the systems as people do?"),
        _(
            "Kendall’s tau-b is 1 if the model’s leaderboard has the same order as the people’s, about 0 if "
            "the two are unrelated, and −1 if one is the reverse of the other."
        ),
        [_("Model"), _("Tau-b"), wording.interval_heading(), _("Systems"), _units_heading(is_scale)],
        rows,
        numbers.axis_for(rows, -1, 1, reference=0),
        verdict=_same_order(judges),
        notes=notes,
        cites=["kendall_ties"] * bool(rows) + ["efron"] * has_interval,
    )


def _same_order(judges: list[Judge]) -> str:
    """Says nothing of a judge with too few cases for an interval."""
    compared = [one for one in judges if one.orders.tau_b.ci]
    same = [one.name for one in compared if all(people == model for _name, people, model in one.places())]
    if same:
        return _("People and %(models)s put the systems in the same order.") % {
            "models": numbers.enumerated(same)
        }
    return (
        _("No model puts the systems in exactly the people’s order.") if len(compared) == len(judges) else ""
    )


def _series() -> list[tuple[str, str]]:
    return [(_("People"), "people"), (_("Model"), "model")]


def _two_orders(judge: Judge, number: int) -> Exhibit:
    rows = [
        Row(
            Cell(source),
            [Cell(numbers.decimal(place, -1)) for place in places],
            [
                Mark(place, place, place, hint=name, series=key)
                for place, (name, key) in zip(places, _series(), strict=True)
            ],
        )
        for source, *places in judge.places()
    ]
    ticks = [(place, str(place)) for place in range(1, len(rows) + 1, math.ceil(len(rows) / MOST_TICKS))]
    return Exhibit(
        f"judge-places-{number}",
        _("The two orders: people and %(model)s") % {"model": judge.name},
        _("Each system’s place, with the best on the left: where the marks are apart, the orders differ."),
        [_("System"), *(name for name, _key in _series())],
        rows,
        Axis(1, len(rows), ticks),
        series=_series(),
    )


def _favouring(question: Question, judges: list[Judge], is_scale: bool) -> Exhibit:
    found = [(one, question.preference(one)) for one in judges]
    rows = [
        _row(Cell(judge.name, detail=_own_sources(judge) * (one is judge.own)), one, is_scale)
        for judge, one in found
        if one.model.value is not None
    ]
    more = [judge.name for judge, one in found if one.verdict == "more"]
    verdicts = {one.verdict for _judge, one in found}
    verdict = question.not_found if verdicts & {"less", "unclear"} else ""
    notes = numbers.notes_on((judge.name, one.difference) for judge, one in found)
    if "too_few" in verdicts:
        notes.append(_("A result needs at least %(count)d items or clusters.") % {"count": FEWEST_CLUSTERS})
    if rows:
        notes[:0] = [_about_the_difference(is_scale)]
    return Exhibit(
        question.key,
        question.title,
        question.reading,
        [
            pgettext("a model", "Judge"),
            *(name for name, _key in _series()),
            _("Difference"),
            _units_heading(is_scale),
            _("Result"),
        ],
        rows,
        numbers.axis_for(rows, 0, reference=0)
        if is_scale
        else numbers.axis_for(rows, 0.4, 0.6, reference=0.5, in_percent=True),
        verdict=question.found % {"models": numbers.enumerated(more)} if more else verdict,
        notes=notes,
        cites=question.cites if rows else [],
        series=_series(),
    )


def _own_sources(judge: Judge) -> str:
    named = numbers.listed(judge.own_sources)
    return "" if named == judge.name else named


def _about_the_difference(is_scale: bool) -> str:
    unit = (
        _("The difference is the model’s figure less the people’s.")
        if is_scale
        else _("The difference is the model’s figure less the people’s, in percentage points.")
    )
    intervals = _("The 95%% intervals are not adjusted for the number of models and questions.") % {}
    return f"{unit} {intervals}"


def _row(name: Cell, found: Preference, is_scale: bool) -> Row:
    write, bare = (numbers.short, numbers.short) if is_scale else (numbers.share, numbers.points)
    results = {
        "more": Cell(pgettext("than people", "more"), tone="poor"),
        "less": Cell(pgettext("than people", "less")),
        "unclear": Cell(pgettext("than people", "unclear")),
        "too_few": Cell(pgettext("items for a result", "too few")),
        None: Cell(numbers.MISSING),
    }
    figures = (found.people, found.model)
    marks = [
        Mark(*(one.ci or (one.value, one.value)), dot=one.value, hint=side, series=key)
        for one, (side, key) in zip(figures, _series(), strict=True)
        if one.value is not None
    ]
    cells = [*(_cell(one, write, bare) for one in figures), _cell(found.difference, bare, bare)]
    return Row(name, [*cells, Cell(numbers.whole(found.units)), results[found.verdict]], marks)


def _cell(figure: Figure, write: numbers.Writer, write_ends: numbers.Writer) -> Cell:
    return Cell(write(figure.value), detail=numbers.interval(figure, write_ends) if figure.ci else "")


def _contradictions(judges: list[Judge], rule: str) -> Exhibit:
    found = [(one.name, one.contradictions) for one in judges]
    rows = [
        numbers.figure_row(
            name, one.share, numbers.whole(one.count), numbers.whole(one.units), write=numbers.share
        )
        for name, one in found
        if one.units
    ]
    return Exhibit(
        "judge-contradictions",
        _("Does the model contradict itself?"),
        _("How often a model that was asked in both orders gave two different answers about the same item."),
        [_("Model"), _("Share"), wording.interval_heading(), _("Contradictions"), _("Items")],
        rows,
        numbers.axis_for(rows, 0, 1, in_percent=True),
        notes=[rule] * bool(rows) + numbers.notes_on((name, one.share) for name, one in found),
        cites=["zheng"] if rows else [],
    )
