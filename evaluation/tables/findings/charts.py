"""The charts of the whole corpus, of its groups, and of their differences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluation.analysis.estimates import Difference, Estimates, Result
from evaluation.analysis.scope import Scope
from evaluation.stats.figure import Figure
from evaluation.tables import numbers, wording
from evaluation.tables.findings import sentences
from evaluation.tables.findings.subjects import Estimate, Findings, is_clear, key_of, pair_of, writer_for
from evaluation.tables.parts import Axis, Cell, Exhibit, Mark, Row
from labeling.models import Phase

# With more labels than this, the most frequent come first.
IN_CODEBOOK_ORDER = 12
# A longer chart of groups or differences shows only the chosen label.
MOST_ROWS = 140
PERCENT = "\N{NARROW NO-BREAK SPACE}%"

Some = TypeVar("Some", Result, Difference)


def charts_of(findings: Findings, scope: Scope) -> dict[str, list[Exhibit]]:
    """Returns the charts under "findings", "differences" and "groups".

    Figures that cannot share an axis, such as scales with different ranges, get a chart each.
    """
    found = findings.found
    basis = ", ".join(filter(None, [_sizes(found), wording.phase_and_counting(scope.under(phase=None))]))
    caption = [sentences.for_a_paper(findings).text, *findings.warnings]
    in_groups = [one for one in found.results if one.group is not None]
    charts = {
        "findings": [_whole_corpus(findings, some) for some in _by_axis(findings, found.overall)],
        "differences": [_differences(findings, some) for some in _by_axis(findings, found.differences)],
        "groups": [_groups(findings, some) for some in _by_axis(findings, in_groups)],
    }
    if len(found.groups) > 2:
        # The many pairs are easier to read after the groups themselves.
        charts["differences"] = charts.pop("differences")
    return {
        key: [
            replace(
                one, key=f"{key}-{number}" if number > 1 else key, basis=one.basis + basis, caption=caption
            )
            for number, one in enumerate(exhibits, 1)
        ]
        for key, exhibits in charts.items()
    }


def _sizes(found: Estimates) -> str:
    if found.is_all_labelled:
        words = _("all %(corpus)s items")
    elif found.test_phase:
        words = _("random sample of %(sample)s from %(corpus)s items")
    else:
        words = _("%(sample)s of %(corpus)s items, taken as a random sample")
    words %= {"sample": numbers.whole(found.sample.items), "corpus": numbers.whole(found.corpus.items)}
    return ", ".join([words, _("model “%(name)s”") % {"name": found.model.name}]) if found.model else words


def _by_axis(findings: Findings, estimates: Sequence[Some]) -> Iterator[list[Some]]:
    def rank(one: Some) -> float:
        return -(findings.overall[key_of(one)].best.value or 0) if one.label else 0

    by_range: dict[object, list[Some]] = {}
    for one in sorted(estimates, key=rank) if len(findings.overall) > IN_CODEBOOK_ORDER else estimates:
        points = one.dimension.categories
        by_range.setdefault(None if one.label else (points[0].id, points[-1].id), []).append(one)
    return iter(by_range.values())


def _whole_corpus(findings: Findings, results: list[Result]) -> Exhibit:
    found = findings.found
    if not found.model:
        reading = _("Each dot is what the people found, and its line is the 95%% interval.") % {}
    else:
        reading = (
            _(
                "People’s labels on a random sample give an unbiased but imprecise figure. The model’s "
                "labels on the whole corpus give a precise figure that can be biased. The corrected figure "
                "combines the two, and is the one to report. Lines are 95%% intervals."
            )
            % {}
        )
    notes = [one.text for one in found.caveats if one.code == "all_labelled"]
    others = found.test_phase.scenario.phases.exclude(purpose__in=Phase.HELD_OUT) if found.test_phase else ()
    if names := [_("“%(name)s”") % {"name": one.name} for one in others if not one.is_training]:
        notes.append(
            _("The figures leave out the items of %(names)s.") % {"names": numbers.enumerated(names)}
        )
    if found.model and results[0].label and results[0].dimension.level != "set":
        notes.append(
            _("Each label is corrected separately, so the shares need not add up to exactly 100%%.") % {}
        )
    if len(results) > 1:
        notes.append(
            _("The intervals are not adjusted for the number of labels.")
            if results[0].label
            else _("The intervals are not adjusted for the number of scales.")
        )
    chart = _chart(
        findings, results, [Cell(findings.name_of(one)) for one in results], [" ".join(notes)] * bool(notes)
    )
    title = _("Share of each label") if results[0].label else _("Mean scores")
    return replace(chart, title=title, reading=reading, verdict=sentences.on_the_model(findings, results))


def _groups(findings: Findings, results: list[Result]) -> Exhibit:
    results, notes = _shown(findings, results)
    names = [Cell(f"{findings.name_of(one)} · {one.group}", detail=_group_size(one)) for one in results]
    reading = _("Each group is estimated from its own items. Lines are 95%% intervals.") % {}
    title = _("Groups by %(key)s") % {"key": findings.by}
    return replace(_chart(findings, results, names, notes), title=title, reading=reading)


def _group_size(one: Result) -> str:
    sizes = {"sample": numbers.whole(one.sample.items), "corpus": numbers.whole(one.corpus.items)}
    if one.sample == one.corpus:
        return ngettext("%(corpus)s item", "%(corpus)s items", one.corpus.items) % sizes
    return _("%(sample)s of %(corpus)s items") % sizes


def _differences(findings: Findings, every: list[Difference]) -> Exhibit:
    differences, notes = _shown(findings, every)
    is_one_pair = len(findings.found.groups) == 2
    names = [
        Cell(findings.name_of(one) + ("" if is_one_pair else f" · {pair_of(one)}"), detail=_direction(one))
        for one in differences
    ]
    title = _("Differences by %(key)s") % {"key": findings.by}
    reading = [
        _("Each row is the first group minus the second, in percentage points.")
        if every[0].label
        else _("Each row is the first group’s mean minus the second’s."),
        _("A difference is clear if its 95%% interval does not reach the dashed line at 0.") % {},
    ]
    notes.append(
        _(
            "The intervals are not adjusted for the number of labels or groups. Of 20 differences that are "
            "really 0, about one looks clear by chance."
        )
    )
    return replace(
        _chart(findings, differences, names, notes),
        title=f"{title}: {pair_of(every[0])}" if is_one_pair else title,
        reading=" ".join(reading),
        basis=_("percentage points") + ", " if every[0].label else "",
        verdict=sentences.on_differences(findings, differences),
    )


def _direction(one: Difference) -> str:
    if not is_clear(one):
        return _("no clear difference") if one.best.ci else ""
    return _("higher in “%(group)s”") % {"group": one.a if (one.best.value or 0) > 0 else one.b}


def shows_one_subject(found: Estimates) -> bool:
    """Says whether a chart has room only for the chosen label or scale."""
    return (
        len(found.overall) > 1
        and max(len(found.differences), len(found.overall) * len(found.groups)) > MOST_ROWS
    )


def _shown(findings: Findings, estimates: list[Some]) -> tuple[list[Some], list[str]]:
    """Returns the rows that fit into a chart, and a note if others are left out."""
    if len(estimates) <= MOST_ROWS:
        return estimates, []
    shown = [one for one in estimates if key_of(one) == key_of(findings.subject)] or estimates
    note = _("The chart shows %(shown)s of %(all)s rows. The table to download has all of them.")
    counts = {"shown": numbers.whole(min(len(shown), MOST_ROWS)), "all": numbers.whole(len(estimates))}
    return shown[:MOST_ROWS], [note % counts]


def _chart(findings: Findings, estimates: Sequence[Estimate], names: list[Cell], notes: list[str]) -> Exhibit:
    """Returns a chart that lacks only its key and its texts."""
    series = [(_("People"), "alone")]
    if findings.found.model:
        series = [(_("People"), "people"), (_("Model alone"), "model"), (_("Corrected"), "corrected")]
    rows = [_row(name, one, series) for name, one in zip(names, estimates, strict=True)]
    is_share, is_difference = bool(estimates[0].label), isinstance(estimates[0], Difference)
    for number, (before, one) in enumerate(pairwise(estimates), 1):
        rows[number] = replace(rows[number], continues=key_of(before) == key_of(one))
    axis = _axis(rows, is_share=is_share, is_difference=is_difference)
    missing = (
        (name.text, one.people if one.people.reason else one.corrected or one.people)
        for name, one in zip(names, estimates, strict=True)
    )
    columns = [_("Label") if is_share else _("Scale"), *(name for name, _key in series)]
    notes = [*numbers.notes_on(missing), *notes]
    cites = sorted({key for one in estimates for key in sentences.cited_for(one)})
    return Exhibit("", "", "", columns, rows, axis, notes=notes, cites=cites, series=series)


def _axis(rows: Sequence[Row], *, is_share: bool, is_difference: bool) -> Axis:
    ends = [end for row in rows for mark in row.marks for end in mark[:2]] + [0] * (is_share or is_difference)
    axis = numbers.axis_for(rows, *ends, reference=0 if is_difference else None, in_percent=is_share)
    ticks = [(at, name.rstrip(PERCENT)) for at, name in axis.ticks]
    # An axis that went on to the next round number would often leave a third of the chart empty.
    slack = (ticks[1][0] - ticks[0][0]) / 4
    low, high = max(axis.low, min(ends, default=0) - slack), min(axis.high, max(ends, default=1) + slack)
    if len(within := [(at, name) for at, name in ticks if low <= at <= high]) > 1:
        axis, ticks = replace(axis, low=low, high=high), within
    if is_share and not is_difference:
        ticks[-1] = (ticks[-1][0], ticks[-1][1] + PERCENT)
    return replace(axis, ticks=ticks)


def _row(name: Cell, one: Estimate, series: Sequence[tuple[str, str]]) -> Row:
    figures = {"model": Figure(one.model), "corrected": one.corrected or Figure()}
    write, cells, marks = writer_for(one), [], []
    for heading, key in series:
        figure = figures.get(key, one.people)
        interval = numbers.interval(figure, numbers.points if one.label else write) if figure.ci else ""
        cells.append(
            Cell(write(figure.value), tone="main" if key == series[-1][1] else "aside", detail=interval)
        )
        if figure.value is not None:
            ends = figure.ci or (figure.value, figure.value)
            marks.append(Mark(*ends, dot=figure.value, hint=f"{heading}: {cells[-1].in_full}", series=key))
    return Row(name, cells, marks)
