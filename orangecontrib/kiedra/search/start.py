"""What is known before a run."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .checks import Numbers


@dataclass(frozen=True, eq=False)
class Start:
    """Where a run begins.

    Attributes
    ----------
    density : float, or array of shape (variables,)
        Each variable's expected value under the first model: a bit's chance of being 1, or a
        weight's mean.
    candidates : array of shape (candidates, variables), optional
        Placed in the first pool, in order, as far as it has room.
    """

    density: ArrayLike = 0.5
    candidates: ArrayLike | None = None

    def arrays(self, n_variables: int) -> tuple[Numbers, Numbers]:
        """The density per variable and the candidates, checked."""
        density = np.asarray(self.density, dtype=np.float64)
        candidates = np.asarray([] if self.candidates is None else self.candidates, np.float64)
        if not candidates.size:
            candidates = np.empty((0, n_variables))
        if density.shape not in ((), (n_variables,)):
            raise ValueError(
                f"The start's density has shape {density.shape}; give 1 or {n_variables} numbers."
            )
        if candidates.shape[1:] != (n_variables,):
            raise ValueError(
                f"The start's candidates have shape {candidates.shape}; "
                f"give rows of {n_variables} numbers."
            )
        if not all(((part >= 0) & (part <= 1)).all() for part in (density, candidates)):
            raise ValueError("The start holds a value outside [0, 1]; keep all within it.")
        return np.full(n_variables, density), candidates
