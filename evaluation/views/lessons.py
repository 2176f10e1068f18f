"""The pages on which a manager chooses adjudicated items, and copies them into a training phase."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from evaluation.learning.lesson_warnings import warnings_on_originals, warnings_on_phase
from evaluation.learning.lessons import (
    Copied,
    Lesson,
    NewTraining,
    copy_to_training,
    digest_of_lessons,
    plan_lessons,
    usual_position,
)
from labeling.known_answers import in_words
from labeling.models import Item, Phase, Unit
from labeling.study import StudyItems
from labeling.views.data import chosen_items, excerpt_of_item
from labeling.voting.candidates import candidates_by_item
from scenarios import limits
from scenarios.access import Access, authorise
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.pages import page, posted, refusal_as_message, refusal_in
from scenarios.phase_shapes import unused_name
from scenarios.shapes import parse

ITEMS_PER_PAGE = 100
UNITS_SHOWN = 200
NEW, AT_THE_END = "new", "end"


class TargetForm(forms.Form):
    phase = forms.ChoiceField(error_messages={"required": gettext_lazy("Choose a training phase.")})
    name = forms.CharField(
        label=gettext_lazy("Name of the phase"), max_length=limits.NAME_CHARACTERS, required=False
    )
    # A phase's id, so that it still means the same place after another phase has been added.
    before = forms.ChoiceField(
        label=gettext_lazy("Place"),
        required=False,
        help_text=gettext_lazy(
            "It opens at once. Each rater has to pass it before they go on with later phases."
        ),
    )

    def __init__(self, data: Any, phases: Sequence[Phase]) -> None:
        self.phases, self.trainings = phases, [phase for phase in phases if phase.is_training]
        places = [(str(one.pk), _("Before “%(name)s”") % {"name": one.name}) for one in phases]
        places = places or [("", _("Before all other items"))]
        if not any(phase.is_corpus for phase in phases):
            places.append((AT_THE_END, _("At the end")))
        initial = {
            "phase": NEW,
            "name": unused_name(_("Lessons"), phases),  # type: ignore[arg-type]
            "before": places[usual_position(phases)][0],
        }
        super().__init__(data, initial=initial)
        self.fields["phase"].choices = [(str(one.pk), one.name) for one in self.trainings] + [(NEW, "")]  # type: ignore[attr-defined]
        self.fields["before"].choices = places  # type: ignore[attr-defined]

    def target(self) -> int | NewTraining:
        given = self.cleaned_data
        if given["phase"] != NEW:
            return int(given["phase"])
        positions = {str(one.pk): one.position for one in self.phases}
        position = positions.get(given["before"], limits.PHASES_PER_SCENARIO if given["before"] else 0)
        return parse(NewTraining, {"name": given["name"], "position": position})


@page
def lessons(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    if (items := chosen_items(request, access.scenario)) is not None:
        with refusal_as_message(request):
            return _preview_or_copy(request, access, items)
    elif "item" in (request.POST or request.GET):
        messages.warning(request, _("Nothing was copied, because one of the selected items is gone."))
    return _choose(request, access.scenario)


def _choose(request: HttpRequest, scenario: Scenario) -> HttpResponse:
    ruled = StudyItems([scenario]).items(scenario.items.filter(units__rulings__isnull=False))
    ruled = ruled.exclude(phase__purpose__in=Phase.HELD_OUT).annotate(ruled=Count("units", distinct=True))
    if phase := next((one for one in scenario.phases.all() if str(one.pk) == request.GET.get("phase")), None):
        ruled = ruled.filter(phase=phase)
    listed = ruled.select_related("phase").only("external_id", "label", "unit_count", "phase")
    shown = Paginator(listed.order_by("position"), ITEMS_PER_PAGE).get_page(request.GET.get("page"))
    of_page = Item.objects.filter(pk__in=[item.pk for item in shown])
    excerpts = dict(of_page.values_list("pk", excerpt_of_item()))
    context = {"scenario": scenario, "page": shown, "rows": [(item, excerpts.get(item.pk)) for item in shown]}
    return render(request, "evaluation/learning/choose_lessons.html", context)


def _preview_or_copy(request: HttpRequest, access: Access, items: QuerySet[Item]) -> HttpResponse:
    scenario = access.scenario
    form = TargetForm(posted(request), list(scenario.phases.all()))
    if form.is_valid():
        with refusal_in(form):
            copied = copy_to_training(access, items, form.target(), shown=request.POST.get("shown", ""))
            return _show_copies(request, scenario, copied)
    planned = plan_lessons(scenario, items)
    ready = [one for one in planned if not one.obstacle]
    context = {
        "scenario": scenario,
        "form": form,
        "ready": ready,
        "obstacles": [one.obstacle for one in planned if one.obstacle],
        "warnings": list(warnings_on_originals(scenario, ready)),
        "trainings": [(phase, list(warnings_on_phase(phase, items))) for phase in form.trainings],
        "shown": digest_of_lessons(ready),
        "units": sum(len(one.answers) for one in ready),
        "ruled": sum(one.ruled for one in ready),
        "explained": sum(one.explained for one in ready),
        "answers": _first_answers(scenario, ready),
    }
    return render(request, "evaluation/learning/lessons.html", context)


def _first_answers(scenario: Scenario, ready: Sequence[Lesson]) -> list[tuple[Unit, str, str]]:
    task, items = scenario.task, [one.item for one in ready]
    answers = {unit: answer for one in ready for unit, answer in one.answers.items()}
    units = Unit.objects.filter(item__in=items).select_related("item", "message")
    candidates = candidates_by_item(task, item__in=items)
    return [
        (unit, in_words(task, answer.value, candidates[unit.item_id]), answer.explanation)
        for unit in units.order_by("item__position", "message__index", "start")[:UNITS_SHOWN]
        if (answer := answers.get(unit.pk))
    ]


def _show_copies(request: HttpRequest, scenario: Scenario, copied: Copied) -> HttpResponse:
    words = ngettext(
        "%(count)d item was copied to the training phase “%(name)s”.",
        "%(count)d items were copied to the training phase “%(name)s”.",
        len(copied.lessons),
    )
    if not copied.lessons:
        words = _("The training phase “%(name)s” has a copy of each selected item.")
    messages.success(request, words % {"count": len(copied.lessons), "name": copied.phase})
    return redirect(
        f"{reverse('labeling:data', args=[scenario.pk])}?phase={copied.phase and copied.phase.pk}"
    )
