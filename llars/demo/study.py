"""Creates the demo: a scenario of each task type, one with findings and one with a training."""

import json

from labeling.importing.scenario import create_scenario
from labeling.importing.votes import import_votes
from llars.accounts.models import User
from llars.demo import suggesting
from llars.demo.accounts import create_demo_account
from llars.demo.codebook import DESCRIPTION
from llars.demo.corpus import create_corpus_study
from llars.demo.raters import create_study_of_raters
from llars.demo.samples import sample_documents
from llars.demo.simulating import simulated_votes
from scenarios.db.transactions import write_transaction

WITH_COPILOT = "conversation_labeling"


def create_demo_once() -> None:
    with write_transaction():
        if User.objects.filter(is_demo=True).exists():
            return
        user = create_demo_account("demo", researcher=True)
        user.is_demo = True
        user.save()
        members = [{"username": user.username, "evaluation_role": "assessor"}]
        suggesting.add_simulated_connection()
        # Reversed because the home page lists the newest scenario first.
        for sample in reversed(sample_documents().values()):
            if sample["type"] == WITH_COPILOT:
                create_study_of_raters(user)
                create_corpus_study(user)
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
