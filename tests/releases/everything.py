"""Two studies that use every feature between them. All votes are simulated, and the model is the stand-in."""

from copilot.connections import save_connection
from copilot.models import Connection
from evaluation.exports.tables import TABLES
from labeling.models import Item, Phase, Rater, Unit
from scenarios.models import Scenario
from tests import generation, studies, tasks
from tests.conftest import Person, Study
from tests.crowd import arrive, crowd_study
from tests.labeling.crowd.ways import CONSENT
from tests.provider import answering

MODELS = ("small", "large")
LABELS = [
    {"id": "Q", "label": "Question", "group": "asking", "examples": ["How come?"]},
    {"id": "C", "label": "Closed question", "group": "asking", "examples": ["Is it so?"]},
    {"id": "R", "label": {"en": "Reflection", "de": "Spiegelung"}, "speakers": ["counsellor"]},
    {"id": "A", "label": "Advice", "counter_examples": ["What would help?"]},
    {"id": "FLAG", "label": "Wrong boundary", "flag": True},
]
PHASES = [
    {"name": "Training", "purpose": "training", "size": 1, "pass_mark": 0.5, "attempts": 3},
    {"name": "Calibration", "size": 2},
    {"name": "Development", "purpose": "development", "size": 2, "seed": 1},
    {"name": "Test", "purpose": "test", "size": 10, "seed": 2},
    {"name": "Corpus", "purpose": "corpus"},
]
# The routes of figures and records. Their replies do not depend on the time at which they are asked.
ROUTES = ("/document", "/phases", "/raters", "/stats?raters=all", "/stats?excluded=include", "/consents")
COUNSELLING_ROUTES = (
    "/stats?depth=1", "/gold", "/gold/history", "/anchoring", "/alt-test", "/prompts", "/prompt-comparison",
    "/estimates?model=small+/+few&by=site", "/llm/outputs", "/codebook/splits",
)  # fmt: skip
CROWD_ROUTES = ("/leaderboard", "/judges", "/generation/outputs")


def done(response):
    assert response.status_code in (200, 201, 202, 204), response.content
    return response.json() if response.content else None


def build(olga, ana, ben, provider):
    """Returns the counselling study and the crowd study. Each has the `routes` that suit it."""
    for name in MODELS:
        connection = Connection(name=name, base_url=provider.url, model=name, price_in=1, price_out=2)
        save_connection(connection, f"key-of-{name}")
    provider.reply = reply
    return _counselling(olga, ana, ben), _crowd(olga)


def answers_of(study):
    """Returns the study's figures and every table that it can export, by their paths below /scenarios."""
    scenario = Scenario.objects.get(pk=study.id)
    tables = [
        f"/export?format=json&table={name}" for name, one in TABLES.items() if not one.why_not_for(scenario)
    ]
    return {f"/{study.id}{path}": study.get(study.owner, path) for path in (*study.routes, *tables)}


def reply(asked):
    """Writes a text, or gives one of the allowed answers. The same request always gets the same reply."""
    if "Its schema: " not in asked.prompt:
        return generation.writing(asked)
    allowed = asked.schema["properties"]["answer"]["enum"]
    return answering(answer=allowed[len(asked.user) % len(allowed)])(asked)


def _conversation(name, number, **fields):
    spans = [f"What happened on day {number}?", f"That sounds {'very ' * (number % 4)}hard."]
    return studies.conversation(name, "I cannot sleep.", spans, **fields)


def _counselling(olga, ana, ben):
    known = {"ground_truth": "C", "explanation": "Yes or no answers it."}
    items = [
        studies.conversation("training", ["Did you sleep?", "Is it loud?"], **known),
        studies.conversation("check", ["Are you tired?"], check=True, **known),
        *(
            _conversation(f"c{n}", n, metadata={"site": "AB"[n % 2]}, cluster=f"client {n}")
            for n in range(18)
        ),
    ]
    copilot = {"enabled": True, "model": "small", "hidden_control_ratio": 0.5, "hidden_control_salt": "salt"}
    config = {"labels": LABELS, "groups": [{"id": "asking", "label": "Asking"}], "copilot": copilot}
    settings = {"phases": PHASES, "checks": {"every": 3}, "llm_assessors": ["small"], **CONSENT}
    document = studies.document(*items, config=config, name="Counselling", description="Simulated votes")
    cem, dora = Person("cem"), Person("dora")
    study = Study(olga, document | settings, [ana, ben, cem, dora])
    study.routes, phases = ROUTES + COUNSELLING_ROUTES, Phase.objects.filter(scenario=study.id)
    calibration, development = (phases.get(name=name).pk for name in ("Calibration", "Development"))

    def change(method, path, body=None):
        return done(study.call(olga, method, path, body))

    change("POST", "/llm", {"phase": calibration})
    study.work()
    for person, values in ((ana, "QRCRQAR"), (ben, "QRQRCARQR"), (cem, "AQ")):
        done(study.call(person, "POST", "/consent", {"agree": True}))
        done(study.call(person, "POST", "/answers", {"answers": {"age": 30 + len(values)}}))
        study.label(person, "CC")
        _work_through(study, person, values, most=4 if person is cem else None)
    exclude(study, "cem", "Chose without reading")
    change("PATCH", "/gold/waiting", {"raters": [_rater(study, "dora")], "wait": False})

    first, second = study.units(2)
    change("PUT", f"/units/{first}/gold", {"value": "Q", "note": "It is open."})
    change("PUT", f"/units/{second}/gold", {"value": "R"})
    change("POST", f"/units/{first}/example", {"label": "Q"})
    change("POST", f"/units/{study.units(3)[0]}/split", {"offset": 5})
    change("POST", "/codebook/merge", {"labels": ["C"], "into": "Q"})
    change(
        "POST", "/codebook/splits", {"label": "A", "new_labels": [{"label": "Warning"}], "reason": "Broad"}
    )
    change("PATCH", f"/phases/{calibration}", {"state": "closed", "rulings_released": True})
    for unit in Unit.objects.filter(item__phase=development):
        change("PUT", f"/units/{unit.pk}/gold", {"value": "R" if unit.start else "Q"})
    change("POST", "/prompts", {"name": "few", "examples": 1, "temperature": 0.5})
    change("POST", "/llm", {"phase": development, "prompts": ["default", "few"], "budget": 5})
    study.work()
    change("PATCH", "/prompts/few", {"chosen": True})
    study.run()
    change("POST", "/lessons", {"items": [study.items[2]], "new_phase": {"name": "Lessons"}})
    return study


def _work_through(study, person, values, most=None):
    for number, row in enumerate(study.get(person, "/queue")["results"][1:][:most]):
        for place, unit in enumerate(study.get(person, f"/queue/{row['id']}")["units"]):
            value = values[(2 * number + place) % len(values)]
            done(study.put(person, unit["id"], value=value, time_ms=1000 + number))


def _crowd(olga):
    prompts = [generation.PROMPT, {"name": "short", "text": "Briefly, on {meta.topic}: {text}"}]
    document = generation.generating(config={"pairs": "all"}, models=["large"], prompts=prompts, seed=3)
    pool = {"mode": "pool", "raters_per_item": 4, "items_per_rater": 3}
    settings = {"distribution": pool, "checks": {"every": 3, "allowed_failures": 1}, "order": "random"}
    about = {"name": "Crowd", "description": "Simulated votes", "llm_assessors": ["small"]}
    study = crowd_study(olga, document=document | settings | about | CONSENT)
    study.routes = ROUTES + CROWD_ROUTES
    done(study.call(olga, "POST", "/generation"))
    generation.work(study.id)
    pair = [{"id": "good", "content": "Rest more."}, {"id": "bad", "content": "Bananas."}]
    check = {
        "id": "check",
        "content": "What helps?",
        "candidates": pair,
        "ground_truth": "good",
        "check": True,
    }
    done(study.call(olga, "POST", "/items", {"items": [check]}))
    study.run()

    study.workers = {}
    for name, choose in (("leaves", min), ("careful", max), ("brief", max), ("hasty", min)):
        worker = study.workers[name] = arrive(study, f"worker-id-{name}")
        done(study.call(worker, "POST", "/consent", {"agree": True}))
        done(study.call(worker, "POST", "/answers", {"answers": {"age": 20 + len(name)}}))
        for row in study.get(worker, "/queue")["results"]:
            served = study.get(worker, f"/queue/{row['id']}")
            chosen = choose(served["candidates"], key=lambda one: one["content"])
            done(study.put(worker, served["units"][0]["id"], value=chosen["key"], time_ms=2000))
    done(study.call(study.workers.pop("leaves"), "POST", "/withdraw"))
    exclude(study, study.workers["hasty"].name, "The same answers as worker-id-brief")
    tasks.work()
    study.items = [*Item.objects.filter(scenario=study.id).values_list("pk", flat=True)]
    return study


def _rater(study, name):
    return Rater.objects.get(scenario=study.id, name=name).pk


def exclude(study, name, reason):
    body = {"excluded": True, "reason": reason}
    done(study.call(study.owner, "PATCH", f"/raters/{_rater(study, name)}", body))
