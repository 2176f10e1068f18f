"""The work that each release left unfinished goes on after the upgrade."""

import json

import pytest

from tests.pages import soup
from tests.releases.everything import reply
from tests.releases.kept import assert_holds, releases
from tests.services import until
from tests.site import Site

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("release", releases(), ids=lambda release: release.name)
def test_drafts_runs_and_waiting_decisions_are_finished(release, tmp_path, provider):
    site, notes = Site(tmp_path, empty=True, postgres=None), json.loads(release.unfinished_notes.read_text())
    site.keys, site.sessions, provider.reply = notes["keys"], notes["sessions"], reply
    release.unpack_into(site, unfinished=True)
    point_at(provider, site)
    try:
        site.start_alone()
        site.expire_leases()
        finish_runs(site, provider, **notes["runs"])
        send_decisions(site, **notes["decisions"])
        for wizard in notes["wizards"]:
            create_scenario(site, **wizard)
        for upload in notes["uploads"]:
            import_upload(site, **upload)
    finally:
        site.kill()
    assert "Traceback" not in site.log.read_text()


def point_at(provider, site):
    """The release's stand-in had another port. The first release's versions do not record it."""
    site.sql(f"UPDATE copilot_connection SET base_url = '{provider.url}'")
    if site.sql("SELECT 1 FROM pragma_table_info('copilot_version') WHERE name = 'settings'"):
        site.sql(
            f"UPDATE copilot_version SET settings = json_replace(settings, '$.base_url', '{provider.url}')"
        )


def finish_runs(site, provider, routes, calls):
    for route in routes:
        until(lambda route=route: site.call("olga", "GET", route)["state"] != "running")
        state = site.call("olga", "GET", route)
        assert (state["state"], state["done"], state["failed"]) == ("finished", state["total"], 0), state
    assert len(provider.asked) == calls > 0


def send_decisions(site, study, page, storage, votes):
    """`tests/js/outbox.test.js` shows that the page sends these records as they are, and in this order."""
    owner = json.loads(soup(site.visit("ana", page)).select_one("#account").string)["owner"]
    for key in sorted(key for key in storage if key.startswith(f"llars:outbox:{owner}:")):
        entry = json.loads(storage[key])
        site.call("ana", "PUT", entry["url"].removeprefix("/api/v1/scenarios"), entry["body"])
    rows = site.call("olga", "GET", f"/{study}/export?format=json&table=history")
    assert [[row["span_id"], row["value"], row["note"] or ""] for row in rows] == votes
    assert len(site.call("olga", "GET", f"/{study}/export?format=json")) == 2


def confirm(site, page, form):
    """Sends the form of a page that was opened before the upgrade. Returns the draft's scenario."""
    assert site.visit("olga", page).status_code == 200, page
    assert site.visit("olga", page, form).status_code == 302, page
    draft = [part for part in page.split("/") if part.isdigit()][-1]
    until(lambda: not site.sql(f"SELECT 1 FROM labeling_draft WHERE id = {draft} AND NOT is_finished"))
    return site.sql(f"SELECT scenario_id FROM labeling_draft WHERE id = {draft}")


def without_token(form):
    return {name: value for name, value in form.items() if name != "csrfmiddlewaretoken"}


def create_scenario(site, page, form, document):
    [(number,)] = confirm(site, page, without_token(form) | {"create": ""})
    assert_holds(site.call("olga", "GET", f"/{number}/document"), document, page)


def import_upload(site, page, form):
    confirm(site, page, without_token(form) | {"import": ""})
