"""Simulates a paper's human evaluation: a crowd compares three systems, and so does a model."""

import json
import random
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from django.utils import timezone

from copilot.models import Suggestion
from copilot.versions import versions_for
from labeling.consent.agreements import agree
from labeling.consent.questions import answer
from labeling.crowd.guests import Visit, admit
from labeling.crowd.outcomes import store_completed
from labeling.exclusion import exclude
from labeling.importing.scenario import create_scenario
from labeling.importing.votes import import_votes
from labeling.models import Participant, Unit
from labeling.training.attempts import follow_training
from llars.accounts.models import User
from llars.demo import outputs
from llars.demo.connections import LARGE, add_simulated_models, store_answers
from llars.demo.samples import CRITERIA
from scenarios.access import authorise
from scenarios.crowd_shapes import Crowd
from scenarios.grants import Can
from scenarios.links import create_link
from scenarios.models import JoinLink, Scenario
from scenarios.team import Roles

NAME = "Demo: A human evaluation (simulated)"
LESSONS, CHECKS, RATERS_PER_PAIR, PAIRS_PER_WORKER = 3, 2, 3, 40
# The spread of a worker's and of the judge's impression of a reply.
WORKER_NOISE, JUDGE_NOISE = 0.3, 0.25
# What a hundred further characters add to the judge's impression.
LENGTH_BIAS = 1.3
# Two impressions that are closer than this make a tie.
TIE_WITHIN = 0.1
CODES = Crowd(completion_url="https://example.org/?cc=DONE", screen_out_url="https://example.org/?cc=OUT")
REASON = "Failed both checks, and took a second for each pair (simulated)"
DESCRIPTION = {
    "en": "Three simulated systems, a simulated crowd and a simulated judge that likes long replies. Open "
    "Evaluation, then Leaderboard or Model as judge.",
    "de": "Drei simulierte Systeme, eine simulierte Crowd und ein simulierter Juror, der lange Antworten "
    "mag. Die Ergebnisse stehen unter Evaluation.",
}
Row = dict[str, Any]


class Pair(NamedTuple):
    unit: Unit
    # By the id of the candidate.
    outputs: dict[str, outputs.Output]


def create_human_evaluation(owner: User) -> None:
    generator = random.Random(5)
    cases = outputs.cases(generator)
    add_simulated_models(*outputs.SYSTEMS)
    scenario = create_scenario(_document(cases, generator), owner, warnings=set())
    access = authorise(owner, scenario.pk, Can.EDIT)
    link = create_link([access], Roles(), crowd=CODES)
    pairs = _pairs_in(scenario, cases)
    shares = []
    for _round in range(RATERS_PER_PAIR):
        mixed = generator.sample(pairs, len(pairs))
        shares += [mixed[at : at + PAIRS_PER_WORKER] for at in range(0, len(mixed), PAIRS_PER_WORKER)]
    # The first worker guesses, so the last one rates the same pairs again.
    shares.append(shares[0])
    workers = [_arrive(link, number, generator) for number in range(1, len(shares) + 1)]
    votes: list[Row] = [
        row | {"rater": worker.user.get_username(), "note": "Simulated vote"}
        for worker, share in zip(workers, shares, strict=True)
        for row in _work(share, generator, guesses=worker is workers[0])
    ]
    import_votes(scenario, json.dumps(votes).encode(), mapping={}, warnings=set())
    follow_training(scenario)
    for rater in scenario.raters.exclude(user=None):
        store_completed(rater)
    exclude(access, scenario.raters.get(user=workers[0].user), REASON)
    for worker in workers:
        spent = sum(row["time_ms"] for row in votes if row["rater"] == worker.user.get_username())
        worker.arrived_at = timezone.now() - timedelta(minutes=1, milliseconds=spent)
        worker.save(update_fields=["arrived_at"])
    [judge] = versions_for(scenario, [], [LARGE])
    store_answers(judge, (_judged(pair, generator) for pair in pairs))


def _document(cases: list[outputs.Case], generator: random.Random) -> dict[str, Any]:
    return {
        "name": NAME,
        "description": DESCRIPTION,
        "instructions": "Someone writes to a counselling service. Choose the more helpful reply.",
        "type": "comparison",
        "config": {"pairs": "all", "criteria": CRITERIA},
        "generate": {
            "models": list(outputs.SYSTEMS),
            "prompts": [{"name": "counsellor", "text": "Reply as a counsellor would:\n\n{text}"}],
            "cases": [one.as_document() for one in cases],
        },
        "llm_assessors": [LARGE],
        "distribution": {
            "mode": "pool",
            "raters_per_item": RATERS_PER_PAIR,
            "items_per_rater": PAIRS_PER_WORKER,
        },
        "consent": "This is a demo. In a real study, this text says what you store, and for how long.",
        "questions": [{"id": "age", "type": "number", "text": {"en": "Your age", "de": "Ihr Alter"}}],
        "checks": {"every": PAIRS_PER_WORKER // CHECKS},
        "phases": [{"name": "Training", "purpose": "training", "size": LESSONS}, {"name": "Study"}],
        "items": [
            *(outputs.obvious_pair(f"lesson-{number}", generator) for number in range(LESSONS)),
            *(one.with_outputs() for one in cases),
            *(outputs.obvious_pair(f"check-{one}", generator) | {"check": True} for one in range(CHECKS)),
        ],
    }


def _pairs_in(scenario: Scenario, cases: list[outputs.Case]) -> list[Pair]:
    by_id = {one.id: one.outputs for one in cases}
    units = Unit.objects.filter(item__scenario=scenario, item__cluster__in=by_id).order_by("item__position")
    return [
        Pair(
            unit,
            {
                one.external_id: by_id[unit.item.cluster][one.external_id]
                for one in unit.item.candidates.all()
            },
        )
        for unit in units.prefetch_related("item__candidates")
    ]


def _arrive(link: JoinLink, number: int, generator: random.Random) -> Participant:
    worker = admit(link, Visit(f"simulated-worker-{number}"))
    access = authorise(worker.user, worker.scenario_id, None)
    agree(access)
    answer(access, {"age": generator.randint(19, 64)})
    return worker


def _work(share: list[Pair], generator: random.Random, *, guesses: bool) -> Iterator[Row]:
    def row(item_id: str, value: str) -> Row:
        seconds = (1 if guesses else 11) * generator.lognormvariate(0, 0.3)
        return {"item_id": item_id, "value": value, "time_ms": round(1000 * seconds)}

    yield from (row(f"lesson-{number}", "kind") for number in range(LESSONS))
    yield from (row(f"check-{number}", "curt" if guesses else "kind") for number in range(CHECKS))
    for pair in share:
        choice = generator.choice(list(pair.outputs)) if guesses else _choice(pair, generator, WORKER_NOISE)
        position = {} if choice == "tie" else {"position_shown": generator.randrange(2)}
        yield row(pair.unit.item.external_id, choice) | position


def _judged(pair: Pair, generator: random.Random) -> Suggestion:
    positions = dict(zip(pair.outputs, generator.sample(range(2), 2), strict=True))
    value = _choice(pair, generator, JUDGE_NOISE, LENGTH_BIAS)
    return Suggestion(unit=pair.unit, value=value, positions=positions)


def _choice(pair: Pair, generator: random.Random, noise: float, length_bias: float = 0) -> str:
    (low, _worse), (high, better) = sorted(
        (generator.gauss(one.quality, noise) + length_bias * len(one.text) / 100, id_)
        for id_, one in pair.outputs.items()
    )
    return better if high - low > TIE_WITHIN else "tie"
