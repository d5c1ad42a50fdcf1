"""The Wrapper Cost Function widget."""

from html import escape
from typing import Any

from Orange.base import Learner
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output

from orangecontrib.kiedra.bridge.estimators import to_estimator
from orangecontrib.kiedra.bridge.selection import labelled_rows
from orangecontrib.kiedra.bridge.signals import CostFunction
from orangecontrib.kiedra.bridge.tables import study_inputs
from orangecontrib.kiedra.study.recipe import Recipe
from orangecontrib.kiedra.widgets.forms import Form
from orangecontrib.kiedra.widgets.support import Task, TaskWidget, icon_path

METRICS = {
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "f1_macro": "F1, mean over classes",
    "matthews_corrcoef": "Matthews correlation",
    "roc_auc": "Area under ROC curve",
}
SCALINGS = {"standard": "Mean 0, deviation 1", "minmax": "From 0 to 1", None: "None"}


def make_cost(
    data: Table,
    test_data: Table | None,
    learner: Learner | None,
    settings: dict[str, Any],
    _task: Task,
) -> CostFunction:
    from orangecontrib.kiedra.study.cost import WrapperProblem

    inputs = study_inputs(data)
    settings = {**settings, "learner": to_estimator(learner, inputs.kind())}
    problem = WrapperProblem(*inputs, labelled_rows(test_data, data), **settings)
    return CostFunction(problem, data, test_data, settings)


class OWWrapperCostFunction(TaskWidget):
    name = "Wrapper Cost Function"
    description = "Score a set of features by how well a learner predicts with them."
    icon = icon_path("WrapperCostFunction")
    priority = 30
    keywords = "kiedra, fitness, objective, cross-validation, feature selection"
    want_main_area = False
    resizing_enabled = False

    class Inputs:
        data = Input("Data", Table, default=True)
        learner = Input("Learner", Learner)
        test_data = Input("Test Data", Table, explicit=True)

    class Outputs:
        cost = Output("Cost Function", CostFunction)

    settings_version = 1
    cv = Setting(Recipe.cv)
    scoring = Setting(Recipe.scoring)
    scaling = Setting(Recipe.scaling)
    size_penalty = Setting(Recipe.size_penalty)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.test_data: Table | None = None
        self.learner: Learner | None = None

        form = self.form = Form(self, "Cross-validation", self.apply)
        form.number("cv", "Folds", 2, 20)
        form.choice("scoring", "Metric for classes", METRICS)
        form.choice("scaling", "Scaling", SCALINGS)
        automatic = ("From the data", 0.1)
        form.number(
            "size_penalty", "Size penalty", 0, 0.9, decimals=3, step=0.01, automatic=automatic
        )

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.learner
    def set_learner(self, learner: Learner | None) -> None:
        self.learner = learner

    @Inputs.test_data
    def set_test_data(self, data: Table | None) -> None:
        self.test_data = data

    def handleNewSignals(self) -> None:
        self.apply()

    def apply(self) -> None:
        self.cancel()
        self.clear_messages()
        self.Outputs.cost.send(None)
        if self.data is not None:
            self.run_task(make_cost, self.data, self.test_data, self.learner, self.form.values())

    def on_done(self, result: CostFunction) -> None:
        self.Outputs.cost.send(result)

    def send_report(self) -> None:
        learner = "Weighted SVM" if self.learner is None else self.learner.name
        self.report_items([("Learner", escape(learner)), *self.form.described()])
