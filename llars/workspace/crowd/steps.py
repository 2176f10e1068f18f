"""Finds out where a crowd study stands, and what to do next."""

from collections.abc import Iterator

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from copilot.generation.systems import generation_of
from evaluation.participants.roster import Roster
from evaluation.tables import numbers
from labeling.assignment.pool import has_free_places
from labeling.assignment.pool_state import PoolState
from labeling.checks.notices import why_no_checks
from labeling.models import Hold, Phase
from labeling.training.standing import training_phases
from llars.workspace.crowd.setting_aside import items_to_rate
from llars.workspace.plan.steps import Button, Pending, Step, opening, preparing_training
from llars.workspace.result_steps import result_steps
from llars.workspace.ticks import tick_button, ticked_steps
from scenarios.access import Access
from scenarios.models import JoinLink
from scenarios.status import why_voting_is_closed


def crowd_steps(
    request: HttpRequest, access: Access, roster: Roster, link: JoinLink, pool: PoolState | None
) -> list[Step]:
    """Exactly one step is `next`."""
    plan = _Plan(roster, link, pool, ticked_steps(request, access.scenario))
    compares_systems = access.scenario.task.has_candidates or generation_of(access.scenario)
    steps = [*plan.steps(), *(result_steps(request, access) if compares_systems else [plan.evaluation()])]
    for step in steps:
        step.state = "skipped" if step.is_left_out else "later" if step.pending else "done"
    next(step for step in steps if step.state == "later").state = "next"
    return steps


class _Plan:
    def __init__(
        self, roster: Roster, link: JoinLink, pool: PoolState | None, ticked: dict[str, int]
    ) -> None:
        self.roster, self.scenario = roster, roster.scenario
        self.link, self.pool, self.ticked = link, pool, ticked

    def url(self, route: str, fragment: str | None = None) -> str:
        return reverse(route, args=[self.scenario.pk], fragment=fragment)

    def tick(self, text: str, step: str) -> Button:
        return tick_button(self.scenario, text, step)

    def steps(self) -> Iterator[Step]:
        yield self._training()
        yield self._checks()
        yield self._consent()
        yield self._preview()
        participants = self.url("evaluation:participants")
        waiting = self._workers()
        yield Step(_("Workers"), participants, waiting, is_left_out=bool(waiting) and self._has_stopped())
        yield Step(_("Approve"), participants, self._approving(is_early=bool(waiting)))

    def evaluation(self) -> Step:
        results = self.url("evaluation:page")
        words = _("Read how far the workers agree. The methods report describes them.")
        button = Button(_("Show the evaluation"), results, needs_editor=False)
        return Step(_("Evaluation"), results, Pending(words, button))

    def _offer(self, key: str, name: str, words: str, button: Button) -> Step:
        """Returns a step that the study can do without."""
        pending = Pending(words, button, alternative=self.tick(_("Skip this step"), key))
        return Step(name, button.url, pending, is_left_out=key in self.ticked or bool(self.roster.entries))

    def _training(self) -> Step:
        name, settings = _("Training"), self.url("settings", "phases")
        if not (phases := training_phases(self.scenario)):
            words = _("Workers can practise on a few items with known answers, and must pass to go on.")
            url = settings if self.scenario.task.has_spans else self.url("workspace:crowd-training")
            return self._offer("training", name, words, Button(_("Add a training"), url))
        # A changed prompt takes back its items, also those of the training.
        if not (self.scenario.task.has_spans or phases[0].items.exists()):
            words = _("The training “%(name)s” has no items.") % {"name": phases[0].name}
            button = Button(_("Choose its items"), self.url("workspace:crowd-training"))
            return Step(name, settings, self._missing_items() or Pending(words, button))
        return Step(name, settings, next(filter(None, map(preparing_training, phases)), None))

    def _checks(self) -> Step:
        name, has_items = _("Checks"), self.scenario.items.checks().exists()
        if self.scenario.checks and has_items:
            return Step(name, self.url("settings", "checks"), None)
        words = why_no_checks(self.scenario, has_check_items=has_items) or _(
            "Items with known answers, mixed into each worker’s items, show who pays attention."
        )
        button = (
            Button(_("Choose checks"), self.url("labeling:data"))
            if self.scenario.checks
            else Button(_("Turn on checks"), self.url("settings", "checks"))
        )
        if not (has_items or self.scenario.task.has_spans):
            button = Button(_("Add checks"), self.url("workspace:crowd-checks"))
        return self._offer("checks", name, words, button)

    def _consent(self) -> Step:
        name, settings = _("Consent"), self.url("settings", "consent")
        if self.scenario.consent:
            return Step(name, settings, None)
        words = _("Workers can be asked for their consent first, and about themselves.")
        return self._offer("consent", name, words, Button(_("Add a consent text"), settings))

    def _preview(self) -> Step:
        name, url = _("Preview"), self.url("labeling:worker-preview")
        if "preview" in self.ticked:
            return Step(name, url, None)
        words = _("Go the whole way that a worker goes. Nothing is stored.")
        pending = Pending(words, self.tick(_("Preview as a worker"), "preview"))
        return Step(name, url, self._missing_items() or pending, is_left_out=bool(self.roster.entries))

    def _missing_items(self) -> Pending | None:
        if items_to_rate(self.scenario).exists():
            return None
        return Pending(_("There are no items yet."), Button(_("Import data"), self.url("labeling:data")))

    def _locked_phase(self) -> Phase | None:
        with_items = items_to_rate(self.scenario).values("phase")
        return self.scenario.phases.filter(state=Phase.State.LOCKED, pk__in=with_items).first()

    def _has_stopped(self) -> bool:
        """Whether the study has ended, although it could take more workers."""
        has_ended = "workers" in self.ticked or why_voting_is_closed(self.scenario) or not self.link.is_open
        return bool(has_ended and self.roster.counts["completed"])

    def _workers(self) -> Pending | None:
        if pending := self._missing_items():
            return pending
        working = [one for one in self.roster.entries if one.state == "working"]
        needed = None
        if self.pool:
            if not (self.pool.free or self.pool.held):
                return None
            if self.pool.free and (locked := self._locked_phase()) and not has_free_places(self.scenario):
                return opening(locked)
            # Those who are still at the consent or in training will take places too.
            holders = set(Hold.objects.filter(rater__scenario=self.scenario).values_list("rater", flat=True))
            coming = sum(one.rater is not None and one.rater.pk not in holders for one in working)
            needed = max(0, self.pool.raters_needed - coming)
        if closed := why_voting_is_closed(self.scenario):
            return Pending(str(closed), Button(_("Settings"), self.url("settings")))
        if needed != 0 and not self.link.is_open:
            words = _("The address takes no more workers, because its link has ended.")
            return Pending(words, Button(_("Create a new address"), self.url("workspace:crowd")))
        button = Button(_("Show the participants"), self.url("evaluation:participants"), needs_editor=False)
        stopping = (
            self.tick(_("Go on without waiting"), "workers") if self.roster.counts["completed"] else None
        )
        words = " ".join(self._waiting_in_words(needed, len(working)))
        return Pending(words, button, alternative=stopping)

    def _waiting_in_words(self, needed: int | None, working: int) -> Iterator[str]:
        if not self.roster.entries:
            yield _("Paste the address into Prolific, and publish the study there.")
        if needed:
            words = ngettext(
                "Waiting for %(count)s more worker.", "Waiting for %(count)s more workers.", needed
            )
            yield words % {"count": numbers.whole(needed)}
        elif needed is None:
            yield _("This scenario has no pool, so it takes any number of workers.")
        else:
            yield _("No more workers are needed, unless someone leaves or is screened out.")
        if working:
            words = ngettext("%(count)s worker is at work.", "%(count)s workers are at work.", working)
            yield words % {"count": numbers.whole(working)}

    def _approving(self, *, is_early: bool) -> Pending | None:
        count = self.roster.counts["completed"]
        # Workers who complete the study later have to be approved too.
        if self.ticked.get("approve") == count or not (count or is_early):
            return None
        words = ngettext(
            "%(count)s worker has completed the study. Paste their ID into Prolific to approve them.",
            "%(count)s workers have completed the study. Paste their IDs into Prolific to approve them.",
            count,
        )
        words %= {"count": numbers.whole(count)}
        if not is_early and (flagging := len(self.roster.mostly_flagging())):
            caution = ngettext(
                "%(count)d of them flagged most items instead of answering.",
                "%(count)d of them flagged most items instead of answering.",
                flagging,
            )
            words += " " + caution % {"count": flagging}
        return Pending(
            words,
            Button(_("Show the IDs to approve"), self.url("evaluation:participants")),
            alternative=self.tick(_("I have approved them"), "approve"),
        )
