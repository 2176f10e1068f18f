import pytest

from tests.studies import conversation, document

PAST, FUTURE = "2020-01-01T00:00:00Z", "2999-01-01T00:00:00Z"


def test_the_status_follows_the_data(olga, ana):
    created = olga.call("POST", "", document(members=[{"username": "ana"}]) | {"items": []}).json()
    path = f"/{created['id']}"
    assert created["status"] == "draft"
    olga.call("POST", f"{path}/items", {"items": [conversation("c", ["Hello."])]})
    assert olga.call("GET", path).json()["status"] == "collecting"
    ana.call("POST", f"{path}/invitation", {"response": "accept"})
    assert olga.call("GET", path).json()["status"] == "evaluating"
    item = ana.call("GET", f"{path}/queue").json()["results"][0]["id"]
    unit = ana.call("GET", f"{path}/queue/{item}").json()["units"][0]["id"]
    ana.call("PUT", f"{path}/units/{unit}/vote", {"value": "Q"})
    assert olga.call("GET", path).json()["status"] == "completed"
    assert ana.call("GET", path).json()["status"] == "evaluating", "a rater learns nothing of the others"
    assert ana.call("PUT", f"{path}/units/{unit}/vote", {"value": "R"}).status_code == 200


@pytest.mark.parametrize(
    ("fields", "status", "reason"),
    [
        ({"starts_at": FUTURE}, "collecting", "opens on"),
        ({"ends_at": PAST}, "analysis", "closed on"),
        ({"status": "archived"}, "archived", "Archived"),
        ({"status": "completed"}, "completed", "Completed"),
    ],
)
def test_closed_voting_says_why(make_study, olga, ana, fields, status, reason):
    study = make_study(**fields)
    response = study.put(ana, study.units()[0], value="Q")
    assert (study.get(olga)["status"], response.status_code) == (status, 409)
    assert reason in response.json()["detail"]
    assert reason in study.open(ana)["closed"]
