from django.urls import path

from copilot.api import views

urlpatterns = [
    path("models", views.Connections.as_view()),
    path("scenarios/<int:scenario_id>/llm", views.Llm.as_view()),
    path("scenarios/<int:scenario_id>/llm/estimate", views.LlmEstimate.as_view()),
    path("scenarios/<int:scenario_id>/llm/outputs", views.Outputs.as_view()),
    path("scenarios/<int:scenario_id>/llm/failures", views.Failures.as_view()),
    path("scenarios/<int:scenario_id>/units/<int:unit_id>/feedback", views.UnitFeedback.as_view()),
]
