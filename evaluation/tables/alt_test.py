"""Tables of the alternative annotator test, which asks whether a model can replace a human rater."""

from django.utils.translation import gettext as _

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.alt_test import ADVISED_PEOPLE, alt_tests, everyone_in
from evaluation.analysis.judges.results import has_judges
from evaluation.analysis.scope import Scope
from evaluation.stats.alt_test import FEWEST_UNITS, AltTest
from evaluation.stats.figure import Reason
from evaluation.tables import numbers, reasons, wording
from evaluation.tables.parts import Cell, Exhibit, Mark, Row, cells


def alt_test_tables(scope: Scope, agreement: Agreement, epsilon: float) -> list[Exhibit]:
    """Builds the alt-test's tables: the result for each model, and the p-value for each person."""
    everyone = everyone_in(scope)
    tests = alt_tests(everyone, agreement.dimension.id, epsilon)
    best_first = sorted(tests, key=lambda model: -(tests[model].advantage_probability or 0))
    named = {everyone.names[model]: tests[model] for model in best_first}
    return [_outcomes(everyone, named, epsilon), *filter(None, [_by_person(everyone, named)])]


def verdict_in_words(tests: dict[str, AltTest], epsilon: float) -> str:
    if all(test.reason for test in tests.values()):
        return ""
    passing = [name for name, test in tests.items() if test.passed]
    sentence = (
        _("With ε = %(epsilon)s, the test is passed by %(models)s.")
        if passing
        else _("With ε = %(epsilon)s, no model passes the test.")
    )
    return sentence % {"epsilon": numbers.plain(epsilon), "models": ", ".join(passing)}


def _why_undecided(tests: dict[str, AltTest]) -> str:
    """Says what follows if no person has rated enough to be tested."""
    short = [test for test in tests.values() if test.reason == Reason.TOO_FEW_UNITS and test.units]
    if not short:
        return ""
    words = _(
        "The test cannot say whether a model could replace a person, neither for nor against. It needs "
        "%(needed)d units from one person, and nobody has more than %(most)d."
    )
    return words % {"needed": FEWEST_UNITS, "most": max(max(test.untested.values()) for test in short)}


def _what_remains(scope: Scope) -> str:
    if has_judges(scope):
        return _(
            "You can still report whether the model orders the systems as people do, and what it favours. "
            "See “Model as judge”. To get a result here, have several people rate at least 30 items each."
        )
    return _(
        "You can still report how far the model agrees with people. See “Agreement”. To get a result here, "
        "have several people rate at least 30 units each."
    )


def on_clusters(tests: dict[str, AltTest]) -> list[str]:
    """Returns the caveat for items that share clusters, with each model's outcome over them."""
    outcomes = [
        (
            _("%(model)s passes, with a winning rate of %(rate)s (clusters: %(clusters)s).")
            if found.passed
            else _("%(model)s does not pass, with a winning rate of %(rate)s (clusters: %(clusters)s).")
        )
        % {
            "model": name,
            "rate": numbers.short(found.winning_rate),
            "clusters": numbers.whole(found.clusters),
        }
        for name, test in tests.items()
        if (found := test.over_clusters)
    ]
    caveat = [str(reasons.CLUSTERS_AS_INDEPENDENT), _("With t-tests over clusters instead:")]
    return [" ".join([*caveat, *outcomes])] if outcomes else []


def _outcomes(scope: Scope, tests: dict[str, AltTest], epsilon: float) -> Exhibit:
    rows = [_outcome(name, test) for name, test in tests.items()]
    ran = [test for test in tests.values() if not test.reason]
    notes = []
    for reason in dict.fromkeys(test.reason for test in tests.values() if test.reason):
        names = [name for name, test in tests.items() if test.reason == reason]
        notes.append(f"{numbers.listed(names)}: {reasons.why_not_tested(reason)}")
    untested_units: dict[int, int] = {}
    for test in tests.values():
        untested_units |= {
            rater: max(units, untested_units.get(rater, 0))
            for rater, units in test.untested.items()
            if test.units
        }
    undecided = "" if ran else _why_undecided(tests)
    if undecided:
        notes.insert(0, _what_remains(scope))
    elif untested_units:
        named = [
            f"{scope.names[one]} ({units})"
            for one, units in untested_units.items()
            if one not in scope.unlisted
        ]
        workers = len(untested_units) - len(named)
        untested = numbers.listed([wording.workers(workers)] * bool(workers) + named)
        notes.append(
            _(
                "These people were not tested, because they share fewer than 30 usable units with the model "
                "and another person: %(people)s. Their votes are still used to test the others."
            )
            % {"people": untested}
        )
    notes += [str(reasons.FEW_PEOPLE)] * any(len(test.humans) < ADVISED_PEOPLE for test in ran)
    notes += [str(reasons.SPANS_AS_INDEPENDENT)] * bool(ran and scope.task.has_spans)
    notes += on_clusters(tests)
    return Exhibit(
        "stand-in",
        _("Can a model replace a human rater?"),
        _(
            "The alternative annotator test leaves out one person at a time. It tests whether the model "
            "agrees with the remaining people at least as well as that person does, allowing the model a "
            "margin ε because it is cheaper. The bar shows the winning rate: the share of tested people "
            "against whom the model wins this test. A model passes if its winning rate is at least 0.5. The "
            "advantage probability is the share of units on which the model does at least as well as the "
            "person left out, averaged over the people. It determines the order of the models."
        ),
        [
            _("Model"),
            _("Winning rate"),
            _("Advantage probability"),
            _("People tested"),
            _("Units"),
            _("Result"),
        ],
        rows,
        numbers.axis_for(rows, 0, 1, reference=0.5),
        verdict=undecided or verdict_in_words(tests, epsilon),
        notes=notes if tests else [str(reasons.NO_MODEL)],
        cites=["calderon", "benjamini"] if ran else [],
    )


def _outcome(name: str, test: AltTest) -> Row:
    result = Cell(_("passes"), tone="good") if test.passed else Cell(_("does not pass"), tone="poor")
    rate = test.winning_rate
    figures = (numbers.short(rate), numbers.decimal(test.advantage_probability))
    counts = (numbers.whole(len(test.humans)), numbers.whole(test.units))
    outcome = Cell(_("not tested")) if test.reason else result
    return Row(Cell(name), [*cells(*figures, *counts), outcome], [] if rate is None else [Mark(0, rate)])


def _by_person(scope: Scope, tests: dict[str, AltTest]) -> Exhibit | None:
    by_model = {name: {one.rater: one for one in test.humans} for name, test in tests.items() if test.humans}
    people = [rater for rater in scope.names if any(rater in tested for tested in by_model.values())]
    if not 0 < len(people) <= wording.MOST_RATERS:
        return None

    def cell(model: str, rater: int) -> Cell:
        if (one := by_model[model].get(rater)) is None:
            return Cell("")
        p = numbers.p_value(one.p_value)
        hint = _("Units: %(units)d") % {"units": one.units}
        return Cell(p + "*" * one.is_beaten, tone="good" if one.is_beaten else "shade-1", hint=hint)

    return Exhibit(
        "stand-in-by-person",
        _("Alt-test by person"),
        _(
            "Each cell shows the p-value of the one-sided t-test, before the correction for multiple "
            "testing. An asterisk marks the results that are significant after the correction."
        ),
        ["", *by_model],
        [Row(Cell(scope.names[rater]), [cell(model, rater) for model in by_model]) for rater in people],
        is_grid=True,
        notes=[
            _(
                "* The model wins against this person, with the false discovery rate across the people "
                "controlled at 0.05 (Benjamini-Yekutieli)."
            )
        ],
    )


# The released name.
stand_in = alt_test_tables
