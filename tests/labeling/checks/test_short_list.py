"""A pool rater's queue is the same whether Python or the database sorts it."""

import pytest

from labeling.assignment import short_list
from labeling.assignment.queue import Queue
from labeling.models import Assignment
from scenarios.access import authorise
from tests.labeling.checks.conftest import checks, texts


def everything_about(queue):
    entries = [(one.pk, one.rank, one.done, one.unit_count, one.state) for one in queue.entries()]
    items = [queue.item(pk) for pk, *_rest in (entries[0], entries[3], entries[-1])]
    places = [(queue.place_of(item), list(queue.open_after(item, 3).items())) for item in items]
    return entries, places, queue.progress(), queue.first_open(), queue.units_closed_unanswered()


@pytest.mark.parametrize(
    ("order", "purpose"),
    [pytest.param("random", "work", marks=pytest.mark.postgres), ("fixed", "development")],
)
def test_both_lists_agree(make, ana, monkeypatch, order, purpose):
    study = make(
        texts(8) + checks(4),
        order=order,
        checks={"every": 2},
        phases=[
            {"name": "One", "size": 4, "purpose": purpose, "state": "open"},
            {"name": "Two", "state": "open"},
        ],
        distribution={"mode": "pool", "raters_per_item": 1, "items_per_rater": 8},
    )

    def compare():
        short, long = (Queue(authorise(ana.user, study.id, None)) for _each in range(2))
        found = everything_about(short)
        with monkeypatch.context() as patch:
            patch.setattr(short_list, "MOST_ITEMS", 0)
            assert everything_about(long) == found
        assert isinstance(short._list, short_list.ShortList)
        assert not isinstance(long._list, short_list.ShortList)
        return found[2]

    ids = study.queue(ana)
    for pk in ids[:3] + ids[7:]:
        assert study.answer(ana, pk, "Q").status_code == 200
    assert compare() == {"done": 8, "total": 12}
    study.set_phase("One", "closed")
    assert compare() == {"done": 8, "total": 12}
    # The opened checks stay, although the items that follow them have gone to someone else.
    Assignment.objects.filter(item__anchored_checks__item__in=ids[7:]).delete()
    compare()
    study.set_phase("Two", "locked")
    assert compare()["done"] == 3
