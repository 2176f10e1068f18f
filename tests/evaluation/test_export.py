import json
import re

import pytest
from django.core.management import CommandError

from evaluation.exports import formats, votes
from tests.studies import AWKWARD_SPANS, awkward_conversation

CONTRACT = """scenario_id, type, phase, item_id, item_label, rater, rater_kind, dimension, candidate_id,
    source, value, confidence, ground_truth, note, time_ms, revisions, first_value, revised_after_reveal,
    blind, position_shown, created_at, updated_at, copilot_arm, copilot_label, copilot_label_2,
    copilot_accepted, copilot_helpful, copilot_model, copilot_prompt_version, text, span_start, span_end,
    span_id, message_id, span_index"""


def test_a_row_has_the_columns_of_the_contract_in_their_order(study, ana):
    study.label(ana, "QR")
    study.put(ana, study.units()[1], note="Close call.", time_ms=1500, confidence=4)
    row = study.rows()[1]
    assert list(row) == list(study.csv_rows()[0]) == re.split(r",\s+", CONTRACT)
    for column in ("created_at", "updated_at"):
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", row.pop(column))
    assert {column: value for column, value in row.items() if value is not None} == {
        "scenario_id": study.id,
        "type": "conversation_labeling",
        "item_id": "import-id-1",
        "item_label": "Sleep",
        "rater": "ana",
        "rater_kind": "human",
        "dimension": "label",
        "source": "secret-source",
        "value": "R",
        "confidence": 4,
        "ground_truth": "secret-truth",
        "note": "Close call.",
        "time_ms": 1500,
        "revisions": 0,
        "first_value": "R",
        "revised_after_reveal": False,
        "blind": True,
        "text": "That sounds tiring.",
        "span_start": 9,
        "span_end": 28,
        "span_id": "m1/s2",
        "message_id": 1,
        "span_index": 1,
    }


def test_span_index_counts_within_the_message_whatever_is_voted(study, ana):
    study.label(ana, "QQQQQ")
    study.put(ana, study.units()[3], value=None)
    assert [(row["message_id"], row["span_index"]) for row in study.rows()] == [
        (1, 0),
        (1, 1),
        (1, 2),
        (3, 1),
    ]


def test_awkward_text_is_exported_exactly(make_study, ana):
    study = make_study(awkward_conversation())
    study.label(ana, "Q" * 6)
    assert [row["text"] for row in study.rows()] == AWKWARD_SPANS
    assert [row["text"] for row in study.csv_rows()] == [*AWKWARD_SPANS[:5], "'" + AWKWARD_SPANS[5]]


@pytest.mark.parametrize(
    ("note", "guarded"),
    [(note, True) for note in ("=1+1", "+a", "-and so", "@x", "\t=1", " =1", "-3+4", "'=1")]
    + [(note, False) for note in ("-3", "+2.5", "-1e3", "a=b", "'quoted'")],
)
def test_no_csv_cell_runs_as_a_formula(study, ana, note, guarded):
    study.put(ana, study.units()[0], value="Q", note=note)
    assert study.csv_rows()[0]["note"] == ("'" + note if guarded else note)
    assert study.rows()[0]["note"] == note


@pytest.mark.parametrize("format_", ["csv", "json", "jsonl"])
def test_the_export_imports_again_to_the_same_figures(
    study, olga, ana, ben, manage, write, tmp_path, format_, monkeypatch
):
    monkeypatch.setattr(formats, "ROWS_PER_PIECE", 2)
    monkeypatch.setattr(votes, "UNITS_PER_QUERY", 2)
    study.label(ana, ["Q", "R", "FLAG", "A"])
    study.label(ben, "QRRQ")
    for person in (ana, ben):
        study.label(person, "QAR", item=1)
    study.put(ana, study.units()[0], note='=HYPERLINK("x"),\r\nGrüße\u2028!', time_ms=7)
    manage("export_results", study.id, "--output", tmp_path / f"votes.{format_}")
    copy = manage("create_scenario", write(study.get(olga, "/document")), "--owner", "olga")[0].strip()
    manage("import_votes", copy, tmp_path / f"votes.{format_}")

    assert olga.call("GET", f"/{copy}/stats").json()["agreement"] == [study.agreement()]
    kept = ("item_id", "span_id", "rater", "value", "note", "time_ms")
    copied = json.loads(manage("export_results", copy, "--format", "json")[0])
    assert len(copied) == 14
    assert [[row[name] for name in kept] for row in copied] == [
        [row[name] for name in kept] for row in study.rows()
    ]


def test_the_command_writes_what_the_route_does(study, olga, ana, manage):
    study.label(ana, "QR")
    response = study.call(olga, "GET", "/export")
    data = response.getvalue()
    assert data.startswith(b"\xef\xbb\xbfscenario_id,")
    assert manage("export_results", study.id)[0].encode() == data
    assert response["Content-Disposition"] == f'attachment; filename="scenario-{study.id}-votes.csv"'


def test_bad_options_are_refused(study, olga, manage, tmp_path):
    assert "format" in study.call(olga, "GET", "/export?format=pdf").json()
    with pytest.raises(CommandError, match="Cannot write"):
        manage("export_results", study.id, "--output", tmp_path / "missing" / "votes.csv")
