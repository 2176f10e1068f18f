"""What the report says about a codebook's groups, merges and retired labels."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluation.report.facts import Facts
from evaluation.report.parts import prose_table
from evaluation.stats.figure import Figure
from evaluation.tables import numbers
from evaluation.tables.parts import Exhibit
from labeling.guidelines.versions import versions_of
from scenarios.tasktypes.codebook import Codebook
from scenarios.tasktypes.codebook_outline import outline_of
from scenarios.tasktypes.codebook_shapes import CodebookLabel
from scenarios.tasktypes.dimensions import Category, Dimension


def is_plain(codebook: Codebook) -> bool:
    return not codebook.groups and all(
        one.is_offered and not one.speakers for one in codebook.labels.values()
    )


def codebook_tables(facts: Facts, codebook: Codebook, dimension: Dimension) -> list[Exhibit]:
    """`dimension` has every label as it could be chosen."""
    return [_tree(codebook, dimension), *filter(None, [_changes(facts, codebook, dimension)])]


def _tree(codebook: Codebook, dimension: Dimension) -> Exhibit:
    """Numbers the groups as the printable codebook does. Each is followed by its own labels."""
    lines = []
    for branch in outline_of(codebook).flattened():
        if group := branch.group:
            name = _("%(name)s (group)") % {"name": group.name}
            lines.append([f"{branch.number} {name}", group.id, group.explanation, ""])
        lines += [
            [_name_with_state(one), one.id, one.explanation, ", ".join(one.speakers)] for one in branch.labels
        ]
    built_in = [[one.name, one.id, "", ""] for one in dimension.categories if one.id not in codebook.labels]
    # Like the labels outside any group, these must not seem to belong to the last group.
    outside = sum(label.group is None for label in codebook.labels.values())
    lines[outside:outside] = built_in
    heads = [_("Answer"), _("Id"), _("Description"), _("Speakers")]
    used = [column for column in range(len(heads)) if any(line[column] for line in lines)]
    heads, *lines = ([line[column] for column in used] for line in (heads, *lines))
    return prose_table("codebook-1", dimension.name, heads, lines)


def _name_with_state(label: CodebookLabel) -> str:
    name = _("%(name)s (flag)") % {"name": label.name} if label.flag else label.name
    if label.merged_into:
        return _("%(name)s (merged)") % {"name": name}
    return _("%(name)s (retired)") % {"name": name} if label.retired else name


def _changes(facts: Facts, codebook: Codebook, dimension: Dimension) -> Exhibit | None:
    if not codebook.ended:
        return None
    named: dict[str, Category] = {one.id: one for one in dimension.categories}
    votes, chosen = facts.people.votes, Counter[str]()
    for answer, count in zip(votes.distinct, np.bincount(votes.answers).tolist(), strict=True):
        chosen.update({cell.value: count for cell in facts.scenario.task.cells(answer.value, ())})

    def change_of(label: CodebookLabel) -> str:
        if not label.merged_into:
            return _("Retired. Its votes still count for it.")
        target = named[codebook.merges[label.id]]
        return _("Merged into “%(name)s” (%(id)s)") % {"name": target.name, "id": target.id}

    return prose_table(
        "codebook-changes",
        _("Merged and retired labels"),
        [_("Label"), _("Id"), _("Change"), _("Votes by people")],
        (
            (named[one.id].name, one.id, change_of(one), numbers.whole(chosen[one.id]))
            for one in codebook.ended
        ),
    )


def _peoples_alpha(facts: Facts, **filters: object) -> Figure:
    return next(iter(facts.people.under(**filters).agreements.values())).alpha


def counting_in_words(facts: Facts) -> Iterator[str]:
    """Yields the sentences of the paragraph for a paper that say what the labels were counted as."""
    scope = facts.scope
    if scope.depth:
        yield _("Each label was counted as its group at level %(level)d of the codebook.") % {
            "level": scope.depth
        }
        if (alpha := _peoples_alpha(facts, depth=None)).value is not None:
            yield _("For the labels themselves, α was %(alpha)s.") % {"alpha": numbers.with_interval(alpha)}
    if scope.merges and scope.selection.merges == "apply":
        merged = ngettext(
            "For the analysis, %(count)d label was merged into another.",
            "For the analysis, %(count)d labels were merged into others.",
            len(scope.merges),
        )
        yield merged % {"count": len(scope.merges)}
        if later := _votes_since_the_merges(facts):
            words = ngettext(
                "%(count)s vote was made after that change, with the shorter list of labels.",
                "%(count)s votes were made after that change, with the shorter list of labels.",
                later,
            )
            yield words % {"count": numbers.whole(later)}
        if (alpha := _peoples_alpha(facts, merges="ignore", depth=None)).value is not None:
            yield _("For the labels as they were chosen, without merging, α was %(alpha)s.") % {
                "alpha": numbers.with_interval(alpha)
            }


def _votes_since_the_merges(facts: Facts) -> int:
    """These votes could not name a merged label, so the merges were not fitted to them."""
    wanted, since = {f"labels/{one}" for one in facts.scope.merges}, None
    for version in reversed(versions_of(facts.scenario)):
        if not wanted <= {one["key"] for one in version.descriptions if one.get("merged_into")}:
            break
        since = version.created_at
    # Only votes that were made in LLARS are known to be blind or not.
    votes = facts.people.stored.filter(blind__isnull=False, value__isnull=False)
    return votes.filter(created_at__gte=since).count() if since else 0


def caveats_on_counting(facts: Facts) -> Iterator[str]:
    scope = facts.scope
    if scope.depth:
        yield _(
            "The figures count groups instead of labels. They do not show how reliable the labels within a "
            "group are. The gold set is settled on labels, and only then counted by group."
        )
    if scope.merges and scope.selection.merges == "ignore":
        yield _("The codebook has merged labels, but the figures count each label as it was chosen.")
    elif scope.merges:
        caveat = _(
            "The figures count merged labels as one. Merging labels after seeing the data tends to raise "
            "alpha, and new data may not confirm the higher value."
        )
        alphas = {key: _peoples_alpha(facts, merges=key).value for key in ("apply", "ignore")}
        both = _("The people’s alpha is %(apply)s with the merges and %(ignore)s without them.")
        yield (
            caveat
            if None in alphas.values()
            else f"{caveat} {both % {key: numbers.decimal(alpha) for key, alpha in alphas.items()}}"
        )
