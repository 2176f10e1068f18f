"""Raters and their votes in the admin."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import floatformat
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from labeling.checks.results import checks_of
from labeling.exclusion import exclude, include
from labeling.models import Rater, RaterAnswers, Vote
from labeling.voting.candidates import candidates_by_item
from scenarios.admin_base import ManagedScenarioFilter, ScopedAdmin, access_for
from scenarios.errors import InvalidInput
from scenarios.grants import Can


@admin.register(Rater)
class RaterAdmin(ScopedAdmin):
    """Any rater can be excluded, and one without an account renamed. Votes are never deleted here."""

    right_to_change = Can.EDIT
    list_display = ["name", "scenario", "kind", "is_assessor", "is_excluded", "vote_count"]
    list_select_related = ["scenario"]
    list_filter = [("scenario", ManagedScenarioFilter), "kind", "is_assessor", "is_excluded"]
    search_fields = ["name"]
    ordering = ["-scenario_id", "name"]
    fields = ["scenario", "name", "kind", "is_assessor", "is_excluded", "exclusion_reason"]
    readonly_fields = ["scenario", "kind", "is_assessor", "training", "check_results", "about"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        """Adds only what the study has."""
        shown = [name for name in ("training", "check_results", "about") if obj and getattr(self, name)(obj)]
        return [*super().get_fields(request, obj), *shown]

    @admin.display(description=pgettext_lazy("purpose", "Training"))
    def training(self, rater: Rater) -> str:
        words = _("%(phase)s: attempt %(attempt)d, last score %(score)s")
        return "\n".join(
            words
            % {"phase": one.phase.name, "attempt": one.attempt, "score": floatformat(one.score, 2) or "–"}
            for one in rater.trainings.select_related("phase")
        )

    @admin.display(description=_("Checks"))
    def check_results(self, rater: Rater) -> str:
        found = checks_of(self.scenario_of(rater), [rater])[rater.pk]
        return _("%(passed)d passed, %(failed)d failed") % vars(found) if found.passed + found.failed else ""

    @admin.display(description=_("Answers to the questions"))
    def about(self, rater: Rater) -> str:
        stored = RaterAnswers.objects.filter(rater=rater).values_list("values", flat=True).first() or {}
        return "\n".join(f"{question}: {answer}" for question, answer in stored.items())

    def get_queryset(self, request: HttpRequest) -> QuerySet[Rater]:
        return (
            super().get_queryset(request).annotate(vote_count=Count("votes", filter=Q(votes__is_done=True)))
        )

    @admin.display(description=_("Votes"), ordering="vote_count")
    def vote_count(self, rater: Any) -> int:
        return rater.vote_count

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*super().get_readonly_fields(request, obj), *["name"] * bool(obj and obj.user_id)]

    def save_model(self, request: HttpRequest, obj: Rater, form: Any, change: bool) -> None:
        if Rater.objects.filter(scenario=obj.scenario, name=obj.name).exclude(pk=obj.pk).exists():
            raise InvalidInput(str(_("Another rater in this scenario already has this name.")), field="name")
        if "name" in form.changed_data:
            obj.save(update_fields=["name"])
        if {"is_excluded", "exclusion_reason"} & {*form.changed_data}:
            access = access_for(request, self.scenario_of(obj))
            if not obj.is_excluded:
                include(access, obj)
                return
            try:
                exclude(access, obj, obj.exclusion_reason)
            except InvalidInput as refusal:
                raise InvalidInput(str(refusal), field="exclusion_reason") from None


@admin.register(Vote)
class VoteAdmin(ScopedAdmin):
    scenario_path = "rater__scenario"
    list_display = ["item_id", "span_id", "rater", "answer", "note", "rater__scenario", "updated_at"]
    list_select_related = ["rater__scenario", "unit__item"]
    list_filter = [("rater__scenario", ManagedScenarioFilter), "rater__kind", "is_done"]
    search_fields = ["rater__name", "note", "unit__item__external_id", "unit__span_id"]
    fields = ["item_id", "span_id", "text", "rater", "answer", "value", "note", "updated_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Vote]:
        return super().get_queryset(request).holding_work()  # type: ignore[attr-defined]

    @admin.display(description=_("Item"))
    def item_id(self, vote: Vote) -> str:
        return vote.unit.item.external_id

    @admin.display(description=_("Span"))
    def span_id(self, vote: Vote) -> str:
        return vote.unit.span_id

    @admin.display(description=_("Text"))
    def text(self, vote: Vote) -> str:
        return vote.unit.text or vote.unit.item.text

    @admin.display(description=_("Answer"))
    def answer(self, vote: Vote) -> str:
        task, item_id = self.scenario_of(vote).task, vote.unit.item_id
        return task.describe(vote.value, candidates_by_item(task, item=item_id)[item_id])
