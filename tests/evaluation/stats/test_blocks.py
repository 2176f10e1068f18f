import numpy as np

from evaluation.stats.blocks import blocks, transitions


def test_a_block_ends_with_its_label_its_message_or_a_gap():
    messages, values = np.array([[0, 0, 0, 1, 1, 1], [4, 4, 2, 2, 2, 2]])
    is_next = np.array([True, True, True, True, False, True])
    assert blocks(messages, values, is_next).tolist() == [0, 2, 3, 4]


def test_transitions_stay_inside_a_sequence():
    sequences, values = np.array([[5, 5, 5, 8, 8], [0, 1, 1, 0, 1]])
    assert transitions(sequences, values, 2).tolist() == [[0, 2], [0, 1]]


def test_no_votes_make_no_blocks():
    nothing = np.zeros(0, dtype=int)
    assert blocks(nothing, nothing, nothing > 0).tolist() == []
    assert transitions(nothing, nothing, 2).tolist() == [[0, 0], [0, 0]]
