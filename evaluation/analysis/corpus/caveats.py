"""Says when an estimate should not be trusted. Only the caveats that apply are listed."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from copilot.held_out import uses_of_test_phase
from copilot.models import Version
from copilot.prompts.examples import example_unit_ids
from evaluation.analysis.corpus.results import Caveat, Estimates
from evaluation.analysis.corpus.sample import Sample
from evaluation.analysis.thresholds import TENTATIVE_FROM, is_too_low
from evaluation.stats.corpus import FEWEST_ITEMS
from evaluation.stats.figure import Reason
from evaluation.tables import numbers
from evaluation.tables.numbers import whole
from labeling.phases.samples import late_items

FEW_ITEMS = 20


def caveats_on(found: Estimates, sample: Sample) -> list[Caveat]:
    return [
        *_on_the_draw(found, sample),
        *_on_the_sample(found, sample),
        *_on_rare_labels(found),
        *_on_the_groups(found),
        *_on_the_model(found),
        *_on_tuning(found, sample),
        *_on_agreement(found),
    ]


def _on_the_draw(found: Estimates, sample: Sample) -> Iterator[Caveat]:
    if found.is_all_labelled:
        text = _(
            "People labelled every item, so their figures are exact for these items. The intervals say what "
            "to expect of other items from the same source, if these are a random sample of it."
        )
        yield Caveat("all_labelled", text)
    elif not found.test_phase:
        text = _(
            "The sample was not drawn at random by LLARS: it is the items that people have labelled. If they "
            "differ from the other items, the figures are biased, and the intervals do not show it."
        )
        yield Caveat("not_random", text)
    if not found.test_phase:
        return
    if not sample.has_corpus_phase:
        text = _("The study has no corpus phase, so the figures cover only the items of the test phase.")
        yield Caveat("no_corpus", text)
    if late := late_items(sample.scope.scenario).count():
        text = _(
            "Items imported after the draw: %(count)s. The figures leave them out until their share of the "
            "test sample has been drawn."
        )
        yield Caveat("late_items", text % {"count": whole(late)})


def _on_the_sample(found: Estimates, sample: Sample) -> Iterator[Caveat]:
    if found.test_phase and found.sample.items < found.drawn.items:
        text = _(
            "The test sample is unfinished: people have completed %(done)s of its %(total)s items. If they "
            "skipped the difficult ones, the figures are biased."
        )
        yield Caveat(
            "unfinished", text % {"done": whole(found.sample.items), "total": whole(found.drawn.items)}
        )
    elif sample.stranded_units:
        text = _(
            "Labelled units that do not count, because their item or cluster is unfinished: %(count)s. An "
            "item counts when each of its units has a person’s decision."
        )
        yield Caveat("unfinished", text % {"count": whole(sample.stranded_units)})
    if found.sample.clusters < FEW_ITEMS:
        text = _("The sample is small, so the intervals are rough. Finished items: %(count)d.")
        if found.corpus.clusters < found.corpus.items:
            text = _("The sample is small, so the intervals are rough. Finished clusters: %(count)d.")
        text %= {"count": found.sample.clusters}
        yield Caveat("small_sample", text + _needed(found, found.sample.clusters))
    if sample.assisted_votes:
        text = _("Votes that do not count, because they were made with a suggestion visible: %(count)s.")
        yield Caveat("assisted_votes", text % {"count": whole(sample.assisted_votes)})


def _needed(found: Estimates, clusters: int) -> str:
    if not found.model or clusters >= FEWEST_ITEMS:
        return ""
    return " " + _("A corrected figure needs at least %(count)d.") % {"count": FEWEST_ITEMS}


def _on_rare_labels(found: Estimates) -> Iterator[Caveat]:
    # Wilson's interval copes with a rare label, unless its units come in bunches.
    if not FEW_ITEMS <= found.sample.clusters < found.sample.units:
        return
    rare = (one for one in found.overall if 0 < one.clusters_with_label < FEWEST_ITEMS)
    if names := [*dict.fromkeys(one.label.name for one in rare if one.label)]:
        text = _(
            "Labels that people gave in fewer than %(count)d sampled items, so that their intervals may be "
            "too narrow: %(labels)s."
        )
        yield Caveat("rare_label", text % {"count": FEWEST_ITEMS, "labels": ", ".join(names)})


def _on_the_groups(found: Estimates) -> Iterator[Caveat]:
    sizes = {one.group: one.sample.clusters for one in found.results if one.group is not None}
    if few := {name: size for name, size in sizes.items() if size < FEW_ITEMS}:
        text = _("Groups with few sampled items, whose intervals are rough: %(groups)s.")
        if found.corpus.clusters < found.corpus.items:
            text = _("Groups with few sampled clusters, whose intervals are rough: %(groups)s.")
        text %= {"groups": ", ".join(f"{name} ({size})" for name, size in few.items())}
        yield Caveat("small_group", text + _needed(found, min(few.values())))
    if found.units_without_group:
        text = _("Units without a value for “%(key)s”, which count only for the whole corpus: %(count)s.")
        yield Caveat("no_group", text % {"key": found.by, "count": whole(found.units_without_group)})


def _on_the_model(found: Estimates) -> Iterator[Caveat]:
    if not found.model:
        return
    counts = {"count": whole(found.units_without_model), "total": whole(found.corpus.units)}
    if any(one.corrected and one.corrected.reason == Reason.MODEL_UNFINISHED for one in found.overall):
        text = _(
            "The model has no label for %(count)s of %(total)s units, so there is no corrected figure yet. "
            "Let the model label the corpus."
        )
        yield Caveat("model_unfinished", text % counts)
    elif any(one.is_provisional for one in found.results):
        text = _(
            "The model has no label for %(count)s of %(total)s units, so the corrected figures are "
            "provisional: they can be biased, and are no more precise than the people’s. Let the model label "
            "the corpus before you report them."
        )
        yield Caveat("model_unfinished", text % counts)
    elif 0 < found.sample.units == found.sampled_units_without_model:
        text = _(
            "The model has no label in the sample, so its bias is unknown, and it adds nothing to the "
            "people’s figures. Let the model label the sample too."
        )
        yield Caveat("model_not_in_sample", text)
    elif found.units_without_model:
        text = _(
            "The model has no label for %(count)s of %(total)s units, because it failed, set a flag or has "
            "not reached them. They get the mean of its other labels. If many are missing, the corrected "
            "figures can be biased and their intervals too narrow."
        )
        yield Caveat("model_missing", text % counts)


def _on_tuning(found: Estimates, sample: Sample) -> Iterator[Caveat]:
    if not found.model:
        return
    scenario = sample.scope.scenario
    if (uses := len(uses_of_test_phase(scenario))) > 1:
        text = _(
            "The test sample was used %(count)d times, by different prompts, versions, models or trials. If "
            "the prompt was changed or chosen by those results, the model fits the sample better than the "
            "corpus. The corrected figures can then be biased and their intervals too narrow."
        )
        yield Caveat("tuned_on_test", text % {"count": uses})
    is_ours = Version.objects.filter(rater=found.model).exists()
    if is_ours and (examples := sample.count_among(example_unit_ids(scenario))):
        text = _(
            "Sampled units that are examples in a prompt or in the codebook: %(count)s. The model may have "
            "been given their answers, so the corrected figures can be biased and their intervals too narrow."
        )
        yield Caveat("examples_in_sample", text % {"count": whole(examples)})


def _on_agreement(found: Estimates) -> Iterator[Caveat]:
    names = {one.dimension.id: one.dimension.name for one in found.overall}
    texts = {
        "low_agreement": _(
            "The people’s agreement in the sample is low: alpha is below %(threshold)s. The figures estimate "
            "what these people would find, and other people might find something else."
        ),
        "uncertain_agreement": _(
            "The people’s agreement in the sample may be low: the interval of alpha reaches below "
            "%(threshold)s."
        ),
        "unknown_agreement": _(
            "No unit of the sample has votes from two people, so it is not known whether other people would "
            "label it the same way."
        ),
    }
    about: dict[str, list[str]] = {}
    for dimension, alpha in found.alphas.items():
        if alpha.value is not None and is_too_low(alpha.value):
            about.setdefault("low_agreement", []).append(names[dimension])
        elif alpha.ci and is_too_low(alpha.ci[0]):
            about.setdefault("uncertain_agreement", []).append(names[dimension])
        elif alpha.reason == Reason.NO_OVERLAP:
            about.setdefault("unknown_agreement", []).append(names[dimension])
    for code, dimensions in about.items():
        text = texts[code] % {"threshold": numbers.decimal(TENTATIVE_FROM)}
        yield Caveat(
            code, text if len(dimensions) == len(names) else f"{numbers.enumerated(dimensions)}: {text}"
        )
