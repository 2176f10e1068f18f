"""Metadata is added to stored items, and nothing else changes."""

import json

import pytest
from django.apps import apps
from django.core.management import CommandError

from labeling.importing.item_shapes import ItemShape
from labeling.metadata import changes
from labeling.models import Item
from tests import studies, tasks
from tests.pages import fields_of, soup, text_of, texts_of

ONE, TWO = "import-id-1", "import-id-2"
OUTCOME = {"outcome": "secret-outcome"}
TOPICS = f"id,topic\n{ONE},sleep\n{TWO},work\n"
WITH_TOPICS = [(OUTCOME | {"topic": "sleep"}, ""), ({"topic": "work"}, "")]


def stored(study):
    return list(Item.objects.filter(scenario=study.id).values_list("metadata", "cluster"))


@pytest.fixture
def load(study, manage, write):
    return lambda content, *options: manage(
        "import_items", study.id, write(content), "--metadata-only", *options
    )


def post(study, items, query=""):
    return study.call(study.owner, "POST", f"/items{query}", {"items": items}).json()


def counts(reply):
    return reply["created"], reply["replaced"], reply["unchanged"]


def test_an_item_without_a_cluster_has_the_fingerprint_of_the_first_release():
    item = {"id": "a", "content": "Hello", "metadata": {"n": 1}}
    released = "7fdd34cf19349652522cee331676a3d7e4c28844fb3c4f92bf3153e60bcb3cb6"
    for cluster in ({}, {"cluster": None}, {"cluster": " "}):
        assert ItemShape.model_validate(item | cluster).fingerprint() == released


def test_a_cluster_reaches_the_document_and_a_copy_but_no_rater(make_study, olga, ana):
    study = make_study(studies.first_conversation() | {"cluster": 4711}, studies.second_conversation())
    assert [row["cluster"] for row in study.get(olga, "/items")["results"]] == ["4711", ""]
    copy = study.call(olga, "POST", "/duplicate", {"items": True}).json()["id"]
    items = olga.call("GET", f"/{copy}/document").json()["items"]
    assert [item.get("cluster") for item in items] == ["4711", None]
    assert '"4711"' not in study.call(ana, "GET", f"/queue/{study.items[0]}").text


@pytest.mark.postgres
def test_nothing_else_changes(study, load, ana):
    def everything_else():
        models = [one for app in ("labeling", "copilot") for one in apps.get_app_config(app).get_models()]
        rows = [row for model in models for row in model.objects.order_by("pk").values()]
        return [{key: row[key] for key in row if key not in changes.WRITTEN} for row in rows]

    study.open(ana)
    study.label(ana, "QR")
    before, original = everything_else(), stored(study)
    file = f"id,topic,cluster,outcome\n{ONE},sleep,a,\n{TWO},,,good\nother,x,,\n"
    out, err = load(file, "--dry-run")
    assert out == "Dry run, nothing stored. Items: 2 changed, 0 unchanged, 1 unknown.\n"
    assert "is skipped: other" in err
    assert stored(study) == original
    load(file)
    assert stored(study) == [(OUTCOME | {"topic": "sleep"}, "a"), ({"outcome": "good"}, "")]
    assert everything_else() == before
    assert "0 changed, 2 unchanged" in load(file)[0]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (f"My topics\n\nID;topic\n {ONE} ; sleep\n{TWO};work\n{TWO};\n", ()),
        (f"transcript_id,topic\n{ONE},sleep\n{TWO},work", ()),
        (f"name,topic,x\n{ONE},sleep,1\n{TWO},work,2", ("--map", "id=name", "ignore=x")),
        (
            [{"d": {"n": ONE}, "topic": "sleep"}, {"d": {"n": TWO}, "topic": "work"}],
            ("--map", "id=d.n", "ignore=d"),
        ),
        (f"id,text,source,topic\n{ONE},Other,llm,sleep\n{TWO},,llm,work", ()),
        (f"id,role,text,topic\n{ONE},a,Hi,sleep\n{ONE},b,Ho,\n{TWO},a,Hi,work\n{TWO},b,Ho,work", ()),
        ([{"id": ONE, "topic": "sleep"}, {"id": TWO, "metadata": {"topic": "work", "x": None}}], ()),
        (
            {
                "items": [
                    {"id": ONE, "content": [], "metadata": {"topic": "sleep"}},
                    {"id": TWO, "topic": "work"},
                ]
            },
            (),
        ),
    ],
)
def test_each_shape_gives_the_same_metadata(study, load, content, options):
    load(content, *options)
    assert stored(study) == WITH_TOPICS


def test_several_files_add_up_unless_they_contradict(study, manage, write):
    arguments = ["import_items", study.id, write(TOPICS, "a.csv")]
    with pytest.raises(CommandError, match="different values for topic"):
        manage(*arguments, write(f"id,topic\n{TWO},other", "b.csv"), "--metadata-only")
    manage(*arguments, write(f"id,cluster\n{TWO},c", "b.csv"), "--metadata-only")
    assert stored(study) == [WITH_TOPICS[0], ({"topic": "work"}, "c")]


def test_without_texts_every_column_is_metadata_and_keys_keep_their_spelling(study, load):
    load(f"id,source,role,OUTCOME\n{ONE},forum,peer,good")
    assert stored(study)[0][0] == {"outcome": "good", "source": "forum", "role": "peer"}


def test_a_column_that_differs_between_messages_becomes_a_list(study, load):
    _out, err = load(f"id,role,text,code\n{TWO},a,Hi,Q\n{TWO},b,Ho,R")
    assert stored(study)[1][0] == {"code": ["Q", "R"]}
    assert "so they become lists: code" in err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{TOPICS}{ONE},work", "Row 4, column topic: row 2 has the same id, but another value"),
        (f"id,role,text,cluster\n{ONE},a,Hi,x\n{ONE},b,Ho,y", "Row 3, column cluster: row 2 has the same id"),
        (f"{TOPICS},work", "Row 4, column id: the id is missing"),
        ("id,topic\n1,sleep", f"The file has: 1. The scenario has: {ONE}, {TWO}."),
        ("name,topic\n1,sleep", "no column id"),
        (f"id,text\n{ONE},Hi", "no metadata and no cluster"),
        (f"id,cluster\n{ONE},{'x' * 256}", "longer than 255"),
    ],
)
def test_a_faulty_file_changes_nothing(study, load, content, cause):
    with pytest.raises(CommandError, match=cause):
        load(content)
    assert stored(study) == [(OUTCOME, ""), (None, "")]


@pytest.mark.postgres
@pytest.mark.parametrize("is_split", [False, True])
def test_importing_the_items_again(study, olga, ana, is_split):
    if is_split:
        assert study.call(olga, "POST", f"/units/{study.units()[0]}/split", {"offset": 3}).status_code == 200
    study.open(ana)
    study.label(ana, "Q")
    original = studies.first_conversation()
    corrected = original | {"metadata": {"outcome": "good"}, "cluster": "a"}
    refusal = post(study, [corrected])
    assert (refusal["code"], "--metadata-only" in refusal["detail"]) == ("item_has_votes", True)
    assert "--metadata-only" not in post(study, [corrected | {"label": "Other"}])["detail"]

    assert post(study, [corrected], "?metadata_only=true")["changed"] == 1
    post(study, [{"id": ONE, "n": 1}], "?metadata_only=true")
    for items in ([corrected], study.get(olga, "/document")["items"][:1]):
        reply = post(study, items)
        assert (counts(reply), reply["warnings"]) == ((0, 0, 1), [])
    reply = post(study, [original])
    assert counts(reply) == (0, 0, 1)
    assert "1 item keeps the metadata" in reply["warnings"][0]
    assert stored(study)[0] == ({"outcome": "good", "n": "1"}, "a")


def test_replacing_an_item_warns_that_its_new_metadata_goes(study, load):
    load(TOPICS)
    other = [studies.conversation(TWO, ["Other."])]
    assert "Replacing undoes the later changes" in post(study, other)["warnings"][0]
    assert stored(study)[1] == (None, "")
    assert counts(post(study, [other[0] | {"cluster": "a"}])) == (0, 1, 0)


def test_a_task_stores_the_rest_after_a_crash(study, olga, monkeypatch):
    monkeypatch.setattr(changes, "ITEMS_PER_STEP", 1)
    path = f"/{study.id}/items?metadata_only=true"
    assert tasks.ask(olga, "POST", path, {"file": tasks.upload(TOPICS)}).status_code == 202
    write = changes._write

    def write_once(*arguments):
        write(*arguments)
        monkeypatch.setattr(changes, "_write", lambda *more: changes.die(*more))

    monkeypatch.setattr(changes, "die", write, raising=False)
    monkeypatch.setattr(changes, "_write", write_once)
    tasks.work_until_killed(monkeypatch, changes, "die")
    assert stored(study) == [WITH_TOPICS[0], (None, "")]
    assert tasks.work().result["changed"] == 2
    assert stored(study) == WITH_TOPICS


def test_a_file_name_stands_for_its_transcript_unless_another_row_names_it(study, load):
    out, err = load(f"id,topic\n{ONE}.docx,sleep\n{TWO}.DOCX,other\n{TWO},work\n{ONE}.txt,other\n")
    assert stored(study) == WITH_TOPICS
    assert "2 changed, 0 unchanged, 2 unknown" in out
    assert f"skipped: {TWO}.DOCX, {ONE}.txt" in err


@pytest.mark.parametrize("row", ["a,good", f"{ONE},{TWO}"])
def test_the_page_asks_for_the_ids_unless_one_column_has_them(study, olga, row):
    page = study.submit(olga, "data/metadata/", file=tasks.upload(f"name,outcome\n{row}"))
    assert "Choose the column that contains the ids" in text_of(page, ".faults")


def test_the_page_previews_and_then_stores(study, olga):
    page = study.submit(olga, "data/metadata/", file=tasks.upload(f"name,outcome\n{ONE},good\n{TWO},fair"))
    assert soup(page).select(".metadata-changes")
    browser, path = olga.browser(), page.request["PATH_INFO"]
    saved = browser.post(path, {"column:name": "id"}, headers={"HX-Request": "true"})
    assert soup(saved).select(".metadata-changes")
    assert not soup(saved).select("form")
    page = browser.get(path)
    assert texts_of(page, ".metadata-changes tbody tr") == [
        "outcome 1 1",
        f"{ONE} outcome secret-outcome → good",
        f"{TWO} outcome fair",
    ]
    assert stored(study) == [(OUTCOME, ""), (None, "")]
    fields = fields_of(page, "main form.roomy") | {"import": ""}
    assert "Changed items: 2" in text_of(browser.post(path, fields, follow=True))
    assert stored(study) == [({"outcome": "good"}, ""), ({"outcome": "fair"}, "")]
    assert browser.post(path, fields)["Location"].endswith("/data/")
    browser.get(f"/scenarios/{study.id}/data/")
    for button in ("discard", "import"):
        assert "has already been imported" in text_of(browser.post(path, {button: ""}, follow=True))


def test_an_upload_of_items_leads_to_the_import_of_its_metadata(study, olga):
    item = studies.first_conversation() | {"metadata": {"outcome": "good"}}
    page = study.submit(olga, "data/", file=tasks.upload(json.dumps([item])))
    path = soup(page).select_one("#same-ids .notice a")["href"]
    assert "Items that will change: 1" in text_of(olga.browser().get(path))
    for preview in (page, olga.browser().get(path)):
        assert text_of(preview, "nav.tabs [aria-current]") == "Data"
        assert "Nothing was imported" in text_of(preview, "[data-autosave] [data-state=away]")
