import json

import pytest
from django.core.management import CommandError
from django.utils import timezone

from labeling.models import Rater, Revision, Vote
from labeling.voting.write import apply_decisions

HEADER = "item_id,span_id,rater,value"
CLEAN = f"""{HEADER},note,time_ms,confidence
import-id-1,m1/s1,Jörg,Q,"so, so",1200,0.5
import-id-2,m2/s1,007,R,,,
"""
EXPECTED = [
    ("import-id-1", "m1/s1", "Jörg", "Q", "so, so", 1200, 0.5),
    ("import-id-2", "m2/s1", "007", "R", "", None, None),
]
FIELDS = ("item_id", "span_id", "rater", "value", "note", "time_ms", "confidence")
GERMAN = CLEAN.replace(",", ";").replace("so; so", "so, so").replace("0.5", "0,5").replace("\n", "\r\n")

SAVED_AS = {
    "clean": CLEAN,
    "German Excel": GERMAN.encode("cp1252"),
    "Excel with a BOM": CLEAN.encode("utf-8-sig"),
    "Unicode text": GERMAN.replace(";", "\t").encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title and gaps": "Votes, spring round\n\n" + CLEAN.replace("\n", ",\n,,,\n"),
    "typed headers": CLEAN.replace(HEADER, "Item ID, Span-ID ,RATER,Value"),
    "typed cells": CLEAN.replace(",Q,", ", q ,")
    .replace(",m1/s1,Jörg", ", m1/s1, Jörg ")
    .replace("1200", "1200.0"),
    "from R": CLEAN.replace("R,,,", "R,,NA,NaN"),
    "accents apart": CLEAN.replace("ö", "o\u0308"),
    "JSON": json.dumps([dict(zip(FIELDS, row, strict=True)) for row in EXPECTED]),
    "JSON Lines": "\n".join(json.dumps(dict(zip(FIELDS, row, strict=True))) for row in EXPECTED),
}


@pytest.fixture
def load(study, manage, write):
    return lambda content, *flags: manage("import_votes", study.id, write(content), *flags)


@pytest.mark.parametrize("kind", SAVED_AS)
def test_a_table_gives_the_same_votes_however_it_was_saved(study, load, kind):
    assert load(SAVED_AS[kind])[0] == "Votes: 2 new, 0 changed, 0 unchanged. Raters: 2.\n"
    assert [tuple(row[field] for field in FIELDS) for row in study.rows()] == EXPECTED


def test_imported_raters_have_no_account_and_are_assigned_to_what_they_voted_on(
    study, olga, load, django_user_model
):
    load(CLEAN)
    assert django_user_model.objects.count() == 3
    assert {"name": "Jörg", "kind": "human", "done": 1, "total": 1} in study.get(olga, "/stats")["progress"][
        "raters"
    ]
    assert [row["blind"] for row in study.rows()] == [None, None]


def test_the_same_file_again_changes_nothing_and_a_corrected_one_corrects(study, load):
    load(CLEAN)
    assert "0 new, 0 changed, 2 unchanged" in load(CLEAN)[0]
    assert Revision.objects.count() == 2
    assert "1 changed" in load(CLEAN.replace(",Q,", ",A,"))[0]
    assert (study.rows()[0]["value"], study.rows()[0]["first_value"]) == ("A", "Q")


def test_a_dry_run_stores_nothing(load):
    assert "2 new" in load(CLEAN, "--dry-run")[0]
    assert (Vote.objects.count(), Rater.objects.count()) == (0, 2)


def test_columns_can_be_mapped_and_unread_ones_are_named(study, load):
    _, err = load(
        "item_id,span_id,Coder,value,Code\nimport-id-1,m1/s1,x,9,Q", "--map", "rater=coder", "value=Code"
    )
    assert [(row["rater"], row["value"]) for row in study.rows()] == [("x", "Q")]
    assert "not read: value" in err


def test_a_row_without_a_value_is_no_vote_and_is_reported(study, load):
    err = load(f"{HEADER}\nimport-id-1,m1/s1,x,\nimport-id-1,m1/s2,x,Q")[1]
    assert "skipped because they have no value: 1" in err
    assert len(study.rows()) == 1


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("nowhere,m1/s1,y,Q", "Row 3: The scenario has no item “nowhere”"),
        ("import-id-1,m9/s9,y,Q", "Row 3: Item “import-id-1” has no span “m9/s9”"),
        ("import-id-1,,y,Q", "Row 3: The span_id is missing"),
        ("import-id-1,m1/s1,y,Z", "Row 3: The value “Z” is not one of Q, R, A, FLAG"),
        ("import-id-1,m1/s1,,Q", "Row 3: The column rater must contain a name"),
        (
            "import-id-1,m1/s1,x,R",
            "Row 2, 3: The same rater has several values where only one is allowed: Q, R",
        ),
        ("import-id-1,m1/s2,X,R", "Row 3: The rater names “x” and “X” differ only in upper and lower case"),
        ("import-id-1,m1/s2,y,R,robot", "Row 3: rater_kind must be human or llm"),
        ("import-id-1,m1/s2,x,R,llm", "both as a person and as a model"),
        ("import-id-1,m1/s2,y,R,,1.000", "Row 3: time_ms must be a whole number"),
        ("import-id-1,m1/s2,y,R,,,extra", "Row 3 has more cells"),
        ('import-id-1,m1/s2,"y,R\nimport-id-1,m1/s3,y,R', "Row 3 has a quotation mark"),
    ],
)
def test_a_bad_row_refuses_the_file(load, row, cause):
    with pytest.raises(CommandError, match=cause):
        load(f"{HEADER},rater_kind,time_ms\nimport-id-1,m1/s1,x,Q\n{row}")
    assert (Vote.objects.count(), Rater.objects.count()) == (0, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("id,who\n1,x", "no column item_id, rater, value"),
        (f"{HEADER},Value", "twice"),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_what_is_no_votes_table_is_refused(load, content, cause):
    with pytest.raises(CommandError, match=cause):
        load(content)


def test_a_members_name_means_the_member_but_never_overrules_them(study, ana, load):
    study.label(ana, "Q")
    with pytest.raises(CommandError, match="Row 3: “ana” made a different decision"):
        load(f"{HEADER}\nimport-id-1,m1/s1,x,R\nimport-id-1,m1/s1,ana,R")
    assert len(study.rows()) == 1
    assert "is a member" in load(f"{HEADER}\nimport-id-1,m1/s1,ana,Q\nimport-id-1,m1/s2,ana,R")[1]
    assert study.get(ana, "/queue")["progress"]["done"] == 2


def test_a_new_member_does_not_get_the_votes_of_an_imported_namesake(study, sam, load):
    load(f"{HEADER}\nimport-id-1,m1/s1,sam,R")
    study.join(sam)
    assert study.open(sam)["units"][0]["vote"] is None
    study.label(sam, "Q")
    assert [(row["rater"], row["value"]) for row in study.rows()] == [("sam", "R"), ("sam (2)", "Q")]


def test_two_tables_pasted_together_are_refused_and_not_half_read(load):
    with pytest.raises(CommandError, match="Row 3 has more cells"):
        load(f"{HEADER}\nimport-id-1,m1/s1,x,Q\n{HEADER},note\nimport-id-1,m1/s1,y,Q,hm")


def test_faults_come_in_the_order_of_their_rows_and_json_lines_are_counted(load):
    with pytest.raises(CommandError, match=r"(?s)Row 2: The value.*Row 3: The scenario has no item"):
        load(f"{HEADER}\nimport-id-1,m1/s1,x,Z\nnowhere,m1/s1,x,Q")
    with pytest.raises(CommandError, match="Row 2: This is not valid JSON"):
        load('{"item_id": "a"}\n{"item_id": }')


@pytest.mark.parametrize("name", ["jörg", "ANA"])
def test_another_spelling_of_a_known_rater_is_refused(load, name):
    load(CLEAN)
    with pytest.raises(CommandError, match=f"and “{name}” differ only in upper and lower case"):
        load(f"{HEADER}\nimport-id-1,m1/s1,{name},Q")


def test_importing_the_export_again_does_not_outdate_a_waiting_correction(study, ana, manage, load):
    study.label(ana, "Q")
    waiting_since = timezone.now().isoformat()
    out, err = load(manage("export_results", study.id)[0])
    assert ("1 unchanged" in out, "not read" in err) == (True, False)
    assert study.put(ana, study.units()[0], value="R", decided_at=waiting_since).status_code == 200


def test_what_was_imported_for_a_member_can_be_corrected_by_import(study, load):
    load(f"{HEADER},note\nimport-id-1,m1/s1,ana,Q,hm")
    load(f"{HEADER},note\nimport-id-1,m1/s1,ana,R,hm")
    assert study.rows()[0]["value"] == "R"


@pytest.mark.postgres
def test_votes_stay_hidden_until_the_end_and_a_split_meanwhile_leaves_nothing(study, olga, load, monkeypatch):
    def write_and_split(decisions):
        apply_decisions(decisions)
        assert (Vote.objects.count(), study.rows(), study.get(olga, "/stats")["progress"]["done"]) == (
            2,
            [],
            0,
        )
        study.call(olga, "POST", f"/units/{study.units(1)[2]}/split", {"offset": 2})

    monkeypatch.setattr("labeling.importing.vote_steps.apply_decisions", write_and_split)
    with pytest.raises(CommandError, match="changed while the file was being read"):
        load(CLEAN)
    assert (Vote.objects.count(), Rater.objects.count()) == (0, 2)


def test_a_vote_on_an_id_that_now_names_other_text_is_refused(study, olga, ana, manage, load):
    def cut(offset):
        study.call(olga, "POST", f"/units/{study.units()[0]}/split", {"offset": offset})

    cut(3)
    study.label(ana, "Q")
    export = manage("export_results", study.id)[0]
    study.call(olga, "POST", "/units/merge", {"units": study.units()[:2]})
    cut(5)
    with pytest.raises(CommandError, match="span_start and span_end do not match the current span"):
        load(export)


def test_an_import_does_not_overwrite_a_note_that_a_member_has_written(study, ana, load):
    study.put(ana, study.units()[0], note="Mine.")
    with pytest.raises(CommandError, match="Row 2: “ana” made a different decision"):
        load(f"{HEADER},note\nimport-id-1,m1/s1,ana,Q,Another")
    assert Vote.objects.get().note == "Mine."


def test_a_members_own_decision_beats_an_imported_one_and_their_note_blocks_none(study, ana, load):
    waiting_since = timezone.now().isoformat()
    study.put(ana, study.units()[0], note="Mine.")
    load(f"{HEADER}\nimport-id-1,m1/s1,ana,Q")
    reply = study.put(ana, study.units()[0], value="R", decided_at=waiting_since)
    assert reply.json()["vote"] == {"value": "R", "note": "Mine."}


MEANWHILE = {
    "changed while": lambda study, ana: study.call(
        ana, "POST", f"/units/{study.units()[0]}/split", {"offset": 2}
    ),
    "Nothing was stored. Try again": lambda study, ana: Rater.objects.create(scenario_id=study.id, name="x"),
}


@pytest.mark.parametrize("cause", MEANWHILE)
def test_the_scenario_is_checked_again_before_anything_becomes_visible(study, ana, load, monkeypatch, cause):
    def write_and_interfere(decisions):
        apply_decisions(decisions)
        MEANWHILE[cause](study, ana)

    monkeypatch.setattr("labeling.importing.vote_steps.apply_decisions", write_and_interfere)
    with pytest.raises(CommandError, match=cause):
        load(f"{HEADER}\nimport-id-1,m1/s1,ana,Q\nimport-id-1,m1/s2,x,Q")
    assert not Vote.objects.filter(value="Q").exists()
