"""Tables of agreement and flags by conversation, and of the blocks of labels."""

from collections import Counter

import numpy as np
from django.utils.translation import gettext as _

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.bands import MOST_IN_A_GRID, banded, is_too_varied_for_a_grid
from evaluation.analysis.cases import title_of
from evaluation.analysis.hidden import WHY_HIDDEN
from evaluation.analysis.scope import Scope
from evaluation.analysis.sequences import Blocks
from evaluation.stats.blocks import transitions
from evaluation.stats.per_label import alpha_per_item
from evaluation.tables import numbers, wording
from evaluation.tables.paging import shown_raters
from evaluation.tables.parts import Axis, Cell, Exhibit, Mark, Row, cells
from labeling.models import Item

MOST_CONVERSATIONS = 200


def _titles(keys: list[int]) -> dict[int, str]:
    items = Item.objects.only("label", "external_id").in_bulk(keys)
    return {key: title_of(item) for key, item in items.items()}


def _note_on_the_rest(count: int) -> list[str]:
    note = _("Only the first %(shown)d of %(all)d conversations are shown.")
    return [note % {"shown": MOST_CONVERSATIONS, "all": count}] * (count > MOST_CONVERSATIONS)


def alpha_by_conversation(scope: Scope, agreement: Agreement) -> Exhibit:
    alphas = {key: one for key, one in alpha_per_item(agreement.ratings, "nominal").items() if one.units}
    lowest_first = sorted(alphas, key=lambda key: (alphas[key].value is None, alphas[key].value, key))
    titles = _titles(lowest_first[:MOST_CONVERSATIONS])
    rows = [
        Row(
            Cell(titles[key], wording.link("disputes", item=key)),
            cells(numbers.decimal(value := alphas[key].value), numbers.whole(alphas[key].units)),
            [] if value is None else [Mark(value, value, dot=value)],
        )
        for key in lowest_first
        if key in titles
    ]
    notes = _note_on_the_rest(len(alphas)) if rows else [_("No span has labels from two raters yet.")]
    if any(one.value is None for one in alphas.values()):
        notes.append(
            _(
                "A dash means that alpha is undefined, because all raters chose the same single label "
                "throughout."
            )
        )
    return Exhibit(
        "alpha-by-conversation",
        _("Alpha by conversation"),
        _(
            "The conversation with the lowest alpha comes first. The dashed line shows alpha over all "
            "conversations. A single conversation has no interval, and its alpha is imprecise if it has few "
            "spans."
        ),
        [_("Conversation"), _("Alpha"), _("Spans with two votes or more")],
        rows,
        numbers.axis_for(rows, 0, 1, reference=agreement.alpha.value),
        leads_to=_("Select a row to see the disagreements in that conversation."),
        notes=notes,
    )


def flags_by_conversation(scope: Scope, agreement: Agreement) -> Exhibit | None:
    if not scope.task.flag_answers():
        return None
    counts = Counter(agreement.matrix.flagged.tolist())
    most = counts.most_common(MOST_CONVERSATIONS)
    titles = _titles([key for key, _count in most])
    rows = [
        Row(Cell(titles[key], "../flags/"), cells(numbers.whole(count)), [Mark(0, count)])
        for key, count in most
        if key in titles
    ]
    return Exhibit(
        "flags",
        _("Flags by conversation"),
        _("How often raters flagged a span instead of labeling it. Flags are left out of all other figures."),
        [_("Conversation"), _("Flags")],
        rows,
        numbers.axis_for(rows, 0, 5),
        notes=_note_on_the_rest(len(counts)) if rows else [_("No span is flagged.")],
    )


def sequence(scope: Scope, agreement: Agreement, blocks: Blocks, item: Item) -> Exhibit:
    labels, here = agreement.matrix.categories, np.flatnonzero(blocks.items == item.pk)
    hidden = scope.models if item.is_sampled else []
    here = here[~np.isin(blocks.raters[here], hidden)]
    shown = shown_raters(scope, Counter(blocks.raters[here].repeat(blocks.lengths[here]).tolist()))
    rows = []
    for rater in shown.raters:
        own = here[blocks.raters[here] == rater]
        marks = [
            Mark(start, start + length, color=labels[value].color, hint=f"{labels[value].name} ({length})")
            for start, length, value in np.stack(
                [blocks.starts[own], blocks.lengths[own], blocks.values[own]], 1
            ).tolist()
        ]
        counts = cells(numbers.whole(blocks.lengths[own].sum()), numbers.whole(len(marks)))
        rows.append(Row(Cell(scope.name_with_kind(rater)), counts, marks))
    spans = max(1, item.unit_count)
    notes = (
        shown.notes if rows else [_("The selected raters have not labeled any span in this conversation.")]
    )
    return Exhibit(
        "sequence",
        _("Blocks in %(conversation)s") % {"conversation": title_of(item)},
        _(
            "Each row shows one rater’s labels, span by span from left to right. A block consists of "
            "neighbouring spans of one message to which the rater gave the same label. Where the rows have "
            "different colours, the raters disagree."
        ),
        [_("Raters"), _("Spans"), _("Blocks")],
        rows,
        Axis(0, spans, [(0, "0"), (spans, numbers.whole(spans))]),
        legend=[
            (labels[value].name, labels[value].color) for value in np.unique(blocks.values[here]).tolist()
        ],
        notes=[*notes, str(WHY_HIDDEN)] if hidden else notes,
        page=shown.page,
    )


def block_transitions(scope: Scope, agreement: Agreement, blocks: Blocks) -> Exhibit:
    title = _("Transitions between labels")
    reading = _(
        "Each cell counts how often a block with the row’s label is followed by a block with the column’s "
        "label. Transitions are counted for each rater and conversation, and then summed. A stronger colour "
        "means a larger share of the row."
    )
    if scope.selection.copilot:
        note = _("Transitions are counted over all spans. Set the co-pilot filter to “All votes”.")
        return Exhibit("transitions", title, reading, notes=[note])
    ignored = _(
        "Skipped and flagged spans are ignored. A conversation is counted once for each of its raters."
    )
    if is_too_varied_for_a_grid(agreement.matrix) and (
        listed := _most_frequent_transitions(agreement, blocks)
    ):
        reading = _(
            "There are too many labels for a grid, so the table lists the most frequent transitions from one "
            "block to the next. The share is out of all transitions from the first label."
        )
        columns, axis = [_("Labels"), _("Number"), _("Share")], numbers.axis_for(listed, 0, 5)
        return Exhibit("transitions", title, reading, columns, listed, axis, notes=[ignored])
    grouped = banded(agreement.matrix)
    counts = transitions(blocks.sequences(), grouped.places[blocks.values], len(grouped.bands))
    rows = [
        Row(
            Cell(band.name),
            [
                Cell(numbers.whole(n), tone=numbers.shade_of(n / sum(row)), hint=numbers.share(n / sum(row)))
                if n
                else Cell("")
                for n in row
            ],
        )
        for band, row in zip(grouped.bands, counts.tolist(), strict=True)
        if counts.any()
    ]
    return Exhibit(
        "transitions",
        title,
        reading,
        ["", *(band.name for band in grouped.bands)],
        rows,
        is_grid=True,
        notes=[ignored] if rows else [_("No rater has two blocks in one conversation yet.")],
    )


def _most_frequent_transitions(agreement: Agreement, blocks: Blocks) -> list[Row]:
    labels = agreement.matrix.categories
    counts = transitions(blocks.sequences(), blocks.values, len(labels))
    largest = np.argsort(-counts, axis=None, kind="stable")[:MOST_IN_A_GRID]
    return [
        Row(
            Cell(f"{labels[first].name} → {labels[second].name}"),
            cells(numbers.whole(n), numbers.share(n / counts[first].sum())),
            [Mark(0, n)],
        )
        for first, second in zip(*np.unravel_index(largest, counts.shape), strict=True)
        if (n := int(counts[first, second]))
    ]
