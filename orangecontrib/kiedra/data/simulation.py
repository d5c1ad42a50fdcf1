"""Studies with known truth, and noise features for any table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count as counting
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .columns import derived, slices
from .description import CLASSES, MEASUREMENT, SURVIVAL, check_kind
from .limits import check_size
from .wording import counted

MAX_ORDER = 5
COMMON_ALLELES = (0.2, 0.5)
NOISE_KINDS = ("genotype", "uniform", "shuffled")


@dataclass(frozen=True)
class Effect:
    """`order` SNPs that move the outcome by `strength`.

    Its unit is the log odds of being a case, the standard deviation of a measurement's noise, or
    the log hazard.

    One SNP adds `strength` per standard deviation of its allele count. Several SNPs act only
    together: they add or subtract `strength`, and no proper subset of them tells which.
    """

    order: int = 3
    strength: float = 2.5

    def __post_init__(self) -> None:
        if self.order not in range(1, MAX_ORDER + 1) or not 0 <= self.strength < np.inf:
            raise ValueError(
                f"An effect needs an order from 1 to {MAX_ORDER} and a strength of 0 or more."
            )


@dataclass(frozen=True, eq=False)
class Simulation:
    """Allele counts and the outcome, with the SNPs of each effect.

    The outcome is the column ``class`` (1 is a case), or ``value``, or ``time`` and ``event``.
    """

    frame: pd.DataFrame
    truth: tuple[tuple[str, ...], ...]


def simulate(
    effects: Sequence[Effect] = (Effect(),),
    rows: int = 1000,
    features: int = 20,
    *,
    outcome: str = CLASSES,
    frequencies: tuple[float, float] = COMMON_ALLELES,
    case_share: float = 0.5,
    reveal: bool = False,
    random_state: int | None = 0,
) -> Simulation:
    """Simulate independent SNPs in Hardy-Weinberg equilibrium, and an outcome that some set.

    Parameters
    ----------
    effects : sequence of Effect
        Each has its own SNPs, at random columns; their strengths add.
    outcome : {"classes", "measurement", "survival"}
    frequencies : (low, high)
        Each SNP's minor allele frequency is uniform in this range; the ends may be equal.
    case_share : float
        The share of rows that are cases, or whose event is seen.
    reveal : bool
        Name the SNPs of the first effect ``E1_1``, ``E1_2``, ... instead of ``SNP<column>``.
    """
    check_size(rows, features)
    check_kind(outcome)
    needed = sum(effect.order for effect in effects)
    if features < max(needed, 1):
        raise ValueError(f"The effects need {counted(max(needed, 1), 'SNP')}; simulate more SNPs.")
    if not 0 < frequencies[0] <= frequencies[1] <= 0.5:
        raise ValueError("Give minor allele frequencies from low to high, above 0 and up to 0.5.")
    cases = round(rows * case_share)
    if not 0 < cases < rows:
        raise ValueError("The study would lack cases or controls; change its rows or case share.")

    rng = np.random.default_rng(random_state)
    frequency = rng.uniform(*frequencies, size=features)
    genotypes = _genotypes(rows, frequency, rng)
    names = [f"SNP{at + 1}" for at in range(features)]
    noise, observed = _OUTCOMES[outcome]
    liability = noise(rng, size=rows)
    free = rng.permutation(features).tolist()
    truth = []
    for number, effect in enumerate(effects, 1):
        snps = _choose(free, frequency, effect.order)
        free = [snp for snp in free if snp not in snps]
        liability += effect.strength * _push(genotypes[:, snps], frequency[snps], rng)
        if reveal:
            for member, snp in enumerate(snps, 1):
                names[snp] = f"E{number}_{member}"
        truth.append(tuple(names[snp] for snp in snps))
    frame = pd.DataFrame(genotypes, columns=names, copy=False)
    for name, cells in observed(liability, cases, rng).items():
        frame[name] = cells
    return Simulation(frame, tuple(truth))


def _highest(values: NDArray[np.float64], count: int) -> NDArray[np.int8]:
    return (values.argsort().argsort() >= len(values) - count).astype(np.int8)


def _followed(
    liability: NDArray[np.float64], events: int, rng: np.random.Generator
) -> dict[str, NDArray]:
    """Exponential times in days, and uniform follow-up just long enough for the `events`."""
    times, followed = 1000 * np.exp(-liability), rng.uniform(size=len(liability))
    followed *= np.sort(times / followed)[events - 1 : events + 1].mean()
    return {
        "time": np.ceil(np.minimum(times, followed)),
        "event": (times < followed).astype(np.int8),
    }


# The noise of a liability, and what is seen of it. Gumbel's noise makes hazards proportional.
_OUTCOMES: dict[str, tuple[Callable[..., Any], Callable[..., dict[str, NDArray]]]] = {
    CLASSES: (np.random.Generator.logistic, lambda x, cases, _: {"class": _highest(x, cases)}),
    MEASUREMENT: (np.random.Generator.normal, lambda x, *_: {"value": x.round(4)}),
    SURVIVAL: (np.random.Generator.gumbel, _followed),
}


def _genotypes(
    rows: int, frequency: NDArray[np.float64], rng: np.random.Generator
) -> NDArray[np.int8]:
    genotypes = np.empty((len(frequency), rows), dtype=np.int8)
    for piece in slices(rows, len(frequency)):
        alleles = rng.random((2, *genotypes[piece].shape), np.float32) < frequency[piece, None]
        genotypes[piece] = alleles.sum(axis=0, dtype=np.int8)
    return genotypes.T


def _shares(frequency: float) -> NDArray[np.float64]:
    return np.array([(1 - frequency) ** 2, 2 * frequency * (1 - frequency), frequency**2])


def _contrast(frequency: float) -> NDArray[np.float64]:
    """A score in [-1, 1] for each genotype, with mean 0 and as near to ±1 as that allows."""
    common, mixed, rare = _shares(frequency)
    if common > 0.5:
        return np.array([(mixed + rare) / common, -1, -1])
    return np.array([1, -1, (mixed - common) / rare])


def _choose(free: list[int], frequency: NDArray[np.float64], order: int) -> list[int]:
    """Of a few SNPs, take those that split the rows most evenly: the others dilute an effect."""

    def variance(snp: int) -> float:
        return float(_shares(frequency[snp]) @ _contrast(frequency[snp]) ** 2)

    return sorted(sorted(free[: 3 * order], key=variance)[-order:]) if order > 1 else free[:1]


def _push(
    genotypes: NDArray[np.int8], frequency: NDArray[np.float64], rng: np.random.Generator
) -> NDArray[np.float64]:
    """Each row's share of one effect, with mean 0 and variance 1."""
    if len(frequency) == 1:
        return (genotypes[:, 0] - 2 * frequency) / np.sqrt(2 * frequency * (1 - frequency))
    # Given any proper subset, the product has mean 0, so the sign drawn from it is a fair coin.
    # The effect is therefore pure whatever the link, the case share and the other effects.
    scores = [_contrast(each)[snp] for each, snp in zip(frequency, genotypes.T, strict=True)]
    return np.where(rng.uniform(-1, 1, len(genotypes)) < np.prod(scores, axis=0), 1.0, -1.0)


def add_noise(
    frame: pd.DataFrame,
    count: int,
    kind: str = "genotype",
    random_state: int | None = 0,
    originals: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Append `count` columns ``noise1``, ``noise2``, ... that say nothing about any other.

    `kind` is ``"genotype"`` (Binomial(2, f), f in [0.2, 0.5]), ``"uniform"`` (U(0, 10), as in the
    paper) or ``"shuffled"`` (columns of `originals`, or else of the frame, each in a new order).
    """
    if kind not in NOISE_KINDS:
        raise ValueError(f"There is no noise of kind '{kind}'; use {', '.join(NOISE_KINDS)}.")
    check_size(len(frame), frame.shape[1] + count)
    # A stream of its own, or the seed that simulated the frame would repeat the frame's SNPs.
    rng = np.random.default_rng(random_state).spawn(1)[0]
    if kind == "genotype":
        noise = pd.DataFrame(_genotypes(len(frame), rng.uniform(*COMMON_ALLELES, count), rng))
    elif kind == "uniform":
        noise = pd.DataFrame(10 * rng.random((len(frame), count), np.float32))
    else:
        originals = frame if originals is None else originals
        if not originals.shape[1]:
            raise ValueError("There are no features to shuffle; choose another kind of noise.")
        sources = (originals.iloc[:, at % originals.shape[1]].values for at in range(count))
        shuffled = {at: cells[rng.permutation(len(frame))] for at, cells in enumerate(sources)}
        noise = pd.DataFrame(shuffled, index=range(len(frame)))
    names = (f"noise{number}" for number in counting(1))
    noise.columns = list(islice((name for name in names if name not in frame.columns), count))
    noise.index = frame.index
    notes = [f"Added {counted(count, f'{kind} noise feature')}."] if count else []
    return derived(pd.concat([frame, noise], axis=1), frame, *notes)
