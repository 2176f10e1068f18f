"""Runs of one label in a conversation, and which follows which.

The counts are the transitions at lag 1 of Bakeman and Gottman (1997), Observing Interaction.
"""

import numpy as np

from evaluation.stats.arrays import Booleans, Integers


def blocks(messages: Integers, values: Integers, is_next: Booleans) -> Integers:
    """The index at which each block starts, among one rater's votes in reading order.

    `is_next` says of each vote whether it is on the span right after that of the vote before.
    """
    starts = np.ones(len(values), dtype=bool)
    starts[1:] = (messages[1:] != messages[:-1]) | (values[1:] != values[:-1]) | ~is_next[1:]
    return np.flatnonzero(starts)


def transitions(sequences: Integers, values: Integers, categories: int) -> Integers:
    """Takes one entry per block, a sequence after another. Rows are the earlier label, columns the later."""
    steps = (values[:-1] * categories + values[1:])[sequences[:-1] == sequences[1:]]
    return np.bincount(steps, minlength=categories**2).reshape(categories, categories)
