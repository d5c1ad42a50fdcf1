"""What a feature must add to the score to be worth its place."""

import numpy as np

from orangecontrib.kiedra.screen.evidence import Evidence
from orangecontrib.kiedra.wrapper.learners import Weights
from orangecontrib.kiedra.wrapper.machine import Indices

FIRM_P = 0.005


def standard_error(rows: int) -> float:
    """The most that a score on so many rows varies by luck."""
    return 0.5 / np.sqrt(rows)


def usual_price(rows: int) -> float:
    """Noisier scores ask for more."""
    return 0.001 + 0.02 / np.sqrt(rows)


def default_size_penalty(rows: int, features: int) -> float:
    """The size penalty that charges each of `features` the usual price."""
    total = usual_price(rows) * features
    return total / (1 + total)


def rebates(evidence: Evidence, features: Indices, rows: int) -> Weights:
    """What comes off each price. A feature that firmly adds to the rest stays unless it harms."""
    firm = np.isin(features, evidence.core) & (evidence.log_p[features] < np.log(FIRM_P))
    return firm * (usual_price(rows) + standard_error(rows) / 2)
