"""Copies, backs up and erases in studies that use everything. Building them is slow, so one test does all."""

import io
import json
import re
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.core.management import call_command

from labeling.models import Rater
from tests import generation
from tests.llars.accounts.test_erasing import tables_with
from tests.releases import everything, unfinished
from tests.releases.everything import answers_of, done
from tests.releases.names import PACKAGES
from tests.site import Site

RESTORE_AND_BACK_UP = """
from django.core.management import call_command
call_command("restore", {!r})
call_command("backup", {!r})
"""


@pytest.mark.slow
@pytest.mark.postgres
@pytest.mark.postgres_suffices
def test_nothing_is_lost_or_left_behind(transactional_db, olga, ana, ben, provider, manage, tmp_path):
    counselling, crowd = whole = everything.build(olga, ana, ben, provider)
    for study in whole:
        check_duplicate(study)
    left = unfinished.runs(*whole)
    unfinished.uploads(olga, *whole)
    unfinished.the_rest(ana, *whole)
    ours = [model for model in apps.get_models() if model.__module__.partition(".")[0] in PACKAGES]
    assert [model for model in ours if not model._base_manager.exists()] == [], "Add it to tests/releases."

    before = [*map(answers_of, whole)], rows_of(ours)
    move_to_sqlite_and_back(manage, tmp_path)
    assert rows_of(ours) == before[1]
    assert [*map(answers_of, whole)] == before[0]

    check_erasing(crowd, manage, before[0][1])

    provider.asked.clear()
    apps.get_model("copilot", "Lease").objects.update(held_until="2000-01-01T00:00Z")
    generation.work(crowd.id)
    assert [olga.call("GET", route).json()["state"] for route in left["routes"]] == ["finished"] * 2
    assert (len(provider.asked), counselling.work()[2]) == (left["calls"], 0)


def rows_of(models):
    return {model: [*model._base_manager.order_by("pk").values_list()] for model in models}


def check_duplicate(study):
    copy = done(study.call(study.owner, "POST", "/duplicate", {"items": True, "team": True}))["id"]
    original, copied = (done(study.owner.call("GET", f"/{pk}/document")) for pk in (study.id, copy))
    for document in (original, copied):
        del document["name"]
        document["config"].get("copilot", {}).pop("hidden_control_salt", None)
        # A copy has no votes, so it has no rulings to release.
        for phase in document["phases"]:
            phase.pop("rulings_released", None)
    assert copied == original

    def units(pk):
        rows = study.owner.call("GET", f"/{pk}/export?format=json&table=units").getvalue()
        return [
            [row[key] for key in ("item_id", "span_id", "text", "phase", "cluster")]
            for row in json.loads(rows)
        ]

    assert units(copy) == units(study.id) != []
    assert not Rater.objects.filter(scenario=copy, votes__isnull=False).exists()


def move_to_sqlite_and_back(manage, folder):
    """Under `python -m tests.services`, this test's own database is PostgreSQL."""
    manage("backup", folder / "there")
    script = RESTORE_AND_BACK_UP.format(str(folder / "there"), str(folder / "back"))
    Site(folder, postgres=None).manage("shell", "-c", script)
    call_command("flush", interactive=False, verbosity=0)
    manage("restore", folder / "back")


def check_erasing(crowd, manage, before):
    """One guest counts, and is named in the reason for excluding the other. A third has withdrawn."""
    guests = [crowd.workers[name].name for name in ("brief", "hasty")]
    traces = [*guests, "worker-id-brief", "worker-id-hasty", "worker-id-leaves"]
    assert all(tables_with(word) for word in traces[:4])
    for worker_id in traces[2:4]:
        manage("erase_person", worker_id, "--yes")

    after = answers_of(crowd)
    paths = ["/participants", "/report?format=html", "/report?format=md", "/export?format=dataset"]
    written = [json.dumps(after), *(text_of(crowd.call(crowd.owner, "GET", path)) for path in paths)]
    assert [word for word in traces if tables_with(word) or word in " ".join(written)] == []

    for path in ("/stats?raters=all", "/stats?excluded=include", "/leaderboard", "/judges"):
        assert figures_in(after[f"/{crowd.id}{path}"]) == figures_in(before[f"/{crowd.id}{path}"]) != []
    raters = {one["name"]: one for one in after[f"/{crowd.id}/raters"]["results"]}
    states = [
        [raters[name][key] for key in ("excluded", "reason", "decisions")]
        for name in ("erased-1", "erased-2")
    ]
    assert states == [[False, "", 3], [True, "(erased)", 3]]


def text_of(response):
    assert response.status_code == 200
    data = response.getvalue()
    if not data.startswith(b"PK"):
        return data.decode()
    with ZipFile(io.BytesIO(data)) as archive:
        return " ".join(name + archive.read(name).decode(errors="replace") for name in archive.namelist())


def figures_in(reply):
    """Sorted, because a pseudonym changes the order of the raters."""
    return sorted(
        round(float(one), 9) for one in re.findall(r"(?<=[ \[])-?\d+(?:\.\d+)?(?=[,}\]])", json.dumps(reply))
    )
