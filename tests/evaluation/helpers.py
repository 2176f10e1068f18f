"""Helpers that build votes from short strings and read the Evaluation tab."""

import json

from labeling.exclusion import exclude, include
from labeling.models import Rater
from scenarios.access import authorise
from tests import studies
from tests.pages import soup


def texts(count, type_="labeling", config=None, **of_each):
    items = [
        {"id": f"i{n}", "content": f"Text {n}", **{key: values[n] for key, values in of_each.items()}}
        for n in range(count)
    ]
    return {"name": "Study", "type": type_, "config": config or {"labels": studies.LABELS}, "items": items}


def votes(columns=None, **by_rater):
    """Returns the rows of a votes table.

    Each rater has one entry per item, where "." means no vote. A rater with "gpt" in the name is a model.
    """
    return [
        {
            "item_id": f"i{n}",
            "rater": rater,
            "rater_kind": "llm" if "gpt" in rater else "human",
            "value": value,
        }
        | (columns(n) if columns and "gpt" not in rater else {})
        for rater, values in by_rater.items()
        for n, value in enumerate(values)
        if value != "."
    ]


def set_excluded(study, name, reason=None):
    """Excludes the rater or, without a reason, undoes that."""
    access, rater = (
        authorise(study.owner.user, study.id, None),
        Rater.objects.get(scenario=study.id, name=name),
    )
    return include(access, rater) if reason is None else exclude(access, rater, reason)


def tab(study, path=""):
    response = study.page(study.owner, f"evaluation/{path}")
    assert response.status_code == 200
    return soup(response)


def follow(study, link):
    response = study.owner.browser().get(link["href"])
    assert response.status_code == 200
    return soup(response)


def words(element):
    return " ".join(element.get_text(" ").split())


def table(page, key):
    """Returns the cells of each row, keyed by the row's heading."""
    rows = page.select(f"#{key} tbody tr")
    return {words(row.th): [words(cell) for cell in row.select("td:not(.plot)")] for row in rows}


def docket(study, query=""):
    setup = json.loads(tab(study, f"adjudicate/?{query}").select_one("#setup").string)
    units = [study.units(item)[0] for item in range(len(study.items))]
    return [units.index(row // 100) for row, *_state in setup["entries"]]
