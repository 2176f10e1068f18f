import pytest

from labeling.models import Revision, Vote
from tests import studies

ANA, BEN = "QRAQRA", "QARRRA"


def votes():
    return list(Vote.objects.order_by("pk").values()), Revision.objects.count()


def labels(study):
    return {label["id"]: label for label in study.get(study.owner)["config"]["labels"]}


def change(study, what, **body):
    return study.call(study.owner, "POST", f"/codebook/{what}", body)


@pytest.fixture
def rated(study, ana, ben):
    for person, values in ((ana, ANA), (ben, BEN)):
        study.label(person, values)
        study.label(person, values[:3], item=1)
    return study


def test_the_preview_has_the_alpha_of_votes_recoded_by_hand(rated, make_study, olga, ana, ben):
    recoded = make_study()
    for person, values in ((ana, ANA), (ben, BEN)):
        recoded.label(person, values.replace("A", "R"))
        recoded.label(person, values.replace("A", "R")[:3], item=1)

    preview = change(rated, "merge/preview", labels=["A"], into="R").json()

    for name, study in (("without_merge", rated), ("with_merge", recoded)):
        expected = study.agreement()["metrics"]["alpha_nominal"]
        assert preview[name]["value"] == pytest.approx(expected["value"])
        assert preview[name]["ci"] == pytest.approx(expected["ci"])
    assert preview["with_merge"]["value"] > preview["without_merge"]["value"]
    assert "merged_into" not in labels(rated)["A"]
    page = rated.page(olga, "codebook/merge/?label=A&into=R").text
    assert f"{preview['with_merge']['value']:.3f}" in page and "the report lists this merge" in page


def test_merging_and_undoing_it_changes_no_vote(rated, olga):
    before, config = votes(), labels(rated)

    for _click in range(2):
        page = rated.submit(olga, "codebook/merge/?label=A&into=R&also=Q&also=R")
        assert "Merged into “Reflection”" in page.text
        assert page.redirect_chain[-1][0].endswith("/codebook/?label=R")
    assert {id_: one.get("merged_into") for id_, one in labels(rated).items()} == {
        "Q": "R", "R": None, "A": "R", "FLAG": None
    }  # fmt: skip
    assert "Undo the merge of “Advice”" in rated.page(olga, "codebook/restore/?label=A").text
    rated.submit(olga, "codebook/restore/?label=A", unmerge="")
    change(rated, "unmerge", label="Q")

    assert (votes(), labels(rated)) == (before, config)


@pytest.mark.parametrize(
    ("merged", "into", "words"),
    [
        (["Q"], "Q", "into itself"),
        (["FLAG"], "Q", "another flag"),
        (["Q"], "A", "already merged"),
        (["A"], "Q", "already merged"),
        (["gone"], "Q", "no longer in the codebook"),
    ],
)
def test_a_merge_that_makes_no_sense_is_refused(study, merged, into, words):
    change(study, "merge", labels=["A"], into="R")
    assert words in change(study, "merge", labels=merged, into=into).json()["detail"]


def test_a_target_for_other_speakers_gets_a_warning(make_study):
    spoken = [{"id": "any"}, {"id": "client", "speakers": ["client"]}, {"id": "too", "speakers": ["Client"]}]
    study = make_study(config={"labels": spoken})

    def warnings(label, into):
        return change(study, "merge/preview", labels=[label], into=into).json()["warnings"]

    assert "applies only to: client" in warnings("any", "client")[0]
    assert warnings("client", "any") == warnings("too", "client") == []


def test_the_last_label_cannot_be_retired(study, olga):
    change(study, "retire", label="Q")
    study.submit(olga, "codebook/retire/?label=R")
    assert "no label left" in study.page(olga, "codebook/retire/?label=A").text
    study.submit(olga, "codebook/restore/?label=R")
    assert [id_ for id_, one in labels(study).items() if one.get("retired")] == ["Q"]


@pytest.mark.parametrize("key", [{"retired": True}, {"merged_into": "R"}, {"speakers": ["client"]}])
def test_a_label_with_votes_and_a_ruling_can_be_changed_but_not_removed(rated, olga, key):
    assert rated.call(olga, "PUT", f"/units/{rated.units()[3]}/gold", {"value": "Q"}).status_code == 200
    before = votes()

    rated.change(config={"labels": [studies.LABELS[0] | key, *studies.LABELS[1:]]})
    with_ruling, with_votes = (
        rated.call(olga, "PATCH", "", {"config": {"labels": remaining}}).json()["detail"]
        for remaining in (studies.LABELS[1:], studies.LABELS[:2])
    )

    assert votes() == before
    assert "retire a label instead" in with_ruling
    assert "6 votes, so it cannot be removed. You can rename or retire it." in with_votes


def test_taking_a_speakers_last_label_gets_a_warning(make_study, olga):
    spoken = [{"id": "any"}, {"id": "own", "speakers": ["Counsellor"]}, {"id": "x", "speakers": ["client"]}]
    study = make_study(config={"labels": spoken})
    assert change(study, "retire", label="any").json()["warnings"] == []
    words = "raters cannot label their spans: counsellor."
    assert words in change(study, "merge/preview", labels=["own"], into="x").json()["warnings"][-1]
    assert words in study.page(olga, "codebook/retire/?label=own").text
    assert words in change(study, "retire", label="own").json()["warnings"][0]
