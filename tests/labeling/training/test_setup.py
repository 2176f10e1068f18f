"""Setting up a training phase: its settings, its known answers, and what models do with it."""

import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile

from labeling.importing import publishing
from labeling.models import Item, Phase, Vote
from labeling.phases.editor import PhasesField
from scenarios.models import Scenario
from tests.labeling.training.studies import MAIN, TRAINING, texts


def test_the_settings_have_defaults_and_reach_a_duplicate(study_of, olga):
    study = study_of(texts(phases=[TRAINING | {"tolerance": 0.5}, MAIN]))
    copy = study.call(olga, "POST", "/duplicate", {"items": True}).json()["id"]
    training, main = olga.call("GET", f"/{copy}/document").json()["phases"]
    expected = {"pass_mark": 0.8, "attempts": 2, "tolerance": 0.5, "copilot": False, "state": "open"}
    assert training == TRAINING | expected
    assert "pass_mark" not in main
    for wrong in ({"pass_mark": 80}, {"attempts": 0}, {"tolerance": -1}, {"pass_mark": "nan"}):
        assert study.call(olga, "PATCH", f"/phases/{Phase.objects.first().pk}", wrong).status_code == 400


def test_a_document_is_refused_if_an_open_training_lacks_an_answer(olga):
    response = olga.call("POST", "", texts(known=1))
    assert (response.status_code, "1 item lacks one: t1." in response.text) == (400, True)
    assert not Scenario.objects.exists()


def test_a_change_is_refused_if_raters_would_get_a_unit_without_an_answer(study_of, olga):
    study = study_of(texts(known=1, phases=[TRAINING | {"state": "locked"}, MAIN]))
    path = f"/phases/{Phase.objects.first().pk}"
    assert "t1" in study.call(olga, "PATCH", path, {"state": "open"}).json()["detail"]
    Item.objects.filter(external_id="t1").update(ground_truth="R")
    assert study.call(olga, "PATCH", path, {"state": "open"}).status_code == 200
    assert "t2" in study.call(olga, "PATCH", path, {"size": 3}).json()["detail"]
    assert "t4" in study.call(olga, "POST", f"{path}/items", {"items": study.items[4:]}).json()["detail"]
    assert study.call(olga, "DELETE", f"/items/{study.items[0]}").status_code == 204
    assert [item.external_id for item in Phase.objects.first().items.all()] == ["t1"]


@pytest.mark.parametrize("rows_per_step", [1, 1000])
def test_an_import_is_refused_likewise(study_of, olga, monkeypatch, rows_per_step):
    study = study_of(texts(1))
    monkeypatch.setattr(publishing, "ROWS_PER_STEP", rows_per_step)
    monkeypatch.setattr(publishing, "leaves_work_to_workers", lambda: True)
    response = study.call(olga, "POST", "/items", texts(3, known=0)["items"][1:])
    assert (response.status_code, "lacks one: t1." in response.text) == (400, True)
    assert Item.objects.filter(scenario=study.id).count() == 1


def test_samples_are_drawn_from_the_rest_and_models_leave_the_training_out(study_of, olga, ana, add_model):
    add_model("model")
    phases = [TRAINING, {"name": "Test", "purpose": "test", "size": 2}]
    study = study_of(texts(phases=phases, llm_assessors=["model"]))
    assert study.call(olga, "POST", "/llm", {"phase": "Training"}).status_code == 400
    assert study.run()[1:] == (3, 0, 3)
    assert {vote.unit.item.external_id for vote in Vote.objects.all()} == {"t2", "t3", "t4"}
    assert study.get(ana, "/queue")["count"] == 2


def test_imported_votes_of_a_member_count_as_their_first_decisions(study_of, olga, ana):
    study = study_of(texts())
    votes = ContentFile("item_id,rater,value\nt0,ana,Q\nt1,ana,Q", "votes.csv")
    assert olga.client.post(f"/api/v1/scenarios/{study.id}/votes", {"file": votes}).status_code < 300
    assert study.get(ana, "/queue")["count"] == 5


def test_the_editor_takes_the_pass_mark_in_percent_and_keeps_it_exactly():
    field = PhasesField([TRAINING | {"pass_mark": 2 / 3}, MAIN], items=5, has_copilot=False)
    training, main = field.initial
    assert field.clean([training, main])[0].shape.pass_mark == 2 / 3
    assert field.clean([training | {"pass_mark": "72,5 %"}, main])[0].shape.pass_mark == 0.725
    for typed in ("0.8", "101", "many"):
        with pytest.raises(ValidationError, match="percentage from 0 to 100"):
            field.clean([training | {"pass_mark": typed}, main])
