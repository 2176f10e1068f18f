"""A crowd's training and checks are made by answering a few of the study's items."""

from labeling.models import Assignment, Item, Phase, Rater
from labeling.phases.sample_checks import sample_warnings
from scenarios.models import Scenario
from tests.conftest import Study
from tests.crowd import arrive, crowd_study
from tests.pages import fields_of, soup, text_of

POOL = {"mode": "pool", "raters_per_item": 1, "items_per_rater": 6}
CASES = [
    {
        "id": f"c{n}",
        "content": "Why?",
        "candidates": [{"id": id_, "content": "So."} for id_ in ("ours", "base", "big")],
    }
    for n in range(6)
]
DOCUMENT = {"name": "Pairs", "type": "comparison", "config": {"pairs": "all"}, "items": CASES}


def answered(study, path, count):
    """Returns the page's fields, with the first choice made for the first items."""
    page = study.page(study.owner, path)
    assert "ours" not in text_of(page, "#setting-aside")
    radios = [card.select_one("[type=radio]") for card in soup(page).select("#setting-aside section")]
    return fields_of(page, "#setting-aside") | {one["name"]: one["value"] for one in radios[:count]}


def test_answered_items_become_the_training_and_the_checks(olga):
    study = crowd_study(olga, document=DOCUMENT | {"distribution": POOL})
    empty = study.submit(olga, "crowd/training/", **answered(study, "crowd/training/", 0))
    assert ("at least one item" in empty.text, Phase.objects.count()) == (True, 0)
    fields = answered(study, "crowd/training/", 2)
    for _double_click in range(2):
        study.submit(olga, "crowd/training/", **fields)
    study.submit(olga, "crowd/checks/", **answered(study, "crowd/checks/", 1), more="")
    study.submit(olga, "crowd/checks/", **answered(study, "crowd/checks/", 1))

    phases = [(one.purpose, one.state, one.items.count()) for one in Phase.objects.all()]
    assert phases == [("training", "open", 2), ("work", "open", 14)]
    known = Item.objects.exclude(ground_truth=None)
    assert (known.count(), len({one.cluster for one in known}), known.checks().count()) == (4, 4, 2)
    assert Scenario.objects.get().checks == {"every": 3, "allowed_failures": 1}
    assert text_of(study.page(olga), "#crowd-next-step p").startswith("Next: Consent")
    queue = study.get(arrive(study), "/queue")["results"]
    assert {row["id"] for row in queue} == {one.pk for one in known if not one.is_check}

    copy = olga.call("POST", "", study.get(olga, "/document")).json()["id"]
    assert [one.items.count() for one in Phase.objects.filter(scenario=copy)] == [2, 14]


def test_a_setting_for_checks_that_someone_has_chosen_stays(olga):
    study = crowd_study(olga, document=DOCUMENT | {"distribution": POOL, "checks": {"every": 5}})
    study.submit(olga, "crowd/checks/", **answered(study, "crowd/checks/", 2))
    assert (Scenario.objects.get().checks, Item.objects.checks().count()) == ({"every": 5}, 2)


def test_a_phase_that_ends_within_a_case_is_told_the_size_that_keeps_it_whole(olga):
    study = crowd_study(
        olga, document=DOCUMENT | {"phases": [{"name": "Pilot", "size": 4}, {"name": "Main"}]}
    )
    [warning] = sample_warnings(Scenario.objects.get())
    assert ("“c1”" in warning, "With 6 items" in warning) == (True, True)
    study.call(olga, "PATCH", f"/phases/{Phase.objects.get(name='Pilot').pk}", {"size": 6})
    assert sample_warnings(Scenario.objects.get()) == []


def test_an_item_that_a_rater_opens_during_the_save_stays_in_the_study(olga, monkeypatch):
    study = crowd_study(olga, document=DOCUMENT | {"distribution": POOL})
    rater, fields = Rater.objects.get(user=arrive(study).user), answered(study, "crowd/training/", 1)

    def open_while_waiting(items):
        Assignment.objects.update_or_create(rater=rater, item=items.get(), defaults={"is_served": True})

    monkeypatch.setattr("llars.workspace.crowd.setting_aside.lock_items", open_while_waiting)
    assert "used meanwhile" in study.submit(olga, "crowd/training/", **fields).text
    assert (Phase.objects.count(), Item.objects.exclude(ground_truth=None).count()) == (0, 0)


def test_no_explanation_and_no_late_answer_is_dropped_silently(olga):
    study = crowd_study(olga, document=DOCUMENT | {"distribution": POOL})
    fields = answered(study, "crowd/training/", 1)
    first, *_others, last = (name for name in fields if name.startswith("explanation"))
    assert "right answer too" in study.submit(olga, "crowd/training/", **fields | {last: "Short"}).text
    for _double_click in range(2):
        assert "in use already" not in study.submit(olga, "crowd/training/", **fields).text
    assert "in use already" in study.submit(olga, "crowd/training/", **fields | {first: "Later"}).text


def test_pairs_get_enough_items_for_the_alt_test_and_a_leaderboard_instead_of_findings(olga):
    study = Study(olga, DOCUMENT, [])
    assert fields_of(study.page(olga, "crowd/"), "#crowd-form")["crowd_items"] == ["40"]
    page = study.page(olga, "evaluation/findings/")
    assert (page.resolver_match.url_name, "findings/" in page.text) == ("sources", False)
