"""Tells cheaply whether the results may have changed, so that an open page can keep asking."""

import hashlib

from django.db.models import Count, Max
from django.utils import timezone

from labeling.models import Assignment, Revision
from scenarios.document import settings_of
from scenarios.models import Scenario


def stamp_of(scenario: Scenario) -> str:
    state = (
        # Each change to a vote adds a revision.
        Revision.objects.filter(rater__scenario=scenario).count(),
        scenario.items.aggregate(Count("pk"), Max("pk")),
        scenario.retired_units.count(),
        Assignment.objects.filter(rater__scenario=scenario).count(),
        list(scenario.raters.values_list()),
        list(scenario.memberships.values_list()),
        settings_of(scenario),
        scenario.fixed_status,
        [moment and moment <= timezone.now() for moment in (scenario.starts_at, scenario.ends_at)],
    )
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]
