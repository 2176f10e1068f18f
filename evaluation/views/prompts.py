"""The pages that compare models and prompts. They are part of the Models tab."""

import time
from typing import Literal

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from copilot.prompts.named import choose
from copilot.runs.jobs import runs_with_work
from evaluation.comparison import steps
from evaluation.comparison.mistakes import mistakes_of, units_left_to_rate
from evaluation.comparison.scoring import PromptComparison, Ranking, with_default_phase
from evaluation.tables import wording
from evaluation.tables.prompts import confusions_table, prompt_table, score_in_words
from evaluation.tables.reasons import REASONS
from evaluation.views.base import Choice, PageQuery, Tab
from evaluation.views.figures import download_of, pause_after
from evaluation.views.units import PER_PAGE
from labeling.models import Phase
from scenarios.access import Access, authorise
from scenarios.grants import Can
from scenarios.pages import action, read_only_page, refusal_as_message
from scenarios.shapes import parse


class ComparisonPageQuery(PageQuery):
    versions: Literal["current", "all"] = "all"
    entry: int | None = None


class ComparisonTab(Tab):
    query: ComparisonPageQuery

    def __init__(self, request: HttpRequest, access: Access) -> None:
        query = with_default_phase(parse(ComparisonPageQuery, request.GET.dict()), access.scenario)
        super().__init__(request, access, "prompts", query)
        self.base = reverse("evaluation:prompt-comparison", args=[access.scenario.pk])
        self.comparison = PromptComparison(self.scope)
        self.ranking = self.comparison.ranking(self.dimension.id)

    @property
    def is_test(self) -> bool:
        return self.scope.phase is not None and self.scope.phase.purpose == Phase.Purpose.TEST

    @property
    def dimension_name(self) -> str:
        return self.dimension.name if len(self.dimensions) > 1 else ""

    def ranking_on(self, phase: Phase | None) -> Ranking:
        if phase == self.scope.phase:
            return self.ranking
        return PromptComparison(self.scope.under(phase=phase and phase.pk)).ranking(self.dimension.id)

    def filter_groups(self) -> dict[str, list[Choice]]:
        scenario = self.access.scenario
        # The corpus has no gold, and models are not run on a training.
        scored = scenario.phases.exclude(purpose__in=[Phase.Purpose.CORPUS, Phase.Purpose.TRAINING])
        phases: dict[int | None, str] = dict(scored.values_list("pk", "name"))
        if phases and not scenario.phases.filter(purpose__in=Phase.DRAWN).exists():
            phases = {None: _("All"), **phases}
        groups = {_("Phase"): self.choices("phase", phases)} if len(phases) > 1 else {}
        groups |= self.counting_groups()
        if self.query.versions == "current" or any(one.is_earlier for one in self.comparison.entries):
            groups[_("Prompt versions")] = self.choices(
                "versions", {"all": _("All"), "current": _("Current")}
            )
        return groups | ({_("Dimension"): choices} if (choices := self.dimension_choices()) else {})


@read_only_page
def comparison(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access, started = authorise(request.user, scenario_id, Can.VIEW_RESULTS), time.thread_time()
    # Read first, so that a run that ends during the computation causes another update.
    is_running = runs_with_work().filter(version__scenario=access.scenario).exists()
    tab = ComparisonTab(request, access)
    next_steps = steps.Steps(access, tab.ranking_on)
    chosen = next_steps.version.pk if next_steps.version else None
    table = prompt_table(tab.comparison, tab.ranking, chosen)
    if name := request.GET.get("download"):
        return download_of(name, [table])
    on_test = next_steps.test_ranking
    result = on_test.result_of(chosen) if on_test and chosen else None
    context = {
        "exhibit": table,
        "steps": next_steps,
        "test_score": on_test and result and result.units and score_in_words(on_test, result),
        "pause": is_running and (lambda: pause_after(started)),
    }
    return tab.render("prompt_comparison", context)


@read_only_page
def mistakes(request: HttpRequest, scenario_id: int) -> HttpResponse:
    tab = ComparisonTab(request, access := authorise(request.user, scenario_id, Can.VIEW_RESULTS))
    result = tab.ranking.result_of(tab.query.entry or 0)
    if result is None:
        messages.info(request, _("This model and prompt has no answers in this phase."))
        return redirect(tab.address_of(""))
    found = mistakes_of(tab.ranking, result, units_left_to_rate(access, tab.scope))
    confusions = found.confusions()
    table = confusions_table(confusions, result.entry.key)
    if name := request.GET.get("download"):
        return download_of(name, [table])
    only = next(
        (one for one in confusions if (one.gold.key, one.given.key) == (tab.query.x, tab.query.y)), None
    )
    page = Paginator((only or found).places.tolist(), PER_PAGE).get_page(request.GET.get("page"))
    version = result.entry.version
    context = {
        "result": result,
        "is_chosen": version and version == steps.chosen_version(access.scenario),
        "basis": ", ".join(filter(None, [wording.phase_and_counting(tab.scope), tab.dimension_name])),
        "score": score_in_words(tab.ranking, result),
        "why_not_scored": result.scores.score.reason and REASONS[result.scores.score.reason],
        "run_address": version and steps.run_form_address(version, tab.scope.phase),
        "exhibit": table,
        "only": only,
        "hides_units": found.hides_units,
        "page": page,
        "cases": found.cases(tab.scope, list(page)),
        "back": tab.address_of(""),
    }
    return tab.render("prompt_mistakes", context)


@action
def choose_pair(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    with refusal_as_message(request):
        choose(access, request.POST.get("prompt", ""), request.POST.get("model", ""))
    return _back_to_the_steps(scenario_id)


@action
def run_step(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    with refusal_as_message(request):
        steps.run_step(access, request.POST.get("phase", ""), request.POST.get("version", ""))
    return _back_to_the_steps(scenario_id)


def _back_to_the_steps(scenario_id: int) -> HttpResponse:
    return redirect(reverse("evaluation:prompt-comparison", args=[scenario_id]) + "#steps")
