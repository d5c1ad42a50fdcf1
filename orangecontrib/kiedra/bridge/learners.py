"""Our SVM and our study as Orange learners, and their model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from Orange.base import Learner
from Orange.classification import Model
from Orange.data import Domain, Table

from orangecontrib.kiedra.bridge.domains import counterparts, domain_of
from orangecontrib.kiedra.bridge.selection import run_study
from orangecontrib.kiedra.bridge.tables import source_in, study_inputs, whole_frame
from orangecontrib.kiedra.data.schema import align_labels
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.recipe import Recipe
from orangecontrib.kiedra.wrapper.settings import SVM

if TYPE_CHECKING:
    from orangecontrib.kiedra.study.model import PanelModel


class PanelClassifier(Model):
    """A fitted panel. It finds its features, and their categories, by name in any table."""

    def __init__(self, panel: PanelModel, domain: Domain) -> None:
        names = dict.fromkeys(source_in(domain, name) for name in panel.features)
        super().__init__(domain_of([domain[name] for name in names], domain.class_var))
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

    def predict_storage(self, data: Table) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        frame, classes = whole_frame(data), self.panel.classes
        values = self.domain.class_var.values
        class_of_value = align_labels(np.array(values), classes)
        value_of_class = np.argmax(class_of_value == np.arange(len(classes))[:, None], axis=1)
        probabilities = np.zeros((len(data), len(values)))
        probabilities[:, value_of_class] = self.panel.predict_proba(frame)
        predicted = value_of_class[align_labels(self.panel.predict(frame), classes)]
        return predicted.astype(float), probabilities


class WeightedSVMLearner(Learner):
    """A weighted-kernel SVM on all features, or on the panel of `findings`."""

    name = "Weighted SVM"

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

    def fit_storage(self, data: Table) -> PanelClassifier:
        from orangecontrib.kiedra.study.model import fit_model

        inputs = study_inputs(data)
        panel = fit_model(inputs.X, inputs.y, self.svm, self.findings, inputs.groups)
        return PanelClassifier(panel, data.domain)


class KiedraLearner(Learner):
    """Runs a whole study on the rows that it is given, and predicts with the panel."""

    name = "Kiedra"

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe

    def fit_storage(self, data: Table) -> PanelClassifier:
        return PanelClassifier(run_study(self.recipe, data).model_, data.domain)
