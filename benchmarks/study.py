"""A generated study of the size that LLARS is designed for: 86 conversations and some 8,300 spans."""

import random
from typing import Any

from tests.studies import conversation

WORDS = [
    "so",
    "you",
    "feel",
    "that",
    "things",
    "have",
    "changed",
    "since",
    "then",
    "and",
    "want",
    "more",
    "time",
]
LONGEST_MESSAGES = 598
OTHER_MESSAGES = 104


def generated_study() -> dict[str, Any]:
    generator = random.Random(1)

    def sentence() -> str:
        return " ".join(generator.choices(WORDS, k=generator.randint(3, 20))).capitalize() + "."

    def turns(count: int) -> list[str | list[str]]:
        return [
            [sentence() for _span in range(generator.choice([1, 1, 2, 3]))] if number % 2 else sentence()
            for number in range(count)
        ]

    lengths = [LONGEST_MESSAGES, *[OTHER_MESSAGES] * 85]
    return {
        "name": "Generated",
        "type": "conversation_labeling",
        "config": {"labels": [{"id": f"L{number}"} for number in range(1, 9)]},
        "items": [conversation(f"c{number}", *turns(length)) for number, length in enumerate(lengths)],
    }
