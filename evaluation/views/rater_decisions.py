"""The buttons of the Raters page. Each can be pressed twice, or on a page that is out of date."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from evaluation.raters.exclusion_effect import effect_of_excluding
from evaluation.raters.standing import RaterStanding, standings_in
from evaluation.tables import numbers
from evaluation.views.raters import RatersTab
from labeling import exclusion
from labeling.assignment.planned import hand_over_unfinished
from labeling.assignment.pool_changes import overfull_places
from labeling.assignment.raters import rater_in
from labeling.checks import resume
from labeling.models import Rater
from labeling.training.attempts import grant_attempt, let_through
from labeling.views.handing_over import report_hand_over
from scenarios import limits
from scenarios.access import Access, authorise
from scenarios.errors import Conflict, InvalidInput
from scenarios.fields import PlainForm
from scenarios.grants import Can
from scenarios.pages import action, page, posted, refusal_as_message, refusal_in


def _back(request: HttpRequest, scenario_id: int) -> str:
    """Returns the address of the Raters page, with the filters and the page that the request came from."""
    return reverse("evaluation:raters", args=[scenario_id], query=request.GET)


@action
def decide(request: HttpRequest, scenario_id: int, rater_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    rater = rater_in(access.scenario, rater_id)
    standing, step = standings_in(access.scenario, [rater])[rater.pk], request.POST.get("step", "")
    with refusal_as_message(request):
        if step != "include" and request.POST.get("stamp", standing.stamp) != standing.stamp:
            cause = _(
                "Nothing was changed, because %(name)s has answered more since you opened the page. "
                "Check the new results."
            )
            raise Conflict(cause % {"name": rater.name})
        messages.success(request, _take(step, access, standing) % {"name": rater.name})
        if step in ("include", "resume"):
            _warn_of_overfull_items(request, access, rater)
    return redirect(_back(request, scenario_id))


def _warn_of_overfull_items(request: HttpRequest, access: Access, rater: Rater) -> None:
    if access.scenario.has_pool and (count := overfull_places(access.scenario, rater).count()):
        words = ngettext(
            "%(count)s of their items went to someone else meanwhile, and has more raters than planned.",
            "%(count)s of their items went to others meanwhile, and have more raters than planned.",
            count,
        )
        messages.warning(request, words % {"count": numbers.whole(count)})


def _take(step: str, access: Access, standing: RaterStanding) -> str:
    rater, training = standing.rater, standing.training
    match step:
        case "grant":
            grant_attempt(access, rater)
            return _("%(name)s may try the training again.")
        case "let-through":
            if not (training and training.is_let_through):
                let_through(access, rater, training.phase if training else None)
            return _("%(name)s may go on without passing the training.")
        case "resume":
            resume(access, rater)
            return _("%(name)s may go on rating.")
        case "include":
            exclusion.include(access, rater)
            return _("The votes of %(name)s count again.")
    raise InvalidInput(_("Nothing was changed. Use one of the buttons beside the rater."))


@action
def hand_over(request: HttpRequest, scenario_id: int) -> HttpResponse:
    report_hand_over(request, hand_over_unfinished(authorise(request.user, scenario_id, Can.EDIT)))
    return redirect(_back(request, scenario_id))


class ExclusionForm(PlainForm):
    reason = forms.CharField(
        label=gettext_lazy("Reason"),
        help_text=gettext_lazy("The report states the reason. Only managers see it here."),
        max_length=limits.NOTE_CHARACTERS,
        widget=forms.Textarea({"rows": 2}),
    )
    # The reason that the page showed, so that it does not overwrite another manager's unseen.
    known = forms.CharField(widget=forms.HiddenInput, required=False)


def _lines(text: str) -> list[str]:
    """A browser changes the line endings of what it sends."""
    return text.strip().splitlines()


@page
def exclude(request: HttpRequest, scenario_id: int, rater_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    rater = rater_in(access.scenario, rater_id)
    stored = rater.exclusion_reason
    form = ExclusionForm(posted(request), initial={"reason": stored, "known": stored})
    if form.is_valid():
        with refusal_in(form):
            if stored and _lines(stored) not in map(_lines, form.cleaned_data.values()):
                form.data = {**request.POST.dict(), "known": stored}
                cause = _("Meanwhile the reason “%(reason)s” was saved. Save again to replace it.")
                raise Conflict(cause % {"reason": stored})
            exclusion.exclude(access, rater, form.cleaned_data["reason"])
            done = _("%(name)s is excluded. Their votes are kept, and you can undo this here.")
            messages.success(request, done % {"name": rater.name})
            return redirect(_back(request, scenario_id))
    effect = effect_of_excluding(access.scenario, rater)
    context: dict[str, Any] = {
        "rater": rater,
        "form": form,
        "effect": effect,
        "alphas": [
            (one.dimension.name, [(numbers.decimal(f.value), f.ci and numbers.interval(f)) for f in one[1:]])
            for one in effect.alphas
            if effect.votes
        ],
        "back": _back(request, scenario_id),
    }
    return RatersTab(request, access).render("rater_exclusion", context)
