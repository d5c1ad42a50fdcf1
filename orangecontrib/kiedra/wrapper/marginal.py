"""A smooth score for feature weights: the marginal likelihood of a least-squares SVM."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from orangecontrib.kiedra.compiling import compiled
from orangecontrib.kiedra.wrapper.kernels import RBF, Floats, Kernel, fill_block

Weights = NDArray[np.float64]

BLOCK_ROWS = 64
SHARPNESSES, NOISES = (0.1, 0.3, 1.0, 3.0), (0.15, 0.5, 1.5, 5.0, 15.0)


@dataclass(frozen=True, eq=False)
class MarginalLikelihood:
    """How probable the targets are under a weighted RBF kernel, in nats above no kernel at all.

    With ``A = K + noise * I``, ``K = exp(-sharpness * sum(w * (x - z) ** 2) / sum(w))``, it is
    ``-n / 2 * log(t' inv(A) t / t' t) - log det(A) / 2`` for ``n`` rows, summed over the targets
    ``t`` (Van Gestel et al., 2002; Rasmussen and Williams, 2006, Eq. 5.8, at the best scale).
    Blocks of rows count as independent, which keeps the work linear in the rows.

    Attributes
    ----------
    columns : ndarray of shape (blocks, columns, rows)
    feature : ndarray of shape (columns,)
        Whose weight each column takes.
    targets : ndarray of shape (blocks, targets, rows)
    """

    columns: Floats
    feature: NDArray[np.intp]
    targets: Floats
    sharpness: float = 1.0
    noise: float = 1.0

    @classmethod
    def of(cls, columns: Floats, feature: NDArray[np.intp], targets: NDArray) -> MarginalLikelihood:
        """Deal the rows of `columns` and `targets`, both (lines, rows), out to blocks in turn."""
        blocks = -(-columns.shape[1] // BLOCK_ROWS)

        def dealt(lines: NDArray) -> Floats:
            lines = lines[:, : lines.shape[1] // blocks * blocks]
            lines = lines - lines.mean(axis=1, keepdims=True)
            return np.array([lines[:, block::blocks] for block in range(blocks)], float32)

        return cls(dealt(columns), feature, dealt(targets))

    def __call__(self, batch: Weights) -> Weights:
        """One value for each line of `batch` (candidates, features); 0 for no features."""
        shares = batch / np.maximum(batch.sum(axis=1, keepdims=True), 1e-12)
        scales = np.sqrt(self.sharpness * shares, dtype=float32).take(self.feature, axis=1)
        return _log_likelihoods(self.columns, self.targets, scales, self.noise)

    def undivided(self) -> MarginalLikelihood:
        """The same with all rows in one block: slower, and free of the luck of the deal."""
        return replace(
            self, columns=np.hstack([*self.columns])[None], targets=np.hstack([*self.targets])[None]
        )

    def suited_to(self, weights: Weights) -> MarginalLikelihood:
        """The same with the sharpness and the noise that are most likely for `weights`."""
        options = [replace(self, sharpness=s, noise=n) for s, n in product(SHARPNESSES, NOISES)]
        return max(options, key=lambda option: option(weights[None])[0])


@compiled
def _log_likelihoods(columns: Floats, targets: Floats, scales: Floats, noise: float) -> Weights:
    blocks, lines, rows = targets.shape
    kernel, total = Kernel(RBF, 1.0, 0.0, 1, np.zeros(1, np.intp)), 1e-12
    for value in targets.ravel():
        total += np.float64(value) ** 2
    points, gram = np.empty((columns.shape[1], rows), float32), np.empty((rows, rows), float32)
    solved, results = np.empty(rows, float32), np.zeros(len(scales))
    for candidate in range(len(scales)):
        misfit, log_root = 1e-12, 0.0
        for block in range(blocks):
            used = 0
            for column in range(len(points)):
                scale = scales[candidate, column]
                if scale > 0:
                    for row in range(rows):
                        points[used, row] = scale * columns[block, column, row]
                    used += 1
            if not used:
                misfit = total
                break
            fill_block(kernel, points[:used], points[:used], gram)
            for row in range(rows):
                gram[row, row] = 1 + noise
            lower, root = np.linalg.cholesky(gram), 1.0
            for row in range(rows):
                root *= lower[row, row]
            log_root += np.log(root)
            for line in range(lines):
                for row in range(rows):
                    rest = targets[block, line, row]
                    for k in range(row):
                        rest -= lower[row, k] * solved[k]
                    solved[row] = rest / lower[row, row]
                    misfit += solved[row] ** 2
        results[candidate] = -lines * (blocks * rows / 2 * np.log(misfit / total) + log_root)
    return results
