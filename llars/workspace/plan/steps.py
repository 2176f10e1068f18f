"""Finds out where a study with samples stands in its plan, and what to do next."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from copilot.models import Job, Run, Suggestion
from copilot.provider.faults import Cause
from copilot.runs.jobs import open_jobs
from evaluation.adjudication.consensus import Settlement, Standing
from evaluation.analysis.scope import Scope
from evaluation.selection import Selection
from evaluation.tables import numbers
from labeling.models import Phase, Rater, Unit, Vote
from labeling.phases.own_work import units_left_to_label
from labeling.phases.samples import phase_for
from labeling.training.answers_needed import items_lacking_answers
from labeling.training.standing import standings_of
from llars.workspace.plan.groups import small_groups
from scenarios.access import Access

NAMES_SHOWN = 5


class Button(NamedTuple):
    text: str
    url: str
    # The fields of a POST request. Without them, the button is a link.
    fields: dict[str, str] | None = None
    needs_editor: bool = True


class Pending(NamedTuple):
    """What a step waits for, and the button that ends the wait."""

    words: str
    button: Button
    is_running: bool = False
    # Another way to go on.
    alternative: Button | None = None
    # The training that the manager has to prepare. The list of phases does not warn of it again.
    prepares: Phase | None = None


@dataclass
class Step:
    name: str
    url: str
    # None once the step is done.
    pending: Pending | None
    # A step that only prepares the choice of a model is skipped once the study is past that choice.
    is_optional: bool = False
    ends_choosing: bool = False
    # The study does without this step, as a crowd study can do without a training.
    is_left_out: bool = False
    state: str = field(init=False, default="later")


def steps_of(access: Access) -> list[Step]:
    """Returns no steps unless the scenario has a test sample and a corpus. Exactly one step is `next`."""
    test, corpus = (phase_for(access.scenario, one) for one in (Phase.Purpose.TEST, Phase.Purpose.CORPUS))
    if test is None or corpus is None:
        return []
    steps = list(_Plan(access, test, corpus).steps())
    is_past_choosing = any(step.ends_choosing and step.pending is None for step in steps)
    for step in steps:
        if step.pending is None:
            step.state = "done"
        elif step.is_optional and is_past_choosing:
            step.state = "skipped"
    next(step for step in steps if step.state == "later").state = "next"
    return steps


class _Plan:
    def __init__(self, access: Access, test: Phase, corpus: Phase) -> None:
        self.access, self.scenario, self.test, self.corpus = access, access.scenario, test, corpus
        self.chosen = self.scenario.prompts.filter(is_chosen=True).first()
        self.model = self.chosen.chosen_model if self.chosen else ""

    def url(self, route: str, fragment: str | None = None, **query: Any) -> str:
        given = {name: value for name, value in query.items() if value}
        return reverse(route, args=[self.scenario.pk], query=given, fragment=fragment)

    def steps(self) -> Iterator[Step]:
        yield Step(_("Draw the samples"), self.url("workspace:plan"), self._drawing())
        yield from self._steps_before_samples()
        if development := phase_for(self.scenario, Phase.Purpose.DEVELOPMENT):
            yield from self._steps_on(development)
        gold = self.url("evaluation:gold", phase=self.test.pk)
        yield Step(_("People label the test sample"), gold, self._labeling_the_test_sample())
        scores = self.url("evaluation:prompt-comparison", phase=self.test.pk)
        scoring = _("Score on the test sample")
        yield Step(scoring, scores, self._running(self.test, scoring), ends_choosing=True)
        rest = _("Label the corpus")
        pending = self._running(self.corpus, rest)
        pending = pending and pending._replace(alternative=_link(_("Show the test score"), scores))
        yield Step(rest, self.url("copilot:page"), pending)
        findings = self.url("evaluation:findings")
        words = _("Everything is labeled. The findings correct the model’s figures with the people’s labels.")
        yield Step(_("Findings"), findings, Pending(words, _link(_("Show the findings"), findings)))

    def _steps_before_samples(self) -> Iterator[Step]:
        phases = list(self.scenario.phases.all())
        samples_wait = all(one.is_locked for one in phases if one.is_drawn)
        for phase in takewhile(lambda one: not one.is_drawn, phases):
            if phase.is_training:
                raters = self.url("evaluation:raters")
                yield Step(phase.name, raters, self._training(phase), is_optional=True)
            # An open phase beside open samples is no step, because nothing waits for it.
            elif samples_wait or phase.is_closed:
                figures = self.url("evaluation:page", phase=phase.pk)
                yield Step(phase.name, figures, self._calibrating(phase), is_optional=True)

    def _training(self, phase: Phase) -> Pending | None:
        if pending := preparing_training(phase):
            return pending
        people = self.scenario.raters.counted().filter(kind=Rater.Kind.HUMAN)
        # Whoever joins later trains too, but the plan does not go back for them.
        in_samples = Vote.objects.done().filter(rater__in=people, unit__item__phase__purpose__in=Phase.DRAWN)
        if not phase.items.exists() or in_samples.exists():
            return None
        if not (raters := list(people.filter(is_assessor=True, user__isnull=False))):
            return self._inviting()
        standings = standings_of(self.scenario, raters, [phase])
        states = {one: standings[one.pk][0].state for one in raters}
        left = [one for one, state in states.items() if state == "open"]
        if not left and "passed" in states.values():
            return None
        names = _listed([one.name for one in left or raters])
        words = _("Waiting for %(names)s to pass the training.") % {"names": names}
        if any(one.user_id == self.access.user.pk for one in left):
            return Pending(words, _link(_("Start labeling"), self.url("labeling:overview")))
        return Pending(words, _link(_("Show the progress"), self.url("evaluation:raters")))

    def _calibrating(self, phase: Phase) -> Pending | None:
        if phase.is_closed:
            return None
        settlement = self._settlement_of(phase)
        if len(settlement.units) and _is_waiting(settlement):
            return self._waiting(phase, settlement)
        url = reverse("phase-state", args=[self.scenario.pk, phase.pk])
        closing = Button(_("Close the phase"), url, {"state": Phase.State.CLOSED})
        if pending := self._ruling(phase, settlement):
            return pending._replace(alternative=closing)
        words = _(
            "All raters have finished. Improve the codebook now, and merge labels that they could not tell "
            "apart. Then close the phase."
        )
        return Pending(words, Button(_("Open the codebook"), self.url("codebook")), False, closing)

    def _steps_on(self, development: Phase) -> Iterator[Step]:
        optional = partial(Step, is_optional=True)
        gold = self.url("evaluation:gold", phase=development.pk)
        yield optional(_("People label the development sample"), gold, self._labeling(development))
        yield optional(_("Compare prompts"), self.url("copilot:prompts"), self._comparing(development))
        table = self.url("evaluation:prompt-comparison", phase=development.pk)
        yield optional(_("Choose a prompt and a model"), table, self._choosing(table), ends_choosing=True)

    def _drawing(self) -> Pending | None:
        if self.test.items.exists():
            return None
        if self.scenario.items.exists():
            return Pending(
                _("The test sample has no items."), _link(_("Show the samples"), self.url("workspace:plan"))
            )
        words = _("The samples are drawn as soon as there are items. Import all of them at once.")
        return Pending(words, Button(_("Import data"), self.url("labeling:data")))

    def _settlement_of(self, phase: Phase) -> Settlement:
        return Settlement(Scope(self.scenario, Selection(phase=phase.pk)), only_items=phase.items.all())

    def _labeling(self, phase: Phase) -> Pending | None:
        settlement = self._settlement_of(phase)
        if not len(settlement.units) or _is_waiting(settlement):
            return self._waiting(phase, settlement)
        return self._ruling(phase, settlement)

    def _labeling_the_test_sample(self) -> Pending | None:
        """Warns of small groups while the raters are still there to label more."""
        pending = self._labeling(self.test)
        # Counting reads the corpus, so it waits until this step is near.
        is_near = self.model or not phase_for(self.scenario, Phase.Purpose.DEVELOPMENT)
        if not (pending and is_near and (small := small_groups(self.test, most=1))):
            return pending
        url = self.url("workspace:plan", "grow", size=small[0].size)
        growing = pending.alternative or Button(_("Enlarge the test sample"), url)
        return pending._replace(words=f"{pending.words} {small[0].words}", alternative=growing)

    def _ruling(self, phase: Phase, settlement: Settlement) -> Pending | None:
        counts = {id_: gold.counts() for id_, gold in settlement.by_dimension.items()}
        if not (open_ := {id_: one[Standing.OPEN] for id_, one in counts.items() if one[Standing.OPEN]}):
            return None
        count = sum(open_.values())
        words = ngettext(
            "All raters have finished. %(count)s case needs a ruling.",
            "All raters have finished. %(count)s cases need a ruling.",
            count,
        )
        url = self.url("evaluation:adjudicate", phase=phase.pk, which="open", dimension=next(iter(open_)))
        pending = Pending(words % {"count": numbers.whole(count)}, Button(_("Adjudicate"), url))
        if scale := next(
            (one for one in self.scenario.task.dimensions() if one.is_scale and one.id in open_), None
        ):
            gold = self.url("evaluation:gold", "scale-gold", phase=phase.pk, dimension=scale.id)
            return pending._replace(alternative=Button(_("Use the mean score instead"), gold))
        return pending

    def _waiting(self, phase: Phase, settlement: Settlement) -> Pending:
        awaited = [one for one in settlement.awaited if not one.is_skipped]
        if phase.is_locked or (phase.is_closed and not any(one.voted_units for one in awaited)):
            return opening(phase)
        text = _("Label the sample") if phase.is_drawn else _("Start labeling")
        own_work = _link(text, self.url("labeling:overview"))
        has_own_work = units_left_to_label(self.access, phase)
        if not awaited:
            inviting = self._inviting()
            if has_own_work:
                return Pending(_("Some units have no vote yet."), own_work, alternative=inviting.button)
            return inviting
        left = [
            ngettext("%(name)s (%(count)s unit)", "%(name)s (%(count)s units)", one.units)
            % {"name": one.rater.name, "count": numbers.whole(one.units)}
            for one in awaited[: NAMES_SHOWN + 1]
        ]
        words = _("Waiting for %(names)s.") % {"names": _listed(left)}
        gold = self.url("evaluation:gold", phase=phase.pk)
        button = own_work if has_own_work else _link(_("Show the progress"), gold)
        people = self.scenario.raters.counted().filter(kind=Rater.Kind.HUMAN)
        votes = Vote.objects.done().filter(rater__in=people, unit=OuterRef("pk"))
        if Unit.objects.filter(~Exists(votes), item__phase=phase).exists():
            return Pending(words, button)
        # Every unit has a vote, as after an import, so the study can go on.
        return Pending(words, button, alternative=Button(_("Go on without waiting"), gold))

    def _inviting(self) -> Pending:
        words = _("Some units have no rater yet. Invite raters, or wait until they accept.")
        return Pending(words, Button(_("Invite raters"), self.url("team")))

    def _comparing(self, phase: Phase) -> Pending | None:
        if pending := self._run_under_way(phase):
            return pending
        if pending := self._run_at_its_budget(phase):
            table = self.url("evaluation:prompt-comparison", phase=phase.pk)
            return pending._replace(alternative=_link(_("Show the comparison"), table))
        # A trial has no number, and the comparison leaves it out.
        versions = self.scenario.model_versions.exclude(number=None)
        if Suggestion.objects.filter(version__in=versions, unit__item__phase=phase).exists():
            return None
        words = _("Run one or more prompts on the development sample. You see the expected cost first.")
        button = Button(_("Run on the development sample"), self.url("copilot:new-run", phase=phase.pk))
        writing = Button(_("Write prompts first"), self.url("copilot:prompts"))
        return self._missing_model() or Pending(words, button, alternative=writing)

    def _choosing(self, comparison: str) -> Pending | None:
        if self.model:
            return None
        words = _(
            "Read what each prompt got wrong, improve it if you like, and choose the one to go on with."
        )
        return Pending(words, _link(_("Show the comparison"), comparison))

    def _running(self, phase: Phase, text: str) -> Pending | None:
        units = phase.items.count_units()
        left = units - self._answered_in(phase)
        if left <= 0 and self.test.items.exists():
            return None
        words = ngettext(
            "The model has yet to label %(count)s unit. You see the expected cost first.",
            "The model has yet to label %(count)s units. You see the expected cost first.",
            left,
        )
        prompt = self.chosen and self.chosen.name
        url = self.url("copilot:new-run", phase=phase.pk, prompt=prompt, model=self.model)
        pending = Pending(words % {"count": numbers.whole(left)}, Button(text, url))
        stopped = self._run_at_its_budget(phase, only_chosen=True)
        return self._run_under_way(phase) or self._missing_model() or stopped or pending

    def _answered_in(self, phase: Phase) -> int:
        """Counts the units that the chosen model has labeled or failed on, or else the furthest model."""
        raters = self.scenario.raters.counted().filter(kind=Rater.Kind.LLM, is_superseded=False)
        raters = raters.filter(version__name=self.model) if self.model else raters
        votes = Vote.objects.done().filter(rater__in=raters, unit__item__phase=phase)
        jobs = Job.objects.filter(version__rater__in=raters, has_failed=True, unit__item__phase=phase)
        failed = dict(jobs.values_list("version__rater").annotate(Count("pk")))
        voted = votes.values_list("rater").annotate(Count("pk"))
        return max((count + failed.get(rater, 0) for rater, count in voted), default=0)

    def _run_under_way(self, phase: Phase) -> Pending | None:
        versions = self.scenario.model_versions.exclude(number=None)
        if not open_jobs().filter(version__in=versions, unit__item__phase=phase).exists():
            return None
        words = _("A model is labeling “%(name)s”. The run continues if you close this page.")
        return Pending(words % {"name": phase.name}, _link(_("Show the run"), self.url("copilot:page")), True)

    def _run_at_its_budget(self, phase: Phase, *, only_chosen: bool = False) -> Pending | None:
        runs = Run.objects.filter(
            Exists(Job.objects.filter(run=OuterRef("pk"), has_failed=False)),
            phase=phase,
            state=Run.State.STOPPED,
            stop_cause=Cause.BUDGET,
            version__is_current=True,
        )
        if only_chosen:
            runs = runs.filter(version__rater__is_superseded=False)
            runs = runs.filter(version__name=self.model) if self.model else runs
        if (run := runs.exclude(group=None).last()) is None:
            return None
        url = self.url("copilot:new-run", group=run.group_id)
        words = _("The run stopped at its budget. Raise the budget to resume it.")
        return Pending(words, Button(_("Raise the budget"), url))

    def _missing_model(self) -> Pending | None:
        if self.scenario.llm_assessors:
            return None
        words = _("This scenario has no LLM assessor yet.")
        return Pending(words, Button(_("Add a model"), self.url("team", fragment="models")))


def opening(phase: Phase) -> Pending:
    url = reverse("phase-state", args=[phase.scenario_id, phase.pk])
    words = _("Raters cannot label “%(name)s” until it is open.") % {"name": phase.name}
    text = _("Open the sample") if phase.is_drawn else _("Open the phase")
    return Pending(words, Button(text, url, {"state": Phase.State.OPEN}))


def preparing_training(phase: Phase) -> Pending | None:
    """Returns what the manager must do before raters can train."""
    if item := items_lacking_answers(phase).values_list("pk", flat=True).first():
        words = _("Some items of “%(name)s” have no known answer.") % {"name": phase.name}
        url = reverse("labeling:known-answers", args=[phase.scenario_id], query={"item": item})
        return Pending(words, Button(_("Add the known answers"), url), prepares=phase)
    return opening(phase)._replace(prepares=phase) if phase.is_locked else None


def _is_waiting(settlement: Settlement) -> bool:
    return any(gold.counts()[Standing.WAITING] for gold in settlement.by_dimension.values())


def _listed(names: list[str]) -> str:
    return ", ".join(names[:NAMES_SHOWN] + ["…"] * (len(names) > NAMES_SHOWN))


def _link(text: str, url: str) -> Button:
    """Returns a button that viewers can use too."""
    return Button(text, url, needs_editor=False)
