"""Finds out where a study that generates its items stands, and what to do next."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from copilot.generation.status import GenerationStatus, status_of_generation
from copilot.generation.systems import generation_of
from copilot.runs.status import RunState
from evaluation.tables import numbers
from labeling.models import Phase
from llars.workspace.plan.steps import Button, Pending, Step
from llars.workspace.result_steps import result_steps
from scenarios import team
from scenarios.access import Access
from scenarios.hooks import Progress
from scenarios.status import progress_of, why_voting_is_closed


def generation_steps(
    request: HttpRequest, access: Access, crowd: list[Step], *, has_own_work: bool
) -> dict[str, Any] | None:
    """Returns None unless the study generates. A crowd's steps take the place of rating."""
    if not generation_of(access.scenario):
        return None
    plan = _Plan(access)
    if plan.status.items and not plan.status.cases:
        return None  # Its items were imported.
    first = Step(pgettext("step of a plan", "Generate"), plan.url("copilot:generation"), plan.generating())
    results = result_steps(request, access, plan.failures() if plan.status.failed else "")
    rating = crowd[: -len(results)] or [
        Step(pgettext("step of a plan", "Rate"), plan.url("team"), plan.rating(has_own_work=has_own_work))
    ]
    steps = [first, *rating, *results]
    for step in steps:
        step.state = "skipped" if step.is_left_out else "later" if step.pending else "done"
    (next_step := next(step for step in steps if step.state == "later")).state = "next"
    return {"steps": steps, "next_step": next_step, "is_generated": first.pending is None}


class _Plan:
    def __init__(self, access: Access) -> None:
        self.access, self.scenario = access, access.scenario
        self.status: GenerationStatus = status_of_generation(self.scenario)
        self.leaderboard = Button(
            _("Show the leaderboard"), self.url("evaluation:sources"), needs_editor=False
        )

    def url(self, route: str, fragment: str | None = None) -> str:
        return reverse(route, args=[self.scenario.pk], fragment=fragment)

    def button(self, text: str, fragment: str | None = None, *, needs_editor: bool = True) -> Button:
        return Button(text, self.url("copilot:generation", fragment), needs_editor=needs_editor)

    def failures(self) -> str:
        words = ngettext(
            "%(count)s call failed, so its answer is missing.",
            "%(count)s calls failed, so their answers are missing.",
            self.status.failed,
        )
        return words % {"count": numbers.whole(self.status.failed)}

    def generating(self) -> Pending | None:
        status = self.status
        if not status.cases:
            return Pending(_("Upload the cases that the models are to answer."), self.button(_("Add cases")))
        if not status.parts:
            words = _("Write a prompt and choose a model first.")
            return Pending(words, self.button(_("Choose prompts and models"), "set-up"))
        counts = {"done": numbers.whole(status.done), "total": numbers.whole(status.total)}
        so_far = _("Answers so far: %(done)s of %(total)s.") % counts
        if status.state == RunState.RUNNING:
            return Pending(so_far, self.button(_("Show the progress"), needs_editor=False), is_running=True)
        if status.state == RunState.IDLE:
            words = _("Try one case, and then generate the answers. You see the expected cost first.")
            return Pending(words, self.button(_("Generate answers")))
        if status.state == RunState.STOPPED:
            text = _("Raise the budget") if status.is_at_its_budget else _("Go on generating")
            return Pending(f"{so_far} {status.message}", self.button(text, "run"))
        if status.items:
            return None
        words = self.failures() if status.failed else _("There are no items yet.")
        return Pending(words, self.button(_("Show the causes"), "run", needs_editor=False))

    def rating(self, *, has_own_work: bool) -> Pending | None:
        overall = progress_of([self.scenario])[self.scenario.pk]
        if overall.done and (overall.is_complete or why_voting_is_closed(self.scenario)):
            return None
        pending = self._waiting(overall, has_own_work=has_own_work)
        if self.status.failed:
            retry = self.button(_("Retry failed calls"), "failures")
            return Pending(f"{pending.words} {self.failures()}", pending.button, alternative=retry)
        return pending

    def _waiting(self, overall: Progress, *, has_own_work: bool) -> Pending:
        if closed := why_voting_is_closed(self.scenario):
            return Pending(closed, Button(_("Settings"), self.url("settings")))
        inviting = Button(_("Invite raters"), self.url("team"))
        board = (
            self.leaderboard._replace(text=_("Show the leaderboard so far"))
            if overall.done_by_people
            else None
        )
        counts = {"done": numbers.whole(overall.done), "total": numbers.whole(overall.total)}
        so_far = _("Votes so far: %(done)s of %(total)s.") % counts
        if has_own_work:
            rating = Button(_("Rate the answers"), self.url("labeling:overview"), needs_editor=False)
            return Pending(so_far, rating, alternative=board or inviting)
        if not overall.raters:
            if team.invited_assessors(self.scenario):
                return Pending(_("The raters have not accepted their invitations yet."), self._team())
            other = (
                Button(_("Let a crowd rate it"), self.url("workspace:crowd"))
                if self.scenario.has_pool
                else Button(_("Rate them yourself"), self.url("rate-too"), {"next": ""})
            )
            return Pending(
                _("The answers are ready, and nobody rates them yet."), inviting, alternative=other
            )
        if overall.lacks_raters:
            words = _("All raters have finished their items, but some items have too few raters.")
            return Pending(
                words, Button(_("Reassign the items or invite raters"), self.url("team")), alternative=board
            )
        if overall.done_by_people < overall.total_of_people:
            return Pending(so_far, self._team(), alternative=board)
        if locked := self.scenario.phases.filter(state=Phase.State.LOCKED).first():
            url = reverse("phase-state", args=[self.scenario.pk, locked.pk])
            words = _("Raters cannot label “%(name)s” until it is open.") % {"name": locked.name}
            return Pending(
                words, Button(_("Open the phase"), url, {"state": Phase.State.OPEN}), alternative=board
            )
        if overall.done_by_models < overall.total_of_models:
            judging = Button(_("Show the models’ runs"), self.url("copilot:page"), needs_editor=False)
            return Pending(so_far, judging, alternative=board or inviting)
        return Pending(so_far, self._team(), alternative=board)

    def _team(self) -> Button:
        return Button(_("Show the raters"), self.url("team"), needs_editor=False)
