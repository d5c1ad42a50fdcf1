"""The contract that every optimizer keeps."""

import pickle
import tracemalloc
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from orangecontrib.kiedra.search import (
    BMDA,
    EBNA,
    PBIL,
    TILDA,
    UMDA,
    PBILc,
    Start,
    UMDAc,
    cGA,
    evolve,
)
from orangecontrib.kiedra.search.functions import IsingChain, OneMax, Sphere

BINARY = (BMDA, UMDA, EBNA, PBIL, cGA)
CONTINUOUS = (UMDAc, PBILc, TILDA)


class Recorder:
    def __init__(self, function):
        self.function, self.batches = function, []

    def __call__(self, batch):
        self.batches.append(batch.copy())
        return self.function(batch)

    @property
    def seen(self):
        return np.concatenate(self.batches)


@pytest.mark.parametrize("algorithm", BINARY + CONTINUOUS)
class TestContract:
    def test_solves_onemax_or_the_sphere(self, algorithm):
        function = OneMax(20) if algorithm in BINARY else Sphere(8)
        run = algorithm(pool=100, iterations=100).maximize(function, function.size, 0)
        assert run.fitness == pytest.approx(function.optimum, abs=2e-3)

    def test_a_seed_in_any_form_fixes_the_run(self, algorithm):
        def seen(seed):
            function = Recorder(Sphere(12))
            algorithm(iterations=4).maximize(function, 12, seed)
            return function.seen.tolist()

        assert seen(3) == seen(np.random.SeedSequence(3)) == seen(np.random.default_rng(3))
        assert seen(3) != seen(4)
        assert seen(None) != seen(None)

    def test_works_only_when_asked_for_a_generation(self, algorithm):
        function = Recorder(OneMax(30))
        run = evolve(algorithm(), function, 30, 0)
        assert next(run).generation == 1
        run.close()
        assert len(function.seen) == 20

    @settings(derandomize=True, deadline=None, max_examples=25)
    @given(
        pool=st.integers(2, 15),
        size=st.integers(1, 9),
        budget=st.integers(1, 90),
        density=st.sampled_from([0, 0.1, 0.5, 1]),
    )
    def test_returns_the_first_best_seen_within_its_limits(
        self, algorithm, pool, size, budget, density
    ):
        function = Recorder(lambda batch: np.sin(batch @ np.arange(size)).round(1))
        run = algorithm(pool, 6).maximize(function, size, 0, start=Start(density), budget=budget)
        seen = function.seen
        scores = function.function(seen)
        assert run.evaluations == len(seen) <= min(budget, 6 * pool)
        assert seen.dtype == float
        assert ((seen >= 0) & (seen <= 1)).all()
        assert run.fitness == scores.max()
        assert run.best.tolist() == seen[scores.argmax()].tolist()
        assert list(run.history) == sorted(run.history)
        assert run.edges.shape[1] == 2
        assert len(run.edges) < size

    def test_starts_at_the_given_density(self, algorithm):
        function, density = Recorder(OneMax(4)), np.array([0, 0.1, 0.5, 1])
        algorithm(3000, 1).maximize(lambda b: 0 * function(b), 4, 0, start=Start(density))
        assert function.seen.mean(axis=0) == pytest.approx(density, abs=0.03)

    def test_given_candidates_open_the_first_pool(self, algorithm):
        candidates = np.eye(5, 40)
        function = Recorder(lambda batch: (batch == candidates[4]).all(axis=1))
        run = algorithm().maximize(function, 40, 0, start=Start(candidates=candidates))
        assert function.seen[:5].tolist() == candidates.tolist()
        assert run.best.tolist() == candidates[4].tolist()

    def test_useless_variables_end_at_exactly_zero(self, algorithm):
        gains = np.where(np.arange(20) < 3, 1, -0.2)
        run = algorithm(pool=60).maximize(lambda batch: batch @ gains, 20, 0)
        assert np.flatnonzero(run.best).tolist() == [0, 1, 2]

    def test_memory_is_linear_in_the_variables(self, algorithm):
        tracemalloc.start()
        edges = algorithm(iterations=2).maximize(OneMax(20_000), 20_000, 0).edges
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 30e6
        assert len(edges) < 512

    def test_is_a_plain_parameter(self, algorithm):
        optimizer = algorithm(pool=30)
        assert pickle.loads(pickle.dumps(optimizer)) == clone(optimizer, safe=False) == optimizer
        assert repr(optimizer).startswith(f"{optimizer.name}(pool=30, iterations=80")
        with pytest.raises(FrozenInstanceError):
            optimizer.pool = 4


@pytest.mark.parametrize(
    ("algorithm", "sizes"),
    [(BMDA, [20, 10, 10]), (UMDA, [20, 10, 10]), (cGA, [2] * 30), (TILDA, [2] * 30)],
)
def test_survivors_are_not_scored_again_and_compact_models_hold_two(algorithm, sizes):
    function = Recorder(OneMax(50))
    algorithm(iterations=3).maximize(function, 50, 0)
    assert [len(batch) for batch in function.batches] == sizes


def test_a_settled_model_ends_the_run():
    assert UMDA(iterations=1000).maximize(OneMax(10), 10, 0).generation < 30


def test_a_function_may_spoil_its_batch():
    def spoiling(batch):
        scores = IsingChain(12)(batch)
        batch[:] = 7
        return scores

    assert (
        BMDA().maximize(spoiling, 12, 0).history == BMDA().maximize(IsingChain(12), 12, 0).history
    )


def test_a_run_in_which_all_candidates_fail_still_has_a_best():
    run = UMDA().maximize(lambda batch: np.full(len(batch), -np.inf), 5, 0)
    assert run.fitness == -np.inf
    assert set(run.best) <= {0, 1}


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: BMDA(pool=1), "pool is 1"),
        (lambda: UMDA(pool=20.5), "whole number"),
        (lambda: cGA(iterations=0), "iterations is 0"),
        (lambda: BMDA(criterion="gini"), "one of chi2"),
        (lambda: EBNA(max_parents=0), "max_parents"),
        (lambda: PBIL(learning_rate=0), "learning_rate"),
        (lambda: TILDA(learning_rate=np.nan), "learning_rate"),
        (lambda: UMDA().maximize(OneMax(4), 0), "n_variables"),
        (lambda: UMDA().maximize(OneMax(4), 4, budget=0), "budget"),
        (lambda: UMDA().maximize(np.sum, 4), "one score for each row"),
        (lambda: UMDA().maximize(lambda batch: batch[:, 0] * np.nan, 4), "NaN"),
        (lambda: UMDA().maximize(OneMax(4), 4, start=Start(1.5)), "outside"),
        (lambda: UMDA().maximize(OneMax(4), 4, start=Start([0.5, 0.5])), "1 or 4 numbers"),
        (lambda: UMDA().maximize(OneMax(4), 4, start=Start(0.5, [[1, 0]])), "rows of 4"),
    ],
)
def test_bad_input_is_named(act, message):
    with pytest.raises(ValueError, match=message):
        act()
