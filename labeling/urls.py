from django.urls import path
from django.views.i18n import JavaScriptCatalog

from labeling import views
from labeling.segmentation import views as spans

app_name = "labeling"
urlpatterns = [
    path("scenarios/<int:scenario_id>/label/", views.overview, name="overview"),
    path("scenarios/<int:scenario_id>/label/continue/", views.continue_labeling, name="continue"),
    path("scenarios/<int:scenario_id>/label/<int:item_id>/", views.item_page, name="item"),
    path("scenarios/<int:scenario_id>/flags/", spans.flagged, name="flagged"),
    path("scenarios/<int:scenario_id>/changes/", spans.changes, name="changes"),
    path(
        "translations.js", JavaScriptCatalog.as_view(packages=["scenarios", "labeling"]), name="translations"
    ),
]
