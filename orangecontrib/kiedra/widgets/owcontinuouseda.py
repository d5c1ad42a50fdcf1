"""The Continuous EDA widget."""

from Orange.widgets.settings import Setting

from orangecontrib.kiedra.search import TILDA, Optimizer, PBILc, UMDAc
from orangecontrib.kiedra.widgets.optimizer import OptimizerWidget
from orangecontrib.kiedra.widgets.support import icon_path

MODELS = (UMDAc, PBILc, TILDA)


class OWContinuousEDA(OptimizerWidget):
    name = "Continuous EDA"
    description = "Search over real weights, so that relevance is graded."
    icon = icon_path("ContinuousEDA")
    priority = 45
    keywords = "umdac, pbilc, tilda, gaussian, continuous, weights, optimizer, eda"

    model_index = Setting(MODELS.index(PBILc))
    learning_rate = Setting(PBILc.learning_rate)

    @property
    def algorithm(self) -> type[Optimizer]:  # type: ignore[override]
        return MODELS[self.model_index]

    def add_controls(self) -> None:
        names = tuple(model.__name__ for model in MODELS)
        self.add_choice("Model:", "model_index", names, self._change_model)
        self.add_learning_rate()
        self._enable_learning_rate()

    def _change_model(self) -> None:
        self.learning_rate = getattr(self.algorithm, "learning_rate", self.learning_rate)
        self._enable_learning_rate()
        self.commit()

    def _enable_learning_rate(self) -> None:
        self.controls.learning_rate.setEnabled(hasattr(self.algorithm, "learning_rate"))
