"""Our SVM and our study as Orange learners, and their model."""

from __future__ import annotations  # Orange's repr reads signatures, with names not yet imported

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from Orange.base import Learner, Model
from Orange.classification import Model as ClassificationModel
from Orange.data import ContinuousVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names
from Orange.evaluation import Results

from orangecontrib.kiedra.bridge.domains import counterparts, domain_of
from orangecontrib.kiedra.bridge.selection import run_study
from orangecontrib.kiedra.bridge.tables import source_in, study_inputs, whole_frame
from orangecontrib.kiedra.bridge.targets import declared_outcome
from orangecontrib.kiedra.data.class_target import align_labels
from orangecontrib.kiedra.data.description import SURVIVAL
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.recipe import Recipe
from orangecontrib.kiedra.wrapper.settings import SVM

if TYPE_CHECKING:
    from orangecontrib.kiedra.study.model import PanelModel


class OrangePanel(Model):
    """A fitted panel. It finds its features, and their categories, by name in any table."""

    def __init__(self, panel: PanelModel, domain: Domain, predicted: Variable) -> None:
        names = dict.fromkeys(source_in(domain, name) for name in panel.features)
        super().__init__(domain_of([domain[name] for name in names], predicted))
        self.panel = panel

    def data_to_model_domain(
        self, data: Table, progress_callback: Callable[..., Any] | None = None
    ) -> Table:
        ours = (*self.domain.attributes, *self.domain.metas)
        found = {each.name: each for each in counterparts(ours, data) if each is not None}
        # One table may have split a column of two numbers, and the other not.
        for name in self.panel.features:
            if name not in found and (source := source_in(data.domain, name)) in data.domain:
                found[source] = data.domain[source]
            elif name not in found:
                raise ValueError(f"The model needs the column {name}; add it to the data.")
        return data.transform(domain_of(found.values()))


class PanelRegressor(OrangePanel):
    """Predicts a measurement, or a risk that is higher for earlier events."""

    def get_backmappers(self, data: Table) -> tuple[None, list[int]]:
        return None, []  # one risk stands for two class variables, which Orange would refuse

    def predict_storage(self, data: Table) -> NDArray[np.float64]:
        return self.panel.predict(whole_frame(data)).astype(float)


class PanelClassifier(OrangePanel, ClassificationModel):
    """Predicts a class, and the chance of each."""

    def predict_storage(self, data: Table) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        predictions = self.panel.tabulate(whole_frame(data))[0]
        return _in_values_of(self.domain.class_var, self.panel.classes, predictions)


def _in_values_of(
    variable: Variable, classes: tuple[str, ...], predictions: pd.DataFrame
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The `tabulated` labels and chances of our `classes`, in the order of Orange's values."""
    labels, chances = predictions["prediction"], predictions.iloc[:, 1:].to_numpy()
    class_of_value = align_labels(np.array(variable.values), classes)
    value_of_class = np.argmax(class_of_value == np.arange(len(classes))[:, None], axis=1)
    probabilities = np.zeros((len(chances), len(variable.values)))
    probabilities[:, value_of_class] = chances
    return value_of_class[align_labels(labels, classes)].astype(float), probabilities


def evaluation_results(findings: Findings, data: Table, held_out: pd.DataFrame) -> Results | None:
    """A study's held-out predictions as Orange's widgets take them, for a categorical target."""
    if not findings.classes or not data.domain.has_discrete_class:
        return None
    rows = held_out.index.to_numpy()
    labels, probabilities = _in_values_of(data.domain.class_var, findings.classes, held_out)
    results = Results(
        data,
        row_indices=rows,
        actual=data.Y[rows],
        predicted=labels[None],
        probabilities=probabilities[None],
        failed=[False],
        store_data=True,
    )
    results.learner_names = [findings.method]
    return results


def orange_model(panel: PanelModel, domain: Domain, outcome: str) -> OrangePanel:
    """The model for a `panel` that was fitted on a table with this `domain`."""
    if outcome == SURVIVAL:
        return PanelRegressor(panel, domain, ContinuousVariable(get_unique_names(domain, "risk")))
    kind = PanelClassifier if panel.classes and domain.has_discrete_class else PanelRegressor
    return kind(panel, domain, domain.class_var)


class WeightedSVMLearner(Learner):
    """A weighted-kernel SVM on all features, or on the panel of `findings`."""

    name = "Weighted SVM"
    supports_multiclass = True  # a time and an event

    def __init__(self, svm: SVM, findings: Findings | None = None) -> None:
        super().__init__()
        self.svm = svm
        self.findings = findings

    def on_panel(self, findings: Findings) -> WeightedSVMLearner:
        """This learner on a study's panel. With default settings, it is the study's own SVM."""
        svm = self.svm
        if findings.model:
            theirs = SVM(**{**findings.model, "parts": tuple(map(tuple, findings.model["parts"]))})
            if svm == SVM():
                svm = theirs
            elif svm.kernel == theirs.kernel:
                parts = theirs.parts if svm.gamma is None else ()
                svm = replace(svm, C=svm.C or theirs.C, sharpness=theirs.sharpness, parts=parts)
        return WeightedSVMLearner(svm, findings)

    def fit_storage(self, data: Table) -> OrangePanel:
        from orangecontrib.kiedra.study.model import fit_model

        inputs = study_inputs(data)
        outcome = self.findings.outcome if self.findings else declared_outcome(data.domain)
        panel = fit_model(inputs.X, inputs.y, self.svm, self.findings, inputs.groups, outcome)
        return orange_model(panel, data.domain, outcome)


class KiedraLearner(Learner):
    """Runs a whole study on the rows that it is given, and predicts with the panel."""

    name = "Kiedra"
    supports_multiclass = True

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe

    def fit_storage(self, data: Table) -> OrangePanel:
        outcome = declared_outcome(data.domain)
        return orange_model(
            run_study(self.recipe, data, outcome=outcome).model_, data.domain, outcome
        )
