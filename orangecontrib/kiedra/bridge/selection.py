"""A study on an Orange table, and its selection as a Preprocessor and as a Scorer."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from Orange.data import ContinuousVariable, Domain, Table, Variable
from Orange.preprocess import Preprocess
from Orange.preprocess.score import Scorer

from orangecontrib.kiedra.bridge.domains import transformed_like
from orangecontrib.kiedra.bridge.tables import study_inputs, with_features
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.progress import Progress
from orangecontrib.kiedra.study.recipe import Recipe
from orangecontrib.kiedra.study.store import Store

if TYPE_CHECKING:
    from orangecontrib.kiedra.study.estimator import Kiedra


def labelled_rows(table: Table | None, training: Table) -> tuple[Any, ...] | None:
    """Test data as a study takes it."""
    if table is None:
        return None
    try:
        inputs = study_inputs(transformed_like(training.domain, table))
    except ValueError as error:
        raise ValueError(f"Test Data: {error}") from error
    return inputs.X, inputs.y, inputs.groups


def run_study(
    recipe: Recipe,
    data: Table,
    test_data: Table | None = None,
    watch: Callable[[Progress], None] | None = None,
    stop: Callable[[], bool] | None = None,
    outcome: str | None = None,
    store: Store | None = None,
) -> Kiedra:
    """Fit a study, with the roles that the table's columns carry."""
    inputs = study_inputs(data)
    study, test = (
        recipe.build(inputs.keep, outcome or inputs.outcome),
        labelled_rows(test_data, data),
    )
    rows = inputs.X, inputs.y, inputs.groups
    return study.fit(*rows, test=test, watch=watch, stop=stop, store=store)


class SelectPanel(Preprocess):
    """Runs a whole study on the rows that it is given, and keeps the panel's columns."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def __call__(self, data: Table) -> Table:
        if selected := run_study(self.recipe, data).findings_.selected:
            return with_features(data, selected)
        # Most learners refuse a table with no features; a constant leaves them the plain guess.
        constant = ContinuousVariable("nothing found", compute_value=_zeros)
        return data.transform(Domain([constant], data.domain.class_vars, data.domain.metas))


def _zeros(data: Table) -> NDArray[np.float64]:
    return np.zeros(len(data))


class RelevanceScorer(Scorer):
    """The relevance that a finished study gave each feature.

    One that it did not see has no score in Rank, and 0 elsewhere.
    """

    feature_type = Variable
    class_type = Variable
    supports_sparse_data = True

    def __init__(self, findings: Findings) -> None:
        self.name = findings.method
        self._relevance = {feature.name: feature.relevance for feature in findings.features}

    def score_data(self, data: Table, feature: Variable | None = None) -> Any:
        scores = [self._relevance.get(v.name, np.nan) for v in data.domain.attributes]
        return np.array([scores]) if feature is None else scores[data.domain.index(feature)]

    def __call__(self, data: Table, feature: Variable | str | int | None = None) -> Any:
        # Rank wants a row of scores from `score_data`; other callers want them flat, and sort them.
        scores = np.nan_to_num(self.score_data(data)[0])
        return scores if feature is None else scores[data.domain.index(feature)]

    def __repr__(self) -> str:
        return f"RelevanceScorer({self.name})"
