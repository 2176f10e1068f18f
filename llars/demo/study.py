"""Creates the demo: three whole studies, one with a training, and a small scenario of each task type."""

import json

from copilot.models import Connection
from labeling.importing.scenario import create_scenario
from labeling.importing.votes import import_votes
from llars.accounts.models import User
from llars.demo import suggesting
from llars.demo.accounts import create_demo_account
from llars.demo.codebook import DESCRIPTION
from llars.demo.connections import LARGE, MEDIUM, SMALL
from llars.demo.corpus import create_corpus_study
from llars.demo.crowd import create_human_evaluation
from llars.demo.raters import create_study_of_raters
from llars.demo.samples import sample_documents
from llars.demo.sheet import create_study_from_a_sheet
from llars.demo.simulating import simulated_votes
from scenarios.access import is_researcher
from scenarios.db.transactions import write_transaction

WITH_COPILOT = "conversation_labeling"


def create_demo_once() -> None:
    with write_transaction():
        if user := User.objects.filter(is_demo=True).first():
            # The demo of 0.1.0 lacks the studies. Their connections show whether they were ever made.
            were_made = Connection.objects.filter(name__in=(SMALL, MEDIUM, LARGE)).exists()
            if user.is_active and is_researcher(user) and not were_made:
                _create_studies(user)
            return
        user = create_demo_account("demo", researcher=True)
        user.is_demo = True
        user.save()
        _create_studies(user)
        _create_samples(user)


def _create_studies(user: User) -> None:
    """Like the samples, they are made in reverse, because the home page lists the newest scenario first."""
    create_study_from_a_sheet(user)
    create_human_evaluation(user)
    create_corpus_study(user)
    create_study_of_raters(user)


def _create_samples(user: User) -> None:
    members = [{"username": user.username, "evaluation_role": "assessor"}]
    suggesting.add_simulated_connection()
    for sample in reversed(sample_documents().values()):
        document = sample | {
            "name": f"Demo: {sample['name']}",
            "description": DESCRIPTION,
            "members": members,
        }
        if sample["type"] == WITH_COPILOT:
            document["config"] = sample["config"] | {"copilot": suggesting.CONFIG}
        scenario = create_scenario(document, user, warnings=set())
        votes = simulated_votes(scenario.task, sample["items"])
        if scenario.task.has_copilot:
            votes = suggesting.with_suggestions(scenario, votes)
        import_votes(scenario, json.dumps(votes).encode(), mapping={}, warnings=set())
