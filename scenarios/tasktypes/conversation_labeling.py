"""Labeling over the spans of a conversation, turn by turn."""

from typing import Annotated

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from scenarios.shapes import Shape, WholeNumber
from scenarios.tasktypes.base import FutureSpans, ViewRules
from scenarios.tasktypes.labeling import Labeling
from scenarios.tasktypes.labels import Labels


class ConversationLabelingConfig(Shape):
    place = "config"

    labels: Labels
    context_window: Annotated[WholeNumber, Field(ge=0)] | None = 3
    future_spans: FutureSpans = "dimmed"
    no_future_messages: bool = True
    allow_split_merge: bool = True


class ConversationLabeling(Labeling):
    name = _("Conversation labeling")
    function_type_id = 9
    config_model = ConversationLabelingConfig
    icon = "messages-square"
    has_spans = True

    def raters_may_change_spans(self) -> bool:
        return self.config.allow_split_merge

    def view_rules(self) -> ViewRules:
        return ViewRules(
            turn_by_turn=self.config.no_future_messages,
            context_window=self.config.context_window,
            future_spans=self.config.future_spans,
            shows_reference=False,
        )
