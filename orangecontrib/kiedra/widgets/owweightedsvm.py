"""The Weighted SVM widget."""

from Orange.base import Learner, Model
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from orangecontrib.kiedra.bridge.learners import WeightedSVMLearner
from orangecontrib.kiedra.bridge.signals import StudyResult
from orangecontrib.kiedra.widgets.forms import Form
from orangecontrib.kiedra.widgets.support import TaskWidget, icon_path
from orangecontrib.kiedra.wrapper.settings import SVM

KERNELS = {"rbf": "RBF", "poly": "Polynomial", "linear": "Linear", "sigmoid": "Sigmoid"}


class OWWeightedSVM(TaskWidget):
    name = "Weighted SVM"
    description = "A support vector machine whose kernel takes one weight per feature."
    icon = icon_path("WeightedSVM")
    priority = 20
    keywords = (
        "kiedra, support vector machine, weighted kernel, classifier, regression, survival, cox"
    )
    want_main_area = False
    resizing_enabled = False

    class Inputs:
        data = Input("Data", Table)
        findings = Input("Findings", StudyResult)

    class Outputs:
        learner = Output("Learner", Learner, dynamic=False)
        model = Output("Model", Model, dynamic=False)

    class Information(OWWidget.Information):
        majority = Msg("The study found nothing, so the model predicts the same for every row.")
        other_kernel = Msg("The model has the study's kernel: {}.")

    settings_version = 1
    kernel = Setting(SVM.kernel)
    C = Setting(SVM.C)
    gamma = Setting(SVM.gamma)
    degree = Setting(SVM.degree)
    coef0 = Setting(SVM.coef0)
    class_weight = Setting(SVM.class_weight)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.study: StudyResult | None = None

        form = self.form = Form(self, "SVM", self.apply)
        form.choice("kernel", "Kernel", KERNELS)
        form.number("C", "Cost (C)", 0.001, 1e6, decimals=3, automatic=("From the data", 1.0))
        form.number(
            "gamma", "Width (gamma)", 0.0001, 1e4, decimals=4, automatic=("From the data", 1.0)
        )
        form.number("degree", "Degree", 1, 10)
        form.number("coef0", "Constant", -100, 100, decimals=2)
        form.choice("class_weight", "Class weights", {"balanced": "Balanced", None: "None"})
        self.apply()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.findings
    def set_findings(self, study: StudyResult | None) -> None:
        self.study = study

    def handleNewSignals(self) -> None:
        self._fit()

    def apply(self) -> None:
        self.form.enable("gamma", self.kernel != "linear")
        self.form.enable("degree", self.kernel == "poly")
        self.form.enable("coef0", self.kernel in ("poly", "sigmoid"))
        # Without the findings' panel: it has seen the rows that Test and Score would use.
        self.learner = WeightedSVMLearner(SVM(**self.form.values()))
        self.Outputs.learner.send(self.learner)
        self._fit()

    def _fit(self) -> None:
        self.cancel()
        self.clear_messages()
        self.Outputs.model.send(None)
        learner, data = self.learner, self.data
        if self.study is not None:
            learner = learner.on_panel(self.study.findings)
            data = self.study.data if data is None else data
            self.Information.majority(shown=not self.study.findings.selected)
            other = learner.svm.kernel != self.kernel
            self.Information.other_kernel(KERNELS[learner.svm.kernel], shown=other)
        if data is not None:
            self.run_task(lambda _task: learner(data))

    def on_done(self, result: Model) -> None:
        self.Outputs.model.send(result)

    def send_report(self) -> None:
        self.report_items(self.form.described())
