"""A table's columns as one matrix of features, with what was noticed on the way."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .columns import Block, blocks, slices
from .formats import LABELS, PLAIN, UNCLEAR, Format, formats_of, second_name
from .identifiers import countable, identifier_reason
from .patients import COMPARED, Candidate, candidate_of, may_be_patients
from .wild import suspects, tamed
from .wording import Remarks, listed

Indices = NDArray[np.intp]


@dataclass
class Features:
    """The table's columns, followed by the second numbers of those that hold two."""

    values: NDArray[np.float32]
    names: list[str]
    categories: list[tuple[str, ...] | None]
    formats: dict[int, Format]
    identifiers: dict[int, str] = field(default_factory=dict)
    candidates: list[Candidate] = field(default_factory=list)
    remarks: Remarks = field(default_factory=Remarks)

    def sample(self, columns: Indices) -> dict[int, NDArray[np.float64]]:
        """Enough of `columns` to compare rows by."""
        chosen = columns[:: -(-len(columns) // COMPARED) or 1].tolist()
        return {at: self.values[:, at].astype(np.float64) for at in chosen if self.candidates}

    def set_aside(self, reasons: Mapping[int, str]) -> None:
        """Leave these columns out as identifiers are, and never group by them."""
        self.identifiers.update(reasons)
        self.candidates = [each for each in self.candidates if each.column not in reasons]

    def tame(self, columns: Indices) -> None:
        """Empty the codes and cap the wild values of those `columns` that are numbers."""
        numeric = columns[[self.categories[at] is None for at in columns.tolist()]]
        for at in suspects(self.values, numeric):
            before = self.formats.get(at, PLAIN)
            if (
                format := tamed(self.values[:, at], before, self.names[at], self.remarks)
            ) != before:
                self.formats[at] = format


def read_features(
    frame: pd.DataFrame,
    names: Sequence[str],
    rows: Indices,
    labels: Indices | None,
    trusted: Collection[int] = (),
) -> Features:
    """Read `rows`. Given all rows' `labels`, look for identifiers in all but `trusted` columns."""
    known = formats_of(frame)
    found = Features(
        np.empty((len(rows), len(names)), dtype=np.float32, order="F"),
        list(names),
        [None] * len(names),
        {at: known[name] for at, name in enumerate(names) if name in known},
    )
    seconds = {}
    for block in blocks(frame, tuple(names), found.remarks):
        at = block.columns.start
        with np.errstate(over="ignore", invalid="ignore"):
            found.values[:, block.columns] = block.values[rows if len(rows) < len(frame) else ...]
            if labels is not None:
                _look_for_identifiers(found, block, rows, labels, trusted)
        if block.read is None:
            continue
        found.categories[at], format = block.categories, block.read.format
        if format.kind == UNCLEAR:
            raise ValueError(f"The column {listed([names[at]])} {format.problem}, or ignore it.")
        if format != Format(LABELS):
            found.formats[at] = format
        if block.read.second is not None and second_name(names[at]) not in names:
            seconds[at] = block.read.second[rows]
    for at in seconds:
        found.formats[len(found.names)] = replace(found.formats[at], source=names[at])
        found.names.append(second_name(names[at]))
        found.categories.append(None)
    if seconds:
        found.values = np.vstack([found.values.T, *seconds.values()], dtype=np.float32).T
    refuse_infinite(found.values, found.names)
    return found


def _look_for_identifiers(
    found: Features, block: Block, rows: Indices, labels: Indices, trusted: Collection[int]
) -> None:
    nominal, columns = block.categories is not None, countable(block)
    if not len(columns):
        return
    values = np.asfortranarray(block.values[:, columns], dtype=np.float64)
    shared = may_be_patients(values[rows], labels[rows])
    for at, cells, may_group in zip(
        (block.columns.start + columns).tolist(), values.T, shared, strict=True
    ):
        if at in trusted:
            continue
        if reason := identifier_reason(cells, found.names[at], nominal, labels):
            found.identifiers[at] = reason
        if candidate := candidate_of(at, cells[rows], nominal, reason, labels[rows], may_group):
            found.candidates.append(candidate)


def refuse_infinite(values: NDArray[np.float32], names: Sequence[str]) -> None:
    for piece in slices(*values.shape):
        if (infinite := np.isinf(values[:, piece]).any(axis=0)).any():
            culprits = listed(names[piece.start + at] for at in np.flatnonzero(infinite))
            raise ValueError(
                f"There are infinite or huge values in {culprits}; correct or empty those cells."
            )
