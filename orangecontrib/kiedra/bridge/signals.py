"""What travels on the wires between our widgets."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

if TYPE_CHECKING:
    import pandas as pd
    from Orange.data import Table

    from orangecontrib.kiedra.search import Optimizer, Problem
    from orangecontrib.kiedra.study.findings import Findings
    from orangecontrib.kiedra.study.model import PanelModel


@dataclass(frozen=True, eq=False)
class CostFunction:
    """Something to optimize.

    A wrapper cost also carries its tables, and `settings`: the arguments that it gives `Kiedra`.
    A benchmark function has neither.
    """

    problem: Problem
    data: Table | None = None
    test_data: Table | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Search:
    """An optimizer with the cost function that it is to work on."""

    optimizer: Optimizer
    cost: CostFunction


@dataclass(frozen=True, eq=False)
class StudyResult:
    """Findings with the table that they came from, and the study's other results."""

    findings: Findings
    data: Table
    associations: pd.DataFrame | None = None
    model: PanelModel | None = None
    held_out: pd.DataFrame | None = None

    @property
    def source(self) -> tuple[str, str]:
        """The table's name and checksum."""
        digest = hashlib.sha256()
        for part in self.data.X, self.data.Y:
            digest.update(np.ascontiguousarray(part.data if sparse.issparse(part) else part))
        return self.data.name, f"SHA-256 of the table's values {digest.hexdigest()}"
