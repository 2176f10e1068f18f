"""Phases in the admin."""

from functools import wraps
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from labeling.models import Phase
from labeling.phases import changes as phases
from labeling.phases.dividing import settings_of_phase, size_mismatches
from labeling.phases.release import release_rulings, release_warnings, why_release_ended
from labeling.phases.sample_checks import sample_warnings
from labeling.training.summary import training_warnings
from scenarios import limits
from scenarios.access import Access, scenarios_granting
from scenarios.admin_base import GuardedAdmin, ManagedScenarioFilter, ScopedAdmin, access_for
from scenarios.grants import Can
from scenarios.guarded_forms import GuardedForm
from scenarios.phase_shapes import TRAINING_SETTINGS, PhaseShape
from scenarios.shapes import parse


class PhaseForm(GuardedForm, forms.ModelForm):
    place = forms.IntegerField(
        label=_("Place"),
        required=False,
        min_value=1,
        max_value=limits.PHASES_PER_SCENARIO,
        help_text=_(
            "1 is the first phase. A new phase without a place goes to the end, but before a corpus."
        ),
    )

    # The released signature is that of ModelForm.
    @wraps(forms.ModelForm.__init__)  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["place"] = self.instance.position + 1
        if "rulings_released" in self.fields:
            self.fields["rulings_released"].help_text = _(
                "Each rater sees their own answers beside the rulings, with the reasons that you wrote."
            )
        if "purpose" in self.fields:
            self.fields["purpose"].required = False

    def clean_purpose(self) -> str:
        return self.cleaned_data["purpose"] or self.instance.purpose

    def _get_validation_exclusions(self) -> set[str]:
        """Skips the model's constraints: `labeling.phases.changes` checks them with clearer messages."""
        return {field.name for field in Phase._meta.fields}


@admin.register(Phase)
class PhaseAdmin(GuardedAdmin, ScopedAdmin):
    right_to_change = right_to_delete = Can.EDIT
    form = PhaseForm
    list_display = ["name", "scenario", "purpose", "size", "item_count", "state", "copilot"]
    list_select_related = ["scenario"]
    list_filter = [("scenario", ManagedScenarioFilter), "state", "purpose"]
    search_fields = ["name"]
    ordering = ["-scenario_id", "position"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Phase]:
        return super().get_queryset(request).annotate(item_count=Count("items"))

    @admin.display(description=_("Items"), ordering="item_count")
    def item_count(self, phase: Any) -> int:
        return phase.item_count

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        # A read-only page can show only the model's own fields.
        place = ["place"] if self.has_change_permission(request, obj) else []
        place += ["rulings_released"] if obj and obj.is_closed and not obj.is_training else []
        return ["scenario", "name", "size", "state", "copilot", "purpose", "seed", *TRAINING_SETTINGS, *place]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_change_permission(request)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["scenario"] if obj else []

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return db_field.formfield(queryset=scenarios_granting(request.user, Can.EDIT))

    def save_model(self, request: HttpRequest, obj: Phase, form: Any, change: bool) -> None:
        access, settings = access_for(request, obj.scenario), settings_of_phase(obj)
        position = place - 1 if (place := form.cleaned_data["place"]) else None
        if change:
            changes = {field: settings[field] for field in form.changed_data if field in settings}
            moved = {"position": position} if "place" in form.changed_data else {}
            was_released = phases.phase_of(access.scenario, obj.pk).rulings_released
            saved = phases.change_phase(access, obj.pk, changes | moved)
            warnings = why_release_ended(was_released, saved)
            if "rulings_released" in form.changed_data:
                release_rulings(access, obj.pk, is_released=obj.rulings_released)
                warnings += release_warnings(saved) if obj.rulings_released else []
            for warning in warnings:
                self.message_user(request, warning, messages.WARNING)
        else:
            obj.pk = phases.add_phase(access, parse(PhaseShape, settings), position).pk
        mismatches = size_mismatches(access.scenario, with_moved="size" in form.changed_data)
        for mismatch in (*mismatches, *sample_warnings(access.scenario), *training_warnings(access.scenario)):
            self.message_user(request, mismatch, messages.WARNING)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        chosen = self._by_scenario(request, objs)
        not_allowed = {self.opts.verbose_name_plural for access, _keys in chosen if not access.edits}
        causes = [
            cause for access, keys in chosen for cause in phases.why_not_deletable(access.scenario, keys)
        ]
        causes += filter(None, (phases.why_corpus_stays(access.scenario, keys) for access, keys in chosen))
        return [*map(str, objs)], {self.opts.verbose_name_plural: len(objs)}, not_allowed, causes

    def delete_model(self, request: HttpRequest, obj: Phase) -> None:
        self.delete_queryset(request, Phase.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Phase]) -> None:
        for access, keys in self._by_scenario(request, queryset):
            phases.delete_phases(access, keys)
            for mismatch in size_mismatches(access.scenario):
                self.message_user(request, mismatch, messages.WARNING)

    def _by_scenario(self, request: HttpRequest, chosen: Any) -> list[tuple[Access, list[int]]]:
        return [
            (access_for(request, scenario), [phase.pk for phase in chosen if phase.scenario == scenario])
            for scenario in {phase.scenario for phase in chosen}
        ]
