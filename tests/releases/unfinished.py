"""Leaves work unfinished, as an upgrade finds it: drafts, runs under way, and decisions in a browser.

Each function returns notes, with which a later version's tests finish that work.
"""

import os
from datetime import UTC, datetime
from unittest.mock import patch

from django.contrib.auth.models import Group, Permission
from django.contrib.sessions.models import Session
from django.db import transaction
from playwright.sync_api import expect, sync_playwright

from copilot.models import Job
from copilot.runs.leases import lease_those_with_work
from labeling.assignment.sharing import leave_share_out_to
from labeling.models import Draft, ImportBatch, UnfinishedVoteImport
from scenarios.background.running import in_background, start_task
from scenarios.models import Scenario, ScenarioGroupPermission
from tests import generation, studies
from tests.browser import chromium
from tests.conftest import Study
from tests.crowd import arrive
from tests.llars.workspace.wizard.test_steps import Researcher
from tests.pages import fields_of
from tests.releases.everything import done
from tests.tasks import upload

NEVER = datetime(2200, 1, 1, tzinfo=UTC)
ORIGIN = "http://testserver"
TEXTS = "id,text,code\n1,Guten Tag,gruss\n2,Wie geht es?,frage"
TURNS = "id,speaker,text\n1,client,Hi\n1,counsellor,Hello. How are you?"
CODEBOOK = "id,label\nN,New"
# For each kind of draft: the page that takes the upload, and the file.
UPLOADS = {
    "items": ("/scenarios/{counselling}/data/", TURNS),
    "votes": ("/scenarios/{counselling}/data/votes/", "item_id,span_id,rater,value\nc5,m1/s1,eve,Q"),
    "metadata": ("/scenarios/{counselling}/data/metadata/", "id,outcome\nc1,good"),
    "codebook": ("/scenarios/{counselling}/codebook/import/", CODEBOOK),
    "cases": ("/scenarios/{crowd}/models/generation/cases/upload/", "id,text,topic\nc9,Why is that?,sleep"),
    "study": ("/scenarios/import/", "text,a,b\nOne,1,1\nTwo,2,1"),
}


def uploads(olga, counselling, crowd):
    """Returns the page of each preview, and its form."""
    browser, pages = olga.browser(), []
    for path, text in UPLOADS.values():
        path = path.format(counselling=counselling.id, crowd=crowd.id)
        preview = browser.post(path, {"file": upload(text)}, follow=True)
        form = fields_of(preview, "form:has([name=import])")
        pages.append({"page": preview.request["PATH_INFO"], "form": form})
    return pages


def wizards(olga):
    """Returns each draft's last page, its form, and the document of the scenario that it would create."""
    notes = []
    for files, start in (
        ((TEXTS,), {}),
        ((TURNS,), {}),
        ((), {"sample": "rating"}),
        ((), {"sample": "ranking"}),
    ):
        wizard = Researcher(olga, *files, **start).go("type", "task")
        wizard.send(name="Typed before the upgrade", go="team").go("summary")
        assert wizard.step == "summary"
        note = {"page": wizard.page.request["PATH_INFO"], "form": fields_of(wizard.page, "#step")}
        # The files are deleted with the draft, which the rollback would not undo.
        with transaction.atomic(), patch("django.core.files.storage.FileSystemStorage.delete"):
            wizard.send(create="")
            note["document"] = olga.call("GET", f"/{Scenario.objects.latest('pk').pk}/document").json()
            transaction.set_rollback(True)
        notes.append(note)
    return notes


def runs(counselling, crowd):
    """Starts a run and a generation, whose worker dies. Returns their routes, and the calls left in all."""
    olga = counselling.owner
    done(counselling.call(olga, "PATCH", "/prompts/few", {"temperature": 0.1}))
    done(crowd.call(olga, "POST", "/items", {"items": generation.cases(1, start=8)}))
    paths = [f"/{counselling.id}/llm", f"/{crowd.id}/generation"]
    # Or the judge would also be asked about the new pair.
    done(crowd.call(olga, "DELETE", "/llm"))
    for path in paths:
        done(olga.call("POST", path))
    assert [*lease_those_with_work()]
    return {"routes": paths, "calls": Job.objects.count()}


def the_rest(ana, counselling, crowd):
    """Fills the tables that are still empty. Some of their rows otherwise exist only for moments."""
    worker = arrive(crowd, "worker-id-late")
    done(crowd.call(worker, "POST", "/consent", {"agree": True}))
    crowd.get(worker, "/queue")
    done(ana.client.put("/api/v1/preferences", {"auto_advance": False}, "application/json"))
    ana.user.identities.create(issuer="https://login.example.org", subject="1")
    scenario = Scenario.objects.get(pk=counselling.id)
    ImportBatch.objects.create()
    UnfinishedVoteImport.objects.create(scenario=scenario, digest="0" * 64)
    with in_background():
        leave_share_out_to(start_task("share_out", {}, scenario=scenario), scenario)
    permission = Permission.objects.get(codename="view_scenario")
    group = Group.objects.create(name="Nobody")
    ScenarioGroupPermission.objects.create(group=group, permission=permission, content_object=scenario)


def decisions(olga, ana):
    """Ana decides on the real labeling page while the server is away. Returns her browser's storage."""
    study = Study(olga, studies.document(name="Offline", description="Simulated votes"), [ana])
    path, client = f"/scenarios/{study.id}/label/continue/", ana.browser()
    path = client.get(path, follow=True).request["PATH_INFO"]

    def serve(route):
        if route.request.method != "GET":
            return route.abort()
        reply = client.get(route.request.url.removeprefix(ORIGIN))
        return route.fulfill(status=reply.status_code, headers=dict(reply.headers), body=reply.getvalue())

    with patch.dict(os.environ, DJANGO_ALLOW_ASYNC_UNSAFE="1"), sync_playwright() as playwright:
        page = chromium.launch(playwright).new_page()
        page.route("**/*", serve)
        page.goto(ORIGIN + path)
        for text, key in (("Welcome.", "1"), ("That sounds tiring.", "2")):
            expect(page.locator("#chat .span[aria-current]")).to_have_text(text, timeout=60_000)
            # The page ignores a key that follows too quickly.
            page.wait_for_timeout(500)
            page.keyboard.press(key)
        expect(page.locator("#chat .span[aria-current]")).to_have_text("Since when?")
        page.keyboard.press(",")
        page.locator("#note").fill("Grüße 🙂")
        storage = page.evaluate("({...localStorage})")
    votes = [["m1/s1", "Q", ""], ["m1/s2", "R", ""], ["m1/s3", None, "Grüße 🙂"]]
    return {"study": study.id, "page": path, "storage": storage, "votes": votes}


def sessions(*people):
    """Returns each person's session. Call it last, because it keeps sessions and drafts from expiring."""
    keys = {person.name: person.browser().cookies["sessionid"].value for person in people}
    Session.objects.update(expire_date=NEVER)
    Draft.objects.update(touched_at=NEVER)
    return keys
