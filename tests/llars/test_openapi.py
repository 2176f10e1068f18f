import re

import jsonschema
import pytest
from django.test import Client

from tests import studies
from tests.url_table import API


@pytest.fixture
def schema(db):
    return Client().get("/api/v1/schema?format=json").json()


def test_the_schema_is_valid(manage):
    assert "/api/v1/scenarios/{scenario_id}/queue" in manage("spectacular", "--validate", "--fail-on-warn")[0]


def test_the_schema_has_every_route_and_method(schema):
    described = {(path, method.upper()) for path, methods in schema["paths"].items() for method in methods}
    routes = {path: asks for path, asks in API.items() if path not in ("schema", "docs")}
    assert described == {(f"/api/v1/{path}", ask.method) for path, asks in routes.items() for ask in asks}


def test_replies_are_as_the_schema_says(schema, study, olga, ana, sam):
    item, units = study.items[0], study.units()
    calls = [
        (ana, "PUT", f"/units/{units[0]}/vote", {"value": "Q", "note": "A note"}),
        (ana, "PUT", f"/units/{units[0]}/vote", {"value": "unknown"}),
        (ana, "POST", "/units/merge", {"units": units[1:3]}),
        (ana, "POST", f"/units/{units[0]}/split", {"offset": 3}),
        (olga, "POST", "/members", {"username": "sam"}),
        (sam, "POST", "/invitation", {"response": "accept"}),
        (olga, "POST", "/items", {"items": [studies.conversation("new", ["Hi."])]}),
        (olga, "POST", "/duplicate", {}),
        (olga, "PATCH", "", {"name": "New"}),
        *((ana, "GET", path, None) for path in ("", "/queue", f"/queue/{item}", "/stats")),
        *(
            (olga, "GET", path, None)
            for path in ("/members", "/items", f"/items/{item}", "/stats", "/document")
        ),
    ]
    operations = {re.sub(r"{\w+}", "0", path): methods for path, methods in schema["paths"].items()}
    for person, method, path, body in calls:
        response = study.call(person, method, path, body)
        operation = operations[re.sub(r"/\d+", "/0", f"/api/v1/scenarios/1{path}")][method.lower()]
        described = operation["responses"][str(response.status_code)]["content"]["application/json"]["schema"]
        jsonschema.validate(response.json(), described | {"components": schema["components"]})
