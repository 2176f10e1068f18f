"""Says in words what the estimates show, what the model was worth, and what a paper should report."""

from collections.abc import Sequence
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from copilot.models import Version
from evaluation.analysis.estimates import Difference, Estimates, Result
from evaluation.stats.figure import Figure, Reason
from evaluation.tables import numbers
from evaluation.tables.findings.subjects import Estimate, Findings, clear_among, most_biased, writer_for
from evaluation.tables.reasons import REASONS
from labeling.models import Rater

DIFFERENCES_IN_WORDS = 2
# Below this, the gain would be shown as 1.0.
LEAST_WORTH = 1.05


class Passage(NamedTuple):
    text: str
    # Keys of `evaluation.report.references`.
    cites: Sequence[str] = ()


class Worth(NamedTuple):
    # Empty if the model was worth nothing, or if its worth is not known.
    factor: str
    text: str


def on_the_model(findings: Findings, results: Sequence[Result]) -> str:
    if not any(one.best is one.corrected and one.best.ci for one in results):
        return ""
    if not (one := most_biased(results)):
        return _("The sample shows no clear bias in the model’s figures.")
    if (one.model or 0) > (one.best.value or 0):
        words = _(
            "The model overestimates “%(name)s”: it says %(model)s, but the corrected figure is %(figure)s."
        )
    else:
        words = _(
            "The model underestimates “%(name)s”: it says %(model)s, but the corrected figure is %(figure)s."
        )
    write = writer_for(one)
    return words % {"name": findings.name_of(one), "model": write(one.model), "figure": write(one.best.value)}


def on_differences(findings: Findings, differences: Sequence[Difference]) -> str:
    if not any(one.best.ci for one in differences):
        return ""
    if not (clear := clear_among(differences)):
        return _(
            "None of these differences is clear. The groups may be alike, or the sample too small to tell."
        )
    parts = []
    for one in clear[:DIFFERENCES_IN_WORDS]:
        value = one.best.value or 0
        high, low = (one.a, one.b) if value > 0 else (one.b, one.a)
        if one.label:
            words = _(
                "“%(name)s” is %(size)s percentage points more frequent in “%(high)s” than in “%(low)s”."
            )
        else:
            words = _("“%(name)s” is %(size)s higher in “%(high)s” than in “%(low)s”.")
        parts.append(
            words
            % {"name": findings.name_of(one), "size": writer_for(one)(abs(value)), "high": high, "low": low}
        )
    if more := len(clear[DIFFERENCES_IN_WORDS:]):
        words = ngettext("%(count)d more difference is clear.", "%(count)d more differences are clear.", more)
        parts.append(words % {"count": more})
    return " ".join(parts)


def worth_of(findings: Findings) -> Worth | None:
    """Says what the model was worth for the chosen label or scale, and for the others."""
    found, one = findings.found, findings.subject
    if not found.model or found.is_all_labelled:
        return None
    values = {"name": findings.name_of(one), "sample": numbers.whole(one.sample.items)}
    factor = ""
    if one.corrected and one.corrected.reason:
        words = _("This is not known until there is a corrected figure.")
        return Worth("", f"{words} {REASONS[one.corrected.reason]}")
    if one.is_provisional:
        return Worth("", str(REASONS[Reason.MODEL_UNFINISHED]))
    if one.worth is None:
        words = _(
            "For “%(name)s”, this is not known, because the people’s answers in the sample do not vary."
        )
    elif one.worth < LEAST_WORTH:
        words = _(
            "For “%(name)s”, the model was worth nothing: the people’s sample alone is at least as precise."
        )
    else:
        factor = numbers.decimal(one.worth, 1)
        values |= {"factor": factor, "equal": numbers.whole(one.worth * one.sample.items)}
        words = _(
            "With the model, the figure for “%(name)s” is as precise as %(factor)s times the sample. People "
            "alone would have had to label about %(equal)s items instead of %(sample)s."
        )
    text = words % values
    if found.by:
        text += " " + _("This is for the whole corpus, and not for the groups.")
    known = [other.worth for other in found.overall if other.worth is not None]
    if len(known) > 1 and max(known) < LEAST_WORTH:
        text += " " + _("It made none of the figures more precise.")
    elif len({numbers.decimal(worth, 1) for worth in known}) > 1:
        ends = {"low": numbers.decimal(min(known), 1), "high": numbers.decimal(max(known), 1)}
        text += (
            " "
            + _("Over all figures, the factor ranges from %(low)s to %(high)s, where 1 is no gain.") % ends
        )
    return Worth(factor, text)


def for_a_paper(findings: Findings) -> Passage:
    """Reports the chosen figure or difference. The text is empty if that has no interval."""
    one: Estimate = findings.difference or findings.subject
    if not one.best.ci:
        return Passage("")
    is_corrected = one.best is one.corrected
    parts = [_figure(findings, one, is_corrected), _sample(findings.found)]
    if people := findings.found.people:
        words = ngettext(
            "These labels come from %(count)d rater.", "These labels come from %(count)d raters.", people
        )
        parts.append(words % {"count": people})
    if people > 1:
        parts.append(
            _("We used a unit’s adjudicated answer if it had one, and otherwise the mean of its votes.")
        )
    if is_corrected:
        parts.append(_correction(findings.found))
    if findings.found.corpus.clusters < findings.found.corpus.items:
        parts.append(
            _("The variance comes from a jackknife over clusters of items (Efron & Tibshirani, 1993).")
        )
    else:
        parts.append(_("The variance comes from a jackknife over items (Efron & Tibshirani, 1993)."))
    if isinstance(one, Difference):
        if one.is_paired:
            parts.append(_("The interval is not adjusted for multiple comparisons."))
        else:
            parts.append(
                _("The interval follows Newcombe (1998), and is not adjusted for multiple comparisons.")
            )
    elif one.label:
        parts.append(_("The interval follows Wilson (1927)."))
    return Passage(" ".join(parts), cited_for(one))


def cited_for(one: Estimate) -> list[str]:
    """Returns the references for the figure's method and its interval."""
    interval = (
        ["newcombe"] * (not one.is_paired) if isinstance(one, Difference) else ["wilson"] * bool(one.label)
    )
    return ["angelopoulos"] * (one.best is one.corrected) + ["efron", *interval]


def _figure(findings: Findings, one: Estimate, is_corrected: bool) -> str:
    values = {"name": findings.name_of(one)}
    if isinstance(one, Result):
        if one.label:
            words = _("The estimated share of “%(name)s” is %(figure)s.")
        else:
            words = _("The estimated mean of “%(name)s” is %(figure)s.")
        return words % (values | {"figure": numbers.with_interval(one.best, writer_for(one))})
    for side, group in (("a", one.a), ("b", one.b)):
        result = findings.in_group(group)
        # Both groups are reported by the method of their difference, so that the three figures add up.
        figure: Figure = result.best if is_corrected else result.people
        values |= {
            side: group,
            f"in_{side}": writer_for(result)(figure.value),
            f"n_{side}": numbers.whole(result.sample.items),
        }
    if one.label:
        words = _(
            "By %(key)s, the estimated share of “%(name)s” is %(in_a)s in “%(a)s” (n = %(n_a)s items) and "
            "%(in_b)s in “%(b)s” (n = %(n_b)s), a difference of %(value)s percentage points (95%% interval "
            "%(interval)s)."
        )
    else:
        words = _(
            "By %(key)s, the estimated mean of “%(name)s” is %(in_a)s in “%(a)s” (n = %(n_a)s items) and "
            "%(in_b)s in “%(b)s” (n = %(n_b)s), a difference of %(value)s (95%% interval %(interval)s)."
        )
    write = writer_for(one)
    values |= {
        "key": findings.by,
        "value": write(one.best.value),
        "interval": numbers.interval(one.best, write),
    }
    return words % values


def _sample(found: Estimates) -> str:
    if found.is_all_labelled:
        words = _("People labelled all %(corpus)s items%(spans)s.")
    elif not found.test_phase:
        words = _(
            "People labelled %(sample)s of %(corpus)s items%(spans)s, which we treated as a random sample."
        )
    elif found.sample.items < found.drawn.items:
        words = _(
            "Of %(corpus)s items, %(drawn)s were drawn at random, and people labelled %(sample)s%(spans)s."
        )
    else:
        words = _("People labelled a random sample of %(sample)s from %(corpus)s items%(spans)s.")
    spans = ""
    if found.corpus.units != found.corpus.items:
        spans = _(" (%(sample)s of %(corpus)s spans)") % {
            "sample": numbers.whole(found.sample.units),
            "corpus": numbers.whole(found.corpus.units),
        }
    sizes = {"sample": found.sample, "corpus": found.corpus, "drawn": found.drawn}
    return words % ({name: numbers.whole(size.items) for name, size in sizes.items()} | {"spans": spans})


def _correction(found: Estimates) -> str:
    if found.units_without_model:
        words = _("The model “%(model)s” labelled all but %(missing)s of the %(units)s units.")
    else:
        words = _("The model “%(model)s” labelled the whole corpus.")
    values = {
        "model": found.model and provider_name_of(found.model),
        "missing": numbers.whole(found.units_without_model),
        "units": numbers.whole(found.corpus.units),
    }
    method = _(
        "We corrected its labels with the sample by prediction-powered inference (PPI++; Angelopoulos et "
        "al., 2023)."
    )
    return f"{words % values} {method}"


def provider_name_of(model: Rater) -> str:
    """Readers know a model by its provider's name for it. An imported model has only its own name."""
    spec = Version.objects.filter(rater=model).values_list("spec", flat=True).first()
    return (spec or {}).get("model") or model.name
