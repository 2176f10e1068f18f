"""Finds the raters that a votes table names, with the same few queries for any number of them."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from labeling.models import Rater
from labeling.names import numbered
from scenarios.models import Scenario
from scenarios.shapes import Warnings


def models_without_votes(scenario: Scenario) -> QuerySet[Rater]:
    """Returns the LLM assessors without votes.

    They are renamed if an import needs their name, so that an export can be loaded into a copy of its
    scenario.
    """
    return scenario.raters.filter(kind=Rater.Kind.LLM, is_assessor=True, votes=None)


class NamedRaters:
    """The raters of one table. A new one without an account has no scenario until its votes are stored."""

    def __init__(self, scenario: Scenario, warnings: Warnings) -> None:
        self.scenario, self.warnings = scenario, warnings
        self.raters: list[Rater] = []
        stored = list(scenario.raters.all())
        unused = set(models_without_votes(scenario).values_list("pk", flat=True))
        self._taken = {rater.name for rater in stored}
        self._by_name = {rater.name: rater for rater in stored if rater.pk not in unused}
        self._by_user = {rater.user_id: rater for rater in stored}
        users = (membership.user for membership in scenario.memberships.select_related("user"))
        self._members = {user.get_username(): user for user in users}
        self._places: dict[str, int] = {}

    def place_of(self, name: str, kind: str) -> int:
        """Returns the rater's index in `raters`. A member's username and rater name give the same index."""
        rater = self._by_name.get(name) or self._member(name) or Rater(name=name, kind=kind)
        self._by_name[name] = rater
        if rater.user_id:
            cause = _(
                "“%(name)s” is a member of this scenario, so the votes with this name count as that "
                "member’s votes."
            )
            self.warnings.add(cause % {"name": name})
        if rater.name not in self._places:
            self._places[rater.name] = len(self.raters)
            self.raters.append(rater)
        return self._places[rater.name]

    def _member(self, username: str) -> Rater | None:
        user = self._members.get(username)
        if user is None:
            return None
        if user.pk in self._by_user:
            return self._by_user[user.pk]
        name = next(name for name in numbered(username) if name not in self._taken)
        self._by_name[name] = Rater(scenario=self.scenario, user=user, name=name)
        return self._by_name[name]
