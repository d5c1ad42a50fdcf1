"""Optimizers that evolve a probability model, and the loop that runs them."""

from .bmda import BMDA
from .continuous import TILDA, PBILc, UMDAc
from .ebna import EBNA
from .marginals import PBIL, UMDA, cGA
from .optimizer import Optimizer, Snapshot, evolve
from .problem import Problem, Trial
from .start import Start

__all__ = [
    "BMDA",
    "EBNA",
    "PBIL",
    "TILDA",
    "UMDA",
    "Optimizer",
    "PBILc",
    "Problem",
    "Snapshot",
    "Start",
    "Trial",
    "UMDAc",
    "cGA",
    "evolve",
]
