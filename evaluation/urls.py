from django.urls import path

from evaluation.exhibits.topics import TOPICS
from evaluation.tab import adjudicating, exporting, figures, reading

app_name = "evaluation"
TAB = "scenarios/<int:scenario_id>/evaluation/"
urlpatterns = [
    path(TAB, figures.overview, name="page"),
    path(f"{TAB}pair/", figures.pair, name="pair"),
    path(f"{TAB}units/", reading.units, name="units"),
    path(f"{TAB}disputes/", reading.disputes, name="disputes"),
    path(f"{TAB}adjudicate/", adjudicating.adjudicate, name="adjudicate"),
    path(f"{TAB}adjudicate/rows/", adjudicating.some_hearings, name="hearings"),
    path(f"{TAB}gold/majority/", adjudicating.set_majority, name="majority"),
    path(f"{TAB}export/", exporting.export, name="export"),
    *(path(f"{TAB}{key}/", figures.topic, {"key": key}, name=key) for key in TOPICS if key != "agreement"),
]
