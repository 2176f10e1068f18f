import pytest

from labeling.models import Phase
from tests import studies
from tests.conftest import Study
from tests.evaluation.helpers import texts


class Round(Study):
    """A study with the calls that these tests share."""

    def phase(self, name):
        return Phase.objects.get(scenario=self.id, name=name).pk

    def patch(self, name, status=200, /, **fields):
        response = self.call(self.owner, "PATCH", f"/phases/{self.phase(name)}", fields)
        assert response.status_code == status, response.content
        return response.json()

    def rule(self, unit, value, note=""):
        response = self.call(self.owner, "PUT", f"/units/{unit}/gold", {"value": value, "note": note})
        assert response.status_code == 200, response.content

    def release(self, name="First"):
        return self.patch(name, state="closed", rulings_released=True)

    def copy(self, *items, status=200, **target):
        body = {"items": [self.items[n] for n in items], **(target or {"new_phase": {"name": "Lessons"}})}
        response = self.call(self.owner, "POST", "/lessons", body)
        assert response.status_code == status, response.content
        return response.json()


@pytest.fixture
def make_round(olga, ana, ben):
    def make(document, phases=({"name": "First", "size": 3}, {"name": "Main"})):
        return Round(olga, {**document, "phases": list(phases)}, [ana, ben])

    return make


@pytest.fixture
def calibrated(make_round, ana, ben):
    """Of the first three items, 0 and 1 have rulings, and the votes have settled 2. Three more follow."""
    study = make_round(texts(6))
    for person, values in ((ana, "QQA"), (ben, "RRA")):
        for item, value in enumerate(values):
            study.put(person, study.units(item)[0], value=value, note=f"{person.name}’s note")
    study.rule(study.units(0)[0], "Q", "It asks.")
    study.rule(study.units(1)[0], "R", "It mirrors.")
    return study


@pytest.fixture
def conversation(make_round, ana, ben):
    def make(**config):
        study = make_round(studies.document(config=config), [{"name": "First", "size": 1}, {"name": "Main"}])
        study.label(ana, "QQQQQQ")
        study.label(ben, "QQQRQQ")
        study.rule(study.units()[3], "R", "It mirrors.")
        return study

    return make
