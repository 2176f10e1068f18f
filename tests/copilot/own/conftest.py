import json

import pytest

from copilot.models import Connection

KEY = "sk-sams-secret-key"


def api(person, method, path="", body=None):
    data = "" if body is None else json.dumps(body)
    return person.client.generic(method, f"/api/v1/models{path}", data, content_type="application/json")


@pytest.fixture
def listed(settings, provider):
    settings.OWN_MODEL_HOSTS = [provider.url.removesuffix("/v1")]


@pytest.fixture
def add_own(listed, provider):
    def add(person, name="mine", **fields):
        return api(
            person, "POST", "", {"name": name, "base_url": provider.url, "model": "m", "key": KEY, **fields}
        )

    return add


@pytest.fixture
def mine(add_own, sam):
    """Sam's own connection."""
    assert add_own(sam).status_code == 201
    return Connection.objects.get(name="mine")


@pytest.fixture
def shared(study, mine, sam):
    """Olga's study, in which Sam is an editor and has added his connection."""
    study.join(sam, manager_role="editor")
    assert study.call(sam, "PATCH", "", {"llm_assessors": ["mine"]}).status_code == 200
    return study
