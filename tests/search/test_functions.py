import pickle
from itertools import product

import numpy as np
import pytest

from orangecontrib.kiedra.search.functions import (
    BENCHMARKS,
    IsingChain,
    LeadingOnes,
    OneMax,
    Sphere,
    Traps,
)


@pytest.mark.parametrize(
    ("kind", "expected"), [(OneMax, 5), (LeadingOnes, 4), (Traps, 4 + 2), (IsingChain, 4)]
)
def test_a_known_candidate(kind, expected):
    assert kind(8, shuffle=False)([[1, 1, 0.9, 1, 0, 0.2, 1, 0]]).tolist() == [expected]


@pytest.mark.parametrize("kind", [OneMax, LeadingOnes, Traps, IsingChain])
def test_the_optimum_is_the_brute_force_maximum(kind):
    assert kind(8)(np.array(list(product([0, 1], repeat=8)))).max() == kind(8).optimum


def test_the_sphere_peaks_inside_the_cube():
    scores = Sphere(3, shuffle=False)([[0.1, 0.5, 0.9], [0.1, 0.5, 0.4]])
    assert scores == pytest.approx([Sphere(3).optimum, -0.25])


def test_a_shuffled_chain_scores_its_links():
    chain, bits = IsingChain(20), np.random.default_rng(0).integers(2, size=(30, 20))
    first, second = chain.links.T
    assert chain(bits).tolist() == (bits[:, first] == bits[:, second]).sum(axis=1).tolist()
    assert (second - first > 1).mean() > 0.5


@pytest.mark.parametrize("kind", BENCHMARKS)
def test_trials_count_apart(kind):
    problem = pickle.loads(pickle.dumps(kind(8)))
    used, unused = problem.trial(0), problem.trial(0)
    used(np.ones((3, len(problem.variables))))
    assert (used.computed, unused.computed, used.held_out(np.ones(8))) == (3, 0, None)


def test_traps_must_be_whole():
    with pytest.raises(ValueError, match="multiple of 4"):
        Traps(10)
