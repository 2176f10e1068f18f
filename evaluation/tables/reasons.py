"""The texts that explain why a figure is missing or surprising."""

from django.utils.translation import gettext_lazy as _

from evaluation.stats.figure import Reason

REASONS = {
    Reason.NO_VOTES: _("The selected raters have not rated anything yet."),
    Reason.NO_OVERLAP: _("No overlap: no unit has been rated by two raters yet."),
    Reason.NO_VARIATION: _(
        "No variation: the raters gave the same answer on all shared units, so their agreement cannot be "
        "distinguished from chance."
    ),
    Reason.ONE_ITEM: _("An interval needs at least two items, but this figure is based on only one."),
    Reason.RESTS_ON_ONE_ITEM: _(
        "There is no interval, because the figure becomes undefined when one particular item is left out."
    ),
    Reason.SINGLE_CLUSTER: _(
        "An interval needs at least two clusters, but this figure is based on only one. An item without a "
        "cluster counts as one."
    ),
    Reason.RESTS_ON_SINGLE_CLUSTER: _(
        "There is no interval, because the figure becomes undefined when one particular cluster is left out."
    ),
    Reason.TOO_FEW_COMPLETE: _("This measure needs at least two units that every rater has rated."),
    Reason.UNITS_TOO_ALIKE: _(
        "The units’ mean scores differ too little to compute this figure or its interval."
    ),
    Reason.TOO_LARGE: _("The scenario is too large to compute this figure or its interval exactly."),
    Reason.EMPTY_ARM: _(
        "The anchoring effect needs votes with a suggestion visible and votes in the control group, but one "
        "of the two groups has none."
    ),
    Reason.ARM_IN_ONE_ITEM: _(
        "There is no interval, because either the votes with a suggestion visible or those in the control "
        "group are all on one item."
    ),
    Reason.ARM_IN_ONE_CLUSTER: _(
        "There is no interval, because either the votes with a suggestion visible or those in the control "
        "group are all in one cluster."
    ),
    Reason.NO_MODEL_VOTES: _("The model has no votes yet. Start its run, or import its votes."),
    Reason.TOO_FEW_UNITS: _(
        "The test needs a person who shares at least 30 units with the model and another person. Votes made "
        "with a suggestion visible do not count."
    ),
    Reason.NO_GOLD: _("People have not settled a unit yet that a model could be scored on."),
    Reason.NOT_REACHED: _("The model has answered too few of the units on which the others are compared."),
    Reason.NO_DUELS: _("This system has not been compared with another system yet."),
    Reason.UNBEATEN: _("This system won every comparison, so its strength has no finite estimate."),
    Reason.NEVER_WON: _("This system lost every comparison, so its strength has no finite estimate."),
    Reason.NOT_CONNECTED: _(
        "This system’s strength cannot be estimated. The system needs both wins and losses against the other "
        "systems, directly or through a chain of comparisons."
    ),
    Reason.NO_SCORE: _("There is no test, because one of the two systems has no score."),
    Reason.ONE_CLUSTER: _("A test needs at least two items or clusters, but these systems have only one."),
    Reason.RESTS_ON_ONE_CLUSTER: _(
        "There is no test, because the difference becomes undefined when one particular item or cluster is "
        "left out. That one holds all of a system’s votes, or all of its wins or losses."
    ),
    Reason.SAME_DIFFERENCE: _(
        "There is no test, because the difference is exactly the same in every item or cluster, so its "
        "uncertainty cannot be estimated."
    ),
    Reason.NO_DIFFERENCE: _("There is no test, because the two systems are level in every item or cluster."),
    Reason.SIGN_TEST: _(
        "The difference has no standard error, so it has no interval. Its p is from an exact sign test, "
        "which counts the items or clusters in which each of the two is ahead."
    ),
    Reason.NOTHING_IN_COMMON: _(
        "People have not yet judged anything that the model has judged. Let people rate some of these items."
    ),
    Reason.TOO_FEW_SOURCES: _(
        "An order needs texts from at least two systems that both people and the model have judged."
    ),
    Reason.SOURCES_APART: _(
        "There is no single order, because some systems have not been compared with the others, directly or "
        "through a chain of comparisons."
    ),
    Reason.SOURCES_TIED: _("There is no order, because people or the model gave all systems the same score."),
    Reason.TOO_FEW_TO_RESAMPLE: _("This interval needs at least 10 items or clusters."),
    Reason.SAME_LENGTH: _("The texts that both people and the model have judged do not differ in length."),
    Reason.SCALE_HAS_NO_POSITION: _("On a scale, each text is rated alone, so none is shown first."),
    Reason.NO_MODEL_POSITIONS: _(
        "The model’s votes do not record which candidate it saw first. Imported votes need the column "
        "position_shown."
    ),
    Reason.NO_PEOPLE_POSITIONS: _(
        "The people’s votes do not record which candidate they saw first, so there is only the model’s "
        "figure. Imported votes need the column position_shown."
    ),
    Reason.NO_OWN_TEXTS: _("No system uses this model, or is named like it."),
    Reason.OWN_NOT_COMPARED: _(
        "This needs texts of this model and of another one, which both people and the model have judged."
    ),
    Reason.ONE_ORDER: _(
        "The model has answered in one order only. In a comparison, its prompt can ask in both orders."
    ),
    Reason.NO_SAMPLED_VOTES: _(
        "The sample has no label from people for this figure yet. An item counts when each of its units has "
        "a person’s decision."
    ),
    Reason.SAMPLE_TOO_SMALL: _(
        "A corrected figure needs at least 10 sampled items or clusters. Let people label more of them."
    ),
    Reason.MODEL_UNFINISHED: _(
        "The model has labelled too few units outside the sample. Let the model label the corpus."
    ),
}
NO_MODEL = _("This scenario has no LLM assessor yet. Add one in the Team tab, or import a model’s votes.")
NOT_FOR_JUDGES = _("Only a rating, ranking or comparison puts texts in an order.")
NO_ARM_VOTES = _("There are no votes yet with a suggestion visible or in the control group.")
NO_UNASSISTED_OVERLAP = _("No unit has two votes that people made without a suggestion visible.")
ZERO_WIDTH = _(
    "The interval cannot be estimated, because the figure stays the same whichever item is left out. That "
    "does not make the figure certain."
)
RARE_CATEGORIES = _(
    "The raters mostly agree, but alpha is low. When one label dominates, agreement by chance is also high, "
    "so a few disagreements on the rare labels lower alpha considerably."
)
FEW_PEOPLE = _("Fewer than three people could be tested. The test’s authors recommend at least three.")
SPANS_AS_INDEPENDENT = _(
    "The test treats the spans of a conversation as independent, so its p-values may be too small."
)
CLUSTERS_AS_INDEPENDENT = _(
    "The published test treats the items of a cluster as independent, so its p-values may be too small."
)


def why_no_effect(reason: Reason) -> str:
    return str(NO_ARM_VOTES if reason == Reason.NO_VOTES else REASONS[reason])


def why_not_tested(reason: Reason) -> str:
    return str(NO_UNASSISTED_OVERLAP if reason in (Reason.NO_VOTES, Reason.NO_OVERLAP) else REASONS[reason])
