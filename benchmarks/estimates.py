"""Measures `estimates` on a million units, on a real server: python -m benchmarks.estimates"""

import json
import os
import random
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from benchmarks.analysis import peak_memory
from tests.site import Site

UNITS = 1_000_000
SAMPLED_UNITS = 10_000
LABELS = [f"L{number}" for number in range(8)]
# For each task type: the units of an item, and what to compare by.
STUDIES = {"conversation_labeling": (100, ["quality", "speaker"]), "labeling": (1, ["quality"])}


def fill(per_item: int) -> None:
    """Inserts the rows directly. A simulated model votes on every unit, and two people on the sample."""
    from django.db import transaction

    from labeling.models import Item, Message, Phase, Rater, Unit, Vote
    from scenarios.db.bulk import insert_many
    from scenarios.db.chunks import in_chunks
    from scenarios.models import Scenario

    def insert(like: Any, rows: Iterable[dict[str, Any]]) -> None:
        shared = {field.attname: getattr(like, field.attname) for field in like._meta.concrete_fields}
        for batch in in_chunks((SimpleNamespace(**shared | row) for row in rows), lambda _row: 1, 5_000):
            insert_many(type(like), batch)

    scenario, generator, items = Scenario.objects.get(), random.Random(1), UNITS // per_item
    test, corpus = (
        Phase.objects.create(
            scenario=scenario, position=place, name=name, purpose=name, state="locked", copilot=False
        ).pk
        for place, name in enumerate(["test", "corpus"])
    )
    sampled = set(generator.sample(range(items), SAMPLED_UNITS // per_item))
    model, *people = (
        Rater.objects.create(scenario=scenario, name=f"simulated-{number}", kind=kind).pk
        for number, kind in enumerate(["llm", "human", "human"])
    )
    with transaction.atomic():
        insert(
            Item(scenario=scenario, form="text", text="A text of some length. " * 4, unit_count=per_item),
            (
                {
                    "position": n,
                    "external_id": f"i{n}",
                    "phase_id": test if n in sampled else corpus,
                    "metadata": {"number": n, "quality": generator.choice(["high", "fair", "low"])},
                }
                for n in range(items)
            ),
        )
        keys = list(Item.objects.values_list("pk", flat=True))
        if per_item == 1:
            insert(Unit(), ({"item_id": key} for key in keys))
        else:
            turns = (
                {"item_id": key, "index": n, "role": "AB"[n % 2]} for key in keys for n in range(per_item)
            )
            insert(Message(content="A message of some length.", labelable=True), turns)
            messages = list(Message.objects.order_by("pk").values_list("pk", "item"))
            spans = ({"item_id": item, "message_id": pk, "span_id": f"s{pk}"} for pk, item in messages)
            insert(Unit(start=0, end=9), spans)
        units = list(Unit.objects.order_by("pk").values_list("pk", "item__phase"))
        insert(
            Vote(is_done=True),
            (
                {
                    "unit_id": unit,
                    "rater_id": rater,
                    "value": generator.choice(LABELS)
                    if generator.random() < 0.1
                    else LABELS[unit * 7 % 11 % 8],
                }
                for unit, phase in units
                for rater in ([model, *people] if phase == test else [model])
            ),
        )


def cpu_seconds(site: Site) -> float:
    assert site.process
    ticks = Path(f"/proc/{site.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def measure(type_: str, per_item: int, keys: list[str]) -> None:
    print(f"{type_}, {UNITS:,} units in {UNITS // per_item:,} items")
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        site.add_account("owner", "--researcher")
        study = {"name": "Corpus", "type": type_, "config": {"labels": [{"id": one} for one in LABELS]}}
        (site.folder / "study.json").write_text(json.dumps(study | {"items": []}))
        site.manage("create_scenario", site.folder / "study.json", "--owner", "owner")
        site.manage("shell", "--command", f"from benchmarks.estimates import fill; fill({per_item})")
        site.start()
        try:
            for path in ["estimates", *(f"estimates?by={key}" for key in keys)]:
                start, cpu = time.perf_counter(), cpu_seconds(site)
                reply = site.call("owner", "GET", f"/1/{path}")
                taken, cpu = time.perf_counter() - start, cpu_seconds(site) - cpu
                assert reply["corpus"]["units"] == UNITS and reply["results"][-1]["corrected"]["ci"]
                print(f"  {path}: {taken:.1f} s, of which the server computed for {cpu:.1f} s")
            print(f"  the server's peak memory: {peak_memory(site)} MB")
        finally:
            site.kill()


if __name__ == "__main__":
    for name, study in STUDIES.items():
        measure(name, *study)
