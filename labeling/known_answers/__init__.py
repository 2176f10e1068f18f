"""Known answers: a unit's rulings, or else its ground truth."""

from labeling.known_answers.comparing import KnownAnswer, in_words, is_right
from labeling.known_answers.loading import known_answers, units_without_known_answer

__all__ = ["KnownAnswer", "in_words", "is_right", "known_answers", "units_without_known_answer"]
