"""The last steps of a study that compares systems: the leaderboard, a model as judge, and the report."""

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from copilot.runs.jobs import open_jobs
from llars.workspace.plan.steps import Button, Pending, Step
from llars.workspace.ticks import PAGES, tick_button, ticked_steps
from scenarios.access import Access
from scenarios.status import progress_of


def result_steps(request: HttpRequest, access: Access, caveat: str = "") -> list[Step]:
    """`caveat` is said together with the leaderboard."""
    plan = _Plan(access, ticked_steps(request, access.scenario))
    words = " ".join([_("See how the systems rank, and which differences are real."), caveat]).strip()
    board = plan.reading("leaderboard", _("Leaderboard"), words, _("Show the leaderboard"))
    report = plan.url("evaluation:export", "report-form")
    words = _("The methods report has a paragraph for your paper, the tables, and the prompts.")
    last = Step(
        _("Report"), report, Pending(words, Button(_("Create the report"), report, needs_editor=False))
    )
    return [board, plan.judge(), last]


class _Plan:
    def __init__(self, access: Access, ticked: dict[str, int]) -> None:
        self.access, self.scenario, self.ticked = access, access.scenario, ticked

    def url(self, route: str, fragment: str | None = None) -> str:
        return reverse(route, args=[self.scenario.pk], fragment=fragment)

    def reading(self, key: str, name: str, words: str, text: str) -> Step:
        """Returns a step that is done once its button has opened its page."""
        url = self.url(PAGES[key])
        button = tick_button(self.scenario, text, key)
        if not self.access.edits:
            button = Button(text, url, needs_editor=False)
        return Step(name, url, None if key in self.ticked else Pending(words, button))

    def judge(self) -> Step:
        name = _("Model as judge")
        if (pending := self._waiting_for_a_judge()) is None:
            words = _("See whether the model ranks the systems as people do, and what it favours.")
            return self.reading("judge", name, words, _("Compare it with the people"))
        pending = pending._replace(alternative=tick_button(self.scenario, _("Skip this step"), "no-judge"))
        return Step(name, pending.button.url, pending, is_left_out="no-judge" in self.ticked)

    def _waiting_for_a_judge(self) -> Pending | None:
        if not self.scenario.llm_assessors:
            words = _("Could a model have been the judge? Add one as an LLM assessor to find out.")
            return Pending(words, Button(_("Add a model"), self.url("team", "models")))
        if open_jobs().filter(version__scenario=self.scenario, unit__isnull=False).exists():
            words = _("A model is judging the answers. The run continues if you close this page.")
            return Pending(words, Button(_("Show the run"), self.url("copilot:page"), needs_editor=False))
        if progress_of([self.scenario])[self.scenario.pk].done_by_models:
            return None
        words = _("The model has not judged the answers yet. You see the expected cost first.")
        return Pending(words, Button(_("Start the LLM run"), self.url("copilot:start")))
