"""Every URL of the project, and who may use it. Members who may not get 403, and outsiders 404."""

from dataclasses import dataclass, field, replace

from tests import studies

# All are researchers, and so have an admin site, but for those called "plain".
OWNERS = {"owner", "administrator"}
EDITORS = OWNERS | {"editor", "plain editor"}
MANAGERS = EDITORS | {"manager viewer"}
ASSESSORS = {"assessor", "plain assessor"}
READERS = ASSESSORS | {"evaluation viewer"}
MEMBERS = MANAGERS | READERS
OUTSIDERS = {"declined", "removed", "stranger"}
SIGNED_IN = MEMBERS | OUTSIDERS | {"pending"}
ANYONE = SIGNED_IN | {"nobody"}
RESEARCHERS = SIGNED_IN - {"plain editor", "plain assessor"}
ADMINISTRATOR = {"administrator"}
NO_ONE = set()


@dataclass
class Ask:
    method: str
    allowed: set
    # Texts in it, and in the query, may name the values of the walk: "{item_id}".
    body: dict = field(default_factory=dict)
    query: str = ""
    # Who is told that there is no such thing. By default the outsiders, on a URL of a scenario.
    not_found: set | None = None
    # Which of the walk's drafts and tasks `draft_id` and `task_id` name.
    draft: str = "own"
    # The item and the units that it names are those of the walk's locked phase.
    is_locked: bool = False
    # The status for those who may, if a business rule refuses the request in the walk's study.
    refusal: int | None = None


def get(allowed, query="", **options):
    return Ask("GET", allowed, query=query, **options)


def post(allowed, body=None, **options):
    return Ask("POST", allowed, body or {}, **options)


def of_another(method, not_found=RESEARCHERS):
    return method(NO_ONE, not_found=not_found, draft="foreign")


def locked(ask, hidden_from=NO_ONE):
    return replace(ask, is_locked=True, not_found=hidden_from | OUTSIDERS)


INVITED = MEMBERS | {"pending"}
ANSWERS = post(INVITED - ADMINISTRATOR, {"response": "accept"}, not_found=OUTSIDERS | ADMINISTRATOR)
# Each has an export of the study from the time when they were a manager.
TASK_DOWNLOAD = [get(MANAGERS, not_found=SIGNED_IN - MANAGERS, draft="upload"), of_another(get, SIGNED_IN)]
NOT_THEIRS = [get(NO_ONE, not_found=SIGNED_IN), post(NO_ONE, not_found=SIGNED_IN)]

SCENARIO_PAGES = {
    "": [get(INVITED)],
    "invitation/": [ANSWERS],
    "leave/": [get(MEMBERS)],
    "rate/": [post(EDITORS)],
    "duplicate/": [get(EDITORS & RESEARCHERS), post(EDITORS & RESEARCHERS, {"name": "Copy", "items": "on"})],
    "archive/": [post(EDITORS)],
    "delete/": [get(OWNERS), post(OWNERS, {"name": "Walked study"})],
    "settings/": [get(MANAGERS), post(EDITORS)],
    "codebook/": [get(MANAGERS, "label=Q"), post(EDITORS, {"label": "Summary"})],
    "codebook/move/": [Ask("POST", EDITORS, {"to": "down"}, query="label=Q")],
    "codebook/delete/": [get(EDITORS, "label=FLAG"), Ask("POST", EDITORS, query="label=FLAG")],
    "codebook/usage/": [get(MANAGERS, "label=Q")],
    # The walked study asks for no consent. tests/labeling/consent has these routes in one that does.
    "label/consent/": [get(ASSESSORS), post(ASSESSORS)],
    "label/questions/": [get(ASSESSORS), post(ASSESSORS)],
    "label/withdraw/": [
        ask(ASSESSORS, not_found=SIGNED_IN - ASSESSORS - {"pending"}, refusal=409) for ask in (get, post)
    ],
    "consents/": [get(MANAGERS), post(EDITORS)],
    "consents/{rater_id}/withdraw/": [get(EDITORS, refusal=409), post(EDITORS, refusal=409)],
    "label/training/{phase_id}/": [get(ASSESSORS)],
    "label/training/{phase_id}/retry/": [post(NO_ONE, not_found=OUTSIDERS | ASSESSORS)],
    "phases/{phase_id}/state/": [post(EDITORS, {"state": "open"})],
    "phases/{phase_id}/release/": [get(EDITORS), post(EDITORS, {"release": ""})],
    "rulings/": [get(READERS)],
    "evaluation/lessons/": [
        get(EDITORS),
        get(EDITORS, "item={item_id}"),
        post(EDITORS, {"item": "{item_id}", "phase": "new", "name": "Lessons"}),
    ],
    "team/participants/": [get(MANAGERS)],
    "team/participants/download/": [get(MANAGERS)],
    "crowd/": [get(EDITORS), post(EDITORS)],
    "crowd/training/": [get(EDITORS), post(EDITORS)],
    "crowd/checks/": [get(EDITORS), post(EDITORS)],
    "crowd/step/": [post(EDITORS, {"step": "training"})],
    "plan/": [get(MANAGERS), post(EDITORS)],
    "codebook/merge/": [get(EDITORS, "label=Q"), get(EDITORS, "label=Q&into=R"), post(EDITORS)],
    "codebook/retire/": [get(EDITORS, "label=Q"), post(EDITORS)],
    "codebook/restore/": [get(EDITORS, "label=Q"), post(EDITORS)],
    "codebook/split/": [get(EDITORS, "label=Q"), post(EDITORS)],
    "team/": [
        get(MANAGERS),
        post(EDITORS, {"people": "extra", "manager_role": "none", "evaluation_role": "viewer"}),
    ],
    "team/hand-over/": [post(EDITORS)],
    "team/{member_id}/roles/": [
        post(EDITORS, {"manager_role": "editor"}),
        post(OWNERS, {"manager_role": "owner"}),
    ],
    "team/{member_id}/again/": [post(EDITORS)],
    "team/{member_id}/remove/": [get(EDITORS), post(EDITORS)],
    "links/new/": [get(EDITORS), post(EDITORS, {"manager_role": "none", "evaluation_role": "assessor"})],
    "links/new/crowd/": [get(EDITORS), post(EDITORS, {"completion_url": "C0DE"})],
    "links/{link_id}/crowd/": [get(EDITORS), post(EDITORS)],
    "links/{link_id}/": [get(EDITORS)],
    "links/{link_id}/revoke/": [post(EDITORS)],
    "links/{link_id}/again/": [post(EDITORS)],
    "label/": [get(READERS)],
    "label/continue/": [get(READERS)],
    "label/step/": [get(READERS)],
    "label/completion/": [get(ASSESSORS)],
    "label/instructions/": [get(ASSESSORS)],
    "worker-preview/": [get(MANAGERS)],
    "worker-preview/{worker_step}/": [get(MANAGERS), post(MANAGERS)],
    "label/{item_id}/": [get(READERS), locked(get(NO_ONE), READERS)],
    "label/at/{code}/": [get(READERS)],
    "label/read/{version_id}/": [post(ASSESSORS)],
    "data/": [get(MANAGERS), get(MANAGERS, "search=move&votes=some"), post(EDITORS)],
    "data/delete/": [
        get(EDITORS, "item={item_id}"),
        post(EDITORS, {"item": "{unvoted_item_id}", "votes": "0"}),
        post(OWNERS, {"item": "{item_id}", "votes": "1"}),
    ],
    "data/checks/": [get(EDITORS, "item={item_id}"), post(EDITORS, {"item": "{item_id}", "check": "yes"})],
    "data/move/": [
        get(EDITORS, "item={item_id}"),
        post(EDITORS, {"item": "{item_id}", "phase": "{phase_id}"}),
    ],
    "data/votes/": [post(EDITORS)],
    "data/votes/{draft_id}/": [get(EDITORS, draft="votes"), post(EDITORS, {"import": ""}, draft="votes")],
    "data/import/{draft_id}/": [get(EDITORS), post(EDITORS, {"import": ""})],
    "codebook/import/": [get(EDITORS), post(EDITORS)],
    "codebook/import/{draft_id}/": [
        get(EDITORS, draft="codebook"),
        post(EDITORS, {"import": ""}, draft="codebook"),
    ],
    "codebook/export/": [get(MANAGERS)],
    "codebook/print/": [get(MANAGERS)],
    "data/metadata/": [get(EDITORS), post(EDITORS)],
    "data/metadata/{draft_id}/": [
        get(EDITORS, draft="metadata"),
        post(EDITORS, {"import": ""}, draft="metadata"),
    ],
    "data/{item_id}/metadata/": [get(MANAGERS), post(EDITORS, {"cluster": "a"})],
    "data/known-answers/": [get(MANAGERS), post(EDITORS)],
    "data/{item_id}/": [get(MANAGERS), locked(get(MANAGERS))],
    "data/{item_id}/spans/": [get(MANAGERS), locked(get(MANAGERS))],
    "spans/losses/": [get(MANAGERS, "unit={unit_id}")],
    "flags/": [get(MANAGERS)],
    "changes/": [get(MANAGERS)],
    "team/models/": [post(EDITORS, {"remove": "bait-model"})],
    "models/": [get(MANAGERS)],
    "models/run/": [get(MANAGERS)],
    "models/generation/": [get(MANAGERS), post(EDITORS)],
    "models/generation/progress/": [get(MANAGERS)],
    "models/generation/try/": [post(EDITORS)],
    "models/generation/start/": [post(EDITORS)],
    "models/generation/stop/": [post(EDITORS)],
    "models/generation/cases/": [get(MANAGERS)],
    "models/generation/cases/{case_id}/delete/": [get(EDITORS), post(EDITORS)],
    "models/generation/cases/upload/": [post(EDITORS)],
    "models/generation/cases/upload/{draft_id}/": [
        get(EDITORS, draft="cases"),
        post(EDITORS, draft="cases"),
    ],
    "models/start/": [get(EDITORS), post(EDITORS)],
    "models/runs/new/": [
        get(EDITORS),
        post(EDITORS, {"phase": "all", "prompt": "default", "model": "bait-model", "start": ""}),
    ],
    "models/comparison/": [get(MANAGERS)],
    "models/comparison/mistakes/": [get(MANAGERS, "entry=1")],
    "models/comparison/choose/": [post(EDITORS, {"prompt": "default", "model": "bait-model"})],
    "models/comparison/run/": [post(EDITORS)],
    "models/stop/": [post(EDITORS)],
    "models/copilot/": [post(EDITORS)],
    "models/prompt/": [get(MANAGERS), post(EDITORS, {"model": "bait-model", "try": ""})],
    "models/trial/": [get(MANAGERS)],
    "models/prompts/": [get(MANAGERS)],
    "models/prompts/new/": [get(EDITORS), post(EDITORS, {"name": "Added", "save": ""})],
    "models/prompts/{prompt_id}/": [get(MANAGERS), post(EDITORS, {"name": "Renamed", "save": ""})],
    "models/prompts/{prompt_id}/history/": [get(MANAGERS)],
    "models/prompts/{prompt_id}/choose/": [get(EDITORS), post(EDITORS)],
    "models/prompts/{prompt_id}/examples/": [get(EDITORS), post(EDITORS)],
    "models/prompts/{prompt_id}/delete/": [get(EDITORS), post(EDITORS)],
    "evaluation/": [get(MANAGERS), get(MANAGERS, "download=progress.svg")],
    "evaluation/pair/": [get(MANAGERS, "a={rater_id}&b={other_rater_id}")],
    "evaluation/units/": [get(MANAGERS, "a={rater_id}&b={other_rater_id}&x=0&y=0")],
    "evaluation/export/": [
        get(MANAGERS),
        get(MANAGERS, "table=votes&format=csv"),
        post(MANAGERS, {"table": "votes", "format": "csv"}),
    ],
    "evaluation/export/options/": [get(MANAGERS, "table=units&format=csv")],
    "evaluation/units/{unit_id}/example/": [
        get(EDITORS),
        post(EDITORS, {"label": "Q", "kind": "example", "text": "Why?"}),
    ],
    "evaluation/adjudicate/": [get(EDITORS)],
    "evaluation/adjudicate/rows/": [get(EDITORS, "row={unit_id}00")],
    "evaluation/raters/": [get(MANAGERS)],
    "evaluation/raters/hand-over/": [post(EDITORS)],
    "evaluation/raters/{rater_id}/": [get(MANAGERS)],
    "evaluation/raters/{rater_id}/decide/": [post(EDITORS, {"step": "resume"})],
    "evaluation/raters/{rater_id}/exclude/": [get(EDITORS), post(EDITORS, {"reason": "Guessed"})],
    "evaluation/findings/": [get(MANAGERS)],
    "evaluation/findings/grow/": [post(EDITORS, {"size": "1"})],
    "evaluation/findings/late/": [post(EDITORS)],
    "evaluation/gold/majority/": [post(EDITORS)],
    "evaluation/gold/scale/": [post(EDITORS)],
    "evaluation/gold/waiting/": [post(EDITORS, {"skip": "{rater_id}"})],
    # The walk's study has no sources to rank.
    "evaluation/sources/": [get(NO_ONE, not_found=MANAGERS | OUTSIDERS)],
    "evaluation/judges/": [get(NO_ONE, not_found=MANAGERS | OUTSIDERS)],
    **{
        f"evaluation/{page}/": [get(MANAGERS)]
        for page in ("answers", "disputes", "conversations", "truth", "gold", "copilot", "stand-in")
    },
}

OTHER_PAGES = {
    "": [get(SIGNED_IN), get(SIGNED_IN, "tab=mine"), get(SIGNED_IN, "tab=invitations")],
    "scenarios/new/": [get(RESEARCHERS), post(RESEARCHERS, {"sample": "rating"})],
    "scenarios/import/": [get(RESEARCHERS), post(RESEARCHERS)],
    "scenarios/import/{draft_id}/": [
        get(RESEARCHERS, draft="study"),
        post(RESEARCHERS, draft="study"),
        of_another(get),
        of_another(post),
    ],
    # Each asks for a draft of their own, and then for someone else's.
    **{
        f"drafts/{{draft_id}}/{step}/": [get(RESEARCHERS), post(RESEARCHERS), of_another(get)]
        for step in ("data", "type", "task", "team", "summary")
    },
    "drafts/{draft_id}/preview/": [get(RESEARCHERS), of_another(get)],
    "drafts/{draft_id}/codebook/": [get(RESEARCHERS), post(RESEARCHERS), of_another(get)],
    "drafts/{draft_id}/codebook/{upload_id}/": [get(RESEARCHERS), post(RESEARCHERS), of_another(post)],
    "drafts/{draft_id}/files/": [post(RESEARCHERS), of_another(post)],
    "drafts/{draft_id}/discard/": [get(RESEARCHERS), post(RESEARCHERS), of_another(get), of_another(post)],
    "drafts/{draft_id}/progress/": [get(SIGNED_IN), of_another(get, SIGNED_IN)],
    "tasks/{task_id}/status/": [get(SIGNED_IN), of_another(get, SIGNED_IN)],
    "tasks/{task_id}/": [
        get(SIGNED_IN),
        post(SIGNED_IN, {"dismiss": ""}),
        of_another(get, SIGNED_IN),
        of_another(post, SIGNED_IN),
    ],
    "tasks/{task_id}/download/": TASK_DOWNLOAD,
    "join/{token}/": [get(ANYONE), post(ANYONE)],
    "accounts/login/": [get(ANYONE), post(ANYONE)],
    "accounts/logout/": [post(ANYONE)],
    "accounts/forgot-password/": [get(ANYONE), post(ANYONE)],
    "accounts/set-password/{uidb64}/{token}/": [get(ANYONE)],
    "accounts/me/": [get(SIGNED_IN), post(SIGNED_IN)],
    "accounts/me/password/": [post(SIGNED_IN)],
    # Single sign-on is off here. tests/llars/accounts/test_single_sign_on.py switches it on.
    "accounts/sso/": [get(NO_ONE, not_found=ANYONE)],
    "accounts/sso/callback/": [get(NO_ONE, not_found=ANYONE)],
    "accounts/sso/new/": [get(NO_ONE, not_found=ANYONE), post(NO_ONE, not_found=ANYONE)],
    "accounts/me/sso/link/": [post(NO_ONE, not_found=SIGNED_IN)],
    "accounts/me/sso/unlink/": [post(NO_ONE, not_found=SIGNED_IN)],
    "accounts/me/keys/": [post(SIGNED_IN)],
    "accounts/me/keys/revoke/": [post(SIGNED_IN)],
    # The walk lists no hosts, and its connection is the site's. `tests/copilot/own` has the other cases.
    "connections/": [get(NO_ONE, not_found=SIGNED_IN)],
    "connections/add/": NOT_THEIRS,
    "connections/{connection_id}/": NOT_THEIRS,
    "connections/{connection_id}/test/": NOT_THEIRS[1:],
    "connections/{connection_id}/delete/": NOT_THEIRS,
    "language/": [post(ANYONE, {"language": "en"})],
    "left/": [get(ANYONE)],
    "translations.js": [get(ANYONE)],
    "demo/{token}/": [get(ANYONE)],
    "healthz": [get(ANYONE)],
    "^api/": [get(NO_ONE, not_found=ANYONE)],
}

SCENARIO_API = {
    "": [
        get(INVITED),
        Ask("PUT", EDITORS, {"name": "Put"}),
        Ask("PATCH", EDITORS, {"name": "Patched"}),
        Ask("DELETE", OWNERS),
    ],
    "/document": [get(MANAGERS)],
    "/duplicate": [post(EDITORS & RESEARCHERS, {"items": True, "team": True})],
    "/members": [
        get(MANAGERS),
        post(EDITORS, {"username": "extra"}),
        post(OWNERS, {"username": "extra", "manager_role": "owner"}),
    ],
    "/members/{username}": [
        Ask("PATCH", EDITORS, {"evaluation_role": "viewer"}),
        Ask("PATCH", OWNERS, {"manager_role": "owner"}),
        Ask("DELETE", EDITORS),
    ],
    "/links": [get(EDITORS), post(EDITORS, {"crowd": {"completion_url": "https://panel.example.org/done"}})],
    "/links/{link_id}": [Ask("DELETE", EDITORS)],
    "/invitation": [ANSWERS],
    "/items": [get(MANAGERS), post(EDITORS, {"items": [studies.conversation("new", ["Hello."])]})],
    "/items/{item_id}": [
        get(MANAGERS),
        locked(get(MANAGERS)),
        Ask("PATCH", EDITORS, {"cluster": "a"}),
        Ask("DELETE", OWNERS),
    ],
    "/codebook": [get(MANAGERS), post(EDITORS, {"file": "{codebook}"})],
    "/votes": [post(EDITORS, {"file": "{votes}"})],
    "/preview/{item_id}": [get(MANAGERS), locked(get(MANAGERS))],
    "/phases": [get(MANAGERS), post(EDITORS, {"name": "Added"}), Ask("DELETE", EDITORS)],
    "/phases/{phase_id}/items": [post(EDITORS, {"items": "{item_ids}"})],
    # The walked study has no training. tests/labeling/training has these routes with one.
    "/phases/{phase_id}/retry": [post(NO_ONE, not_found=OUTSIDERS | ASSESSORS)],
    "/consent": [get(MEMBERS), post(ASSESSORS, {"agree": True})],
    "/answers": [get(ASSESSORS), post(ASSESSORS, {"answers": {}})],
    "/withdraw": [post(ASSESSORS, not_found=SIGNED_IN - ASSESSORS - {"pending"}, refusal=409)],
    "/raters/{rater_id}/withdraw": [post(EDITORS, refusal=409)],
    "/consents": [get(MANAGERS)],
    "/consents/ask-again": [post(EDITORS)],
    "/completion": [get(ASSESSORS)],
    "/preview/units/{unit_id}/feedback": [post(MANAGERS, {"value": "Q"})],
    "/training": [get(NO_ONE, not_found=OUTSIDERS | ASSESSORS)],
    "/raters/{rater_id}/grant-attempt": [post(NO_ONE, not_found=OUTSIDERS | EDITORS)],
    "/raters/{rater_id}/resume": [post(EDITORS)],
    "/raters/{rater_id}/let-through": [post(NO_ONE, not_found=OUTSIDERS | EDITORS)],
    "/phases/{phase_id}/release": [get(MANAGERS)],
    "/own-rulings": [get(READERS)],
    "/lessons": [post(EDITORS, {"items": "{item_ids}", "new_phase": {"name": "Lessons"}}, refusal=409)],
    "/phases/draw": [post(EDITORS, {})],
    "/phases/{phase_id}": [get(MANAGERS), Ask("PATCH", EDITORS, {"state": "open"}), Ask("DELETE", EDITORS)],
    "/queue": [get(READERS)],
    "/queue/{item_id}": [get(READERS), locked(get(NO_ONE), READERS)],
    "/queue/{item_id}/ahead": [get(READERS), locked(get(NO_ONE), READERS)],
    "/queue/{item_id}/version": [get(READERS), locked(get(NO_ONE), READERS)],
    "/units/{unit_id}/vote": [
        Ask("PUT", ASSESSORS, {"value": "Q"}),
        locked(Ask("PUT", NO_ONE, {"value": "Q"}), ASSESSORS),
    ],
    "/units/{unit_id}/example": [post(EDITORS, {"label": "Q"})],
    "/units/{unit_id}/split": [
        post(EDITORS | ASSESSORS, {"offset": 3}),
        locked(post(EDITORS, {"offset": 3}), ASSESSORS),
    ],
    "/codebook/merge": [post(EDITORS, {"labels": ["Q"], "into": "R"})],
    "/codebook/merge/preview": [post(MANAGERS, {"labels": ["Q"], "into": "R"})],
    **{
        f"/codebook/{change}": [post(EDITORS, {"label": "Q"})]
        for change in ("unmerge", "retire", "restore", "splits/withdraw")
    },
    "/codebook/splits": [
        get(MANAGERS),
        post(EDITORS, {"label": "Q", "new_labels": [{"label": "Open question"}], "reason": "Too broad"}),
    ],
    "/units/merge": [
        post(EDITORS | ASSESSORS, {"units": "{neighbours}"}),
        locked(post(EDITORS, {"units": "{neighbours}"}), ASSESSORS),
    ],
    "/units/{unit_id}/feedback": [
        Ask("PUT", ASSESSORS, {"helpful": True}),
        locked(Ask("PUT", NO_ONE, {"helpful": True}), ASSESSORS),
    ],
    "/llm": [get(MANAGERS), post(EDITORS), Ask("DELETE", EDITORS)],
    "/prompts": [get(MANAGERS), post(EDITORS, {"name": "Added"})],
    "/prompts/{prompt_name}": [
        get(MANAGERS),
        Ask("PATCH", EDITORS, {"chosen": True}),
        Ask("DELETE", EDITORS),
    ],
    "/prompts/{prompt_name}/history": [get(MANAGERS)],
    "/prompts/{prompt_name}/examples": [post(EDITORS)],
    "/llm/estimate": [get(MANAGERS)],
    "/llm/outputs": [get(MANAGERS)],
    "/llm/failures": [get(MANAGERS)],
    "/generation": [get(MANAGERS), Ask("POST", EDITORS, refusal=409), Ask("DELETE", EDITORS)],
    "/generation/estimate": [get(MANAGERS)],
    "/generation/outputs": [get(MANAGERS)],
    "/generation/failures": [get(MANAGERS)],
    "/participants": [get(MANAGERS)],
    "/raters": [get(MANAGERS)],
    "/raters/{rater_id}": [Ask("PATCH", EDITORS, {"excluded": True, "reason": "Guessed"})],
    "/stats": [get(MANAGERS)],
    "/anchoring": [get(MANAGERS)],
    "/alt-test": [get(MANAGERS)],
    "/leaderboard": [get(MANAGERS)],
    "/judges": [get(MANAGERS)],
    "/prompt-comparison": [get(MANAGERS)],
    "/estimates": [get(MANAGERS, "sample=voted")],
    "/report": [get(MANAGERS)],
    "/gold": [get(MANAGERS)],
    "/gold/history": [get(MANAGERS)],
    "/gold/waiting": [get(MANAGERS), Ask("PATCH", EDITORS, {"raters": ["{rater_id}"], "wait": False})],
    "/units/{unit_id}/gold/reason": [Ask("PUT", EDITORS, {"dimension": "label", "note": "Unsure"})],
    "/units/{unit_id}/gold": [get(MANAGERS), Ask("PUT", EDITORS, {"value": "Q"}), Ask("DELETE", EDITORS)],
    "/units/{unit_id}/gold/cell": [Ask("PUT", EDITORS, {"dimension": "label", "value": "Q"})],
    "/export": [get(MANAGERS), get(MANAGERS, "table=history")],
}

OTHER_API = {
    "scenarios": [get(SIGNED_IN), post(RESEARCHERS, studies.document(studies.second_conversation()))],
    "scenarios/import": [post(RESEARCHERS, {"file": "{votes}"})],
    "models": [get(RESEARCHERS), post(NO_ONE)],
    "models/{model_name}": [
        Ask(method, NO_ONE, not_found=SIGNED_IN) for method in ("GET", "PATCH", "DELETE")
    ],
    "models/{model_name}/test": [post(NO_ONE, not_found=SIGNED_IN)],
    "preferences": [get(SIGNED_IN), Ask("PUT", SIGNED_IN, {"auto_advance": False})],
    "tasks": [get(SIGNED_IN)],
    "tasks/{task_id}": [
        get(SIGNED_IN),
        Ask("DELETE", SIGNED_IN),
        of_another(get, SIGNED_IN),
        Ask("DELETE", NO_ONE, not_found=SIGNED_IN, draft="foreign"),
    ],
    "tasks/{task_id}/download": TASK_DOWNLOAD,
    "schema": [get(ANYONE)],
    "docs": [get(ANYONE)],
}


def admin_pages(model, *, lists, views, adds, changes, deletes):
    """A row that someone may not view does not exist for them."""
    hidden = (RESEARCHERS & lists) - views
    confirmed = {"post": "yes"}
    pages = {
        "": [get(lists), get(lists, "q=e")],
        "add/": [get(adds)],
        "{object_id}/": [get(RESEARCHERS)],
        "{object_id}/history/": [get(views, not_found=hidden)],
        "{object_id}/change/": [get(views, not_found=hidden), post(changes, not_found=NO_ONE)],
        "{object_id}/delete/": [post(deletes, confirmed, not_found=NO_ONE)],
    }
    return {f"admin/{model}/{path}": asks for path, asks in pages.items()}


def scoped(model, adds=NO_ONE, changes=NO_ONE, deletes=NO_ONE):
    rights = {"views": MANAGERS, "adds": adds, "changes": changes, "deletes": deletes}
    return admin_pages(model, lists=RESEARCHERS, **{name: who & RESEARCHERS for name, who in rights.items()})


def for_administrators(model, adds=ADMINISTRATOR, changes=ADMINISTRATOR, deletes=ADMINISTRATOR):
    return admin_pages(
        model, lists=ADMINISTRATOR, views=ADMINISTRATOR, adds=adds, changes=changes, deletes=deletes
    )


ADMIN = {
    "admin/": [get(RESEARCHERS)],
    "admin/login/": [get(RESEARCHERS)],
    "admin/logout/": [post(ANYONE)],
    "admin/password_change/": [get(RESEARCHERS)],
    "admin/password_change/done/": [get(RESEARCHERS)],
    "admin/jsi18n/": [get(RESEARCHERS)],
    "admin/autocomplete/": [
        get(RESEARCHERS, "app_label=labeling&model_name=item&field_name=scenario"),
        get(RESEARCHERS, "app_label=labeling&model_name=vote&field_name=rater"),
        get(RESEARCHERS, "app_label=labeling&model_name=unit&field_name=item"),
        get(ADMINISTRATOR, "app_label=labeling&model_name=rater&field_name=user"),
    ],
    "admin/r/{content_type_id}/{object_id}/": [get(NO_ONE, not_found=RESEARCHERS)],
    "admin/{app_label}/": [get(RESEARCHERS)],
    "admin/{url}": [get(NO_ONE, not_found=RESEARCHERS)],
    **scoped("scenarios/scenario", adds=RESEARCHERS, changes=EDITORS, deletes=OWNERS),
    **scoped("labeling/item", adds=EDITORS, changes=EDITORS, deletes=OWNERS),
    **scoped("labeling/phase", adds=EDITORS, changes=EDITORS, deletes=EDITORS),
    **scoped("labeling/labelsplit", deletes=EDITORS),
    **scoped("labeling/rater", changes=EDITORS),
    **scoped("labeling/vote"),
    **scoped("labeling/agreement"),
    **scoped("labeling/participant"),
    **scoped("scenarios/joinlink"),
    **scoped("labeling/examplesource"),
    **scoped("copilot/prompt", adds=EDITORS, changes=EDITORS, deletes=EDITORS),
    **scoped("copilot/heldoutuse"),
    **scoped("copilot/version"),
    **scoped("copilot/run"),
    **scoped("copilot/case"),
    **scoped("copilot/system"),
    **scoped("copilot/generatedanswer"),
    **scoped("evaluation/rulingchange"),
    **scoped("evaluation/skippedrater"),
    **for_administrators("accounts/user"),
    "admin/accounts/user/{id}/password/": [get(ADMINISTRATOR), post(ADMINISTRATOR)],
    **for_administrators("accounts/identity", adds=NO_ONE, changes=NO_ONE),
    **for_administrators("copilot/connection"),
    **for_administrators("auth/group"),
    **for_administrators("knox/authtoken", adds=NO_ONE, changes=NO_ONE),
    **for_administrators("scenarios/scenariouserpermission", adds=NO_ONE, changes=NO_ONE, deletes=NO_ONE),
    **for_administrators("scenarios/backgroundtask", adds=NO_ONE, changes=NO_ONE, deletes=NO_ONE),
    **for_administrators("axes/accessattempt", adds=NO_ONE),
}

API = {f"scenarios/{{scenario_id}}{path}": asks for path, asks in SCENARIO_API.items()} | OTHER_API
URLS = {
    **{f"scenarios/{{scenario_id}}/{path}": asks for path, asks in SCENARIO_PAGES.items()},
    **OTHER_PAGES,
    **{prefix + path: asks for prefix in ("api/", "api/v1/") for path, asks in API.items()},
    **ADMIN,
}
