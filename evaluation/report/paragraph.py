"""A paragraph for a paper. It claims only what the data show."""

from collections.abc import Iterator

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.assistance import anchoring_in
from evaluation.analysis.stand_in import alt_tests
from evaluation.exhibits import copilot, numbers
from evaluation.report.facts import Facts

LEVELS = {
    "nominal": gettext_lazy("nominal"),
    "ordinal": gettext_lazy("ordinal"),
    "interval": gettext_lazy("interval"),
    "set": gettext_lazy("MASI distance"),
}


def paragraph(facts: Facts, epsilon: float) -> str:
    sentences = [*_collection(facts), *_agreement(facts), *_copilot(facts), *_models(facts, epsilon)]
    return " ".join(sentences)


def _counted(facts: Facts, units: int, items: int, *, of_candidates: bool = False) -> str:
    counts = {"units": numbers.whole(units), "items": numbers.whole(items)}
    if facts.task.has_spans:
        counts["units"] = ngettext("%(units)s span", "%(units)s spans", units) % counts
        return (
            ngettext("%(units)s in %(items)s conversation", "%(units)s in %(items)s conversations", items)
            % counts
        )
    counts["items"] = ngettext("%(items)s item", "%(items)s items", items) % counts
    if of_candidates:
        return (
            ngettext("%(units)s candidate of %(items)s", "%(units)s candidates of %(items)s", units) % counts
        )
    return counts["items"]


def _collection(facts: Facts) -> Iterator[str]:
    people, votes = len(facts.by_person), facts.people.votes
    if not people:
        yield _("No person has voted yet.")
        return
    if facts.scope.selection.copilot:
        yield (
            _("These figures cover only the votes in the co-pilot’s control group.")
            if facts.scope.selection.copilot == "control"
            else _("These figures cover only the votes made in sight of the co-pilot’s suggestion.")
        )
    counts = {"people": people, "votes": numbers.whole(len(votes.units))}
    yield _("We collected %(votes)s from %(people)s on %(material)s.") % {
        "votes": ngettext("%(votes)s vote", "%(votes)s votes", len(votes.units)) % counts,
        "people": ngettext("%(people)d person", "%(people)d people", people) % counts,
        "material": _counted(facts, len(set(votes.units.tolist())), len(set(votes.items.tolist()))),
    }
    if facts.of_people("while_blind") == facts.of_people("votes"):
        yield _("Raters could not see each other’s votes.")
        if facts.task.view_rules().turn_by_turn:
            yield _("A message was shown only after the spans before it had been labeled.")
    if facts.task.has_candidates and not facts.of_people("imported"):
        yield _("The candidates were shuffled for each rater.")


def _agreement(facts: Facts) -> Iterator[str]:
    agreements = list(facts.people.agreements.values())
    known = [one for one in agreements if one.alpha.value is not None]
    if not known:
        yield from [_("Their agreement cannot be computed.")] * bool(facts.by_person)
        return
    bases = [_basis(facts, one) for one in known]
    figure = _("%(alpha)s for %(dimension)s") if len(agreements) > 1 else "%(alpha)s"
    sentence = _(
        "At least two people rated %(basis)s, and on these Krippendorff’s α (%(level)s; Krippendorff, 2011) "
        "was %(alpha)s."
    )
    for basis in dict.fromkeys(bases):
        parts = [
            figure % {"alpha": numbers.with_interval(one.alpha), "dimension": one.dimension.name}
            for one, own in zip(known, bases, strict=True)
            if own == basis
        ]
        yield sentence % {"basis": basis[0], "level": basis[1], "alpha": numbers.enumerated(parts)}
    if any(one.alpha.ci for one in known):
        yield (
            _(
                "Intervals come from a jackknife that leaves out one conversation at a time, since its "
                "spans are not independent."
            )
            if facts.task.has_spans
            else _("Intervals come from a jackknife that leaves out one item at a time.")
        )


def _basis(facts: Facts, agreement: Agreement) -> tuple[str, str]:
    units, dimension = agreement.ratings.pairable, agreement.dimension
    counted = _counted(facts, units.unit_count, units.item_count, of_candidates=dimension.per_candidate)
    return counted, str(LEVELS[dimension.level])


def _copilot(facts: Facts) -> Iterator[str]:
    if not facts.assisted:
        return
    sentence = _("A language model’s suggestion was in sight for %(share)s of these votes.")
    yield sentence % {"share": numbers.share(facts.assisted / facts.of_people("votes"))}
    found = anchoring_in(facts.scope)
    if found.control.votes:
        yield copilot.verdict_in_words(found)
    control = next(iter(facts.people.under(copilot="control").agreements.values()))
    if control.alpha.value is not None:
        sentence = _("Where the suggestion was hidden, α was %(alpha)s.")
        yield sentence % {"alpha": numbers.with_interval(control.alpha)}


def _models(facts: Facts, epsilon: float) -> Iterator[str]:
    if not (count := len(facts.by_model)):
        return
    yield ngettext(
        "We also collected votes from one language model, which these figures do not include.",
        "We also collected votes from %(count)d language models, which these figures do not include.",
        count,
    ) % {"count": count}
    agreements = facts.everyone.agreements
    outcomes: dict[str, list[str]] = {}
    for key, agreement in agreements.items():
        tests = alt_tests(facts.everyone, key, epsilon)
        if any(not test.reason for test in tests.values()):
            passing = [facts.everyone.names[model] for model, test in tests.items() if test.passed]
            outcomes.setdefault(numbers.enumerated(passing) or _("no model"), []).append(
                agreement.dimension.name
            )
    parts = [
        _("by %(models)s for %(dimensions)s") % {"models": models, "dimensions": numbers.enumerated(names)}
        if len(agreements) > 1
        else _("by %(models)s") % {"models": models}
        for models, names in outcomes.items()
    ]
    if parts:
        sentence = _(
            "The alternative annotator test (Calderon et al., 2025; ε = %(epsilon)s) was passed %(models)s."
        )
        yield sentence % {"epsilon": numbers.plain(epsilon), "models": "; ".join(parts)}
