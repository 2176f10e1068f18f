"""Writes the paragraph for a paper. It claims only what the data show."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.copilot import anchoring_in
from evaluation.report.codebook import counting_in_words
from evaluation.report.facts import Facts
from evaluation.report.gold import gold_in_words
from evaluation.report.leaderboard import judges_in_words, leaderboard_in_words
from evaluation.stats.alt_test import AltTest
from evaluation.tables import copilot, numbers
from labeling.models import Phase
from scenarios.tasktypes.dimensions import Dimension

LEVELS = {
    "nominal": gettext_lazy("nominal"),
    "ordinal": gettext_lazy("ordinal"),
    "interval": gettext_lazy("interval"),
    "set": gettext_lazy("MASI distance"),
}


def paragraph(facts: Facts) -> str:
    of_people = (_collection, _participants, _training, _agreement, _exclusions, leaderboard_in_words)
    parts = (*of_people, _copilot, _models, judges_in_words, gold_in_words)
    sentences = [sentence for part in parts for sentence in part(facts)]
    return " ".join([*sentences, *(() if facts.scope.phase else facts.choice.in_words())])


def agreement_in_words(facts: Facts, level: str = "") -> str:
    """Returns the paragraph's sentences on alpha. They do not name filters, exclusions or suggestions.

    `level` replaces the level of measurement of the scales.
    """
    return " ".join(_agreement(facts, level))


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
            ngettext("%(units)s candidate from %(items)s", "%(units)s candidates from %(items)s", units)
            % counts
        )
    return counts["items"]


def _collection(facts: Facts) -> Iterator[str]:
    people, votes = len(facts.by_person), facts.counted
    if not people:
        is_filtered = facts.scope.phase or facts.scope.selection.copilot or facts.exclusions.reasons
        yield (
            _("No vote of a person matches this report’s filters.")
            if is_filtered
            else _("No person has voted yet.")
        )
        return
    if facts.scope.selection.copilot:
        yield (
            _("These figures cover only the votes in the co-pilot’s control group.")
            if facts.scope.selection.copilot == "control"
            else _("These figures cover only the votes made with the co-pilot’s suggestion visible.")
        )
    if phase := facts.scope.phase:
        yield _("These figures cover only the phase “%(name)s”.") % {"name": phase.name}
    elif len(phases := [one for one in facts.scope.phases if _is_pooled(facts, one)]) > 1:
        names = numbers.enumerated([_("“%(name)s”") % {"name": phase.name} for phase in phases])
        yield _("The study had the phases %(names)s, which are pooled in these figures.") % {"names": names}
    given = len(votes)
    counts = {"people": people, "votes": numbers.whole(given)}
    yield _("We collected %(votes)s from %(people)s on %(material)s.") % {
        "votes": ngettext("%(votes)s vote", "%(votes)s votes", given) % counts,
        "people": ngettext("%(people)d person", "%(people)d people", people) % counts,
        "material": _counted(facts, votes.unit_count, votes.item_count),
    }
    yield from dict.fromkeys(map(_kind_of_vote, facts.scenario.task.dimensions()))
    if facts.of_people("while_blind") == facts.of_people("votes"):
        yield _("Raters could not see each other’s votes.")
        if all(task.view_rules().turn_by_turn for task in (facts.task, *facts.earlier_tasks)):
            yield _("A message was shown only after the spans before it had been labeled.")
    if facts.task.has_candidates and not facts.of_people("imported"):
        yield _("The order of the candidates was randomised for each rater.")


def _participants(facts: Facts) -> Iterator[str]:
    yield from facts.participants.in_words


def _training(facts: Facts) -> Iterator[str]:
    yield from facts.training.in_words


def _exclusions(facts: Facts) -> Iterator[str]:
    yield from facts.exclusions.in_words()


def _kind_of_vote(dimension: Dimension) -> str:
    answers = [one for one in dimension.categories if not one.is_flag]
    if dimension.is_scale:
        ends = {"low": numbers.plain(answers[0].id), "high": numbers.plain(answers[-1].id)}
        return _("Scores were given on a scale from %(low)s to %(high)s.") % ends
    if dimension.picks_candidate:
        has_tie = len(answers) > 2
        return (
            _("Raters chose the better of two candidates, or a tie.")
            if has_tie
            else _("Raters chose the better of two candidates.")
        )
    if dimension.per_candidate:
        sentence = _("Raters sorted each item’s candidates into %(count)d ordered buckets.")
    elif dimension.level == "set":
        sentence = _("Raters chose all that applied from %(count)d labels.")
    else:
        sentence = _("Raters chose one of %(count)d labels.")
    return sentence % {"count": len(answers)}


def _agreement(facts: Facts, level: str = "") -> Iterator[str]:
    def level_of(one: Agreement) -> str:
        return level if level and one.dimension.is_scale else one.dimension.level

    agreements = list(facts.people.agreements.values())
    known = [one for one in agreements if one.alpha.value is not None]
    if not known:
        yield from [_("Inter-rater agreement could not be computed.")] * bool(facts.by_person)
        return
    bases = [_basis(facts, one, level_of(one)) for one in known]
    figure = _("%(alpha)s for %(dimension)s") if len(agreements) > 1 else "%(alpha)s"
    sentence = _(
        "On %(basis)s, each rated by %(people)s people, Krippendorff’s α (%(level)s; Krippendorff, 2011) "
        "was %(alpha)s."
    )
    for basis in dict.fromkeys(bases):
        parts = [
            figure
            % {"alpha": numbers.with_interval(one.alpha_at(level_of(one))), "dimension": one.dimension.name}
            for one, own in zip(known, bases, strict=True)
            if own == basis
        ]
        yield sentence % (basis._asdict() | {"alpha": numbers.enumerated(parts)})
    yield from counting_in_words(facts)
    if facts.scope.clustering and any(one.alpha.ci for one in known):
        sizes = [one.ratings.pairable.cluster_count for one in known if one.alpha.ci]
        sentence = _(
            "Confidence intervals were computed with a jackknife that leaves out one of %(clusters)s "
            "clusters at a time, because items of the same prompt or source text are not independent."
        )
        yield sentence % {"clusters": _range_of(min(sizes), max(sizes))}
    elif any(one.alpha.ci for one in known):
        yield (
            _(
                "Confidence intervals were computed with a jackknife that leaves out one conversation at a "
                "time, because the spans of a conversation are not independent."
            )
            if facts.task.has_spans
            else _("Confidence intervals were computed with a jackknife that leaves out one item at a time.")
        )
    if all(one.alpha_at(level_of(one)).has_zero_width for one in known):
        yield _("α is the same in every jackknife sample, so its interval could not be estimated.")


class _Basis(NamedTuple):
    basis: str
    people: str
    level: str


def _basis(facts: Facts, agreement: Agreement, level: str) -> _Basis:
    units, dimension = agreement.ratings.pairable, agreement.dimension
    counted = _counted(facts, units.unit_count, units.item_count, of_candidates=dimension.per_candidate)
    people = _range_of(int(units.votes.min()), int(units.votes.max()))
    return _Basis(counted, people, str(LEVELS[level]))


def _range_of(low: int, high: int) -> str:
    ends = {"low": numbers.whole(low), "high": numbers.whole(high)}
    return ends["low"] if low == high else _("%(low)s to %(high)s") % ends


def _copilot(facts: Facts) -> Iterator[str]:
    if not facts.assisted:
        return
    sentence = _("A language model’s suggestion was visible for %(share)s of the votes.")
    yield sentence % {"share": numbers.share(facts.assisted / facts.of_people("votes"))}
    found = anchoring_in(facts.scope)
    if found.control.votes:
        if facts.scope.selection.copilot:
            yield _("For comparison, we also used the votes in the control group.")
        yield copilot.verdict_in_words(found)
    if facts.control_alpha.value is not None:
        sentence = _("In the control group, where the suggestion was hidden, α was %(alpha)s.")
        yield sentence % {"alpha": numbers.with_interval(facts.control_alpha)}


def _models(facts: Facts) -> Iterator[str]:
    if not facts.by_model:
        return
    names = facts.paper_names
    collected = (
        _("We also collected votes from %(models)s. These votes are not included in the figures above.")
        if facts.by_person
        else _("We collected votes from %(models)s.")
    )
    yield collected % {"models": numbers.enumerated([names[model] for model in facts.by_model])}
    ran = [one for tests in facts.alt_tests.values() for one in tests.items() if not one[1].reason]
    if not ran:
        return
    untested = set(facts.by_model) - {model for model, _test in ran}

    def passed_by(passes: Callable[[AltTest], bool | None]) -> str:
        outcomes: dict[str, list[str]] = {}
        for key, tests in facts.alt_tests.items():
            if any(not test.reason for test in tests.values()):
                passing = numbers.enumerated([names[model] for model, test in tests.items() if passes(test)])
                dimension = facts.everyone.agreements[key].dimension
                outcomes.setdefault(passing or _("no model"), []).append(dimension.name)
        part = _("by %(models)s for %(dimensions)s") if len(facts.alt_tests) > 1 else _("by %(models)s")
        return "; ".join(
            part % {"models": models, "dimensions": numbers.enumerated(of)} for models, of in outcomes.items()
        )

    sentence = _(
        "The alternative annotator test (Calderon et al., 2025; ε = %(epsilon)s) was passed %(models)s."
    )
    yield sentence % {"epsilon": numbers.plain(facts.epsilon), "models": passed_by(lambda test: test.passed)}
    if any(test.over_clusters for _model, test in ran):
        sentence = _("With t-tests over clusters instead of single units, it was passed %(models)s.")
        yield sentence % {"models": passed_by(lambda test: (test.over_clusters or test).passed)}
    if facts.choice.covers_development:
        yield _("This test included the development sample, on which prompts were tuned.")
    if facts.scope.selection.copilot:
        yield _("This test used all votes that people made without a suggestion visible.")
    if untested:
        too_few = _("There were too few votes to test %(models)s.")
        yield too_few % {
            "models": numbers.enumerated([names[model] for model in facts.by_model if model in untested])
        }


def _is_pooled(facts: Facts, phase: Phase) -> bool:
    """People can have votes in the corpus, from an import or from before the draw."""
    return not phase.is_corpus or facts.scope.under(raters="human", phase=phase.pk).stored.exists()
