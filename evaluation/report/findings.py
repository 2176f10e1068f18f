"""The report's section on what the corpus says."""

from typing import Literal

from django.utils.translation import gettext as _

from evaluation.analysis.estimates import Estimates, estimates_of
from evaluation.analysis.scope import Scope
from evaluation.report.exclusions import findings_compared
from evaluation.report.parts import Section
from evaluation.tables.findings import sentences
from evaluation.tables.findings.charts import charts_of
from evaluation.tables.findings.subjects import Findings
from evaluation.tables.parts import Exhibit
from evaluation.tables.topics import Inquiry
from labeling.models import Phase, Unit, Vote
from labeling.phases.samples import phase_for


def findings_in(scope: Scope, inquiry: Inquiry) -> Section | None:
    """Returns None if the study has no sample, and the reader has asked for no findings."""
    has_test_phase = bool(phase_for(scope.scenario, Phase.Purpose.TEST))
    is_asked_for = bool(inquiry.sample or inquiry.by or inquiry.model)
    # Which answer is the first of a pair that LLARS has made says nothing. The leaderboard has the findings.
    if not (has_test_phase or is_asked_for or (not scope.task.pairing and _may_be_all_labelled(scope))):
        return None
    sample = inquiry.sample if has_test_phase else "voted"
    found = estimates_of(scope, model=inquiry.model, by=inquiry.by, sample=sample, model_is_optional=True)
    if not (has_test_phase or inquiry.sample or found.is_all_labelled):
        words = _(
            "There are no findings, because the study has no test sample. If the items that people labelled "
            "are a random sample, say so on the Findings page, or ask for the report with sample=voted."
        )
        return Section(_("Findings"), [words]) if is_asked_for else None
    if not found.sample.items:
        return Section(
            _("Findings"),
            [_("There are no findings yet, because people have not finished any item of the sample.")],
        )
    findings = Findings(found, inquiry.about, inquiry.pair)
    passage, worth = sentences.for_a_paper(findings), sentences.worth_of(findings)
    # Where people labelled everything, the report's own caveats already speak of their agreement.
    said = ("all_labelled", "_agreement") if found.is_all_labelled else ()
    caveats = [one.text for one in found.caveats if not one.code.endswith(said)]
    paragraphs = [
        passage.text,
        found.people > 1
        and _("Figures that are computed from the gold set can differ, because it has one answer per unit."),
        worth and worth.text,
        found.models
        and not (found.model or found.is_all_labelled)
        and _("These figures use the people’s labels alone, because no model was chosen to be corrected."),
        (inquiry.phase or inquiry.copilot or inquiry.raters != "human")
        and _("The rater, phase and co-pilot filters do not apply to the findings."),
        caveats and _("Before you rely on these figures:"),
    ]
    exhibits = [one for some in charts_of(findings, scope).values() for one in some]
    if scope.scenario.raters.filter(is_excluded=True).exists():
        exhibits.append(_with_and_without(found, scope, sample))
    return Section(_("Findings"), [one for one in paragraphs if one], caveats, exhibits)


def _with_and_without(found: Estimates, scope: Scope, sample: Literal["voted"] | None) -> Exhibit:
    has_them = scope.selection.with_excluded
    other = estimates_of(
        scope.under(excluded="exclude" if has_them else "include"),
        model=found.model.name if found.model and not found.model.is_excluded else None,
        sample=sample,
        model_is_optional=True,
    )
    return findings_compared(other, found) if has_them else findings_compared(found, other)


def _may_be_all_labelled(scope: Scope) -> bool:
    """Says whether every unit may have a vote or a ruling, without loading the votes."""
    units = Unit.objects.filter(item__in=scope.under(phase=None).items)
    # As a subquery for each unit, this would look up every rater on every unit.
    voted = Vote.objects.filter(rater__in=list(scope.people.raters)).values("unit")
    return units.exists() and not units.filter(rulings=None).exclude(pk__in=voted).exists()
