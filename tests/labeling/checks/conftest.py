import pytest

from labeling.models import Item
from tests import studies
from tests.conftest import Study


def texts(count, start=0):
    return [{"id": f"i{n}", "content": f"Text {n}"} for n in range(start, start + count)]


def checks(count, start=0):
    known = {"ground_truth": "Q", "explanation": "secret-why", "check": True, "label": "secret-title"}
    return [{"id": f"secret-{n}", "content": f"Text c{n}", **known} for n in range(start, start + count)]


class CheckedStudy(Study):
    def check_ids(self):
        return set(Item.objects.checks().filter(scenario=self.id).values_list("pk", flat=True))

    def queue(self, person):
        return [row["id"] for row in self.get(person, "/queue")["results"]]

    def answer(self, person, item_id, value, **more):
        unit = Item.objects.get(pk=item_id).units.get()
        return self.put(person, unit.pk, value=value, **more)

    def post(self, path, body=None):
        response = self.call(self.owner, "POST", path, body)
        assert response.status_code in (200, 201), response.content
        return response.json()

    def set_phase(self, name, state):
        [phase] = [one for one in self.get(self.owner, "/phases")["results"] if one["name"] == name]
        assert self.call(self.owner, "PATCH", f"/phases/{phase['id']}", {"state": state}).status_code == 200


@pytest.fixture
def make(olga, ana, ben):
    def make(items, config=None, **fields):
        config = {"labels": studies.LABELS, **(config or {})}
        document = {"name": "Study", "type": "labeling", "config": config, "items": items, **fields}
        return CheckedStudy(olga, document, [ana, ben])

    return make
