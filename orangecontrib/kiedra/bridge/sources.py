"""The work behind Study Data: where a table comes from, and the Tables that are made of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from Orange.data import Domain, Table
from Orange.data.table import get_sample_datasets_dir

from orangecontrib.kiedra.bridge.domains import with_transformations
from orangecontrib.kiedra.bridge.tables import to_table, whole_frame
from orangecontrib.kiedra.data.columns import noted
from orangecontrib.kiedra.data.design import GROUP, IGNORED, KEPT, TARGET, TIME, Designed
from orangecontrib.kiedra.data.limits import SNP_COLUMNS
from orangecontrib.kiedra.data.reading import read_cells
from orangecontrib.kiedra.data.simulation import Effect, simulate
from orangecontrib.kiedra.data.wording import listed

SAMPLES = Path(get_sample_datasets_dir()).resolve()


class Source(NamedTuple):
    """A table with its text as typed, and remarks on the columns whose truth is known."""

    name: str
    frame: pd.DataFrame
    truth: Mapping[str, str] = {}
    domain: Domain | None = None  # if it came over a wire


def from_file(path: Path, pheno: Path | None = None, covar: Path | None = None) -> Source:
    return Source(path.name.partition(".")[0], read_cells(path, pheno, covar, None, SNP_COLUMNS))


def from_table(table: Table) -> Source:
    return Source(table.name, whole_frame(table), domain=table.domain)


def from_simulator(orders: str, strength: float, **options: Any) -> Source:
    """`orders` lists the number of SNPs in each effect, as in ``"3, 1"``."""
    words = orders.replace(",", " ").split()
    if not all(word.isdecimal() for word in words):
        raise ValueError("The effects are not whole numbers; list their sizes, as in 3, 1.")
    simulation = simulate([Effect(int(word), strength) for word in words], **options)
    truth: dict[str, str] = {}
    for number, snps in enumerate(simulation.truth, 1):
        kind = f"{len(snps)}-way" if len(snps) > 1 else "main"
        truth |= dict.fromkeys(snps, f"true effect {number} ({kind})")
    notes = [f"Simulated with a true effect of {listed(snps)}." for snps in simulation.truth]
    frame = noted(simulation.frame, *(notes or ["Simulated with no true effect."]))
    frame.attrs["target"] = frame.columns[-1]
    return Source("simulation", frame, truth)


def study_tables(source: Source, designed: Designed) -> tuple[Table, ...]:
    """All rows, the training rows and the test rows; nothing if the design has a problem."""
    if designed.problem:
        return ()
    roles = designed.one(GROUP), designed.having(KEPT), designed.having(IGNORED), designed.one(TIME)
    table = to_table(designed.frame, designed.having(TARGET)[0], *roles, designed.outcome)
    if source.domain is not None:
        table = with_transformations(table, source.domain)
    table.name = source.name
    return table, *(table[rows] for rows in designed.split)
