"""Simulates a finished study that comes as a sheet with a column for each coder."""

import random

from labeling.importing.scenario import create_scenario
from labeling.importing.votes import import_votes
from llars.accounts.models import User
from llars.demo.codebook import LABELS
from llars.demo.replies import SENTENCES, replies
from llars.demo.simulating import SIMULATED_RATERS

NAME = "Demo: Alpha from a sheet (simulated)"
ROWS = 120
# The probability of a coder's random answer.
SLIPS = 0.08
DESCRIPTION = {
    "en": "A sheet with generated texts and a column for each of three simulated coders. To bring your own, "
    "choose “Import a finished study” on the start page.",
    "de": "Eine Tabelle mit generierten Texten und je einer Spalte für drei simulierte Personen. Ihre eigene "
    "Tabelle importieren Sie auf der Startseite.",
}


def create_study_from_a_sheet(owner: User) -> None:
    generator = random.Random(2)
    texts = replies(ROWS, generator)
    document = {
        "name": NAME,
        "description": DESCRIPTION,
        "type": "labeling",
        "config": {"labels": [one for one in LABELS if one["id"] in SENTENCES]},
        "items": [{"id": one.id, "content": one.text} for one in texts],
    }
    rows = [["item_id", *SIMULATED_RATERS]]
    for one in texts:
        slips = [generator.random() < SLIPS for _coder in SIMULATED_RATERS]
        rows.append([one.id, *(generator.choice(list(SENTENCES)) if slip else one.label for slip in slips)])
    sheet = "\n".join(map(",".join, rows))
    import_votes(create_scenario(document, owner, set()), sheet.encode(), mapping={}, warnings=set())
