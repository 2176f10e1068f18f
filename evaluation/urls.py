from django.urls import path

from evaluation.tables.topics import TOPICS
from evaluation.views import (
    adjudication,
    examples,
    export,
    figures,
    findings,
    lessons,
    participants,
    prompts,
    rater_decisions,
    raters,
    release,
    units,
)

app_name = "evaluation"
TAB = "scenarios/<int:scenario_id>/evaluation/"
COMPARISON = "scenarios/<int:scenario_id>/models/comparison/"
urlpatterns = [
    path(COMPARISON, prompts.comparison, name="prompt-comparison"),
    path(f"{COMPARISON}mistakes/", prompts.mistakes, name="prompt-mistakes"),
    path(f"{COMPARISON}choose/", prompts.choose_pair, name="choose-prompt"),
    path(f"{COMPARISON}run/", prompts.run_step, name="run-step"),
    path("scenarios/<int:scenario_id>/rulings/", release.own_rulings, name="own-rulings"),
    path("scenarios/<int:scenario_id>/phases/<int:phase_id>/release/", release.release, name="release"),
    path("scenarios/<int:scenario_id>/team/participants/", participants.participants, name="participants"),
    path(
        "scenarios/<int:scenario_id>/team/participants/download/",
        participants.download,
        name="participants-csv",
    ),
    path(TAB, figures.overview, name="page"),
    path(f"{TAB}pair/", figures.pair, name="pair"),
    path(f"{TAB}units/", units.units, name="units"),
    path(f"{TAB}units/<int:unit_id>/example/", examples.add_example, name="example"),
    path(f"{TAB}disputes/", units.disputes, name="disputes"),
    path(f"{TAB}raters/", raters.raters, name="raters"),
    path(f"{TAB}raters/hand-over/", rater_decisions.hand_over, name="hand-over"),
    path(f"{TAB}raters/<int:rater_id>/", raters.alone, name="rater-alone"),
    path(f"{TAB}raters/<int:rater_id>/decide/", rater_decisions.decide, name="decide-on-rater"),
    path(f"{TAB}raters/<int:rater_id>/exclude/", rater_decisions.exclude, name="exclude-rater"),
    path(f"{TAB}adjudicate/", adjudication.adjudicate, name="adjudicate"),
    path(f"{TAB}adjudicate/rows/", adjudication.some_cases, name="hearings"),
    path(f"{TAB}lessons/", lessons.lessons, name="lessons"),
    path(f"{TAB}gold/majority/", adjudication.set_majority, name="majority"),
    path(f"{TAB}gold/scale/", adjudication.set_scale_gold, name="scale-gold"),
    path(f"{TAB}gold/waiting/", adjudication.change_waiting, name="waiting"),
    path(f"{TAB}findings/", findings.findings, name="findings"),
    path(f"{TAB}findings/grow/", findings.grow_sample, name="grow-sample"),
    path(f"{TAB}findings/late/", findings.draw_late, name="draw-late"),
    path(f"{TAB}export/", export.export, name="export"),
    path(f"{TAB}export/options/", export.export_options, name="export-options"),
    *(path(f"{TAB}{key}/", figures.topic, {"key": key}, name=key) for key in TOPICS if key != "agreement"),
]
