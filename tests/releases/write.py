"""`python -m tests.releases.write` keeps an installation of this version, with simulated votes.

Run it once for each release, and never again for one that is out: later versions are tested on its files.
To try it out, name a folder to write to.
"""

import gzip
import json
import os
import shutil
import sys
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path

import django
from django.db import connections
from django.test import Client

from tests.releases.kept import HERE, Release
from tests.releases.names import public_names
from tests.site import ROOT


def main(folder, parent):
    os.environ.pop("DATABASE_URL", None)
    os.environ.update(LLARS_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="llars.settings")
    Path(folder, "secret_key").write_text("the-secret-key-of-a-test-fixture-and-of-no-real-installation")
    django.setup()
    from django.core.management import call_command
    from django.test.utils import setup_test_environment

    from tests.conftest import Person, QuickClient
    from tests.provider import Provider
    from tests.releases import everything, unfinished
    from tests.releases.studies import simulate

    setup_test_environment()
    QuickClient.shared_handler = Client().handler
    call_command("migrate", verbosity=0)
    olga, ana, ben = Person("olga", researcher=True), Person("ana"), Person("ben")
    with closing(Provider()) as provider:
        whole = everything.build(olga, ana, ben, provider)
    notes = simulate(olga, ana, ben, whole)
    release = Release(version_of_the_source(), parent)
    release.folder.mkdir(parents=True)
    release.notes.write_bytes(gzip.compress(json.dumps(notes, indent=1).encode(), mtime=0))
    release.names.write_bytes(gzip.compress(json.dumps(public_names(ROOT)).encode(), mtime=0))
    call_command("backup", release.backup)
    keep(folder, release.data)

    left = {"decisions": unfinished.decisions(olga, ana), "wizards": unfinished.wizards(olga)}
    left |= {"uploads": unfinished.uploads(olga, *whole), "runs": unfinished.runs(*whole)}
    unfinished.the_rest(ana, *whole)
    left |= {"keys": notes["keys"], "sessions": unfinished.sessions(olga, ana)}
    release.unfinished_notes.write_text(json.dumps(left) + "\n")
    keep(folder, release.unfinished)


def version_of_the_source():
    """The installed package's version is out of date until it is installed again."""
    return tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


def keep(folder, file):
    connections.close_all()
    shutil.make_archive(str(file.with_suffix("")), "zip", folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(temporary, Path(sys.argv[1]) if sys.argv[1:] else HERE)
