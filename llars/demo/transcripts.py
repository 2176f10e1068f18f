"""Generates short counselling sessions from invented sentences. No real person said any of this."""

import random

from llars.demo.conversations import Conversation
from llars.demo.replies import SENTENCES, SUBJECTS, WEIGHTS

FIRST_WORDS = (
    "I keep thinking about {}, and I cannot switch off.",
    "I have not told anyone how much {} gets to me.",
)
LATER_WORDS = (
    "Some days are fine, and then it all comes back.",
    "I thought that it would be easier by now.",
    "Maybe. I have not looked at it that way.",
    "I do not want to be a burden to anyone.",
    "It helps a little to say it out loud.",
)
TURNS, SPANS_PER_TURN = 3, 2


def session(number: int, counsellor: str, generator: random.Random) -> Conversation:
    """`counsellor` is a key of `WEIGHTS`. No sentence comes twice in a session."""
    subject = generator.choice(SUBJECTS)
    unused = {label: generator.sample(some, len(some)) for label, some in SENTENCES.items()}
    turns: list[str | list[tuple[str, str]]] = []
    for words in (generator.choice(FIRST_WORDS), *generator.sample(LATER_WORDS, TURNS - 1)):
        spans: list[tuple[str, str]] = []
        while len(spans) < SPANS_PER_TURN:
            [label] = generator.choices(list(SENTENCES), WEIGHTS[counsellor])
            if unused[label]:
                spans.append((label, unused[label].pop().format(subject)))
        turns += [words.format(subject), spans]
    return Conversation(f"session-{number}", f"Session {number}", "Client", "Counsellor", turns)
