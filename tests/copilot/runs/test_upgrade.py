"""A run that was under way in the first release goes on after the upgrade."""

import json
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest

from tests.llars.backup.test_backup import FIRST, NOTES, changed
from tests.services import until
from tests.site import POSTGRES, SQLITE_FILE, Site

pytestmark = [pytest.mark.postgres, pytest.mark.slow, pytest.mark.postgres_suffices]

KEPT = {
    "text": '{"answer": "A"}',
    "flaw": None,
    "model": "kept",
    "prompt_tokens": 70,
    "reply_tokens": 9,
    "time_ms": 5,
}
TABLES = ("copilot_connection", "copilot_version", "copilot_suggestion", "copilot_job")


def under_way(provider):
    """The release's rows, with version 2 started: one unit answered, one reply kept, 14 calls to go."""
    with ZipFile(FIRST.backup) as archive:
        listed = json.loads(archive.read("manifest.json"))["tables"]
        tables = {
            name: [
                dict(zip(listed[name]["columns"], json.loads(line), strict=True))
                for line in archive.read(f"tables/{name}.jsonl").splitlines()
            ]
            for name in TABLES
        }
    tables["copilot_connection"][0]["base_url"] = provider.url
    tables["copilot_version"][1] |= {"state": "on", "calls": 1}
    answered, *others = tables["copilot_suggestion"]
    tables["copilot_suggestion"].append(answered | {"id": 100, "version_id": 2})
    for key, one in enumerate(others, 1):
        job = {"id": key, "can_wait": True, "has_failed": False, "not_before": None, "tries": 0, "waits": 0}
        reply = {"reply": json.dumps(KEPT) if key == 1 else None, "cause": "", "detail": "", "raw_reply": ""}
        tables["copilot_job"].append(job | reply | {"unit_id": one["unit_id"], "version_id": 2})
    return tables


def upgrade_the_database(site, tables):
    FIRST.unpack_into(site)
    with closing(sqlite3.connect(site.folder / "data" / SQLITE_FILE)) as database, database:
        for name in ("copilot_suggestion", "copilot_job"):
            for row in tables[name]:
                marks = ", ".join("?" * len(row))
                database.execute(
                    f"INSERT OR IGNORE INTO {name} ({', '.join(row)}) VALUES ({marks})", [*row.values()]
                )
        database.execute("UPDATE copilot_version SET state = 'on', calls = 1 WHERE id = 2")
        database.execute(
            "UPDATE copilot_connection SET base_url = ?", [tables["copilot_connection"][0]["base_url"]]
        )


def restore_the_backup(site, tables):
    def change(manifest, members):
        for name, rows in tables.items():
            table = manifest["tables"][name]
            lines = [json.dumps([row[column] for column in table["columns"]]) + "\n" for row in rows]
            members[f"tables/{name}.jsonl"] = "".join(lines).encode()
            table.update(rows=len(rows), last_key=100)

    site.manage("restore", changed(site.folder, change))


def test_the_run_goes_on_under_its_version_and_nothing_is_paid_twice(tmp_path, provider):
    """On SQLite it upgrades the release's database, and on PostgreSQL it restores the release's backup."""
    site, study = Site(tmp_path, empty=True), NOTES["conversations"]
    site.keys |= NOTES["keys"]
    (restore_the_backup if POSTGRES else upgrade_the_database)(site, under_way(provider))
    try:
        site.start_alone()
        until(lambda: site.call("olga", "GET", f"/{study}/llm")["state"] == "finished")
        # Starting again compares the version with the scenario and the connection.
        [model] = site.call("olga", "POST", f"/{study}/llm")["models"]
        outputs = site.call("olga", "GET", f"/{study}/llm/outputs?prompt_version=2")["results"]
    finally:
        site.kill()
    assert (model["state"], model["prompt_version"], model["done"], len(provider.asked)) == (
        "finished",
        2,
        16,
        14,
    )
    assert [one["value"] for one in outputs if one["model"] == "kept"] == ["A"]
    assert provider.asked[0].headers["authorization"] == f"Bearer {NOTES['model_key']}"
    assert site.sql("SELECT COUNT(*) FROM copilot_prompt") == site.sql(
        "SELECT COUNT(*) FROM scenarios_scenario"
    )
