from labeling.models.items import ImportBatch, Item, Message, RetiredUnit, Unit
from labeling.models.raters import Assignment, Preference, Rater
from labeling.models.votes import Revision, Vote

__all__ = [
    "Assignment",
    "ImportBatch",
    "Item",
    "Message",
    "Preference",
    "Rater",
    "RetiredUnit",
    "Revision",
    "Unit",
    "Vote",
]
