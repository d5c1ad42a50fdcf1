"""The cost function that an optimizer maximizes."""

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numpy.typing import ArrayLike, NDArray

from orangecontrib.kiedra.stopping import checkpoint
from orangecontrib.kiedra.wrapper.learners import CrossValidation
from orangecontrib.kiedra.wrapper.metrics import check_metric, score_parts
from orangecontrib.kiedra.wrapper.sample import Weights


def check_size_penalty(size_penalty: float) -> None:
    """Refuse a penalty that is no share."""
    if not 0 <= size_penalty < 1:
        raise ValueError(f"size_penalty is {size_penalty}; use a share from 0 to below 1.")


class Fitness:
    """``(1 - size_penalty) * score + size_penalty * (1 - mean weight)`` for batches of weights.

    The score is the mean over the folds. The sample's last `kept` features always have weight 1,
    and candidates have no entry for them.

    Attributes
    ----------
    computed : int
        The number of candidates that the cache could not answer.
    """

    def __init__(
        self,
        validation: CrossValidation,
        scoring: str,
        size_penalty: float = 0.0,
        kept: int = 0,
        n_jobs: int | None = 1,
    ) -> None:
        check_metric(scoring)
        check_size_penalty(size_penalty)
        self.validation, self.scoring = validation, scoring
        self.size_penalty, self.n_jobs = size_penalty, n_jobs
        self.n_variables = int(validation.sample.encoding.feature.max(initial=-1)) + 1 - kept
        self.computed = 0
        self._kept = np.ones(kept)
        self._scores: dict[bytes, float] = {}

    def __call__(self, weights: ArrayLike) -> NDArray[np.float64]:
        """The fitness of each candidate in `weights` (candidates, features); higher is better."""
        batch = self._checked(weights)
        smallness = 1 - batch.mean(axis=1)
        return (1 - self.size_penalty) * self.scores(batch) + self.size_penalty * smallness

    def scores(self, batch: Weights) -> NDArray[np.float64]:
        """The cross-validated score of each candidate, without the size penalty."""
        keys = [_key(candidate) for candidate in batch]
        new = {key: row for key, row in zip(keys, batch, strict=True) if key not in self._scores}
        if len(new) > 1 and self.n_jobs != 1 and effective_n_jobs(self.n_jobs) > 1:
            tasks = (delayed(self.score)(candidate) for candidate in new.values())
            scores = Parallel(self.n_jobs, require="sharedmem")(tasks)
        else:
            scores = [self.score(candidate) for candidate in new.values()]
        self._scores.update(zip(new, scores, strict=True))
        self.computed += len(new)
        return np.array([self._scores[key] for key in keys])

    def score(self, candidate: Weights) -> float:
        """One candidate's score, past the cache."""
        checkpoint()
        validation = self.validation
        predictions = validation.predict(np.concatenate([candidate, self._kept]))
        by_fold = score_parts(self.scoring, validation.truth, predictions, validation.folds)
        return by_fold.sum() / len(by_fold)

    def _checked(self, weights: ArrayLike) -> Weights:
        batch = np.atleast_2d(np.asarray(weights, dtype=np.float64))
        if batch.ndim != 2 or batch.shape[1] != self.n_variables:
            raise ValueError(
                f"The weights have shape {batch.shape}; give (candidates, {self.n_variables})."
            )
        if not ((batch >= 0) & (batch <= 1)).all():
            raise ValueError("Some weights are outside [0, 1] or missing; rescale them.")
        return batch


def _key(candidate: Weights) -> bytes:
    used = candidate.nonzero()[0]
    return used.tobytes() + candidate[used].tobytes()
