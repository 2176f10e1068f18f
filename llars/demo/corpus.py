"""Simulates a study in which people label a sample and a biased model labels the corpus."""

import json
import random
from collections.abc import Iterable
from typing import Any

from copilot.connections import save_connection
from copilot.held_out import record_use
from copilot.models import Connection, Suggestion, Version
from copilot.prompts.named import choose, save_prompt
from copilot.versions import versions_for, vote_as
from evaluation.adjudication.rulings import UnitRuling, rule_on_unit
from labeling.importing.scenario import create_scenario
from labeling.importing.votes import import_votes
from labeling.models import Phase, Unit
from llars.accounts.models import User
from llars.demo.codebook import LABELS
from llars.demo.replies import SENTENCES, Reply, replies
from llars.demo.simulating import SIMULATED_RATERS
from llars.demo.suggesting import RATIONALE
from scenarios.access import authorise
from scenarios.grants import Can

MODEL = "Simulated model"
ITEMS, DEVELOPMENT, TEST = 1000, 60, 160
# The probability of a simulated person's random answer.
SLIPS = 0.02
# The model takes these for reflections.
MISTAKEN = ("affirmation", "information")
CHOSEN = "with definitions"
# For each prompt: its text, and the probabilities of the model's typical mistake and of a random answer.
PROMPTS = {
    "default": ("", 0.65, 0.15),
    "one line": ("Label this reply of a counsellor.\n\n{codebook}\n\n{context}", 0.8, 0.3),
    CHOSEN: (
        "Label what the counsellor does with this reply. A reflection says back what the client meant or "
        "felt, and adds no praise and no facts.\n\n{codebook}\n\n{context}",
        0.42,
        0.01,
    ),
}
DESCRIPTION = {
    "en": "Generated texts, simulated votes and a simulated model that sees too many reflections. "
    "Open Evaluation, then Findings, to see its bias corrected.",
    "de": "Generierte Texte, simulierte Bewertungen und ein simuliertes Modell, das zu viele "
    "Spiegelungen sieht. Unter Evaluation → Befunde sehen Sie, wie seine Verzerrung korrigiert wird.",
}


def create_corpus_study(owner: User) -> None:
    generator = random.Random(1)
    by_id = {one.id: one for one in replies(ITEMS, generator)}
    if not Connection.objects.filter(name=MODEL).exists():
        save_connection(Connection(name=MODEL, model="simulated"))
    scenario = create_scenario(_document(by_id.values()), owner, warnings=set())
    access = authorise(owner, scenario.pk, Can.EDIT)
    units = Unit.objects.filter(item__scenario=scenario).order_by("item__position")
    rows = list(units.values_list("pk", "item__external_id", "item__phase__purpose"))
    votes = [
        {
            "item_id": id_,
            "rater": name,
            "value": _answer(by_id[id_], generator, 0, SLIPS),
            "note": "Simulated vote",
        }
        for name in list(SIMULATED_RATERS)[:2]
        for _unit, id_, purpose in rows
        if purpose in Phase.DRAWN
    ]
    import_votes(scenario, json.dumps(votes).encode(), mapping={}, warnings=set())
    disputed = {one["item_id"] for one in votes if one["value"] != by_id[one["item_id"]].label}
    for unit, id_, _purpose in rows:
        if id_ in disputed:
            rule_on_unit(access, unit, UnitRuling(value=by_id[id_].label, note="Simulated ruling"))
    for name, (text, *_errors) in PROMPTS.items():
        if text:
            save_prompt(access, {"name": name, "prompt": text})
    choose(access, CHOSEN, MODEL)
    for name, version in zip(PROMPTS, versions_for(scenario, list(PROMPTS), [MODEL]), strict=True):
        _text, mistakes, slips = PROMPTS[name]
        answers = {
            unit: _answer(by_id[id_], generator, mistakes, slips)
            for unit, id_, purpose in rows
            if name == CHOSEN or purpose == Phase.Purpose.DEVELOPMENT
        }
        _store(version, answers)
        if name == CHOSEN:
            record_use(version)


def _document(texts: Iterable[Reply]) -> dict[str, Any]:
    return {
        "name": "Demo: Findings · Befunde",
        "description": DESCRIPTION,
        "type": "labeling",
        "config": {"labels": [one for one in LABELS if one["id"] in SENTENCES]},
        "llm_assessors": [MODEL],
        "phases": [
            {"name": "Development", "purpose": "development", "size": DEVELOPMENT, "seed": 1},
            {"name": "Test", "purpose": "test", "size": TEST, "seed": 2},
            {"name": "Corpus", "purpose": "corpus"},
        ],
        "items": [
            {"id": one.id, "content": one.text, "metadata": {"counsellor": one.counsellor}} for one in texts
        ],
    }


def _answer(reply: Reply, generator: random.Random, mistakes: float, slips: float) -> str:
    if generator.random() < slips:
        return generator.choice(list(SENTENCES))
    return "reflection" if reply.label in MISTAKEN and generator.random() < mistakes else reply.label


def _store(version: Version, answers: dict[int, str]) -> None:
    assert version.rater
    suggestions = (
        Suggestion(version=version, unit_id=unit, value=value, rationale=RATIONALE, model="simulated")
        for unit, value in answers.items()
    )
    vote_as(version.rater, Suggestion.objects.bulk_create(suggestions))
