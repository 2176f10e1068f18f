from django.urls import include, path

from copilot import views

app_name = "copilot"
of_a_scenario = [
    path("", views.models_tab, name="page"),
    path("run/", views.run_card, name="run"),
    path("start/", views.start, name="start"),
    path("stop/", views.stop, name="stop"),
    path("copilot/", views.save_copilot, name="save-copilot"),
    path("prompt/", views.prompt_page, name="prompt"),
    path("trial/", views.trial_card, name="trial"),
]
urlpatterns = [path("scenarios/<int:scenario_id>/models/", include(of_a_scenario))]
