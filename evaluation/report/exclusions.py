"""Says who was excluded and why, and gives the main figures with and without them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from django.db.models import Count
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluation.analysis.estimates import Estimates
from evaluation.analysis.leaderboard import Standing, leaderboard_in, ranks_sources
from evaluation.analysis.scope import Scope
from evaluation.pseudonyms import reasons_in
from evaluation.report.parts import Section, prose_table
from evaluation.tables import numbers, wording
from evaluation.tables.findings.subjects import Findings, key_of, writer_for
from evaluation.tables.parts import Cell, Exhibit, Row, cells

# A crowd can have too many different reasons for a paragraph.
MOST_REASONS = 5


class Exclusions:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.reasons = scope, reasons_in(scope.scenario, pseudonyms=scope.pseudonyms)

    def _both(self) -> tuple[Scope, Scope]:
        return self.scope.under(excluded="exclude"), self.scope.under(excluded="include")

    @property
    def _everyone(self) -> Scope:
        return self.scope.under(raters="all", versions="all", excluded="include")

    def section(self, workers: Collection[int] = ()) -> Section | None:
        """`workers` has the ids of the crowd workers, who get one row for each reason."""
        if not self.reasons:
            return None
        everyone = self._everyone
        of_excluded = everyone.stored.filter(rater__in=list(self.reasons))
        votes = dict(of_excluded.values_list("rater").annotate(Count("pk")))
        lines = [
            (everyone.name_with_kind(pk), numbers.whole(votes.get(pk, 0)), self.reasons[pk])
            for pk in everyone.names
            if pk in self.reasons and pk not in workers
        ]
        by_reason = defaultdict(list)
        for pk in self.reasons.keys() & set(workers):
            by_reason[self.reasons[pk]].append(votes.get(pk, 0))
        lines += [
            (wording.workers(len(own)), numbers.whole(sum(own)), reason)
            for reason, own in sorted(by_reason.items())
        ]
        table = prose_table("excluded", _("Excluded raters"), [_("Name"), _("Votes"), _("Reason")], lines)
        exhibits = [table, self._agreement(), *self._leaderboards()]
        return Section(_("Exclusions"), [" ".join(self._how_many())], exhibits=exhibits)

    def _how_many(self) -> Iterator[str]:
        raters = self._everyone.raters
        models = sum(raters[pk].is_model for pk in self.reasons if pk in raters)
        if people := len(self.reasons) - models:
            words = ngettext("%(count)s person was excluded.", "%(count)s people were excluded.", people)
            yield words % {"count": numbers.whole(people)}
        if models:
            words = ngettext("%(count)s model was excluded.", "%(count)s models were excluded.", models)
            yield words % {"count": numbers.whole(models)}
        if self.scope.selection.with_excluded:
            yield _("The figures in this report nevertheless include the excluded votes.")
        else:
            yield _("Unless stated otherwise, the figures leave out the excluded votes.")

    def _agreement(self) -> Exhibit:
        rows, both = [], self._both()
        for dimension in self.scope.task.dimensions():
            for heading, scope in zip(_headings(), both, strict=True):
                one = scope.agreements[dimension.id]
                name = f"{dimension.name}: {heading}" if len(scope.agreements) > 1 else heading
                counts = one.ratings.pairable.unit_count, one.ratings.pairable.rater_count
                rows.append(numbers.figure_row(Cell(name), one.alpha, *map(numbers.whole, counts)))
        return Exhibit(
            "agreement-with-excluded",
            _("Agreement with and without the excluded raters"),
            _(
                "Excluding the raters who disagree most raises agreement by itself. Report both figures, "
                "unless the rule for excluding was fixed beforehand."
            ),
            ["", _("Alpha"), wording.interval_heading(), _("Units"), _("Raters")],
            rows,
            numbers.axis_for(rows, 0, 1),
        )

    def _leaderboards(self) -> Iterator[Exhibit]:
        """Shows whether the exclusions have changed the systems' ranks."""
        rows, dimensions = [], self.scope.task.dimensions()
        for dimension in dimensions if ranks_sources(self.scope.task) else ():
            boards = [leaderboard_in(one, one.agreements[dimension.id]) for one in self._both()]
            both = [{one.name: _ranked(one) for one in board.standings} for board in boards]
            for name in both[0] | both[1] if any(board.differences for board in boards) else ():
                label = f"{dimension.name}: {name}" if len(dimensions) > 1 else name
                rows.append(Row(Cell(label), cells(*(one.get(name, numbers.MISSING) for one in both))))
        if rows:
            yield Exhibit(
                "leaderboard-with-excluded",
                _("The leaderboard with and without the excluded raters"),
                _("Each cell has the system’s range of ranks, and its score."),
                [_("System"), *_headings()],
                rows,
            )

    def in_words(self) -> Iterator[str]:
        """Yields the sentences for a paper, which name nobody."""
        if not self.reasons:
            return
        *counts, which = self._how_many()
        yield from counts
        yield _("Reasons: %(reasons)s.") % {"reasons": self._reasons_in_words()}
        yield which
        without, with_them = (scope.people for scope in self._both())
        if len(with_them.raters) == len(without.raters):
            return
        sentence = _("α was %(without)s without the excluded people, and %(with)s with them.")
        for key in with_them.agreements:
            pair = without.agreements[key], with_them.agreements[key]
            if all(one.alpha.value is not None for one in pair):
                alphas = dict(
                    zip(("without", "with"), (numbers.with_interval(one.alpha) for one in pair), strict=True)
                )
                yield f"{pair[0].dimension.name}: " * (len(with_them.agreements) > 1) + sentence % alphas

    def _reasons_in_words(self) -> str:
        unnamed = reasons_in(self.scope.scenario, pseudonyms=True).values()
        counts = Counter(" ".join(reason.split()).rstrip(".") for reason in unnamed)
        listed = sorted(counts.items(), key=lambda one: (-one[1], one[0]))[:MOST_REASONS]
        parts = [(_("“%(name)s”") % {"name": reason}, count) for reason, count in listed]
        if rest := counts.total() - sum(count for _reason, count in listed):
            parts.append((_("other reasons"), rest))
        return "; ".join(f"{text} ({count})" if len(parts) > 1 else text for text, count in parts)


def _ranked(standing: Standing) -> str:
    rank, figure = "–".join(map(str, dict.fromkeys(standing.rank))), standing.score.figure
    return rank if figure.value is None else f"{rank} ({numbers.short(figure.value)})"


def _headings() -> list[str]:
    return [_("Without the excluded raters"), _("With the excluded raters")]


def findings_compared(without: Estimates, with_them: Estimates) -> Exhibit:
    first, second = Findings(without), Findings(with_them)
    rows = [
        Row(
            Cell(first.name_of(one)),
            cells(
                *(
                    numbers.with_interval(own.best, writer_for(own))
                    for own in (one, second.overall[key_of(one)])
                )
            ),
        )
        for one in without.overall
    ]
    return Exhibit(
        "findings-with-excluded",
        _("Findings with and without the excluded raters"),
        _("Each figure is the estimate for the whole corpus. Rulings count in both columns."),
        ["", *_headings()],
        rows,
    )
