"""The three whole studies that the home page offers the demo's visitor first."""

from collections.abc import Iterable
from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext as _

from llars.demo import corpus, crowd, sheet
from scenarios.access import Access


class Offer(NamedTuple):
    title: str
    summary: str
    button: str
    url: str


def offers_among(accesses: Iterable[Access]) -> list[Offer]:
    """A study that the visitor has renamed or deleted is left out."""
    ids = {access.scenario.name: access.scenario.pk for access in accesses if access.is_manager}
    studies = {
        corpus.NAME: (
            _("A counselling study"),
            _("People label a sample, and a model labels the rest. Do trainees counsel differently?"),
            _("Show the findings"),
            "findings",
            "by=counsellor",
        ),
        crowd.NAME: (
            _("A human evaluation"),
            _("A crowd compares the answers of three systems. Which is best, and could a model have judged?"),
            _("Show the leaderboard"),
            "sources",
            "",
        ),
        sheet.NAME: (
            _("Alpha from a sheet"),
            _("A sheet has a column for each of three coders. How well do they agree?"),
            _("Show the agreement"),
            "page",
            "",
        ),
    }
    return [
        Offer(
            title, summary, button, f"{reverse(f'evaluation:{page}', args=[ids[name]])}?{query}".rstrip("?")
        )
        for name, (title, summary, button, page, query) in studies.items()
        if name in ids
    ]
