"""A term that passed its test."""

from dataclasses import dataclass

from orangecontrib.kiedra.screen.subjects import Term


@dataclass(frozen=True)
class Found:
    """Columns that tell, with their adjusted p-value and, for a set, its bits per row.

    `top_order` is the unadjusted p-value that a set tells more than all its smaller sets do.
    """

    features: Term
    p_value: float
    strength: float = 0.0
    top_order: float | None = None
