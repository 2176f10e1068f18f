"""Parquet, the dataset and the German CSV, as other programs read them."""

import csv
import io
import json
import random
import re
import zipfile

import pandas as pd
import pyarrow.parquet as pq
import pytest

from evaluation.exports import parquet
from evaluation.exports.dataset import split_names
from evaluation.exports.delimited import GERMAN, STANDARD
from evaluation.exports.formats import FORMATS
from evaluation.exports.sheets import Sheet, pieces_of
from evaluation.exports.tables import TABLES
from labeling.spreadsheets import unguard_cell
from tests.conftest import Study
from tests.evaluation.exports.test_tables import cells
from tests.evaluation.helpers import tab, texts, votes
from tests.of_each_type import CASES

HALVES = {"scale": {"min": -2, "max": 2, "step": 0.5}, "dimensions": ["mood"]}


def file(study, query):
    response = study.call(study.owner, "GET", f"/export?{query}")
    assert response.status_code == 200
    return response.getvalue()


def arrow(study, table, query=""):
    return pq.read_table(io.BytesIO(file(study, f"format=parquet&table={table}&{query}")))


def test_parquet_has_the_rows_of_every_table_and_the_same_types_when_empty(study, olga, ana, monkeypatch):
    monkeypatch.setattr(parquet, "BYTES_PER_ROW_GROUP", 1)
    monkeypatch.setattr("evaluation.exports.source.UNITS_PER_QUERY", 1)
    empty = {name: arrow(study, name).schema for name in TABLES}
    study.label(ana, "QR")
    study.label(ana, "A", item=1)
    study.call(olga, "PUT", f"/units/{study.units()[1]}/gold", {"value": "Q"})
    for name in TABLES:
        table, rows = arrow(study, name), study.rows(name)
        assert table.schema == empty[name]
        for row in rows:
            row |= {key: pd.Timestamp(value) for key, value in row.items() if key.endswith("_at") and value}
            row |= {"message_id": str(row["message_id"])} if "message_id" in row else {}
        assert table.to_pylist() == rows


def test_metadata_gets_the_narrowest_type_that_holds_all_its_values(imported):
    first = {"whole": 1, "number": 1, "truth": True, "mixed": 1, "list": ["ä"], "huge": 2**70, "none": None}
    second = {"whole": None, "number": 0.5, "mixed": "007"}
    table = arrow(
        imported(texts(3, metadata=[first, second, "bare"]), votes(a="Q")), "units", "columns=meta.*"
    )
    assert {one.name[5:]: (str(one.type), table[one.name].to_pylist()) for one in table.schema} == {
        "huge": ("string", [str(2**70), None, None]),
        "list": ("string", ['["ä"]', None, None]),
        "mixed": ("string", ["1", "007", None]),
        "none": ("string", [None] * 3),
        "number": ("double", [1, 0.5, None]),
        "truth": ("bool", [True, None, None]),
        "value": ("string", [None, None, "bare"]),
        "whole": ("int64", [1, None, None]),
    }


def test_any_phase_name_gives_a_valid_split_of_its_own():
    phases = [
        "Main study",
        "main-study",
        "ALL",
        "Große Übung",
        "試験",
        "../..",
        "main_study_2",
        "_x",
        "y" * 99,
    ]
    assert split_names(phases) == [
        "main_study", "main_study_2", "all_2", "grosse_ubung", "phase_5", "phase_6", "main_study_2_2", "x",
        "y" * 60,
    ]  # fmt: skip


def test_a_dataset_has_a_split_for_each_phase_with_items_and_names_no_one(imported, manage, tmp_path):
    phases = [{"name": "Pilot", "size": 1}, {"name": "No", "size": 2}, {"name": "Empty"}]
    study = imported(texts(3) | {"phases": phases}, votes(zelda="QQR", yusuf="QRR", gpt="AAA"))
    manage("export_results", study.id, "--pseudonyms", "--output", tmp_path / "dataset.zip")
    with zipfile.ZipFile(tmp_path / "dataset.zip") as archive:
        archive.extractall(tmp_path)
        names = archive.namelist()
    paths = [f"data/{split}-00000-of-00001.parquet" for split in ("pilot", "no")]
    assert names == ["README.md", "codebook.json", *paths]
    rows = [pq.read_table(tmp_path / path).to_pylist() for path in paths]
    assert ([*map(len, rows)], rows[0] + rows[1]) == ([1, 2], study.rows("units", "pseudonyms=true"))
    card, codebook = ((tmp_path / name).read_text() for name in names[:2])
    assert f'  - split: "no"\n    path: "{paths[1]}"\n---\n' in card
    assert "Paragraph for a paper" in card
    assert "Raters in the tables: People ·" in card
    assert not re.search("zelda|yusuf|olga", card + codebook + json.dumps(rows))
    assert json.loads(codebook)["dimensions"][0]["values"][0]["description"] == "Asks something"


def test_the_dataset_of_a_comparison_has_the_candidates(olga):
    archive = zipfile.ZipFile(
        io.BytesIO(file(Study(olga, CASES["comparison"].document, []), "format=dataset"))
    )
    rows = [json.loads(line) for line in archive.read("candidates.jsonl").splitlines()]
    assert cells(rows, "answer", "text") == [("first", "Reply x"), ("second", "Reply y")] * 3
    assert archive.namelist()[-1] == "data/train-00000-of-00001.parquet"


def test_the_dataset_has_the_whole_conversations_only_with_the_texts(olga):
    spans = [{"span_id": "a", "start": 0, "end": 5}, {"span_id": "b", "start": 6, "end": 11}]
    messages = [
        {"role": "Client", "content": "I cannot sleep."},
        {"role": "Dr. K", "content": "I see. Why?", "spans": spans},
    ]
    document = {
        "name": "Talks",
        "type": "conversation_labeling",
        "config": {"labels": [{"id": "old", "label": "Renamed"}, {"id": "Advice"}]},
        "items": [{"id": id_, "content": {"messages": messages}} for id_ in "yx"],
    }
    study = Study(olga, document, [])
    whole, unnamed, bare = (
        zipfile.ZipFile(io.BytesIO(file(study, f"format=dataset{columns}")))
        for columns in ("", "&columns=item_id,text", "&columns=item_id,gold")
    )
    rows = [json.loads(line) for line in whole.read("messages.jsonl").splitlines()]
    turns = [(1, "Client", "I cannot sleep.", []), (2, "Dr. K", "I see. Why?", spans)]
    found = cells(rows, "item_id", "number", "speaker", "text", "spans")
    assert found == [(id_, *turn) for id_ in "yx" for turn in turns]
    assert "| old | Renamed |" in whole.read("README.md").decode().partition("Loading the dataset")[0]
    for columns, is_announced in (("", True), ("&columns=gold", False)):
        options = tab(study, f"export/options/?table=units&format=dataset{columns}")
        assert ("whole conversations" in options.select_one("#export-contents").text) is is_announced
    assert b"Dr. K" not in unnamed.read("messages.jsonl")
    assert "messages.jsonl" not in [*bare.namelist(), *bare.read("README.md").decode().split()]


def test_the_german_csv_has_decimal_commas_and_imports_again(imported, olga, manage, write):
    document, note = texts(2, "rating", HALVES), "1.5;=a,\n-b"
    study = imported(document, votes(lambda n: {"note": note, "confidence": 2.5}, ana=[-1.5, 2]))
    data = file(study, "format=csv_de&columns=item_id,value,note")
    assert data.startswith(b"\xef\xbb\xbfitem_id;value;note\r\ni0;-1,5;\"1.5;'=a,\n'-b\"\r\n")
    copy = Study(olga, document, [])
    manage("import_votes", copy.id, write(file(study, "format=csv_de")))
    assert cells(copy.rows(), "value", "note", "confidence") == [(-1.5, note, 2.5), (2, note, 2.5)]


@pytest.mark.parametrize("dialect", [STANDARD, GERMAN], ids=["csv", "csv_de"])
def test_no_separator_makes_a_formula_and_every_text_is_read_back(dialect):
    generator = random.Random(1)
    given = [
        "".join(generator.choices("a'\" =-@,;\t\r\n", k=generator.randint(1, 6))) for _text in range(4000)
    ]
    rows = ({"text": text, "next": "b"} for text in given)
    written = b"".join(dialect.write(Sheet("", ["text", "next"], lambda: pieces_of(rows, ["text", "next"]))))

    def read(separator):
        return csv.reader(io.StringIO(written.decode("utf-8-sig"), newline=""), delimiter=separator)

    assert [unguard_cell(text) for text, _next in read(dialect.separator)][1:] == given
    for separator in ",;\t":
        assert [
            cell for row in read(separator) for cell in row if cell.lstrip(" ").startswith(("=", "-", "@"))
        ] == []


def test_the_line_on_the_page_reads_each_format_as_it_is(imported, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    metadata = {"n": 1, "start_time": "00:01:02", "sent_at": 1_700_000_000}
    document = texts(2, "rating", HALVES, id=["007", "1e3"], content=["NA", "null"], metadata=[metadata, {}])
    name = '="x\\'
    study = imported(document, [{"item_id": "007", "rater": name, "value": -1.5}])
    for format_ in FORMATS:
        query = f"table=units&format={format_}"
        line = tab(study, f"export/options/?{query}").select_one("#export-reading input")["value"]
        response = study.page(study.owner, f"evaluation/export/?{query}")
        path = tmp_path / response["Content-Disposition"].split('"')[1]
        path.write_bytes(response.getvalue())
        if format_ == "dataset":
            zipfile.ZipFile(path).extractall(path.stem)
        exec(line, names := {})
        found = names["df"][["item_id", "text", *(f"meta.{key}" for key in metadata), f"vote.{name}"]].astype(
            object
        )
        assert found.where(found.notna(), None).to_numpy().tolist() == [
            ["007", "NA", *metadata.values(), -1.5],
            ["1e3", "null", None, None, None, None],
        ], format_


def test_the_page_offers_the_columns_of_the_chosen_table(study, olga, ana):
    study.label(ana, "Q")
    options = tab(study, "export/options/?table=votes&format=dataset&columns=text&columns=rater")
    assert [one["value"] for one in options.select("#id_table option")] == ["units"]
    assert [one["value"] for one in options.select("#id_columns [checked]")] == ["text"]
    page = study.page(olga, "evaluation/export/?table=votes&format=json&columns=rater&columns=value")
    assert json.loads(page.getvalue()) == [{"rater": "ana", "value": "Q"}]
