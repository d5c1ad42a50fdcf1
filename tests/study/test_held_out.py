import numpy as np
import pytest

from orangecontrib.kiedra.study.held_out import beats_chance, held_out_score
from orangecontrib.kiedra.wrapper.metrics import Predictions


def saying(labels):
    return Predictions(labels, np.eye(2, dtype=np.float32)[labels])


def test_the_interval_is_a_little_wider_than_the_binomial_one():
    truth = np.arange(1000) % 2
    said = saying(np.where(np.arange(1000) < 800, truth, 1 - truth))
    held = held_out_score("accuracy", truth, np.arange(1000), said, said)
    assert held.score == pytest.approx(0.8)
    assert 1 < (held.high - held.low) / (2 * 1.96 * np.sqrt(0.8 * 0.2 / 1000)) < 1.4


def test_copies_of_rows_add_no_evidence():
    truth = np.arange(40) % 2
    said = np.where(np.arange(40) < 30, truth, 1 - truth)
    rows = np.repeat(np.arange(40), 5)
    once = beats_chance(truth, np.arange(40), saying(said))
    assert beats_chance(truth[rows], rows, saying(said[rows])) == pytest.approx(once)


def test_one_held_out_class_is_no_evidence():
    truth = np.zeros(3, int)
    assert beats_chance(truth, np.arange(3), saying(truth)) == 1
