from django.urls import include, path

from llars.workspace import creating, home, joining, links, overview, settings, team

of_a_scenario = [
    path("", overview.overview, name="workspace"),
    path("invitation/", home.answer_invitation, name="invitation"),
    path("leave/", home.leave, name="leave"),
    path("rate/", overview.rate_too, name="rate-too"),
    path("duplicate/", overview.duplicate, name="duplicate"),
    path("archive/", overview.archive, name="archive"),
    path("delete/", overview.delete, name="delete"),
    path("settings/", settings.settings, name="settings"),
    path("team/", team.team_tab, name="team"),
    path("team/hand-over/", team.hand_over, name="hand-over"),
    path("team/<int:member_id>/roles/", team.change_roles, name="change-roles"),
    path("team/<int:member_id>/again/", team.invite_again, name="invite-again"),
    path("team/<int:member_id>/remove/", team.remove, name="remove-member"),
    path("links/new/", links.new_link, name="new-link"),
    path("links/<int:link_id>/", links.show_link, name="link"),
    path("links/<int:link_id>/revoke/", links.revoke_link, name="revoke-link"),
    path("links/<int:link_id>/again/", links.invite_again, name="renew-link"),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("scenarios/new/", creating.new_scenario, name="new-scenario"),
    path("scenarios/<int:scenario_id>/", include(of_a_scenario)),
    path("join/<slug:token>/", joining.join, name="join"),
]
