"""Invents the cases of the demo's human evaluation, and what three simulated systems answer."""

import random
from itertools import product
from typing import Any, NamedTuple

from llars.demo.connections import LARGE, MEDIUM, SMALL
from llars.demo.replies import SENTENCES, SUBJECTS
from llars.demo.transcripts import FIRST_WORDS

CURT = "Everyone has problems. Just stop thinking about {}."
# For each kind of reply: the labels of its sentences, and how good the simulated people find it.
KINDS = (
    (("reflection", "question"), 2.0),
    (("affirmation", "information", "advice"), 1.2),
    (("information",), 0.4),
    (("advice",), 0.0),
)
# How often each system gives each kind of reply.
SYSTEMS = {LARGE: (6, 4, 0, 0), MEDIUM: (2, 3, 4, 1), SMALL: (0, 1, 3, 6)}


class Output(NamedTuple):
    text: str
    quality: float


class Case(NamedTuple):
    id: str
    text: str
    outputs: dict[str, Output]

    def as_document(self) -> dict[str, Any]:
        return {"id": self.id, "content": self.text}

    def with_outputs(self) -> dict[str, Any]:
        candidates = [
            {"id": name, "content": one.text, "source": {"type": "llm", "name": name}}
            for name, one in self.outputs.items()
        ]
        return self.as_document() | {"candidates": candidates}


def cases(generator: random.Random) -> list[Case]:
    found = []
    for number, (words, subject) in enumerate(product(FIRST_WORDS, SUBJECTS), start=1):
        outputs: dict[str, Output] = {}
        for name, weights in SYSTEMS.items():
            while name not in outputs:
                [(labels, quality)] = generator.choices(KINDS, weights)
                output = Output(_reply(labels, subject, generator), quality)
                if output not in outputs.values():
                    outputs[name] = output
        found.append(Case(f"case-{number}", words.format(subject), outputs))
    return found


def obvious_pair(id_: str, generator: random.Random) -> dict[str, Any]:
    """Returns an item for the training or a check, with a kind and a curt reply."""
    subject = generator.choice(SUBJECTS)
    return {
        "id": id_,
        "content": generator.choice(FIRST_WORDS).format(subject),
        "candidates": [
            {"id": "kind", "content": _reply(KINDS[0][0], subject, generator)},
            {"id": "curt", "content": CURT.format(subject)},
        ],
        "ground_truth": "kind",
        "explanation": "One reply shows that it has listened. The other dismisses the worry.",
    }


def _reply(labels: tuple[str, ...], subject: str, generator: random.Random) -> str:
    first, *others = (generator.choice(SENTENCES[label]) for label in labels)
    return " ".join([first.format(subject), *(one.format("this") for one in others)])
