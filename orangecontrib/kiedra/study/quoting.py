"""Estimates as they stand in a sentence or a table."""

from math import floor, log10

from orangecontrib.kiedra.data.wording import rounded
from orangecontrib.kiedra.study.estimates import Effect, Estimate

MODEL_NAMES = {
    "covariates": "the covariates alone",
    "lasso": "a lasso",
    "ancestry": "ancestry alone",
}


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves AUC as it is."""
    return text[:1].upper() + text[1:]


def model_title(name: str) -> str:
    """For a legend or a table."""
    return capitalised(MODEL_NAMES.get(name, name).removeprefix("the ").removeprefix("a "))


def quote(estimate: Estimate, interval: str = "") -> str:
    """Such as ``0.81 (0.76 to 0.86)``, with the words `interval` before the limits."""
    numbers = [estimate.estimate, estimate.low, estimate.high]
    if 0.005 < max(map(abs, numbers)) < 10 or not any(numbers):
        middle, low, high = (f"{each:z.2f}" for each in numbers)
    else:
        middle, low, high = _to_precision(numbers)
    return f"{middle} ({interval}{low} to {high})"


def quote_effect(effect: Effect, corrected: bool = False) -> str:
    """Empty for a correction that it does not have."""
    if (shown := effect.corrected if corrected else effect) is None:
        return ""
    numbers = [shown.estimate, shown.low, shown.high]
    middle, low, high = map(_ratio, numbers) if effect.none else _to_precision(numbers)
    return f"{middle} ({low} to {high})"


def describe_per(effect: Effect) -> str:
    """Such as ``per SD (12.3)``, or ``male vs female``."""
    if " vs " in effect.per:
        return effect.per
    return f"per {effect.per}" + (f" ({rounded([effect.unit])[0][0]})" if effect.unit else "")


def _to_precision(numbers: list[float]) -> list[str]:
    """An estimate and its limits, with the decimals that give two digits of their distance."""
    if not 1e-5 < (width := numbers[2] - numbers[1]) < 1e9:
        return [f"{each:.3g}" for each in numbers]
    return [f"{each:z.{max(1 - floor(log10(width / 2)), 0)}f}" for each in numbers]


def _ratio(ratio: float) -> str:
    """A ratio's limits can lie decades apart, so each has digits of its own."""
    if 0.1 <= ratio < 1000:
        return f"{ratio:.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}"
    return f"{ratio:.2g}" if not 1 < ratio < 1e6 else f"{float(f'{ratio:.2g}'):,.0f}"
