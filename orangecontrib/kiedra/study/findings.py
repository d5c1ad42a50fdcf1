"""What a study found, as plain immutable records that go to JSON and back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import msgspec

from orangecontrib.kiedra.data.description import Description, usual_case
from orangecontrib.kiedra.data.variants import Variant
from orangecontrib.kiedra.study.estimates import Cell, Effect, Marker, Performance

FORMAT = 1
Kind = Literal["synergy", "masking", "redundancy"]


def _plain(value: Any) -> Any:
    return value.item()  # a setting that the user gave as a numpy scalar


def as_json(value: Any) -> Any:
    """Records, tuples and numpy's numbers as JSON's dictionaries, lists and numbers."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=_plain))


@dataclass(frozen=True)
class Feature:
    """One input feature.

    `relevance` is its mean weight over the runs, and `stability` the share of runs whose own
    panel holds it. `p_value` is adjusted for the search; None where nothing was tested. A
    `confirmed` feature is a member of a signal. A SNP has its `variant` if its file gave one. A
    member of the panel has an `effect`; of several categories', the clearest.
    """

    name: str
    relevance: float
    p_value: float | None = None
    stability: float = 0.0
    role: Literal["candidate", "kept", "left out"] = "candidate"
    confirmed: bool = False
    variant: Variant | None = None
    effect: Effect | None = None


@dataclass(frozen=True)
class Signal:
    """A feature, or an interacting set, that adds significantly to the signals found before it.

    `p_value` is adjusted for the whole search. `stand_ins` has, for each member, the features that
    could take its place.
    """

    features: tuple[str, ...]
    p_value: float
    stand_ins: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Mask:
    """The effect of `feature` vanishes where `by` has the value `level`."""

    feature: str
    by: str
    level: str


@dataclass(frozen=True)
class Interaction:
    """A dependency tested on the data.

    For synergy, `strength` is the information on the outcome, in bits, that the set holds beyond
    its members and the smaller sets that are reported. `p_value` says that they act together, and
    `top_order`, which is unadjusted, that all smaller sets together fall short of the whole.

    For masking, `strength` is the share of an effect that vanishes, and `masks` says where. For
    redundancy, it is the share of one feature's information that the other holds too.

    `levels` lists each feature's value labels in order, and `cells` the combinations that occur.
    """

    features: tuple[str, ...]
    kind: Kind
    strength: float
    p_value: float
    levels: tuple[tuple[str, ...], ...] = ()
    cells: tuple[Cell, ...] = ()
    top_order: float | None = None
    masks: tuple[Mask, ...] = ()
    effect: Effect | None = None


@dataclass(frozen=True)
class CoSelection:
    """The share of runs whose model linked two features (the paper's Fig. 7c and 7d)."""

    features: tuple[str, str]
    frequency: float
    in_tree: bool


@dataclass(frozen=True)
class HeldOut:
    """A score on rows that no step of the search saw, with its 95% interval.

    `baselines` has the scores of simpler models on the same rows, such as ``ancestry`` alone.
    `performance` compares them, and has the further measures and the curves.
    """

    metric: str
    score: float
    low: float
    high: float
    all_features: float
    chance: float
    rows: int
    baselines: dict[str, float] = field(default_factory=dict)
    performance: Performance = field(default_factory=Performance)


@dataclass(frozen=True)
class Relatedness:
    """The number of `snps` that gave the kinship, and the genomic inflation factor, lambda."""

    snps: int
    inflation_before: float
    inflation_after: float


@dataclass(frozen=True)
class Track:
    """Some SNPs of one chromosome in order, with the `heights`, -log10 p, of their own effects.

    `offset` takes their positions to an axis with all chromosomes end to end. Unless they are
    `placed` by a map, a position is a feature's number in the input.
    """

    chromosome: str
    offset: int
    placed: bool
    names: tuple[str, ...]
    positions: tuple[int, ...]
    heights: tuple[float, ...]


@dataclass(frozen=True)
class Locus:
    """The SNPs around a signal's member or another peak, with their `r2` to that `lead`."""

    lead: str
    track: Track
    r2: tuple[float, ...]


@dataclass(frozen=True)
class Landscape:
    """What the plots show of so many `snps`, whose unadjusted p-values are given as -log10 p.

    `tracks` leave out the SNPs that others would hide. `threshold` is Bonferroni's, `inflation` is
    lambda, and `quantiles` belong to the SNPs of these `ranks`, of which the best is 1.
    """

    snps: int
    threshold: float
    inflation: float
    tracks: tuple[Track, ...]
    ranks: tuple[int, ...]
    quantiles: tuple[float, ...]
    loci: tuple[Locus, ...]


@dataclass(frozen=True)
class Run:
    """One repetition.

    `weights` holds the best candidate's non-zero weights. `search_score` is its cross-validated
    score on the run's own rows, which is inflated, and `fitness` is what the search maximized.
    `history` is the best fitness per generation; it is empty if no feature had the evidence for a
    search. A run that is not `counted` fell below the protocol's accuracy filter and has no part in
    the relevance.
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
    """The score of the ranking's first `size` features, of which `feature` is the last."""

    feature: str
    size: int
    score: float


@dataclass(frozen=True)
class Findings:
    """The result of a study.

    `selected` is the panel, kept covariates included, in input order. `held_out` scores the
    whole procedure, and `test` the final panel on separate test data. `coverage` gives, per
    order, the chance that the scan looked at any given set of features, and `power` the share of
    the outcome's variance at which it finds a pure interaction 4 times in 5. `model` holds the
    fields of the panel's `SVM`, and is empty for another learner. `description` explains the fields
    on the outcome. `ranking` is the order in which panels grow, and `calibration` holds the numbers
    that turn the learner's output into chances, values or risks. `kinship` is None unless
    relatedness and ancestry were adjusted for, and `landscape` unless SNPs were tested. A very wide
    study leaves the `unlisted` features, which have nothing to show, out of `features`. Where
    sets were sought among only so many `searched` features, the `power` is for those. `markers`
    describes the panel, and `unused_rows` counts the input's rows that the notes leave out.
    `groups` counts the independent units, if rows are related.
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
    outcome: str = "classes"
    signals: tuple[Signal, ...] = ()
    ranking: tuple[str, ...] = ()
    calibration: tuple[float, ...] = ()
    quartiles: tuple[float, ...] = ()
    time: str | None = None
    power: dict[int, float] = field(default_factory=dict)
    kinship: Relatedness | None = None
    landscape: Landscape | None = None
    unlisted: int = 0
    searched: int | None = None
    case: str | None = None
    markers: tuple[Marker, ...] = ()
    unused_rows: int = 0
    groups: int | None = None

    @property
    def feature_count(self) -> int:
        """The number of input features, listed or not."""
        return len(self.features) + self.unlisted

    @property
    def description(self) -> Description:
        """What was studied."""
        case = self.case or usual_case(self.classes)
        return Description(self.outcome, self.classes, self.counts, self.quartiles, self.time, case)

    @cached_property
    def kept(self) -> tuple[str, ...]:
        """The covariates that were in every model."""
        return tuple(feature.name for feature in self.features if feature.role == "kept")

    @property
    def discovered(self) -> tuple[str, ...]:
        """The panel without the kept covariates; empty when nothing was found."""
        kept = self.kept
        return tuple(name for name in self.selected if name not in kept)

    @property
    def confirmed(self) -> tuple[str, ...]:
        """The discovered features that are in a signal; the others are there to predict."""
        return tuple(feature.name for feature in self.features if feature.confirmed)

    @property
    def tells_signals(self) -> bool:
        """Whether the study sought signals, which the paper's protocol and version 0.1 do not."""
        return self.p_value is not None and self.versions.get("orange3-kiedra") != "0.1.0"

    @property
    def stand_ins(self) -> dict[str, tuple[str, ...]]:
        """For each member of a signal, the features that could take its place in all of them."""
        common: dict[str, tuple[str, ...]] = {}
        for member, others in (pair for each in self.signals for pair in each.stand_ins.items()):
            common[member] = tuple(name for name in common.get(member, others) if name in others)
        return common

    @property
    def finished(self) -> bool:
        """Whether every planned run was done."""
        return len(self.runs) >= self.settings.get("runs", 0)

    def to_dict(self) -> dict[str, Any]:
        """The findings as JSON values."""
        return {"format": FORMAT, **as_json(self)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Findings:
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
