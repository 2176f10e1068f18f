from django.urls import URLPattern, URLResolver, include, path

from llars.workspace import assessors, crowd_links, home, joining, links, overview, phases, settings, team
from llars.workspace.codebook import arranging, files, merging, splitting, tab, usage
from llars.workspace.crowd.page import set_up, take_step
from llars.workspace.crowd.setting_aside_page import set_aside
from llars.workspace.plan.page import plan
from llars.workspace.wizard import codebook as wizard_codebook
from llars.workspace.wizard import starting, steps

of_a_plan = [
    path("plan/", plan, name="plan"),
    path("crowd/", set_up, name="crowd"),
    path("crowd/training/", set_aside, {"is_training": True}, name="crowd-training"),
    path("crowd/checks/", set_aside, {"is_training": False}, name="crowd-checks"),
    path("crowd/step/", take_step, name="crowd-step"),
]

of_a_scenario: list[URLPattern | URLResolver] = [
    path("", overview.overview, name="workspace"),
    path("invitation/", home.answer_invitation, name="invitation"),
    path("leave/", home.leave, name="leave"),
    path("rate/", overview.rate_too, name="rate-too"),
    path("duplicate/", overview.duplicate, name="duplicate"),
    path("archive/", overview.archive, name="archive"),
    path("delete/", overview.delete, name="delete"),
    path("codebook/import/", files.upload, name="codebook-import"),
    path("codebook/import/<int:draft_id>/", files.preview, name="codebook-preview"),
    path("codebook/export/", files.export, name="codebook-export"),
    path("codebook/print/", files.printable, name="codebook-print"),
    path("settings/", settings.settings, name="settings"),
    path("codebook/", tab.codebook, name="codebook"),
    path("codebook/move/", arranging.move, name="codebook-move"),
    path("codebook/delete/", arranging.delete, name="codebook-delete"),
    path("codebook/usage/", usage.usage, name="codebook-usage"),
    path("phases/<int:phase_id>/state/", phases.set_state, name="phase-state"),
    path("", include((of_a_plan, "workspace"))),
    path("codebook/merge/", merging.merge, name="label-merge"),
    path("codebook/retire/", merging.retire, name="label-retire"),
    path("codebook/restore/", merging.restore, name="label-restore"),
    path("codebook/split/", splitting.split, name="label-split"),
    path("team/", team.team_tab, name="team"),
    path("team/models/", assessors.change_assessors, name="change-assessors"),
    path("team/hand-over/", team.hand_over, name="hand-over"),
    path("team/<int:member_id>/roles/", team.change_roles, name="change-roles"),
    path("team/<int:member_id>/again/", team.invite_again, name="invite-again"),
    path("team/<int:member_id>/remove/", team.remove, name="remove-member"),
    path("links/new/", links.new_link, name="new-link"),
    path("links/new/crowd/", crowd_links.new_crowd_link, name="new-crowd-link"),
    path("links/<int:link_id>/crowd/", crowd_links.change_crowd_link, name="change-crowd-link"),
    path("links/<int:link_id>/", links.show_link, name="link"),
    path("links/<int:link_id>/revoke/", links.revoke_link, name="revoke-link"),
    path("links/<int:link_id>/again/", links.invite_again, name="renew-link"),
]

of_a_draft = [
    path("data/", steps.data, name="wizard-data"),
    path("type/", steps.type_, name="wizard-type"),
    path("task/", steps.task, name="wizard-task"),
    path("codebook/", wizard_codebook.upload, name="wizard-codebook"),
    path("codebook/<int:upload_id>/", wizard_codebook.preview, name="wizard-codebook-preview"),
    path("team/", steps.team, name="wizard-team"),
    path("summary/", steps.summary, name="wizard-summary"),
    path("preview/", steps.preview, name="wizard-preview"),
    path("files/", starting.change_files, name="wizard-files"),
    path("discard/", starting.discard, name="wizard-discard"),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("scenarios/new/", starting.new_scenario, name="new-scenario"),
    path("drafts/<int:draft_id>/", include(of_a_draft)),
    path("scenarios/<int:scenario_id>/", include(of_a_scenario)),
    path("join/<slug:token>/", joining.join, name="join"),
]
