"""The cells of the table of features, with arrays by which any number of rows sort at once."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.study.findings import Feature
from orangecontrib.kiedra.study.quoting import describe_per, quote_effect
from orangecontrib.kiedra.study.summary import format_p
from orangecontrib.kiedra.views.marks import printable

COLUMNS = "Name", "Status", "Effect", "Relevance", "Stability", "p-value", "ReliefF"
NAME, STATUS, EFFECT, RELEVANCE, STABILITY, P_VALUE, RELIEF = range(len(COLUMNS))
_STATUSES = "covariate", "confirmed", "selected", "", "left out"


@dataclass(frozen=True, eq=False)
class FeatureRows:
    """`keys` has a line for each column, with NaN for a blank. Make these off the GUI thread."""

    features: NDArray[np.object_]
    places: Mapping[str, int]
    keys: NDArray[np.float64]

    @classmethod
    def of(cls, features: Collection[Feature] = (), panel: Iterable[str] = ()) -> FeatureRows:
        """Rows that tie stay in the order of `features`."""
        names, selected = np.array([each.name.casefold()[:60] for each in features]), set(panel)
        keys = np.full((len(COLUMNS), len(features)), np.nan)
        keys[NAME, np.argsort(names, kind="stable")] = np.arange(len(features))
        keys[STATUS] = [_STATUSES.index(_status(each, selected)) for each in features]
        keys[EFFECT] = [each.effect.estimate if each.effect else np.nan for each in features]
        keys[RELEVANCE] = [each.relevance for each in features]
        keys[STABILITY] = [each.stability for each in features]
        keys[P_VALUE] = [np.nan if each.p_value is None else each.p_value for each in features]
        places = {each.name: at for at, each in enumerate(features)}
        return cls(np.fromiter(features, object), places, keys)

    def with_relief(self, relief: Mapping[str, float]) -> FeatureRows:
        keys = self.keys.copy()
        keys[RELIEF] = [relief.get(each.name, np.nan) for each in self.features]
        return replace(self, keys=keys)

    @property
    def has_relief(self) -> bool:
        return not np.isnan(self.keys[RELIEF]).all()

    def order(self, column: int, descending: bool) -> NDArray[np.intp]:
        """Kept covariates come first and blanks last, in both directions."""
        keys = -self.keys[column] if descending else self.keys[column]
        return np.lexsort((keys, self.keys[STATUS] != _STATUSES.index("covariate")))

    def among(self, names: Iterable[str]) -> NDArray[np.bool_]:
        """For each row, whether it has one of these names."""
        named = np.zeros(len(self.features), bool)
        named[[at for at in map(self.places.get, names) if at is not None]] = True
        return named

    def text(self, at: int, column: int) -> str:
        feature, key = self.features[at], self.keys[column, at]
        if column == NAME:
            return printable(feature.name)
        if column == STATUS:
            return _STATUSES[int(key)]
        if np.isnan(key) or (feature.role == "kept" and column != EFFECT):
            return ""
        if column == EFFECT:
            return printable(f"{quote_effect(feature.effect)}, {describe_per(feature.effect)}")
        if column == P_VALUE:
            return format_p(feature.p_value)
        return format(key, {RELEVANCE: ".2f", STABILITY: ".0%"}.get(column, "z.3f"))


def _status(feature: Feature, panel: Collection[str]) -> str:
    if feature.role != "candidate":
        return "covariate" if feature.role == "kept" else feature.role
    return "confirmed" if feature.confirmed else "selected" * (feature.name in panel)
