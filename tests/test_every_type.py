import json

import pytest

from scenarios.tasktypes import TASK_TYPES
from tests.conftest import Study
from tests.of_each_type import CASES, under_keys, vote
from tests.pages import fields_of

HEADLINES = {
    "nominal": "alpha_nominal",
    "ordinal": "alpha_ordinal",
    "interval": "alpha_interval",
    "set": "alpha_masi",
}
KEPT = (
    "item_id",
    "rater",
    "dimension",
    "candidate_id",
    "source",
    "value",
    "note",
    "position_shown",
    "span_id",
)
every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def test_each_type_has_a_case():
    assert {case.document["type"] for case in CASES.values()} == set(TASK_TYPES)


@pytest.mark.postgres
@every_case
def test_create_vote_progress_agreement_export_and_import_again(case, olga, ana, ben, manage, write):
    study, (a, b) = Study(olga, case.document, [ana, ben]), case.answers
    for person, answers in ((ana, (a, a, b)), (ben, (a, b, b))):
        for item, answer in enumerate(answers):
            assert vote(study, person, answer, item, note="=1+1").status_code == 200
        assert study.get(person, "/queue")["progress"] == {"done": 3, "total": 3}
    served = study.open(ben, 1)
    assert served["units"][0]["vote"] == {"value": under_keys(b, served), "note": "=1+1"}

    stats = study.get(olga, "/stats")
    assert (stats["progress"]["done"], stats["progress"]["total"]) == (6, 6)
    alphas = {
        one["dimension"]: one["metrics"][HEADLINES[one["level"]]]["value"] for one in stats["agreement"]
    }
    assert alphas == pytest.approx(case.alphas)
    assert len(study.rows()) == 6 * case.cells

    for format_ in ("csv", "json", "jsonl", "xlsx"):
        copy = Study(olga, study.get(olga, "/document") | {"members": []}, [])
        manage(
            "import_votes", copy.id, write(study.call(olga, "GET", f"/export?format={format_}").getvalue())
        )
        assert copy.get(olga, "/stats")["agreement"] == stats["agreement"]
        assert [[row[key] for key in KEPT] for row in copy.rows()] == [
            [row[key] for key in KEPT] for row in study.rows()
        ]


@every_case
def test_a_rater_gets_no_id_source_truth_or_metadata(case, olga, ana):
    study = Study(olga, case.document, [ana])
    replies = [
        vote(study, ana, case.answers[0]),
        vote(study, ana, {"nonsense": "poor"}),
        vote(study, ana, "nonsense"),
    ]
    assert [reply.status_code for reply in replies] == [200, 400, 400]
    replies += [study.call(ana, "GET", path) for path in ("", "/queue", f"/queue/{study.items[0]}")]
    replies += [study.page(ana, path) for path in ("label/", f"label/{study.items[0]}/")]
    assert [reply.request["PATH_INFO"] for reply in replies if "secret" in reply.text] == []
    assert "secret-source" in json.dumps(study.get(olga, "/document"))


@every_case
def test_the_workspace_shows_it_and_saving_the_settings_untouched_changes_nothing(case, olga, ana, ben):
    study = Study(olga, case.document, [ana, ben])
    for person, answer in zip((ana, ben), case.answers, strict=True):
        vote(study, person, answer)
    for path in ("", "data/", f"data/{study.items[0]}/", "evaluation/", "team/"):
        assert study.page(olga, path).status_code == 200
    before = study.get(olga, "/document")
    saved = study.submit(olga, "settings/", **fields_of(study.page(olga, "settings/"), "main form"))
    assert "Saved." in saved.text
    assert study.get(olga, "/document") == before


@pytest.mark.postgres
@every_case
def test_a_copy_and_a_repeated_import_have_the_same_items(case, olga):
    study = Study(olga, case.document, [])
    items = study.get(olga, "/document")["items"]
    copy = study.call(olga, "POST", "/duplicate", {"items": True}).json()["id"]
    assert olga.call("GET", f"/{copy}/document").json()["items"] == items
    assert study.call(olga, "POST", "/items", {"items": items}).json()["unchanged"] == 3
