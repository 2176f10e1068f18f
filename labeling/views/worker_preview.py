"""The pages of "Preview as a worker". They are a worker's own templates, and nothing here writes."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from labeling.consent.agreements import text_to_show
from labeling.consent.forms import AnswersForm
from labeling.consent.withdrawal import Losses
from labeling.crowd.completion import State, completion_for
from labeling.crowd.preview import items_of_a_worker, items_of_training, served
from labeling.crowd.steps import steps_of, workload_of
from labeling.models import Item, Phase, Trainee
from labeling.training.standing import TrainingStanding, training_phases
from labeling.views.rating import labeling_page
from scenarios.access import Access, authorise
from scenarios.errors import NotFound
from scenarios.grants import Can
from scenarios.pages import page, posted, read_only_page


@read_only_page
def start(request: HttpRequest, scenario_id: int) -> HttpResponse:
    scenario = authorise(request.user, scenario_id, Can.VIEW_RESULTS).scenario
    return redirect("labeling:worker-preview-step", scenario_id, next(iter(steps_of(scenario))))


@page
def show_step(request: HttpRequest, scenario_id: int, worker_step: str) -> HttpResponse:
    preview = _Preview(request, authorise(request.user, scenario_id, Can.VIEW_RESULTS), worker_step)
    pages: dict[str, Callable[[], HttpResponse]] = {
        "consent": preview.consent,
        "questions": preview.questions,
        "instructions": preview.instructions,
        "training": preview.training,
        "result": preview.result,
        "items": preview.items,
        "completion": lambda: preview.completion("completed"),
        "withdraw": preview.withdraw,
    }
    if worker_step not in pages:
        raise NotFound(_("The preview has no such step."))
    return pages[worker_step]()


class _Preview:
    """Renders one step. The address holds what a worker's steps would store."""

    def __init__(self, request: HttpRequest, access: Access, step: str) -> None:
        self.request, self.access, self.scenario, self.step = request, access, access.scenario, step
        self.trainings = [one for one in training_phases(self.scenario) if one.items.exists()]

    def consent(self) -> HttpResponse:
        if self.request.POST.get("agree") == "no":
            return self._left(has_declined=True)
        if self.request.method == "POST" or not self.scenario.consent:
            return redirect(self._url("questions"))
        return self._render("labeling/consent/consent.html", text=text_to_show(self.scenario))

    def questions(self) -> HttpResponse:
        form = AnswersForm(posted(self.request), self.scenario)
        if "skip" in self.request.POST or form.is_valid() or not self.scenario.questions:
            return redirect(self._url("instructions"))
        return self._render("labeling/consent/questions.html", form=form)

    def instructions(self) -> HttpResponse:
        return self._render(
            "labeling/crowd/instructions.html",
            workload=workload_of(self.scenario),
            standing=TrainingStanding(self.trainings[0], Trainee()) if self.trainings else None,
            onward=self._url("training"),
        )

    def training(self) -> HttpResponse:
        if (number := self._number("training")) >= len(self.trainings):
            return redirect(self._url("items"))
        phase, onward = (
            self.trainings[number],
            self._url("result", training=number, failed=self._number("failed")),
        )
        return self._labeling(items_of_training(phase), onward, phase)

    def result(self) -> HttpResponse:
        if (number := self._number("training")) >= len(self.trainings):
            return redirect(self._url("items"))
        attempt, scored = self._number("failed") + 1, self._number("scored")
        right = min(self._number("right"), scored)
        standing = TrainingStanding(self.trainings[number], Trainee(attempt=attempt), 1, 1, right, scored)
        if standing.state == "failed":
            return self.completion("screened_out", failed_training=standing)
        following = (
            {"training": number + 1} if standing.has_passed else {"training": number, "failed": attempt}
        )
        return self._render(
            "labeling/training/result.html",
            step="training",
            standing=standing,
            has_open=True,
            is_worker=True,
            onward=self._url("training", **following),
        )

    def items(self) -> HttpResponse:
        if items := items_of_a_worker(self.scenario):
            return self._labeling(items, self._url("completion"))
        return self.completion("working")

    def completion(self, state: State, **details: Any) -> HttpResponse:
        link = self.scenario.links.filter(crowd__isnull=False).order_by("ended_as", "-pk").first()
        step = "completion" if state == "completed" else ""
        reached = completion_for(link, state)
        return self._render("labeling/crowd/completion.html", step=step, completion=reached, **details)

    def withdraw(self) -> HttpResponse:
        if self.request.method == "POST":
            return self._left(has_declined=False)
        return self._render("labeling/consent/withdraw.html", losses=Losses(0, False, is_guest=True))

    def _left(self, *, has_declined: bool) -> HttpResponse:
        left = {"name": self.scenario.name, "is_guest": True, "has_declined": has_declined}
        return self._render("labeling/consent/left.html", left=left)

    def _labeling(self, items: list[Item], onward: str, training: Phase | None = None) -> HttpResponse:
        api = f"{reverse('api-scenario', args=[self.scenario.pk])}/preview"
        setup = {
            "item": items[0].pk,
            "api": api,
            "overview": reverse("labeling:worker-preview", args=[self.scenario.pk]),
            "votes": True,
            "worker": True,
            "training": training is not None,
            "preview": {"items": served(self.access, items, training), "onward": onward},
        }
        return labeling_page(self.request, self.scenario, setup, has_span_tools=False)

    def _render(self, template: str, **context: Any) -> HttpResponse:
        common = {"scenario": self.scenario, "step": self.step, "is_preview": True}
        return render(self.request, template, common | context)

    def _url(self, step: str, **query: int) -> str:
        return reverse("labeling:worker-preview-step", args=[self.scenario.pk, step], query=query)

    def _number(self, name: str) -> int:
        given = self.request.GET.get(name, "")
        return int(given) if given.isdecimal() and len(given) < 7 else 0
