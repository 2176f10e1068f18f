"""Simulates a study with a training and checks, in which one rater guesses and one tires halfway."""

import json
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.utils import timezone

from labeling.importing.scenario import create_scenario
from labeling.importing.votes import import_votes
from labeling.models import CheckRecord
from labeling.training.attempts import follow_training
from llars.accounts.models import User
from llars.demo.accounts import SIMULATED, create_demo_account
from llars.demo.codebook import LABELS
from llars.demo.replies import SENTENCES, Reply, replies
from scenarios.access import authorise
from scenarios.team import answer_invitation

LESSONS, ITEMS, EVERY, ALLOWED_FAILURES = 10, 720, 40, 8
CHECKS = ITEMS // EVERY
EXPLANATIONS = {
    "question": "The counsellor asks for something that they do not know yet.",
    "reflection": "The counsellor says back what the client meant or felt, and adds nothing.",
    "affirmation": "The counsellor names a strength or an effort of the client.",
    "information": "The counsellor states a fact or an offer, and does not say what to do.",
    "advice": "The counsellor says what the client could do.",
}
DESCRIPTION = {
    "en": "Generated texts and simulated raters, of whom one guesses and one tires halfway. Open Evaluation, "
    "then Raters, to see who is who, or start labeling to try the training.",
    "de": "Generierte Texte und simulierte Personen, von denen eine rät und eine nach der Hälfte ermüdet. "
    "Unter Evaluation → Bewertende sehen Sie, wer wer ist. Das Training können Sie selbst ausprobieren.",
}


class Manner(NamedTuple):
    wrong_in_training: int
    # For each half of the work: the probability of a random answer, and the usual seconds for a decision.
    halves: tuple[tuple[float, float], ...] = ()


CAREFUL = Manner(0, ((0.05, 6.5), (0.05, 6)))
TIRES = Manner(1, ((0.07, 6), (0.65, 3.5)))
GUESSES = Manner(2, ((1, 1.2), (1, 1.1)))
FAILS = Manner(5)
MANNERS = (CAREFUL, TIRES, Manner(1, ((0.1, 8), (0.1, 7))), GUESSES, FAILS)


def create_study_of_raters(owner: User) -> None:
    generator = random.Random(3)
    texts = replies(LESSONS + CHECKS + ITEMS, generator)
    lessons, checks, items = texts[:LESSONS], texts[LESSONS : LESSONS + CHECKS], texts[LESSONS + CHECKS :]
    # Only members train, so these raters have accounts. Nobody can sign in to them.
    team = {
        create_demo_account(SIMULATED + letter): one for letter, one in zip("abcde", MANNERS, strict=True)
    }
    scenario = create_scenario(_document(lessons, checks, items, [owner, *team]), owner, warnings=set())
    votes = []
    for user, manner in team.items():
        answer_invitation(authorise(user, scenario.pk, None), "accept")
        own = [
            *_training(manner, lessons),
            *_work(manner, checks, generator),
            *_work(manner, items, generator),
        ]
        votes += [row | {"rater": user.username} for row in own]
    import_votes(scenario, json.dumps(votes).encode(), mapping={}, warnings=set())
    follow_training(scenario)
    guesser = scenario.raters.get(user=next(user for user, manner in team.items() if manner == GUESSES))
    CheckRecord.objects.update_or_create(rater=guesser, defaults={"paused_at": timezone.now()})


def _document(
    lessons: list[Reply], checks: list[Reply], items: list[Reply], team: list[User]
) -> dict[str, Any]:
    def known(reply: Reply) -> dict[str, Any]:
        return _item(reply) | {"ground_truth": reply.label, "explanation": EXPLANATIONS[reply.label]}

    return {
        "name": "Demo: Training and checks · Training und Kontrollitems",
        "description": DESCRIPTION,
        "type": "labeling",
        "config": {"labels": [one for one in LABELS if one["id"] in SENTENCES]},
        "members": [{"username": user.username, "evaluation_role": "assessor"} for user in team],
        "checks": {"every": EVERY, "allowed_failures": ALLOWED_FAILURES},
        "phases": [
            {"name": "Training", "purpose": "training", "size": LESSONS, "attempts": 1},
            {"name": "Study"},
        ],
        "items": [
            *map(known, lessons),
            *map(_item, items),
            *(known(one) | {"check": True} for one in checks),
        ],
    }


def _item(reply: Reply) -> dict[str, Any]:
    return {"id": reply.id, "content": reply.text}


def _training(manner: Manner, lessons: list[Reply]) -> Iterator[dict[str, Any]]:
    for number, reply in enumerate(lessons):
        wrong = next(label for label in SENTENCES if label != reply.label)
        yield {"item_id": reply.id, "value": wrong if number < manner.wrong_in_training else reply.label}


def _work(manner: Manner, texts: list[Reply], generator: random.Random) -> Iterator[dict[str, Any]]:
    for number, reply in enumerate(texts if manner.halves else ()):
        guesses, seconds = manner.halves[2 * number // len(texts)]
        yield {
            "item_id": reply.id,
            "value": generator.choice(list(SENTENCES)) if generator.random() < guesses else reply.label,
            "time_ms": round(1000 * seconds * generator.lognormvariate(0, 0.4)),
        }
