from django.urls import path
from django.views.i18n import JavaScriptCatalog

from labeling import data_tab, views
from labeling.drafts import views as drafts
from labeling.segmentation import views as spans

app_name = "labeling"
urlpatterns = [
    path("scenarios/<int:scenario_id>/label/", views.overview, name="overview"),
    path("scenarios/<int:scenario_id>/label/continue/", views.continue_labeling, name="continue"),
    path("scenarios/<int:scenario_id>/label/<int:item_id>/", views.item_page, name="item"),
    path(
        "scenarios/<int:scenario_id>/label/read/<int:version_id>/",
        views.guidelines_read,
        name="guidelines-read",
    ),
    path("scenarios/<int:scenario_id>/data/", data_tab.data_tab, name="data"),
    path("scenarios/<int:scenario_id>/data/delete/", data_tab.delete_chosen, name="delete-items"),
    path("scenarios/<int:scenario_id>/data/votes/", data_tab.upload_votes, name="upload-votes"),
    path("scenarios/<int:scenario_id>/data/import/<int:draft_id>/", drafts.confirm_import, name="import"),
    path("drafts/<int:draft_id>/progress/", drafts.progress, name="draft-progress"),
    path("scenarios/<int:scenario_id>/data/<int:item_id>/", views.preview_page, name="preview"),
    path("scenarios/<int:scenario_id>/flags/", spans.flagged, name="flagged"),
    path("scenarios/<int:scenario_id>/changes/", spans.changes, name="changes"),
    path(
        "translations.js", JavaScriptCatalog.as_view(packages=["scenarios", "labeling"]), name="translations"
    ),
]
