import json
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from typing import Any

from evaluation.analysis.estimates import Difference, Estimates, Plan, Result, Size
from evaluation.api.estimates import EstimateQuery, reply_of
from evaluation.management.options import add_counting
from evaluation.stats.figure import Figure
from evaluation.tables.reasons import REASONS
from scenarios.management import base
from scenarios.shapes import parse


class Command(base.Command):
    help = "Estimates each label's share or each scale's mean in the corpus, with 95% intervals."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", type=int, help="the scenario's id")
        parser.add_argument("--model", metavar="NAME", help="the model to correct, if several have votes")
        parser.add_argument("--by", metavar="KEY", help="compare by a metadata key, source or speaker")
        parser.add_argument(
            "--sample", choices=["voted"], help="take the items that people labelled as the random sample"
        )
        add_counting(parser)
        parser.add_argument(
            "--half-width", type=float, metavar="H", help="also print the sample that intervals of ± H need"
        )
        parser.add_argument("--label", metavar="ID", help="plan the sample for this label alone")
        parser.add_argument("--dimension", metavar="ID", help="plan the sample for this dimension alone")
        parser.add_argument(
            "--json", action="store_true", help="print the same JSON as the API's estimates route"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        scenario = self.scenario(options["id"])
        given = {name: options[name] for name in EstimateQuery.model_fields if options.get(name) is not None}
        found, plan = parse(EstimateQuery, given).answered_for(scenario)
        if options["json"]:
            self.stdout.write(json.dumps(reply_of(found, plan), indent=2, ensure_ascii=False))
            return
        self.stdout.write("\n".join([scenario.name, *_lines(found)]))
        if options["half_width"]:
            self.stdout.write(f"\n{_planned(plan)}")


def _lines(found: Estimates) -> Iterator[str]:
    yield f"Sample: {_size(found.sample)}"
    yield f"Corpus: {_size(found.corpus)}"
    yield f"Model: {found.model or 'none'}"
    for dimension in found.alphas:
        yield f"\n{dimension}"
        yield from _table([one for one in found.results if one.dimension.id == dimension], found)
        if differences := [one for one in found.differences if one.dimension.id == dimension]:
            yield f"\n{dimension}: differences by {found.by}"
            yield from _table(differences, found)
    yield "\nThe 95% intervals are not adjusted for the number of labels."
    if found.model:
        yield "Worth: the people alone would need this many times the sample for the same precision."
    rows: list[Result | Difference] = [*found.results, *found.differences]
    reasons = (figure.reason for one in rows for figure in (one.people, one.corrected) if figure)
    yield from (str(REASONS[reason]) for reason in dict.fromkeys(reasons) if reason)
    if found.caveats:
        yield "\nCaveats"
        yield from (f"- {one.text}" for one in found.caveats)


def _size(size: Size) -> str:
    clusters = f", clusters {size.clusters:,}" if size.clusters != size.items else ""
    return f"items {size.items:,}, units {size.units:,}{clusters}"


def _table(rows: Sequence[Result | Difference], found: Estimates) -> Iterator[str]:
    cells = [_cells(one, found) for one in rows]
    widths = {name: max(len(name), *(len(row[name]) for row in cells)) for name in cells[0]}
    for row in [{name: name for name in widths}, *cells]:
        yield "  " + "  ".join(row[name].ljust(width) for name, width in widths.items()).rstrip()


def _cells(one: Result | Difference, found: Estimates) -> dict[str, str]:
    cells = {"label": one.label.id if one.label else "mean"}
    if found.groups:
        cells["group"] = (one.group or "(all)") if isinstance(one, Result) else f"{one.a} less {one.b}"
    cells["people"] = _figure(one.people)
    if one.corrected:
        cells |= {"model": _number(one.model), "corrected": _figure(one.corrected)}
        if isinstance(one, Result):
            cells |= {"weight": _number(one.weight, 2), "worth": _number(one.worth, 1)}
    return cells


def _number(value: float | None, places: int = 4) -> str:
    return "-" if value is None else f"{value:.{places}f}"


def _figure(figure: Figure) -> str:
    return _number(figure.value) + (" ({:.4f} to {:.4f})".format(*figure.ci) if figure.ci else "")


def _planned(plan: Plan | None) -> str:
    if plan is None:
        return "The sample cannot be planned yet, because no figure has an interval."
    if plan.items is None:
        return (
            f"± {plan.wanted:g} cannot be reached. If people labelled the whole corpus, the widest interval "
            f"would be about ± {plan.half_width:.4f}."
        )
    if not plan.more:
        return f"The sample is already large enough for ± {plan.wanted:g}."
    return f"± {plan.wanted:g} needs a sample of about {plan.items:,} items, which is {plan.more:,} more."
