"""The settings of a study."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PaperProtocol:
    """How the paper splits and selects: no screen, no tests, and a fixed cut-off.

    The defaults are Experiment 1. Experiment 3 is ``PaperProtocol(0.5, 0.5, 0.8)``.

    Attributes
    ----------
    training_share : float
        The share of rows that each run searches on.
    cutoff : float
        The relevance from which a feature is selected.
    least_score : float or None
        Only runs whose search scored above this count.
    """

    training_share: float = 0.25
    cutoff: float = 0.7
    least_score: float | None = None

    def __post_init__(self) -> None:
        if not (0 < self.training_share < 1 and 0 <= self.cutoff <= 1):
            raise ValueError("The training share and the cut-off must lie between 0 and 1.")
