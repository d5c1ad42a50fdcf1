"""A study's settings as the canvas and the command line hold them, without loading the study."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from orangecontrib.kiedra.search import Optimizer
    from orangecontrib.kiedra.study.estimator import Kiedra


@dataclass(frozen=True)
class Recipe:
    """The arguments of `Kiedra`, with its defaults; widgets and options take theirs from here.

    With `paper`, the paper's protocol replaces all but the kind of optimizer, `case`, `runs`,
    `random_state` and `n_jobs`.
    """

    optimizer: Optimizer | None = None
    learner: Any = None
    cv: int = 5
    scoring: str = "balanced_accuracy"
    scaling: str | None = "standard"
    size_penalty: float | None = None
    runs: int | None = None
    max_order: int = 5
    effort: float = 1.0
    kinship: bool = True
    random_state: int = 0
    n_jobs: int = -1
    paper: bool = False
    case: str | None = None

    def build(self, keep: Sequence[str] = (), outcome: str | None = None) -> Kiedra:
        """An unfitted study that holds the covariates `keep` in every model."""
        from orangecontrib.kiedra.study.estimator import Kiedra

        settings = {**vars(self), "keep": list(keep) or None, "outcome": outcome}
        if not settings.pop("paper"):
            return Kiedra(**settings)
        chosen = ("keep", "outcome", "case", "runs", "random_state", "n_jobs")
        study = Kiedra.paper(**{key: settings[key] for key in chosen if settings[key] is not None})
        if self.optimizer is not None:
            published, kind = study.get_params()["optimizer"], type(self.optimizer)
            study.optimizer = kind(pool=published.pool, iterations=published.iterations)
        return study
