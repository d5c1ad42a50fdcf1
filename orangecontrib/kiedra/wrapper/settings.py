"""The settings of a weighted-kernel SVM."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

KERNELS = ("rbf", "poly", "linear", "sigmoid")
METRICS = ("balanced_accuracy", "accuracy", "f1_macro", "matthews_corrcoef", "roc_auc")
R2, CONCORDANCE = "r2", "concordance"  # the metrics of a measurement and of survival
SCALINGS = ("standard", "minmax", None)


@dataclass(frozen=True)
class SVM:
    """A support vector machine whose kernel takes one weight ``w`` per feature.

    ``rbf`` is ``exp(-gamma * sum(w * (x - z) ** 2))``. The others are built on the product
    ``p = sum(w * x * z)``: ``linear`` is ``p``, ``poly`` is ``(gamma * p + coef0) ** degree``
    and ``sigmoid`` is ``tanh(gamma * p + coef0)``.

    Attributes
    ----------
    C : float or None
        None lets a study choose it from the data.
    gamma : float, "scale", "auto" or None
        The paper's sigma. The two words mean what they do in scikit-learn. None stands for
        ``sharpness / sum(w)``, which gives small and large subsets a fair comparison.
    sharpness : float or None
        None lets a study choose it from the data.
    parts : tuple of tuples of feature names
        For ``rbf`` with no `gamma`: the kernel is then a sum, with one term for each part and one,
        at sharpness 1, for all other features. A study may set it for separate interactions.
    class_weight : "balanced", mapping or None
        As in scikit-learn.
    tolerance : float
        The solver stops when no optimality condition is violated by more; scikit-learn's ``tol``.
    epsilon : float or None
        For a measurement, the error that costs nothing, in its units, as in scikit-learn's ``SVR``.
        With None, the measurement is standardised, and a cost function takes 0.1.
    least_squares : bool
        Whether a measurement's errors count by their squares. A study sets it, unless `epsilon` is
        given. For survival, the machine is always a kernel Cox model with a ridge of ``1 / C``.
    """

    kernel: str = "rbf"
    C: float | None = None
    gamma: float | str | None = None
    sharpness: float | None = None
    parts: tuple[tuple[str, ...], ...] = ()
    degree: int = 3
    coef0: float = 1.0
    class_weight: str | Mapping[Any, float] | None = "balanced"
    tolerance: float = 0.01
    epsilon: float | None = None
    least_squares: bool = False

    def __post_init__(self) -> None:
        if self.kernel not in KERNELS:
            raise ValueError(f"Unknown kernel {self.kernel!r}; choose one of {', '.join(KERNELS)}.")
        if self.parts and (self.kernel != "rbf" or self.gamma is not None):
            raise ValueError(
                "An SVM with parts needs the rbf kernel; leave kernel and gamma unset."
            )
        if not 0 <= (self.epsilon or 0) < float("inf"):
            raise ValueError(f"The SVM's epsilon is {self.epsilon!r}; use a number from 0 up.")
        for name in ("C", "gamma", "sharpness", "degree", "tolerance"):
            value = getattr(self, name)
            if value is None or (name == "gamma" and value in ("scale", "auto")):
                continue
            if isinstance(value, str) or not 0 < value < float("inf"):
                raise ValueError(f"The SVM's {name} is {value!r}; use a number above 0.")

    def __str__(self) -> str:
        words = [f"{self.kernel} kernel", f"C = {self.C:g}" if self.C else "C from the data"]
        if self.kernel != "linear":
            if self.gamma:
                words.append(f"gamma = {self.gamma}")
            elif self.sharpness or self.kernel != "rbf":
                words.append(f"gamma = {self.sharpness or 1:g} / total weight")
            else:
                words.append("width from the data")
        if self.kernel == "poly":
            words.append(f"degree {self.degree}")
        if self.epsilon is not None or self.least_squares:
            words.append("least squares" if self.least_squares else f"epsilon = {self.epsilon:g}")
        if self.class_weight:
            words.append("class weights")
        return f"SVM ({', '.join(words)})"


PAPER_SVM = SVM(C=100, gamma=10, class_weight=None, tolerance=0.001)
