"""Generates counsellors' replies for the demo from invented sentences. No real person said any of this."""

import random
from itertools import product
from typing import NamedTuple

SUBJECTS = (
    "the move", "the rent", "the night shifts", "the exam", "the new team", "the loan", "the diagnosis",
    "the long commute", "the argument at home", "the letter from the bank", "the lack of sleep",
    "the care for your mother", "the job search", "the divorce", "the missed deadline", "the noise next door",
    "the waiting list", "the unpaid bill", "the change of school", "the talk with your manager",
)  # fmt: skip
OPENINGS = ("", "I see. ", "All right. ", "Mm. ", "Okay. ")
SENTENCES = {
    "question": (
        "What is the hardest part of {}?",
        "Who else knows about {}?",
        "When did you start to worry about {}?",
        "What have you tried so far about {}?",
    ),
    "reflection": (
        "So {} follows you through the whole day.",
        "You feel alone with {}.",
        "Part of you wants to face {}, and part of you is tired.",
        "It sounds as if {} took you by surprise.",
    ),
    "affirmation": (
        "You have kept going in spite of {}.",
        "It took courage to bring up {}.",
        "You have thought about {} with great care.",
    ),
    "information": (
        "Many people need months to come to terms with something like {}.",
        "We have a free evening group in which {} could be discussed.",
        "Stress from something like {} often shows in the body first.",
    ),
    "advice": (
        "Write down what bothers you most about {}.",
        "You could tell one friend about {} this week.",
        "Try to set aside ten minutes a day for {}.",
    ),
}
# How often each kind of counsellor gives each label, in the order of `SENTENCES`.
WEIGHTS = {"experienced": (30, 36, 18, 10, 6), "trainee": (31, 13, 17, 15, 24)}


class Reply(NamedTuple):
    id: str
    text: str
    label: str
    counsellor: str


def replies(count: int, generator: random.Random) -> list[Reply]:
    """Returns replies with their intended labels. No text comes twice."""
    unused = {label: list(product(OPENINGS, some, SUBJECTS)) for label, some in SENTENCES.items()}
    found = []
    for number in range(1, count + 1):
        counsellor = generator.choice(list(WEIGHTS))
        [label] = generator.choices(list(SENTENCES), WEIGHTS[counsellor])
        opening, sentence, subject = unused[label].pop(generator.randrange(len(unused[label])))
        found.append(Reply(f"reply-{number}", opening + sentence.format(subject), label, counsellor))
    return found
