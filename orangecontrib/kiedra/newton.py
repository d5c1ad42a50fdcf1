"""The safeguard of Newton's method, for fits that each have their own steps and their own end."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray


def halved_step(
    height: Callable[[NDArray[np.float64]], float],
    start: NDArray[np.float64],
    step: NDArray[np.float64],
    least: float,
) -> tuple[NDArray[np.float64], float]:
    """Where `step` leads once it is halved enough to reach the `least` height, and that height."""
    while not (level := height(start + step)) >= least and abs(step).max() > 1e-12:
        step = step / 2
    return start + step, level
