"""Says what a draw would mean for a study that is under way, without making the draw."""

from collections.abc import Iterator

from django.db.models import Q, QuerySet, Sum
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from copilot.models import Arm, Exposure
from evaluation.tables import numbers
from labeling.models import Item, Rater, Vote
from labeling.models.items import ItemQuerySet
from labeling.phases.dividing import is_held
from labeling.phases.drawing import count_clusters
from llars.workspace.plan.sizes import SamplingFrame
from scenarios.models import Scenario


def items_to_draw_from(scenario: Scenario) -> ItemQuerySet:
    """Returns all items or, if there are phases, those that the last one would give up."""
    if (last := scenario.phases.exclude(size=0).last()) is None:
        return scenario.items.filter(is_check=False)
    if last.is_corpus:
        return last.items.all()
    before = scenario.phases.exclude(pk=last.pk).aggregate(size=Sum("size", default=0))["size"]
    items = last.items.exclude(is_held() | Q(is_moved=True))
    if last.size is None:
        return items
    first = (
        scenario.items.filter(is_check=False).values_list("position", flat=True)[before + last.size :].first()
    )
    return items.none() if first is None else items.filter(position__gte=first)


def frame_of(items: ItemQuerySet) -> SamplingFrame:
    units = items.count_units()
    return SamplingFrame(items.count(), units, count_clusters(items))


def consequences(scenario: Scenario, items: QuerySet[Item]) -> Iterator[str]:
    """`items` are those to draw from."""
    if kept := scenario.items.filter(is_check=False).count() - items.count():
        words = ngettext(
            "%(count)s item stays in its present phase with its votes, and is not drawn.",
            "%(count)s items stay in their present phases with their votes, and are not drawn.",
            kept,
        )
        yield words % {"count": numbers.whole(kept)}
    votes = Vote.objects.holding_work().filter(rater__scenario=scenario, rater__kind=Rater.Kind.HUMAN)
    if voted := items.filter(pk__in=votes.values("unit__item")).count():
        words = ngettext(
            "%(count)s item already has people’s votes, and is drawn like any other.",
            "%(count)s items already have people’s votes, and are drawn like any other.",
            voted,
        )
        rule = _(
            "No vote is lost. In a sample, these votes count. In the corpus, raters can no longer open them."
        )
        yield f"{words % {'count': numbers.whole(voted)}} {rule}"
    shown = Exposure.objects.filter(rater__scenario=scenario).exclude(arm=Arm.CONTROL)
    if assisted := items.filter(pk__in=shown.values("unit__item")).count():
        words = ngettext(
            "Raters have seen the co-pilot’s suggestions for %(count)s item. If it is drawn, a model may "
            "score better than it should.",
            "Raters have seen the co-pilot’s suggestions for %(count)s items. If these are drawn, a model "
            "may score better than it should.",
            assisted,
        )
        yield words % {"count": numbers.whole(assisted)}
    if scenario.task.has_copilot:
        yield _("The co-pilot makes no suggestions in the samples.")
