"""How the study was set up and run."""

from collections.abc import Iterator

from django.db.models import Count, Max, Min, Q
from django.utils.formats import date_format
from django.utils.timezone import localtime
from django.utils.translation import gettext as _

from evaluation.report.codebook import codebook_tables, is_plain
from evaluation.report.facts import Facts
from evaluation.report.parts import Section, Verbatim, prose_table
from evaluation.tables import numbers, wording
from evaluation.tables.paging import shown_raters
from evaluation.tables.parts import Cell, Exhibit, Row, cells
from evaluation.tables.progress import progress
from labeling.models import Phase, RetiredUnit, Revision
from scenarios.models import Scenario
from scenarios.shapes import in_language
from scenarios.tasktypes.dimensions import Dimension
from scenarios.tasktypes.pairs import Pairing


def design(facts: Facts) -> Section:
    description = in_language(facts.scenario.description).strip()
    table = prose_table("design", _("The study"), [_("Aspect"), _("Setting")], _settings(facts))
    return Section(_("Design"), [description] if description else [], exhibits=[table])


def _settings(facts: Facts) -> Iterator[tuple[str, str]]:
    scenario, task, rules = facts.scenario, facts.task, facts.task.view_rules()
    yield _("Task"), str(task.name)
    yield _("Conversations") if task.has_spans else _("Items"), numbers.whole(facts.items)
    yield from _further_items(scenario)
    if task.has_spans:
        yield _("Spans"), numbers.whole(facts.units)
    yield from [(_("Pairs"), _pairs(task.pairing))] if task.pairing else []
    if 0 < facts.of_people("votes") == facts.of_people("imported"):
        yield _("Data collection"), _("All human votes were collected outside LLARS and imported.")
        return
    sharing = _("Raters per item: %(raters)d. Items given to all raters: %(common)d.")
    counts = {"raters": scenario.raters_per_item, "common": scenario.common_items}
    samples = facts.choice.samples
    has_corpus = any(one.purpose == Phase.Purpose.CORPUS for one in samples.phases)
    everyone = (
        _("Every rater rates every item outside the corpus.")
        if has_corpus
        else _("Every rater rates every item.")
    )
    if scenario.has_pool:
        yield _("Distribution"), _pool(scenario)
    else:
        yield _("Distribution"), sharing % counts if scenario.shares_out_items else everyone
    if has_corpus:
        yield str(Phase.Purpose.CORPUS.label), _("Models only")
    if not samples.drawn or len(facts.scope.phases) > len(samples.phases):
        yield _("Order of items"), scenario.get_order_display()
    if samples.drawn:
        yield _("Order in the samples"), _("As drawn")
    if task.has_candidates:
        yield _("Order of candidates"), _("Shuffled for each rater")
    yield _("Sources"), _("Shown to raters") if rules.shows_source else _("Hidden from raters")
    if task.has_spans:
        later = (
            _("Hidden until the preceding spans are labeled")
            if rules.turn_by_turn
            else _("Accessible to raters")
        )
        yield _("Later messages"), later
        yield (
            _("Earlier messages shown"),
            _("All") if rules.context_window is None else str(rules.context_window),
        )
        rest = {"dimmed": _("Dimmed"), "hidden": _("Hidden"), "visible": _("Visible")}
        yield _("Rest of the current message"), rest[rules.future_spans]
    span = facts.people.stored.filter(blind__isnull=False).aggregate(
        low=Min("created_at"), high=Max("updated_at")
    )
    if span["low"]:
        days = {end: date_format(localtime(at)) for end, at in span.items()}
        yield (
            _("Data collection"),
            days["low"] if days["low"] == days["high"] else _("%(low)s to %(high)s") % days,
        )


def _further_items(scenario: Scenario) -> Iterator[tuple[str, str]]:
    if count := scenario.items.filter(Q(is_check=True) | Q(phase__purpose=Phase.Purpose.TRAINING)).count():
        yield _("Further items for training and checks"), numbers.whole(count)


def _pairs(pairing: Pairing) -> str:
    if pairing.mode == "baseline":
        return _("Each system against the baseline “%(name)s”") % {"name": pairing.baseline}
    if pairing.mode == "balanced":
        return _("A balanced subset. Pairs per case: %(count)d") % {"count": pairing.per_case}
    return _("All pairs of the systems in each case")


def _pool(scenario: Scenario) -> str:
    return _(
        "Raters took their items from a pool. Raters per item: %(raters)d. Items per rater: up to %(items)d. "
        "Unfinished items went back to the pool after %(time)s without activity."
    ) % {
        "raters": scenario.raters_per_item,
        "items": scenario.items_per_rater,
        "time": numbers.duration(scenario.hold_seconds),
    }


def raters(facts: Facts) -> Section:
    counts = ["votes", "while_blind", "not_blind", "imported", *["revised"] * facts.task.has_spans]
    heads = [
        _("Person"),
        _("Votes"),
        _("Blind"),
        _("Not blind"),
        _("Imported"),
        _("Changed after seeing later messages"),
    ]
    workers = facts.roster.rater_ids & facts.by_person.keys()
    named = {rater: own["votes"] for rater, own in facts.by_person.items() if rater not in workers}
    shown = shown_raters(facts.people, named)
    rows = [
        Row(
            Cell(facts.people.names[rater]),
            cells(*(numbers.whole(facts.by_person[rater][count]) for count in counts)),
        )
        for rater in shown.raters
    ]
    if workers:
        sums = (sum(facts.by_person[rater][count] for rater in workers) for count in counts)
        rows.append(Row(Cell(wording.workers(len(workers))), cells(*map(numbers.whole, sums))))
    reading = _(
        "A vote is blind if its rater had never had a role that shows other raters’ votes or whole "
        "conversations. For imported votes, this is not known."
    )
    notes = [_("Flags are not counted.")] * bool(facts.flags) + shown.notes
    # A table would say "imported" in every row.
    is_known = facts.of_people("imported") < facts.of_people("votes")
    blinding = Exhibit("blinding", _("Blinding"), reading, heads[: 1 + len(counts)], rows, notes=notes)
    unknown = [_("All human votes were imported, so it is not known whether the raters were blind.")]
    return Section(
        _("Raters and blinding"),
        unknown if rows and not is_known else [],
        exhibits=[progress(facts.scope, facts.roster.rater_ids), *[blinding] * is_known],
    )


def codebook(facts: Facts) -> Section:
    task = facts.scenario.task
    dimensions = task.dimensions()
    scales = [(one.name, one.description, _scale_of(one)) for one in dimensions if one.is_scale]
    tables = [
        prose_table("scales", _("Scales"), [_("Dimension"), _("Description"), _("Scale points")], scales)
    ] * bool(scales)
    for number, one in enumerate(dimensions, 1):
        if task.codebook and not is_plain(task.codebook):
            tables += codebook_tables(facts, task.codebook, one)
        elif not one.is_scale:
            lines = [
                (
                    _("%(name)s (flag)") % {"name": label.name} if label.is_flag else label.name,
                    label.id,
                    label.description,
                )
                for label in one.categories
            ]
            width = 3 if any(label.description for label in one.categories) else 2
            heads = [_("Answer"), _("Id"), _("Description")][:width]
            tables.append(
                prose_table(f"codebook-{number}", one.name, heads, (line[:width] for line in lines))
            )
    instructions = in_language(facts.scenario.instructions).strip()
    verbatims = [Verbatim(_("Instructions for raters"), instructions)] if instructions else []
    return Section(_("Codebook"), task.question_and_criteria(), exhibits=tables, verbatims=verbatims)


def _scale_of(dimension: Dimension) -> str:
    points = dimension.categories
    named = [point.name for point in points if any(letter.isalpha() for letter in point.name)]
    ends = {"low": points[0].id, "high": points[-1].id, "step": round(points[1].id - points[0].id, 6)}
    scale = _("%(low)s to %(high)s in steps of %(step)s") % {key: numbers.plain(x) for key, x in ends.items()}
    return "; ".join([scale, *named])


def segmentation(facts: Facts) -> Section | None:
    if not facts.task.has_spans:
        return None
    retired = facts.scenario.retired_units.filter(change__item__in=facts.scope.items)
    changes = dict(retired.values_list("cause").annotate(Count("change", distinct=True)))
    if not changes:
        return Section(_("Changes to the segmentation"), [_("No span was split or merged after the import.")])
    dropped = Revision.objects.filter(
        rater__in=facts.scope.selection.counted_in(facts.scenario),
        event=Revision.Event.DROPPED,
        unit_key__in=retired,
        value__isnull=False,
    )
    lines = (
        (_("Splits"), changes.get(RetiredUnit.Cause.SPLIT, 0)),
        (_("Merges"), changes.get(RetiredUnit.Cause.MERGE, 0)),
        (_("Conversations affected"), retired.values("change__item").distinct().count()),
        (_("Votes deleted by splits and merges"), dropped.count()),
    )
    reading = _(
        "Where a split or merge deleted votes, the new spans had to be labeled again. The history export "
        "lists each change and each deleted vote."
    )
    rows = [Row(Cell(name), cells(numbers.whole(count))) for name, count in lines]
    table = Exhibit("segmentation", _("Changed spans"), reading, ["", _("Number")], rows)
    return Section(_("Changes to the segmentation"), exhibits=[table])
