"""New rows, read and coded as a study's own were."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from .cells import MISSING, Cells, match_labels
from .columns import as_frame, holds_numbers, numbers_in, slices, unique_names
from .dataset import Dataset
from .features import refuse_infinite
from .formats import BLANK, DATES, PAIRS, PLAIN, READINGS, TICKS, UNCLEAR, Format, formats_of
from .inference import read_column
from .numerals import comma_of, is_unit, likely_comma, parse_numeral
from .on_disk import unpacked
from .shift import NewRows, Shift, off_scale, unseen
from .variants import Variant, variants_of
from .wild import is_code, tame
from .wording import listed

_OVERRULING = READINGS["numbers"], READINGS["categories"]


@dataclass(frozen=True, eq=False)
class Schema:
    """Some features of a Dataset, without its rows.

    `positions` says where each is read from among the table's `inputs` columns, and `low` and
    `high` give the range of its values. Those that are `two_valued` have no other.
    """

    names: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]
    formats: tuple[Format, ...]
    variants: tuple[Variant | None, ...]
    positions: NDArray[np.intp]
    inputs: int
    low: NDArray[np.float32]
    high: NDArray[np.float32]
    two_valued: NDArray[np.bool_]

    @classmethod
    def of(cls, data: Dataset, features: NDArray[np.intp] | None = None) -> Schema:
        features = np.arange(len(data.names)) if features is None else features
        chosen, rows = features.tolist(), np.arange(len(data.rows))
        low, high = np.empty((2, len(features)), np.float32)
        two_valued = np.empty(len(features), bool)
        for piece in slices(len(rows), len(features)):
            values = data.features.floats(rows, features[piece])
            low[piece], high[piece] = np.fmin.reduce(values, 0), np.fmax.reduce(values, 0)
            two_valued[piece] = ~((values > low[piece]) & (values < high[piece])).any(axis=0)
        return cls(
            tuple(data.names[at] for at in chosen),
            tuple(data.features.categories[at] for at in chosen),
            tuple(data.features.formats.get(at, PLAIN) for at in chosen),
            tuple(data.features.variants.get(at) for at in chosen),
            data.origins[chosen],
            int(data.origins.max()) + 1,
            low,
            high,
            two_valued,
        )

    def align(self, X: Any) -> NDArray[np.float32]:
        """The values that `read` gives."""
        return self.read(X).values

    def read(self, X: Any, unused: Collection[int] = ()) -> NewRows:
        """A DataFrame is matched by name, an array by position. Unseen categories are NaN.

        The features at `unused` need not be there, and are NaN too.
        """
        X = unpacked(X, self.names) if isinstance(X, pd.DataFrame) else X
        frame, found = self._matched(X, unused)
        values = np.full((len(frame), len(self.names)), np.nan, dtype=np.float32, order="F")
        theirs, swapped = formats_of(frame), self._swapped(variants_of(frame), unused)
        frame = frame.copy(deep=False)
        frame.attrs = {}
        plain = np.zeros(len(found), dtype=bool)
        plain[found >= 0] = holds_numbers(frame)[found[found >= 0]]
        plain &= np.array([each is None for each in self.categories], dtype=bool)
        plain &= ~np.isin(found, np.flatnonzero(frame.columns.isin(list(theirs))))
        numeric, shifts = np.flatnonzero(plain), list[Shift | None]()
        with np.errstate(over="ignore"):
            for piece in slices(len(frame), len(numeric)):
                values[:, numeric[piece]] = numbers_in(frame.iloc[:, found[numeric[piece]]])
            for at in np.flatnonzero(~plain & (found >= 0)).tolist():
                column, known = frame.iloc[:, found[at]], self.categories[at]
                values[:, at] = self._read(at, column, theirs.get(column.name))
                if known is not None:
                    shifts.append(unseen(self.names[at], column, values[:, at], known))
        values[:, swapped] = 2 - values[:, swapped]
        refuse_infinite(values, self.names)
        shifts += self._tame(values)
        overruled = {name.casefold() for name, format in theirs.items() if format in _OVERRULING}
        return NewRows(
            values,
            tuple(
                replace(s, excused=s.excused or s.name.casefold() in overruled) for s in shifts if s
            ),
            int((found >= 0).sum()),
        )

    def _swapped(self, theirs: Mapping[str, Variant], unused: Collection[int]) -> list[int]:
        """The SNPs whose other allele the new rows count."""
        swapped = {
            at: ours.is_swapped_in(theirs[name])
            for at, (name, ours) in enumerate(zip(self.names, self.variants, strict=True))
            if ours and name in theirs and at not in unused
        }
        if unlike := [self.names[at] for at, each in swapped.items() if each is None]:
            raise ValueError(
                f"In the new rows, {listed(unlike)} have other alleles than in the study; "
                "correct them, or leave those SNPs out of the study."
            )
        return [at for at, each in swapped.items() if each]

    def _matched(self, X: Any, unused: Collection[int]) -> tuple[pd.DataFrame, NDArray[np.intp]]:
        """The table, and each feature's column in it; -1 for those that are unused."""
        if isinstance(X, pd.DataFrame):
            frame, columns = as_frame(X), pd.Index(unique_names(X.columns)[0])
            found = columns.get_indexer(list(self.names))
            if (found < 0).any():
                found = np.where(found < 0, self._in_any_case(columns), found)
            sources = columns.get_indexer([format.source for format in self.formats])
            unsplit = np.append(~holds_numbers(frame), False)[sources]
            found = np.where((found < 0) & unsplit, sources, found)
        else:
            X = X.tocsr() if sparse.issparse(X) else as_frame(X)
            if X.shape[1] != self.inputs:
                raise ValueError(
                    f"X has {X.shape[1]} features, but the study is expecting {self.inputs} "
                    "features as input; give the same columns."
                )
            frame, found = X, self.positions.copy()
            if sparse.issparse(X):
                frame, found = as_frame(X[:, found]), np.arange(len(found))
        if absent := [self.names[at] for at in np.flatnonzero(found < 0) if at not in unused]:
            raise ValueError(f"The new rows lack {listed(absent)}; give them the same columns.")
        found[list(unused)] = -1
        return frame, found

    def _in_any_case(self, columns: pd.Index) -> list[int]:
        """Each feature's column if only one has its letters; never a SNP's, whose alleles count."""
        ours = Counter(name.casefold() for name in self.names)
        theirs = Counter(folded := [name.casefold() for name in columns])
        places = {name: at for at, name in enumerate(folded) if theirs[name] == ours[name] == 1}
        pairs = zip(self.names, self.variants, strict=True)
        return [-1 if variant else places.get(name.casefold(), -1) for name, variant in pairs]

    def _read(self, at: int, column: pd.Series, theirs: Format | None) -> NDArray[np.float64]:
        ours, categories = self.formats[at], self.categories[at]
        if ours.kind == TICKS:
            return ours.read(Cells.of(column))
        if categories is None:
            return self._read_numbers(at, column, theirs)
        column = theirs.as_typed(column) if theirs else column
        if ours.blank:
            cells = Cells.of(column)
            filled = cells.spread([text.casefold() not in MISSING for text in cells.texts]) == 1
            column = column.astype(object).where(filled, BLANK)
        return match_labels(column, categories)

    def _read_numbers(self, at: int, column: pd.Series, theirs: Format | None) -> NDArray[Any]:
        """What the new cells prove counts first; where they leave doubt, the study's format."""
        ours, name = self.formats[at], listed([self.names[at]])
        if theirs is None or theirs.kind == UNCLEAR:
            read = read_column(column, theirs)
            if read.format.kind == DATES and not ours.chosen:
                return read.values
            if read.format.kind == UNCLEAR and ours.month_first is None and not ours.chosen:
                raise ValueError(f"In the new rows, {name} {read.format.problem}, or correct it.")
        elif theirs.kind in (DATES, PAIRS):
            return column.to_numpy(float)
        else:
            column = theirs.as_typed(column)
        cells = Cells.of(column)
        numerals = [each for each in map(parse_numeral, cells.texts) if each]
        units = {each.unit for each in numerals} | {theirs.unit if theirs else ""}
        if ours.unit and (other := sorted(filter(is_unit, units - {ours.unit}))):
            raise ValueError(
                f"In the new rows, {name} is in {other[0]}, but the study's was in {ours.unit}; "
                "convert it."
            )
        comma, guessed = comma_of(each.digits for each in numerals)
        if guessed:
            comma = ours.comma or likely_comma(max(-self.low[at], self.high[at]))
        lowest, highest = ours.lowest or self.low[at], ours.highest or self.high[at]
        return replace(ours, comma=comma, lowest=float(lowest), highest=float(highest)).read(cells)

    def _tame(self, values: NDArray[np.float32]) -> list[Shift | None]:
        """Treat codes and wild values as the study did, or would have; tell what is off scale."""
        shifts: list[Shift | None] = []
        if not len(values):
            return shifts
        beyond = (np.fmin.reduce(values, 0) < self.low) | (np.fmax.reduce(values, 0) > self.high)
        for at in np.flatnonzero(beyond & (self.low < self.high)).tolist():
            format, cells, low, high = self.formats[at], values[:, at], self.low[at], self.high[at]
            if not format.chosen:
                outside = np.unique(cells[(cells < low) | (cells > high)]).tolist()
                codes = (value for value in outside if is_code(value, low, high))
                tame(cells, Format(codes=(*format.codes, *codes)))
            # A later cohort has later dates, and a SNP's scale is that of its alleles.
            if format.kind != DATES and not (self.categories[at] or self.variants[at]):
                shifts.append(off_scale(self.names[at], cells, low, high, self.two_valued[at]))
            tame(cells, format)
        return shifts
