"""Functions of 0.1.0 that LLARS itself no longer calls still do their work."""

import pytest
from django.core.files.base import ContentFile

from labeling.assignment.planned import claim_voted_items
from labeling.importing.drafts import storage
from labeling.importing.item_checks import read_items
from labeling.importing.items import publish
from labeling.importing.staging import staged
from labeling.models import Rater
from labeling.phases.dividing import phases_document
from scenarios.errors import Conflict
from scenarios.models import Scenario
from tests import studies
from tests.conftest import Study


def test_publish_adds_staged_items_and_the_document_has_their_phases(olga):
    Study(olga, studies.document(phases=[{"name": "First", "size": 1}, {"name": "Rest"}]), [])
    scenario = Scenario.objects.get()
    with staged(read_items([studies.conversation("new", ["Hello?"])], type(scenario.task), set())) as batch:
        publish(batch, scenario)
    assert scenario.items.get(external_id="new").phase.name == "Rest"
    phases = phases_document(scenario, with_items=True)
    assert [(one["name"], one["size"]) for one in phases] == [("First", 1), ("Rest", None)]


def test_claim_voted_items_assigns_what_a_member_has_voted_on(study, ana):
    study.label(ana, "Q")
    rater = Rater.objects.get(user=ana.user)
    rater.assignments.all().delete()
    claim_voted_items(rater)
    assert rater.assignments.get().item == rater.votes.get().unit.item


def test_a_draft_is_running_only_once_and_only_within_the_block(olga):
    draft = storage.new_draft(olga.user, [ContentFile(b"text\nHello", "items.csv")])
    with storage.running(draft), pytest.raises(Conflict, match="already running"), storage.running(draft):
        pass
    assert (storage.is_running(draft), draft.files.count()) == (False, 0)
