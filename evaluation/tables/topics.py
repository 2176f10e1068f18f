"""Groups the tables by topic. Each topic is a page of the Evaluation tab and a section of the report."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from django.utils.translation import gettext_lazy as _

from evaluation.analysis.agreement import Agreement
from evaluation.analysis.alt_test import FOR_EXPERTS, Epsilon, everyone_in
from evaluation.analysis.bands import is_too_varied_for_a_grid
from evaluation.analysis.copilot import has_had_copilot
from evaluation.analysis.ground_truth import items_with_truth
from evaluation.analysis.judges.results import has_judges
from evaluation.analysis.leaderboard import ranks_sources
from evaluation.analysis.scope import Scope
from evaluation.analysis.sequences import blocks_in
from evaluation.selection import Key, Selection
from evaluation.tables import agreement as of_agreement
from evaluation.tables import answers, conversations, copilot, sources, wording
from evaluation.tables.alt_test import alt_test_tables
from evaluation.tables.codebook import alpha_by_level, alpha_by_merges
from evaluation.tables.gold import gold_set
from evaluation.tables.ground_truth import against_the_truth
from evaluation.tables.judges import model_judges
from evaluation.tables.leaderboard.exhibits import leaderboard_tables
from evaluation.tables.parts import Exhibit
from evaluation.tables.phases import alpha_by_phase
from labeling.models import Item
from scenarios.tasktypes import TaskType

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Inquiry(Selection):
    """A selection of votes, with the further options that some tables need."""

    epsilon: Epsilon = FOR_EXPERTS
    # The conversation whose blocks are drawn.
    item: Key | None = None
    # For the findings: the estimates' options, and the label or scale and the two groups to write about.
    model: str | None = None
    by: str | None = None
    sample: Literal["voted"] | None = None
    about: str | None = None
    pair: str | None = None


class Topic(NamedTuple):
    name: "StrOrPromise"
    build: Callable[[Scope, Agreement, Inquiry], Iterable[Exhibit | None]]
    suits: Callable[[TaskType], bool] = lambda task: True
    has_data: Callable[[Scope], bool] = lambda scope: True
    # If the topic ignores the rater and co-pilot filters: the sentence that says which votes it uses.
    own_votes: "StrOrPromise" = ""

    def applies(self, scope: Scope) -> bool:
        return self.suits(scope.task) and self.has_data(scope)

    def exhibits(self, scope: Scope, agreement: Agreement, inquiry: Inquiry) -> list[Exhibit]:
        basis = (
            wording.phase_and_counting(scope) if self.own_votes else wording.basis(scope, agreement.ratings)
        )
        return [
            replace(one, basis=one.basis or basis, notes=[*one.notes, *_on_clusters(one, scope, agreement)])
            for one in self.build(scope, agreement, inquiry)
            if one
        ]


def _on_clusters(exhibit: Exhibit, scope: Scope, agreement: Agreement) -> list[str]:
    """A table with intervals says how many clusters there are, unless it does so already."""
    if not (exhibit.rows and wording.interval_heading() in exhibit.columns and scope.clustering):
        return []
    says_so = _("Clusters") in exhibit.columns or exhibit.key == "leaderboard"
    return [] if says_so else [wording.note_on_clusters(agreement.ratings)]


def _each(*builders: Callable[[Scope, Agreement], Exhibit | None]) -> Callable[..., list[Exhibit | None]]:
    return lambda scope, agreement, inquiry: [build(scope, agreement) for build in builders]


def _answers(scope: Scope, agreement: Agreement, inquiry: Inquiry) -> list[Exhibit | None]:
    builders = (
        answers.distribution,
        answers.mean_by_rater,
        answers.distribution_by_rater,
        answers.alpha_by_label,
    )
    each_answer = [build(scope, agreement) for build in builders]
    confused = answers.confused_answers(scope, agreement)
    # With many labels, the other tables fill many screens.
    is_long = is_too_varied_for_a_grid(agreement.matrix)
    return [confused, *each_answer] if is_long else [*each_answer, confused]


def conversation_to_draw(scope: Scope, agreement: Agreement, inquiry: Inquiry) -> Item | None:
    """Returns the chosen conversation or, by default, one that has the most votes on a single span."""
    ratings = agreement.ratings
    key = inquiry.item or (len(ratings) and int(ratings.item_per_row[np.argmax(ratings.votes_per_row)]))
    return scope.items.filter(pk=key).first()


def _conversations(scope: Scope, agreement: Agreement, inquiry: Inquiry) -> list[Exhibit | None]:
    blocks, item = (
        blocks_in(scope.scenario, agreement.matrix),
        conversation_to_draw(scope, agreement, inquiry),
    )
    return [
        conversations.sequence(scope, agreement, blocks, item) if item else None,
        conversations.block_transitions(scope, agreement, blocks),
        conversations.alpha_by_conversation(scope, agreement),
        conversations.flags_by_conversation(scope, agreement),
    ]


TOPICS = {
    "agreement": Topic(
        _("Agreement"),
        _each(alpha_by_phase, alpha_by_level, alpha_by_merges, of_agreement.measures, of_agreement.heatmap),
    ),
    "answers": Topic(_("Answers"), _answers),
    "conversations": Topic(_("Conversations"), _conversations, suits=lambda task: task.has_spans),
    "sources": Topic(
        _("Leaderboard"),
        lambda scope, agreement, inquiry: [
            *leaderboard_tables(scope, agreement),
            sources.position_check(scope, agreement),
        ],
        suits=ranks_sources,
    ),
    "truth": Topic(
        _("Ground truth"),
        _each(against_the_truth),
        has_data=lambda scope: items_with_truth(scope).exists(),
    ),
    "gold": Topic(_("Gold set"), lambda scope, agreement, inquiry: gold_set(scope, agreement)),
    "copilot": Topic(
        _("Co-pilot"),
        _each(copilot.anchoring_effect, copilot.both_arms, copilot.reception),
        suits=lambda task: task.takes_copilot,
        has_data=has_had_copilot,
        own_votes=_(
            "These tables cover people’s votes, both with a suggestion visible and in the control group. "
            "The rater filter and the co-pilot filter do not apply to them, but a chosen phase does."
        ),
    ),
    "stand-in": Topic(
        _("Alt-test"),
        lambda scope, agreement, inquiry: alt_test_tables(scope, agreement, inquiry.epsilon),
        has_data=lambda scope: bool(everyone_in(scope).models),
        own_votes=_(
            "The test uses the models’ votes and the votes that people made without a suggestion visible. "
            "The rater filter and the co-pilot filter do not apply to it, but a chosen phase does."
        ),
    ),
    "judges": Topic(
        _("Model as judge"),
        lambda scope, agreement, inquiry: model_judges(scope, agreement),
        suits=ranks_sources,
        has_data=has_judges,
        own_votes=_(
            "Each model is compared with the people on what both have judged. The rater filter does not "
            "apply, but a chosen phase does."
        ),
    ),
}
