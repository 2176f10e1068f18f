"""Describes how the samples were drawn."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Q, Sum
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluation.report.parts import prose_table
from evaluation.tables import numbers
from evaluation.tables.parts import Exhibit
from labeling.models import Phase
from labeling.phases.samples import late_items
from scenarios.models import Scenario


class Samples:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        phases = scenario.phases.filter(purpose__in=[*Phase.DRAWN, Phase.Purpose.CORPUS])
        annotated = phases.annotate(
            item_count=Count("items"),
            unit_count=Sum("items__unit_count", default=0),
            clustered=Count("items", filter=~Q(items__cluster="")),
        )
        self.phases: list[Any] = list(annotated.order_by("position"))
        self.drawn = [one for one in self.phases if one.is_drawn and one.item_count]

    def table(self) -> Exhibit:
        has_spans = self.scenario.task.has_spans
        lines = [
            (
                one.name,
                one.get_purpose_display(),
                numbers.MISSING if one.seed is None else str(one.seed),
                numbers.whole(one.item_count),
                *[numbers.whole(one.unit_count)] * has_spans,
            )
            for one in self.phases
        ]
        sizes = [_("Conversations"), _("Spans")] if has_spans else [_("Items")]
        return prose_table("draw", _("The draw"), [_("Phase"), _("Purpose"), _("Seed"), *sizes], lines)

    def in_words(self) -> Iterator[str]:
        for one in self.drawn:
            facts = {"name": one.name, "items": numbers.whole(one.item_count), "seed": one.seed}
            sentences = {
                Phase.Purpose.DEVELOPMENT: ngettext(
                    "A development sample of %(items)s item was drawn at random (seed %(seed)d).",
                    "A development sample of %(items)s items was drawn at random (seed %(seed)d).",
                    one.item_count,
                ),
                Phase.Purpose.TEST: ngettext(
                    "A test sample of %(items)s item was drawn at random (seed %(seed)d).",
                    "A test sample of %(items)s items was drawn at random (seed %(seed)d).",
                    one.item_count,
                ),
            }
            yield sentences[Phase.Purpose(one.purpose)] % facts
            if one.first_size is None:
                yield _("The scenario’s document named these items, so the seed may not reproduce the draw.")
            elif one.first_size < one.item_count:
                grown = _("The first draw had %(first)s of them, and the others were added later.")
                yield grown % {"first": numbers.whole(one.first_size)}
            elif one.first_size > one.item_count:
                shrunk = _("The first draw had %(first)s, but some were deleted later.")
                yield shrunk % {"first": numbers.whole(one.first_size)}
        if any(one.clustered for one in self.drawn):
            yield _("The items of a cluster were drawn together.")

    def caveats(self) -> Iterator[str]:
        if self.drawn and (late := late_items(self.scenario).count()):
            caveat = ngettext(
                "%(count)s item was imported after the draw, and is not represented by the test sample.",
                "%(count)s items were imported after the draw, and are not represented by the test sample.",
                late,
            )
            yield caveat % {"count": numbers.whole(late)}
