"""Backups and upgrades, on the installations that releases have left in `tests/releases`."""

import json
import shutil
import sqlite3
import stat
from contextlib import closing
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from copilot.keys import decrypt
from labeling import migrations
from llars.database import ensure_ready
from tests import studies
from tests.releases.kept import releases
from tests.services import Postgres
from tests.site import POSTGRES, ROOT, Site

FIRST = releases()[0]
NOTES = FIRST.read_notes()
ON_POSTGRES_ONLY = [pytest.mark.slow, pytest.mark.postgres, pytest.mark.postgres_suffices]
# The server deletes their old rows as it starts.
EXPIRING = ("django_session", "scenarios_backgroundtask")

# The command, with a new study arriving at the server in the middle of it.
BACKUP_BESIDE_WORK = """
import json, urllib.request
from django.core.management import call_command
from llars.backup import writing
lines_from = writing.lines_from

def lines_beside_work(rows):
    for number, line in enumerate(lines_from(rows)):
        if (rows.model.__name__, number) == ("Item", 1):
            headers = {{"X-API-Key": {key!r}, "Content-Type": "application/json"}}
            request = urllib.request.Request({url!r}, json.dumps({document!r}).encode(), headers)
            urllib.request.build_opener(urllib.request.ProxyHandler({{}})).open(request, timeout=25)
        yield line

writing.lines_from = lines_beside_work
call_command("backup", {path!r})
"""
# It makes SQLite build the table of units anew, and adds a column that is filled from the old rows.
LATER_MIGRATION = """
from django.db import migrations, models

class Migration(migrations.Migration):
    dependencies = [("labeling", {last!r})]
    operations = [
        migrations.AlterField("unit", "span_id", models.CharField(max_length=99, blank=True)),
        migrations.AddField("vote", "remark", models.TextField(null=True)),
        migrations.RunSQL("UPDATE labeling_vote SET remark = note"),
    ]
"""


@pytest.fixture
def new_site(tmp_path):
    sites = []

    def make(name, postgres=None, empty=True):
        (tmp_path / name).mkdir()
        sites.append(Site(tmp_path / name, empty=empty, postgres=postgres))
        return sites[-1]

    yield make
    for site in sites:
        site.kill()


@pytest.fixture
def postgres():
    if POSTGRES:
        yield POSTGRES
    else:
        with Postgres() as server:
            yield server.url


def query(site, statement, file="llars.sqlite3"):
    with closing(sqlite3.connect(site.folder / "data" / file)) as database:
        return database.execute(statement).fetchall()


def rows_of(site, table, columns="*", file="llars.sqlite3"):
    """Read past the code under test. PostgreSQL orders the keys of a JSON object in its own way."""
    rows = query(site, f"SELECT {columns} FROM {table} ORDER BY 1", file)
    return [[json.loads(cell) if str(cell).startswith(('{"', "[")) else cell for cell in row] for row in rows]


def contents(site, file="llars.sqlite3"):
    """The counters of the keys, and the rows."""
    tables = query(
        site, "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'django_migrations'", file
    )
    rows = {name: rows_of(site, name, file=file) for (name,) in tables}
    # A worker counts its start there.
    rows.pop("accounts_tally", None)
    return {name: last for name, last in rows.pop("sqlite_sequence") if last and name in rows}, rows


def back_up_beside_work(site, path):
    url, before = f"{site.url}/api/v1/scenarios", site.call("olga", "GET", "")["count"]
    script = BACKUP_BESIDE_WORK.format(
        key=site.keys["olga"], url=url, document=studies.document(), path=str(path)
    )
    assert "confidential" in site.manage("shell", "-c", script).stderr
    assert site.call("olga", "GET", "")["count"] == before + 1
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def key_of_a_new_unit(site, notes):
    path = f"/{notes['conversations']}/items"
    site.call("olga", "POST", path, {"items": [studies.conversation("new", ["Hello."])]})
    item = site.call("olga", "GET", path)["results"][-1]
    return site.call("olga", "GET", f"{path}/{item['id']}")["units"][0]["id"]


def check_files(site, notes, settings):
    secret = site.folder / "data" / "secret_key"
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    settings.SECRET_KEY = secret.read_text()
    [(stored,)] = query(site, "SELECT encrypted_key FROM copilot_connection WHERE name = 'stand-in'")
    assert decrypt(stored) == notes["model_key"]
    [(upload,)] = query(site, "SELECT file FROM labeling_draftfile")
    assert (site.folder / "data" / "uploads" / upload).read_text() == notes["upload"]


def later_version(folder):
    """The environment of a LLARS that has one more migration."""
    last = max(path.stem for path in (ROOT / "labeling" / "migrations").glob("0*.py"))
    (package := folder / "later_migrations").mkdir()
    (package / "__init__.py").write_text(f"__path__ += {list(migrations.__path__)!r}")
    (package / "9999_later.py").write_text(LATER_MIGRATION.format(last=last))
    settings = "from llars.settings import *\nMIGRATION_MODULES = {'labeling': 'later_migrations'}"
    (folder / "later.py").write_text(settings)
    return {"DJANGO_SETTINGS_MODULE": "later", "PYTHONPATH": str(folder)}


@pytest.mark.slow
@pytest.mark.parametrize("release", releases(), ids=lambda release: release.name)
def test_a_later_version_opens_the_database_and_the_backup_whole(
    release, new_site, tmp_path, settings, manage
):
    site, notes = new_site("site"), release.read_notes()
    site.env |= later_version(tmp_path)
    release.unpack_into(site)
    untouched = contents(site)
    site.start()
    [copy] = (site.folder / "data").glob("llars-before-*.sqlite3")
    assert str(copy) in site.log.read_text()
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    assert contents(site, copy.name) == untouched
    counters, upgraded = contents(site)
    assert counters["labeling_unit"] == notes["last_unit"]
    release.check_answers_of(site)
    ruled = "dimension, candidate, value, note, user_id, user_name"
    first_entries = query(site, f"SELECT unit_key, decided_at, {ruled} FROM evaluation_rulingchange")
    assert (
        {*query(site, f"SELECT unit_id, ruled_at, {ruled} FROM evaluation_ruling")}
        <= {*first_entries}
        != set()
    )

    back_up_beside_work(site, tmp_path / "backup")
    site.kill()
    with ZipFile(tmp_path / "backup") as archive:
        for table in ("labeling_item", "labeling_unit", "scenarios_scenario"):
            assert archive.read(f"tables/{table}.jsonl").count(b"\n") == len(upgraded[table])
    with pytest.raises(CommandError, match=r"newer version .* labeling\.9999_later"):
        manage("restore", tmp_path / "backup")

    # An empty installation that has been served, and so has the later version's tables.
    with closing(sqlite3.connect(site.folder / "data" / "llars.sqlite3")) as database, database:
        for table in [*upgraded, "sqlite_sequence"]:
            database.execute(f"DELETE FROM {table}")
    shutil.rmtree(site.folder / "data" / "uploads")
    (site.folder / "data" / "secret_key").unlink()
    site.manage("restore", release.backup)
    assert contents(site)[0] == counters
    for table, rows in upgraded.items():
        restored = rows_of(site, table)
        if table in EXPIRING:
            assert len(restored) == len(untouched[1].get(table, ())), table
            restored = [row for row in restored if row in rows]
        assert restored == rows, table
    check_files(site, notes, settings)


@pytest.mark.parametrize(
    "release",
    # `tests/crossings` moves studies of the current version.
    [
        pytest.param(FIRST, marks=ON_POSTGRES_ONLY),
        *(pytest.param(one, marks=pytest.mark.exhaustive) for one in releases()[1:]),
    ],
    ids=lambda release: release.name,
)
def test_a_backup_goes_to_postgresql_and_back(release, new_site, postgres, tmp_path, settings):
    notes = release.read_notes()
    there, back, first = (
        new_site("there", postgres, empty=False),
        new_site("back", empty=False),
        new_site("first"),
    )
    there.manage("restore", release.backup)
    there.start(workers=0)
    release.check_answers_of(there)
    assert key_of_a_new_unit(there, notes) == notes["last_unit"] + 1
    back_up_beside_work(there, tmp_path / "backup")
    there.kill()
    release.unpack_into(first)
    scenarios, votes = (len(rows_of(first, table)) for table in ("scenarios_scenario", "labeling_vote"))
    assert f"scenarios {scenarios}, votes {votes}" in back.manage("restore", tmp_path / "backup").stdout
    for table in ("labeling_vote", "labeling_revision", "labeling_retiredunit", "evaluation_ruling"):
        columns = ", ".join(
            name for (name,) in query(first, f"SELECT name FROM pragma_table_info('{table}')")
        )
        assert rows_of(back, table, columns) == rows_of(first, table, columns) != []
    assert contents(back)[0]["labeling_unit"] > notes["last_unit"]
    check_files(back, notes, settings)


def changed(folder, change):
    """A backup whose checksums are right."""
    with ZipFile(FIRST.backup) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    with ZipFile(folder / "changed", "w", ZIP_DEFLATED) as archive:
        for name, data in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)
    return folder / "changed"


def test_a_cut_or_a_changed_byte_is_refused_before_the_database_is_touched(
    manage, write, django_assert_num_queries
):
    whole = FIRST.backup.read_bytes()
    with ZipFile(FIRST.backup) as archive:
        inside = archive.getinfo("tables/labeling_vote.jsonl").header_offset + 200
    flipped = whole[:inside] + bytes([whole[inside] ^ 1]) + whole[inside + 1 :]
    for data in (
        b"",
        b"id,text",
        whole[: len(whole) // 2],
        whole[:-1],
        whole[100:],
        flipped,
        FIRST.data.read_bytes(),
    ):
        with (
            django_assert_num_queries(0),
            pytest.raises(CommandError, match="incomplete, damaged or not a backup"),
        ):
            manage("restore", write(data))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest, _: manifest.update(format=2, tables=None), "newer version"),
        (lambda manifest, _: manifest["migrations"].append(["labeling", "9999_later"]), "newer version"),
        (lambda manifest, _: manifest["tables"].pop("labeling_vote"), "tables do not match its migrations"),
        (lambda manifest, _: manifest["uploads"].append("../secret_key"), "manifest is not valid"),
        (lambda _, members: members.pop("tables/labeling_vote.jsonl"), "labeling_vote"),
        (
            lambda _, members: members.update({"tables/labeling_vote.jsonl": b"[]\n"}),
            "does not have the expected 120 rows",
        ),
    ],
)
def test_a_backup_that_does_not_add_up_is_refused(manage, tmp_path, django_assert_num_queries, change, cause):
    with django_assert_num_queries(0), pytest.raises(CommandError, match=cause):
        manage("restore", changed(tmp_path, change))


@pytest.mark.postgres
def test_an_installation_with_an_account_is_not_restored_into(manage, olga, settings):
    key = settings.SECRET_KEY
    with pytest.raises(CommandError, match="only be restored into an empty installation"):
        manage("restore", FIRST.backup)
    assert olga.call("GET", "").status_code == 200
    assert (settings.DATA_DIR / "secret_key").read_text() == key


@pytest.mark.postgres
def test_a_backup_replaces_no_other_file_and_says_where_it_cannot_write(manage, write, tmp_path):
    for content in (b"My notes", FIRST.backup.read_bytes()):
        with pytest.raises(CommandError, match="is not a backup of this installation"):
            manage("backup", write(content))
        assert (tmp_path / "file").read_bytes() == content
    with pytest.raises(CommandError, match="Cannot write"):
        manage("backup", tmp_path / "no folder" / "backup")


@pytest.mark.postgres
def test_a_database_from_a_newer_version_is_left_alone(manage):
    MigrationRecorder(connection).record_applied("labeling", "9999_later")
    for use in (ensure_ready, lambda: manage("migrate")):
        with pytest.raises(ImproperlyConfigured, match="newer version"):
            use()
