"""Puts the report's sections together."""

from collections.abc import Iterator
from dataclasses import replace

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from copilot.models import Arm
from evaluation.analysis.scope import Scope
from evaluation.exhibits.agreement import headlines
from evaluation.exhibits.topics import TOPICS, Inquiry
from evaluation.report import design
from evaluation.report.caveats import caveats
from evaluation.report.facts import Facts
from evaluation.report.models import models_and_prompts
from evaluation.report.paragraph import paragraph
from evaluation.report.parts import Report, Section
from evaluation.report.references import references, software
from scenarios.models import Scenario


def report_on(scenario: Scenario, inquiry: Inquiry, *, pseudonyms: bool) -> Report:
    scope = Scope(scenario, inquiry, pseudonyms=pseudonyms)
    facts, results = Facts(scope), list(_results(scope, inquiry))
    cited = {key for section in results for exhibit in section.exhibits for key in exhibit.cites}
    sections = [
        Section(_("For the paper"), [paragraph(facts, inquiry.epsilon)]),
        Section(_("Caveats"), bullets=found) if (found := caveats(facts)) else None,
        design.design(facts),
        design.raters(facts),
        design.codebook(facts),
        design.segmentation(facts),
        models_and_prompts(facts),
        Section(_("Method"), _method()),
        *results,
        Section(_("References"), bullets=references(cited)),
        Section(_("Software"), [software()]),
    ]
    return Report(scenario.name, _subtitle(inquiry, pseudonyms), [*filter(None, sections)])


def _subtitle(inquiry: Inquiry, pseudonyms: bool) -> str:
    kinds = {"all": _("People and models"), "human": _("People"), "llm": _("Models")}
    parts = [
        _("Methods report of %(date)s") % {"date": date_format(timezone.localdate())},
        _("Raters in the tables: %(kinds)s") % {"kinds": kinds[inquiry.raters]},
        inquiry.copilot and str(Arm(inquiry.copilot).label),
        inquiry.versions == "all" and _("With earlier prompt versions"),
        pseudonyms and _("People under pseudonyms"),
    ]
    return " · ".join(part for part in parts if part)


def _method() -> list[str]:
    return [
        _(
            "A unit is what gets one decision: a span, an item or, in a ranking, a candidate. A missing "
            "vote is missing and never a category, and so is a flag. Agreement uses the units with two "
            "votes or more. Alpha follows Krippendorff (2011), and is computed with the package of Castro "
            "(2017) or, for large tables, by equal sums."
        ),
        _(
            "Unless a table says otherwise, a 95% interval comes from a jackknife (Efron & Tibshirani, "
            "1993) that leaves out one item at a time, with Student’s t for one item fewer than there are, "
            "and is cut to the figure’s range. Past 2,000 items it leaves out 2,000 groups of items."
        ),
    ]


def _results(scope: Scope, inquiry: Inquiry) -> Iterator[Section]:
    """An exhibit that has nothing to show is left out, unless that is its finding."""
    agreements = list(scope.agreements.values())
    several = len(agreements) > 1
    for key, topic in TOPICS.items():
        exhibits = [headlines(scope)] if key == "agreement" else []
        for number, agreement in enumerate(agreements if topic.applies(scope) else [], 1):
            for one in topic.exhibits(scope, agreement, inquiry):
                named = replace(
                    one, key=f"{one.key}-{number}", title=f"{agreement.dimension.name}: {one.title}"
                )
                # How to read it is said at the first dimension.
                shown = replace(named, reading=one.reading if number == 1 else "") if several else one
                exhibits += [shown] if one.rows or one.verdict else []
        if exhibits:
            yield Section(str(topic.name), exhibits=exhibits)
