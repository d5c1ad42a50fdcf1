"""What a study found, as plain immutable records that go to JSON and back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

FORMAT = 1


def _plain(value: Any) -> Any:
    return value.item()  # a setting that the user gave as a numpy scalar


@dataclass(frozen=True)
class Feature:
    """One input feature.

    `relevance` is its mean weight over the runs, and `stability` the share of runs whose own
    panel holds it. `p_value` is adjusted for the search; None where nothing was tested.
    """

    name: str
    relevance: float
    p_value: float | None = None
    stability: float = 0.0
    role: Literal["candidate", "kept", "left out"] = "candidate"


@dataclass(frozen=True)
class Cell:
    """One combination of values, a label per feature, with its number of rows in each class."""

    values: tuple[str, ...]
    counts: tuple[int, ...]


@dataclass(frozen=True)
class Interaction:
    """A dependency tested on the data.

    For synergy, `strength` is the information on the class, in bits, that the set holds beyond
    its lower-order terms. For redundancy, it is the share of one feature's information that the
    other holds too. `levels` lists each feature's value labels in order, and `cells` the
    combinations that occur.
    """

    features: tuple[str, ...]
    kind: Literal["synergy", "redundancy"]
    strength: float
    p_value: float
    levels: tuple[tuple[str, ...], ...] = ()
    cells: tuple[Cell, ...] = ()


@dataclass(frozen=True)
class CoSelection:
    """The share of runs whose model linked two features (the paper's Fig. 7c and 7d)."""

    features: tuple[str, str]
    frequency: float
    in_tree: bool


@dataclass(frozen=True)
class HeldOut:
    """A score on rows that no step of the search saw, with its 95% interval."""

    metric: str
    score: float
    low: float
    high: float
    all_features: float
    chance: float
    rows: int


@dataclass(frozen=True)
class Run:
    """One repetition.

    `weights` holds the best candidate's non-zero weights. `search_score` is its cross-validated
    score inside the search, which is inflated, and `fitness` adds the size penalty to it.
    `history` is the best fitness per generation. A run that is not `counted` fell below the
    protocol's accuracy filter and has no part in the relevance.
    """

    weights: dict[str, float]
    search_score: float
    fitness: float
    held_out_score: float
    evaluations: int
    computed: int
    history: tuple[float, ...] = ()
    counted: bool = True


@dataclass(frozen=True)
class PanelStep:
    """The cross-validated score of the ranking down to `feature`; inflated, like a search's."""

    feature: str
    size: int
    score: float


@dataclass(frozen=True)
class Findings:
    """The result of a study.

    `selected` is the panel, kept covariates included, in input order. `held_out` scores the
    whole procedure, and `test` the final panel on separate test data. `coverage` gives, per
    order, the chance that the scan looked at any given set of features. `model` holds the
    fields of the panel's `SVM`, and is empty for another learner. `counts` has the rows of each
    class.
    """

    method: str
    target: str
    classes: tuple[str, ...]
    rows: int
    seed: int
    settings: dict[str, Any]
    selected: tuple[str, ...]
    features: tuple[Feature, ...]
    held_out: HeldOut
    p_value: float | None
    search_score: float
    interactions: tuple[Interaction, ...] = ()
    co_selection: tuple[CoSelection, ...] = ()
    test: HeldOut | None = None
    coverage: dict[int, float] = field(default_factory=dict)
    runs: tuple[Run, ...] = ()
    panel_curve: tuple[PanelStep, ...] = ()
    model: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)

    @property
    def kept(self) -> tuple[str, ...]:
        """The covariates that were in every model."""
        return tuple(feature.name for feature in self.features if feature.role == "kept")

    @property
    def discovered(self) -> tuple[str, ...]:
        """The panel without the kept covariates; empty when nothing was found."""
        kept = self.kept
        return tuple(name for name in self.selected if name not in kept)

    @property
    def finished(self) -> bool:
        """Whether every planned run was done."""
        return len(self.runs) >= self.settings.get("runs", 0)

    def to_dict(self) -> dict[str, Any]:
        """The findings as JSON values."""
        return {"format": FORMAT, **msgspec.json.decode(msgspec.json.encode(self, enc_hook=_plain))}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Findings":
        """Rebuild findings from `to_dict`'s output."""
        if not isinstance(stored, Mapping) or "format" not in stored:
            raise ValueError("These are not Kiedra findings; open a findings.json that it saved.")
        if stored["format"] != FORMAT:
            raise ValueError(
                f"These findings have format {stored['format']}; upgrade Kiedra to open them."
            )
        try:
            return msgspec.convert(stored, cls, str_keys=True)
        except msgspec.ValidationError as error:
            raise ValueError(f"These findings are damaged: {error}.") from error
