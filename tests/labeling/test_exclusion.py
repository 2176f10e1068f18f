"""What an exclusion does to a person's queue and items, and to their personal data."""

import pytest
from django.contrib.admin.models import LogEntry

from labeling.models import Assignment, Rater, Vote
from llars.accounts.erasing import erase_people
from scenarios.errors import InvalidInput
from tests.conftest import Study
from tests.evaluation.helpers import set_excluded, texts
from tests.pages import text_of


def test_an_excluded_person_gets_no_new_item_and_loses_no_decision(olga, ana):
    study = Study(olga, texts(4), [ana])
    study.label(ana, "Q")
    study.open(ana, 1)
    [ahead, _last] = study.get(ana, f"/queue/{study.items[1]}/ahead")["items"]
    with pytest.raises(InvalidInput, match="Give a reason"):
        set_excluded(study, "ana", " \n")
    set_excluded(study, "ana", "Secret reason")

    assert [row["id"] for row in study.get(ana, "/queue")["results"]] == study.items[:2]
    assert study.call(ana, "GET", f"/queue/{study.items[2]}").status_code == 404
    page = text_of(study.page(ana, "label/"))
    assert "Thank you for your work" in page and "Thank you for your work" in study.open(ana, 1)["closed"]
    assert not any(word in page for word in ("Secret", "xcluded", "Continue labeling"))

    assert study.put(ana, study.units(1)[0], value="R").status_code == 200
    assert study.put(ana, study.units(2)[0], value="A", ticket=ahead["units"][0]["ticket"]).status_code == 404
    assert study.rows() == []

    set_excluded(study, "ana")
    assert [row["value"] for row in study.rows()] == ["Q", "R"]
    assert [(row["event"], row["value"]) for row in study.rows("history")][-1] == ("refused", "A")
    assert len(study.get(ana, "/queue")["results"]) == 4


def test_their_items_go_to_others_and_come_back(olga, ana, ben):
    study = Study(olga, texts(4) | {"distribution": {"mode": "overlap", "raters_per_item": 1}}, [ana, ben])

    def items_of(name):
        return set(
            Assignment.objects.filter(rater__name=name, is_given_up=False).values_list("item", flat=True)
        )

    first = min(items_of("ana"))
    study.label(ana, "Q", study.items.index(first))
    set_excluded(study, "ana", "Guessed")
    assert items_of("ben") == {*study.items} - {first}
    assert "1 item has too few raters, because one of them was excluded." in text_of(
        study.page(olga, "team/")
    )

    assert "1 item was reassigned" in text_of(study.submit(olga, "team/hand-over/"))
    assert (items_of("ana"), items_of("ben")) == (set(), {*study.items})

    set_excluded(study, "ana")
    assert first in items_of("ana") and items_of("ben") == {*study.items} - items_of("ana")
    assert (len(items_of("ana")), Vote.objects.count()) == (2, 1)


def test_the_admin_excludes_and_erasing_removes_the_reason(study, root, ana):
    rater, browser = Rater.objects.get(name="ana"), root.browser()
    address = f"/admin/labeling/rater/{rater.pk}/change/"
    assert "Give a reason" in browser.post(address, {"is_excluded": "on"}, follow=True).content.decode()
    assert not Rater.objects.get(name="ana").is_excluded
    browser.post(address, {"is_excluded": "on", "exclusion_reason": "Was ill", "name": "other"})
    assert Rater.objects.get(name="ana").exclusion_reason == "Was ill"
    set_excluded(study, "ben", "Copied Ana's answers on bananas")

    erase_people([ana.user])

    assert dict(Rater.objects.filter(is_excluded=True).values_list("name", "exclusion_reason")) == {
        "erased-1": "(erased)",
        "ben": "Copied (erased)'s answers on bananas",
    }
    assert [entry.object_repr for entry in LogEntry.objects.all()] == ["(erased)"]
