"""The studies of a kept installation. All votes are simulated, and the model is the stand-in."""

from django.core.files.base import ContentFile

from copilot.connections import save_connection
from copilot.models import Connection
from labeling.importing.drafts.storage import new_draft
from tests import studies
from tests.conftest import Study
from tests.of_each_type import CASES, vote
from tests.provider import Provider
from tests.releases import everything
from tests.releases.everything import done
from tests.releases.kept import TABLES

MODEL_KEY = "key-of-the-stand-in"
UPLOAD = "id,text\n1,Not imported yet\n"


def simulate(olga, ana, ben, whole_studies):
    """Adds small studies to the whole ones. Returns the notes that `Release.check_answers_of` reads."""
    made = [_of_a_type(case, olga, ana, ben) for case in CASES.values()]
    talks, last_unit = _conversations(olga, ana, ben)
    new_draft(olga.user, [ContentFile(UPLOAD, "waiting.csv")])
    answers = {olga.name: {}, ana.name: {}}

    def note(person, study, path):
        answers[person.name][f"/{study.id}{path}"] = study.get(person, path)

    for study in [*made, talks]:
        for path in (
            "/document",
            "/stats",
            *(f"/export?format=json&table={table}" for table in _tables(study)),
        ):
            note(olga, study, path)
        # With the candidates' keys and order, which rest on the secret key.
        note(ana, study, f"/queue/{study.items[0]}")
    for path in ("/phases", "/anchoring", "/llm/outputs"):
        note(olga, talks, path)
    for study in whole_studies:
        answers[olga.name] |= everything.answers_of(study)
    return {
        "keys": {person.name: person.client.defaults["HTTP_X_API_KEY"] for person in (olga, ana)},
        "answers": answers,
        "model_key": MODEL_KEY,
        "upload": UPLOAD,
        "conversations": talks.id,
        "last_unit": last_unit,
    }


def _tables(study):
    path = "/export?format=json&table="
    return [table for table in TABLES if study.call(study.owner, "GET", path + table).status_code == 200]


def _of_a_type(case, olga, ana, ben):
    study = Study(olga, case.document | {"description": "Simulated votes"}, [ana, ben])
    for person, choices in ((ana, (0, 0, 1)), (ben, (0, 1, 1))):
        for item, choice in enumerate(choices):
            done(vote(study, person, case.answers[choice], item, time_ms=900 + item))
    return study


def _conversations(olga, ana, ben):
    provider = Provider()
    save_connection(Connection(name="stand-in", base_url=provider.url, model="stand-in"), MODEL_KEY)
    copilot = {
        "enabled": True,
        "model": "stand-in",
        "hidden_control_ratio": 0.5,
        "hidden_control_salt": "salt",
    }
    document = studies.document(
        studies.first_conversation(),
        studies.second_conversation(),
        studies.awkward_conversation(),
        config={"copilot": copilot},
        description="Simulated votes",
        llm_assessors=["stand-in"],
        phases=[{"name": "calibration", "size": 1, "copilot": False}, {"name": "main"}],
    )
    study = Study(olga, document, [ana, ben])
    study.run()
    study.label(ben, "QR")
    done(study.call(olga, "POST", f"/units/{study.units()[1]}/split", {"offset": 14}))
    study.run()
    for person, labels in ((ana, "QRQARQA"), (ben, "QRAARRA")):
        for item in range(3):
            for unit, label in zip(study.units(item), labels, strict=False):
                study.open(person, item)
                done(study.put(person, unit, value=label, time_ms=1200))
    done(study.put(ana, study.units()[0], value="R", note="Eher eine Spiegelung,\n=oder?"))
    done(study.call(olga, "PUT", f"/units/{study.units()[0]}/gold", {"value": "Q", "note": "A greeting"}))
    study.change(instructions="Read the whole turn first.")
    study.submit(olga, "links/new/", manager_role="none", evaluation_role="assessor")
    provider.close()

    # The last keys that were given out belong to no row any more.
    done(study.call(olga, "POST", "/items", {"items": [studies.conversation("gone", ["One.", "Two."])]}))
    study.items.append(study.get(olga, "/items")["results"][-1]["id"])
    study.label(ana, "QR", item=3)
    last_unit = study.units(3)[-1]
    done(study.call(olga, "DELETE", f"/items/{study.items[3]}"))
    return study, last_unit
