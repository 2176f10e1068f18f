"""Each model has a page in the admin, or is listed here with the reason why it needs none."""

from django.apps import apps
from django.contrib import admin

from labeling.models import Rater
from tests.conftest import Study
from tests.labeling.crowd import ways
from tests.pages import text_of
from tests.releases.names import PACKAGES

# The model on whose page they are shown.
PARTS = {
    "Scenario": ["Membership"],
    "Item": ["Message", "Candidate", "Unit"],
    "Rater": ["Trainee", "CheckRecord", "RaterAnswers"],
    "Agreement": ["ConsentText"],
    "RulingChange": ["Ruling"],
    "Run": ["RunGroup"],
    "System": ["Generation"],
}
# Records that are read in the workspace or in an export, where they have their context.
RECORDS = [
    "Revision", "SpanChange", "RetiredUnit", "GuidelineVersion", "Suggestion", "Exposure", "PromptRevision",
    "PromptExample", "Withdrawal", "Draft", "DraftFile", "Preference",
]  # fmt: skip
# Rows that only LLARS itself reads.
BOOKKEEPING = [
    "Assignment", "CheckPlace", "Hold", "PoolRange", "PendingShareOut", "ImportBatch", "UnfinishedVoteImport",
    "FormerConfig", "Draw", "Job", "Lane", "Lease", "Tally", "ScenarioGroupPermission",
]  # fmt: skip


def test_each_model_has_a_page_or_a_reason():
    ours = [model for model in apps.get_models() if model.__module__.partition(".")[0] in PACKAGES]
    with_page = {model.__name__ for model in ours if admin.site.is_registered(model)}
    listed = {*RECORDS, *BOOKKEEPING, *(name for names in PARTS.values() for name in names)}
    assert {model.__name__ for model in ours} - with_page == listed
    assert PARTS.keys() <= with_page


def test_a_raters_page_has_their_training_checks_and_answers(olga, ana):
    study = Study(olga, ways.document(**ways.CONSENT, **ways.TRAINING, **ways.CHECKS), [ana])
    path = f"/admin/labeling/rater/{Rater.objects.get(user=ana.user).pk}/change/"
    assert "Training" not in text_of(olga.browser().get(path), "#content-main")
    study.call(ana, "POST", "/consent", {"agree": True})
    study.call(ana, "POST", "/answers", {"answers": {"age": 34}})
    ways.work(study, ana), ways.work(study, ana)

    page = text_of(olga.browser().get(path), "#content-main")
    for words in ("Training: attempt 1, last score 1.00", "1 passed, 0 failed", "age: 34"):
        assert words in page
