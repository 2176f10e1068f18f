import pytest
from django.core.management import CommandError

from copilot.models import Connection, Run
from llars.accounts.changing import change_account
from llars.accounts.erasing import erase_people
from scenarios.models import Scenario
from tests import studies
from tests.conftest import Study
from tests.copilot.own.conftest import KEY
from tests.llars.workspace.wizard.test_steps import Researcher


def start(study, person, **body):
    return study.call(person, "POST", "/llm", body or None)


def test_only_the_owner_can_name_it(mine, study, olga, sam, root, manage, write):
    study.join(sam, manager_role="editor")
    for named in ({"llm_assessors": ["mine"]}, {"config": {"copilot": {"model": "mine"}}}):
        assert {study.call(person, "PATCH", "", named).status_code for person in (olga, root)} == {400}
        assert olga.call("POST", "", studies.document(**named)).status_code == 400
    assert start(study, olga, models=["mine"]).status_code == 400
    study.submit(olga, "team/models/", add="mine")
    assert Scenario.objects.get().model_names == []
    for path in ("team/", "models/", "models/prompt/"):
        assert [b'value="mine"' in study.page(one, path).content for one in (olga, sam)] == [False, True], (
            path
        )
    file = write(studies.document(llm_assessors=["mine"]))
    with pytest.raises(CommandError, match="no model connection named “mine”"):
        manage("create_scenario", file, "--owner", "olga")
    manage("create_scenario", file, "--owner", "sam")
    assert Scenario.objects.latest("pk").llm_assessors == ["mine"]


def test_the_wizard_offers_it_to_its_owner_alone(mine, olga, sam):
    for person, step in [(olga, "team"), (sam, "summary")]:
        wizard = Researcher(person, "id,text\n1,One\n2,Two").go("type", "task", "team")
        assert wizard.go("summary", llm_assessors="mine").step == step
    assert wizard.create()["llm_assessors"] == ["mine"]


def test_other_editors_edit_and_stop_but_make_no_call(shared, olga, sam, root, provider, manage, add_model):
    shared.change(instructions="Reworded.")
    for person in (olga, root):
        for body in ({}, {"models": ["mine"]}, {"budget": 5}):
            assert start(shared, person, **body).json()["code"] == "not_your_connection"
    shared.submit(olga, "models/start/")
    shared.submit(olga, "models/prompt/", model="mine", **{"try": ""})
    with pytest.raises(CommandError, match="belongs to sam"):
        manage("run_llm", shared.id)
    assert [b"start-run" in shared.page(one, "models/").content for one in (olga, sam)] == [False, True]
    assert start(shared, sam).status_code == 200
    assert shared.call(olga, "DELETE", "/llm").status_code == 200
    assert (shared.work()[0], provider.asked) == ("stopped", [])

    add_model("gpt")
    shared.change(llm_assessors=["mine", "gpt"])
    shared.run()
    assert {asked.body["model"] for asked in provider.asked} == {"gpt-1"}
    assert "mine: 9 calls" in str(manage("run_llm", shared.id, "--owner", "sam", "--estimate"))


def test_new_and_moved_units_wait_for_the_owner(mine, olga, sam, provider):
    items = [studies.conversation(name, [f"Text {name}."]) for name in "abc"]
    phases = [{"name": "First", "size": 1}, {"name": "Rest"}]
    study = Study(olga, studies.document(*items, phases=phases), [])
    study.join(sam, manager_role="editor")
    first = study.get(olga, "/phases")["results"][0]["id"]
    assert start(study, sam, phase=first, models=["mine"]).status_code == 200
    assert study.work() == ("finished", 1, 0, 1)
    assert study.call(olga, "PATCH", f"/phases/{first}", {"size": 2}).status_code == 200
    assert study.work() == ("stopped", 1, 0, 2)

    start(study, sam)
    assert study.work() == ("finished", 3, 0, 3)
    assert study.call(olga, "POST", "/items", [studies.conversation("d", ["Later."])]).status_code < 300
    assert (study.work(), len(provider.asked)) == (("stopped", 3, 0, 4), 3)
    assert b"wait until sam starts the run again" in study.page(olga, "models/").content
    start(study, sam)
    assert study.work() == ("finished", 4, 0, 4)
    assert {asked.headers["authorization"] for asked in provider.asked} == {f"Bearer {KEY}"}


def test_a_copy_keeps_the_model_only_for_its_owner(shared, olga, sam):
    shared.change(config={"copilot": {"model": "mine"}})
    assert shared.call(
        olga, "POST", "/prompts", {"name": "b", "chosen": True, "chosen_model": "mine"}
    ).json()["chosen"]
    for person, expected in [(olga, []), (sam, ["mine"])]:
        reply = shared.call(person, "POST", "/duplicate", {})
        assert reply.status_code == 201, reply.content
        assert Scenario.objects.latest("pk").model_names == expected


@pytest.mark.parametrize("event", ["demoted", "removed", "deactivated", "erased"])
def test_runs_stop_when_the_owner_could_no_longer_stop_them(shared, olga, sam, provider, event):
    start(shared, sam)
    change_account(sam.user)
    assert Run.objects.get().state == "on"
    if event == "demoted":
        shared.call(olga, "PATCH", "/members/sam", {"manager_role": "viewer"})
    elif event == "removed":
        shared.call(olga, "DELETE", "/members/sam")
    elif event == "deactivated":
        sam.user.is_active = False
        sam.user.save()
    else:
        erase_people([sam.user])
    assert (shared.work()[0], provider.asked, Run.objects.get().stop_cause) == ("stopped", [], "owner_left")
    assert Connection.objects.exists() == (event != "erased")
    shared.change(instructions="The scenario can still be edited.")
