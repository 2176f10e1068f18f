"""Chooses the model whose labels are corrected."""

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from copilot.models import Prompt
from evaluation.analysis.corpus.sample import Sample
from labeling.models import Rater
from scenarios.errors import InvalidInput


def models_with_votes(sample: Sample) -> list[Rater]:
    """Lists the models that have a vote in the corpus, with the superseded ones last."""
    scope = sample.scope
    in_corpus = Exists(sample.corpus.filter(pk=OuterRef("unit__item")))
    models = scope.under(raters="llm", versions="all").raters.values()
    voted = [one for one in models if scope.selection.votes_of([one.pk]).filter(in_corpus).exists()]
    return sorted(voted, key=lambda one: (one.is_superseded, one.name))


def model_named(sample: Sample, name: str, voted: list[Rater]) -> Rater:
    for model in sample.scope.under(raters="llm", versions="all").raters.values():
        if model.name == name:
            return model
    if sample.scope.scenario.raters.filter(name=name, kind=Rater.Kind.LLM).exists():
        message = _("The model “%(name)s” is excluded. Undo its exclusion, or include the excluded raters.")
        raise InvalidInput(message % {"name": name}, field="model")
    message = _("This study has no model named “%(name)s”.") % {"name": name}
    raise InvalidInput(f"{message} {_choices(voted)}" if voted else message, field="model")


def default_model(sample: Sample, voted: list[Rater], *, must_be_clear: bool) -> Rater | None:
    """Returns the model that was chosen together with the prompt, or else the only one."""
    current = [one for one in voted if not one.is_superseded]
    if sample.scope.selection.versions == "all":
        current = current or voted
    if len(current) < 2:
        return next(iter(current), None)
    if prompt := Prompt.objects.filter(scenario=sample.scope.scenario, is_chosen=True).first():
        version = prompt.versions.filter(name=prompt.chosen_model, is_current=True).first()
        if version and version.rater in current:
            return version.rater
    if must_be_clear:
        raise InvalidInput(" ".join([_("Several models have votes."), _choices(current)]), field="model")
    return None


def _choices(models: list[Rater]) -> str:
    return _("Name one of these as the model: %(names)s.") % {"names": ", ".join(one.name for one in models)}
