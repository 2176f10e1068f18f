from django.urls import path

from llars.workspace import views

urlpatterns = [
    path("", views.home, name="home"),
    path("scenarios/<int:scenario_id>/invitation/", views.answer_invitation, name="invitation"),
]
