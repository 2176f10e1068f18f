"""Scenarios with a training. The known answer of every training unit is Q."""

from tests import studies

TRAINING = {"name": "Training", "purpose": "training", "size": 2}
MAIN = {"name": "Main"}


def texts(count=5, known=2, phases=(TRAINING, MAIN), **fields):
    items = [
        {"id": f"t{n}", "content": f"Text {n}"}
        | ({"ground_truth": "Q", "explanation": f"Because of <b>{n}</b>."} if n < known else {})
        for n in range(count)
    ]
    config = {"labels": studies.LABELS}
    return {"name": "Study", "type": "labeling", "config": config, "items": items, "phases": phases, **fields}


def conversations(**settings):
    first = studies.conversation("c0", ["Hello?", "Well?"], "Fine.", ["And?"])
    for message in first["content"]["messages"]:
        for span in message.get("spans", ()):
            span |= {"ground_truth": "Q", "explanation": "It <b>asks</b>."}
    phases = [TRAINING | {"size": 1, **settings}, MAIN]
    return studies.document(first, studies.conversation("c1", ["Study."]), phases=phases)
