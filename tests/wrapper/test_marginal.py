from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

from orangecontrib.kiedra.wrapper.marginal import BLOCK_ROWS, MarginalLikelihood


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(5, BLOCK_ROWS), st.floats(0.1, 3), st.floats(0.03, 1))
def test_it_is_a_gaussian_processs_at_the_best_scale(seed, rows, sharpness, noise):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(rows, 4)), rng.random(4) * [1, 1, 1, 0]
    y = X[:, 0] + rng.normal(size=rows)
    y -= y.mean()
    ours = MarginalLikelihood.of(X.T, np.arange(4), y[None])
    (value,) = replace(ours, sharpness=sharpness, noise=noise)(weights[None])

    def fitted(targets):
        oracle = GaussianProcessRegressor(RBF(0.5**0.5), alpha=noise, optimizer=None)
        return oracle.fit(X * np.sqrt(sharpness * weights / weights.sum()), targets)

    scale = np.sqrt(y @ fitted(y).alpha_ / rows)
    expected = fitted(y / scale).log_marginal_likelihood_value_ - rows * np.log(scale)
    no_kernel = -rows / 2 * (np.log(2 * np.pi * y.var()) + 1)
    assert value == pytest.approx(expected - no_kernel, abs=0.02)


def test_features_that_tell_only_together_beat_their_parts_and_noise():
    X = np.random.default_rng(0).normal(size=(300, 3))
    likelihood = MarginalLikelihood.of(X.T, np.arange(3), np.sign(X[:, 0] * X[:, 1])[None])
    both, with_noise, one, none = likelihood(np.array([[1, 1, 0], [1, 1, 1], [1, 0, 0], [0.0] * 3]))
    assert both > with_noise > none == 0 > one
