"""The page on which a manager releases a phase's rulings, and the one on which a rater reads them."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from evaluation.learning.entries import entries_of, passages_of
from evaluation.learning.own_answers import OwnAnswers
from evaluation.learning.release import preview_release
from labeling.phases.changes import phase_of
from labeling.phases.release import release_rulings
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.pages import page, read_only_page, refusal_as_message

PER_PAGE = 20
NOTES_PER_PAGE = 50


@page
def release(request: HttpRequest, scenario_id: int, phase_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    phase = phase_of(access.scenario, phase_id)
    if request.method == "POST":
        with refusal_as_message(request):
            phase = release_rulings(access, phase_id, is_released="release" in request.POST)
            words = (
                _("The rulings of “%(name)s” are released. Raters find them on their home page.")
                if phase.rulings_released
                else _("The rulings of “%(name)s” are no longer shown to raters.")
            )
            messages.success(request, words % {"name": phase.name})
        return redirect("workspace", scenario_id)
    preview = preview_release(phase)
    notes = Paginator(preview.notes, NOTES_PER_PAGE).get_page(request.GET.get("page"))
    context = {"scenario": access.scenario, "phase": phase, "preview": preview, "page": notes}
    return render(request, "evaluation/learning/release.html", context)


@read_only_page
def own_rulings(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access, chosen = authorise(request.user, scenario_id, Can.READ_QUEUE), request.GET.get("phase")
    answers = OwnAnswers(access)
    if phase := next((one for one in answers.released if str(one.pk) == chosen), None):
        answers = OwnAnswers(access, phase.pk)
    listed = Paginator(answers.compared, PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "scenario": access.scenario,
        "answers": answers,
        "phase": phase,
        "page": listed,
        "same": len(answers.compared) - answers.differences,
        "entries": [one | {"passages": passages_of(one)} for one in entries_of(answers, list(listed))],
    }
    return render(request, "evaluation/learning/own_rulings.html", context)
