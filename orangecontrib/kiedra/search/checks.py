"""Checks of what callers give a search, each with a one-sentence error."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

Numbers = NDArray[np.float64]


def check_count(name: str, value: object, least: int) -> None:
    """Require a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} is {value!r}; give a whole number of at least {least}.")


def check_rate(value: object) -> None:
    """Require a learning rate in (0, 1]."""
    if not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise ValueError(f"learning_rate is {value!r}; give a number above 0 and at most 1.")


def checked_scores(returned: ArrayLike, count: int) -> Numbers:
    """A function's answer for `count` candidates, as floats that can be ranked."""
    scores = np.asarray(returned, dtype=np.float64)
    if scores.shape != (count,):
        raise ValueError(
            f"The function returned shape {scores.shape} for {count} candidates; "
            "it must return one score for each row that it is given."
        )
    if np.isnan(scores).any():
        raise ValueError("The function returned NaN; score a candidate that fails as -inf.")
    return scores
