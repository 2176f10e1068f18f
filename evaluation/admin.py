from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from evaluation.adjudication.history import in_words
from evaluation.models import RulingChange, SkippedRater
from labeling.voting.candidates import candidates_by_item
from scenarios.admin import ScenarioAdmin
from scenarios.admin_base import ManagedScenarioFilter, ScopedAdmin
from scenarios.errors import InvalidInput
from scenarios.models import Scenario
from scenarios.pages import add_refusal
from scenarios.shapes import parse


@admin.action(description=_("Export the selected scenarios"), permissions=["view"])
def export(
    model_admin: ScenarioAdmin, request: HttpRequest, selected: QuerySet[Scenario]
) -> HttpResponseBase | None:
    """Shows the export form, which is posted back to this action."""
    # Imported here because these modules load NumPy and SciPy, and every command loads the admin.
    from evaluation.exports import Export
    from evaluation.exports.download import download
    from evaluation.exports.forms import ExportForm

    scenarios = list(selected.order_by("pk"))
    if not scenarios:
        return None
    form = ExportForm(
        request.POST if "table" in request.POST else None,
        scenario=scenarios[0] if len(scenarios) == 1 else None,
    )
    if form.is_valid():
        try:
            return download(parse(Export, form.cleaned_data), *scenarios)
        except InvalidInput as refusal:
            add_refusal(form, refusal)
    context = {"title": _("Export"), "opts": model_admin.opts, "form": form, "scenarios": scenarios}
    return TemplateResponse(
        request, "evaluation/admin_export.html", model_admin.admin_site.each_context(request) | context
    )


ScenarioAdmin.actions += [export]


@admin.register(RulingChange)
class RulingChangeAdmin(ScopedAdmin):
    scenario_path = "item__scenario"
    list_display = ["item", "span_id", "event", "answer", "note", "user_name", "decided_at", "item__scenario"]
    list_select_related = ["item__scenario"]
    list_filter = [("item__scenario", ManagedScenarioFilter), "event"]
    search_fields = ["user_name", "note", "item__external_id", "span_id"]
    ordering = ["-pk"]
    fields = [
        "item", "span_id", "dimension", "candidate", "event", "answer", "note", "user_name", "decided_at",
        "received_at",
    ]  # fmt: skip

    @admin.display(description=_("Answer"))
    def answer(self, change: RulingChange) -> str:
        task = self.scenario_of(change).task
        return in_words(change, task, candidates_by_item(task, item=change.item_id)[change.item_id])


@admin.register(SkippedRater)
class SkippedRaterAdmin(ScopedAdmin):
    """Lists the skipped raters. They are changed on the Gold set page, which shows the effect."""

    scenario_path = "rater__scenario"
    list_display = ["rater", "rater__scenario"]
    list_select_related = ["rater__scenario"]
    list_filter = [("rater__scenario", ManagedScenarioFilter)]
    ordering = ["-pk"]
