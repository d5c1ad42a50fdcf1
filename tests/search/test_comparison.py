import numpy as np
import pytest
from scipy.stats import wilcoxon

from orangecontrib.kiedra.search import BMDA, PBIL, UMDA, cGA
from orangecontrib.kiedra.search.attempts import Attempt, attempt, repeat
from orangecontrib.kiedra.search.comparison import Comparison, distinct_labels, holm
from orangecontrib.kiedra.search.functions import IsingChain, OneMax
from tests.problems import Broken, Slowing


def made_up(history, spent=(10,), held_out=None):
    return Attempt(0, np.ones(3), spent, history, spent[-1], held_out, 0.1, True)


def test_entrants_share_seeds_and_a_budget_that_overrides_iterations():
    entrants = [(each, OneMax(200)) for each in (BMDA(60, 1), PBIL(), cGA(50))]
    rounds = repeat(entrants, 3, budget=205, seed=7)
    assert [[one.seed for one in row] for row in rounds] == [[7] * 3, [8] * 3, [9] * 3]
    assert {(one.evaluations, one.computed) for row in rounds for one in row} == {(205, 205)}


def test_results_depend_on_neither_workers_nor_rivals():
    bmda, umda = (BMDA(), IsingChain(20)), (UMDA(), IsingChain(20))
    alone, joined = repeat([bmda], 3, 200, n_jobs=1), repeat([umda, bmda], 3, 200, n_jobs=3)
    assert [row[0].history for row in alone] == [row[1].history for row in joined]


def test_progress_reaches_the_end():
    fractions = []
    repeat([(UMDA(), OneMax(10))], 2, n_jobs=1, progress=fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_a_stop_keeps_only_seeds_that_all_finished():
    seen = []
    entrants = [(UMDA(), OneMax()), (UMDA(), Slowing())]
    rounds = repeat(entrants, 5, watch=seen.append, stop=lambda: bool(seen))
    assert [len(row) for row in rounds] == [2]


def test_a_stop_acts_inside_a_generation_and_keeps_the_best_so_far():
    problem = Slowing(quick=60)
    result = attempt(UMDA(pool=60), problem, 1, stop=lambda: problem.reached.is_set())
    assert not result.finished
    assert result.fitness == problem([result.best])[0]
    assert attempt(UMDA(), problem, 1, stop=lambda: True) is None


def test_a_failing_problem_is_reported():
    with pytest.raises(ValueError, match="NaN"):
        repeat([(UMDA(), Broken()), (UMDA(), Slowing())], 50)


def test_namesakes_are_told_apart():
    labels = distinct_labels([BMDA(), UMDA(), BMDA(pool=40), PBIL(), PBIL()])
    assert labels == ("BMDA (pool 20)", "UMDA", "BMDA (pool 40)", "PBIL #1", "PBIL #2")


def test_holm_steps_down():
    assert holm(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_summary_and_paired_tests_match_numpy_and_scipy():
    scores = np.random.default_rng(0).normal([0, 1], 1, (12, 2))
    rounds = [tuple(made_up((1.0,), held_out=score) for score in row) for row in scores]
    comparison = Comparison(("a", "b"), rounds)
    assert np.allclose(comparison.summary("held_out"), [scores.mean(0), scores.std(0, ddof=1)])
    fitness, held_out = comparison.differences()
    assert (fitness.mean, fitness.wins, fitness.losses, fitness.p_value) == (0, 0, 0, 1)
    assert held_out.p_value == pytest.approx(wilcoxon(*scores.T).pvalue)
    assert held_out.mean == pytest.approx(np.subtract(*scores.T).mean())
    assert held_out.wins == np.greater(*scores.T).sum()


def test_bands_hold_a_settled_runs_fitness_and_credit_nothing_early():
    rounds = [(made_up((1.0, 3.0), (10, 20)),), (made_up((1.0, 2.0, 7.0), (10, 20, 30)),)]
    (band,) = Comparison(("a",), rounds).bands()
    expected = np.select([band.evaluations < 20, band.evaluations < 30], [1, 2.5], 5)
    assert band.mean.tolist() == expected.tolist()
    assert (band.low[-1], band.high[-1]) == pytest.approx((3.4, 6.6))
