"""One installation for these tests, under gunicorn with two processes. The tests speak as its proxy."""

from contextlib import nullcontext

import pytest

from tests.production.load import RATERS
from tests.services import Postgres
from tests.site import POSTGRES, Site


def start(site):
    site.start_gunicorn("--workers", 2, workers=0 if site.postgres else None)


@pytest.fixture(scope="package")
def postgres():
    """One that no other test uses, and that waits for the disk."""
    with Postgres(durable=True) if POSTGRES else nullcontext() as server:
        yield server


@pytest.fixture(scope="package")
def installation(postgres, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("production"), postgres=postgres and postgres.url)
    site.env["LLARS_PROXIES"] = "1"
    site.add_accounts(*RATERS, researchers=["olga"])
    yield site
    site.kill()


@pytest.fixture
def site(installation):
    if installation.process is None:
        start(installation)
    yield installation
    log = installation.log.read_text()
    installation.log.write_text("")
    assert "django.request" not in log.replace("django.request: Service Unavailable", "")
    assert "deadlock" not in log
