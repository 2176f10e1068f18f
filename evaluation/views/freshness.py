"""Tells cheaply whether the results may have changed, so that an open page can poll often."""

from django.db.models import Count, Max, OuterRef, Q, Subquery, Sum
from django.utils import timezone

from copilot.models import Exposure
from evaluation.models import Ruling, SkippedRater
from labeling.assignment.sharing import is_being_shared_out
from labeling.models import Assignment, Revision
from scenarios.digests import digest_of
from scenarios.document import settings_of
from scenarios.models import Scenario


def stamp_of(scenario: Scenario, page: str) -> str:
    # Each change to a vote adds a revision. Feedback on a suggestion does not, so it is counted separately.
    latest = Revision.objects.filter(rater=OuterRef("pk")).order_by("-pk").values("pk")[:1]
    feedback = Exposure.objects.filter(rater__scenario=scenario, is_helpful__isnull=False)
    state = (
        list(scenario.raters.annotate(latest=Subquery(latest)).values_list()),
        page == "copilot" and sorted(feedback.values_list("is_helpful").annotate(Count("pk"))),
        scenario.items.aggregate(Count("pk"), Max("pk")),
        scenario.items.filter(is_check=True).aggregate(Count("pk"), Sum("pk")),
        scenario.items.exclude(cluster="").aggregate(Count("pk"), Sum("pk"), Sum("metadata_version")),
        scenario.retired_units.count(),
        # A ruling with a new value is a new row, so the count and the highest id reveal every change.
        page in ("gold", "findings")
        and Ruling.objects.filter(unit__item__scenario=scenario).aggregate(Count("pk"), Max("pk")),
        page == "gold" and sorted(SkippedRater.objects.filter(rater__scenario=scenario).values_list("rater")),
        page == "findings" and _of_the_findings(scenario),
        scenario.shares_out_items and Assignment.objects.filter(rater__scenario=scenario).count(),
        is_being_shared_out(scenario),
        list(scenario.phases.annotate(Count("items")).values_list()),
        list(scenario.memberships.values_list()),
        settings_of(scenario),
        scenario.fixed_status,
        [moment and moment <= timezone.now() for moment in (scenario.starts_at, scenario.ends_at)],
    )
    return digest_of(state)[:16]


def _of_the_findings(scenario: Scenario) -> tuple[object, ...]:
    """Covers the groups, the late items, the chosen model and the uses of the test sample."""
    late = Count("pk", filter=Q(awaits_draw=True))
    return (
        scenario.items.aggregate(Sum("version"), Sum("metadata_version"), late=late),
        list(scenario.prompts.filter(is_chosen=True).values_list("pk", "chosen_model")),
        scenario.held_out_uses.count(),
    )
