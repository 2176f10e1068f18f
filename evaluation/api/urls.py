from django.urls import path

from evaluation.api import views

urlpatterns = [
    path("scenarios/<int:scenario_id>/stats", views.Stats.as_view()),
    path("scenarios/<int:scenario_id>/anchoring", views.Anchoring.as_view()),
    path("scenarios/<int:scenario_id>/alt-test", views.AltTests.as_view()),
    path("scenarios/<int:scenario_id>/report", views.Report.as_view(), name="api-report"),
    path("scenarios/<int:scenario_id>/export", views.Download.as_view(), name="api-export"),
]
