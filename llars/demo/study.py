"""The demo: invented conversations, and votes that a random generator simulates."""

import json
import random
from itertools import count
from typing import Any

from labeling.importing.scenario import create_scenario
from labeling.importing.votes import import_votes
from llars.accounts.creating import create_account
from llars.accounts.models import User
from llars.demo.codebook import DESCRIPTION, INSTRUCTIONS, LABELS
from llars.demo.conversations import CONVERSATIONS, Conversation
from scenarios.transactions import write_transaction

# Per simulated rater: how often they stray from the intended label, and how much they have finished.
SIMULATED_RATERS = {"simulated-1": (0.06, 1.0), "simulated-2": (0.12, 1.0), "simulated-3": (0.16, 0.8)}


def create_demo_once() -> None:
    with write_transaction():
        if User.objects.filter(is_demo=True).exists():
            return
        names = ("demo" if number == 1 else f"demo{number}" for number in count(1))
        free = next(name for name in names if not User.objects.filter(username__iexact=name).exists())
        user = create_account(free, researcher=True)
        user.is_demo = True
        user.save()
        built = [_item(conversation) for conversation in CONVERSATIONS]
        document = {
            "name": "Demo: Counselling · Beratung",
            "description": DESCRIPTION,
            "instructions": INSTRUCTIONS,
            "type": "conversation_labeling",
            "config": {"labels": LABELS},
            "members": [{"username": user.username, "evaluation_role": "assessor"}],
            "items": [item for item, _intended in built],
        }
        scenario = create_scenario(document, user, warnings=set())
        votes = _simulate([vote for _item, intended in built for vote in intended])
        import_votes(scenario, json.dumps(votes).encode(), mapping={}, warnings=set())


def _item(conversation: Conversation) -> tuple[dict[str, Any], list[dict[str, str]]]:
    messages: list[dict[str, Any]] = []
    intended = []
    for number, turn in enumerate(conversation.turns, start=1):
        if isinstance(turn, str):
            messages.append({"message_id": number, "role": conversation.client, "content": turn})
            continue
        spans, start = [], 0
        for position, (label, text) in enumerate(turn, start=1):
            span_id = f"m{number}/s{position}"
            spans.append({"span_id": span_id, "start": start, "end": start + len(text)})
            intended.append({"item_id": conversation.id, "span_id": span_id, "value": label})
            start += len(text) + 1
        content = " ".join(text for _label, text in turn)
        messages.append(
            {"message_id": number, "role": conversation.counsellor, "content": content, "spans": spans}
        )
    return {"id": conversation.id, "label": conversation.title, "content": {"messages": messages}}, intended


def _simulate(intended: list[dict[str, str]]) -> list[dict[str, str]]:
    generator = random.Random(7)
    categories = [str(label["id"]) for label in LABELS if not label.get("flag")]
    return [
        vote
        | {"rater": name, "note": "Simulated vote"}
        | ({"value": generator.choice(categories)} if generator.random() < strays else {})
        for name, (strays, finished) in SIMULATED_RATERS.items()
        for vote in intended[: round(finished * len(intended))]
    ]
