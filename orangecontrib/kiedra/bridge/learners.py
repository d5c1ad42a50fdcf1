"""Our SVM and our study as Orange learners, and their model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from Orange.base import Learner
from Orange.classification import Model
from Orange.data import Domain, Table, Variable

from orangecontrib.kiedra.bridge.selection import run_study
from orangecontrib.kiedra.bridge.tables import study_inputs, whole_frame
from orangecontrib.kiedra.data.preparation import align_labels
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.recipe import Recipe
from orangecontrib.kiedra.wrapper.settings import SVM

if TYPE_CHECKING:
    from orangecontrib.kiedra.study.model import PanelModel


class PanelClassifier(Model):
    """A fitted panel. It finds its features, and their categories, by name in any table."""

    def __init__(self, panel: PanelModel, domain: Domain) -> None:
        super().__init__(_domain([domain[name] for name in panel.features], domain.class_var))
        self.panel = panel

    def data_to_model_domain(
        self, data: Table, progress_callback: Callable[..., Any] | None = None
    ) -> Table:
        # The table's own variables are kept: another cohort may give a column another type.
        variables = []
        for variable in (*self.domain.attributes, *self.domain.metas):
            if variable.compute_value is not None:
                variables.append(variable)
            elif variable.name in data.domain:
                variables.append(data.domain[variable.name])
            else:
                raise ValueError(f"The model needs the column {variable.name}; add it to the data.")
        return data.transform(_domain(variables))

    def predict_storage(self, data: Table) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        frame, classes = whole_frame(data), self.panel.classes
        values = self.domain.class_var.values
        class_of_value = align_labels(np.array(values), classes)
        value_of_class = np.argmax(class_of_value == np.arange(len(classes))[:, None], axis=1)
        probabilities = np.zeros((len(data), len(values)))
        probabilities[:, value_of_class] = self.panel.predict_proba(frame)
        predicted = value_of_class[align_labels(self.panel.predict(frame), classes)]
        return predicted.astype(float), probabilities


def _domain(features: list[Variable], class_var: Variable | None = None) -> Domain:
    """Orange holds text among the metas, and takes numbers with cells such as N/A for text."""
    text = [variable for variable in features if variable.is_string]
    return Domain([variable for variable in features if not variable.is_string], class_var, text)


class WeightedSVMLearner(Learner):
    """A weighted-kernel SVM on the features in `weights`, or on all of them."""

    name = "Weighted SVM"

    def __init__(self, svm: SVM, weights: Mapping[str, float] | None = None) -> None:
        super().__init__()
        self.svm = svm
        self.weights = weights

    def on_panel(self, findings: Findings) -> WeightedSVMLearner:
        """This learner on a study's panel, with the study's choices where it has none itself."""
        chosen: dict[str, Any] = {
            key: findings.model.get(key)
            for key in ("C", "sharpness")
            if getattr(self.svm, key) is None and findings.model.get("kernel") == self.svm.kernel
        }
        if self.svm.kernel == "rbf" and self.svm.gamma is None:
            chosen["parts"] = tuple(map(tuple, findings.model.get("parts", ())))
        panel = set(findings.selected)
        weights = {f.name: f.relevance for f in findings.features if f.name in panel}
        return WeightedSVMLearner(replace(self.svm, **chosen), weights)

    def fit_storage(self, data: Table) -> PanelClassifier:
        from orangecontrib.kiedra.study.model import fit_model

        inputs = study_inputs(data)
        panel = fit_model(inputs.X, inputs.y, self.svm, self.weights, inputs.groups)
        return PanelClassifier(panel, data.domain)


class KiedraLearner(Learner):
    """Runs a whole study on the rows that it is given, and predicts with the panel."""

    name = "Kiedra"

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe

    def fit_storage(self, data: Table) -> PanelClassifier:
        return PanelClassifier(run_study(self.recipe, data).model_, data.domain)
