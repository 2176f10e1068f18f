"""Simulates a counselling study: people label samples, and the best model and prompt label the corpus."""

import json
import random
from itertools import product
from typing import Any

from copilot.held_out import record_use
from copilot.models import Suggestion
from copilot.prompts.named import choose, save_prompt
from copilot.versions import versions_for
from evaluation.adjudication.rulings import UnitRuling, rule_on_unit
from labeling.importing.scenario import create_scenario
from labeling.importing.votes import import_votes
from labeling.models import Phase, Unit
from llars.accounts.models import User
from llars.demo.codebook import INSTRUCTIONS, LABELS
from llars.demo.connections import LARGE, SMALL, add_simulated_models, store_answers
from llars.demo.conversations import as_item
from llars.demo.replies import SENTENCES, WEIGHTS
from llars.demo.simulating import SIMULATED_RATERS
from llars.demo.transcripts import session
from scenarios.access import Access, authorise
from scenarios.grants import Can

NAME = "Demo: A counselling study (simulated)"
SESSIONS, CALIBRATION, DEVELOPMENT, TEST = 200, 6, 12, 50
# The probability of a simulated person's random answer, in the calibration and after it.
EARLY_SLIPS, SLIPS = 0.12, 0.015
# The models take these for reflections.
MISTAKEN = ("affirmation", "information")
CHOSEN = "with definitions"
# For each prompt: its text, and the probabilities of the typical mistake and of a random answer.
PROMPTS = {
    "default": ("", 0.65, 0.15),
    "one line": ("Label this sentence of a counsellor.\n\n{codebook}\n\n{context}", 0.8, 0.3),
    CHOSEN: (
        "Label what the counsellor does with this sentence. A reflection says back what the client meant or "
        "felt, and adds no praise and no facts.\n\n{codebook}\n\n{context}",
        0.42,
        0.01,
    ),
}
# For each model: its further probability of a random answer.
MODELS = {LARGE: 0, SMALL: 0.25}
DESCRIPTION = {
    "en": "Generated sessions, simulated raters and a simulated model that sees too many reflections. "
    "Open Evaluation, then Findings, to see its bias corrected.",
    "de": "Generierte Gespräche, simulierte Personen und ein simuliertes Modell, das zu viele "
    "Spiegelungen sieht. Unter Evaluation → Befunde sehen Sie, wie seine Verzerrung korrigiert wird.",
}
# The intended label of each unit, which has its item and phase.
Labels = dict[Unit, str]


def create_corpus_study(owner: User) -> None:
    generator = random.Random(1)
    items = []
    by_span: dict[tuple[str, str], str] = {}
    for number in range(1, SESSIONS + 1):
        counsellor = generator.choice(list(WEIGHTS))
        item, rows = as_item(session(number, counsellor, generator))
        items.append(item | {"metadata": {"counsellor": counsellor}})
        by_span |= {(row["item_id"], row["span_id"]): row["value"] for row in rows}
    add_simulated_models(*MODELS)
    scenario = create_scenario(_document(items), owner, warnings=set())
    access = authorise(owner, scenario.pk, Can.EDIT)
    units = Unit.objects.filter(item__scenario=scenario).prefetch_related("item__phase")
    intended = {
        unit: by_span[unit.item.external_id, unit.span_id] for unit in units.order_by("item__position", "pk")
    }
    _let_people_label(access, intended, generator)
    _let_models_label(access, intended, generator)


def _document(items: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "name": NAME,
        "description": DESCRIPTION,
        "instructions": INSTRUCTIONS,
        "type": "conversation_labeling",
        "config": {"labels": [one for one in LABELS if one["id"] in SENTENCES or one.get("flag")]},
        "llm_assessors": list(MODELS),
        "phases": [
            {"name": "Calibration", "size": CALIBRATION},
            {"name": "Development", "purpose": "development", "size": DEVELOPMENT, "seed": 1},
            {"name": "Test", "purpose": "test", "size": TEST, "seed": 2},
            {"name": "Corpus", "purpose": "corpus"},
        ],
        "items": items,
    }


def _purpose_of(unit: Unit) -> str:
    assert unit.item.phase
    return unit.item.phase.purpose


def _let_people_label(access: Access, intended: Labels, generator: random.Random) -> None:
    votes, disputed = [], {}
    for unit, label in intended.items():
        slips = SLIPS if _purpose_of(unit) in Phase.DRAWN else EARLY_SLIPS
        for name in SIMULATED_RATERS if _purpose_of(unit) != Phase.Purpose.CORPUS else ():
            value = _answer(label, generator, 0, slips)
            place = {"item_id": unit.item.external_id, "span_id": unit.span_id}
            votes.append(place | {"rater": name, "value": value, "note": "Simulated vote"})
            if value != label:
                disputed[unit.pk] = label
    import_votes(access.scenario, json.dumps(votes).encode(), mapping={}, warnings=set())
    for unit_id, label in disputed.items():
        rule_on_unit(access, unit_id, UnitRuling(value=label, note="Simulated ruling"))


def _let_models_label(access: Access, intended: Labels, generator: random.Random) -> None:
    for name, (text, *_errors) in PROMPTS.items():
        if text:
            save_prompt(access, {"name": name, "prompt": text})
    choose(access, CHOSEN, LARGE)
    versions = versions_for(access.scenario, list(PROMPTS), list(MODELS))
    for (prompt, model), version in zip(product(PROMPTS, MODELS), versions, strict=True):
        _text, mistakes, slips = PROMPTS[prompt]
        is_chosen = (prompt, model) == (CHOSEN, LARGE)
        answers = (
            Suggestion(unit=unit, value=_answer(label, generator, mistakes, slips + MODELS[model]))
            for unit, label in intended.items()
            if is_chosen or _purpose_of(unit) == Phase.Purpose.DEVELOPMENT
        )
        store_answers(version, answers)
        if is_chosen:
            record_use(version)


def _answer(label: str, generator: random.Random, mistakes: float, slips: float) -> str:
    if generator.random() < slips:
        return generator.choice(list(SENTENCES))
    return "reflection" if label in MISTAKEN and generator.random() < mistakes else label
