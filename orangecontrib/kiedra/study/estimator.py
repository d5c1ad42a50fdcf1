"""Kiedra as a scikit-learn feature selector."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from orangecontrib.kiedra.data.class_target import with_case
from orangecontrib.kiedra.data.columns import holds_numbers, numbers_in
from orangecontrib.kiedra.data.on_disk import ON_DISK, unpacked
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.screen.scanning import check_scan_settings
from orangecontrib.kiedra.search import BMDA, Optimizer
from orangecontrib.kiedra.search.checks import check_count
from orangecontrib.kiedra.study.cohort import Cohort
from orangecontrib.kiedra.study.evaluator import Evaluator
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.model import PanelModel
from orangecontrib.kiedra.study.pipeline import run_pipeline
from orangecontrib.kiedra.study.progress import Monitor, Progress
from orangecontrib.kiedra.study.protocol import PaperProtocol
from orangecontrib.kiedra.study.ranking import with_study_pool
from orangecontrib.kiedra.study.screening import seed_of
from orangecontrib.kiedra.study.selection import Study
from orangecontrib.kiedra.study.store import Store
from orangecontrib.kiedra.wrapper.fitness import check_size_penalty
from orangecontrib.kiedra.wrapper.settings import PAPER_SVM

DEFAULT_RUNS = 10


class Kiedra(SelectorMixin, BaseEstimator):
    """Select the few features that predict an outcome, or none if there is no evidence.

    The method of Rodriguez and Rojas-Galeano (2017), BioData Mining 10:12. Unlike the paper, the
    defaults test features and sets for signals, let the search order the others, and select the
    signals and as much of that order as held-out rows reward. `paper` gives the original.

    Parameters
    ----------
    optimizer : Optimizer, optional
        ``BMDA()`` by default; ``UMDA()`` gives wKiera. A pool that is left at 20 becomes 100.
    learner : SVM, or a scikit-learn or scikit-survival estimator, optional
        By default ``SVM()``, whose C and width come from the data. It chooses the panel's size and
        makes the model; under the paper's protocol it also guides the search.
    outcome : {"classes", "measurement", "survival"}, optional
        By default, `y` decides: labels and a few different numbers are classes.
    case : label, optional
        The class whose odds and chances are given. By default the last in sorted order, unless
        names such as ``case`` or ``healthy`` say otherwise.
    runs : int, optional
        Repetitions, each on its own split of the rows; 10 by default.
    keep : names or indices, optional
        Covariates that stay in every model.
    cv : int
        Folds within a run's training rows, for its search score and for the paper's fitness.
    scoring : {"balanced_accuracy", "accuracy", "f1_macro", "matthews_corrcoef", "roc_auc"}
        For classes; a measurement has R², and survival its concordance.
    scaling : {"standard", "minmax", None}
    size_penalty : float, optional
        The share of the fitness that rewards small subsets. By default a feature costs one nat.
    max_order : int
        The largest sets that the scan looks for, up to 5; 1 looks for none.
    effort : float
        A factor on the scan's budget of work.
    kinship : bool
        Whether to adjust for relatedness and ancestry, where there are at least 500 SNPs.
    protocol : PaperProtocol, optional
        Splits and selects as the paper does, with no scan and no tests.
    random_state : int, None or a generator
    n_jobs : int
        Workers; -1 for all cores. The findings do not depend on it.

    Attributes
    ----------
    findings_ : Findings
    model_ : PanelModel
        The learner, trained on the selected features.
    associations_ : DataFrame or None
        Each SNP's own additive effect, under PLINK 2's column names; None if no SNP was tested.
    held_out_ : DataFrame
        Each row's ``prediction`` and ``p(CLASS)`` from a run that never saw it, by its position.
    support_ : ndarray of shape (n_features_in_,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if `X` was a DataFrame with text names.
    """

    findings_: Findings
    model_: PanelModel
    associations_: pd.DataFrame | None
    held_out_: pd.DataFrame
    support_: NDArray[np.bool_]

    def __init__(
        self,
        optimizer: Optimizer | None = None,
        learner: Any = None,
        *,
        outcome: str | None = None,
        case: Any = None,
        runs: int | None = None,
        keep: Sequence[str | int] | None = None,
        cv: int = 5,
        scoring: str = "balanced_accuracy",
        scaling: str | None = "standard",
        size_penalty: float | None = None,
        max_order: int = 5,
        effort: float = 1.0,
        kinship: bool = True,
        protocol: PaperProtocol | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.optimizer = optimizer
        self.learner = learner
        self.outcome = outcome
        self.case = case
        self.runs = runs
        self.keep = keep
        self.cv = cv
        self.scoring = scoring
        self.scaling = scaling
        self.size_penalty = size_penalty
        self.max_order = max_order
        self.effort = effort
        self.kinship = kinship
        self.protocol = protocol
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def paper(cls, **overrides: Any) -> Kiedra:
        """The protocol of the paper's Experiment 1, with any parameter replaced by `overrides`."""
        published: dict[str, Any] = {
            "optimizer": BMDA(pool=20, iterations=80, criterion="sim"),
            "learner": PAPER_SVM,
            "runs": 30,
            "scoring": "accuracy",
            "scaling": "minmax",
            "size_penalty": 0.1,
            "protocol": PaperProtocol(),
        }
        return cls(**published | overrides)

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        test: tuple[Any, ...] | None = None,
        watch: Callable[[Progress], None] | None = None,
        stop: Callable[[], bool] | None = None,
        store: str | PathLike[str] | Store | None = None,
    ) -> Kiedra:
        """Do the study.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (rows, features)
        y : array-like of shape (rows,)
            Labels or numbers. For survival, scikit-survival's structured array, or a DataFrame of a
            time and an event.
        groups : array-like of shape (rows,), optional
            Rows with one value, such as a patient's, stay together in every split and test.
        test : (X, y) or (X, y, groups), optional
            Further rows, which only score the final panel. Training rows among them are left out.
        watch : callable, optional
            Receives each `Progress`, from any thread.
        stop : callable, optional
            Once it returns True, the study ends with the runs that have finished, or raises
            `Stopped` if there are none.
        store : path, optional
            A folder in which work is stored as it finishes. The same study goes on from there.
        """
        runs = DEFAULT_RUNS if self.runs is None else self.runs
        check_count("runs", runs, least=1)
        check_size_penalty(self.size_penalty or 0)
        optimizer = BMDA() if self.optimizer is None else self.optimizer
        if not isinstance(optimizer, Optimizer):
            raise ValueError(f"The optimizer is {optimizer!r}; use one such as BMDA().")
        check_scan_settings(self.max_order, self.effort)

        monitor, keep = Monitor(watch, stop), () if self.keep is None else self.keep
        with monitor.stoppable():
            data = prepare(X, y, groups, keep, outcome=self.outcome)
        if self.case is not None:
            data = replace(data, target=with_case(data.target, self.case))
        seed = seed_of(self.random_state)
        data = data.with_gaps_shown() if self.protocol else data
        settings: dict[str, Any] = {"cv": self.cv, "scoring": self.scoring, "scaling": self.scaling}
        evaluator = Evaluator.of(data, y, self.learner, seed, **settings)
        study = Study(
            evaluator,
            optimizer if self.protocol else with_study_pool(optimizer),
            int(runs),
            self.size_penalty,
            int(self.max_order),
            float(self.effort),
            bool(self.kinship),
            self.protocol,
            seed,
            Cohort.like(data, *test) if test else None,
            len(np.asarray(y)),
        )
        store = store if isinstance(store, Store | None) else Store(Path(store))
        results = run_pipeline(study, self.n_jobs, monitor, store)
        self.findings_, self.model_, self.associations_, self.held_out_ = results

        selected = set(self.findings_.selected)
        self.support_ = np.bincount(data.origins, [name in selected for name in data.names]) > 0
        self._snps = [name for name in data.names[data.in_memory :] if name in selected]
        self.n_features_in_ = len(self.support_)
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        return self

    def transform(self, X: Any) -> Any:
        """The selected columns of `X`, as they are: numbers if all are, and else objects."""
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        # scikit-learn would first turn the whole frame into one type, which may not exist.
        selected = validate_data(self, X, reset=False, skip_check_array=True).iloc[
            :, self.get_support()
        ]
        if ON_DISK in selected.columns:
            selected = unpacked(selected, self._snps)[self.get_feature_names_out()]
        config = getattr(self, "_sklearn_output_config", {})
        if config.get("transform", get_config()["transform_output"]) != "default":
            return selected
        if holds_numbers(selected).all():
            return numbers_in(selected)
        return selected.astype(object).to_numpy(na_value=np.nan)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the selected columns; that of SNPs on disk gives way to those selected."""
        names = super().get_feature_names_out(input_features)
        return np.array([*(name for name in names if name != ON_DISK), *self._snps], object)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
