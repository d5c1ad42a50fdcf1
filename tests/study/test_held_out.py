import numpy as np
import pytest

from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.study.classes import Classes
from orangecontrib.kiedra.study.curve import Curve
from orangecontrib.kiedra.study.evaluator import Evaluator
from orangecontrib.kiedra.study.held_out import held_out_score
from orangecontrib.kiedra.wrapper.metrics import Predictions
from orangecontrib.kiedra.wrapper.settings import METRICS


def saying(margins):
    return Predictions(1 * (margins > 0), np.float32(np.c_[-margins, margins]))


def scored(metric, truth, said, units=None):
    outcome, said = Classes(truth, ("a", "b"), np.arange(2), 1), saying(said - 0.5)
    units = np.arange(len(truth)) if units is None else units
    return held_out_score(outcome, metric, truth, units, said, said)


def test_the_interval_is_a_little_wider_than_the_binomial_one():
    truth = np.arange(1000) % 2
    held = scored("accuracy", truth, np.where(np.arange(1000) < 800, truth, 1 - truth))
    assert held.score == pytest.approx(0.8)
    assert 1 < (held.high - held.low) / (2 * 1.96 * np.sqrt(0.8 * 0.2 / 1000)) < 1.4


def test_copies_of_rows_do_not_narrow_the_interval():
    truth, rows = np.arange(40) % 2, np.repeat(np.arange(40), 5)
    said = np.where(np.arange(40) < 30, truth, 1 - truth)
    once, copied = (
        scored("accuracy", truth, said),
        scored("accuracy", truth[rows], said[rows], rows),
    )
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


@pytest.mark.parametrize("recall", [0.15, 0.5, 0.9])
def test_the_interval_covers_with_ten_cases(recall):
    rng, truth = np.random.default_rng(0), 1 * (np.arange(210) < 10)
    draws = 1 * (rng.random((100, 210)) < np.where(truth, recall, 0.05))
    held = [scored("balanced_accuracy", truth, said) for said in draws]
    assert np.mean([each.low <= (recall + 0.95) / 2 <= each.high for each in held]) >= 0.93


@pytest.mark.parametrize("metric", METRICS)
def test_a_perfect_score_on_few_cases_leaves_doubt(metric):
    truth = 1 * (np.arange(100) < 5)
    held = scored(metric, truth, truth)
    assert (held.score, held.high) == (1, 1)
    assert held.low < 0.97


def curve_of(rng, strengths, variants):
    y, rows = np.arange(100) % 2, np.arange(100)
    evaluator = Evaluator.of(prepare(rng.normal(size=(100, 2)), y), y, None)
    grid = [
        [saying(strength * (2 * y - 1) + rng.normal(size=100)) for _ in range(variants)]
        for strength in strengths
    ]
    return evaluator, Curve.of(evaluator, range(1, len(grid) + 1), [rows], [grid])


def test_the_size_is_where_the_curve_peaks():
    assert curve_of(np.random.default_rng(0), [0.2, 2, 0.5, 0.5, 0.2], 1)[1].choice().size == 2


def test_the_score_does_not_gain_from_choosing():
    rng, scores = np.random.default_rng(0), []
    for _ in range(40):
        evaluator, curve = curve_of(rng, [0.5], 20)
        scores.append(
            [evaluator.score(curve.rows, each) for each in (curve.chosen(), curve.unseen())]
        )
    chosen, unseen = np.mean(scores, axis=0)
    true = 0.691  # the normal distribution at 0.5
    assert chosen > true + 0.05
    assert unseen == pytest.approx(true, abs=0.025)
