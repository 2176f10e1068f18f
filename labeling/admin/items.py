"""Importing, changing and deleting items in the admin."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _

from labeling import hooks
from labeling.importing.background import UPLOAD_BYTES_AT_ONCE
from labeling.importing.drafts.forms import ENDINGS
from labeling.items.deletion import delete_items, only_owners_delete, votes_on
from labeling.items.search import matching
from labeling.known_answers.editing import change_known_answers
from labeling.known_answers.forms import SPANS_PER_PAGE, AnswerFields
from labeling.metadata.changes import change_item
from labeling.metadata.forms import MetadataForm
from labeling.models import Item, Vote
from scenarios import limits
from scenarios.access import Access, scenarios_granting
from scenarios.admin_base import GuardedAdmin, ManagedScenarioFilter, ScopedAdmin, access_for
from scenarios.background.admin import show_in_admin
from scenarios.background.views import start_from_page
from scenarios.fields import WordingField
from scenarios.grants import Can
from scenarios.models import Scenario
from scenarios.pages import refusal_in
from scenarios.shapes import in_language


class ImportForm(forms.Form):
    scenario = forms.ModelChoiceField(Scenario.objects.none(), label=_("Scenario"))
    file = forms.FileField(
        label=_("File"),
        widget=forms.FileInput({"accept": ENDINGS}),
        help_text=_(
            "To map columns to fields, or to cut conversations into spans, use the scenario’s Data tab."
        ),
    )
    replace = forms.BooleanField(label=_("Replace stored items that have the same ids"), required=False)

    def store(self, request: HttpRequest) -> None:
        scenario, file = self.cleaned_data["scenario"], self.cleaned_data["file"]
        arguments = {"name": file.name, "replace": self.cleaned_data["replace"]}
        is_large = file.size > UPLOAD_BYTES_AT_ONCE
        with refusal_in(self):
            task = start_from_page(
                request, "import_items", arguments, is_large=is_large, scenario=scenario, upload=file
            )
            show_in_admin(request, task, self)


class ItemForm(MetadataForm, forms.ModelForm):
    label = WordingField(label=_("Title"), rows=1, help_text=_("Raters see this title."))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "label" in self.fields:
            self.fields["label"].initial = self.instance.label
            self.show(self.instance)

    def _get_validation_exclusions(self) -> set[str]:
        """The form's hidden `fingerprint` is not the item's field of that name."""
        return {field.name for field in Item._meta.fields}


@admin.register(Item)
class ItemAdmin(GuardedAdmin, ScopedAdmin):
    """Items can only be imported, so the add view is an upload form."""

    right_to_change = right_to_delete = Can.EDIT
    form = ItemForm
    actions = ["move_to_phase", "use_as_checks", "copy_to_training"]
    list_display = ["external_id", "title", "scenario", "phase_name", "unit_count"]
    list_select_related = ["scenario", "phase"]
    list_filter = [("scenario", ManagedScenarioFilter), "is_check"]
    search_fields = ["external_id"]
    ordering = ["-scenario_id", "position"]
    readonly_fields = [
        "scenario",
        "external_id",
        "unit_count",
        "preview",
        "source",
        "ground_truth",
        "known_answers",
        "metadata",
    ]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        # A read-only page can show only the model's own fields.
        metadata = "entries" if self.has_change_permission(request, obj) else "metadata"
        fixed = ["unit_count", "preview", "source", "ground_truth"]
        answers = self._answers(request, obj)
        known = [*answers.fields()] if answers else ["known_answers"]
        return ["scenario", "external_id", "label", *fixed, *known, metadata, "cluster"]

    def _answers(self, request: HttpRequest, item: Item | None) -> AnswerFields | None:
        if not (item and item.scenario and self.has_change_permission(request, item)):
            return None
        # A long conversation is edited in the Data tab, which has pages.
        units = item.units.select_related("message").in_reading_order()
        is_short = item.unit_count <= SPANS_PER_PAGE
        return AnswerFields(item.scenario.task, item, list(units), names_spans=True) if is_short else None

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        if answers := self._answers(request, obj):
            kwargs["form"] = type("ItemForm", (self.form,), {**answers.fields(), "answers": answers})
        return super().get_form(request, obj, change, **kwargs)

    @admin.display(description=_("Known answers"))
    def known_answers(self, item: Item) -> str:
        address = reverse("labeling:known-answers", args=[item.scenario_id], query={"item": item.pk})
        return format_html('<a href="{}">{}</a>', address, _("Open in the Data tab"))

    @admin.display(description=_("Title"))
    def title(self, item: Item) -> str:
        return in_language(item.label or "")

    @admin.display(description=_("Phase"))
    def phase_name(self, item: Item) -> str:
        return str(_("None: it is a check")) if item.is_check else item.phase.name if item.phase else ""

    @admin.action(description=_("Move the selected items to another phase"), permissions=["change"])
    def move_to_phase(self, request: HttpRequest, items: QuerySet[Item]) -> HttpResponse | None:
        """Leads to the Data tab's page, which says what the move changes for raters."""
        return self._to_page("labeling:move-items", request, items)

    @admin.action(description=_("Use the selected items as checks, or stop that"), permissions=["change"])
    def use_as_checks(self, request: HttpRequest, items: QuerySet[Item]) -> HttpResponse | None:
        return self._to_page("labeling:mark-checks", request, items)

    @admin.action(description=_("Copy the selected items to a training phase"), permissions=["copy"])
    def copy_to_training(self, request: HttpRequest, items: QuerySet[Item]) -> HttpResponse | None:
        return self._to_page("evaluation:lessons", request, items)

    def has_copy_permission(self, request: HttpRequest) -> bool:
        """A project without the app that makes rulings has no such page."""
        return bool(hooks.rulings) and self.has_change_permission(request)

    def _to_page(self, name: str, request: HttpRequest, items: QuerySet[Item]) -> HttpResponse | None:
        rows = list(items.values_list("scenario", "pk")[: self.list_per_page + 1])
        if len(rows) > self.list_per_page or len({scenario_id for scenario_id, _pk in rows}) != 1:
            words = _("Select at most %(limit)d items, all from the same scenario.")
            self.message_user(request, words % {"limit": self.list_per_page}, messages.WARNING)
            return None
        query = urlencode([("item", pk) for _scenario_id, pk in rows])
        return redirect(f"{reverse(name, args=[rows[0][0]])}?{query}")

    @admin.display(description=_("Text"))
    def preview(self, item: Item) -> str:
        address = reverse("labeling:preview", args=[item.scenario_id, item.pk])
        return format_html('<a href="{}">{}</a>', address, _("Preview as a rater"))

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Item], search_term: str) -> Any:
        return (matching(queryset, search_term[: limits.NAME_CHARACTERS]) if search_term else queryset), False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_change_permission(request)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
        form.fields["scenario"].queryset = scenarios_granting(request.user, Can.EDIT)  # type: ignore[attr-defined]
        form.fields["scenario"].label_from_instance = lambda one: f"{one} ({one.pk})"  # type: ignore[attr-defined]
        if form.is_valid():
            form.store(request)
        if form.is_valid():
            return redirect("admin:labeling_item_changelist")
        context = {**self.admin_site.each_context(request), "title": _("Import data"), "form": form}
        return render(request, "labeling/admin_import.html", context)

    def save_model(self, request: HttpRequest, obj: Item, form: Any, change: bool) -> None:
        Item.objects.filter(pk=obj.pk).update(label=obj.label or None)
        change_item(access_for(request, self.scenario_of(obj)), obj.pk, form.update())
        if answers := getattr(form, "answers", None):
            change_known_answers(access_for(request, self.scenario_of(obj)), obj.pk, answers.changes_in(form))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        counts = {self.opts.verbose_name_plural: len(objs), Vote._meta.verbose_name_plural: 0}
        not_allowed = set()
        for access, items in self._by_scenario(request, objs):
            votes = votes_on(items).count()
            counts[Vote._meta.verbose_name_plural] += votes
            if not access.edits:
                not_allowed.add(self.opts.verbose_name_plural)
            elif not access.owns and only_owners_delete(access.scenario, items):
                not_allowed.add(Vote._meta.verbose_name_plural)
        return [str(item) for item in objs], counts, not_allowed, []

    def delete_model(self, request: HttpRequest, obj: Item) -> None:
        self.delete_queryset(request, Item.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Item]) -> None:
        for access, items in self._by_scenario(request, queryset):
            delete_items(access, items)

    def _by_scenario(self, request: HttpRequest, chosen: Any) -> list[tuple[Access, QuerySet[Item]]]:
        keys: Any = chosen.values("pk") if isinstance(chosen, QuerySet) else [item.pk for item in chosen]
        scenarios = Scenario.objects.filter(items__in=keys).distinct()
        return [(access_for(request, scenario), scenario.items.filter(pk__in=keys)) for scenario in scenarios]
