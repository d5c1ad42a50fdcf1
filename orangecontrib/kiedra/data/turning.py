"""Tables with a feature in each row and a sample in each column, as omics matrices have."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from .columns import holds_numbers, noted, unique_names, with_columns
from .limits import check_size
from .roles import target_by_name
from .samples import Sheet, id_columns, matches
from .wording import listed

SAMPLE = "sample"


def upright(frame: pd.DataFrame, target: str | None, sheets: Sequence[Sheet]) -> pd.DataFrame:
    """Turn `frame` if a sheet's IDs match its columns, or if the target names a row."""
    if "target" in frame.attrs or frame.shape[1] < 3:
        return frame
    if sheets:
        sheet = sheets[0].frame
        by_rows = max((matches(ids.dropna(), sheet) for _, ids in id_columns(frame)), default=0)
        if matches(frame.columns, sheet) <= max(by_rows, 2):
            return frame
        return _turned(frame, {each for _, ids in id_columns(sheet) for each in ids.dropna()})
    if holds_numbers(frame)[0] or frame.iloc[:, 0].nunique() < len(frame) / 2:
        return frame
    rows = frame.iloc[:, 0].dropna().astype(str)
    if target is None:
        is_row = target_by_name(rows) and not target_by_name(frame.columns)
    else:
        is_row = target_by_name(rows, [target]) and not target_by_name(frame.columns, [target])
    return _turned(frame, ()) if is_row else frame


def _turned(frame: pd.DataFrame, samples: Collection[str]) -> pd.DataFrame:
    check_size(*frame.shape[::-1])
    cells = frame.iloc[:, 1:]
    numbers = cells.apply(pd.to_numeric, errors="coerce")
    # Such columns describe the features, as gene symbols do.
    is_sample = (2 * numbers.count() >= cells.count()) | cells.columns.isin(list(samples))
    is_sample |= not is_sample.any()
    notes = ["The table has its features in rows, and was turned."]
    if not is_sample.all():
        notes.append(f"Not taken as samples: {listed(cells.columns[~is_sample])}.")
    cells, numbers = cells.loc[:, is_sample], numbers.loc[:, is_sample]
    worded = np.flatnonzero((numbers.isna() & cells.notna()).any(axis=1))
    turned = pd.DataFrame(numbers.to_numpy(float).T)
    turned = with_columns(turned, worded, pd.DataFrame(cells.iloc[worded].to_numpy(object).T))
    turned = pd.concat([pd.Series(cells.columns), turned], axis=1)
    names, naming_notes = unique_names([SAMPLE, *frame.iloc[:, 0].astype("string").fillna("")])
    turned.columns = pd.Index(names)
    turned.attrs = {"ignore": [names[0]], "notes": frame.attrs["notes"]}
    return noted(turned, *notes, *naming_notes)
