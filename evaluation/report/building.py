"""Puts the report's sections together."""

from collections.abc import Iterator
from dataclasses import replace

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from copilot.models import Arm
from evaluation.analysis.agreement import Agreement
from evaluation.analysis.alt_test import usual_epsilon, with_epsilon
from evaluation.analysis.by_dimension import DimensionCache
from evaluation.analysis.scope import Scope
from evaluation.analysis.thresholds import RELIABLE_FROM, TENTATIVE_FROM
from evaluation.participants.roster import Roster
from evaluation.report import design
from evaluation.report.caveats import caveats
from evaluation.report.facts import Facts
from evaluation.report.findings import findings_in
from evaluation.report.generation import generation
from evaluation.report.models import models_and_prompts
from evaluation.report.paragraph import paragraph
from evaluation.report.parts import Report, Section
from evaluation.report.phases import phases_and_versions
from evaluation.report.references import citation, references, software
from evaluation.selection import RATER_KINDS
from evaluation.tables import numbers, wording
from evaluation.tables.agreement import headlines
from evaluation.tables.parts import Exhibit
from evaluation.tables.topics import TOPICS, Inquiry
from scenarios.models import Scenario

MOST_WORKERS_LISTED = 10
# These tables have a row or a column for each rater, and cannot do without some of them.
BY_RATER = ("pairs", "distribution-by-rater")


def report_on(scenario: Scenario, inquiry: Inquiry, *, pseudonyms: bool) -> Report:
    # First, because it may exclude a worker who failed the checks and then closed the page.
    roster = Roster(scenario)
    inquiry = with_epsilon(inquiry, usual_epsilon(scenario))
    workers, cache = roster.rater_ids, DimensionCache(only_last=True)
    unlisted = workers if len(workers) > MOST_WORKERS_LISTED else set()
    scope = Scope(scenario, inquiry, pseudonyms=pseudonyms, cache=cache, unlisted=unlisted)
    # The findings load votes of their own, and are done with them before the scope loads and keeps its votes.
    findings = findings_in(scope, inquiry)
    facts, results = Facts(scope, inquiry.epsilon, roster), list(_results(scope, inquiry))
    if findings:
        results.append(replace(findings, exhibits=[*map(_with_sources, findings.exhibits)]))
    cited = {key for section in results for exhibit in section.exhibits for key in exhibit.cites}
    sections = [
        Section(_("Paragraph for a paper"), [paragraph(facts)]),
        Section(_("Caveats"), bullets=found) if (found := caveats(facts)) else None,
        design.design(facts),
        facts.participants.section(),
        generation(scenario),
        design.raters(facts),
        facts.training.section(),
        facts.exclusions.section(workers),
        design.codebook(facts),
        phases_and_versions(facts),
        design.segmentation(facts),
        facts.choice.section(),
        models_and_prompts(facts),
        Section(_("Method"), _method(scope)),
        *results,
        Section(_("References"), bullets=references(cited)),
        Section(_("Software"), [software()]),
    ]
    return Report(scenario.name, _subtitle(scope), [*filter(None, sections)])


def _subtitle(scope: Scope) -> str:
    inquiry = scope.selection
    parts = [
        _("Methods report, %(date)s") % {"date": date_format(timezone.localdate())},
        _("Raters in the tables: %(kinds)s") % {"kinds": RATER_KINDS[inquiry.raters]},
        inquiry.copilot and str(Arm(inquiry.copilot).label),
        inquiry.versions == "all" and _("Including earlier prompt versions"),
        capfirst(wording.phase_and_counting(scope)),
        scope.pseudonyms and _("People’s names replaced with pseudonyms"),
    ]
    return " · ".join(part for part in parts if part)


def _method(scope: Scope) -> list[str]:
    return [
        _(
            "The unit of analysis is a span, an item or, in a ranking, a candidate. Missing votes and flags "
            "are excluded. Agreement is computed on the units with at least two votes. Alpha follows "
            "Krippendorff (2011), and is computed with the package by Castro (2017) or, for large data "
            "sets, with an equivalent implementation."
        ),
        _(
            "Unless a table says otherwise, intervals are 95%% confidence intervals from a jackknife (Efron "
            "& Tibshirani, 1993) that leaves out each of the m clusters in turn. A cluster is the items of "
            "one prompt or source text, and an item without a cluster counts as one. The intervals use "
            "Student’s t distribution with m − 1 degrees of freedom, and are truncated to the measure’s "
            "range. With more than 2,000 clusters, they are divided into m = 2,000 groups, and one group is "
            "left out at a time."
        )
        % {}
        if scope.clustering
        else _(
            "Unless a table says otherwise, intervals are 95%% confidence intervals from a jackknife (Efron "
            "& Tibshirani, 1993) that leaves out each of the m items in turn. They use Student’s t "
            "distribution with m − 1 degrees of freedom, and are truncated to the measure’s range. With "
            "more than 2,000 items, the items are divided into m = 2,000 groups, and one group is left out "
            "at a time."
        )
        % {},
        _(
            "Krippendorff (2004) recommends an alpha of at least %(reliable)s for conclusions, and of at "
            "least %(tentative)s for tentative conclusions."
        )
        % {"reliable": numbers.decimal(RELIABLE_FROM), "tentative": numbers.decimal(TENTATIVE_FROM)},
    ]


def _results(scope: Scope, inquiry: Inquiry) -> Iterator[Section]:
    """Yields a section for each topic. A table without rows is left out, unless it states a finding."""
    agreements = list(scope.agreements.values())
    for key, topic in TOPICS.items():
        if key == "answers" and scope.task.pairing:
            continue  # It would count the first and the second of pairs that have no meaningful order.
        exhibits = [headlines(scope)] if key == "agreement" else []
        for number, agreement in enumerate(agreements if topic.applies(scope) else [], 1):
            found = [
                _with_sources(one)
                for one in topic.exhibits(scope, agreement, inquiry)
                if (one.rows or one.verdict) and not (scope.unlisted and one.key in BY_RATER)
            ]
            exhibits += (
                [_of_dimension(one, agreement, number) for one in found] if len(agreements) > 1 else found
            )
        if exhibits:
            ignores_a_filter = topic.own_votes and (inquiry.copilot or inquiry.raters != "human")
            paragraphs = [str(topic.own_votes)] if ignores_a_filter else []
            yield Section(str(topic.name), paragraphs, exhibits=_explained_once(exhibits))


def _with_sources(exhibit: Exhibit) -> Exhibit:
    note = _("Method: %(works)s.") % {"works": "; ".join(map(citation, exhibit.cites))}
    return replace(exhibit, notes=[*exhibit.notes, note]) if exhibit.cites else exhibit


def _of_dimension(exhibit: Exhibit, agreement: Agreement, number: int) -> Exhibit:
    return replace(
        exhibit, key=f"{exhibit.key}-{number}", title=f"{agreement.dimension.name}: {exhibit.title}"
    )


def _explained_once(exhibits: list[Exhibit]) -> list[Exhibit]:
    first = {one.reading: one for one in reversed(exhibits)}
    return [one if first[one.reading] is one else replace(one, reading="") for one in exhibits]
