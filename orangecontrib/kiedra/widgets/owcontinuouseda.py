"""The Continuous EDA widget."""

from Orange.widgets.settings import Setting

from orangecontrib.kiedra.search import TILDA, Optimizer, PBILc, UMDAc
from orangecontrib.kiedra.widgets.optimizer import OptimizerWidget
from orangecontrib.kiedra.widgets.support import icon_path

MODELS = {model.__name__: model for model in (UMDAc, PBILc, TILDA)}


class OWContinuousEDA(OptimizerWidget):
    name = "Continuous EDA"
    description = "Search over real weights, so that relevance is graded."
    icon = icon_path("ContinuousEDA")
    priority = 45
    keywords = "umdac, pbilc, tilda, gaussian, continuous, weights, optimizer, eda"

    model = Setting("UMDAc")
    learning_rate = Setting(None)

    @property
    def algorithm(self) -> type[Optimizer]:  # type: ignore[override]
        return MODELS[self.model]

    def add_controls(self) -> None:
        self.form.choice("model", "Model", {name: name for name in MODELS})
        automatic = ("Default", PBILc.learning_rate)
        self.form.number(
            "learning_rate", "Learning rate", 0.01, 1, decimals=2, step=0.01, automatic=automatic
        )
        self._enable_learning_rate()

    def commit(self) -> None:
        self._enable_learning_rate()
        super().commit()

    def _enable_learning_rate(self) -> None:
        self.form.enable("learning_rate", hasattr(self.algorithm, "learning_rate"))
