from django.urls import path

from evaluation import views

app_name = "evaluation"
urlpatterns = [path("scenarios/<int:scenario_id>/evaluation/", views.evaluation, name="page")]
