"""The Data tab's pages that import metadata, and that show or edit one item's."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from labeling.importing.background import UPLOAD_BYTES_AT_ONCE
from labeling.importing.drafts import storage
from labeling.importing.drafts.table_choices import (
    TABLE_ENDINGS,
    has_another_sheet,
    table_controls,
)
from labeling.importing.readers.item_fields import Field
from labeling.items.search import item_of
from labeling.metadata.changes import change_item
from labeling.metadata.drafts import Preview, plan_of
from labeling.metadata.forms import MetadataForm
from labeling.metadata.values import entries_of, in_words
from labeling.models import Draft
from labeling.views.imports import leave_preview, start_import
from scenarios.access import authorise
from scenarios.grants import Can
from scenarios.pages import page, posted, refusal_as_message, refusal_in, render_tab

FIELDS = [
    (Field.ID, gettext_lazy("Id of the item")),
    (Field.METADATA, gettext_lazy("Metadata")),
    (Field.CLUSTER, gettext_lazy("Cluster")),
    (Field.IGNORE, gettext_lazy("Do not import")),
]


@page
def upload(request: HttpRequest, scenario_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    if files := request.FILES.getlist("file"):
        with refusal_as_message(request):
            draft = storage.new_draft(request.user, files, access.scenario, Draft.Kind.METADATA)
            return redirect("labeling:import-metadata", scenario_id, draft.pk)
    return render_tab(request, access, "labeling/metadata/upload.html", {"endings": TABLE_ENDINGS})


@page
def confirm(request: HttpRequest, scenario_id: int, draft_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT)
    # The preview of items offers to import only their metadata.
    draft = storage.own_draft(request.user, draft_id, Draft.Kind.METADATA, Draft.Kind.ITEMS)
    if response := leave_preview(request, access.scenario, draft):
        return response
    if request.method == "POST":
        storage.remember(draft, {"metadata": request.POST})
    typed = {name: values[-1] for name, values in draft.typed.get("metadata", {}).items()}
    if "import" in request.POST and has_another_sheet(typed):
        messages.warning(request, _("Nothing was imported yet. Check the new preview, and then import."))
    elif "import" in request.POST:
        is_large = sum(one.size for one in storage.uploads_of(draft)) > UPLOAD_BYTES_AT_ONCE
        return start_import(request, "import_metadata_draft", draft, {"typed": typed}, is_large=is_large)

    preview = Preview()
    context = {"draft": draft, "look": preview, "fields": FIELDS} | table_controls(typed)
    with preview.noting_faults():
        plan = plan_of(access.scenario, draft, typed, preview)
        context |= {"plan": plan, "by_key": list(plan.by_key.items())}
    context["columns"] = list(preview.columns.items())
    if request.headers.get("HX-Request"):
        return render(request, "labeling/metadata/outcome.html", context)
    return render_tab(request, access, "labeling/metadata/preview.html", context)


@page
def of_item(request: HttpRequest, scenario_id: int, item_id: int) -> HttpResponse:
    access = authorise(request.user, scenario_id, Can.EDIT if request.method == "POST" else Can.VIEW_RESULTS)
    item, form = item_of(access.scenario, item_id), MetadataForm(posted(request))
    form.show(item)
    # The query holds the filters and the page of the list that the user came from.
    back = f"{reverse('labeling:data', args=[scenario_id])}?{urlencode(request.GET.dict())}".rstrip("?")
    if form.is_valid():
        with refusal_in(form):
            change_item(access, item.pk, form.update())
            words = _("The metadata of item “%(id)s” was saved.")
            messages.success(request, words % {"id": item.external_id})
            return redirect(back)
    entries = [(key, in_words(value)) for key, value in entries_of(item.metadata).items()]
    context = {"item": item, "form": form, "entries": entries, "back": back}
    return render_tab(request, access, "labeling/metadata/item.html", context)
