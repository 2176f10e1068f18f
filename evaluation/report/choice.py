"""Tells how the model and the prompt were chosen, how they scored, and how often the test sample was used.

It always covers the whole study, whatever the report's phase filter.
"""

from collections.abc import Iterator
from dataclasses import replace

from django.utils.functional import cached_property
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from copilot.held_out import uses_of_test_phase
from copilot.models import HeldOutUse, Version
from copilot.prompts.spec import Spec
from copilot.versions import chosen_prompt, of_the_chosen_prompt
from evaluation.analysis.scope import Scope
from evaluation.comparison.scoring import PromptComparison
from evaluation.comparison.steps import chosen_version
from evaluation.report.parts import Section, Verbatim, prose_table
from evaluation.report.samples import Samples
from evaluation.tables import numbers
from evaluation.tables.parts import Exhibit
from evaluation.tables.prompts import prompt_table, score_in_words
from labeling.models import Phase
from labeling.phases.samples import phase_for


def prompt_in_full(version: Version) -> str:
    spec = Spec(**version.spec)
    parts = {"instructions": spec.instructions, "codebook": spec.codebook, "examples": spec.written_examples}
    return "\n\n".join([spec.template, *(f"{{{key}}} =\n{text}" for key, text in parts.items() if text)])


def name_for_a_paper(version: Version) -> str:
    """Readers know a model by its provider's id. The other details tell it from the study's other runs."""
    model = version.spec.get("model") or version.name
    others = version.scenario.model_versions.filter(number__isnull=False) if version.scenario else []
    alike = [one for one in others if (one.spec.get("model") or one.name) == model]
    details = [version.name] * any(one.name != version.name for one in alike)
    if version.prompt and any(one.prompt_id != version.prompt_id for one in alike):
        details.append(_("prompt “%(prompt)s”") % {"prompt": version.prompt})
    if version.number != 1 or not version.is_current:
        details.append(f"v{version.number}")
    return f"{model} ({', '.join(details)})" if details else model


class Choice:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.scenario = scope, scope.scenario
        self.samples = Samples(self.scenario)
        self.applies = bool(self.samples.phases) or self.scenario.prompts.count() > 1
        self.version = chosen_version(self.scenario) if self.applies else None
        self.test_phase = phase_for(self.scenario, Phase.Purpose.TEST)

    def _compared_on(self, phase: Phase | None) -> PromptComparison:
        return PromptComparison(self.scope.under(phase=phase and phase.pk, versions="all"))

    @cached_property
    def on_test(self) -> PromptComparison | None:
        return self._compared_on(self.test_phase) if self.test_phase else None

    @cached_property
    def before_the_test(self) -> list[PromptComparison]:
        """The comparisons on the development phases or, in a study without samples, on everything."""
        phases = [one for one in self.samples.phases if one.purpose == Phase.Purpose.DEVELOPMENT]
        if phases or self.test_phase:
            return [*map(self._compared_on, phases)]
        return [self._compared_on(None)] if self.applies else []

    @cached_property
    def uses(self) -> list[HeldOutUse]:
        return uses_of_test_phase(self.scenario)

    def section(self) -> Section | None:
        if not self.applies:
            return None
        paragraphs = [
            [*self.samples.in_words(), *self.samples.caveats()],
            [*self._tried(), *self._chosen(), *self._settings()],
            [*self._test_scores(), *self._uses_in_words(), *self._warnings()],
            [*self._corpus()],
            [_("This section covers all phases.")] * bool(self.scope.phase),
        ]
        exhibits = [self.samples.table()] if self.samples.phases else []
        for comparison in filter(None, [*self.before_the_test, self.on_test]):
            exhibits += self._tables(comparison)
        if self.uses:
            lines = [(one.model, one.prompt, str(one.number or _("trial"))) for one in self.uses]
            columns = [_("Model"), _("Prompt"), _("Version")]
            exhibits.append(prose_table("test-uses", _("Uses of the test sample"), columns, lines))
        return Section(
            _("Samples, and the choice of model and prompt")
            if self.samples.phases
            else _("Choice of the prompt"),
            [" ".join(sentences) for sentences in paragraphs if sentences],
            exhibits=exhibits,
            verbatims=[Verbatim(_("The chosen prompt"), prompt_in_full(self.version))]
            if self.version
            else [],
        )

    def in_words(self) -> Iterator[str]:
        """Yields the sentences for a paper."""
        if self.samples.drawn:
            yield from self.samples.in_words()
            yield from self._tried()
            if self.version:
                yield from self._chosen()
            yield from self._test_scores()
            if self.uses:
                yield from self._uses_in_words()
            yield from self._warnings()
            yield from self._corpus()

    def caveats(self) -> Iterator[str]:
        yield from self.samples.caveats()
        yield from self._warnings()
        if self.covers_development:
            yield _(
                "Outside the test score and the findings, the models’ figures include the development "
                "sample. Prompts were tuned on it, so these figures may be optimistic."
            )

    @property
    def covers_development(self) -> bool:
        """Whether the report's filters include a development phase on which prompts were run."""
        return any(
            one.scope.phase and self.scope.phase in (None, one.scope.phase) and one.entries
            for one in self.before_the_test
        )

    def _tables(self, comparison: PromptComparison) -> Iterator[Exhibit]:
        for number, ranking in enumerate(comparison.rankings if comparison.entries else (), 1):
            table = prompt_table(comparison, ranking, self.version.pk if self.version else None)
            about = f"{ranking.dimension.name}: " if len(comparison.rankings) > 1 else ""
            key = f"prompts-{comparison.scope.selection.phase or 0}-{number}"
            yield replace(table, key=key, title=about + table.title)

    def _tried(self) -> Iterator[str]:
        tried = {one.key for part in self.before_the_test if part.scope.phase for one in part.entries}
        if tried:
            sentence = ngettext(
                "%(count)d combination of a model and a prompt version was tried in development.",
                "%(count)d combinations of a model and a prompt version were tried in development.",
                len(tried),
            )
            yield sentence % {"count": len(tried)}

    def _chosen(self) -> Iterator[str]:
        if self.version:
            sentence = _("We chose the model %(model)s with the prompt “%(prompt)s” (version %(number)d).")
            name, model = self.version.name, self.version.spec["model"]
            named = name if model in ("", name) else f"{model} ({name})"
            yield sentence % {"model": named, "prompt": self.version.prompt, "number": self.version.number}
        elif self.scenario.model_names:
            sentence = _(
                "No model has been chosen. The votes that count are those under the prompt “%(prompt)s”."
            )
            yield sentence % {"prompt": chosen_prompt(self.scenario)}

    def _settings(self) -> Iterator[str]:
        if self.version:
            examples = len(self.version.spec.get("examples") or ())
            yield _("Settled units in the prompt as examples: %(count)d.") % {"count": examples}
            yield from filter(None, [self.version.settings_in_words])

    def _test_scores(self) -> Iterator[str]:
        if self.on_test is None:
            return
        rankings = self.on_test.rankings
        for version in [self.version] if self.version else of_the_chosen_prompt(self.scenario):
            results = [
                (one, found) for one in rankings if (found := one.result_of(version.pk)) and found.units
            ]
            facts = {"name": name_for_a_paper(version)}
            for ranking, result in results:
                about = f"{ranking.dimension.name}: " if len(rankings) > 1 else ""
                score = about + score_in_words(ranking, result, with_f1=True)
                yield _("Test score of %(name)s against the people’s gold: %(score)s.") % {
                    **facts,
                    "score": score,
                }
                if left_out := ranking.unsettled + ranking.settled - result.units:
                    sentence = _("Left out as not settled or not reached by every run: %(count)s.")
                    yield sentence % {"count": numbers.whole(left_out)}
            if any(result.failed for _ranking, result in results):
                yield _("Units without a usable answer count as mistakes in this score.")
            if self.version and not results:
                yield _("%(name)s has no score on the test sample yet.") % facts

    def _uses_in_words(self) -> Iterator[str]:
        versions = [one for one in self.uses if not one.is_trial]
        if len(self.uses) == 1 and versions:
            yield _("The test sample was used once, by one version of one prompt.")
        elif self.uses:
            sentence = ngettext(
                "The test sample was used %(uses)d time (prompts: %(prompts)d, versions: %(versions)d, "
                "trials: %(trials)d).",
                "The test sample was used %(uses)d times (prompts: %(prompts)d, versions: %(versions)d, "
                "trials: %(trials)d).",
                len(self.uses),
            )
            yield sentence % {
                "uses": len(self.uses),
                "prompts": len({one.prompt for one in self.uses}),
                "versions": len(versions),
                "trials": len(self.uses) - len(versions),
            }
        elif self.test_phase:
            yield _("No prompt has been run on the test sample.")

    def _warnings(self) -> Iterator[str]:
        imported = [one for one in self.on_test.entries if one.version is None] if self.on_test else []
        if len(self.uses) + len(imported) > 1:
            yield _(
                "More than one model, prompt version or trial was run on the test sample, so the best score "
                "there is optimistic."
            )

    @cached_property
    def held_out_progress(self) -> tuple[int, int] | None:
        """The chosen version's answers on the test phase and the corpus, and their number of units."""
        if self.version is None or not phase_for(self.scenario, Phase.Purpose.CORPUS):
            return None
        items = self.scope.under(phase=None).items.filter(phase__purpose__in=Phase.HELD_OUT)
        total = items.count_units()
        return self.version.suggestions.filter(unit__item__in=items).count(), total

    def _corpus(self) -> Iterator[str]:
        for corpus in (one for one in self.samples.phases if one.purpose == Phase.Purpose.CORPUS):
            if self.version and (done := self.version.suggestions.filter(unit__item__phase=corpus).count()):
                sentence = _(
                    "The chosen model labelled %(done)s of the %(total)s units of the remaining corpus."
                )
                yield sentence % {"done": numbers.whole(done), "total": numbers.whole(corpus.unit_count)}
